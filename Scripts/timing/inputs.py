"""A small and a large synthetic input for each exam, as DICOM files."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from pydicom import dcmread, uid

from radseg.exams.catalogue import find_exam
from radseg.imaging.dicom_writing import write_synthetic_dicom
from radseg.imaging.image import Image


def synthetic_inputs(exam: str, folder: Path) -> Iterator[tuple[str, Path]]:
    small = find_exam(exam).part("sample").sample()
    for size, image in (("small", small), ("large", larger(exam, small))):
        yield f"synthetic, {size}", saved(image, folder / exam / size)


def films(count: int, folder: Path) -> Path:
    film = find_exam("xray-taod").part("sample").sample()
    for number in range(count):
        write_synthetic_dicom(
            replace(film, pixels=np.roll(film.pixels, divmod(number, 40), (2, 3))), folder, str(number)
        )
    return folder


def larger(exam: str, image: Image) -> Image:
    """A loop of 60 frames, a whole head with two ears, or a full-size film."""
    if exam == "temporal-bone":
        ear = image.resampled(image.index_to_lps @ np.diag((1.4, 1.4, 1.25, 1)), (60, 80, 102))
        head = np.full((1, 300, 512, 512), 40, np.int16)
        head[:, 120:180, 200:280, 128:230], head[:, 120:180, 200:280, 282:384] = ear.pixels, ear.pixels[..., ::-1]
        return replace(image, pixels=head, index_to_lps=ear.index_to_lps, calibration=image.typed_scale(0.49))
    if exam == "pelvic-mri":
        return replace(image, pixels=np.concatenate([image.pixels, image.pixels[::-1]] * 3))
    if exam == "median-nerve":
        return replace(image, pixels=np.array([np.roll(image.pixels[0], n // 2, -1) for n in range(60)]))
    return Image.flat(
        image.planes[0].repeat(3, 0).repeat(3, 1), image.typed_scale(image.pixel_size[0] / 3), image.header
    )


def saved(image: Image, folder: Path) -> Path:
    """An ultrasound loop must be one file, since separate files are separate stills."""
    if image.header.modality != "US" or len(image.planes) == 1:
        return write_synthetic_dicom(image, folder, "input")
    path = write_synthetic_dicom(image.plane(0), folder, "input")
    loop = dcmread(path)
    loop.SOPClassUID = uid.UltrasoundMultiFrameImageStorage
    loop.set_pixel_data(image.planes, "MONOCHROME2", loop.BitsStored)
    loop.save_as(path)
    return path
