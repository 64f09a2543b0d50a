"""All that is known about a case once it is measured."""

from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from radseg.core.annotation import Annotation, Point, View
from radseg.core.annotation_json import annotation_from_json, annotation_to_json
from radseg.core.case import Case
from radseg.core.exam import Exam
from radseg.core.measurement import Assessment, Curves, Measurement, Reading
from radseg.errors import RadSegError
from radseg.version import __version__

FORMAT = 1
DISCLAIMER = "Research software. Not for diagnosis."


@dataclass(frozen=True, eq=False)
class Findings:
    """The model's work and the user's edits stay apart, so that a new run replaces only the first."""

    exam: Exam
    case: Case
    detected: Annotation = field(default_factory=Annotation)
    edits: Annotation = field(default_factory=Annotation)

    @cached_property
    def annotation(self) -> Annotation:
        return self.detected.under(self.edits)

    @cached_property
    def assessment(self) -> Assessment:
        return self.exam.measure(self.case, self.annotation)

    @property
    def measurements(self) -> Mapping[str, Measurement]:
        return self.assessment.measurements

    @property
    def status(self) -> str:
        return "needs_review" if self.annotation.concerns or self.assessment.concerns else "ok"

    @property
    def notes(self) -> list[str]:
        annotation, assessment = self.annotation, self.assessment
        notes = [*annotation.concerns, *assessment.concerns, *assessment.notes, *annotation.notes]
        for image in self.case.given.values():
            notes += image.header.notes
        return list(dict.fromkeys(notes + self._notes_on_what_is_known()))

    @property
    def corrected(self) -> bool:
        """Whether the user changed a mark or the scale. Confirming changes neither."""
        sheets = self.edits.sheets.values()
        placed = any(mark.placed_by == "user" for sheet in sheets for _, mark in sheet.marks())
        return placed or any(sheet.removed for sheet in sheets) or bool(self.case.calibrations)

    def view(self, role: str | None = None) -> View:
        """The reported frame of a role; by default, of the main image."""
        role = role or self.case.role
        return View(role, self.assessment.frames.get(role, 0))

    def reading(self, view: View) -> Reading:
        return self.assessment.readings.get(view, Reading())

    def landmarks(self, view: View | None = None) -> dict[str, Point]:
        view = view or self.view()
        derived = self.reading(view).landmarks
        # The order must hold while a point is dragged, since Slicer knows it by its number.
        return {**derived, **{n: p for n, p in self.annotation[view].points.items() if n not in derived}}

    def curves(self, role: str) -> Curves:
        return self.assessment.curves.get(role, {})

    def with_pixels(self, pixels: Mapping[str, np.ndarray]) -> "Findings":
        return replace(self, case=self.case.with_pixels(pixels))

    def named(self, name: str) -> "Findings":
        return replace(self, case=replace(self.case, name=name))

    @classmethod
    def from_state(cls, exam: Exam, state: Mapping[str, Any]) -> "Findings":
        """The inverse of `STATE`. The images are black, since no pixels are stored."""
        case = Case.from_json(state["case"])
        return cls(exam, case, *(annotation_from_json(state[part]) for part in ("detected", "edits")))

    def to_json(self) -> dict[str, Any]:
        case = self.case
        return {
            **_head(self.exam, case.name, self.status, self.notes),
            **self._image_json(case.role),
            "measurements": _measurements_json(self.measurements),
            "role": case.role,
            "other_images": {role: self._image_json(role) for role in list(case.images)[1:]},
            "subject": case.hints.get("subject") or case.image.header.subject,
            "side": case.hints.get("side"),
            "age": case.patient("age"),
            "sex": case.patient("sex"),
            "model": self.detected.model,
            "edited": bool(self.edits.sheets),
            "model_values": self.model_values(),
            "version": __version__,
            "state": {name: store(self) for name, store in STATE.items()},
        }

    def model_values(self) -> dict[str, float]:
        """The numbers before any correction."""
        own = Findings(self.exam, replace(self.case, calibrations={}), self.detected) if self.corrected else self
        return {name: round(one.value, 4) for name, one in own.measurements.items() if one.value is not None}

    def _image_json(self, role: str) -> dict[str, Any]:
        calibration = self.case.images[role].calibration
        stored = {"calibration": asdict(calibration) if calibration else None}
        frames = [self._view_json(view) for view in self.assessment.readings if view.role == role]
        reported = self._view_json(self.view(role))
        return {**stored, **reported, **({"frames": frames} if len(frames) > 1 else {})}

    def _view_json(self, view: View) -> dict[str, Any]:
        image = self.case.images[view.role]

        def origin(mark: Any) -> dict[str, Any]:
            return {key: getattr(mark, key) for key in ("placed_by", "confidence", "confirmed")}

        return {
            "frame": view.frame,
            "confident": self.reading(view).confident,
            "segments": {n: origin(mask) for n, mask in self.annotation[view].masks.items()},
            "landmarks": {
                name: {"index": image.to_index(point.lps).round(3).tolist(), **origin(point)}
                for name, point in self.landmarks(view).items()
            },
            "measurements": _measurements_json(self.reading(view).measurements),
        }

    def _notes_on_what_is_known(self) -> list[str]:
        case, notes = self.case, []
        if any(image.calibration is None for image in case.images.values()):
            notes.append("Without a scale, nothing is given in millimetres.")
        for role in (role for role, image in case.given.items() if image.calibration and case.typed_scale(role)):
            which, for_it = (f"{role} ", " for it") if len(case.given) > 1 else ("", "")
            notes.append(f"The {which}file has its own scale, so the one that was typed is not used{for_it}.")
        if case.hints.get("age", case.patient("age")) != case.patient("age"):
            notes.append(f"The file gives an age of {case.patient('age'):g}, so the one that was typed is not used.")
        if case.patient("age") is None and any(
            m.reference and m.reference.has_limits for m in self.measurements.values()
        ):
            notes.append("Without an age, values are not compared with their ranges.")
        return notes


# All that is needed to go on editing, by the name of its field.
STATE: dict[str, Callable[[Findings], Any]] = {
    "case": lambda findings: findings.case.to_json(),
    "detected": lambda findings: annotation_to_json(findings.detected),
    "edits": lambda findings: annotation_to_json(findings.edits),
}


def refusal_json(exam: Exam, case_name: str, reason: str) -> dict[str, Any]:
    empty: dict[str, Any] = {"calibration": None, "landmarks": {}, "measurements": {}}
    return {**_head(exam, case_name, "refused", [reason]), **empty}


def check_format(stored_format: int, what: str) -> None:
    if stored_format > FORMAT:
        raise RadSegError(f"{what} was written by a newer RadSeg. Update RadSeg to open it.")


def _head(exam: Exam, case_name: str, status: str, notes: list[str]) -> dict[str, Any]:
    return {"format": FORMAT, "exam": exam.name, "case": case_name, "status": status, "notes": notes, "use": DISCLAIMER}


def _measurements_json(measurements: Mapping[str, Measurement]) -> dict[str, Any]:
    return {name: measurement.to_json() for name, measurement in measurements.items()}
