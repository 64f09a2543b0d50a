"""Marking each series of a pelvic study."""

import json
from dataclasses import replace
from typing import Any

import numpy as np

from radseg.core.annotation import Annotation, Sheet, View
from radseg.core.case import Case
from radseg.core.from_labels import sheet_of
from radseg.errors import RadSegError
from radseg.exams.pelvic_mri import maps, marking
from radseg.exams.pelvic_mri.anatomy import PUBIC_BONE, UNTAGGED
from radseg.exams.pelvic_mri.motion import Motion
from radseg.exams.pelvic_mri.sagittal import has_directions, sagittal
from radseg.exams.pelvic_mri.tracking import follow
from radseg.imaging.grid import spacing_of
from radseg.imaging.image import Image
from radseg.imaging.labelled import Labels
from radseg.inference.model import Model, detect_with_model
from radseg.inference.picture import Picture

_COARSEST_MM = 2.6
_SEARCH_MM, _SEARCH_STEP_MM = 45, 3
_UNSURE = 0.25
_PROPOSAL = "The coccygeal and organ points are proposals. Check them, then confirm."
# Along one axis, in millimetres, from the cross-validation.
_SPREADS = dict.fromkeys(maps.POINTS, 4.0) | dict.fromkeys((*maps.PUBIC_POINTS, "promontory"), 1.7)


def detect(case: Case) -> Annotation:
    return detect_with_model(maps.MODEL, case, _detect)


def _detect(case: Case, model: Model) -> Annotation:
    sheets: dict[View, Sheet] = {}
    concerns: list[str] = []
    facts: dict[str, Any] = {}
    for role, given in case.images.items():
        series = _Series(_checked(given, role), model, case.hint("slice", role))
        if series.sighting.heat < marking.PELVIS:
            concerns.append(f"No mid-sagittal pelvis was found in {_named(role)}.")
            continue
        ratio = maps.VIEW_MM / series.sighting.apparent_mm
        if given.calibration and not 0.65 < ratio < 1.5:
            concerns.append(f"At this scale the pelvis is {ratio:.2g} times the usual size. Check the scale.")
        markings, motion = series.marked()
        sheets |= {View(role, frame): series.sheet(one, case.patient("sex")) for frame, one in enumerate(markings)}
        facts |= {role: json.dumps(motion.to_json())} if motion else {}
    return Annotation(sheets, tuple(concerns), facts=facts)


def _named(role: str) -> str:
    return "the image" if role == UNTAGGED else f"the {role} image"


def _checked(given: Image, role: str) -> Image:
    image = sagittal(given)
    if has_directions(given):
        normal = image.index_to_lps[:3, 2] / spacing_of(image.index_to_lps)[2]
        if abs(normal[0]) < 0.8 or max(image.pixel_size) > _COARSEST_MM or min(image.pixels.shape[2:]) < 32:
            raise RadSegError(f"{_named(role).capitalize()} is not sagittal, or too coarse in that plane.")
    return image


class _Series:
    def __init__(self, image: Image, model: Model, chosen_slice: int | None) -> None:
        self._image, self._model = image, model
        count, gap = image.pixels.shape[1], float(spacing_of(image.index_to_lps)[2])
        if chosen_slice is not None and chosen_slice >= count:
            raise RadSegError(f"There is no slice {chosen_slice}: the sagittal slices are 0 to {count - 1}.")
        self._k = count // 2 if chosen_slice is None else chosen_slice
        self.sighting = self._sight(self._k)
        if chosen_slice is None and count > 1:
            every = max(1, int(_SEARCH_STEP_MM / gap))
            near = [k for k in range(0, count, every) if abs(k - self._k) * gap <= _SEARCH_MM]
            if self.sighting.heat < 2 * marking.PELVIS:
                self.sighting = max(map(self._sight, near[1::3] or near), key=lambda one: one.heat)
            self._k = marking.middle_slice(self._picture(near), np.array(near), self.sighting.window, gap)
            self.sighting = self._sight(self._k)

    def marked(self) -> tuple[list[marking.Marking], Motion | None]:
        """The first frame is marked with care. The others follow from it, unless the network knows better."""
        window, frames = self.sighting.window, self._image.pixels[:, self._k]
        first = marking.mark(self._picture(self._k), window)
        if len(frames) == 1 or PUBIC_BONE not in first.labels.outlines:
            return [first], None
        later, motion = follow(self._model, frames, window, first.labels)
        return [first, *(marking.Marking(labels, first.heat) for labels in later)], motion

    def sheet(self, found: marking.Marking, sex: str | None) -> Sheet:
        outlines = {name: loop for name, loop in found.labels.outlines.items() if name == PUBIC_BONE}
        sheet = sheet_of(self._image, Labels(found.labels.points, outlines), self._k)
        millimetre = np.linalg.norm(self._image.index_to_lps[:3, :2] @ self.sighting.window.axes[:, 0]) / maps.VIEW_MM
        points = {}
        for name, point in sheet.points.items():
            heat, proposed = found.heat[name], name in (*maps.COCCYGEAL_POINTS, *maps.ORGAN_POINTS)
            doubt = _PROPOSAL if proposed else f"The {name.replace('_', ' ')} is uncertain." if heat < _UNSURE else None
            if name != "cervix" or sex != "M":
                points[name] = replace(
                    point, confidence=round(heat, 3), spread=float(_SPREADS[name] * millimetre), doubt=doubt
                )
        return Sheet(points, masks={n: replace(m, confidence=round(found.heat[n], 3)) for n, m in sheet.masks.items()})

    def _picture(self, k: int | list[int]) -> Picture:
        return Picture(self._model, self._image.pixels[0, k])

    def _sight(self, k: int) -> marking.Sighting:
        image = self._image
        return marking.sight(
            self._picture(k), image.pixel_size, scaled=bool(image.calibration), upright=has_directions(image)
        )
