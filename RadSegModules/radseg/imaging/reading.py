"""Reading any supported file, told by its content and not by its name."""

import gc
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from radseg.errors import RadSegError
from radseg.imaging.image import Image

_SIGNATURES = (
    ("dicom", 128, (b"DICM",)),
    ("picture", 0, (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"II+\0", b"MM\0+", b"BM")),
    ("video", 4, (b"ftyp",)),
    ("video", 8, (b"AVI ",)),
    ("nrrd", 0, (b"NRRD",)),
    ("nifti", 344, (b"n+1\0",)),
    ("dicom", 0, (b"\x08\0", b"\x02\0")),  # Old files start at their first tag.
)


def kind_of(path: Path) -> str | None:
    with path.open("rb") as file:
        start = file.read(348)
    if path.name.lower().endswith(".nii.gz"):
        return "nifti"
    return next((kind for kind, at, signs in _SIGNATURES if start[at:].startswith(signs)), None)


def read_image(paths: Sequence[Path]) -> Image:
    """One file of any kind, or the files of one DICOM series."""
    path = paths[0]
    with reading(path.name), _without_collections():
        kind = kind_of(path)
        if kind == "dicom":
            from radseg.imaging.dicom import read_dicom

            return read_dicom(paths)
        if kind == "picture":
            from radseg.imaging.pictures import read_picture

            return read_picture(path)
        if kind == "video":
            from radseg.imaging.videos import read_video

            return read_video(path)
        if kind:
            from radseg.imaging.volumes import read_volume

            return read_volume(path, kind)
        if path.stat().st_size == 0:
            raise RadSegError("it is empty")
        raise RadSegError("it is not DICOM, NRRD, NIfTI, PNG, JPEG, TIFF, BMP, MP4 or AVI")


@contextmanager
def _without_collections() -> Iterator[None]:
    """A series' many tags set off full garbage collections, which would take a third of the time."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def reading(name: str) -> Iterator[None]:
    """Turn whatever a decoder raises into one sentence that names the file."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Their text can quote a patient's tags.
            yield
    except RadSegError as error:
        raise RadSegError(f"{name} cannot be read: {error}.") from error
    except Exception as error:
        lines = (getattr(error, "strerror", None) or str(error) or repr(error)).strip().splitlines()
        # ITK starts with the place in its source, and ends with the cause.
        cause = lines[-1] if lines[0].startswith("Exception thrown") else lines[0]
        raise RadSegError(f"{name} cannot be read: {cause.rstrip('.:')}.") from error
