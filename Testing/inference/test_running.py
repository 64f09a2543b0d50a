import sys
import time

import pytest
import torch

from made_up import scan, ultrasound
from radseg import RadSegError
from radseg.core.annotation import Annotation
from radseg.core.case import Case
from radseg.inference.device import choose_device
from radseg.inference.model import detect_with_model
from radseg.inference.model_files import bundled_model
from radseg.inference.weights import load_network
from radseg.inference.worker import Worker

CPU = torch.device("cpu")
CASE = Case("a", {"inlet": ultrasound(scan(1, 10.0)[0])})


@pytest.mark.parametrize(("cuda", "mps", "chosen"), [(True, True, "cuda"), (False, True, "mps"), (False, False, "cpu")])
def test_the_best_device_is_chosen(monkeypatch, cuda, mps, chosen):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: cuda)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: mps)
    assert choose_device().type == chosen


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (torch.cuda.OutOfMemoryError("CUDA out of memory."), "ran out of memory"),
        (RuntimeError("MPS backend out of memory"), "ran out of memory"),
        (
            NotImplementedError("'aten::grid_sampler_3d' is not implemented for the MPS device"),
            "lacks a step of this model",
        ),
    ],
)
def test_a_gpu_that_cannot_do_it_falls_back_to_the_cpu_and_says_so(error, cause, monkeypatch):
    failures, asked = [error], []
    monkeypatch.setattr("radseg.inference.model.choose_device", lambda wanted: asked.append(wanted) or CPU)

    def detect(case, model):
        if failures:
            raise failures.pop()
        return Annotation(notes=tuple(asked))

    assert detect_with_model("median-nerve", CASE, detect).notes == (
        "auto",
        "cpu",
        f"The GPU {cause}, so the CPU was used.",
    )


def test_a_pickle_or_another_exams_model_is_refused(tmp_path):
    torch.save({"weight": torch.ones(1)}, tmp_path / "model.pt")
    with pytest.raises(RadSegError, match="not a model file"):
        load_network(tmp_path / "model.pt", "median-nerve")
    with pytest.raises(RadSegError, match="a model for median-nerve"):
        load_network(bundled_model("median-nerve"), "xray-taod")


def test_a_crashed_worker_is_reported_with_its_last_words():
    worker = Worker([sys.executable, "-c", "raise ImportError('libtorch is broken')"])
    worker.submit("median-nerve", CASE)
    with pytest.raises(RadSegError, match="libtorch is broken"):
        for _ in range(3000):
            worker.poll()
            time.sleep(0.01)
    assert not worker.busy
