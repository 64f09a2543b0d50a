"""Finding and segmenting both ears."""

from dataclasses import replace

import numpy as np

from radseg.core import progress
from radseg.core.annotation import Annotation, Mask, Point, Sheet, View
from radseg.core.case import Case
from radseg.errors import RadSegError
from radseg.exams.temporal_bone import checks
from radseg.exams.temporal_bone.anatomy import HEAD
from radseg.exams.temporal_bone.finding import Candidate, candidates, other_ways_to_lie
from radseg.exams.temporal_bone.frames import FINDER, MODEL, SIDES, fine_grid, side_of
from radseg.exams.temporal_bone.landmarks import cochlear_points, meatus_points
from radseg.exams.temporal_bone.scan import Scan
from radseg.exams.temporal_bone.segmenting import Ear, segment_ear
from radseg.imaging.grid import spacing_of
from radseg.imaging.image import Image
from radseg.inference.model import Model, detect_with_model, load_model

_THIN_MM, _THICKEST_MM = 0.7, 2.0
_EARS_APART_MM = 76
_CLICK_REACH_MM = 20
_SURE_HEAT = 0.25
_ROUND_WINDOW_DOUBT = "The round window comes from the mean ear, not from this scan."
_THIN_TUBES = dict.fromkeys(("facial_nerve", "vestibular_aqueduct"), "Only part of it may have been found.")
_ROUND_WINDOW_SPREAD_MM = 0.4


def detect(case: Case) -> Annotation:
    image = case.image
    if len(image.pixels) > 1 or image.pixels.shape[1] < 5:
        raise RadSegError("This exam needs one CT volume, not a picture or a series over time.")
    if image.calibration is None or not np.allclose(image.pixel_size, spacing_of(image.index_to_lps)[:2], rtol=0.01):
        raise RadSegError("The volume's voxel size is not known from its file.")
    if _thickness(image) > _THICKEST_MM + 0.01:
        raise RadSegError(
            f"The slices are {_thickness(image):.3g} mm thick, and the ear needs {_THICKEST_MM:g} mm or less."
        )
    return detect_with_model(MODEL, case, _detect)


def _thickness(image: Image) -> float:
    return max(*spacing_of(image.index_to_lps), image.header.slice_thickness or 0)


def _detect(case: Case, model: Model) -> Annotation:
    scan, finder = Scan(case.image, model), load_model(FINDER, {"device": model.device.type})
    concerns, within = [], _where_to_look(case)
    ears = _confirmed(scan, model, _near(within, candidates(scan, finder, np.eye(3), within)))
    region = scan.corners if within is None else within
    if not ears and (within is not None or np.ptp(region, axis=0).max() < _EARS_APART_MM):
        ears = _confirmed(scan, model, _upright_at(region.mean(0), case.hints.get("side")))
    if not ears:
        found = [one for turn in other_ways_to_lie() for one in _near(within, candidates(scan, finder, turn, within))]
        likely = sorted((one for one in found if one.heat > _SURE_HEAT), key=lambda one: -one.heat)
        ears = _confirmed(scan, model, likely[:4])
    if not ears:
        raise RadSegError("No ear was found. If there is one, click on its vestibule.")
    if not case.image.header.oriented or not _sides_agree(ears):
        concerns.append("Left and right are uncertain: the file has no directions that fit the anatomy.")
    if _thickness(case.image) > _THIN_MM:
        concerns.append(f"Slices of {_thickness(case.image):.3g} mm are too thick for reliable small structures.")
    if len(ears) == 1 and within is None and scan.holds(ears[0].fit.pose[:3] @ (_EARS_APART_MM + 12, 0, 0, 1)):
        concerns.append("The other ear lies within the scan, but was not found. Click on its vestibule.")
    sheet, facts = Sheet(), {}
    for ear in ears:
        flaws = checks.flaws(ear)
        sheet = sheet.under(_sheet(ear, fine_grid(case.image.index_to_lps), flaws))
        problems = [checks.abnormality(ear), *flaws.values()]
        meatus = ear.fields.get("internal_acoustic_meatus")
        if not scan.holds(ear.fit.vertices) or (meatus and not scan.holds(meatus.inside)):
            problems.append("Part of it lies outside the scan.")
        concerns += [f"{ear.side.capitalize()} ear: {problem}" for problem in problems if problem]
        facts[f"{ear.side}_abnormal"] = bool(problems[0] or "cochlea_cavity" in flaws)
    return Annotation({View(HEAD): sheet}, tuple(concerns), facts=facts)


def _where_to_look(case: Case) -> np.ndarray | None:
    """The LPS corners of the user's region, or of a box around the click."""
    corners = np.array(list(np.ndindex(2, 2, 2)))
    if region := case.hints.get("region"):
        return case.image.to_lps(np.where(corners, region[:3], region[3:]))
    if seed := case.hints.get("seed"):
        return np.asarray(case.image.to_lps(seed) + (2 * corners - 1) * _CLICK_REACH_MM)
    return None


def _near(within: np.ndarray | None, found: list[Candidate]) -> list[Candidate]:
    if within is None:
        return found
    return [one for one in found if ((one.pose[:3, 3] >= within.min(0)) & (one.pose[:3, 3] <= within.max(0))).all()]


def _upright_at(centre: np.ndarray, side: str | None) -> list[Candidate]:
    poses = [np.diag((medial, 1.0, 1.0, 1.0)) for medial in (-1, 1)]
    for pose in poses:
        pose[:3, 3] = centre
    return [Candidate(pose, 0) for pose in poses if side in (None, side_of(pose))]


def _confirmed(scan: Scan, model: Model, found: list[Candidate]) -> list[Ear]:
    """The fine pass has the last word. Of two sides at one place, the better fit is the true one."""
    ears: dict[str, Ear] = {}
    for candidate in found:
        rivals = [e for e in ears.values() if np.linalg.norm((e.fit.pose - candidate.pose)[:3, 3]) < 25]
        if side_of(candidate.pose) in ears or any(not checks.flaws(rival) for rival in rivals):
            continue
        progress.report((1 + len(ears)) / 3)
        ear = segment_ear(scan, model, candidate.pose)
        if ear and checks.is_a_labyrinth(ear) and all(ear.fit.misfits.mean() < r.fit.misfits.mean() for r in rivals):
            ears = {side: kept for side, kept in ears.items() if kept not in rivals} | {ear.side: ear}
    return [ears[side] for side in SIDES if side in ears]


def _sides_agree(ears: list[Ear]) -> bool:
    """An ear's handedness gives its side. It must face the head's middle, and the left must lie left."""
    inward = all(ear.fit.pose[0, 0] * (-1 if ear.side == "left" else 1) > 0.4 for ear in ears)
    upright = all(ear.fit.pose[2, 2] > 0 for ear in ears)
    return inward and upright and (len(ears) < 2 or ears[0].fit.pose[0, 3] > ears[1].fit.pose[0, 3] + 25)


def _sheet(ear: Ear, grid: np.ndarray, flaws: dict[str, str]) -> Sheet:
    masks: dict[str, Mask] = {}
    for name, field in ear.fields.items():
        confidence = ear.parts["cochlea_cavity" if name == "cochlea" else name][2]
        masks[f"{ear.side}_{name}"] = replace(
            field.mask(grid), confidence=round(confidence, 3), doubt=(_THIN_TUBES | flaws).get(name)
        )
    points = {name: Point(lps) for name, lps in (cochlear_points(ear) | meatus_points(ear)).items()}
    if window := points.get("round_window"):
        points["round_window"] = replace(window, doubt=_ROUND_WINDOW_DOUBT, spread=_ROUND_WINDOW_SPREAD_MM)
    return Sheet({f"{ear.side}_{name}": point for name, point in points.items()}, masks=masks)
