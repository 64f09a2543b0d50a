"""Architectures by the name that a model file stores."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from torch import nn

from radseg.networks.dsd_net import DSDNet
from radseg.networks.pyramid import Pyramid
from radseg.networks.unets import SegNet, UNet
from radseg.networks.volume_unet import VolumeUNet

ARCHITECTURES: dict[str, Callable[..., nn.Module]] = {
    "pyramid": Pyramid,
    "volume-unet": VolumeUNet,
    "unet": UNet,
    "attention-unet": partial(UNet, attention=True),
    "r2u-net": partial(UNet, recurrent=True),
    "ar2u-net": partial(UNet, attention=True, recurrent=True),
    "segnet": SegNet,
    "dsd-net": DSDNet,
}


def build_network(design: Mapping[str, Any]) -> nn.Module:
    """`design` holds the `architecture` name and that architecture's arguments."""
    arguments = dict(design)
    return ARCHITECTURES[arguments.pop("architecture")](**arguments)
