"""Measurements that rest on landmarks in one slice, with the landmarks' errors carried into them."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from radseg.core.annotation import Point
from radseg.core.measurement import Drawing, Measurement
from radseg.geometry.contours import as_pairs
from radseg.geometry.lines import foot, offset
from radseg.imaging.grid import spacing_of
from radseg.imaging.image import Image

_SIGMAS = 1.5  # How many standard errors make a value borderline.
_NUDGE = 1e-3
Corner = str | complex  # A landmark, or a place that is worked out from landmarks.


class OnPoints:
    def __init__(self, image: Image, points: Mapping[str, Point]) -> None:
        self._image, self._points = image, points
        lps = np.array([point.lps for point in points.values()]).reshape(-1, 3)
        self.at: dict[str, complex] = dict(zip(points, (image.to_plane(lps) @ (1, 1j)).tolist(), strict=True))
        self._k = float(np.median(image.to_index(lps)[:, 2])) if points else 0.0
        self._per_lps = float(image.pixel_size[0] / spacing_of(image.index_to_lps)[0])

    def direction(self, pairs: Iterable[tuple[str, str]]) -> complex | None:
        """The sum of the steps to each pair's first landmark from its second, where both are placed."""
        return sum(self.at[to] - self.at[of] for to, of in pairs if to in self.at and of in self.at) or None

    def measure(
        self,
        names: Sequence[str],
        unit: str,
        value: Callable[..., float],
        lines: Callable[..., Iterable[Sequence[Corner]]] = lambda *_: (),
    ) -> Measurement:
        """`value` and `lines` take the landmarks' places, in the order of `names`."""
        missing = [name.replace("_", " ") for name in names if name not in self.at]
        if missing:
            return Measurement(None, unit, f"Not found, or out of view: {', '.join(missing)}.", tuple(names))
        places, points = [self.at[name] for name in names], [self._points[name] for name in names]
        try:
            result, variance = value(*places), 0.0
            for number, point in enumerate(points):
                for nudge in (_NUDGE, 1j * _NUDGE) if point.spread and not point.confirmed else ():
                    nudged = value(*places[:number], places[number] + nudge, *places[number + 1 :])
                    variance += ((nudged - result) / _NUDGE * point.spread * self._per_lps) ** 2
            drawings = tuple(map(self.drawing, lines(*places)))
        except ZeroDivisionError:
            return Measurement(None, unit, "Two of its points coincide.", tuple(names))
        found = Measurement(
            result,
            unit,
            rests_on=tuple(names),
            drawings=drawings,
            uncertainty=_SIGMAS * math.sqrt(variance),
            provisional=any(point.doubt for point in points),
            edited=any(point.placed_by == "user" for point in points),
        )
        return found if self._image.calibration else found.without_a_scale()

    def distance(self, first: str, second: str) -> Measurement:
        return self.measure((first, second), "mm", lambda a, b: abs(a - b), lambda *_: [(first, second)])

    def offset(self, point: str, start: str, end: str, positive: complex | None) -> Measurement:
        """From a landmark to the line through two others. `positive` is anatomy's way of saying which side."""

        def lines(own: complex, first: complex, second: complex) -> list[tuple[Corner, Corner]]:
            base = foot(own, first, second)
            along = ((base - first) / (second - first)).real
            return [(point, base), (base if along < 0 else start, base if along > 1 else end)]

        found = self.measure((point, start, end), "mm", lambda *at: offset(at[0], at[1], at[2], positive or 1), lines)
        return self.oriented(found, positive)

    @staticmethod
    def oriented(found: Measurement, *directions: complex | None) -> Measurement:
        if found.value is None or all(directions):
            return found
        return replace(found, value=None, reason="Too few points are placed to tell the patient's front and top.")

    def drawing(self, corners: Sequence[Corner]) -> Drawing:
        places = np.array([self.at[one] if isinstance(one, str) else one for one in corners])
        lps = self._image.from_plane(as_pairs(places), self._k)
        return Drawing(lps, tuple(one if isinstance(one, str) else None for one in corners))
