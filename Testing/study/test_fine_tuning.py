from dataclasses import replace

import numpy as np
import pytest
import torch

import radseg
from made_up import film
from radseg.exams.catalogue import exam_names, find_exam
from radseg.imaging.image import Image
from radseg.inference.model_files import bundled_model, read_model
from radseg.study.fine_tuning import for_fine_tuning
from radseg.training.loop import Training
from radseg.training.pack import Pack


@pytest.mark.parametrize("name", exam_names())
def test_each_exam_learns_from_its_own_findings(name):
    exam = find_exam(name)
    model, lessons = bundled_model(exam.model or name), exam.part("lessons")
    own = list(lessons.examples_of(radseg.analyze(exam.part("sample").sample(), name), model))
    assert len(own) == 1
    design = read_model(model, exam.model or name, "np")[1]["design"]
    recipe = replace(for_fine_tuning(next(iter(exam.part("recipe").RECIPES.values()))), design=design)
    pack = Pack(name, [*own, *lessons.synthetic_examples(*[2] * (name != "temporal-bone"))])
    from_bundled, untrained = (
        Training(recipe, pack, torch.device("cpu"), start=one).advance() for one in (model, None)
    )
    assert from_bundled < 0.7 * untrained


def test_a_film_that_lies_on_its_side_is_learnt_upright():
    lessons, picture = find_exam("xray-taod").part("lessons"), film(1).picture
    learnt = [
        next(lessons.examples_of(radseg.analyze(Image.flat(one), "xray-taod"), bundled_model("xray-taod")))
        for one in (picture, np.rot90(picture), picture[::-1, ::-1].T)
    ]
    for example in learnt[1:]:
        assert example.labels_in_mm().points["basion"] == pytest.approx(
            learnt[0].labels_in_mm().points["basion"], abs=2
        )


def test_unreviewed_results_teach_nothing(radseg, wrists, tmp_path, capsys):
    radseg.run("median-nerve", wrists(3))
    assert radseg("train", "median-nerve", "--data", radseg.out, "--from", "bundled", "--out", tmp_path / "m") == 2
    assert "Review some first" in capsys.readouterr().err
