"""A drawn mid-sagittal female pelvis with exact labels, at any contrast and any descent.

Millimetres from the lower end of the pubis: x backward, y down. Shapes are complex numbers.
"""

from collections.abc import Sequence

import numpy as np
from scipy import ndimage
from scipy.interpolate import CubicSpline

from radseg.geometry.tracing import filled
from radseg.imaging.labelled import Labelled, Labels

_MM_PER_PIXEL, _SHAPE, _ORIGIN = 1.0, (300, 270), 90 + 185j
_T2 = {"fat": 0.8, "muscle": 0.17, "marrow": 0.5, "pubis": 0.25, "disc": 0.15,
       "urine": 0.97, "wall": 0.2, "uterus": 0.36, "stool": 0.4, "bowel": 0.5}  # fmt: skip
_SACRUM = (42 - 110j, 68 - 97j, 89 - 82j, 102 - 64j, 107 - 46j, 106 - 30j, 101 - 19j, 94 - 11j, 86 - 7j)
_SACRUM_DEPTHS = (31, 22, 16, 13, 11, 9, 7, 5.5, 3.5)


def synthetic_slice(seed: int, descent: Sequence[float] = (0, 0, 0), *, any_contrast: bool = False) -> Labelled:
    """`descent` is that of the bladder base, the cervix and the anorectal junction."""
    random = np.random.default_rng(seed)
    greys = {
        name: random.uniform(0.05, 1) if any_contrast else grey * random.uniform(0.9, 1.05)
        for name, grey in _T2.items()
    }
    if random.random() < 0.5:
        greys["stool"] = greys["urine"]  # Rectal gel.
    page = _Page(random, greys)
    page.paint(
        _rounded([-62 - 230j, -72 - 90j, -52 - 10j, -15 + 36j, 50 + 42j, 115 + 62j, 152 - 20j, 128 - 130j, 118 - 230j]),
        "fat",
    )
    page.paint(_rounded([-48 - 220j, -56 - 100j, -36 - 32j, -30 - 42j, -45 - 105j, -38 - 220j]), "muscle")
    for _ in range(14):
        page.paint(
            _oval(
                random.uniform(-28, 22) + 1j * random.uniform(-190, -85),
                random.uniform(6, 15),
                random.uniform(6, 15),
                random.uniform(0, 3),
            ),
            "bowel",
            "wall",
        )
    front = np.array(_SACRUM) + page.jitter(5) + np.cumsum([page.jitter(2) for _ in _SACRUM])
    sacrum = _spine(page, front)
    organs, bladder = _organs(page, front, descent)
    pubis = _oval(0, random.uniform(19, 25), random.uniform(7, 10.5), random.normal(0.8, 0.12))
    pubis -= pubis[0]
    page.paint(pubis, "pubis", "disc")
    points = {
        "pubis_inferior": 0j,
        "pubis_superior": pubis[len(pubis) // 2],
        "pubis_posterior": pubis[np.abs(pubis - front[0]).argmin()],
        **dict(
            zip(
                ("promontory", "sacrococcygeal_joint", "last_coccygeal_joint", "coccyx_tip"),
                front[[0, 5, 7, 8]],
                strict=True,
            )
        ),
        **organs,
    }
    outlines = {"pubic_bone": pubis, "sacrum": sacrum, "bladder": bladder}
    return Labelled(page.scanned(), _MM_PER_PIXEL, Labels(points, outlines).moved(page.to_pixels))


def _spine(page: "_Page", front: np.ndarray) -> np.ndarray:
    along = np.gradient(front)
    back = front - 1j * along / np.abs(along) * _SACRUM_DEPTHS
    lumbar = [
        (front[0] + rise, back[0] + other)
        for rise, other in ((-10 - 11j, -4 - 5j), (-20 - 38j, -10 - 27j), (-22 - 50j, -11 - 34j), (-20 - 80j, -9 - 58j))
    ]
    plates = [*lumbar[::-1], *zip(front, back, strict=True)]
    page.paint(
        _rounded([back[2] + 2, *(back[0] + d for d in (2, -8 - 30j, -6 - 70j, 8 - 70j, 6 - 30j, 14 - 4j))]), "urine"
    )
    for number, ((a, b), (d, c)) in enumerate(zip(plates, plates[1:], strict=False)):  # noqa: RUF007
        page.paint(np.array((a, b, c, d)), "disc" if number in (1, 3) else "marrow", "disc")
    return np.concatenate((front, back[::-1]))


def _organs(page: "_Page", sacrum: np.ndarray, descent: Sequence[float]) -> tuple[dict[str, complex], np.ndarray]:
    random = page.random
    base, cervix, junction = (
        rest + page.jitter(3) + drop * heading
        for rest, drop, heading in zip(
            (15 - 22j, 42 - 36j, 52 + 0j), descent, (0.1 + 1j, -0.15 + 1j, 0.2 + 1j), strict=True
        )
    )
    anus, outlet = junction + 10 + 30j - 0.15j * descent[2], 18 + 26j + 0.6j * max(descent[:2])
    page.paint(_rounded([4 - 8j, base + 20, junction + 12, anus + 12 + 5j, outlet + 8j, -2 + 18j]), "muscle")
    page.paint(_tube([junction + 4, (junction + sacrum[-1]) / 2 + 5j, sacrum[-1]], (3, 2, 1.5)), "muscle")
    width = random.uniform(8, 17)
    rectum = [
        sacrum[1] - 16 + 14j,
        sacrum[3] - width - 8,
        (sacrum[6] + junction) / 2 - 6 - 1j * width,
        junction - 6 - 5j,
    ]
    page.paint(_tube([junction - 6 - 4j, anus], (8, 6)), "wall")
    page.paint(_tube(rectum, (9, width, width, 5)), "stool", "wall")
    page.paint(_tube([cervix + 2 + 2j, (cervix + outlet) / 2 + 3, outlet], (4, 3, 2)), "uterus", "wall")
    tilt = np.exp(1j * random.normal(0, 0.25) * (1 - descent[1] / 100))
    womb = cervix + 4 - 3j + tilt * np.array((0, -2 - 22j, -14 - 44j, -26 - 54j))
    page.paint(_tube(womb, (8, 11, 18, 9)), "uterus", "wall")
    page.paint(_tube(womb, (1, 1.5, 3, 1)), "fat")
    full = random.uniform(0.3, 1.1)
    dome = [-20 - 40j, -24 - (44 + 22 * full) * 1j, 2 - (44 + 26 * full) * 1j, 25 - (34 + 14 * full) * 1j]
    neck = min(base.imag - 8, -12)
    bladder = _rounded(
        [base, base - 8 - 6j, 3 + 1j * neck - 4j, *(np.array(dome) + 0.12j * descent[0]), base + 10 - 9j]
    )
    page.paint(bladder, "urine", "wall")
    return {"bladder_base": bladder[bladder.imag.argmax()], "cervix": cervix, "anorectal_junction": junction}, bladder


def _rounded(corners: Sequence[complex]) -> np.ndarray:
    closed = np.array((*corners, corners[0]))
    along = np.append(0, np.sqrt(np.abs(np.diff(closed))).cumsum())
    return np.asarray(CubicSpline(along, closed, bc_type="periodic")(np.linspace(0, along[-1], 60, endpoint=False)))


def _oval(centre: complex, long: float, short: float, tilt: float) -> np.ndarray:
    around = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    return np.asarray(centre + (long * np.cos(around) + 1j * short * np.sin(around)) * np.exp(1j * tilt))


def _tube(path: Sequence[complex] | np.ndarray, radii: Sequence[float]) -> np.ndarray:
    along = np.gradient(np.array(path))
    along *= radii / np.abs(along)
    sides = (path + 1j * along, [path[-1] + 0.6 * along[-1]], (path - 1j * along)[::-1], [path[0] - 0.4 * along[0]])
    return _rounded(np.concatenate(sides).tolist())


class _Page:
    def __init__(self, random: np.random.Generator, greys: dict[str, float]) -> None:
        self.random, self._greys = random, greys
        self._picture = np.zeros(_SHAPE)
        grain = ndimage.gaussian_filter(random.normal(size=_SHAPE), 1.5)
        self._grain = 1 + 0.06 * grain / grain.std()

    def jitter(self, mm: float) -> complex:
        return complex(*self.random.normal(0, mm, 2))

    def to_pixels(self, shape: np.ndarray) -> np.ndarray:
        places = (shape + _ORIGIN) / _MM_PER_PIXEL
        return np.stack((np.real(places), np.imag(places)), -1)

    def paint(self, shape: np.ndarray, tissue: str, wall: str | None = None) -> None:
        inside = filled(self.to_pixels(shape), _SHAPE)
        if wall:
            self._picture[ndimage.binary_dilation(inside, iterations=1 + (wall == "wall"))] = self._greys[wall]
        self._picture[inside] = self._greys[tissue] * (1 if tissue == "urine" else self._grain[inside])

    def scanned(self) -> np.ndarray:
        picture = ndimage.gaussian_filter(self._picture, 0.8) + self.random.normal(0, 0.015, _SHAPE)
        return np.asarray(np.abs(picture).clip(0, 1) * 255, np.uint8)
