"""Landmarks and measurement lines as markups nodes."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from radseg.core.annotation import Point
from radseg.core.measurement import Drawing
from radseg.scene.space import flipped

OUTLINE_CLASS = "vtkMRMLMarkupsClosedCurveNode"
DRAWING_CLASSES = {2: "vtkMRMLMarkupsLineNode", 3: "vtkMRMLMarkupsAngleNode"}
_MODEL_COLOUR, _USER_COLOUR = (0.25, 0.8, 1.0), (1.0, 0.45, 0.8)


def style(node: Any) -> None:
    # Slicer's own measurements would print "mm" on an image that has no scale.
    for number in range(node.GetNumberOfMeasurements()):
        node.GetNthMeasurement(number).SetEnabled(False)
    display = node.GetDisplayNode()
    display.SetSelectedColor(_MODEL_COLOUR)
    display.SetColor(_USER_COLOUR)
    display.SetGlyphScale(1.2)
    display.SetTextScale(2.4)
    display.SetPointLabelsVisibility(False)


def show_landmarks(node: Any, landmarks: Mapping[str, Point], movable: Container[str]) -> None:
    _place(node, list(landmarks), [point.lps for point in landmarks.values()])
    for number, (name, point) in enumerate(landmarks.items()):
        node.SetNthControlPointLocked(number, name not in movable)
        node.SetNthControlPointSelected(number, point.placed_by == "model")


def show_drawing(node: Any, drawing: Drawing, caption: str) -> None:
    """A point of the line that is a landmark bears its name, and can be dragged."""
    _place(node, [handle or "" for handle in drawing.handles], list(drawing.points))
    for number, handle in enumerate(drawing.handles):
        node.SetNthControlPointLocked(number, handle is None)
    node.SetName(caption)


def show_outline(node: Any, loop: np.ndarray) -> None:
    node.SetCurveTypeToLinear()
    node.SetNumberOfPointsPerInterpolatingSegment(1)
    node.GetDisplayNode().SetPropertiesLabelVisibility(False)
    node.GetDisplayNode().SetGlyphScale(0.7)
    _place(node, [""] * len(loop), list(loop))


def placed_points(node: Any) -> Iterator[tuple[str, np.ndarray]]:
    """The label and the LPS position of each point that has a position."""
    for number in range(node.GetNumberOfControlPoints()):
        if node.GetNthControlPointPositionStatus(number) == node.PositionDefined:
            yield (node.GetNthControlPointLabel(number), flipped(node.GetNthControlPointPosition(number)))


def _place(node: Any, labels: Sequence[str], positions: Sequence[np.ndarray]) -> None:
    """Points are moved and not made anew, since one of them may be under the user's mouse."""
    was_modifying = node.StartModify()
    while node.GetNumberOfControlPoints() > len(labels):
        node.RemoveNthControlPoint(node.GetNumberOfControlPoints() - 1)
    for number, (label, lps) in enumerate(zip(labels, positions, strict=True)):
        ras = flipped(lps).tolist()
        if number == node.GetNumberOfControlPoints():
            node.AddControlPoint(ras)
        defined = node.GetNthControlPointPositionStatus(number) == node.PositionDefined
        if not defined or list(node.GetNthControlPointPosition(number)) != ras:
            node.SetNthControlPointPosition(number, *ras)
        node.SetNthControlPointLabel(number, label)
    node.EndModify(was_modifying)
