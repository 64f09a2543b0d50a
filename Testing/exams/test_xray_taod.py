import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import radseg
from made_up import film, findings_of, radiograph, scan
from radseg.exams.lateral_film.derived import check_the_basion
from radseg.exams.lateral_film.locating import Pose
from radseg.exams.lateral_film.marking import Marking
from radseg.exams.lateral_film.protocol import with_corners
from radseg.exams.xray_taod import dataset
from radseg.exams.xray_taod.exam import EXAM
from radseg.imaging.image import Calibration, Image
from radseg.imaging.labelled import Labels
from radseg.training.evaluation import run_trial

# The worked example: x forward, y up.
POINTS = {
    "basion": 3 + 4j, "opisthion": -32, "dens_tip": 0, "C1_anterior_arch": 7 - 8j, "C1_posterior_arch": -25 - 8j,
    "dens_anterior": 5 - 8j, "dens_posterior": -5 - 8j, "C2_posterior_superior": -5 - 20j,
    "C2_posterior_inferior": -5 - 36j, "hard_palate": 48 + 2j, "occiput_lowest": -48 - 7j, "clivus_upper": 18 + 19j,
    "C2_anterior_inferior": 11 - 34j, "C2_anterior_superior": 11 - 20j, "C7_posterior_superior": -17 - 105j,
    "C7_posterior_inferior": -19 - 120j, "C7_anterior_inferior": -3 - 123j,
}  # fmt: skip
EXPECTED = {
    "BDI": 5, "BAI": 8, "Powers": 0.765, "ADI": 2, "SAC": 20, "Chamberlain": -0.80, "McGregor": 2.49,
    "McRae": -3.63, "Wackenheim": -0.71, "C2_C7_Cobb": 17.74,
}  # fmt: skip


def placed(changes=None, **known):
    points = {name: at for name, at in (POINTS | (changes or {})).items() if at is not None}
    return findings_of(EXAM, points, **{"age": 40, **known})


def analyze(image, **known):
    return radseg.analyze(image, EXAM.name, age=40, **known)


@given(st.floats(0, 2 * np.pi), st.booleans(), st.floats(0.1, 2))
def test_the_worked_example_holds_however_the_film_lies(turn, mirror, mm_per_pixel):
    points = {n: (np.conj(at) if mirror else at) * np.exp(1j * turn) + 300 for n, at in POINTS.items()}
    found = findings_of(EXAM, points, mm_per_pixel).measurements
    assert {name: found[name].value for name in EXPECTED} == pytest.approx(EXPECTED, abs=0.006)


def test_sva_needs_an_upright_film():
    assert "upright" in placed().measurements["C2_C7_SVA"].reason
    assert placed(position="upright").measurements["C2_C7_SVA"].value == pytest.approx(20)


@pytest.mark.parametrize("age", [40, 8, None])
def test_a_dislocation_is_never_ok_even_without_a_verdict(age):
    assert placed(age=age).status == "ok"
    injured = placed({"basion": 3 + 16j}, age=age)
    assert (injured.status, injured.measurements["BDI"].range) == ("needs_review", "outside" if age == 40 else None)


def test_a_point_that_is_out_of_view_leaves_only_its_own_measurements_out():
    findings = placed({"opisthion": None})
    assert "opisthion" in findings.measurements["Powers"].reason
    assert (findings.status, findings.measurements["BDI"].value) == ("needs_review", 5)


@pytest.mark.parametrize(
    ("known", "verdict"),
    [({"sex": "M"}, "within"), ({"sex": "F"}, "outside"), ({}, "borderline"), ({"age": 6, "sex": "F"}, "within")],
)
def test_the_adi_limit_goes_by_sex_and_age(known, verdict):
    assert placed({"C1_anterior_arch": 7.8 - 8j}, **known).measurements["ADI"].range == verdict


def test_a_corrected_length_meets_a_corrected_limit():
    verdicts = [placed({"basion": 11.5j}, scale_plane=p).measurements["BDI"].range for p in ("detector", "patient")]
    assert verdicts == ["within", "outside"]


def test_a_landmarks_error_makes_a_value_near_its_limit_borderline():
    verdicts = [placed({"basion": 11j}, spread=spread).measurements["BDI"].range for spread in (0.2, 1.0)]
    assert verdicts == ["within", "borderline"]


def test_the_bundled_model_names_the_levels_of_a_synthetic_film():
    findings = analyze(image := radiograph(film(1)))
    assert set(findings.annotation[findings.view()].masks) == set(EXAM.structures)
    for name, at in with_corners(film(1).labels).points.items():
        if not name.startswith("T"):
            assert np.linalg.norm(findings.landmarks()[name].lps - image.to_lps((*at, 0))) < 2.5, name


@pytest.mark.parametrize(("injury", "measurement"), [({"skull_move": (0, -14)}, "BDI"), ({"atlas_forward": 7}, "ADI")])
def test_the_model_sees_a_simulated_dislocation(injury, measurement):
    findings = analyze(radiograph(film(1, **injury)))
    assert (findings.status, findings.measurements[measurement].range) == ("needs_review", "outside")


@pytest.mark.parametrize("change", [np.fliplr, np.rot90, lambda p: p.astype(np.uint16) * 150 + 500])
def test_a_copy_of_a_film_measures_the_same(change):
    original = radiograph(film(1))
    first, second = (
        analyze(one).measurements for one in (original, Image.flat(change(film(1).picture), original.calibration))
    )
    for name in ("BDI", "BAI", "ADI", "SAC"):
        assert second[name].value == pytest.approx(first[name].value, abs=0.5)


def test_without_a_scale_the_ratio_is_given_and_a_wrong_scale_is_noticed():
    found = analyze(Image.flat(film(1).picture)).measurements
    assert (found["BDI"].value, found["Powers"].range) == (None, "within")
    assert "Check the scale" in analyze(Image.flat(film(1).picture, Calibration((0.1, 0.1), "test"))).notes[0]


def test_another_kind_of_image_gets_no_points():
    findings = analyze(Image.flat(scan(1, 10.0)[0]))
    assert (findings.status, findings.landmarks()) == ("needs_review", {})


def test_real_films_of_another_hospital_have_their_levels_named(data):
    for trial in list(dataset.trials(data, "test")["cervical"])[:3]:
        scores = run_trial(EXAM, trial, {})[1]
        assert max(scores[f"distance/C{level}_anterior_inferior"] for level in range(2, 7)) < 4


@pytest.mark.parametrize(("left_behind_mm", "doubted"), [(0, False), (9, True)])
def test_a_basion_that_does_not_fit_its_skull_is_uncertain(left_behind_mm, doubted):
    points = {"opisthion": (70, 0), "hard_palate": (0, 0), "basion": (41, -2 + left_behind_mm)}
    pose, labels = Pose("cervical", np.zeros(2), np.eye(2), 1, False, 1), Labels(dict(points))
    check_the_basion(marking := Marking(pose, labels, dict.fromkeys(points, 0.9), dict.fromkeys(points, 0.0)))
    assert (1.5 * marking.scatter["basion"] > 9) == doubted
