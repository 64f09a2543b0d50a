"""DICOM pixels: one picture, a cine loop, or the files of a series."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import Dataset
from pydicom.pixels import apply_color_lut, apply_modality_lut, pixel_array

from radseg.errors import RadSegError
from radseg.imaging.dicom_tags import calibration_of, frame_group, has_position, header_of, open_dicom, placement_of
from radseg.imaging.image import Image, to_grey
from radseg.imaging.limits import check_size
from radseg.imaging.stacking import Slice, stack_slices


def open_series(paths: Sequence[Path], *, pixels: bool = True) -> list[Dataset]:
    return sorted((open_dicom(path, pixels=pixels) for path in paths), key=lambda d: int(d.get("InstanceNumber") or 0))


def read_dicom(paths: Sequence[Path]) -> Image:
    datasets = open_series(paths)
    first = datasets[0]
    _check(datasets)
    calibration, header = calibration_of(first), header_of(first)
    if calibration and has_position(first):
        slices = [
            _slice(dataset, number, pixels) for dataset in datasets for number, pixels in enumerate(_frames(dataset))
        ]
        pixels, matrix, notes = stack_slices(slices, calibration.mm_per_pixel)
        return Image(pixels, matrix, calibration, replace(header, notes=header.notes + notes))
    pixels = np.stack([frame for dataset in datasets for frame in _frames(dataset)])
    if len(pixels) > 1 and header.modality in ("CT", "MR"):
        raise RadSegError("it has no pixel spacing or slice positions")
    return Image.flat(pixels, calibration, header)


def _check(datasets: Sequence[Dataset]) -> None:
    if not all("PixelData" in dataset for dataset in datasets):
        raise RadSegError("it holds no pixels: it is cut short, or it is not an image")
    first = datasets[0]
    check_size(first.Columns, first.Rows, sum(int(d.get("NumberOfFrames") or 1) for d in datasets))
    if "MOSAIC" in (first.get("ImageType") or ()):
        raise RadSegError("it is a mosaic of slices, not one image")
    if len({(d.Columns, d.Rows, calibration_of(d)) for d in datasets}) > 1:
        raise RadSegError("its images differ in size or pixel spacing")


def _frames(dataset: Dataset) -> list[np.ndarray]:
    """Grey values in the modality's units, with bright meaning high."""
    photometric = dataset.PhotometricInterpretation
    frames, all_stored = [], pixel_array(dataset)
    del dataset.PixelData  # They were read only now, so a series is never in memory twice over.
    if int(dataset.get("NumberOfFrames") or 1) == 1:
        all_stored = all_stored[None]
    for number, stored in enumerate(all_stored):
        if photometric == "PALETTE COLOR":
            frames.append(to_grey(apply_color_lut(stored, dataset)))
        elif stored.ndim == 3:
            frames.append(to_grey(stored))
        else:
            rescale = frame_group(dataset, number, "PixelValueTransformationSequence")
            frames.append(_rescaled(stored, rescale))
    if photometric == "MONOCHROME1":
        brightest = max(float(frame.max()) for frame in frames)
        return [_compact(brightest - frame.astype(np.float32)) for frame in frames]
    return frames


def _rescaled(stored: np.ndarray, tags: Dataset) -> np.ndarray:
    """Nearly every CT only adds a whole number, which needs no floats."""
    if tags.get("RescaleSlope") == 1 and "ModalityLUTSequence" not in tags and stored.dtype.kind in "iu":
        ends = _compact(apply_modality_lut(np.array((0, stored.min(), stored.max())), tags))
        if ends.dtype == np.int16:
            return np.asarray(stored.astype(np.int16) + ends[0])
    return _compact(apply_modality_lut(stored, tags))


def _compact(values: np.ndarray) -> np.ndarray:
    """Rescaling gives float64, which is four times what a CT needs."""
    if values.dtype.kind != "f":
        return values.astype(values.dtype.newbyteorder("="), copy=False)
    whole = values.clip(-32768, 32767).astype(np.int16)
    return whole if np.array_equal(whole, values) else values.astype(np.float32)


def _slice(dataset: Dataset, frame: int, pixels: np.ndarray) -> Slice:
    thickness = frame_group(dataset, frame, "PixelMeasuresSequence").get("SliceThickness")
    return Slice(pixels, *placement_of(dataset, frame), float(thickness or 0) or 1.0)
