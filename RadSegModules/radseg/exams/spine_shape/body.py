"""One vertebral body's points and osteophyte features, from its dense outline."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from radseg.exams.spine_shape.outlines import COUNT, SIDE
from radseg.geometry.contours import area, as_pairs, solidity
from radseg.geometry.lines import cross, unit
from radseg.imaging.grid import box_around

_OPENING = 0.15  # The disk's radius, as a share of the body's depth.


@dataclass(frozen=True, eq=False)
class Body:
    outline: np.ndarray

    @property
    def depth(self) -> float:
        return float(abs(self.outline[SIDE + SIDE // 2] - self.outline[-SIDE // 2]))

    @cached_property
    def protrusions(self) -> list[float]:
        """How far each corner stands out past the line of its wall's middle third."""
        return [max(0.0, self._past_the_wall[corner][corner * SIDE]) for corner in range(4)]

    @cached_property
    def spur_free(self) -> list[complex]:
        """Where each wall's line meets the endplate."""
        corners = []
        for corner in range(4):
            plate = (corner * SIDE + np.arange(SIDE // 2 + 1) * (-1 if corner % 2 else 1)) % COUNT
            past = np.minimum.accumulate(self._past_the_wall[corner][plate])
            corners.append(complex(np.interp(0, -past, self.outline[plate])))
        return corners

    @cached_property
    def middles(self) -> dict[str, complex]:
        top, bottom, front = (complex(self.outline[side * SIDE + SIDE // 2]) for side in (0, 2, 3))
        return {"superior_middle": top, "inferior_middle": bottom, "anterior_middle": front}

    @cached_property
    def solidity(self) -> float:
        return solidity(as_pairs(self.outline))

    def sharpness(self, corner: int) -> float:
        """The smallest radius of curvature near a corner, over the body's depth."""
        near = corner * SIDE + np.arange(-3, 4)
        before, here, after = (self.outline[(near + step) % COUNT] for step in (-2, 0, 2))
        turn = np.abs(np.angle((after - here) / (here - before + 1e-12))) + 1e-9
        return float(((np.abs(after - here) + np.abs(here - before)) / 2 / turn).min() / self.depth)

    def opened_away(self, corner: int) -> float:
        """The area near a corner that a disk inside the body cannot reach, over the body's area."""
        places, cell = self._unreached
        return float(
            (np.abs(places[:, None] - self.outline[::SIDE]).argmin(1) == corner).sum()
            * cell
            / area(as_pairs(self.outline))
        )

    @cached_property
    def _unreached(self) -> tuple[np.ndarray, float]:
        from scipy import ndimage

        from radseg.geometry.tracing import filled

        # In the body's own frame, so that the pixels fall alike however it lies.
        step = (self.outline[SIDE + SIDE // 2] - self.outline[-SIDE // 2]) / 50
        own = (self.outline - self.outline.mean()) / step + 60.25 + 60j
        inside, radius = filled(as_pairs(own), (121, 121)), _OPENING * 50
        box, corner = box_around(inside, 1)
        inside = inside[box]
        reached = ndimage.distance_transform_edt(ndimage.distance_transform_edt(inside) <= radius) <= radius + 0.5
        places = (np.argwhere(inside & ~reached)[:, ::-1] + corner) @ (1, 1j)
        return (places - 60.25 - 60j) * step + self.outline.mean(), abs(step) ** 2

    @cached_property
    def _past_the_wall(self) -> list[np.ndarray]:
        """For each corner, how far every point lies outside that corner's wall."""
        front, back = self._past_the_wall_from(3 * SIDE), self._past_the_wall_from(SIDE)
        return [front, back, back, front]

    def _past_the_wall_from(self, start: int) -> np.ndarray:
        wall = self.outline[start + SIDE // 3 : start + SIDE - SIDE // 3 + 1]
        along = unit(complex(np.polyfit(np.arange(len(wall)), wall, 1)[0]))
        outward = np.sign(cross(along, complex(wall.mean() - self.outline.mean())))
        distances = outward * ((self.outline - wall.mean()) / along).imag
        return distances - (outward * ((wall - wall.mean()) / along).imag).max()
