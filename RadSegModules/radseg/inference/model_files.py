"""Which file a model is in. This needs no torch."""

from collections.abc import Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from radseg.errors import RadSegError
from radseg.files import digest


def bundled_model(exam: str) -> Path:
    return Path(str(files("radseg.resources") / f"{exam}.safetensors"))


def model_file(exam: str, hints: Mapping[str, Any]) -> Path:
    """The hinted `model`, else the bundled one."""
    path = Path(hints.get("model") or bundled_model(exam))
    if not path.is_file():
        raise RadSegError(f"The model file {path} does not exist.")
    return path


def model_fingerprint(path: Path) -> str:
    return _fingerprint(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _fingerprint(path: Path, _changed_at: int) -> str:
    return digest(path)[:12]
