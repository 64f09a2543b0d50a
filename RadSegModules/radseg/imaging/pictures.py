"""PNG, JPEG, TIFF and BMP, as a viewer would display them. Their DPI is never a scale."""

from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps, ImageSequence

from radseg.errors import RadSegError
from radseg.imaging.image import Header, Image
from radseg.imaging.limits import check_size

_PHOTOMETRIC, _DESCRIPTION, _X_RESOLUTION = 262, 270, 282


def read_picture(path: Path) -> Image:
    # Given a path, Pillow scrambles uncompressed TIFFs that are stored on their side.
    with path.open("rb") as file, Pillow.open(file, formats=("PNG", "JPEG", "TIFF", "BMP")) as pages:
        # The second picture in a camera's JPEG is a preview, not a frame.
        count = 1 if pages.format == "MPO" else getattr(pages, "n_frames", 1)
        check_size(*pages.size, count)
        header = Header(notes=_imagej_notes(pages))
        frames = [_grey(ImageSequence.Iterator(pages)[number]) for number in range(count)]
    if len({frame.shape for frame in frames}) > 1:
        raise RadSegError("its pages differ in size")
    return Image.flat(np.stack(frames), header=header)


def _grey(page: Pillow.Image) -> np.ndarray:
    white_is_zero = getattr(page, "tag_v2", {}).get(_PHOTOMETRIC) == 0
    page = ImageOps.exif_transpose(page)
    if page.mode.startswith(("I", "F")):
        values = np.array(page)
        values = values.astype(values.dtype.newbyteorder("="))
        return values.max() - values if white_is_zero else values  # Pillow inverts only 8 bits.
    if page.has_transparency_data:
        page = Pillow.alpha_composite(Pillow.new("RGBA", page.size, "black"), page.convert("RGBA"))
    return np.array(page.convert("L"))


def _imagej_notes(page: Pillow.Image) -> list[str]:
    tags = getattr(page, "tag_v2", {})
    if "unit=mm" not in str(tags.get(_DESCRIPTION, "")).split() or not tags.get(_X_RESOLUTION):
        return []
    stored = 1 / float(tags[_X_RESOLUTION])
    return [f"ImageJ stored a scale of {stored:.5g} mm per pixel. Enter it if it is right."]
