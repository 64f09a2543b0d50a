"""An exam: one clinical question, as one value."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from radseg.core.annotation import Annotation, Sheet
from radseg.core.case import Case
from radseg.core.measurement import Assessment
from radseg.core.options import COMMON_OPTIONS, Option, choice, read_options
from radseg.errors import RadSegError
from radseg.imaging.image import Image

_SMALLEST_SIDE = 32
_UNSPECIFIC_MODALITIES = (None, "OT", "SC", "XC")


@dataclass(frozen=True)
class Structure:
    colour: tuple[float, float, float]
    snomed: str
    meaning: str


class Cut(NamedTuple):
    """One plane for a picture to show."""

    caption: str
    image: Image


def _the_plane(image: Image, _sheet: Sheet, frame: int) -> Iterable[Cut]:
    return [Cut(f"frame {frame}" if image.pixels.size > image.pixels[0, 0].size else "", image.plane(frame))]


def _the_images_grid(image: Image, _detected: Sheet) -> tuple[np.ndarray, tuple[int, ...]]:
    return image.index_to_lps, image.pixels.shape[1:]


@dataclass(frozen=True, eq=False)
class Exam:
    """`package` also holds the modules `detect`, `sample`, `dataset`, `recipe` and `lessons`.

    They are imported when first needed, because they need torch or are slow to load.
    """

    name: str
    title: str
    package: str
    modalities: tuple[str, ...]
    roles: tuple[str, ...]
    structures: Mapping[str, Structure]
    landmarks: Mapping[str, str]  # Each name, and where the point belongs.
    measure: Callable[[Case, Annotation], Assessment]
    # Each classical method is a module of `package` with `detect` and `fit`. It names the clicks that it needs.
    classical: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    own_options: tuple[Option, ...] = ()
    image_options: tuple[Option, ...] = ()  # These can be given for each role too.
    model: str | None = None  # The exam whose weights it uses, if not its own.
    flat: bool = True  # Whether it is read on one slice.
    to_place: tuple[str, ...] = ()  # The landmarks that manual mode asks for, in order.
    segment_grid: Callable[[Image, Sheet], tuple[np.ndarray, tuple[int, ...]]] = _the_images_grid
    cuts: Callable[[Image, Sheet, int], Iterable[Cut]] = _the_plane
    # Where points, contours and masks describe one thing: an edit of one, with the others made to agree.
    # Such an exam's contours are curves in the scene, and its marks are named after their structure.
    complete_edit: Callable[[Image, Sheet, Sheet], Sheet] | None = None
    whole_study: bool = False  # Whether a study's series are one case, and are confirmed together.

    @cached_property
    def options(self) -> tuple[Option, ...]:
        role = choice("role", "what the main image shows", self.roles)
        per_role = [
            replace(option, name=f"{name}_{option.name}")
            for name in (self.roles if len(self.roles) > 1 else ())
            for option in (COMMON_OPTIONS[0], *self.image_options)
        ]
        method = choice("method", "how to detect", ("network", *self.classical))
        return (*COMMON_OPTIONS, role, method, *self.own_options, *self.image_options, *per_role)

    def split(self, main: Any, known: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        """Images by role, and checked hints. In `known`, a role's name gives a further image."""
        hints = read_options(self.options, {k: v for k, v in known.items() if k not in self.roles})
        main_role = hints.pop("role", self.roles[0])
        others = {role: known[role] for role in self.roles if known.get(role) is not None}
        if main_role in others:
            raise RadSegError(f"Two images were given as '{main_role}'.")
        return {main_role: main, **others}, hints

    def about_image(self, role: str, **hints: Any) -> dict[str, Any]:
        """Hints under the names that they have for one image. Those that the exam lacks are left out."""
        prefix, known = f"{role}_" * (len(self.roles) > 1), {option.name for option in self.options}
        return {prefix + name: value for name, value in hints.items() if prefix + name in known}

    def part(self, name: str) -> ModuleType:
        return import_module(f"{self.package}.{name.replace('-', '_')}")

    def model_name(self, hints: Mapping[str, Any]) -> str:
        """What the model file that these hints call for says that it is for."""
        return f"{self.name}-{hints['method']}" if hints.get("method") in self.classical else self.model or self.name

    def detect(self, case: Case) -> Annotation:
        self.check(case)
        method = case.hints.get("method", "")
        try:
            detect: Callable[[Case], Annotation] = self.part(method if method in self.classical else "detect").detect
        except ModuleNotFoundError as error:
            raise RadSegError(f"The model needs the Python package '{error.name}', which is not installed.") from error
        return detect(case)

    def suits(self, modality: str | None) -> bool:
        return modality in (*self.modalities, *_UNSPECIFIC_MODALITIES)

    def check(self, case: Case) -> None:
        for role, image in case.images.items():
            subject = "The image" if role == case.role else f"The {role} image"
            if not self.suits(image.header.modality):
                needed = " or ".join(self.modalities)
                raise RadSegError(f"{subject} is {image.header.modality}; this exam needs {needed}.")
            if sorted(image.pixels.shape[1:])[1] < _SMALLEST_SIDE:
                raise RadSegError(f"{subject} is under {_SMALLEST_SIDE} pixels wide or high.")
            darkest, brightest = image.pixels.min(), image.pixels.max()
            if not np.isfinite((darkest, brightest)).all():
                raise RadSegError(f"{subject} holds values that are not numbers.")
            if darkest == brightest:
                raise RadSegError(f"{subject} is blank.")
