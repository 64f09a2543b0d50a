from dataclasses import replace

import numpy as np
import pytest
import torch

import radseg
from host.user import click, press
from made_up import film, radiograph, scan, ultrasound
from radseg.exams.catalogue import find_exam
from radseg.exams.pelvic_mri.synthesis import synthetic_slice
from radseg.exams.xray_taod.anatomy import STRUCTURES
from radseg.exams.xray_taod.paper_detect import detect_by_masks
from radseg.geometry.tracing import filled
from radseg.imaging.image import Calibration, Image
from radseg.inference.model import Model
from radseg.networks.catalogue import build_network
from radseg.scene.volumes import add_image
from radseg.training.evaluation import run_trial
from radseg.training.loop import Training
from radseg.training.pack import Example, Pack


def recipe(exam, architecture):
    return find_exam(exam).part("recipe").RECIPES[architecture]


@pytest.mark.parametrize(
    ("architecture", "millions"), [("unet", 1.968), ("attention-unet", 2.342), ("r2u-net", 2.081), ("ar2u-net", 2.454)]
)
def test_the_film_networks_have_about_the_papers_parameters(architecture, millions):
    network = build_network(recipe("xray-taod", architecture).design)
    assert sum(one.numel() for one in network.parameters()) == pytest.approx(millions * 1e6, rel=0.01)


@pytest.mark.parametrize(
    ("exam", "architecture"),
    [("xray-taod", "ar2u-net"), ("median-nerve", "unet"), ("median-nerve", "segnet"), ("temporal-bone", "dsd-net")],
)
def test_a_papers_network_learns_and_runs_as_a_model(tmp_path, exam, architecture):
    lessons, own = find_exam(exam).part("lessons"), recipe(exam, architecture)
    if exam == "xray-taod":
        examples = [Example.of(film(1), kind="labelled")]
    else:
        examples = list(lessons.synthetic_examples(*[6] * (exam == "median-nerve")))
    small = replace(own, design={**own.design, "shrink": 4}, steps=12, batch_size=2)
    training = Training(small, Pack(exam, examples), torch.device("cpu"))
    losses = [float(training.advance()) for _ in range(12)]
    assert min(losses[-3:]) < 0.95 * losses[0]
    training.run(model := tmp_path / "model.safetensors")
    if exam == "temporal-bone":
        with pytest.raises(radseg.RadSegError, match="No ear"):
            image = find_exam(exam).part("sample").sample()
            radseg.analyze(replace(image, pixels=image.pixels[..., :36]), exam, model=model)
    else:
        image = radiograph(film(1)) if exam == "xray-taod" else ultrasound(scan(1, 10.0)[0])
        assert radseg.analyze(image, exam, model=model).status == "needs_review"


class _Perfect(torch.nn.Module):
    """Gives a film's own outlines for the first of its two ways to face."""

    def __init__(self, labelled):
        super().__init__()
        zoom = 512 / np.array(labelled.picture.shape[::-1])
        masks = [filled((labelled.labels.outlines[name] + 0.5) * zoom - 0.5, (512, 512)) for name in STRUCTURES]
        self.logits = torch.nn.Parameter(torch.tensor(np.array([masks, np.zeros_like(masks)]) * 20.0 - 10), False)

    def forward(self, _):
        return self.logits


def test_points_are_read_off_a_masks_outlines():
    image, truth = radiograph(film(1)), film(1).labels
    sheet = next(iter(detect_by_masks(image, Model(_Perfect(film(1)), torch.device("cpu"), "")).sheets.values()))
    expected = {n: truth.points[n] for n in ("basion", "opisthion", "dens_tip")} | {
        "C4_posterior_inferior": truth.outlines["C4"][4]
    }
    for name, at in expected.items():
        assert np.linalg.norm(sheet.points[name].lps - image.to_lps((*at, 0))) < 2, name


def test_the_shape_model_outlines_a_real_neck_either_way_round(data):
    from radseg.exams.lateral_film.films import read_films

    _, labelled = next(read_films(data, "cervical", "test"))
    for one in (labelled, labelled.mirrored()):
        findings = radseg.analyze(image := radiograph(one), "spine-shape", method="shape-model")
        corner = findings.landmarks()["C4_anterior_inferior"].lps
        assert np.linalg.norm(corner - image.to_lps((*one.labels.outlines["C4"][6], 0))) < 3
        assert findings.status == "needs_review"


def test_the_panel_asks_for_three_clicks_for_the_texture_method(desktop):
    widget, drawn = desktop("PelvicMRI"), synthetic_slice(3)
    image = Image.flat(drawn.picture, Calibration((drawn.mm_per_pixel,) * 2, "test"))
    widget.inputs.select(add_image(image, "pelvis"))
    method, points = widget.inputs.fields["method"], drawn.labels.points
    method.currentIndex = method.findData("texture")
    press(widget.running.run)
    for at in (drawn.labels.outlines["pubic_bone"].mean(0) + 2, points["promontory"], points["coccyx_tip"]):
        click(widget, image.to_lps((*at, 0)))
    found = widget.inputs.case.findings
    for name in ("promontory", "coccyx_tip"):
        assert np.linalg.norm(found.landmarks()[name].lps - image.to_lps((*points[name], 0))) < 10
    assert found.measurements["MPL"].value == pytest.approx(43, abs=12)
    assert found.measurements["true_conjugate"].provisional
    with pytest.raises(radseg.RadSegError, match="pubis_click"):
        radseg.analyze(image, "pelvic-mri", method="texture")


def test_the_texture_method_outlines_real_pubic_bones(data):
    exam = find_exam("pelvic-mri")
    trials = exam.part("dataset").trials(data, "test")["clicked-0"]
    assert np.mean([run_trial(exam, one, {"method": "texture"})[1]["dice/pubic_bone"] for one in trials]) > 0.8
