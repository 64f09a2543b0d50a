"""From pixels to outlines and back. Outlines are (x, y), with pixel centres at whole numbers."""

import numpy as np
from scipy import ndimage

from radseg.geometry.contours import area


def outer_contour(values: np.ndarray, level: float = 0.5) -> np.ndarray:
    """The largest closed line on which `values` crosses `level`. Beyond the array they are 0."""
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkMarchingSquares, vtkStripper

    padded = np.pad(values.astype(np.float32), 1)
    padded[padded == level] += 1e-4  # A line through a pixel's centre can branch there.
    grid = vtkImageData()
    grid.SetDimensions(*padded.shape[::-1], 1)
    grid.GetPointData().SetScalars(numpy_to_vtk(padded.ravel()))
    squares, joiner = vtkMarchingSquares(), vtkStripper()
    squares.SetInputData(grid)
    squares.SetValue(0, level)
    joiner.SetInputConnection(squares.GetOutputPort())
    joiner.SetMaximumLength(100_000)
    joiner.JoinContiguousSegmentsOn()
    joiner.Update()
    points, lines = (vtk_to_numpy(joiner.GetOutput().GetPoints().GetData()), joiner.GetOutput().GetLines())
    loops = np.split(vtk_to_numpy(lines.GetConnectivityArray()), vtk_to_numpy(lines.GetOffsetsArray())[1:-1])
    return max((points[loop[:-1], :2].astype(float) - 1 for loop in loops), key=area)


def pieces(mask: np.ndarray) -> list[np.ndarray]:
    """The connected parts of a mask, largest first."""
    labels, _ = ndimage.label(mask)
    sizes = np.bincount(labels.ravel())[1:]
    return [labels == number + 1 for number in np.argsort(-sizes, kind="stable")]


def smooth_outline(piece: np.ndarray) -> np.ndarray:
    """One piece's outline without the pixels' stairs, which would inflate its perimeter."""
    stairs = outer_contour(piece)
    loop = ndimage.gaussian_filter1d(stairs, min(2.0, len(stairs) / 24), axis=0, mode="wrap")
    centre = loop.mean(0)
    regained = np.sqrt(ndimage.binary_fill_holes(piece).sum() / area(loop))
    return np.asarray(centre + (loop - centre) * regained)


def filled(loop: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """The [rows, columns] mask of the pixels whose centres lie inside an outline."""
    rows, columns = shape
    (x0, y0), (x1, y1) = loop.T, np.roll(loop, -1, 0).T
    row, edge = np.nonzero((y0 <= np.arange(rows)[:, None]) != (y1 <= np.arange(rows)[:, None]))
    x = x0[edge] + (row - y0[edge]) * (x1 - x0)[edge] / (y1 - y0)[edge]
    crossings = np.zeros((rows, columns + 1), bool)
    np.logical_xor.at(crossings, (row, np.ceil(x).clip(0, columns).astype(int)), True)
    return np.logical_xor.accumulate(crossings, axis=1)[:, :-1]


def outline_of_map(probability: np.ndarray) -> np.ndarray | None:
    """The smooth outline of the largest likely region of a coarse map, if it has one."""
    inside = np.argwhere(probability > 0.5)
    if len(inside) < 4:
        return None
    low, high = np.maximum(inside.min(0) - 2, 0), inside.max(0) + 3
    finer = ndimage.zoom(probability[low[0] : high[0], low[1] : high[1]], 3, order=2, mode="nearest", grid_mode=True)
    return (outer_contour(finer) + 0.5) / 3 - 0.5 + low[::-1] if finer.max() > 0.5 else None
