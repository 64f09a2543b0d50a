"""The 2D network: most of a ResNet-18 under a light feature pyramid."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from radseg.networks.blocks import ConvNorm, Residual, mostly_background, start_from

STRIDE = 4
_RESNET_WIDTHS = (64, 128, 256, 128, 128)
_RESNET_NAMES = {
    r"^conv1": "stem.0",
    r"^bn1": "stem.1",
    r"^layer(\d)": lambda layer: f"stages.{int(layer[1]) - 1}",
    r"conv1": "first.0",
    r"bn1": "first.1",
    r"conv2": "second.0",
    r"bn2": "second.1",
    r"downsample": "shortcut",
}


class Pyramid(nn.Module):
    """[batch, inputs, rows, columns] in, [batch, outputs, rows / STRIDE, columns / STRIDE] out."""

    def __init__(
        self, inputs: int, outputs: int, width: int = 64, dropout: float = 0.0, widths: Sequence[int] = _RESNET_WIDTHS
    ) -> None:
        super().__init__()
        self.stem = ConvNorm(inputs, widths[0], 7, 2, relu=True)
        stages = [nn.Sequential(*(Residual(widths[0], widths[0]) for _ in range(2)))]
        for depth, (above, own) in enumerate(pairwise(widths)):
            # The two deepest stages are thin: they only bring in the surroundings.
            rest = [Residual(own, own)] if depth < 2 else []
            stages.append(nn.Sequential(Residual(above, own, 2), *rest))
        self.stages = nn.ModuleList(stages)
        self.dropout = nn.Dropout2d(dropout)
        self.laterals = nn.ModuleList(ConvNorm(own, width, 1) for own in widths)
        self.merges = nn.ModuleList(ConvNorm(width, width, relu=True) for _ in widths[1:])
        self.head = mostly_background(nn.Conv2d(width, outputs, 3, padding=1))

    def forward(self, pictures: Tensor) -> Tensor:
        features, levels = _max_pooled(self.stem(pictures)), []
        for stage in self.stages:
            features = stage(features)
            levels.append(self.dropout(features))
        *finer, (coarsest, lateral) = zip(levels, self.laterals, strict=True)
        merged = lateral(coarsest)
        for merge, (level, lateral) in zip(self.merges, finer[::-1], strict=True):
            merged = merge(lateral(level, functional.interpolate(merged, level.shape[2:])))
        return self.head(merged)

    def load_resnet(self, weights: Mapping[str, Tensor]) -> None:
        """Start from ImageNet. The first input is the grey picture; further inputs start unheard."""
        renamed = {}
        for resnet_name, value in weights.items():
            name = resnet_name
            for pattern, replacement in _RESNET_NAMES.items():
                name = re.sub(pattern, replacement, name)  # type: ignore[call-overload]
            renamed[name] = value
        grey = renamed["stem.0.weight"].float().sum(1, keepdim=True)
        renamed["stem.0.weight"] = functional.pad(
            grey, (0, 0, 0, 0, 0, self.state_dict()["stem.0.weight"].shape[1] - 1)
        )
        start_from(self, renamed)


def _max_pooled(features: Tensor) -> Tensor:
    """Over 3 by 3, at every second pixel. Torch's own is several times slower on a CPU, but has a gradient."""
    if features.requires_grad:
        return functional.max_pool2d(features, 3, 2, 1)
    for axis in (2, 3):
        even, odd = (features[(slice(None),) * axis + (slice(start, None, 2),)] for start in (0, 1))
        features = even.clone()
        for start in (0, 1):
            count = min(odd.shape[axis], even.shape[axis] - start)
            features.narrow(axis, start, count).clamp_min_(odd.narrow(axis, 0, count))
    return features
