"""Turning and moving the slice views."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from radseg.imaging.grid import shifted, spacing_of, transform
from radseg.scene.host import nodes_of_class, scene
from radseg.scene.space import flipped, to_lps_matrix
from radseg.scene.volumes import transform_of

_MAIN_VIEW = "Red"


def show_volume(volume: Any, *, flat: bool) -> None:
    for composite in nodes_of_class("vtkMRMLSliceCompositeNode"):
        composite.SetBackgroundVolumeID(volume.GetID())
    for layout in nodes_of_class("vtkMRMLLayoutNode"):
        layout.SetViewArrangement(layout.SlicerLayoutOneUpRedSliceView if flat else layout.SlicerLayoutFourUpView)
    size = np.array(volume.GetImageData().GetDimensions())
    middle_slice = shifted(to_lps_matrix(volume.GetIJKToRASMatrix), (0, 0, size[2] // 2))
    if flat:
        show_plane(volume, middle_slice, size[:2])
    else:
        for node in nodes_of_class("vtkMRMLSliceNode"):
            node.SetOrientationToDefault()  # A flat image may have turned it.
        jump_to(volume, transform(middle_slice, (*size[:2] / 2, 0)))


def show_plane(volume: Any, grid: np.ndarray, columns_and_rows: ArrayLike) -> None:
    """A picture as it is stored: upright, and fitted to the main view."""
    size = np.asarray(columns_and_rows)
    turn_view(volume, transform(grid, (*(size - 1) / 2, 0)), grid[:3, 0], -grid[:3, 1], size * spacing_of(grid)[:2])


def turn_view(
    volume: Any, centre: np.ndarray, right: np.ndarray, up: np.ndarray, extent: ArrayLike, view: str = _MAIN_VIEW
) -> None:
    """Show the plane through `centre`, at least `extent` wide and high. All is in the volume's LPS."""
    node = scene().GetSingletonNode(view, "vtkMRMLSliceNode")
    if node is None:
        return
    origin = in_world(volume, centre)
    x, y = (in_world(volume, centre + direction) - origin for direction in (right, up))
    axes = [axis / np.linalg.norm(axis) for axis in (x, y, np.cross(x, y))]
    for (row, column), value in np.ndenumerate(np.column_stack((*axes, origin))):
        node.GetSliceToRAS().SetElement(row, column, value)
    _fit(node, extent)


def zoom_to(volume: Any, lps: np.ndarray, millimetres: float) -> None:
    for node in nodes_of_class("vtkMRMLSliceNode"):
        _fit(node, millimetres)
    jump_to(volume, lps)


def _fit(node: Any, extent: ArrayLike) -> None:
    pixels = np.array(node.GetDimensions()[:2])
    node.SetXYZOrigin(0, 0, 0)
    node.SetFieldOfView(*pixels * (np.asarray(extent) / pixels).max(), node.GetFieldOfView()[2])
    node.UpdateMatrices()


def jump_to(volume: Any, lps: np.ndarray) -> None:
    for node in nodes_of_class("vtkMRMLSliceNode"):
        node.JumpSliceByCentering(*in_world(volume, lps))


def in_world(volume: Any, lps: np.ndarray) -> np.ndarray:
    world = [0.0] * 3
    if transform_of(volume) is None:
        return flipped(lps)
    volume.TransformPointToWorld(flipped(lps).tolist(), world)
    return np.array(world)
