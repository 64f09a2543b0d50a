"""The model file: safetensors with 8-bit kernels, and what is needed to rebuild the network."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save
from torch import Tensor, nn

from radseg.inference.model_files import read_model, write_model
from radseg.networks.catalogue import build_network

_STEP = ".step"


def in_eight_bits(kernel: Tensor) -> tuple[Tensor, Tensor]:
    """Its bytes, and for each output channel what one step of them stands for."""
    step = kernel.abs().amax(tuple(range(1, kernel.ndim)), keepdim=True).clamp_min(1e-12) / 127
    return (kernel / step).round().to(torch.int8), step


def save_model(path: Path, network: nn.Module, exam: str, design: Mapping[str, Any], **more: Any) -> None:
    tensors = {}
    for name, stored in network.state_dict().items():
        value = stored.detach().cpu().contiguous()
        if value.ndim > 2:
            value, tensors[name + _STEP] = in_eight_bits(value)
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
