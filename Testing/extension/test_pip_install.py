"""The library as pip installs it, used from a folder outside the checkout."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_runs_the_main_job(tmp_path, source):
    def pip(*arguments):
        command = [sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps", "--no-build-isolation"]
        subprocess.run(command, check=True)

    if source == "wheel":
        pip("wheel", ROOT, "--wheel-dir", tmp_path)
    elif not (ROOT / ".git").exists():
        pytest.skip("This copy is not a git checkout.")
    wanted = next(tmp_path.glob("*.whl")) if source == "wheel" else f"git+{ROOT.as_uri()}"
    pip("install", wanted, "--target", site := tmp_path / "site")
    outside = {"cwd": tmp_path, "env": {**os.environ, "PYTHONPATH": str(site)}}
    where = subprocess.check_output([sys.executable, "-c", "import radseg; print(radseg.__file__)"], **outside)
    assert where.startswith(bytes(site))
    for call in ("sample median-nerve --out sample", "run median-nerve sample --out results"):
        subprocess.run([sys.executable, "-m", "radseg", *call.split()], check=True, **outside)
    (findings,) = tmp_path.glob("results/*/findings.json")
    assert json.loads(findings.read_text())["status"] == "ok"
