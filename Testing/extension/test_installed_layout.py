"""The extension as Slicer would install it: only what CMake lists, in a fresh process."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
MODULES = sorted(path.stem for path in (ROOT / "RadSegModules").glob("*.py"))
LOAD = """
import sys
folder, testing, base_classes, blocked, *modules = sys.argv[1:]
sys.path[:] = [folder, testing, *(p for p in sys.path if "RadSegModules" not in p)]
sys.modules.update(dict.fromkeys(blocked.split()))
from host import desktop
desktop.start(base_classes or None)
for name in modules:
    desktop.close_module(desktop.open_module(name))
    if not blocked:
        getattr(sys.modules[name], name + "Test")().runTest()
assert sys.modules["radseg"].__file__.startswith(folder) and not desktop.errors, desktop.errors
print(*modules)
"""


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """The archive for "Install from file", which holds what CMake lists, unpacked."""
    folder = tmp_path_factory.mktemp("extensions")
    subprocess.run([sys.executable, ROOT / "Scripts/make_archive.py", folder / "RadSeg.zip"], check=True)
    shutil.unpack_archive(folder / "RadSeg.zip", folder)
    assert "depends PyTorch" in (folder / "RadSeg/share/Slicer-5.12/RadSeg.s4ext").read_text()
    return folder / "RadSeg/lib/Slicer-5.12/qt-scripted-modules"


def load(
    folder,
    base_classes="",
    blocked="torch safetensors tqdm skimage sklearn av openpyxl matplotlib reportlab highdicom distributed",
):
    command = [sys.executable, "-I", "-c", LOAD, folder, ROOT / "Testing", base_classes, blocked, *MODULES]
    return subprocess.check_output(command, text=True, cwd=folder).split()


def test_cmake_lists_every_file(installed):
    def files(folder):
        return {path.relative_to(folder) for path in folder.rglob("*.*") if path.suffix not in (".pyc", ".txt")}

    assert files(installed) == files(ROOT / "RadSegModules") | {Path("Scripts/run_headless.py")}


def test_each_module_sets_up_without_torch(installed):
    assert load(installed) == MODULES


def test_each_modules_self_test_passes(installed):
    assert load(installed, blocked="") == MODULES


def test_each_module_sets_up_on_slicers_own_base_classes(installed, slicer_source):
    assert load(installed, slicer_source / "Base/Python/slicer/ScriptedLoadableModule.py") == MODULES


def test_the_headless_script_runs_a_case_and_passes_on_its_status(installed, tmp_path, radseg):
    radseg("sample", "median-nerve", "--out", tmp_path / "in")
    command = [sys.executable, installed / "Scripts/run_headless.py", "--", "median-nerve", tmp_path / "in"]
    environment = {**os.environ, "PYTHONPATH": ""}
    assert subprocess.run([*command, "--out", radseg.out], env=environment).returncode == 0
    assert radseg.findings()["status"] == "ok"
    assert subprocess.run(command, env=environment, capture_output=True).returncode == 2
