"""The model file: safetensors with 8-bit kernels, and what is needed to rebuild the network."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import nn

from radseg.errors import RadSegError
from radseg.files import replacing
from radseg.networks.catalogue import build_network

FORMAT = 1
_STEP = ".step"


def save_model(path: Path, network: nn.Module, exam: str, design: Mapping[str, Any]) -> None:
    tensors = {}
    for name, stored in network.state_dict().items():
        value = stored.detach().cpu().contiguous()
        if value.ndim > 2:
            peak = value.abs().amax(tuple(range(1, value.ndim)), keepdim=True)
            tensors[name + _STEP] = step = peak.clamp_min(1e-12) / 127
            value = (value / step).round().to(torch.int8)
        tensors[name] = value
    about = {"format": FORMAT, "exam": exam, "design": dict(design)}
    with replacing(path) as draft:
        draft.write_bytes(save(tensors, {"radseg": json.dumps(about)}))


def load_network(path: Path, exam: str) -> nn.Module:
    try:
        with safe_open(path, "pt") as file:
            about = json.loads((file.metadata() or {})["radseg"])
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (OSError, SafetensorError, KeyError) as error:
        raise RadSegError(f"{path} is not a model file written by `radseg train`.") from error
    if about["format"] > FORMAT:
        raise RadSegError(f"{path} was written by a newer RadSeg. Update RadSeg to use it.")
    if about["exam"] != exam:
        raise RadSegError(f"{path} is a model for {about['exam']}, not for {exam}.")
    network = build_network(about["design"])
    for name in [name for name in tensors if name.endswith(_STEP)]:
        kernel = name.removesuffix(_STEP)
        tensors[kernel] = tensors[kernel] * tensors.pop(name)
    network.load_state_dict(tensors)
    return network.eval()
