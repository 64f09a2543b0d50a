"""The 2D network: most of a ResNet-18 under a light feature pyramid."""

import re
from collections.abc import Mapping
from itertools import pairwise

from torch import Tensor, nn
from torch.nn import functional

from radseg.networks.blocks import ConvNorm, Residual, mostly_background

STRIDE = 4
_WIDTHS = (64, 128, 256, 128, 128)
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

    def __init__(self, inputs: int, outputs: int, width: int = 64, dropout: float = 0.0) -> None:
        super().__init__()
        self.stem = ConvNorm(inputs, _WIDTHS[0], 7, 2)
        stages = [nn.Sequential(Residual(64, 64), Residual(64, 64))]
        for depth, (above, own) in enumerate(pairwise(_WIDTHS)):
            # The two deepest stages are thin: they only bring in the surroundings.
            rest = [Residual(own, own)] if depth < 2 else []
            stages.append(nn.Sequential(Residual(above, own, 2), *rest))
        self.stages = nn.ModuleList(stages)
        self.dropout = nn.Dropout2d(dropout)
        self.laterals = nn.ModuleList(ConvNorm(own, width, 1) for own in _WIDTHS)
        self.merges = nn.ModuleList(ConvNorm(width, width) for _ in _WIDTHS[1:])
        self.head = mostly_background(nn.Conv2d(width, outputs, 3, padding=1))

    def forward(self, pictures: Tensor) -> Tensor:
        features = functional.max_pool2d(self.stem(pictures).relu_(), 3, 2, 1)
        levels = []
        for stage, lateral in zip(self.stages, self.laterals, strict=True):
            features = stage(features)
            levels.append(lateral(self.dropout(features)))
        merged = levels.pop()
        for merge in self.merges:
            level = levels.pop()
            merged = merge(level + functional.interpolate(merged, level.shape[2:])).relu_()
        return self.head(merged)

    def load_resnet(self, weights: Mapping[str, Tensor]) -> None:
        """Start from ImageNet. The first input is the grey picture; further inputs start unheard."""
        own = self.state_dict()
        for resnet_name, value in weights.items():
            name = resnet_name
            for pattern, replacement in _RESNET_NAMES.items():
                name = re.sub(pattern, replacement, name)  # type: ignore[call-overload]
            if name == "stem.0.weight":
                own[name].zero_()[:, 0] = value.float().sum(1)
            else:
                own[name].copy_(value)
