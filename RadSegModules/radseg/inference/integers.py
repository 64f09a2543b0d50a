"""Running the 2D network in 8-bit integers, which a processor with VNNI does twice as fast as bfloat16."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from radseg.inference.weights import in_eight_bits
from radseg.networks.blocks import ConvNorm
from radseg.networks.pyramid import Pyramid

Ranges = Mapping[str, Sequence[float]]  # The lowest and highest output of each layer, by its name.


class _Code(NamedTuple):
    """A byte stands for `(byte - zero) * step`."""

    step: float
    zero: int

    @classmethod
    def covering(cls, low: float, high: float) -> "_Code":
        step = max(max(high, 0) - min(low, 0), 1e-6) / 255
        return cls(step, round(-min(low, 0) / step))


@dataclass
class _Bytes:
    values: Tensor
    code: _Code

    @property
    def shape(self) -> torch.Size:
        return self.values.shape

    @classmethod
    def __torch_function__(cls, function: Callable[..., Tensor], _: Any, given: Any, named: Any = None) -> "_Bytes":
        """Between its layers the network only repeats values, so they keep their code."""
        return cls(function(given[0].values, *given[1:], **named or {}), given[0].code)


class _Encoding(nn.Module):
    def __init__(self, code: _Code) -> None:
        super().__init__()
        self._code = code

    def forward(self, features: Tensor) -> _Bytes:
        levels = features.float().mul_(1 / self._code.step).add_(self._code.zero + 0.5)
        return _Bytes(levels.clamp_(0, 255).to(torch.uint8), self._code)


class _Layer(nn.Module):
    """Stands in for a folded `ConvNorm`. Without a code it gives floats."""

    def __init__(self, convolution: nn.Module, code: _Code | None, relu: bool) -> None:
        super().__init__()
        assert isinstance(convolution, nn.Conv2d) and convolution.bias is not None
        self._kernel, steps = in_eight_bits(convolution.weight.detach())
        self._steps = steps.flatten()
        self._rest = (convolution.bias.detach(), convolution.stride, convolution.padding, convolution.dilation, 1)
        self._code, self._after = code, ("relu" if relu else "none", (), "")
        self._packed = lru_cache(maxsize=8)(self._pack)

    def _pack(self, code: _Code, shape: torch.Size) -> tuple[Tensor, ...]:
        """The kernel's best layout depends on the input's size, and a wrong one is redone at every call."""
        kernel = torch.ops.onednn.qconv_prepack(self._kernel, self._steps, *code, *self._rest[1:], shape)
        return kernel, self._steps, torch.zeros(1, dtype=torch.long)

    def forward(self, features: _Bytes, plus: _Bytes | None = None) -> _Bytes | Tensor:
        operations = torch.ops.onednn
        given = (features.values, *features.code, *self._packed(features.code, features.shape))
        wanted = (*self._code, None) if self._code else (1.0, 0, torch.float32)
        if plus is None:
            result = operations.qconv2d_pointwise(*given, *self._rest, *wanted, *self._after)
        else:
            result = operations.qconv2d_pointwise.binary(
                *given, plus.values, *self._rest, *wanted, *plus.code, "sum", 1.0, *self._after
            )
        return _Bytes(result, self._code) if self._code else result


@cache
def has_fast_integers(device: torch.device) -> bool:
    """Without VNNI the sums overflow. Torch makes no promise about these operators, so they are tried first."""
    abilities: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    if device.type != "cpu" or not (abilities.get("avx512_vnni") or abilities.get("avx_vnni")):
        return False
    try:
        layer, some = nn.Conv2d(1, 1, 1), _Encoding(code := _Code(1.0, 0))(torch.ones(1, 1, 2, 2))
        _Layer(layer, None, relu=False)(_Layer(layer, code, relu=True)(some, some))
    except (AttributeError, RuntimeError):
        return False
    return True


def to_integers(network: Pyramid, ranges: Ranges) -> None:
    """For a network with folded batch norms. The first layer keeps its floats, which are as quick and lose less."""
    for name, layer in _layers(network).items():
        if layer is not network.stem:
            network.set_submodule(name, _Layer(layer[0], _Code.covering(*ranges[name]), layer.relu))
    network.stem.relu = False  # The encoding cuts at 0 too, on a quarter as many values.
    network.stages[0] = nn.Sequential(_Encoding(_Code.covering(*ranges["stem"])), network.stages[0])
    network.add_module("head", _Layer(network.head, None, relu=False))


def measure_ranges(network: nn.Module, batches: Iterable[Tensor]) -> Ranges:
    """Those of a typical batch. To cover the rarest value would coarsen all the others."""
    seen: dict[str, list[Tensor]] = {}

    def note(name: str, _layer: nn.Module, _given: object, result: Tensor) -> None:
        seen.setdefault(name, []).append(torch.stack(result.aminmax()))

    hooks = [layer.register_forward_hook(partial(note, name)) for name, layer in _layers(network).items()]
    with torch.no_grad():
        for inputs in batches:
            network.eval()(inputs)
    for hook in hooks:
        hook.remove()
    return {name: torch.stack(ranges).median(0).values.tolist() for name, ranges in seen.items()}


def _layers(network: nn.Module) -> dict[str, ConvNorm]:
    return {name: layer for name, layer in network.named_modules() if isinstance(layer, ConvNorm)}
