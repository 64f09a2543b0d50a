"""Masks as the segments of a segmentation node."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import slicer

from radseg.core.annotation import Mask
from radseg.core.exam import Structure
from radseg.imaging.grid import shifted
from radseg.scene.space import to_lps_matrix, to_ras_matrix
from radseg.scene.volumes import fill, voxels_of

_LABELMAP = "Binary labelmap"


def set_grid(node: Any, index_to_lps: np.ndarray, shape: tuple[int, ...]) -> None:
    """The grid that the Segment Editor paints on, and that a file is written on."""
    grid = slicer.vtkOrientedImageData()
    grid.SetDimensions(shape[::-1])
    grid.SetImageToWorldMatrix(to_ras_matrix(index_to_lps))
    converter = slicer.vtkSegmentationConverter
    node.GetSegmentation().SetConversionParameter(
        converter.GetReferenceImageGeometryParameterName(), converter.SerializeImageGeometry(grid)
    )


def show_masks(
    node: Any, masks: Mapping[str, Mask], structures: Mapping[str, Structure], grid: np.ndarray, *, flat: bool
) -> None:
    """Every structure gets a segment, so that a missed one can be painted. Masks lie on `grid`."""
    segmentation = node.GetSegmentation()
    for name, structure in structures.items():
        segment = _segment_named(node, name)
        if segment is None:
            segment = slicer.vtkSegment()
            segment.SetName(name)
            segment.SetColor(structure.colour)
            segment.SetTerminology(_terminology(structure))
        segment.SetLabelValue(1)
        segment.AddRepresentation(_LABELMAP, _labelmap(masks.get(name), grid, flat))
        if not segmentation.GetSegmentIdBySegment(segment):
            segmentation.AddSegment(segment, name)


def read_masks(node: Any, names: Iterable[str]) -> dict[str, Mask]:
    """Each structure's voxels as they are now; none for a deleted segment."""
    masks = {}
    for name in names:
        segment = _segment_named(node, name)
        labelmap = segment.GetRepresentation(_LABELMAP) if segment else None
        if labelmap is None or labelmap.IsEmpty():
            masks[name] = Mask.empty()
            continue
        grid = shifted(to_lps_matrix(labelmap.GetImageToWorldMatrix), labelmap.GetExtent()[::2])
        voxels = voxels_of(labelmap)[..., 0] == segment.GetLabelValue()
        masks[name] = Mask(voxels, grid, placed_by="user").cropped()
    return masks


def _segment_named(node: Any, name: str) -> Any:
    """By its ID, which survives renaming; else by name, for a segment that the user added."""
    segmentation = node.GetSegmentation()
    return segmentation.GetSegment(name) or segmentation.GetSegment(segmentation.GetSegmentIdBySegmentName(name))


def _labelmap(mask: Mask | None, grid: np.ndarray, flat: bool) -> Any:
    labelmap = slicer.vtkOrientedImageData()
    # Without voxels Slicer would write the file on no grid at all, and with only one it fails to build a surface.
    blank = np.zeros(3, int), np.zeros((1 if flat else 2, 2, 2), bool)
    start, voxels = mask.part_of(grid) if mask and mask.voxels.any() else blank
    fill(labelmap.ShallowCopy, voxels.astype(np.uint8))
    labelmap.SetExtent(np.column_stack((start, start + voxels.shape[::-1] - 1)).ravel().tolist())
    labelmap.SetImageToWorldMatrix(to_ras_matrix(grid))
    return labelmap


def _terminology(structure: Structure) -> str:
    return "~".join(
        (
            "Segmentation category and type - DICOM master list",
            "SCT^123037004^Anatomical Structure",
            f"SCT^{structure.snomed}^{structure.meaning}",
            "^^",
            "Anatomic codes - DICOM master list",
            "^^",
            "^^",
        )
    )
