"""Synthetic transverse ultrasound of the wrist and forearm, with an exact nerve mask."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

MM_PER_PIXEL = 0.08
_SHAPE = (320, 480)


@dataclass(frozen=True)
class _Oval:
    x: float
    depth: float
    half_width: float
    half_height: float
    tilt: float = 0.0

    def distance(self, x: np.ndarray, depth: np.ndarray) -> np.ndarray:
        """Roughly the millimetres outside the outline; negative inside."""
        offset = ((x - self.x) + 1j * (depth - self.depth)) * np.exp(-1j * self.tilt)
        u, v = offset.real / self.half_width, offset.imag / self.half_height
        radius = np.hypot(u, v) + 1e-6
        slope = np.hypot(u / self.half_width, v / self.half_height) + 1e-6
        return np.asarray((radius - 1) * radius / slope)


def synthetic_scan(
    seed: int, area: float | None = 10.0, *, bifid: bool = False, forearm: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """A uint8 picture and its mask, for a nerve of about `area` mm², or for none."""
    random = np.random.default_rng(seed)
    depth, x = np.indices(_SHAPE) * MM_PER_PIXEL
    x = x + 0.1 * _texture(random, 1.5, 1.5)
    depth = depth + 0.07 * _texture(random, 1.0, 1.5)
    nerve_x = random.uniform(13, 25)
    nerve_depth = random.uniform(9, 15) if forearm else random.uniform(4, 6.5)
    branches = _branches(random, nerve_x, nerve_depth, area or 10.0, bifid, forearm)
    surroundings = _forearm if forearm else _wrist
    echo = surroundings(random, x, depth, nerve_x, nerve_depth)
    outside = np.min([branch.distance(x, depth) for branch in branches], axis=0)
    if area is not None:
        fascicles = np.clip(_texture(random, 0.1, 0.3), 0, None)
        inside = random.uniform(0.08, 0.26) + random.uniform(0.03, 0.15) * fascicles
        echo = np.where(outside < 0, inside, echo)
        facing = np.abs(np.gradient(outside, MM_PER_PIXEL, axis=0))
        rim = (outside >= 0) & (outside < random.uniform(0.2, 0.4))
        echo = np.where(rim, 0.4 + random.uniform(0.25, 0.5) * facing, echo)
    echo = np.where(depth < 1.1, 0.72 + 0.2 * np.cos(depth * 11), echo)
    return _scan(random, echo, depth), (outside < 0) & (area is not None)


def _branches(
    random: np.random.Generator, x: float, depth: float, area: float, bifid: bool, forearm: bool
) -> list[_Oval]:
    share = random.uniform(0.35, 0.65)
    branches = []
    for side, part in [(-1, share), (1, 1 - share)] if bifid else [(0, 1.0)]:
        flattening = random.uniform(1.2, 2.1) if bifid or forearm else random.uniform(2.0, 3.8)
        half_height = np.sqrt(part * area / np.pi / flattening)
        half_width = half_height * flattening
        centre = x + side * (half_width + random.uniform(0.25, 0.6))
        branches.append(_Oval(centre, depth, half_width, half_height, random.normal(0, 0.1)))
    return branches


def _wrist(random: np.random.Generator, x: np.ndarray, depth: np.ndarray, nerve_x: float, top: float) -> np.ndarray:
    echo = 0.36 + 0.08 * _texture(random, 0.12, 0.9) + 0.04 * _texture(random, 2, 2)
    roof = top - 1.9 + 0.012 * (x - nerve_x) ** 2
    echo += 0.25 * np.exp(-(((depth - roof) / 0.18) ** 2))
    fibres = 0.09 * _texture(random, 0.08, 0.35)
    for row in (2.9, 5.8):
        for column in (-6.5, -2.2, 2.2, 6.5):
            centre = np.array((nerve_x + column, top + row)) + random.normal(0, 0.4, 2)
            outside = _Oval(centre[0], centre[1], 2.0, 1.3, random.normal(0, 0.2)).distance(x, depth)
            echo = np.where(outside < 0.2, 0.22, echo)
            echo = np.where(outside < 0, random.uniform(0.35, 0.62) + fibres, echo)
    ulnar = random.choice((-1, 1))
    artery = _Oval(nerve_x + ulnar * random.uniform(8, 10), top - 0.5, 1.2, 0.95)
    echo = np.where(artery.distance(x, depth) < 0, 0.06, echo)
    for offset, below, half_width in ((15 * ulnar, 4, 4), (-15 * ulnar, 7, 4.5), (0, 14, 8)):
        bone = _Oval(nerve_x + offset, top + below + random.normal(0, 0.7), half_width, 3.5)
        echo = _with_bone(echo, bone, x, depth)
    return np.asarray(echo)


def _forearm(random: np.random.Generator, x: np.ndarray, depth: np.ndarray, nerve_x: float, level: float) -> np.ndarray:
    septa = np.clip(_texture(random, 0.13, 0.5) - 0.8, 0, None)
    echo = np.where(depth < 3, 0.4 + 0.1 * _texture(random, 0.12, 1.2), 0.2 + 0.22 * septa)
    for plane in (3.0, level, level + random.uniform(5, 9)):
        slope, bend = random.normal(0, (0.12, 0.006)) * (plane > 3)
        fascia = plane + slope * (x - nerve_x) + bend * (x - nerve_x) ** 2
        echo = echo + random.uniform(0.25, 0.5) * np.exp(-(((depth - fascia) / 0.22) ** 2))
    return _with_bone(echo, _Oval(nerve_x + random.choice((-11, 11)), level + 12, 6, 4), x, depth)


def _with_bone(echo: np.ndarray, bone: _Oval, x: np.ndarray, depth: np.ndarray) -> np.ndarray:
    outside = bone.distance(x, np.minimum(depth, bone.depth))
    cortex = np.exp(-((outside / 0.25) ** 2)) * np.clip((bone.depth - depth) / 3, 0, 1)
    return np.asarray(echo * (0.1 + 0.9 * np.exp(np.minimum(outside, 0) * 1.5)) + 0.6 * cortex)


def _texture(random: np.random.Generator, down_mm: float, across_mm: float) -> np.ndarray:
    """Noise of unit spread with the given grain."""
    sigmas = np.array((down_mm, across_mm)) / MM_PER_PIXEL
    spectrum = ndimage.fourier_gaussian(np.fft.fft2(random.normal(size=_SHAPE)), sigmas)
    noise = np.fft.ifft2(spectrum).real
    return np.asarray(noise / noise.std())


def _scan(random: np.random.Generator, echo: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """Add the beam's blur, its speckle and its fading with depth."""
    beam = random.uniform(0.12, 0.25)
    speckle = np.hypot(_texture(random, 0.05, beam), _texture(random, 0.05, beam))
    picture = ndimage.gaussian_filter(echo, (0.6, beam / MM_PER_PIXEL))
    picture = picture * (speckle / 1.2) ** random.uniform(0.18, 0.35)
    fading = np.exp(-((depth / random.uniform(17, 26)) ** 3))
    return np.asarray(np.clip(picture * fading, 0, 1) * 255, np.uint8)
