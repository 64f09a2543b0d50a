import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import radseg
from made_up import film, radiograph
from radseg.core.annotation import Annotation, Sheet, View
from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.exams.lateral_film.films import read_films
from radseg.exams.spine_shape import discs
from radseg.exams.spine_shape.body import Body
from radseg.exams.spine_shape.dataset import trial_of
from radseg.exams.spine_shape.exam import EXAM
from radseg.exams.spine_shape.outlines import through_points, through_sides
from radseg.exams.spine_shape.sheets import body_sheet
from radseg.imaging.image import Calibration, Image
from radseg.training.evaluation import run_trial


def box(bottom, front=30, middle=30, forward=0):
    """A body 40 deep and 30 high at the back. x is forward, y up."""
    points = (40 + 1j * front, 20 + 1j * middle, 30j, 15j, 0, 20, 40, 40 + 0.5j * front)
    return through_points(np.array(points) + forward + 1j * bottom)


def measured(outlines, move=lambda outline: outline + 200 + 200j):
    image, sheet = Image.flat(np.zeros((900, 900)), Calibration((0.5, 0.5), "test")), Sheet()
    for level, outline in outlines.items():
        sheet = sheet.under(body_sheet(image, level, move(outline)))
    found = Findings(EXAM, Case("a", {"film": image}), Annotation({View("film"): sheet})).measurements
    return {name: one.value for name, one in found.items()}


@given(st.floats(0, 2 * np.pi), st.booleans())
def test_the_worked_examples_hold_however_the_film_lies(turn, mirror):
    outlines = {"L2": box(72), "L3": box(36, 21, 24), "L4": box(0), "L5": box(-36, forward=-12)}
    found = measured(outlines, lambda at: (at.conj() if mirror else at) * np.exp(1j * turn) + 220 + 220j)
    expected = {
        "L3_wedge_ratio": 0.7, "L3_biconcave_ratio": 0.8, "L3_crush_ratio": 1, "L3_Genant_grade": 2,
        "L3_L4_disc_height": 6, "L3_L4_disc_ratio": 0.15, "L4_L5_slip": 12, "L4_L5_slip_percent": 30,
        "L4_L5_Meyerding_grade": 2,
    }  # fmt: skip
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-3)
    assert "L5_Genant_grade" not in found


def test_a_spur_is_measured_and_left_out_of_the_corner():
    loop = np.array((34 + 20j, 20j, 0, 30, 30 + 16j))
    body = Body(through_sides(loop, loop[:4]))
    assert (body.protrusions[0], body.solidity) == pytest.approx((4, 0.95), abs=0.005)
    assert body.spur_free[0] == pytest.approx(30 + 20j)
    assert body.opened_away(0) > 2 * body.opened_away(3)


def test_grades_at_their_boundaries():
    assert [discs.genant_grade(ratio) for ratio in (0.81, 0.8, 0.75, 0.6, 0.59)] == [0, 1, 1, 2, 3]
    assert [discs.meyerding_grade(share) for share in (-30, 4, 5, 25, 26, 101)] == [0, 0, 1, 1, 2, 5]
    assert discs.spacing(np.linspace(0, 30, 9) + 6j, np.linspace(5, 35, 9) + 0j) == pytest.approx(3, abs=0.01)


def test_the_bundled_model_outlines_a_synthetic_neck():
    findings = radseg.analyze(image := radiograph(film(1)), EXAM.name)
    contours = findings.annotation[findings.view()].contours
    assert (findings.status, list(contours)) == ("ok", ["C3", "C4", "C5", "C6", "C7"])
    for level, contour in contours.items():
        truth = through_points(film(1).labels.outlines[level] @ (1, 1j))
        found = image.to_index(contour.loops[0])[:, :2] @ (1, 1j)
        assert np.abs(found - truth).mean() * film(1).mm_per_pixel < 1
    assert not [name for name in findings.measurements if "Genant" in name]


def test_real_lumbar_films_are_outlined_whichever_way_they_face(data):
    _, lumbar = list(read_films(data, "lumbar", "train"))[2]
    for one in (lumbar, lumbar.mirrored()):
        assert run_trial(EXAM, trial_of("lumbar", one), {})[1]["dice/L4"] > 0.85
