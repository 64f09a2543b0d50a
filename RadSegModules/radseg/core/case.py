"""One patient's images, and what is known about them."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from radseg.imaging.image import Calibration, Image


@dataclass(frozen=True, eq=False)
class Case:
    """`given` holds the images by role, as read; the first is the main one."""

    name: str
    given: Mapping[str, Image]
    hints: Mapping[str, Any] = field(default_factory=dict)
    calibrations: Mapping[str, Calibration] = field(default_factory=dict)  # The user's own.

    @property
    def role(self) -> str:
        return next(iter(self.given))

    @property
    def image(self) -> Image:
        return self.images[self.role]

    @cached_property
    def images(self) -> dict[str, Image]:
        """The images with the scale that counts: the user's, else the file's, else the hint."""
        images = {}
        for role, image in self.given.items():
            typed = self.typed_scale(role)
            fallback = image.typed_scale(typed) if typed else None
            scale = self.calibrations.get(role) or image.calibration or fallback
            images[role] = replace(image, calibration=scale)
        return images

    def typed_scale(self, role: str) -> float | None:
        return self.hints.get(f"{role}_mm_per_pixel") or self.hints.get("mm_per_pixel")

    def hint(self, name: str, role: str) -> Any:
        """A hint about one image: `seed` is for the main image, `forearm_seed` for that one."""
        own = self.hints.get(f"{role}_{name}")
        return self.hints.get(name) if own is None and role == self.role else own

    def patient(self, fact: str) -> Any:
        """The `age` or `sex`: the files', else the hint."""
        stored = self.in_the_files(fact)
        return self.hints.get(fact) if stored is None else stored

    def in_the_files(self, fact: str) -> Any:
        """That of the first file that has it."""
        stored = (getattr(image.header, fact) for image in self.given.values())
        return next((value for value in stored if value is not None), None)

    def fingerprints(self) -> dict[str, str]:
        return {role: image.fingerprint() for role, image in self.given.items()}

    def with_pixels(self, pixels: Mapping[str, np.ndarray]) -> "Case":
        """Give stored images their pixels back."""
        return replace(self, given={r: replace(i, pixels=pixels.get(r, i.pixels)) for r, i in self.given.items()})

    def to_json(self) -> dict[str, Any]:
        """Without the pixels, and without the path of a model on this machine."""
        return {
            "name": self.name,
            "images": {role: image.to_json() for role, image in self.given.items()},
            "hints": {name: value for name, value in self.hints.items() if name != "model"},
            "calibrations": {role: asdict(scale) for role, scale in self.calibrations.items()},
        }

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Case":
        return cls(
            stored["name"],
            {role: Image.from_json(image) for role, image in stored["images"].items()},
            stored["hints"],
            {role: Calibration.from_json(scale) for role, scale in stored["calibrations"].items()},
        )
