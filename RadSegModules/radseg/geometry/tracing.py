"""From pixels to outlines and back. Outlines are (x, y), with pixel centres at whole numbers."""

import numpy as np
from scipy import ndimage

from radseg.geometry.contours import area
from radseg.imaging.grid import box_around


def outer_contour(values: np.ndarray, level: float = 0.5) -> np.ndarray:
    """The largest closed line on which `values` crosses `level`. Beyond the array they are 0."""
    from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
    from vtkmodules.vtkCommonDataModel import vtkImageData
    from vtkmodules.vtkFiltersCore import vtkFlyingEdges2D, vtkStripper

    padded = np.zeros(np.add(values.shape, 2), np.float32)
    padded[1:-1, 1:-1] = values
    padded[padded == level] += 1e-4  # A line through a pixel's centre can branch there.
    grid = vtkImageData()
    grid.SetDimensions(*padded.shape[::-1], 1)
    grid.GetPointData().SetScalars(numpy_to_vtk(padded.ravel()))
    tracer, joiner = vtkFlyingEdges2D(), vtkStripper()
    tracer.SetInputData(grid)
    tracer.SetValue(0, level)
    joiner.SetInputConnection(tracer.GetOutputPort())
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


def without_holes(mask: np.ndarray) -> np.ndarray:
    """Quicker than scipy's, which grows the background pixel by pixel."""
    framed = np.ones(np.add(mask.shape, 2), bool)
    framed[1:-1, 1:-1] = ~mask
    return np.asarray(ndimage.label(framed)[0][1:-1, 1:-1] != 1)


def smooth_outline(piece: np.ndarray) -> np.ndarray:
    """One piece's outline without the pixels' stairs, which would inflate its perimeter."""
    stairs = outer_contour(piece)
    loop = ndimage.gaussian_filter1d(stairs, min(2.0, len(stairs) / 24), axis=0, mode="wrap")
    centre = loop.mean(0)
    regained = np.sqrt(without_holes(piece).sum() / area(loop))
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
    if np.count_nonzero(probability > 0.5) < 4:
        return None
    box, corner = box_around(probability > 0.5, 2)
    finer = ndimage.zoom(probability[box], 3, order=2, mode="nearest", grid_mode=True)
    return (outer_contour(finer) + 0.5) / 3 - 0.5 + corner if finer.max() > 0.5 else None
