"""Segments as smooth surfaces, in the 3D view and as STL files."""

from pathlib import Path
from typing import Any

from vtkmodules.vtkCommonTransforms import vtkTransform
from vtkmodules.vtkFiltersGeneral import vtkTransformPolyDataFilter
from vtkmodules.vtkIOGeometry import vtkSTLWriter

from radseg.errors import RadSegError


def show_surfaces(segmentation: Any) -> None:
    segmentation.GetSegmentation().SetConversionParameter("Smoothing factor", "0.3")  # More would thin the canals.
    segmentation.CreateClosedSurfaceRepresentation()


def write_stl_files(segmentation: Any, folder: Path) -> None:
    """One for each segment that holds something, in LPS millimetres."""
    show_surfaces(segmentation)
    folder.mkdir(parents=True, exist_ok=True)
    half_turn = vtkTransform()
    half_turn.Scale(-1, -1, 1)
    for name in filter(str.isidentifier, segmentation.GetSegmentation().GetSegmentIDs()):
        surface = segmentation.GetClosedSurfaceInternalRepresentation(name)
        if surface is None or not surface.GetNumberOfPolys():
            continue
        to_lps, writer = vtkTransformPolyDataFilter(), vtkSTLWriter()
        to_lps.SetInputData(surface)
        to_lps.SetTransform(half_turn)
        writer.SetInputConnection(to_lps.GetOutputPort())
        writer.SetFileTypeToBinary()
        writer.SetHeader("RadSeg. SPACE=LPS")
        writer.SetFileName(str(folder / f"{name}.stl"))
        if not writer.Write():
            raise RadSegError(f"{name}.stl cannot be written. Is the disk full?")
