"""A loaded network, and running a detection with it on the best device that works."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from radseg.core.annotation import Annotation
from radseg.core.case import Case
from radseg.errors import RadSegError
from radseg.inference.device import channels_last, choose_device, is_out_of_memory, place
from radseg.inference.weights import load_network
from radseg.networks.blocks import fold_batch_norms


@dataclass(frozen=True)
class Model:
    network: nn.Module
    device: torch.device
    fingerprint: str

    def __call__(self, inputs: Tensor) -> Tensor:
        outputs: Tensor = self.network(channels_last(inputs))
        return outputs

    def tensor(self, values: object) -> Tensor:
        return torch.from_numpy(np.array(values, np.float32)).to(self.device)


def bundled_model(exam: str) -> Path:
    return Path(str(files("radseg.resources") / f"{exam}.safetensors"))


def load_model(exam: str, hints: Mapping[str, Any]) -> Model:
    """The hinted `model`, else the bundled one, on the hinted `device`."""
    path = Path(hints.get("model") or bundled_model(exam))
    if not path.is_file():
        raise RadSegError(f"The model file {path} does not exist.")
    return _load(path, path.stat().st_mtime_ns, exam, choose_device(hints.get("device", "auto")))


def detect_with_model(exam: str, case: Case, detect: Callable[[Case, Model], Annotation]) -> Annotation:
    def detect_with(hints: Mapping[str, Any]) -> Annotation:
        model = load_model(exam, hints)
        with torch.inference_mode():
            return replace(detect(case, model), model=model.fingerprint)

    try:
        return detect_with(case.hints)
    except RuntimeError as error:
        if not is_out_of_memory(error):
            raise
    found = detect_with({**case.hints, "device": "cpu"})
    return replace(found, notes=(*found.notes, "The GPU ran out of memory, so the CPU was used."))


@lru_cache(maxsize=8)
def _load(path: Path, _changed_at: int, exam: str, device: torch.device) -> Model:
    network = load_network(path, exam)
    fold_batch_norms(network)
    return Model(place(network, device), device, hashlib.sha256(path.read_bytes()).hexdigest()[:12])
