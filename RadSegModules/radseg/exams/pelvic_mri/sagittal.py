"""An image as sagittal slices, with the front on the left and the head up."""

from collections.abc import Iterator
from weakref import WeakKeyDictionary

import numpy as np

from radseg.core.annotation import Sheet
from radseg.core.exam import Cut
from radseg.imaging.grid import spacing_of
from radseg.imaging.image import Image

_TURNED: WeakKeyDictionary[Image, Image] = WeakKeyDictionary()


def sagittal(image: Image) -> Image:
    """A picture that has no place in the patient stays as it is."""
    if not has_directions(image):
        return image
    if image not in _TURNED:
        cosines = np.abs(image.index_to_lps[:3, :3] / spacing_of(image.index_to_lps))
        across = 2 if image.pixels.shape[1] == 1 else int(cosines[0].argmax())
        back, down = sorted({0, 1, 2} - {across}, key=lambda axis: -cosines[1, axis])
        turned = image.with_axes((back, down, across))
        flips = (turned.index_to_lps[1, 0] < 0, turned.index_to_lps[2, 1] > 0)
        _TURNED[image] = turned.flipped([axis for axis, flip in enumerate(flips) if flip])
    return _TURNED[image]


def has_directions(image: Image) -> bool:
    """Converters give a lone slice the axial plane, whatever it shows."""
    converted = image.header.modality is None and image.pixels.shape[1] == 1
    return image.header.oriented and not (converted and not image.index_to_lps[:2, 2].any())


def marked_slice(image: Image, sheet: Sheet) -> int:
    places = [point.lps for point in sheet.points.values()]
    slices = image.pixels.shape[1]
    return int(np.clip(np.median(image.to_index(places)[:, 2]).round(), 0, slices - 1)) if places else slices // 2


def cuts(image: Image, sheet: Sheet, frame: int) -> Iterator[Cut]:
    turned = sagittal(image)
    frames, slices = turned.pixels.shape[:2]
    k = marked_slice(turned, sheet)
    caption = [f"slice {k}"] * (slices > 1) + [f"frame {frame}"] * (frames > 1)
    yield Cut(", ".join(caption), turned.plane(frame * slices + k))
