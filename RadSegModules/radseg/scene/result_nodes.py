"""The nodes that show one view of a case, and the edits that the user has made in them."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import slicer

from radseg.core.annotation import Contour, Mask, Point, Sheet, View
from radseg.core.findings import Findings
from radseg.export.wording import label
from radseg.scene import hierarchy, markups, segments, tables
from radseg.scene.host import remove_node, scene
from radseg.scene.volumes import transform_of

_RESULT = "result."  # The start of each reference from the parameter node to a result.
_DRAWING, _OUTLINE = "drawing.", "outline."
_MOVED_PIXELS = 0.01  # Files round positions by less than this.


class ResultNodes:
    """A node that the user deletes is no edit: it is made anew when it is next needed."""

    def __init__(self, parameters: Any, on_edit: Callable[[Any], None], on_drop: Callable[[], None]) -> None:
        self._parameters, self._on_edit, self._on_drop = parameters, on_edit, on_drop
        self._focus: str | None = None
        self._visible = True
        self._observations: dict[Any, list[int]] = {}
        self._shown_contours: Mapping[str, Contour] = {}
        self._unfiled: list[Any] = []
        self._shown_masks: tuple[Any, ...] = ()
        for node in self._all().values():
            self._observe(node)

    @property
    def segmentation(self) -> Any:
        return self._parameters.GetNodeReference(_RESULT + "segmentation")

    @property
    def landmarks(self) -> Any:
        return self._parameters.GetNodeReference(_RESULT + "landmarks")

    @property
    def table(self) -> Any:
        return self._parameters.GetNodeReference(_RESULT + "measurements")

    @property
    def chart(self) -> Any:
        return self._parameters.GetNodeReference(_RESULT + "chart")

    def outline(self, name: str) -> Any:
        return self._parameters.GetNodeReference(_RESULT + _OUTLINE + name)

    def drawing(self, measurement: str, number: int = 0) -> Any:
        return self._parameters.GetNodeReference(f"{_RESULT}{_DRAWING}{measurement}.{number}")

    def show(self, findings: Findings, view: View, volume: Any, *, painting: bool = False) -> None:
        """While `painting`, the segments are left alone: they already show the user's stroke."""
        masks = (view, *findings.annotation[view].masks.values())
        if self.segmentation is None or (masks != self._shown_masks and not painting):
            self._show_masks(findings, view, volume)
        self._shown_masks = masks
        landmarks = self._node("landmarks", "vtkMRMLMarkupsFiducialNode")
        markups.show_landmarks(landmarks, findings.landmarks(view), findings.exam.landmarks)
        self._show_outlines(findings.annotation[view].contours if findings.exam.complete_edit else {})
        self._show_drawings(findings, view)
        tables.show_measurements(self._node("measurements", "vtkMRMLTableNode"), findings)
        self._show_curves(findings, view.role)
        for node in self._all().values():
            if node.IsA("vtkMRMLTransformableNode"):
                node.SetAndObserveTransformNodeID(transform_of(volume))

        if self._unfiled and volume is not None:
            hierarchy.file_under(volume, self._parameters, findings.exam.title, self._unfiled)
            self.set_visible(self._visible)
        self._unfiled = []

    def edits(self, findings: Findings, view: View, node: Any) -> Sheet:
        """How one node differs from what it was made to show."""
        if node.IsA("vtkMRMLSegmentationNode"):
            shown = findings.annotation[view].masks
            now = segments.read_masks(node, findings.exam.structures).items()
            empty = Mask.empty()
            return Sheet(masks={n: m for n, m in now if not m.covers_the_same_as(shown.get(n, empty))})
        for name, contour in findings.annotation[view].contours.items():
            if node is self.outline(name):
                loop = np.array([lps for _, lps in markups.placed_points(node)])
                same = loop.shape == contour.loops[0].shape and np.allclose(loop, contour.loops[0], 0, 1e-4)
                return Sheet() if same or len(loop) < 4 else Sheet(contours={name: Contour((loop,), placed_by="user")})
        image, landmarks = findings.case.images[view.role], findings.landmarks(view)
        placed = dict(markups.placed_points(node))
        moved = {
            name: Point(lps, placed_by="user")
            for name, lps in placed.items()
            if name in findings.exam.landmarks
            if name not in landmarks
            or np.abs(image.to_index(lps) - image.to_index(landmarks[name].lps)).max() > _MOVED_PIXELS
        }
        gone = set(findings.annotation[view].points) - set(placed) if node == self.landmarks else ()
        return Sheet(points=moved, removed=frozenset(gone))

    def focus(self, measurement: str | None) -> None:
        """Show one measurement's lines alone with its caption, or with None all the lines."""
        self._focus = measurement
        self.set_visible(self._visible)

    def set_visible(self, visible: bool) -> None:
        self._visible = visible
        for key, node in self._all().items():
            if node.IsA("vtkMRMLDisplayableNode"):
                other = self._focus and key.startswith(_DRAWING) and key.split(".")[1] != self._focus
                node.SetDisplayVisibility(visible and not other)
            if key.startswith(_DRAWING):  # All captions at once would hide the anatomy and each other.
                node.GetDisplayNode().SetPropertiesLabelVisibility(key == f"{_DRAWING}{self._focus}.0")

    def editable(self) -> list[Any]:
        return list(self._observations)

    def release(self) -> None:
        for node in self.editable():
            self._forget(node)

    def remove(self) -> None:
        self._remove(lambda _: True)
        hierarchy.remove_folder(self._parameters)

    def _show_masks(self, findings: Findings, view: View, volume: Any) -> None:
        node, image = (self._node("segmentation", "vtkMRMLSegmentationNode"), findings.case.images[view.role])
        if volume is not None:
            node.SetReferenceImageGeometryParameterFromVolumeNode(volume)
        grid, shape = findings.exam.segment_grid(image, findings.detected[view])
        segments.set_grid(node, grid, shape)
        masks = findings.annotation[view].masks
        segments.show_masks(node, masks, findings.exam.structures, grid, flat=findings.exam.flat)
        node.GetDisplayNode().SetOpacity2DFill(0.2)
        node.GetSegmentation().InvokeEvent(slicer.vtkSegmentation.SourceRepresentationModified)

    def _show_outlines(self, contours: Mapping[str, Contour]) -> None:
        self._remove(lambda key: key.startswith(_OUTLINE) and key.removeprefix(_OUTLINE) not in contours)
        for name, contour in contours.items():
            if self.outline(name) is None or self._shown_contours.get(name) is not contour:
                markups.show_outline(self._node(_OUTLINE + name, markups.OUTLINE_CLASS), contour.loops[0])
        self._shown_contours = contours

    def _show_curves(self, findings: Findings, role: str) -> None:
        curves = findings.curves(role)
        plots = [f"plot.{name}" for name in curves]
        wanted = ("curve", "chart", *plots) if curves else ()
        self._remove(lambda key: key.startswith(("curve", "chart", "plot.")) and key not in wanted)
        if curves:
            table, chart = (self._node("curve", "vtkMRMLTableNode"), self._node("chart", "vtkMRMLPlotChartNode"))
            series = [self._node(key, "vtkMRMLPlotSeriesNode") for key in plots]
            tables.show_curves(table, series, chart, curves, findings.case.images[role].header.frame_seconds)

    def _show_drawings(self, findings: Findings, view: View) -> None:
        wanted = set()
        for name, measurement in findings.reading(view).measurements.items():
            for number, drawing in enumerate(measurement.drawings):
                wanted.add(key := f"{_DRAWING}{name}.{number}")
                value = "" if measurement.value is None else f" {measurement.text}"
                node = self._node(key, markups.DRAWING_CLASSES[len(drawing.points)])
                markups.show_drawing(node, drawing, label(name) + value)
        self._remove(lambda key: key.startswith(_DRAWING) and key not in wanted)

    def _node(self, key: str, class_name: str) -> Any:
        node = self._parameters.GetNodeReference(_RESULT + key)
        if node is None:
            node = scene().AddNewNodeByClass(class_name, f"{self._parameters.GetName()} {key}")
            self._parameters.SetNodeReferenceID(_RESULT + key, node.GetID())
            if node.IsA("vtkMRMLDisplayableNode"):
                node.CreateDefaultDisplayNodes()
            if node.IsA("vtkMRMLMarkupsNode"):
                markups.style(node)
            self._observe(node)
            self._unfiled.append(node)
        return node

    def _all(self) -> dict[str, Any]:
        parameters = self._parameters
        roles = map(parameters.GetNthNodeReferenceRole, range(parameters.GetNumberOfNodeReferenceRoles()))
        nodes = {role: parameters.GetNodeReference(role) for role in roles if role.startswith(_RESULT)}
        return {role.removeprefix(_RESULT): node for role, node in nodes.items() if node is not None}

    def _remove(self, unwanted: Callable[[str], bool]) -> None:
        for key, node in self._all().items():
            if unwanted(key):
                self._forget(node)
                remove_node(node)

    def _observe(self, node: Any) -> None:
        if node.IsA("vtkMRMLMarkupsNode"):
            events = [node.PointModifiedEvent, node.PointRemovedEvent, node.PointPositionDefinedEvent]
        elif node.IsA("vtkMRMLSegmentationNode"):
            kind = slicer.vtkSegmentation
            events = [kind.SourceRepresentationModified, kind.SegmentAdded, kind.SegmentRemoved]
        else:
            return
        self._observations[node] = [node.AddObserver(e, lambda *_: self._on_edit(node)) for e in events]

        if node.IsA("vtkMRMLMarkupsNode"):
            dropped = node.AddObserver(node.PointEndInteractionEvent, lambda *_: self._on_drop())
            self._observations[node].append(dropped)

    def _forget(self, node: Any) -> None:
        for tag in self._observations.pop(node, []):
            node.RemoveObserver(tag)
