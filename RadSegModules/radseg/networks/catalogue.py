"""Architectures by the name that a model file stores."""

from collections.abc import Callable, Mapping
from typing import Any

from torch import nn

from radseg.networks.pyramid import Pyramid
from radseg.networks.volume_unet import VolumeUNet

ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {"pyramid": Pyramid, "volume-unet": VolumeUNet}


def build_network(design: Mapping[str, Any]) -> nn.Module:
    """`design` holds the `architecture` name and that architecture's arguments."""
    arguments = dict(design)
    return ARCHITECTURES[arguments.pop("architecture")](**arguments)
