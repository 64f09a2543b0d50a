"""A drawn lateral neck with exact labels. Millimetres from the dens tip, facing left, y down."""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage

from radseg.exams.lateral_film.projection import developed
from radseg.exams.lateral_film.protocol import ATLAS_POINTS, SKULL_POINTS
from radseg.geometry.contours import as_pairs
from radseg.geometry.tracing import filled
from radseg.imaging.labelled import Labelled, Labels

_MM_PER_PIXEL = 0.35
_SHAPE, _ORIGIN = (680, 600), np.array((112.0, 78.0))
_Shape = Sequence[tuple[float, float]] | np.ndarray

# fmt: off
_POINTS = {
    "basion": (-1, -4.5), "opisthion": (33, -1), "occiput_lowest": (36, 0.7), "hard_palate": (-46, -1),
    "C1_anterior_arch": (-6.3, 6), "C1_posterior_arch": (24, 10), "dens_tip": (0, 0),
    "dens_anterior": (-5, 6.2), "dens_posterior": (4.6, 7.4), "C2_posterior_superior": (5.5, 16),
    "C2_posterior_inferior": (6.5, 32), "C2_anterior_inferior": (-8, 35.5), "C2_spinolaminar": (23, 27),
}
_OUTLINES = {
    "basion": [(-1, -4.5), (0.3, -7), (-8, -19), (-15, -14), (-6, -7.5)],
    "opisthion": [(33, -1), (35, -4), (50, -10), (62, -19), (67, -13), (53, -4), (36, 0.7)],
    "hard_palate": [(-46, -1), (-60, -1.5), (-76, -1), (-76, 4), (-60, 1.5), (-48, 0.5)],
    "C1": [(-12.5, 6), (-11, 1), (-7, 0), (0, 3), (9, 2.5), (12, 8), (22, 8), (27, 5), (33, 7), (34, 12),
           (28, 15), (21, 13), (10, 13.5), (0, 15), (-7, 13), (-11, 11)],
    "C2": [(0, 0), (3, 1.3), (4.6, 7.4), (5.5, 16), (5.5, 24), (6.5, 32), (-1, 31.5), (-8, 35.5), (-8.5, 28),
           (-6.5, 19), (-5.2, 13), (-5, 6.2), (-3.3, 1.3)],
}
_ARCHES = ([(-12.5, 6), (-11, 1), (-7, 0), (-6.3, 6), (-7, 12), (-11, 11)],
           [(24, 10), (25, 6), (31, 6), (34, 11), (29, 15), (24.3, 14)])
_AXIS_ARCH = [(5, 18), (14, 19), (23, 21), (36, 20), (42, 27), (38, 34), (24, 33), (15, 35), (7, 27)]
_AXIS_SPINE = [(23, 27), (24.5, 21), (36, 20), (42, 27), (38, 34), (24, 33)]
_VAULT = [(-85, -130), (-88, -55), (-40, -42), (-22, -34), (-8, -12), (4, -2), (15, -3), (34, 0), (53, -4),
          (67, -13), (84, -40), (88, -80), (70, -130)]
_JAW = [(-20, -20), (-13, -19), (-15, 5), (-20, 36), (-50, 56), (-80, 68), (-88, 60), (-87, 38), (-52, 28),
        (-42, 15), (-42, -10), (-30, -6)]
_FACE = [(-92, -130), (-95, -50), (-110, -12), (-98, -3), (-100, 28), (-95, 70), (-70, 77), (-40, 72), (20, 20),
         (72, 0), (93, -40), (97, -130)]
_NECK = [(-45, 0), (-42, 70), (-36, 120), (-45, 200), (110, 200), (72, 110), (58, 55), (64, -5)]
_AIRWAY = [(-42, -14), (-24, -10), (-17, 10), (-13, 45), (-13, 75), (-14, 170), (-28, 170),
           (-27, 75), (-29, 40), (-28, 12)]
_SHOULDERS = [(-60, 200), (-25, 150), (20, 128), (70, 112), (140, 130), (140, 200)]
# fmt: on


def synthetic_film(seed: int, skull_move: _Shape | tuple[float, float] = (0, 0), atlas_forward: float = 0) -> Labelled:
    random = np.random.default_rng(seed)
    atlas = np.array((-atlas_forward, 0))
    skull = atlas + skull_move + random.normal(0, 0.6, 2)
    film = _Canvas(random)
    labels = Labels(*({n: np.array(at, float) for n, at in kind.items()} for kind in (_POINTS, _OUTLINES)))
    labels = labels.moved(lambda at: at + skull, SKULL_POINTS).moved(lambda at: at + atlas, (*ATLAS_POINTS, "C1"))
    film.soft([np.add(_FACE, skull), _NECK], 3.0, 14)
    film.soft([_SHOULDERS], random.uniform(0.5, 3), 14)
    film.soft([_AIRWAY], -0.5, 3)
    film.bone(np.add(_VAULT, skull), 1.0, 0.5)
    film.bone(np.add(_JAW, skull), 0.5, 0.4)
    film.soft([_oval((-1, -21), (13, 9)) + skull], 1.3, 6)
    for tooth in np.ndindex(5, 2):
        film.bone(_oval((-86 + 8.5 * tooth[0], 14 + 13 * tooth[1]), (3.7, 6.5)) + skull, 1.0, 0.1)
    for name, outline in labels.outlines.items():
        film.bone(outline, *((0.3, 0.15) if name == "C1" else (0.5, 0.5)))
    for part in (*(np.add(arch, atlas) for arch in _ARCHES), _AXIS_SPINE):
        film.bone(part, 0.15, 0.5)
    film.bone(_AXIS_ARCH, 0.3, 0.2)
    labels.outlines.update(_lower_spine(film, random))
    picture = developed(ndimage.gaussian_filter(film.density, 0.8), random)
    return Labelled(picture, _MM_PER_PIXEL, labels.moved(film.to_pixels))


def _lower_spine(film: "_Canvas", random: np.random.Generator) -> dict[str, np.ndarray]:
    bodies, top, tilt, lordosis = {}, -0.7 + 33.0j, -0.14, random.normal(0.04, 0.035)
    for number, level in enumerate(("C3", "C4", "C5", "C6", "C7", "T1", "T2")):
        half, height = (random.normal(7.3 + 0.2 * number, 0.25), random.normal(12.3 + 0.07 * number**2, 0.5))
        tilt -= lordosis
        turn = np.exp(1j * tilt)
        top += turn * (random.normal(0.9, 0.4) + 1j * random.uniform(2.8, 4.3))
        spur = random.exponential(0.4, 2)
        body = [(-half - spur[0], 0.9), (0, 0.5), (half, -0.3), (half - 0.7, height / 2), (half, height),
                (0, height - 1.3), (-half - spur[1], height + 0.8), (0.8 - half, height / 2)]  # fmt: skip
        reach = 33 + 3 * number
        pillar = [(6, -2), (18, 7), (19, height + 8), (7, height - 2)]
        spine = [(21, 8), (reach, 13), (reach + 2, 19), (reach - 4, 20), (21.5, 17)]
        for shape, fill, cortex in ((pillar, 0.4, 0.3), (spine, 0.22, 0.3), (body, 0.5, 0.5)):
            placed = top + turn * (np.array(shape) @ (1, 1j))
            bodies[level] = as_pairs(placed)
            film.bone(bodies[level], fill, cortex)
        top += turn * 1j * height
    return bodies


def _oval(centre: tuple[float, float], radii: tuple[float, float]) -> np.ndarray:
    around = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    return np.asarray(centre + np.column_stack((np.cos(around), np.sin(around))) * radii)


class _Canvas:
    def __init__(self, random: np.random.Generator) -> None:
        self.density = np.zeros(_SHAPE, np.float32)
        grain = ndimage.gaussian_filter(random.normal(size=_SHAPE), 1.6)
        self._trabeculae = 1 + 0.05 * grain / grain.std()
        self._stretch = random.uniform(0.94, 1.08, 2)

    def to_pixels(self, millimetres: _Shape) -> np.ndarray:
        return np.asarray((np.array(millimetres) * self._stretch + _ORIGIN) / _MM_PER_PIXEL)

    def soft(self, shapes: Sequence[_Shape], density: float, blur: float) -> None:
        union = np.any([filled(self.to_pixels(shape), _SHAPE) for shape in shapes], axis=0)
        self.density += density * ndimage.gaussian_filter(union.astype(np.float32), blur)

    def bone(self, shape: _Shape, fill: float, cortex: float) -> None:
        outline = self.to_pixels(shape)
        (left, top), (right, bottom) = ((outline.min(0) - 8).clip(0).astype(int), (outline.max(0) + 8).astype(int))
        box = np.s_[top:bottom, left:right]
        sharp = filled(outline - (left, top), self.density[box].shape).astype(np.float32)
        inside = (ndimage.gaussian_filter(sharp, 1.5) > 0.5).astype(np.float32)
        rim = (1 - ndimage.gaussian_filter(inside, 1.8)) * 2.5
        self.density[box] += inside * (fill * self._trabeculae[box] + cortex * rim)
