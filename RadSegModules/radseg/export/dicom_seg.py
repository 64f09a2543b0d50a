"""A view's outlines as a DICOM Segmentation, on the grid of the images that they were drawn on."""

import copy
from collections.abc import Sequence
from typing import Any

import highdicom
import numpy as np
from pydicom.sr.codedict import codes
from pydicom.sr.coding import Code
from pydicom.uid import SecondaryCaptureImageStorage

from radseg.core.annotation import Mask, View
from radseg.core.findings import Findings
from radseg.export.dicom_sources import SourceFrame
from radseg.version import __version__


def new_series(description: str, number: int) -> dict[str, Any]:
    return {
        "series_instance_uid": highdicom.UID(),
        "sop_instance_uid": highdicom.UID(),
        "series_number": number,
        "instance_number": 1,
        "series_description": f"RadSeg {description}, research use only",
        "manufacturer": "RadSeg",
        "manufacturer_model_name": "RadSeg",
        "software_versions": __version__,
        "device_serial_number": "0",
    }


def segmentation_of(findings: Findings, view: View, frames: Sequence[SourceFrame]) -> highdicom.seg.Segmentation | None:
    """None where nothing is outlined."""
    masks, shape = findings.annotation[view].masks, (1, frames[0].dataset.Rows, frames[0].dataset.Columns)
    image = findings.case.images[view.role]
    time = view.frame if image.pixels.shape[1] == 1 or len(image.pixels) > 1 else 0  # Slices can stand for frames.
    cuts = {
        (frame, name): cut
        for frame in frames
        if frame.time == time
        for name, mask in masks.items()
        if (cut := mask.on_grid(frame.index_to_lps, shape)[0]).any()
    }
    if not cuts:
        return None
    names = [name for name in masks if any(name == own for _, own in cuts)]
    files = {id(frame.dataset): frame.dataset for frame, _ in cuts}
    used = [frame for frame in frames if id(frame.dataset) in files and (image.header.oriented or frame.time == time)]
    in_a_loop = not image.header.oriented and "NumberOfFrames" in used[0].dataset
    if in_a_loop:  # Highdicom takes an image that has no place in the patient only as a single frame.
        files = {0: copy.deepcopy(used[0].dataset)}
        files[0].SOPClassUID, files[0].NumberOfFrames = SecondaryCaptureImageStorage, 1
    pixels = np.zeros((len(used), *shape[1:], len(names)), bool)
    for (frame, name), cut in cuts.items():
        pixels[used.index(frame), ..., names.index(name)] = cut
    segments = [_description(findings, number, name, masks[name]) for number, name in enumerate(names, 1)]
    segmentation = highdicom.seg.Segmentation(
        list(files.values()), pixels, "BINARY", segments, content_label="RADSEG", **new_series("outlines", 901)
    )
    segmentation.ContentCreatorName = None
    if not image.header.oriented:
        segmentation.PatientOrientation = frames[0].dataset.get("PatientOrientation")
    if in_a_loop:
        _refer_to(used[0], segmentation)
    return segmentation


def _refer_to(frame: SourceFrame, segmentation: highdicom.seg.Segmentation) -> None:
    for element in segmentation.iterall():
        if element.keyword == "ReferencedSOPClassUID":
            element.value = frame.dataset.SOPClassUID
    for groups in segmentation.PerFrameFunctionalGroupsSequence if frame.numbers else ():
        groups.DerivationImageSequence[0].SourceImageSequence[0].ReferencedFrameNumber = frame.numbers


def _description(findings: Findings, number: int, name: str, mask: Mask) -> highdicom.seg.SegmentDescription:
    structure, model = findings.exam.structures[name], findings.detected.model
    algorithm = highdicom.AlgorithmIdentificationSequence("RadSeg", codes.DCM.ArtificialIntelligence, model or "none")
    return highdicom.seg.SegmentDescription(
        number,
        name,
        codes.SCT.AnatomicalStructure,
        Code(structure.snomed, "SCT", structure.meaning),
        "AUTOMATIC" if mask.placed_by == "model" else "SEMIAUTOMATIC" if model else "MANUAL",
        algorithm if model else None,
        display_color=highdicom.color.CIELabColor.from_rgb(*(round(255 * part) for part in structure.colour)),
    )
