"""How the bones and the organs move through a dynamic series. Places are pixels, as x + iy.

It is stored with the findings, so that a corrected point is tracked anew without the pixels.
"""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import ndimage

from radseg.core.annotation_json import packed, unpacked
from radseg.geometry.tracing import filled
from radseg.imaging.grid import regridded

_GRID_MM, _GRID = 1.5, 160
_STORED_EVERY = 2


@dataclass(frozen=True, eq=False)
class Motion:
    """A grid's (x, y) is `corner + axes @ (x, y)` in pixels. The bones' motion is on that grid too."""

    corner: np.ndarray
    axes: np.ndarray
    flows: np.ndarray  # [step, (x, y), rows, columns], from each frame to the next.
    turns: np.ndarray  # For each frame, from the first: a complex factor and a complex shift.

    def carried(self, place: np.ndarray, start: int) -> np.ndarray:
        """Where a bony point of one frame is in every frame, as [frame, 2]."""
        factors, shifts = self.turns.T
        moved = (self._on_grid(place) @ (1, 1j) - shifts[start]) / factors[start] * factors + shifts
        return np.asarray(self.corner + np.column_stack((moved.real, moved.imag)) @ self.axes.T)

    def followed(self, place: np.ndarray, start: int, end: int) -> np.ndarray:
        """Where a bit of tissue is in a neighbouring frame."""
        here = there = self._on_grid(place)
        for _ in range(1 if end > start else 4):  # Backward, the flow is known at the far end.
            there = here + self._flow(min(start, end), there) * (end - start)
        return np.asarray(self.corner + self.axes @ there)

    def to_json(self) -> dict[str, Any]:
        return {
            "corner": self.corner.tolist(),
            "axes": self.axes.tolist(),
            "flows": packed((self.flows * 64).round().astype("<i2")),
            "turns": packed(self.turns.astype("<c16")),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Motion":
        side = _GRID // _STORED_EVERY
        flows = unpacked(stored["flows"], "<i2").reshape(-1, 2, side, side) / np.float32(64)
        return cls(
            np.array(stored["corner"]),
            np.array(stored["axes"]),
            flows,
            unpacked(stored["turns"], "<c16").reshape(-1, 2),
        )

    def _on_grid(self, place: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self.axes, place - self.corner)

    def _flow(self, step: int, at: np.ndarray) -> np.ndarray:
        cell = at[::-1, None] / _STORED_EVERY
        return np.array([ndimage.map_coordinates(part, cell, order=1, mode="nearest")[0] for part in self.flows[step]])


def measure_motion(
    frames: np.ndarray, centre: np.ndarray, per_mm: np.ndarray, bones: list[np.ndarray], start: int
) -> Motion:
    """`bones` are outlines in the frame `start`. `per_mm` gives the pixels of a step back and down."""
    from skimage.registration import optical_flow_ilk

    axes = per_mm * _GRID_MM
    corner = centre + per_mm @ (0, 15) - axes @ np.full(2, (_GRID - 1) / 2)
    grid = np.eye(4)
    grid[:2, :2], grid[:2, 3] = axes, corner
    blur = 0.4 * np.linalg.norm(axes, axis=1)[::-1]
    small = [
        regridded(ndimage.gaussian_filter(f.astype(np.float32), blur)[None], np.eye(4), grid, (1, _GRID, _GRID), 1)[0]
        for f in frames
    ]
    small = [frame / (np.percentile(frame, 99) or 1) for frame in small]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        flows = np.array(
            list(pool.map(partial(optical_flow_ilk, radius=5, num_warp=3, gaussian=True), small[:-1], small[1:]))
        )
    flows = flows[:, ::-1]
    inside = np.any([filled(np.linalg.solve(axes, (bone - corner).T).T, small[0].shape) for bone in bones], axis=0)
    return Motion(corner, axes, flows[..., ::_STORED_EVERY, ::_STORED_EVERY], _bone_motion(small, inside, start))


def _bone_motion(frames: list[np.ndarray], inside: np.ndarray, start: int) -> np.ndarray:
    """Each frame is matched to the same one, so that errors do not add up."""
    from scipy.optimize import least_squares

    y, x = np.nonzero(ndimage.binary_dilation(inside))
    middle, wanted = complex(x.mean(), y.mean()), frames[start][y, x]
    arms = x + 1j * y - middle

    def mismatch(motion: np.ndarray, frame: np.ndarray) -> np.ndarray:
        at = middle + arms * np.exp(0.02j * motion[2]) + complex(*motion[:2])
        return np.asarray(ndimage.map_coordinates(frame, (at.imag, at.real), order=1, mode="nearest") - wanted)

    motions = np.zeros((len(frames), 3))
    for frame in (*range(start + 1, len(frames)), *range(start - 1, -1, -1)):
        before = motions[frame - 1 if frame > start else frame + 1] + 0.01
        motions[frame] = least_squares(
            mismatch, before, args=(frames[frame].astype(float),), loss="cauchy", f_scale=0.04, max_nfev=25
        ).x
    factors = np.exp(0.02j * motions[:, 2])
    return np.column_stack((factors, middle * (1 - factors) + motions[:, :2] @ (1, 1j)))
