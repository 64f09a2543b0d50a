"""A generalised Hough transform: each edge votes for the poses in which the neck has an edge of that direction there.

A pose maps the mean neck's millimetres, as complex numbers, onto the film's.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from radseg.geometry.peaks import all_peaks

MM = 1.0
# Where the table lies: from in front of the bodies to the spinous processes, and from C1 to C6.
TABLE = MM * (np.arange(-20, 44) + 1j * np.arange(-56, 58)[:, None])
_TURNS = np.radians(np.arange(-32, 33, 8))


@dataclass(frozen=True)
class Pose:
    origin: complex
    factor: complex
    mirrored: bool = False

    def to_film(self, places: np.ndarray) -> np.ndarray:
        return self.origin + self.factor * (-places.conj() if self.mirrored else places)

    def from_film(self, places: np.ndarray) -> np.ndarray:
        own = (places - self.origin) / self.factor
        return -own.conj() if self.mirrored else own

    @classmethod
    def laying(cls, shape: np.ndarray, onto: np.ndarray, mirrored: bool) -> "Pose":
        own = -shape.conj() if mirrored else shape
        factor = np.vdot(own - own.mean(), onto) / np.vdot(own - own.mean(), own)
        return cls(onto.mean() - factor * own.mean(), factor, mirrored)


def edges(greys: np.ndarray) -> np.ndarray:
    """[2, rows, columns]: each edge's direction, once with its polarity and once without, at even contrast."""
    slope = ndimage.gaussian_filter(greys, 0.8, (0, 1)) + 1j * ndimage.gaussian_filter(greys, 0.8, (1, 0))
    strength = np.abs(slope)
    slope /= strength + ndimage.gaussian_filter(strength, 5) + 1e-6 * strength.max() + 1e-12
    return np.stack((slope, slope**2 / (np.abs(slope) + 1e-9)))


def poses(greys: np.ndarray, table: np.ndarray, size: float, mirrored: bool) -> Iterator[tuple[float, Pose]]:
    """The best-voted poses of one size. `greys` face left, with `size` millimetres to a pixel."""
    shape = [fft.next_fast_len(side + 60) for side in greys.shape]
    film, reach = fft.fft2(edges(greys).astype(np.complex64), shape), 66
    square = MM * (np.arange(-reach, reach + 1) + 1j * np.arange(-reach, reach + 1)[:, None])
    for turn in np.exp(1j * _TURNS):
        at = (square / turn - TABLE[0, 0]) / MM
        turned = [
            ndimage.map_coordinates(part, (at.imag, at.real), order=1) * turn**n for n, part in enumerate(table, 1)
        ]
        votes = fft.ifft2((film * fft.fft2(np.array(turned, np.complex64), shape).conj()).sum(0)).real
        votes = np.roll(votes, reach, (0, 1))[: greys.shape[0], : greys.shape[1]]
        for x, y in all_peaks(votes, 0.8 * votes.max(), 5)[:8]:
            origin = complex(greys.shape[1] - 1 - x if mirrored else x, y) * size
            yield float(votes[y, x]), Pose(origin, size / MM * (turn.conjugate() if mirrored else turn), mirrored)
