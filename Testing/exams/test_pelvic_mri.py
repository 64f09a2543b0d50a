from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image as Pillow
from scipy import ndimage
from scipy.spatial.transform import Rotation

import radseg
from host.user import drag
from made_up import findings_of, scan
from radseg.core.annotation import View
from radseg.exams.pelvic_mri.exam import EXAM
from radseg.exams.pelvic_mri.sample import sample
from radseg.exams.pelvic_mri.synthesis import synthetic_slice
from radseg.imaging.dicom_writing import write_synthetic_dicom
from radseg.imaging.image import Image
from radseg.imaging.manoeuvres import manoeuvre_in
from radseg.scene import ExamLogic

# The worked example: x forward, y up.
POINTS = {
    "pubis_inferior": 0j, "pubis_superior": 24 + 32j, "pubis_posterior": 14 + 32j, "last_coccygeal_joint": -96 + 28j,
    "anorectal_junction": -60 - 25j, "bladder_base": -20 - 15j, "promontory": -56 + 112j, "coccyx_tip": -90 + 10j,
    "rectal_wall": -80 - 15j, "anal_canal": -60 - 45j,
}  # fmt: skip
EXPECTED = {
    "PCL": 100, "H": 65, "M": 40.8, "bladder_base_descent": 20, "bladder_base_below_MPL": -7,
    "bladder_base_below_H": 6.15,
    "true_conjugate": 113.14, "obstetric_conjugate": 106.3, "diagonal_conjugate": 125.22, "anorectal_angle": 116.57,
    "H_grade": 1, "M_grade": 2, "bladder_base_grade": 1, "bladder_base_O_grade": 1, "bladder_base_MPL_stage": 2,
}  # fmt: skip


def still(descent=(0, 0, 0), **header):
    loop = sample()
    return replace(loop, pixels=synthetic_slice(2, descent).picture[None, None], header=replace(loop.header, **header))


@given(st.floats(0, 2 * np.pi), st.booleans(), st.floats(0.3, 2))
def test_the_worked_example_holds_however_the_slice_lies(turn, mirror, mm_per_pixel):
    points = {n: (np.conj(at) if mirror else at) * np.exp(1j * turn) + 200 for n, at in POINTS.items()}
    found = findings_of(EXAM, points, mm_per_pixel, role="strain").measurements
    assert {name: found[name].value for name in EXPECTED} == pytest.approx(EXPECTED, abs=0.006)
    assert found["rectocele_depth"].text == found["enterocele"].text == "not assessed"


@pytest.mark.parametrize("known", [{"role": "rest"}, {}, {"role": "strain", "sex": "M"}, {"role": "strain", "age": 9}])
def test_only_a_woman_at_strain_is_graded(known):
    found = findings_of(EXAM, POINTS, **known).measurements
    assert (found["M"].value, found["M_grade"].value) == (pytest.approx(40.8), None)


def test_the_pcl_variant_is_the_users_choice():
    found = findings_of(EXAM, POINTS, pcl_end="coccyx_tip").measurements
    assert found["PCL"].value == pytest.approx(abs(POINTS["coccyx_tip"]))
    assert found["M"].value == pytest.approx(31.47, abs=0.01)


def test_a_series_is_tagged_from_its_description():
    descriptions = {
        "SAG TRUFI Rest": "rest",
        "cine_valsalva": "strain",
        "Defecography Kegel": "squeeze",
        "Defecation 2": "evacuation",
        "T2 fat suppressed": None,
    }
    assert {text: manoeuvre_in(text) for text in descriptions} == descriptions


@pytest.mark.parametrize("stored", [lambda image: image, lambda image: image.with_axes((1, 0, 2)).flipped([0])])
def test_the_bundled_model_marks_a_synthetic_slice_in_any_axis_order(stored):
    findings = radseg.analyze(stored(image := still()), EXAM.name)
    for name, at in synthetic_slice(2).labels.points.items():
        assert np.linalg.norm(findings.landmarks()[name].lps - image.to_lps((*at, 0))) < 7, name
    assert (findings.status, findings.measurements["M"].provisional) == ("needs_review", True)
    assert not findings.measurements["true_conjugate"].provisional


def test_a_promontory_that_is_out_of_view_gives_no_conjugates():
    image = still()
    found = radseg.analyze(replace(image, pixels=image.pixels[:, :, 105:]), EXAM.name).measurements
    assert (found["true_conjugate"].value, found["H"].value is None) == (None, False)


def test_an_axial_slice_is_refused_and_another_body_part_gets_no_points():
    with pytest.raises(radseg.RadSegError, match="not sagittal"):
        radseg.analyze(replace(still(), index_to_lps=np.eye(4)), EXAM.name)
    assert radseg.analyze(Image.flat(scan(1, 10.0)[0]), EXAM.name).landmarks() == {}


@pytest.mark.parametrize("step", [(1, 0.5, 0.3), (-5, 4, -1)])
def test_a_patient_who_moves_is_followed_through_a_long_loop(step):
    image = still()
    middle, moves = np.array((135, 150)), np.outer(np.minimum(np.arange(15), 15 / abs(step[0])), step)
    turns = Rotation.from_euler("z", moves[:, 2:], degrees=True).as_matrix()[:, :2, :2]
    frames = [
        ndimage.affine_transform(image.planes[0], turn, (middle - turn.T @ (middle + move[:2]))[::-1], order=1)
        for turn, move in zip(turns, moves, strict=True)
    ]
    findings = radseg.analyze(replace(image, pixels=np.array(frames)[:, None]), EXAM.name)
    first, last = (findings.landmarks(View("series", frame)) for frame in (0, 14))
    for name, tolerance in (("pubis_inferior", 0.5), ("promontory", 0.5), ("anorectal_junction", 2)):
        expected = turns[-1] @ (image.to_index(first[name].lps)[:2] - middle) + middle + moves[-1, :2]
        assert image.to_index(last[name].lps)[:2] == pytest.approx(expected, abs=tolerance), name


def test_an_organ_that_outruns_the_tracking_is_found_again():
    pictures = [synthetic_slice(2, descent) for descent in ((0, 0, 0), (45, 30, 35))]
    image = replace(still(), pixels=np.array([one.picture for one in pictures])[:, None])
    found = radseg.analyze(image, EXAM.name).landmarks(View("series", 1))
    for name in ("bladder_base", "anorectal_junction"):
        assert image.to_index(found[name].lps)[:2] == pytest.approx(pictures[1].labels.points[name], abs=7)


def test_corrections_carry_through_a_loop_and_one_click_confirms_it_all(mrml):
    logic = ExamLogic(EXAM)
    before = logic.run(volume := logic.load_sample())
    assert (before.measurements["bladder_base_grade"].provisional, before.measurements["rest_frame"].value) == (True, 0)
    case = logic.case_of(volume)
    case.show(View("series", 3))
    drag(case.nodes.landmarks, "last_coccygeal_joint", (0, 2, 5))
    drag(case.nodes.landmarks, "anorectal_junction", (0, 0, 2))

    def moved(name, frame):
        return (
            case.findings.landmarks(View("series", frame))[name].lps - before.landmarks(View("series", frame))[name].lps
        )

    assert moved("last_coccygeal_joint", 9) == pytest.approx((0, 2, 5), abs=0.3)
    assert moved("anorectal_junction", 3) == pytest.approx((0, 0, 2))
    assert moved("anorectal_junction", 5) == pytest.approx((0, 0, 2), abs=1.5)
    case.confirm()
    assert (case.findings.status, case.findings.measurements["bladder_base_grade"].provisional) == ("ok", False)


def test_the_series_of_a_study_are_one_case_graded_at_the_greatest_descent(radseg, tmp_path):
    import pydicom

    for manoeuvre, descent in (("rest", (0, 0, 0)), ("strain", (45, 10, 5)), ("evacuation", (20, 10, 30))):
        dataset = pydicom.dcmread(
            path := write_synthetic_dicom(still(descent, manoeuvre=manoeuvre), tmp_path / "in", manoeuvre)
        )
        dataset.StudyInstanceUID = "1.2.3"
        dataset.save_as(path)
    assert radseg.run(EXAM.name, tmp_path / "in") == 0
    assert (radseg.findings()["role"], set(radseg.findings()["other_images"])) == ("evacuation", {"rest", "strain"})
    assert radseg.value("bladder_base_descent_change") == pytest.approx(44, abs=7)
    assert radseg.value("M_change") == pytest.approx(30, abs=7)


def test_a_boy_gets_no_grade_whichever_row_says_so(radseg, tmp_path):
    (tmp_path / "in").mkdir()
    for name, descent in (("a", (0, 0, 0)), ("b", (45, 10, 5))):
        Pillow.fromarray(synthetic_slice(2, descent).picture).save(tmp_path / f"in/{name}.png")
    (tmp_path / "cases.csv").write_text("case,subject,role,sex,age\na,p1,rest,M,12\nb,p1,strain,,\n")
    assert radseg.run(EXAM.name, tmp_path / "in", "--cases", tmp_path / "cases.csv", "--mm-per-pixel", 1) == 0
    assert (radseg.findings()["sex"], radseg.value("bladder_base_grade")) == ("M", None)
    assert radseg.value("bladder_base_descent_change") == pytest.approx(44, abs=7)
