"""What each release stored, from a synthetic wrist with one dragged point, and from synthetic vertebrae."""

import shutil
from contextlib import closing
from pathlib import Path

import pytest
import slicer

from radseg.retrieval.collection import Collection
from radseg.retrieval.search import Query, search
from radseg.scene.open_cases import open_cases


@pytest.fixture(params=sorted(path.name for path in Path(__file__).parent.glob("[0-9]*")))
def stored(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(request.param), tmp_path / "stored")


def test_a_results_folder_is_measured_and_exported_with_its_edit(stored, radseg, tmp_path):
    radseg.out = stored / "results"
    before = radseg.findings()["measurements"]
    assert radseg("export", radseg.out, "--out", tmp_path / "export") == 0
    assert radseg("measure", radseg.out) == 0
    assert radseg.findings()["measurements"] == before
    assert radseg.findings()["model_values"]["D1"] == pytest.approx(before["D1"]["value"] - 1, abs=0.02)


def test_a_scene_reopens_with_its_edit(stored, mrml):
    assert mrml.ReadFromMRB(str(stored / "scene.mrb"), True, slicer.vtkMRMLMessageCollection())
    (case,) = open_cases().all()
    diameter = case.findings.measurements["D1"]
    assert (diameter.value, diameter.edited) == (pytest.approx(7.6303, abs=1e-3), True)


@pytest.mark.parametrize("descriptor", ["points", "tokens"])
def test_a_collection_is_searched(stored, descriptor):
    with closing(Collection(stored / "collection.sqlite")) as collection:
        found = search(collection, Query.like(collection, "film0", "C3"), descriptor, where=["age>51"])
    assert {match.case for match in found} == {"film2", "film3"}
