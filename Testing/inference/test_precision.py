"""The quick ways of running a network agree with plain float32."""

import numpy as np
import pytest
import torch

import radseg
from radseg.exams.catalogue import exam_names, find_exam
from radseg.inference import integers, model
from radseg.inference.model_files import bundled_model
from radseg.inference.weights import load_network, save_model

CPU = torch.device("cpu")
needs_integers = pytest.mark.skipif(not integers.has_fast_integers(CPU), reason="This processor has no VNNI.")


@pytest.fixture
def run_in(monkeypatch):
    def switch(precision):
        model._load.cache_clear()
        monkeypatch.setattr(model, "has_fast_integers", lambda _: False)
        monkeypatch.setattr(model, "fastest_precision", lambda _: precision)

    yield switch
    model._load.cache_clear()


def landmarks(exam):
    found = radseg.analyze(find_exam(exam).part("sample").sample(), exam, device="cpu").landmarks()
    return np.array([found[name].lps for name in sorted(found)])


@pytest.mark.parametrize("exam", exam_names())
def test_the_default_precision_and_a_gpus_agree_with_float32(exam, run_in):
    by_default = landmarks(exam)
    run_in(torch.float32)
    exact = landmarks(exam)
    run_in(torch.float16 if find_exam(exam).flat else torch.float32)  # In 3D a CPU takes minutes over float16.
    for name in (find_exam(exam).model_name({}), "temporal-bone-finder"):
        model.load_model(name, {"device": "cpu"})
    with torch.device("meta"):  # A tensor that is not made on the model's device now fails, as it would on a GPU.
        as_on_a_gpu = landmarks(exam)
    assert np.linalg.norm(as_on_a_gpu - exact, axis=1).max() < 0.1
    assert np.median(np.linalg.norm(by_default - exact, axis=1)) < 0.1


@needs_integers
def test_integers_are_used_where_a_model_file_has_its_ranges(tmp_path):
    network, about = load_network(bundled_model("pelvic-mri"), "pelvic-mri")
    save_model(older := tmp_path / "older.safetensors", network, "pelvic-mri", about["design"])
    quick, plain = (model.load_model("pelvic-mri", {"model": one, "device": "cpu"}) for one in (None, older))
    assert [isinstance(one.network.head, torch.nn.Conv2d) for one in (quick, plain)] == [False, True]
    pictures = torch.randn(2, 2, 70, 90, generator=torch.Generator().manual_seed(0))
    with torch.inference_mode():
        assert (quick(pictures) - plain(pictures)).abs().mean() < 0.1 * plain(pictures).std()


@needs_integers
def test_a_torch_whose_integer_operators_have_changed_is_not_asked_for_them(monkeypatch):
    monkeypatch.setattr(torch.ops.onednn, "qconv_prepack", torch.ops.onednn.qlinear_prepack)
    assert not integers.has_fast_integers.__wrapped__(CPU)
