"""Dislocations made on real films during training, by cutting the film and moving the upper part.

Every real training film is of an uninjured neck. Without this the network would learn that the
basion lies above the dens. Lengths are in millimetres, on a film that faces left.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from radseg.exams.lateral_film.protocol import ATLAS_POINTS
from radseg.geometry.contours import resampled
from radseg.imaging.labelled import Labels
from radseg.inference.views import enlarge
from radseg.training.augment import Dice, blur
from radseg.training.targets import at_outputs, depth_inside

_CORNERS = 22
_FAR = 600.0


def can_be_cut(labels: Labels) -> bool:
    needed = {"basion", "occiput_lowest", "dens_tip", "dens_posterior", *ATLAS_POINTS}
    if not (needed <= labels.points.keys() and {"C1", "C2"} <= labels.outlines.keys()):
        return False
    atlas, at = labels.outlines["C1"], labels.points
    return bool(atlas[:, 0].min() < at["dens_posterior"][0] and atlas[:, 0].max() > at["C1_posterior_arch"][0])


def cut_outlines(labels: Labels, random: np.random.Generator) -> np.ndarray:
    """[2, corners, 2] outlines of what stays in place: all under the skull, and all under C1."""
    at, atlas = labels.points, labels.outlines["C1"]
    arch, axis = atlas[atlas[:, 0] > at["C1_posterior_arch"][0] - 3], labels.outlines["C2"]
    behind_skull = (at["occiput_lowest"] + arch[arch[:, 1].argmin()]) / 2
    front = atlas[atlas[:, 0].argmin()] - (random.uniform(3, 9), 8)
    tip = at["dens_tip"]
    over_dens = tip + (at["basion"] - tip) * random.uniform(0.35, 0.65)
    over_arch = np.array((at["C1_anterior_arch"][0] - 3, min(over_dens[1] + 2, atlas[:, 1].min() - 1)))
    # The jaw goes with the skull, or the cut runs through it.
    forward = front + (-_FAR, _FAR * random.uniform(0.15, 0.5)) if random.random() < 0.5 else front + (-15, _FAR)
    back = (_FAR, _FAR * random.uniform(-0.1, 0.3))
    under_skull = [forward, front, over_arch, over_dens, behind_skull, behind_skull + back]

    below_arch = arch[arch[:, 1].argmax()] + (0, 2)
    floor = atlas[atlas[:, 0] < at["dens_posterior"][0], 1].max() - 1
    dens = resampled(axis, 60)
    dens = dens[dens[:, 1] < floor]
    around = np.arctan2(dens[:, 0] - tip[0], floor + 5 - dens[:, 1])
    dens = dens[around.argsort()][np.linspace(0, len(dens) - 1, 11).round().astype(int)]
    foot = np.array((front[0], floor + 2))
    under_atlas = [forward + foot - front, foot, *dens, dens[-1] + (6, 2), below_arch, below_arch + back]
    closed = ([*cut, (_FAR, 2 * _FAR), (-_FAR, 2 * _FAR)] for cut in (under_skull, under_atlas))
    return np.array([[*cut, *[cut[-1]] * (_CORNERS - len(cut))] for cut in closed])


def no_cuts() -> np.ndarray:
    return np.full((2, _CORNERS, 2), np.nan)


@dataclass(frozen=True)
class Injury:
    """Where each part of the neck is read from, as [batch, rows, columns, 2]."""

    pictures: Tensor
    skull: Tensor
    atlas: Tensor


def injure(read: Callable[[Tensor], Tensor], positions: Tensor, cuts: Tensor, pivots: Tensor, dice: Dice) -> Injury:
    """`read` gives the films' greys at positions. Films whose `cuts` are NaN stay as they are."""
    size, each = (positions.shape[1], positions.shape[2]), (1, 1, 1)
    kind = torch.where(cuts.isnan().flatten(1).any(1), 1.0, dice.uniform(0, 1))
    at_atlas, at_skull, nodding = (kind < 0.25, (kind >= 0.25) & (kind < 0.6), (kind >= 0.6) & (kind < 0.72))
    heading = dice.uniform(-1.75, 1.75)
    skull_move = torch.stack((heading.sin(), -heading.cos()), 1) * dice.uniform(2, 24, 1)
    atlas_move = torch.stack((-dice.uniform(0.5, 12), dice.normal() * 0.8 - 0.3), 1)
    move = skull_move * at_skull[:, None] + atlas_move * at_atlas[:, None]
    turn = dice.normal() * (0.05 * at_skull + 0.02 * at_atlas + 0.1 * nodding)
    x, y = (positions - pivots.nan_to_num()[:, None, None]).unbind(-1)
    moved = positions - move[:, None, None] - turn[:, None, None, None] * torch.stack((-y, x), -1)

    cut = torch.where(at_atlas[:, None, None], cuts[:, 1], cuts[:, 0])[:, None]
    staying, leaving = (enlarge(depth_inside(at_outputs(at), cut), size) for at in (positions, moved))
    margin = dice.uniform(0.1, 1.0, *each) * torch.where(dice.chance(0.35, *each), 2.5, 1)
    past_lower, short_of_upper = (margin - staying).clamp_min(0), (margin + leaving).clamp_min(0)
    share = (past_lower + 1e-3) / (past_lower + short_of_upper + 2e-3)
    lower, upper = read(positions), read(moved)
    stretched = read(torch.lerp(positions, moved, share[:, 0, :, :, None]))

    # Where the parts part, soft tissue fills in. Where they meet, their shadows add.
    soft = torch.minimum(_surroundings(lower), _surroundings(upper)) * dice.uniform(0.7, 1.0, *each)
    in_gap = (torch.minimum(past_lower, short_of_upper) - margin).clamp(0, 1)
    filled = torch.lerp(stretched, soft, in_gap * dice.uniform(-0.7, 1.5, *each).clamp(0, 1))
    both = torch.lerp(lower, upper, dice.uniform(-0.3, 1.3, *each).clamp(0, 1) * ~at_atlas[:, None, None, None])
    both = torch.lerp(both, torch.maximum(lower, upper), dice.uniform(0, 1, *each))
    overlap = (1 - past_lower - short_of_upper).clamp(0, 1) * torch.minimum(staying, -leaving).clamp(0, 1)
    pictures = torch.lerp(filled, both, overlap)
    return Injury(pictures, moved, torch.where(at_atlas[:, None, None, None], moved, positions))


def _surroundings(pictures: Tensor) -> Tensor:
    coarse = torch.nn.functional.avg_pool2d(pictures, 4)
    smooth = blur(coarse, coarse.new_full((len(coarse), 2), 2.0))
    return enlarge(smooth, (pictures.shape[2], pictures.shape[3]))
