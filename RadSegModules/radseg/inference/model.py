"""A loaded network, and running a detection with it on the best device that works."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from radseg.core.annotation import Annotation
from radseg.core.case import Case
from radseg.inference.device import channels_last, choose_device, fastest_precision, place, why_the_gpu_failed
from radseg.inference.integers import has_fast_integers, to_integers
from radseg.inference.model_files import model_file, model_fingerprint
from radseg.inference.weights import load_network
from radseg.networks.blocks import fold_batch_norms
from radseg.networks.pyramid import Pyramid


@dataclass(frozen=True)
class Model:
    network: nn.Module
    device: torch.device
    fingerprint: str

    def __call__(self, inputs: Tensor) -> Tensor:
        return self.unconverted(inputs).float()

    def unconverted(self, inputs: Tensor) -> Tensor:
        """The outputs in the network's own precision, for when only parts of them are read."""
        outputs: Tensor = self.network(channels_last(inputs.to(next(self.network.parameters()).dtype)))
        return outputs

    def tensor(self, values: object) -> Tensor:
        """A copy in float32. Small integers travel to a GPU as they are."""
        array = np.asarray(values)
        as_stored = self.device.type != "cpu" and array.dtype in (np.uint8, np.int16)
        return torch.from_numpy(np.array(array, None if as_stored else np.float32, order="C")).to(self.device).float()


def load_model(exam: str, hints: Mapping[str, Any]) -> Model:
    """The hinted `model`, else the bundled one, on the hinted `device`."""
    path = model_file(exam, hints)
    return _load(path, model_fingerprint(path), exam, choose_device(hints.get("device", "auto")))


def detect_with_model(exam: str, case: Case, detect: Callable[[Case, Model], Annotation]) -> Annotation:
    def detect_with(hints: Mapping[str, Any]) -> Annotation:
        model = load_model(exam, hints)
        with torch.inference_mode():
            return replace(detect(case, model), model=model.fingerprint)

    try:
        return detect_with(case.hints)
    except RuntimeError as error:
        if not (cause := why_the_gpu_failed(error)):
            raise
    found = detect_with({**case.hints, "device": "cpu"})
    return replace(found, notes=(*found.notes, f"The GPU {cause}, so the CPU was used."))


@lru_cache(maxsize=8)
def _load(path: Path, fingerprint: str, exam: str, device: torch.device) -> Model:
    network, about = load_network(path, exam)
    fold_batch_norms(network)
    if isinstance(network, Pyramid) and "ranges" in about and has_fast_integers(device):
        to_integers(network, about["ranges"])
    return Model(place(network.to(fastest_precision(device)), device), device, fingerprint)
