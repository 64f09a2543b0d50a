"""How the bones and the organs move through a dynamic series. Places are pixels, as x + iy.

It is stored with the findings, so that a corrected point is tracked anew without the pixels.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import ndimage

from radseg.core.annotation_json import packed, unpacked
from radseg.geometry.contours import as_pairs

GRID = 160
_STORED_EVERY = 2


@dataclass(frozen=True, eq=False)
class Motion:
    """A grid's (x, y) is `corner + axes @ (x, y)` in pixels. The bones' motion is on that grid too."""

    corner: np.ndarray
    axes: np.ndarray
    flows: np.ndarray  # [step, (x, y), rows, columns], from each frame to the next.
    turns: np.ndarray  # For each frame, from the first: a complex factor and a complex shift.

    def carried(self, place: np.ndarray, start: int) -> np.ndarray:
        """Where [..., 2] bony places of one frame are in every frame, as [frame, ..., 2]."""
        factors, shifts = self.turns.T
        at_first = (self._on_grid(place) @ (1, 1j) - shifts[start]) / factors[start]
        moved = np.moveaxis(at_first[..., None] * factors + shifts, -1, 0)
        return np.asarray(self.corner + as_pairs(moved) @ self.axes.T)

    def followed(self, place: np.ndarray, start: int, end: int) -> np.ndarray:
        """Where [..., 2] bits of tissue are in a neighbouring frame."""
        here = there = self._on_grid(place)
        for _ in range(1 if end > start else 4):  # Backward, the flow is known at the far end.
            there = here + self._flow(min(start, end), there) * (end - start)
        return np.asarray(self.corner + there @ self.axes.T)

    def to_json(self) -> dict[str, Any]:
        return {
            "corner": self.corner.tolist(),
            "axes": self.axes.tolist(),
            "flows": packed((self.flows * 64).round().astype("<i2")),
            "turns": packed(self.turns.astype("<c16")),
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Motion":
        side = GRID // _STORED_EVERY
        flows = unpacked(stored["flows"], "<i2").reshape(-1, 2, side, side) / np.float32(64)
        return cls(
            np.array(stored["corner"]),
            np.array(stored["axes"]),
            flows,
            unpacked(stored["turns"], "<c16").reshape(-1, 2),
        )

    def _on_grid(self, place: np.ndarray) -> np.ndarray:
        return np.linalg.solve(self.axes, (place - self.corner).T).T

    def _flow(self, step: int, at: np.ndarray) -> np.ndarray:
        cells = at.reshape(-1, 2).T[::-1] / _STORED_EVERY
        flow = [ndimage.map_coordinates(part, cells, order=1, mode="nearest") for part in self.flows[step]]
        return np.transpose(flow).reshape(at.shape)
