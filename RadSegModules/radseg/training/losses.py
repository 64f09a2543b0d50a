"""Losses that the recipes share."""

from torch import Tensor
from torch.nn import functional


def mask_loss(logits: Tensor, truth: Tensor, known: Tensor, pixel_weight: float = 10) -> Tensor:
    """Cross-entropy plus Dice on [batch, mask, ...] maps, counted only where `known` is 1."""
    space = tuple(range(2, logits.ndim))
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, known)
    found, truth = logits.sigmoid() * known, truth * known
    present = truth.sum(space) > 1
    dice = (2 * (found * truth).sum(space) + 1) / ((found + truth).sum(space) + 1)
    return pixel_weight * entropy + ((1 - dice) * present).sum() / present.sum().clamp_min(1)
