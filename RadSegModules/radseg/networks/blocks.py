"""Layers that the architectures share."""

from collections.abc import Mapping

from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval


class ConvNorm(nn.Sequential):
    """A convolution and its batch norm, then an addition and a ReLU if wanted. Processors do these as one step."""

    def __init__(
        self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1, axes: int = 2, *, relu: bool = False
    ) -> None:
        convolution, norm = (nn.Conv2d, nn.BatchNorm2d) if axes == 2 else (nn.Conv3d, nn.BatchNorm3d)
        super().__init__(convolution(inputs, outputs, kernel, stride, kernel // 2, bias=False), norm(outputs))
        self.relu = relu

    def forward(self, features: Tensor, plus: Tensor | None = None) -> Tensor:
        """`plus` may be overwritten."""
        result: Tensor = super().forward(features)
        result = result if plus is None else result.add_(plus)
        return result.relu_() if self.relu else result


class Residual(nn.Module):
    """ResNet's basic block."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1, axes: int = 2) -> None:
        super().__init__()
        self.first = ConvNorm(inputs, outputs, 3, stride, axes, relu=True)
        self.second = ConvNorm(outputs, outputs, 3, 1, axes, relu=True)
        same_shape = stride == 1 and inputs == outputs
        self.shortcut = nn.Identity() if same_shape else ConvNorm(inputs, outputs, 1, stride, axes)

    def forward(self, features: Tensor) -> Tensor:
        return self.second(self.first(features), self.shortcut(features))


def double_convolution(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(ConvNorm(inputs, outputs), nn.ReLU(True), ConvNorm(outputs, outputs), nn.ReLU(True))


def mostly_background(head: nn.Conv2d) -> nn.Conv2d:
    """Start a last layer at what is true of nearly every pixel."""
    assert head.bias is not None
    nn.init.constant_(head.bias, -4.0)
    return head


def start_from(network: nn.Module, weights: Mapping[str, Tensor]) -> None:
    """Take over another network's weights. Of a wider layer, its first channels are taken."""
    own = network.state_dict()
    for name, value in weights.items():
        own[name].copy_(value[tuple(map(slice, own[name].shape))])


def fold_batch_norms(network: nn.Module) -> None:
    """Merge each batch norm into its convolution. The network can no longer be trained."""
    for layer in list(network.eval().modules()):
        if isinstance(layer, ConvNorm):
            convolution, norm = layer
            assert isinstance(convolution, nn.Conv2d | nn.Conv3d)
            assert isinstance(norm, nn.BatchNorm2d | nn.BatchNorm3d)
            layer[0], layer[1] = fuse_conv_bn_eval(convolution, norm), nn.Identity()
