import numpy as np
import pytest
from PIL import Image as Pillow

import radseg
from made_up import dicom, region, scan, true_area, ultrasound
from radseg.core.annotation import Annotation, Contour, Sheet, View
from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.exams.median_nerve import dataset
from radseg.exams.median_nerve.exam import EXAM
from radseg.geometry.contours import centroid
from radseg.imaging.image import Image
from radseg.training.evaluation import run_trial


def analyze(image, **known):
    return radseg.analyze(image, "median-nerve", **known)


def outlined(age=50, **areas):
    """Findings for round nerves of the given areas at each site."""
    around = np.linspace(0, 2 * np.pi, 720, endpoint=False)
    circle = np.column_stack((np.cos(around), np.sin(around), 0 * around))
    sheets = {
        View(role): Sheet(
            contours={
                "median_nerve": Contour(
                    tuple(circle * np.sqrt(a / np.pi) + (5 + 6 * n, 5, 0) for n, a in enumerate(own))
                )
            }
        )
        for role, own in areas.items()
    }
    images = {role: ultrasound(np.zeros((200, 200))) for role in areas}
    return Findings(EXAM, Case("a", images, {"age": age}), Annotation(sheets)).measurements


def test_the_sites_are_compared_as_published():
    found = outlined(inlet=[14], forearm=[7], pronator=[9])
    assert found["wrist_to_forearm_ratio"].value == pytest.approx(2)
    assert found["CSA_difference"].value == pytest.approx(5, abs=0.01)
    assert {found[name].range for name in ("CSA", "wrist_to_forearm_ratio", "CSA_difference")} == {"outside"}


def test_a_bifid_nerve_is_summed_and_has_its_own_limit():
    found = outlined(inlet=[7, 5], pronator=[9])
    assert found["CSA_difference"].value == pytest.approx(3, abs=0.01)
    assert found["CSA_difference"].reference.high == 4
    assert found["branch2_D1"].value == pytest.approx(2 * np.sqrt(5 / np.pi), abs=0.01)


@pytest.mark.parametrize(
    ("area", "age", "verdict"), [(8, 50, "within"), (11.5, 50, "borderline"), (15, 12, None), (15, None, None)]
)
def test_a_verdict_needs_an_adults_age(area, age, verdict):
    assert outlined(age, inlet=[area])["CSA"].range == verdict


def test_the_cut_off_holds_at_the_inlet_only():
    assert outlined(forearm=[15])["CSA"].range is None


@pytest.mark.parametrize(("seed", "area", "bifid"), [(1, 7.0, False), (2, 18.0, False), (3, 14.0, True)])
def test_the_bundled_model_finds_a_nerve_of_known_area(seed, area, bifid):
    picture, mask = scan(seed, area, bifid=bifid)
    findings = analyze(ultrasound(picture))
    assert findings.status == "ok"
    assert findings.measurements["CSA"].value == pytest.approx(true_area(mask), rel=0.08)
    assert ("branch2_D1" in findings.measurements) == bifid


def test_without_a_scale_only_the_ratio_is_given():
    found = analyze(Image.flat(scan(1, 10.0)[0])).measurements
    assert [name for name in found if found[name].value is not None] == ["flattening_ratio"]


def test_non_square_pixels_in_a_scanners_frame_give_the_same_nerve(tmp_path):
    picture, mask = scan(1, 10.0)
    framed = np.pad(Pillow.fromarray(picture).resize((480, 480)), 100, constant_values=60)
    regions = [region((100, 100, 579, 579), (0.008, 0.008 * 320 / 480))]
    found = analyze(dicom(tmp_path / "a", framed, SequenceOfUltrasoundRegions=regions)).measurements
    assert found["CSA"].value == pytest.approx(true_area(mask), rel=0.08)
    assert found["D2"].value == pytest.approx(analyze(ultrasound(picture)).measurements["D2"].value, rel=0.05)


@pytest.mark.parametrize("picture", [scan(4, None)[0], np.random.default_rng(0).integers(0, 255, (300, 400))])
def test_no_nerve_gives_not_found_and_no_mask(picture):
    findings = analyze(ultrasound(picture))
    assert (findings.status, findings.annotation[findings.view()].masks) == ("needs_review", {})
    assert "not found" in findings.measurements["CSA"].reason


@pytest.mark.parametrize(("value", "cause"), [(7.0, "blank"), (np.nan, "not numbers")])
def test_an_empty_image_is_refused(value, cause):
    with pytest.raises(radseg.RadSegError, match=cause):
        analyze(ultrasound(np.full((100, 100), value)))


def test_a_nerve_cut_by_the_edge_is_never_ok():
    picture, mask = scan(1, 10.0)
    columns = np.nonzero(mask)[1]
    starts = (int(columns.mean()) - 15, int(columns.min()))
    halved, touching = (analyze(ultrasound(picture[:, start:])) for start in starts)
    assert (halved.status, touching.status) == ("needs_review", "needs_review")
    assert "touches the edge" in touching.notes[0]


@pytest.mark.parametrize("known", [{}, {"seed": (100, 100)}])
def test_a_seed_frame_beyond_the_loop_is_refused(known):
    with pytest.raises(radseg.RadSegError, match="The seed lies outside the image"):
        analyze(ultrasound([scan(1, 10.0)[0]] * 2), seed_frame=2, **known)


def test_a_click_chooses_between_two_nerves():
    (left, small), (right, large) = scan(1, 7.0), scan(2, 18.0)
    both = ultrasound(np.hstack((left, right)))
    assert analyze(both).status == "needs_review"
    for mask, shift in ((small, 0), (large, left.shape[1])):
        seed = np.argwhere(mask).mean(0)[::-1] + (shift, 0)
        assert analyze(both, seed=seed).measurements["CSA"].value == pytest.approx(true_area(mask), rel=0.1)


def test_a_forearm_outline_and_the_ratio_are_provisional():
    (wrist, at_wrist), (forearm, above) = scan(2, 14.0), scan(5, 7.0, forearm=True)
    findings = analyze(ultrasound(wrist), forearm=ultrasound(forearm))
    ratio = findings.measurements["wrist_to_forearm_ratio"]
    at_inlet, higher = (findings.measurements[name].value for name in ("CSA", "forearm_CSA"))
    assert at_inlet == pytest.approx(true_area(at_wrist), rel=0.08)
    assert higher == pytest.approx(true_area(above), rel=0.12)
    assert ratio.value == pytest.approx(at_inlet / higher)
    assert (ratio.provisional, findings.measurements["CSA"].provisional) == (True, False)
    assert findings.status == "needs_review"


def test_a_cine_is_steady_and_leaves_out_frames_without_the_nerve():
    (picture, mask), random = scan(1, 10.0), np.random.default_rng(0)
    frames = [np.roll(picture, 3 * n, 1) * random.normal(1, 0.1, picture.shape) for n in range(10)]
    frames[4] = scan(4, None)[0]
    findings = analyze(ultrasound(frames))
    frame_numbers, areas = zip(*findings.curves("inlet")["CSA"].items(), strict=True)
    assert 4 not in frame_numbers
    assert np.ptp(areas) < 0.04 * true_area(mask)
    found = findings.measurements
    assert (findings.status, found["confident_frames"].value) == ("ok", 9)
    assert found["CSA"].value == pytest.approx(np.median(areas)) == found["CSA_median"].value
    assert len(findings.to_json()["frames"]) == 10


@pytest.mark.parametrize("known", [{}, {"seed_frame": 25}])
def test_a_nerve_that_rests_slides_and_jumps_is_followed_in_every_frame(known):
    (picture, mask), shifts = scan(1, 10.0), [0] * 20 + list(range(0, 100, 10)) + [-90] * 8
    findings = analyze(ultrasound([np.roll(picture, shift, 1) for shift in shifts]), **known)
    loops = [findings.annotation[View("inlet", n)].contours["median_nerve"].loops[0] for n in range(len(shifts))]
    middles = [findings.case.image.to_index(centroid(loop[:, :2]).tolist() + [0])[0] for loop in loops]
    assert middles == pytest.approx(np.nonzero(mask)[1].mean() + shifts, abs=2)


def test_a_sweep_asks_for_the_inlet_frame_and_reports_it():
    sweep = ultrasound([scan(1, area)[0] for area in (7.0, 9.0, 12.0, 16.0)])
    assert "Pick the inlet frame" in analyze(sweep).notes[0]
    picked = analyze(sweep, frame=3)
    assert picked.status == "ok"
    assert picked.measurements["CSA"].value == pytest.approx(true_area(scan(1, 16.0)[1]), rel=0.08)
    with pytest.raises(radseg.RadSegError, match="no frame 4"):
        analyze(sweep, frame=4).to_json()


def test_real_wrists_are_outlined_and_real_muscle_is_not(data):
    groups = dataset.trials(data, "test")
    wrists, muscle = ([run_trial(EXAM, t, {})[1] for t in list(groups[g])[::3]] for g in ("wrists", "muscle"))
    assert np.median([row["dice/median_nerve"] for row in wrists]) > 0.89
    assert not any(row["ok"] for row in muscle)
