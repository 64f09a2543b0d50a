import subprocess
import sys
from dataclasses import replace

import pytest
import torch

import radseg
from made_up import scan, ultrasound
from radseg.exams.median_nerve.recipe import RECIPE
from radseg.inference.model_files import read_model
from radseg.training.loop import Training
from radseg.training.pack import Example, Pack

SHORT, CPU = replace(RECIPE, steps=4, batch_size=2), torch.device("cpu")


@pytest.fixture(scope="module")
def pack():
    arrays = [dict(zip(("picture", "mask"), scan(seed, 10.0), strict=True)) for seed in (1, 2)]
    return Pack("median-nerve", [Example(one, {"kind": "wrist", "at_wrist": True}) for one in arrays])


def test_a_resumed_training_equals_an_unbroken_one_and_a_seed_matters(pack, tmp_path):
    whole, resumed, other = (tmp_path / f"{name}.safetensors" for name in "abc")
    Training(SHORT, pack, CPU).run(whole)
    broken = Training(SHORT, pack, CPU)
    broken.advance()
    broken.advance()
    broken.store(resumed.with_suffix(".checkpoint"))
    with pytest.raises(radseg.RadSegError, match="other settings"):
        Training(SHORT, pack, CPU, seed=1).run(resumed)
    again = Training(SHORT, pack, CPU)
    again.restore(resumed.with_suffix(".checkpoint"))
    assert again.step == 2
    again.run(resumed)
    Training(SHORT, pack, CPU, seed=1).run(other)
    assert whole.read_bytes() == resumed.read_bytes() != other.read_bytes()


def test_training_needs_only_the_pack_and_gives_a_model_that_runs(pack, tmp_path):
    pack.save(tmp_path / "pack.npz")
    bare = "import sys; sys.modules.update(SimpleITK=None, pydicom=None, slicer=None, vtkmodules=None)"
    call = [
        "train",
        "median-nerve",
        "--data",
        "pack.npz",
        "--out",
        "own.safetensors",
        "--steps",
        "2",
        "--batch-size",
        "2",
    ]
    code = f"{bare}; from radseg.cli.main import main; sys.exit(main({call}))"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)
    image = ultrasound(scan(1, 10.0)[0])
    own = radseg.analyze(image, "median-nerve", model=tmp_path / "own.safetensors")
    assert own.detected.model != radseg.analyze(image, "median-nerve").detected.model


def test_a_slim_network_is_taught_by_a_wide_one_and_either_trains_on(pack, radseg, tmp_path, capsys):
    pack.save(tmp_path / "pack.npz")

    def train(name, *more):
        short = ("--steps", 1, "--batch-size", 2)
        return radseg("train", "median-nerve", "--data", tmp_path / "pack.npz", *short, "--out", tmp_path / name, *more)

    assert train("wide") == train("slim", "--architecture", "slim", "--teacher", tmp_path / "wide") == 0
    assert train("untaught", "--architecture", "slim") == 0
    assert (tmp_path / "slim").read_bytes() != (tmp_path / "untaught").read_bytes()
    for name in ("wide", "slim"):
        assert train("further", "--from", tmp_path / name) == 0
        before, after = (read_model(tmp_path / one, "median-nerve", "np")[1] for one in (name, "further"))
        assert (after["design"], after["ranges"].keys()) == (before["design"], before["ranges"].keys())
    assert train("upside-down", "--teacher", tmp_path / "slim") == 2
    assert "cannot teach" in capsys.readouterr().err
