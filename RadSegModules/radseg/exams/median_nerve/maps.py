"""What goes into the nerve network and what comes out."""

import torch
from torch import Tensor

AT_WRIST = 0  # The median nerve at the carpal tunnel inlet, and no other.
ANY_NERVE = 1  # Any nerve in cross-section; with a click, the one that was clicked.

_CLICK_RADIUS = 5.0  # view pixels


def click_spots(positions: Tensor, clicks: Tensor, steps: Tensor) -> Tensor:
    """A spot on each view's click. A click of NaN is no click.

    `positions` and `clicks` are in source pixels; `steps` is source pixels per view pixel.
    """
    distance = (positions - clicks[:, None, None]).norm(dim=-1) / steps[:, None, None]
    return (-0.5 * (distance[:, None] / _CLICK_RADIUS) ** 2).exp().nan_to_num()


def network_inputs(pictures: Tensor, spots: Tensor | None) -> Tensor:
    """For views from 0 to 1."""
    return torch.cat(((pictures - 0.3) / 0.25, torch.zeros_like(pictures) if spots is None else 4 * spots), 1)
