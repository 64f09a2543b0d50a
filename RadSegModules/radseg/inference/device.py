"""Choosing where a network runs."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from radseg.errors import RadSegError


def choose_device(wanted: str = "auto") -> torch.device:
    usable: dict[str, Callable[[], bool]] = {
        "cuda": torch.cuda.is_available,
        "mps": torch.backends.mps.is_available,
        "cpu": lambda: True,
    }
    if wanted == "auto":
        return torch.device(next(name for name, is_usable in usable.items() if is_usable()))
    if wanted not in usable or not usable[wanted]():
        raise RadSegError(f"The device '{wanted}' is not available here. Use 'auto' or 'cpu'.")
    return torch.device(wanted)


def why_the_gpu_failed(error: RuntimeError) -> str | None:
    """None for an error that the CPU would have too. MPS and CUDA raise plain RuntimeErrors, so the text tells."""
    if any(sign in str(error) for sign in ("out of memory", "ALLOC_FAILED")):
        return "ran out of memory"
    return "lacks a step of this model" if "MPS" in str(error) else None


def channels_last(values: Tensor) -> Tensor:
    """The memory order in which convolutions are fastest."""
    order = {4: torch.channels_last, 5: torch.channels_last_3d}.get(values.ndim)
    return values.contiguous(memory_format=order) if order else values


def place(network: nn.Module, device: torch.device) -> nn.Module:
    for parameter in network.to(device).parameters():
        parameter.data = channels_last(parameter.data)
    return network


def has_fast_bfloat16(device: torch.device) -> bool:
    """Processors without the instructions emulate them, which is slower than float32."""
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    return device.type == "cpu" and bool(getattr(torch.cpu, "_is_avx512_bf16_supported", bool)())


def fastest_precision(device: torch.device) -> torch.dtype:
    """For a trained network. A GPU's float16 has finer steps than bfloat16, and is as quick."""
    if device.type == "cuda":
        return torch.float16
    return torch.bfloat16 if has_fast_bfloat16(device) else torch.float32
