from dataclasses import replace

import numpy as np
import pytest
import SimpleITK
import torch
from scipy.spatial.transform import Rotation

import radseg
from host.user import press, run, table_of
from radseg.core.annotation import Annotation, Mask, Point, Sheet, View
from radseg.core.case import Case
from radseg.core.findings import Findings
from radseg.exams.temporal_bone.abnormalities import KINDS, with_abnormality
from radseg.exams.temporal_bone.exam import EXAM
from radseg.exams.temporal_bone.finding import candidates
from radseg.exams.temporal_bone.frames import CLASSES, FINDER, WINDOW_SHAPE
from radseg.exams.temporal_bone.planes import named_planes
from radseg.exams.temporal_bone.sample import sample
from radseg.exams.temporal_bone.scan import Scan
from radseg.exams.temporal_bone.segmenting import segment_ear
from radseg.exams.temporal_bone.simulation import densities, scan
from radseg.exams.temporal_bone.synthesis import synthetic_ear
from radseg.imaging.grid import shifted
from radseg.imaging.image import Image
from radseg.inference.model import load_model
from radseg.scene.space import flipped


@pytest.fixture(scope="module")
def normal():
    return radseg.analyze(sample(), EXAM.name)


def ring(normal):
    places = np.moveaxis(np.indices((81, 81, 81))[::-1], 0, -1) * 0.1 - 4
    height = places @ normal / np.linalg.norm(normal)
    return Mask(
        np.hypot(np.sqrt(np.abs((places**2).sum(-1) - height**2)) - 3, height) < 0.5, np.diag((0.1, 0.1, 0.1, 1))
    )


def test_the_worked_examples():
    points = {"left_round_window": Point(np.zeros(3)), "left_A_end": Point(np.array((9.0, 0, 0)))}
    sheet = Sheet(
        points,
        masks={
            "left_superior_canal": ring((1, 1, 0)),
            "left_lateral_canal": ring((11, 9, 0)),
            "left_posterior_canal": ring((-9, 11, 0)),
        },
    )
    case = Case("a", {"head": Image(np.zeros((1, 9, 9, 9)))}, {"electrode_length": 21.91})
    found = Findings(EXAM, case, Annotation({View("head"): sheet})).measurements
    expected = {"A": 9, "duct_length_Escude": 37.13, "duct_length_Alexiades": 33.44, "two_turn_length_Alexiades": 29.2}
    assert {name: found[f"left_{name}"].value for name in expected} == pytest.approx(expected, abs=0.006)
    assert found["left_insertion_angle"].value == pytest.approx(360, abs=0.2)
    assert found["left_superior_posterior_angle"].value == pytest.approx(84.29, abs=0.2)
    assert found["left_superior_canal_volume"].value == pytest.approx(2 * np.pi**2 * 3 * 0.25, rel=0.03)
    stenvers = named_planes(sheet)["left", "Stenvers"].normal
    assert np.abs(stenvers @ (1, -1, 0)) == pytest.approx(np.sqrt(2), abs=1e-3)


def test_the_bundled_model_segments_the_synthetic_ear(normal):
    found, truth = normal.measurements, np.bincount(synthetic_ear().pixels.ravel()) * 0.25**3
    assert (found["right_duct_length_Escude"].provisional, found["right_B"].provisional) == (True, False)
    assert found["right_duct_length_Escude"].value == pytest.approx(37, abs=2)
    assert found["right_cochlea_cavity_volume"].value == pytest.approx(truth[1], rel=0.2)
    assert found["right_cochlea_volume"].value > found["right_cochlea_cavity_volume"].value
    assert found["right_meatus_height"].value == pytest.approx(4.8, abs=0.8)
    assert not [name for name in found if name.startswith("left")]


def test_a_mirrored_tilted_cone_beam_copy_is_a_left_ear_of_the_same_size(normal):
    image, motion = sample(), np.diag((-1.0, 1, 1, 1))
    motion[:3] = Rotation.from_euler("xz", (20, -15), degrees=True).as_matrix() @ motion[:3]
    copy = replace(image, pixels=image.pixels * 0.4 + 1500, index_to_lps=motion @ image.index_to_lps).with_axes(
        (1, 2, 0)
    )
    found = radseg.analyze(copy, EXAM.name).measurements
    for name in ("cochlea_volume", "vestibule_volume", "A"):
        assert found[f"left_{name}"].value == pytest.approx(normal.measurements[f"right_{name}"].value, rel=0.05)


@pytest.mark.parametrize(("off_mm", "windows"), [(0, 1), (3, 1), (9, 2)])
def test_an_ear_that_lies_off_its_expected_place_is_found_with_few_readings(off_mm, windows):
    model, sizes = load_model(EXAM.name, {"device": "cpu"}), []
    ct, finder = Scan(sample(), model), load_model(FINDER, {"device": "cpu"})
    with torch.inference_mode():
        expected = segment_ear(ct, model, candidates(ct, finder, np.eye(3))[0].pose)
        with model.network.register_forward_pre_hook(lambda _, given: sizes.append(given[0].shape[2:])):
            found = segment_ear(ct, model, shifted(expected.fit.pose, (off_mm, 0, 0)))
    for name in ("cochlea", "vestibule", "malleus"):
        assert found.fields[name].inside.mean(0) == pytest.approx(expected.fields[name].inside.mean(0), abs=0.1)
    assert 1 <= sizes.count(WINDOW_SHAPE) <= windows


@pytest.mark.parametrize("kind", KINDS)
def test_an_abnormal_ear_is_never_ok_and_gets_no_duct_length(kind):
    ear, random = synthetic_ear(), np.random.default_rng(0)
    image = scan(
        with_abnormality(densities(ear.pixels[0], random), ear, kind), ear.index_to_lps, (0.35, 0.35, 0.5), random
    )
    try:
        findings = radseg.analyze(image, EXAM.name)
    except radseg.RadSegError:
        assert kind == "ossified"  # Nothing is left of the labyrinth to see.
    else:
        assert (findings.status, findings.measurements["right_duct_length_Escude"].value) == ("needs_review", None)


def test_thick_slices_are_flagged_or_refused_and_no_ear_is_refused():
    image = sample()

    def thick(mm):
        return radseg.analyze(replace(image, header=replace(image.header, slice_thickness=mm)), EXAM.name)

    assert "too thick" in thick(1.0).notes[0]
    with pytest.raises(radseg.RadSegError, match="2 mm or less"):
        thick(3.0)
    with pytest.raises(radseg.RadSegError, match="No ear"):
        radseg.analyze(replace(image, pixels=image.pixels[..., :36]), EXAM.name)


def test_the_files_are_finer_than_the_scan_and_measure_the_same_again(radseg, tmp_path):
    radseg("sample", EXAM.name, "--out", tmp_path / "in")
    assert radseg.run(EXAM.name, tmp_path / "in") == 0
    before = radseg.findings()
    folder = radseg.out / before["case"]
    assert max(SimpleITK.ReadImage(folder / "segmentation.seg.nrrd").GetSpacing()) <= 0.21
    assert (folder / "surfaces/right_malleus.stl").stat().st_size > 10_000
    assert radseg("measure", radseg.out) == 0
    assert radseg.findings() == before


def test_the_panel_turns_the_view_and_confirms_the_round_window(desktop, red_view):
    view, widget = red_view, desktop("TempBoneCT")
    press(widget.inputs.sample)
    run(widget)
    press(widget.planes["cochlear"])
    normal, origin = (np.array([view.GetSliceToRAS().GetElement(row, column) for row in range(3)]) for column in (2, 3))
    assert (flipped(widget.inputs.case.findings.landmarks()["right_B_end"].lps) - origin) @ normal == pytest.approx(
        0, abs=1e-3
    )
    assert table_of(widget)["Right A"][1] == "provisional"
    press(widget.results.confirm)
    assert table_of(widget)["Right duct length Escude"][1] == ""


def test_one_ossified_canal_is_noticed():
    ear, random = synthetic_ear(), np.random.default_rng(0)
    units = densities(ear.pixels[0], random)
    units[ear.pixels[0] == CLASSES.index("posterior_canal")] = 2000
    findings = radseg.analyze(scan(units, ear.index_to_lps, (0.35, 0.35, 0.5), random), EXAM.name)
    assert findings.status == "needs_review"
    assert findings.measurements["right_duct_length_Escude"].value is None


def test_a_scan_with_little_air_keeps_its_hounsfield_units(normal):
    image = sample()
    padded = replace(image, pixels=np.pad(image.pixels, ((0, 0), (0, 150), (0, 200), (0, 200)), constant_values=40))
    name = "right_cochlea_cavity_volume"
    found = radseg.analyze(padded, EXAM.name).measurements[name].value
    assert found == pytest.approx(normal.measurements[name].value, rel=0.05)
