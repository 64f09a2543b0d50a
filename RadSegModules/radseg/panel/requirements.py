"""Installing what the models need, after one question, at the first run."""

import importlib
import tempfile
from collections.abc import Sequence
from importlib import metadata, util
from pathlib import Path

import slicer.util

from radseg.errors import RadSegError

CLASSICAL = ("safetensors", "tqdm", "scikit-image", "openpyxl", "av")
MODELS = ("torch", *CLASSICAL)
EXPORT = ("tqdm", "openpyxl", "matplotlib", "reportlab", "highdicom")
_IMPORTED_AS = {"scikit-image": "skimage"}
_OFFLINE = (
    "Without internet, download the wheels on another computer and install them with "
    "`PythonSlicer -m pip install --no-index --find-links FOLDER {}`. "
    "You can place the points by hand meanwhile."
)


def ensure_requirements(packages: Sequence[str] = MODELS) -> bool:
    """False if the user declines."""
    missing = _missing(packages)
    if not missing:
        return True
    if "torch" in missing and util.find_spec("PyTorchUtils") is None:
        raise RadSegError(
            "The models need PyTorch. Install the PyTorch extension in the Extensions Manager "
            "and restart Slicer. You can place the points by hand meanwhile."
        )
    question = f"RadSeg needs to download and install {', '.join(missing)}, once. No image leaves this computer."
    if not slicer.util.confirmOkCancelDisplay(question, windowTitle="RadSeg"):
        return False
    failed = f"The installation failed. {_OFFLINE.format(' '.join(missing))}"
    try:
        _install(missing)
    except Exception as error:
        raise RadSegError(failed) from error
    if _missing(packages):
        raise RadSegError(failed)
    return True


def _missing(packages: Sequence[str]) -> list[str]:
    importlib.invalidate_caches()
    return [name for name in packages if util.find_spec(_IMPORTED_AS.get(name, name)) is None]


def _install(missing: list[str]) -> None:
    if "torch" in missing:
        logic = importlib.import_module("PyTorchUtils").PyTorchUtilsLogic()
        logic.installTorch(askConfirmation=False, torchVersionRequirement=">=2.2")
    packages = [name for name in missing if name != "torch"]
    if packages:
        # All extensions share these packages, so none that is there may change.
        pins = {f"{one.name}=={one.version}" for one in metadata.distributions()}
        with tempfile.TemporaryDirectory() as folder:
            constraints = Path(folder, "constraints.txt")
            constraints.write_text("\n".join(sorted(pins)), "utf-8")
            slicer.util.pip_install([*packages, "--constraint", str(constraints)])
