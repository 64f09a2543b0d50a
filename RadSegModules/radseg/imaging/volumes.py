"""NRRD and NIfTI."""

import gzip
import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from radseg.errors import RadSegError
from radseg.imaging.grid import spacing_of
from radseg.imaging.image import Calibration, Header, Image, to_grey
from radseg.imaging.limits import check_size

_PRINT_RESOLUTIONS = np.array((72, 96, 120, 144, 150, 200, 300, 600))
_MM_PER_UNIT = {"mm": 1.0, "cm": 10.0, "m": 1000.0, "um": 1e-3, "micron": 1e-3, "microns": 1e-3}


def read_volume(path: Path, kind: str) -> Image:
    import SimpleITK

    reader = SimpleITK.ImageFileReader()
    reader.SetImageIO({"nrrd": "NrrdImageIO", "nifti": "NiftiImageIO"}[kind])
    reader.SetFileName(str(path))
    reader.ReadImageInformation()
    size, channels = (*reader.GetSize(), 1, 1), reader.GetNumberOfComponents()
    check_size(*size, channels)
    matrix = _index_to_lps(reader)
    if kind == "nifti":
        oriented = _check_nifti_forms(reader)
        _check_nifti_length(path, reader, math.prod(size))
    else:
        oriented = reader.HasMetaDataKey("NRRD_space")
        matrix[:3] *= _nrrd_unit(path)
    pixels = SimpleITK.GetArrayFromImage(reader.Execute()).reshape(-1, *size[2::-1], channels)
    if channels in (3, 4) and pixels.dtype == np.uint8:
        pixels = to_grey(pixels)
    else:  # Slicer stores a sequence's frames as channels.
        pixels = np.moveaxis(pixels, -1, 0).reshape(-1, *size[2::-1])
    source = {"nrrd": "space directions", "nifti": "sform" if oriented else "pixdim"}[kind]
    calibration = calibration_of_grid(matrix, size[2], source)
    return Image(pixels, matrix, calibration, Header(oriented=oriented and bool(calibration)))


def calibration_of_grid(index_to_lps: np.ndarray, slices: int, source: str) -> Calibration | None:
    """The grid's spacing, unless it is what a picture without a scale gets when it is converted."""
    across, down, _ = spacing_of(index_to_lps)
    unplaced = np.allclose(np.abs(index_to_lps), np.eye(4))
    if np.allclose((across, down), 1) and (slices == 1 or unplaced):
        return None
    if slices == 1 and np.isclose(25.4 / across, _PRINT_RESOLUTIONS, rtol=2e-4).any():
        return None
    return Calibration((float(across), float(down)), source)


def _index_to_lps(reader: Any) -> np.ndarray:
    axes = reader.GetDimension()
    used = min(axes, 3)
    steps = np.reshape(reader.GetDirection(), (axes, axes)) * reader.GetSpacing()
    matrix = np.eye(4)
    matrix[:used, :used] = steps[:used, :used]
    matrix[:used, 3] = reader.GetOrigin()[:used]
    return matrix


def _check_nifti_forms(reader: Any) -> bool:
    """Whether the file has an orientation. Programs disagree on which of two they follow."""
    has_qform, has_sform = (int(reader.GetMetaData(f"{form}form_code")) > 0 for form in "qs")
    if has_qform and has_sform:
        sform = np.array([reader.GetMetaData(f"srow_{axis}").split() for axis in "xyz"], float)
        qform = _qform(reader)
        if not np.allclose(qform, sform, atol=0.01 * np.abs(qform[:, :3]).max()):
            raise RadSegError("its qform and sform disagree, so its sides or scale are uncertain")
    return has_qform or has_sform


def _check_nifti_length(path: Path, reader: Any, voxels: int) -> None:
    """ITK fills in what is missing without a word."""
    end = round(float(reader.GetMetaData("vox_offset"))) + voxels * int(reader.GetMetaData("bitpix")) // 8
    with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
        file.seek(end - 1)
        if not file.read(1):
            raise RadSegError("it is cut short")


def _qform(reader: Any) -> np.ndarray:
    from scipy.spatial.transform import Rotation

    def numbers(pattern: str, names: str) -> np.ndarray:
        return np.array([reader.GetMetaData(pattern.format(name)) for name in names], float)

    axis, (handedness, *steps) = numbers("quatern_{}", "bcd"), numbers("pixdim[{}]", "0123")
    turn = Rotation.from_quat((*axis, np.sqrt(max(0, 1 - axis @ axis)))).as_matrix()
    signs = (1, 1, -1 if handedness < 0 else 1)
    return np.column_stack((turn * steps * signs, numbers("qoffset_{}", "xyz")))


def _nrrd_unit(path: Path) -> float:
    """ITK drops this field."""
    with path.open("rb") as file:
        header = file.read(65_536).partition(b"\n\n")[0]
    found = re.search(rb'^space units: *"(\w+)"', header, re.MULTILINE)
    unit = found[1].decode() if found else "mm"
    if unit not in _MM_PER_UNIT:
        raise RadSegError(f"its unit of length, '{unit}', is unknown")
    return _MM_PER_UNIT[unit]
