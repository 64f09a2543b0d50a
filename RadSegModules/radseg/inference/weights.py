"""The model file: safetensors with 8-bit kernels, and what is needed to rebuild the network."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import nn

from radseg.inference.model_files import read_model, write_model
from radseg.networks.catalogue import build_network

_STEP = ".step"


def save_model(path: Path, network: nn.Module, exam: str, design: Mapping[str, Any], **more: Any) -> None:
    tensors = {}
    for name, stored in network.state_dict().items():
        value = stored.detach().cpu().contiguous()
        if value.ndim > 2:
            peak = value.abs().amax(tuple(range(1, value.ndim)), keepdim=True)
            tensors[name + _STEP] = step = peak.clamp_min(1e-12) / 127
            value = (value / step).round().to(torch.int8)
        tensors[name] = value
    write_model(path, save, tensors, exam, design=dict(design), **more)


def load_network(path: Path, exam: str) -> tuple[nn.Module, dict[str, Any]]:
    """The network, and what its file says of it."""
    tensors, about = read_model(path, exam, "pt")
    network = build_network(about["design"])
    for name in [name for name in tensors if name.endswith(_STEP)]:
        kernel = name.removesuffix(_STEP)
        tensors[kernel] = tensors[kernel] * tensors.pop(name)
    network.load_state_dict(tensors)
    return network.eval(), about
