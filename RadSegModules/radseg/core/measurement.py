"""A measured value, and the cited range that it is compared with."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from radseg.core.annotation import Point, View

Curves = Mapping[str, Mapping[int, float]]  # Each measurement's value in the frames that have one.
NO_SCALE = "The image has no scale."


def unit_text(unit: str) -> str:
    """As it follows a number."""
    return {"": "", "deg": "°", "mm2": " mm²", "mm3": " mm³"}.get(unit, f" {unit}")


@dataclass(frozen=True)
class Reference:
    """Values from `low` to `high` are within. With neither, the text is shown without a verdict."""

    text: str
    source: str
    low: float = -math.inf
    high: float = math.inf
    ages: tuple[float, float] = (18, math.inf)

    @property
    def has_limits(self) -> bool:
        return math.isfinite(self.low) or math.isfinite(self.high)

    def verdict(self, value: float, uncertainty: float, age: float | None) -> str | None:
        margin = min(value - self.low, self.high - value)
        if age is None or not self.ages[0] <= age < self.ages[1] or not self.has_limits:
            return None
        if abs(margin) <= uncertainty:
            return "borderline"
        return "within" if margin > 0 else "outside"


@dataclass(frozen=True, eq=False)
class Drawing:
    """A line (2 points) or an angle (3) in LPS. `handles` names the landmark at each, if any."""

    points: np.ndarray
    handles: tuple[str | None, ...]


@dataclass(frozen=True, eq=False)
class Measurement:
    value: float | None
    unit: str = ""
    reason: str | None = None  # Why there is no value.
    rests_on: tuple[str, ...] = ()
    drawings: tuple[Drawing, ...] = ()  # The first carries the value.
    uncertainty: float = 0.0
    provisional: bool = False
    edited: bool = False
    reference: Reference | None = None
    range: str | None = None
    group: str | None = None

    def without_a_scale(self) -> "Measurement":
        return replace(self, value=None, reason=NO_SCALE) if self.unit.startswith("mm") else self

    def compared(self, reference: Reference, age: float | None) -> "Measurement":
        if self.value is None:
            return self
        verdict = reference.verdict(self.value, self.uncertainty, age)
        return replace(self, reference=reference, range=verdict)

    @property
    def text(self) -> str:
        if self.value is None:
            return "not assessed" if str(self.reason).startswith("Not assessed") else "not measurable"
        digits = 0 if isinstance(self.value, int) else 1 if self.unit else 2
        return f"{self.value:.{digits}f}{unit_text(self.unit)}"

    def to_json(self) -> dict[str, Any]:
        if self.value is None:
            return {"value": None, "unit": self.unit, "reason": self.reason, "group": self.group}
        return {
            "value": round(self.value, 4),
            "unit": self.unit,
            "range": self.range,
            "reference": self.reference.text if self.reference else None,
            "reference_source": self.reference.source if self.reference else None,
            "uncertainty": round(self.uncertainty, 4),
            "provisional": self.provisional,
            "edited": self.edited,
            "rests_on": list(self.rests_on),
            "group": self.group,
        }


@dataclass(frozen=True, eq=False)
class Reading:
    """The numbers of one view, and the landmarks that measuring derives from its outlines."""

    measurements: Mapping[str, Measurement] = field(default_factory=dict)
    landmarks: Mapping[str, Point] = field(default_factory=dict)
    confident: bool = True
    size: float | None = None  # What frames are ranked by. It exists without a scale too.


@dataclass(frozen=True, eq=False)
class Assessment:
    """What `measure` gives: the case's numbers, and those of each view."""

    measurements: Mapping[str, Measurement]
    readings: Mapping[View, Reading]
    frames: Mapping[str, int]  # The reported frame of each role.
    concerns: tuple[str, ...] = ()  # Each asks for a review.
    notes: tuple[str, ...] = ()
    curves: Mapping[str, Curves] = field(default_factory=dict)  # By role.


class ReadingsOnDemand(Mapping[View, Reading]):
    """For long loops, of which a drag needs only one frame."""

    def __init__(self, views: Iterable[View], read: Callable[[View], Reading]) -> None:
        self._views, self._read = dict.fromkeys(views), read

    def __getitem__(self, view: View) -> Reading:
        if view not in self._views:
            raise KeyError(view)
        return self._read(view)

    def __iter__(self) -> Iterator[View]:
        return iter(self._views)

    def __len__(self) -> int:
        return len(self._views)


def grouped(groups: Mapping[str, Mapping[str, Measurement]]) -> dict[str, Measurement]:
    return {name: replace(one, group=group) for group, members in groups.items() for name, one in members.items()}
