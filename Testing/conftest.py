import csv
import json
import os
from pathlib import Path

import pytest
from hypothesis import settings

from radseg.cli.main import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("RADSEG_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("RADSEG_DATA does not name the folder of real images.")
    return Path(folder)


@pytest.fixture
def mrml():
    from radseg.scene.host import scene

    yield scene()
    scene().Clear()


@pytest.fixture
def red_view(mrml):
    import slicer

    view = slicer.vtkMRMLSliceNode()
    view.SetSingletonTag("Red")
    view.SetDimensions(600, 600, 1)
    yield mrml.AddNode(view)
    mrml.RemoveNode(mrml.GetSingletonNode("Red", "vtkMRMLSliceNode"))


@pytest.fixture
def desktop(mrml):
    """Opens modules, and fails the test if the user was shown an error that it did not take."""
    from host import desktop

    desktop.start()
    opened = []

    def open_module(name):
        opened.append(desktop.open_module(name))
        return opened[-1]

    yield open_module
    for widget in opened:
        desktop.close_module(widget)
    shown, desktop.errors[:] = desktop.errors[:], []
    assert not shown


class CommandLine:
    def __init__(self, out):
        self.out = out

    def __call__(self, *arguments):
        return main([str(one) for one in arguments])

    def run(self, exam, *arguments):
        return self("run", exam, *arguments, "--out", self.out)

    def findings(self, case=None):
        (file,) = self.out.glob(f"{case or '*'}/findings.json")
        return json.loads(file.read_text())

    def value(self, measurement, case=None):
        return self.findings(case)["measurements"][measurement]["value"]

    def table(self, name="measurements.csv"):
        with (self.out / name).open(encoding="utf-8", newline="") as file:
            return list(csv.DictReader(file))


@pytest.fixture
def radseg(tmp_path, mrml):
    return CommandLine(tmp_path / "results")
