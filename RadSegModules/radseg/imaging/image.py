"""An image, its scale and what its header says."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from radseg.imaging.grid import regridded, shifted, spacing_of, transform


@dataclass(frozen=True)
class Calibration:
    mm_per_pixel: tuple[float, float]  # between columns, between rows
    source: str
    plane: str = "patient"  # or patient_calibrated, detector, film, unknown: where the scale holds
    magnification: float | None = None  # What a corrected scale was divided by, if that is known.

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Calibration":
        across, down = stored["mm_per_pixel"]
        return cls((across, down), stored["source"], stored["plane"], stored["magnification"])


@dataclass(frozen=True)
class Header:
    """What a file says besides its pixels. It holds nothing that identifies a person."""

    modality: str | None = None
    age: float | None = None
    sex: str | None = None
    subject: str | None = None
    manoeuvre: str | None = None  # What the series' description says that the patient did.
    slice_thickness: float | None = None
    frame_seconds: float | None = None
    field_of_view: list[int] | None = None  # left, top, right, bottom of the scan within the frame
    oriented: bool = False  # whether LPS is the patient's own left, back and top
    upright: bool = False
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Image:
    """Grey pixels as [frame, k, j, i]. LPS lengths are millimetres only if `calibration` agrees."""

    pixels: np.ndarray
    index_to_lps: np.ndarray = field(default_factory=lambda: np.eye(4))
    calibration: Calibration | None = None
    header: Header = field(default_factory=Header)

    def __post_init__(self) -> None:
        if self.pixels.ndim != 4:
            raise ValueError(f"pixels must be [frame, k, j, i], not of shape {self.pixels.shape}")

    @classmethod
    def flat(cls, pixels: np.ndarray, calibration: Calibration | None = None, header: Header | None = None) -> "Image":
        """A [j, i] picture or a [frame, j, i] loop that has no place in the patient."""
        spacing = calibration.mm_per_pixel if calibration else (1.0, 1.0)
        frames = pixels.reshape(-1, 1, *pixels.shape[-2:])
        return cls(frames, np.diag((*spacing, 1.0, 1.0)), calibration, header or Header())

    @property
    def pixel_size(self) -> np.ndarray:
        """Across and down: in millimetres if calibrated, else right in proportion only."""
        if self.calibration:
            return np.array(self.calibration.mm_per_pixel)
        return spacing_of(self.index_to_lps)[:2]

    def typed_scale(self, mm_across: float) -> Calibration:
        """Pixels keep their shape."""
        across, down = self.pixel_size.tolist()
        return Calibration((mm_across, mm_across * (down / across)), "user", "unknown")

    @property
    def planes(self) -> np.ndarray:
        """Every 2D picture, as [plane, j, i]. A cine can be stored as frames or as slices."""
        return self.pixels.reshape(-1, *self.pixels.shape[2:])

    @cached_property
    def _lps_to_index(self) -> np.ndarray:
        return np.linalg.inv(self.index_to_lps)

    def to_index(self, lps: ArrayLike) -> np.ndarray:
        return transform(self._lps_to_index, lps)

    def to_lps(self, index: ArrayLike) -> np.ndarray:
        return transform(self.index_to_lps, index)

    def to_plane(self, lps: ArrayLike) -> np.ndarray:
        """[..., 2] positions right and down in the slice, in units of `pixel_size`."""
        return np.asarray(self.to_index(lps)[..., :2] * self.pixel_size)

    def to_mm(self, lps: ArrayLike) -> np.ndarray:
        """Positions whose distances are in units of `pixel_size`, whatever the LPS space's are."""
        return self.to_index(lps) * (*self.pixel_size, spacing_of(self.index_to_lps)[2])

    def from_plane(self, positions: ArrayLike, k: float = 0) -> np.ndarray:
        index = np.asarray(positions) / self.pixel_size
        return self.to_lps(np.concatenate((index, np.full_like(index[..., :1], k)), -1))

    def with_axes(self, order: Sequence[int]) -> "Image":
        """The same image, whose (i, j, k) are these of the present axes."""
        matrix = self.index_to_lps[:, [*order, 3]]
        pixels = self.pixels.transpose(0, *(3 - axis for axis in order[::-1]))
        scale = self.calibration
        if scale:
            across, down = np.append(scale.mm_per_pixel, spacing_of(self.index_to_lps)[2])[list(order[:2])].tolist()
            scale = replace(scale, mm_per_pixel=(across, down))
        return Image(pixels, matrix, scale, self.header)

    def flipped(self, axes: Sequence[int]) -> "Image":
        """The same image, with these of (i, j, k) stored in reverse."""
        flip = np.eye(4)
        for axis in axes:
            flip[axis, axis], flip[axis, 3] = -1, self.pixels.shape[3 - axis] - 1
        return replace(
            self, pixels=np.flip(self.pixels, tuple(3 - axis for axis in axes)), index_to_lps=self.index_to_lps @ flip
        )

    def resampled(self, index_to_lps: np.ndarray, shape: tuple[int, ...]) -> "Image":
        """The first frame on another grid."""
        return Image(regridded(self.pixels[0], self.index_to_lps, index_to_lps, shape, 1)[None], index_to_lps)

    def plane(self, number: int) -> "Image":
        """One of `planes`, in its place."""
        k = number % self.pixels.shape[1]
        pixels = self.pixels[number // self.pixels.shape[1], k][None, None]
        return replace(self, pixels=pixels, index_to_lps=shifted(self.index_to_lps, (0, 0, k)))

    def fingerprint(self) -> str:
        return hashlib.sha256(np.ascontiguousarray(self.pixels).data).hexdigest()[:16]

    def to_json(self) -> dict[str, Any]:
        """Everything but the pixels."""
        return {
            "shape": list(self.pixels.shape),
            "index_to_lps": self.index_to_lps.tolist(),
            "calibration": asdict(self.calibration) if self.calibration else None,
            "header": asdict(self.header),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Image":
        """The image is black, which is enough to measure on."""
        return cls(
            np.broadcast_to(np.uint8(0), stored["shape"]),
            np.array(stored["index_to_lps"]),
            stored["calibration"] and Calibration.from_json(stored["calibration"]),
            Header(**stored["header"]),
        )


def to_grey(colour: np.ndarray) -> np.ndarray:
    """ITU-R 601 luma of [..., channel] pixels. A fourth channel, or a second, is ignored."""
    if colour.shape[-1] < 3:
        return colour[..., 0]
    luma = colour[..., :3] @ np.array((0.299, 0.587, 0.114), np.float32)
    return np.asarray(luma.round().astype(colour.dtype) if colour.dtype.kind in "iu" else luma)
