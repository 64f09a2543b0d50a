"""Model files: which one is meant, and their form. This needs no torch."""

import json
from collections.abc import Callable, Mapping
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from radseg.errors import RadSegError
from radseg.files import digest, replacing

FORMAT = 1


def bundled_model(exam: str) -> Path:
    return Path(str(files("radseg.resources") / f"{exam}.safetensors"))


def model_file(exam: str, hints: Mapping[str, Any]) -> Path:
    """The hinted `model`, else the bundled one."""
    path = Path(hints.get("model") or bundled_model(exam))
    if not path.is_file():
        raise RadSegError(f"The model file {path} does not exist.")
    return path


def write_model(path: Path, save: Callable[..., bytes], tensors: Mapping[str, Any], exam: str, **more: Any) -> None:
    """`save` is safetensors' for that kind of tensor."""
    with replacing(path) as draft:
        draft.write_bytes(save(tensors, {"radseg": json.dumps({"format": FORMAT, "exam": exam, **more})}))


def read_model(path: Path, exam: str, framework: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its tensors, and what it says of itself."""
    from safetensors import SafetensorError, safe_open

    try:
        with safe_open(path, framework) as file:
            about = json.loads((file.metadata() or {})["radseg"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError) as error:
        raise RadSegError(f"{path} is not a model file written by `radseg train`.") from error
    if about["format"] > FORMAT:
        raise RadSegError(f"{path} was written by a newer RadSeg. Update RadSeg to use it.")
    if about["exam"] != exam:
        raise RadSegError(f"{path} is a model for {about['exam']}, not for {exam}.")
    return tensors, about


def check_model(exam: str, hints: Mapping[str, Any]) -> None:
    """Refuse a wrong file before any case is run."""
    read_model(model_file(exam, hints), exam, "np")


def model_fingerprint(path: Path) -> str:
    return _fingerprint(path, path.stat().st_mtime_ns)


@lru_cache(maxsize=16)
def _fingerprint(path: Path, _changed_at: int) -> str:
    return digest(path)[:12]
