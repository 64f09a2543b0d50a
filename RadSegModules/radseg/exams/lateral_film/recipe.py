"""How the film network is trained. Lengths are in millimetres, on a film that faces left."""

import math

import numpy as np
import torch
from torch import Tensor

from radseg.exams.lateral_film import maps
from radseg.exams.lateral_film.protocol import (
    ATLAS_POINTS,
    MODEL,
    OUTLINES,
    POINTS,
    SKULL_OUTLINES,
    SKULL_POINTS,
    bodies_of,
)
from radseg.exams.lateral_film.simulated_injury import Injury, can_be_cut, cut_outlines, injure, no_cuts
from radseg.inference.views import sample, sample_smoothly, view_positions, with_local_contrast
from radseg.training.augment import Dice, stack_padded, turned_axes, vary_appearance
from radseg.training.clutter import clutter
from radseg.training.lettering import lettering
from radseg.training.losses import heat_loss, mask_loss, weighted_error
from radseg.training.pack import LOSSY, Example, Pack
from radseg.training.recipe import Batch, Recipe
from radseg.training.targets import at_outputs, depth_inside, spots, with_even_corners

_SIZE = (352, 320)
_SHARES = {"labelled": 0.42, "self-labelled": 0.31, "lumbar": 0.13, "ct": 0.04, "synthetic": 0.06, "other": 0.04}
_FROM_AFAR = 0.2
_BODIES, _CUTS = 7, 4
_DISLOCATION_POINTS = ("basion", "opisthion", "dens_tip", "dens_anterior", "C1_anterior_arch")
_POINT_WEIGHTS = [2.5 if name in _DISLOCATION_POINTS else 1.0 for name in POINTS]


def _label_arrays(example: Example, random: np.random.Generator) -> dict[str, object]:
    about, labels, pixel = example.about, example.labels_in_mm(), example.about["mm_per_pixel"]
    none, found = np.full(2, np.nan), list(bodies_of(labels).values())
    neck, back = "dens_tip" in labels.points, "L3" in labels.outlines
    size = np.array(example.arrays[LOSSY].shape[::-1]) * pixel
    axis = [labels.points.get(name, none) for name in ("dens_tip", "C2_anterior_inferior", "C2_posterior_inferior")]
    regions = np.array((np.average(axis, 0, (2, 1, 1)), labels.outlines["L3"].mean(0) if back else none))
    # Bodies beyond the last labelled one are not background.
    plate = found[-1][[6, 4]] if neck else found[0][[2, 0]] if back else np.array(((0, 1e4), (1, 1e4)))
    outward = (plate[1] - plate[0]) @ ((0, 1), (-1, 0))
    outlines = [labels.outlines.get(name) for name in OUTLINES]
    can_cut = about["kind"] in ("labelled", "self-labelled") and can_be_cut(labels)
    return {
        "pixel": pixel,
        "size": size,
        "points": [labels.points.get(name, none) for name in POINTS],
        "outlines": [with_even_corners(outline) for outline in outlines],
        "masks_known": [o is not None or not neck for o in outlines],
        "bodies": [*found, *[[none] * 8] * _BODIES][:_BODIES],
        "last_plate": (plate.mean(0), outward / np.linalg.norm(outward)),
        "regions": regions,
        "middle": regions[0] if neck else regions[1] if back else size / 2,
        "cuts": [cut_outlines(labels, random) if can_cut else no_cuts() for _ in range(_CUTS)],
    }


class _Batches:
    def __init__(self, pack: Pack, device: torch.device) -> None:
        def tensor(values: object) -> Tensor:
            return torch.tensor(np.array(values, np.float32), device=device)

        random, kinds = np.random.default_rng(0), [e.about["kind"] for e in pack.examples]
        labels = [_label_arrays(example, random) for example in pack.examples]
        self._device = device
        self._labels = {name: tensor([one[name] for one in labels]) for name in labels[0]}
        self._weights = tensor([_SHARES[kind] / kinds.count(kind) for kind in kinds])
        self._pictures = stack_padded([e.arrays[LOSSY][None] for e in pack.examples], device)
        self._lettering = stack_padded([lettering(_SIZE, random, 3)[None] for _ in range(64)], device)
        self._clutter = stack_padded([clutter(_SIZE, random)[None] for _ in range(256)], device)

    def __call__(self, count: int) -> Batch:
        dice = Dice(count, self._device)
        chosen = dice.pick(self._weights)
        labels = {name: values[chosen] for name, values in self._labels.items()}
        afar = dice.chance(_FROM_AFAR)
        steps = torch.where(afar, dice.factor(0.45, 1.9), maps.CLOSE_MM * dice.factor(0.8, 1.25))
        axes, positions = _view(dice, labels["middle"], steps, afar)
        films, pixels = self._pictures[chosen] / 255, labels["pixel"][:, None, None, None]
        low = labels["middle"] - dice.uniform(20, 100, 2) - 1e3 * dice.chance(0.8, 2)
        high = labels["middle"] + dice.uniform(25, 110, 2) + 1e3 * dice.chance(0.8, 2)
        low, high = (low.clamp_min(0)[:, None, None], high.minimum(labels["size"] - 0.5)[:, None, None])
        visible = ((positions >= low) & (positions <= high)).all(-1)[:, None].float()

        def read(at: Tensor) -> Tensor:
            return sample(films, at.clamp_min(0).minimum(labels["size"][:, None, None] - 1) / pixels)

        cuts = labels["cuts"][torch.arange(count, device=self._device), dice.below(_CUTS)]
        injury = injure(read, positions, cuts, labels["points"][:, 0], dice)
        pictures = torch.where(afar[:, None, None, None], sample_smoothly(films, positions / pixels), injury.pictures)
        negative = dice.chance(0.15) & afar
        pictures = self._as_another_film(dice, pictures, positions - labels["middle"][:, None, None])
        pictures = torch.where(negative[:, None, None, None], 1 - pictures, pictures)
        frame = dice.uniform(0, 1, 1, 1, 1) * dice.chance(0.15, 1, 1, 1)
        pictures = torch.lerp(frame.expand_as(pictures), pictures, visible)
        seen = at_outputs(visible.permute(0, 2, 3, 1)).permute(0, 3, 1, 2)
        return {
            "inputs": with_local_contrast(pictures),
            "close": (~afar).float()[:, None, None, None],
            **_close_targets(labels, positions, injury, axes, steps, seen),
            **_pose_targets(labels["regions"], positions, axes, steps, negative),
        }

    def _as_another_film(self, dice: Dice, pictures: Tensor, around_middle: Tensor) -> Tensor:
        """Cephalograms have no shoulders, collars or implants, and a flat grey curve."""
        each = (1, 1, 1)
        x, y = around_middle[:, None].unbind(-1)
        below = y - dice.uniform(45, 110, *each) + x * dice.uniform(-0.2, 0.8, *each)
        below = below + dice.smooth_field(1, 4, _SIZE) * 4
        shoulder = (below / dice.uniform(2, 14, *each)).sigmoid() * dice.uniform(0.15, 0.7, *each)
        pictures = torch.lerp(pictures, torch.ones_like(pictures), shoulder * dice.chance(0.5, *each))
        things = self._clutter[dice.below(len(self._clutter))] / 255 * dice.chance(0.3, *each)
        text = self._lettering[dice.below(len(self._lettering))] / 255 * dice.chance(0.2, *each)
        pictures = torch.lerp(pictures, torch.ones_like(pictures), things)
        return vary_appearance(pictures, dice, grain=0.12, glare=1.1).maximum(text)


def _view(dice: Dice, middles: Tensor, steps: Tensor, afar: Tensor) -> tuple[Tensor, Tensor]:
    stretch = dice.factor(0.9, 1.11, 2)
    stretch[:, 0] *= 1 - 2 * (dice.chance(0.5) & afar)
    angles = torch.where(afar, dice.uniform(-math.pi, math.pi), dice.normal() * 0.2)
    axes = turned_axes(angles, steps[:, None] * stretch)
    centres = middles + dice.uniform(-1, 1, 2) * steps[:, None] * 85
    centres[:, 1] += dice.uniform(0, 60) * dice.chance(0.35)
    centres[:, 0] -= 25 * dice.chance(0.25)
    positions = view_positions(centres, axes, _SIZE)
    # Flex or extend the neck: the further down, the more it is turned about its middle.
    x, y = (positions - middles[:, None, None]).unbind(-1)
    turn = dice.normal(1, 1) * 0.002 * y.clamp(0, 130)
    bend = torch.stack((-y * turn / 2, x.clamp(-60, 60) * turn), -1)
    warp = dice.smooth_field(2, 5, _SIZE) * dice.uniform(0, 1.8, 1, 1, 1)
    warp += dice.smooth_field(2, 14, _SIZE) * dice.uniform(0, 0.6, 1, 1, 1)
    return axes, positions + bend + warp.permute(0, 2, 3, 1)


def _into_view(axes: Tensor, vectors: Tensor) -> Tensor:
    """[batch, ..., 2] vectors on the film, in view pixels."""
    a, b, c, d = axes.view(-1, 4, *(1,) * (vectors.ndim - 2)).unbind(1)
    x, y = vectors.unbind(-1)
    return torch.stack((d * x - b * y, a * y - c * x), -1) / (a * d - b * c)[..., None]


def _close_targets(
    labels: Batch, positions: Tensor, injury: Injury, axes: Tensor, steps: Tensor, seen: Tensor
) -> Batch:
    parts = [at_outputs(at) for at in (injury.skull, injury.atlas, positions)]
    neck, sigmas, bodies = parts[-1], 4.5 * steps, labels["bodies"]
    points = labels["points"].tensor_split((len(SKULL_POINTS), len(SKULL_POINTS + ATLAS_POINTS)), 1)
    outlines = labels["outlines"].tensor_split((len(SKULL_OUTLINES), len(SKULL_OUTLINES) + 1), 1)
    named = torch.cat([spots(at, own, sigmas) for at, own in zip(parts, points, strict=True)], 1)
    depths = torch.cat([depth_inside(at, own) for at, own in zip(parts, outlines, strict=True)], 1)
    body_points = spots(neck, bodies.flatten(1, 2), sigmas).unflatten(1, (_BODIES, 8)).amax(1)
    centre, nearest = spots(neck, bodies.mean(2), 1.6 * sigmas).max(1)
    own_body = bodies.nan_to_num()[torch.arange(len(bodies), device=bodies.device)[:, None, None], nearest]
    offsets = _into_view(axes, own_body - neck[..., None, :]) / maps.OFFSET_UNIT
    plate, outward = labels["last_plate"][:, :, None, None].unbind(1)
    beyond = ((neck - plate) * outward).sum(-1)[:, None] > 2
    body_maps = torch.cat((body_points, centre[:, None]), 1) * seen
    return {
        "named": named * seen,
        "body_maps": body_maps,
        "bodies_known": (~beyond | (body_maps > 0.02) | (seen < 0.5)).float(),
        "offsets": offsets.flatten(3).permute(0, 3, 1, 2),
        "masks": (depths / (1.2 * steps[:, None, None, None])).sigmoid() * seen,
        "masks_known": labels["masks_known"][..., None, None],
    }


def _pose_targets(regions: Tensor, positions: Tensor, axes: Tensor, steps: Tensor, negative: Tensor) -> Batch:
    at = at_outputs(positions)
    directions = _into_view(axes, -torch.eye(2, device=axes.device).flip(0).expand(len(axes), 2, 2))
    directions = torch.nn.functional.normalize(directions, dim=-1).flatten(1)
    pose = torch.cat((directions, 3 * (steps[:, None] / maps.CLOSE_MM).log(), negative[:, None]), 1)
    return {
        "regions": spots(at, regions, 5 + 3 * steps),
        "pose": pose[..., None, None],
        "pose_weights": spots(at, regions, 10 + 4 * steps).amax(1, True),
    }


def _loss(outputs: Tensor, batch: Batch) -> Tensor:
    close, body_maps = batch["close"], slice(maps.BODY_POINTS.start, maps.BODY_CENTRE.stop)
    masks_known = (batch["masks_known"] * close).expand_as(batch["masks"])
    return (
        heat_loss(outputs[:, maps.NAMED], batch["named"], close * outputs.new_tensor(_POINT_WEIGHTS)[:, None, None])
        + 0.35 * heat_loss(outputs[:, body_maps], batch["body_maps"], batch["bodies_known"] * close)
        + 2 * weighted_error(outputs[:, maps.BODY_OFFSETS], batch["offsets"], batch["body_maps"][:, -1:] * close)
        + mask_loss(outputs[:, maps.MASKS], batch["masks"], masks_known, 30)
        + 0.05 * heat_loss(outputs[:, maps.REGIONS], batch["regions"], torch.ones_like(close))
        + 2 * weighted_error(outputs[:, maps.POSE], batch["pose"], batch["pose_weights"])
    )


RECIPE = Recipe(
    design={"architecture": "pyramid", "inputs": 2, "outputs": maps.COUNT, "width": 64},
    batches=_Batches,
    loss=_loss,
    steps=8000,
    batch_size=32,
    learning_rate=1.5e-3,
    model=MODEL,
)
RECIPES = {"pyramid": RECIPE}
