"""The same annotation gives the same numbers, wherever the image lies and however it is stored."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import radseg
from radseg.core.annotation import Sheet
from radseg.exams.catalogue import exam_names, find_exam
from radseg.imaging.grid import transform


@cache
def analysed(exam):
    image = find_exam(exam).part("sample").sample()
    return radseg.analyze(replace(image, pixels=image.pixels[:1], header=replace(image.header, upright=False)), exam)


def values(findings):
    return {name: one.value for name, one in findings.measurements.items() if one.value is not None}


def moved(findings, motion, image):
    sheets = {
        view: Sheet(
            {n: replace(p, lps=transform(motion, p.lps)) for n, p in sheet.points.items()},
            {n: replace(c, loops=tuple(transform(motion, at) for at in c.loops)) for n, c in sheet.contours.items()},
            {n: replace(m, index_to_lps=motion @ m.index_to_lps) for n, m in sheet.masks.items()},
        )
        for view, sheet in findings.detected.sheets.items()
    }
    case = replace(findings.case, given={findings.case.role: image})
    return replace(findings, case=case, detected=replace(findings.detected, sheets=sheets))


@pytest.mark.parametrize("exam", exam_names())
@settings(max_examples=10)
@given(st.floats(-180, 180), st.booleans(), st.booleans(), st.floats(0.4, 2.5), st.floats(0.4, 2.5))
def test_moving_mirroring_reordering_and_resampling_change_nothing(exam, degrees, mirror, reorder, across, down):
    findings, motion = analysed(exam), np.eye(4)
    image = findings.case.image
    axes = image.index_to_lps[:3, :3] / np.linalg.norm(image.index_to_lps[:3, :3], axis=0)
    in_plane = Rotation.from_euler("z", degrees, degrees=True).as_matrix() @ np.diag((-1 if mirror else 1, 1, 1))
    motion[:3] = np.column_stack((axes @ in_plane @ axes.T, axes @ (degrees, 17, 0)))
    scale = replace(image.calibration, mm_per_pixel=tuple(image.pixel_size * (across, down)))
    other = replace(image, index_to_lps=image.index_to_lps @ np.diag((across, down, 1, 1)), calibration=scale)
    found = moved(findings, motion, other.with_axes((1, 0, 2)) if reorder else other)
    assert any(values(findings).values())
    assert values(found) == pytest.approx(values(findings), rel=2e-3, abs=2e-3)
