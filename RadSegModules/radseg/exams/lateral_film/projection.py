"""Radiographs simulated from CT, with the skull or C1 really moved, so that their shadows add.

Positions are millimetres in the mid-sagittal slice: back from the front, and down from the top.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import ndimage

from radseg.exams.lateral_film.protocol import ATLAS_POINTS, SKULL_POINTS
from radseg.geometry.tracing import filled
from radseg.imaging.labelled import Labelled, Labels
from radseg.imaging.reading import read_image

_MM_PER_PIXEL = 0.4


@dataclass(frozen=True)
class _Marks:
    """Model-labelled on the mid-sagittal slice."""

    middle: int
    points: dict[str, tuple[float, float]]
    bodies: dict[str, list[tuple[float, float]]]  # Corners, from the upper front one backwards.
    dens: list[tuple[float, float]]
    under_skull: list[tuple[float, float]]
    under_atlas: list[tuple[float, float]]


# fmt: off
_MARKS = {
    "siemens_weasis": _Marks(
        80,
        {"basion": (112, 58.5), "opisthion": (142.7, 51.5), "occiput_lowest": (143, 57.5),
         "hard_palate": (72, 73.7), "C1_anterior_arch": (107.6, 68.3),
         "C1_posterior_arch": (136.8, 65.5), "dens_tip": (112.3, 63.8),
         "dens_anterior": (108.4, 68.2), "dens_posterior": (116.7, 67.4),
         "C2_posterior_superior": (120.3, 77.5), "C2_posterior_inferior": (124.3, 88.3),
         "C2_anterior_inferior": (111.3, 97.2), "C2_spinolaminar": (136.9, 78)},
        {"C3": [(114.3, 98.3), (126, 89.8), (132.5, 101.3), (119.5, 111.5)],
         "C4": [(122.5, 112.5), (134, 103), (139, 114), (130.5, 121)],
         "C5": [(131, 122.5), (140, 115), (147.3, 123.8), (136, 134.3)],
         "C6": [(138.3, 135.8), (151, 124.8), (159, 135.5), (144.5, 148.5)],
         "C7": [(146.5, 149.5), (161.5, 138.3), (168.5, 150), (155, 160)]},
        [(108.2, 76), (108.2, 64), (112, 62.5), (117.5, 65), (118.5, 76)],
        [(100, 59.5), (112, 60.5), (122, 62), (130, 60), (146, 58.5), (220, 58)],
        [(100, 75.5), (108, 75.5), (120, 74), (135, 72), (146, 69), (220, 64)],
    ),
    "visible_female": _Marks(
        84,
        {"basion": (107, 63.2), "opisthion": (141, 67), "occiput_lowest": (143, 68),
         "hard_palate": (66, 67), "C1_anterior_arch": (99, 74), "C1_posterior_arch": (128.3, 82.5),
         "dens_tip": (105, 66.5), "dens_anterior": (99.9, 74.3), "dens_posterior": (112, 77.8),
         "C2_posterior_superior": (110.2, 88), "C2_posterior_inferior": (110.3, 104.3),
         "C2_anterior_inferior": (95.8, 108.3), "C2_spinolaminar": (124.8, 98)},
        {"C3": [(97.5, 111.5), (110.5, 107), (111.3, 120.5), (98.7, 125)],
         "C4": [(101, 128.8), (112.8, 122.7), (115.7, 135.8), (102.3, 141)]},
        [(97.5, 84), (99.6, 73), (102, 67), (106, 65.5), (113, 72), (112, 84)],
        [(88, 62), (106, 64.8), (112, 70), (125, 72), (142, 72), (220, 80)],
        [(88, 82), (98, 82), (112, 86), (122, 89), (140, 89), (220, 92)],
    ),
}
# fmt: on


class NeckCT:
    def __init__(self, path: Path) -> None:
        self._marks = marks = _MARKS[path.stem]
        units = read_image([path]).pixels[0, ::-1].astype(np.float32)
        self._soft, self._bone = ((units / 1000 + 1).clip(0, 1.1), 2.5 * (units / 1000 - 0.1).clip(0, 2))
        y, x = np.indices(units.shape[:2])[..., None]
        aside = np.abs(np.arange(units.shape[2]) - marks.middle)
        skull_floor, atlas_floor = (np.interp(x, *np.transpose(cut)) for cut in (marks.under_skull, marks.under_atlas))
        jaw = (x < marks.under_skull[0][0]) & (y < 140)
        skull = (y < skull_floor) | jaw | ((aside > 43) & (y < atlas_floor + 12))
        dens = filled(np.array(marks.dens), units.shape[:2])[..., None] & (aside < 7)
        atlas = ~skull & ~dens & (y < atlas_floor)
        parts = (ndimage.gaussian_filter(part * np.float32(1), 1.0) for part in (skull, atlas, ~skull & ~atlas))
        self._shadows = [(self._bone * part).sum(2) for part in parts]

    def lateral(self, skull_move: np.ndarray, atlas_move: np.ndarray, random: np.random.Generator) -> Labelled:
        """The skull rides on C1, so it moves by both."""
        moves = (skull_move + atlas_move, atlas_move, np.zeros(2))
        y, x = np.indices(np.array(self._soft.shape[:2]) * 5 // 2) * _MM_PER_PIXEL
        above = ((self._marks.points["dens_tip"][1] + 40 - y) / 45).clip(0, 1)
        layers = [*zip(self._shadows, moves, strict=True), (self._soft.sum(2), moves[0][:, None, None] * above)]
        density = sum(ndimage.map_coordinates(s, (y - m[1], x - m[0]), mode="nearest") for s, m in layers)
        corners = {level: np.array(four) for level, four in self._marks.bodies.items()}
        bodies = {n: np.stack((c, (c + np.roll(c, -1, 0)) / 2), 1).reshape(8, 2) for n, c in corners.items()}
        labels = Labels({name: np.array(at) for name, at in self._marks.points.items()}, bodies)
        labels = labels.moved(lambda at: at + moves[0], SKULL_POINTS).moved(lambda at: at + atlas_move, ATLAS_POINTS)
        return Labelled(
            developed(np.asarray(density), random), _MM_PER_PIXEL, labels.moved(lambda at: at / _MM_PER_PIXEL)
        )

    def frontal(self, random: np.random.Generator) -> Labelled:
        density = ndimage.zoom((self._soft + self._bone).sum(1), 1 / _MM_PER_PIXEL)
        return Labelled(developed(density, random), _MM_PER_PIXEL)


def developed(density: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """As digital radiography shows it: with the broad shadows flattened, and some noise."""
    shown = density - random.uniform(0.4, 0.75) * ndimage.gaussian_filter(density, random.uniform(15, 40))
    shown = shown + random.uniform(0.5, 2) * (density - ndimage.gaussian_filter(density, 3))
    black, white = np.percentile(shown, (3, 99.7))
    shown = (shown - black) / (white - black) + random.normal(0, 0.008, shown.shape)
    return np.asarray(shown.clip(0, 1) * 255, np.uint8)
