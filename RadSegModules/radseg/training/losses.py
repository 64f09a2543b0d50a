"""Losses that the recipes share."""

import torch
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


def heat_loss(logits: Tensor, truth: Tensor, known: Tensor) -> Tensor:
    """Cross-entropy over what a perfect map would cost, for each map of the batch."""
    entropy = functional.binary_cross_entropy_with_logits(logits, truth, reduction="none")
    least = -torch.xlogy(truth, truth) - torch.xlogy(1 - truth, 1 - truth)
    return ((entropy - least) * known).flatten(2).sum(2).mean()


def imitation_loss(logits: Tensor, taught: Tensor, softness: float = 2) -> Tensor:
    """Softened, a teacher's maps also tell what comes close to being the structure."""
    truth = (taught / softness).sigmoid()
    return 40 * heat_loss(logits / softness, truth, torch.ones_like(truth)) / truth[0, 0].numel()


def weighted_error(found: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    """The mean absolute error of [batch, value, ...] maps under [batch, 1, ...] weights."""
    return ((found - truth).abs().mean(1, True) * weights).sum() / weights.sum().clamp_min(1)


def class_loss(logits: Tensor, truth: Tensor) -> Tensor:
    """Cross-entropy plus Dice on [batch, class, ...] shares. Class 0 is the background."""
    log_shares, others = logits.log_softmax(1), (0, *range(2, logits.ndim))
    found = log_shares.exp()
    dice = (2 * (found * truth).sum(others) + 1) / ((found.square() + truth.square()).sum(others) + 1)
    return 1 - dice[1:].mean() - 5 * (truth * log_shares).sum(1).mean()
