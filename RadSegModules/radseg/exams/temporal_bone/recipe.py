"""How the two networks are trained. CT is simulated anew for every patch."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from radseg.exams.temporal_bone import tissues
from radseg.exams.temporal_bone.frames import CLASSES, COARSE_MM, FINDER, FINE_MM, HEAT_BIAS, LABYRINTH, WINDOW_CENTRE
from radseg.exams.temporal_bone.inputs import network_inputs
from radseg.inference.views import enlarge, sample, view_positions
from radseg.networks.dsd_net import SUPERVISION
from radseg.training.augment import Dice, blur, stack_padded
from radseg.training.losses import class_loss, heat_loss, weighted_error
from radseg.training.pack import Example, Pack
from radseg.training.recipe import Batch, Recipe

_PATCH, _HEAD_PATCH = (64, 64, 64), (56, 64, 64)
_EACH = (1, 1, 1, 1)
_OSSICLES = slice(CLASSES.index("malleus"), CLASSES.index("incus") + 1)
_AQUEDUCT = slice(CLASSES.index("vestibular_aqueduct"), len(CLASSES))


class _Stack:
    """Volumes one above another, so that one call reads from any of them."""

    def __init__(self, volumes: list[np.ndarray], device: torch.device) -> None:
        stacked = stack_padded([one.reshape(-1, *one.shape[-3:]) for one in volumes], device)
        self.values, self._depth = stacked.transpose(0, 1).flatten(1, 2), stacked.shape[2]
        self.last = torch.tensor([one.shape[:-4:-1] for one in volumes], device=device) - 1

    def within(self, chosen: Tensor, index: Tensor) -> Tensor:
        x, y, z = index.clamp_min(0).minimum(self.last[chosen, None, None, None]).unbind(-1)
        return torch.stack((x, y, z + chosen[:, None, None, None] * self._depth), -1)

    def read(self, chosen: Tensor, index: Tensor) -> Tensor:
        return sample(self.values[None], self.within(chosen, index))

    def nearest(self, chosen: Tensor, index: Tensor) -> Tensor:
        x, y, z = self.within(chosen, index).round().long().unbind(-1)
        return self.values[0, z, y, x][:, None]


def _of_kind(pack: Pack, *kinds: str) -> list[Example]:
    return [example for example in pack.examples if example.about["kind"] in kinds]


class _EarPatches:
    def __init__(self, pack: Pack, device: torch.device) -> None:
        def tensor(values: object) -> Tensor:
            return torch.tensor(np.array(values, np.float32), device=device)

        ears = _of_kind(pack, "simulated", "real")
        real = [ear.about["kind"] == "real" for ear in ears]
        self._device, self._real = device, tensor(real)
        self._weights = tensor(
            [1.2 / sum(real) if one else 1 for one in real]
        )  # All real ears against each simulated one.
        self._tissues = _Stack([ear.arrays["tissues"] for ear in ears], device)
        blank = np.zeros(tissues.REAL_SHAPE)
        self._scans = _Stack([ear.arrays.get("ct", blank).astype(np.float32) for ear in ears], device)
        self._shapes = _Stack(list(_of_kind(pack, "shapes")[0].arrays["moves"].astype(np.float32)), device)
        self._middle, self._reach = tensor(WINDOW_CENTRE), tensor((10, 6, 9))
        self._canals = tensor((-2, 1.5, 1.5))
        self._stored_at, self._real_at = tensor(tissues.STORED[:3, 3]), tensor(tissues.REAL[:3, 3])
        self._codes = torch.arange(tissues.COUNT, device=device)[:, None, None, None]

    def __call__(self, count: int) -> Batch:
        dice = Dice(count, self._device)
        chosen = dice.pick(self._weights)
        real = self._real[chosen].view(-1, *_EACH)
        places = self._places(dice)
        codes = self._tissues.nearest(chosen, (places - self._stored_at) / tissues.STORED_MM)
        shares = _varied_in_thickness(dice, (codes == self._codes).float(), 1 - real)
        scanned = self._scans.read(chosen, (places - self._real_at) / tissues.REAL_MM)
        units = torch.lerp(_scanned(dice, _densities(dice, shares)), scanned, real)
        truth = shares[:, : len(CLASSES)].clone()
        truth[:, 0] += shares[:, len(CLASSES) :].sum(1)
        # A slab can end within the window.
        seen = places[:, None, ..., 2] > dice.uniform(-18, -7, *_EACH) - 99 * dice.chance(0.85, *_EACH)
        truth = torch.where(seen, truth, self._codes[: len(CLASSES)] == 0)
        return {"inputs": network_inputs(_on_another_scanner(dice, units)) * seen, "truth": truth}

    def _places(self, dice: Dice) -> Tensor:
        """Each patch has the shape of one of the meshes, and some random bending besides."""
        axes = dice.turn(dice.uniform(0.02, 0.15)) * (
            FINE_MM * dice.factor(0.88, 1.13, 1, 1) * dice.factor(0.94, 1.06, 1, 3)
        )
        centres = (self._middle + dice.uniform(-1, 1, 3) * self._reach) * dice.uniform(0.2, 1.3, 1)
        # The canals and ossicles are thin, and take the longest to learn.
        centres = torch.where(dice.chance(0.55, 1), self._canals + dice.uniform(-2.5, 2.5, 3), centres)
        coarse = tuple(side // 4 for side in _PATCH)
        index = (view_positions(centres, 4 * axes, coarse) - self._stored_at) / 2
        moves = self._shapes.read(dice.below(len(self._shapes.last)), index) * dice.uniform(-1.3, 1.3, *_EACH)
        moves += dice.smooth_field(3, 3, coarse) * dice.uniform(0, 0.7, *_EACH)
        moves += dice.smooth_field(3, 6, coarse) * dice.uniform(0, 0.25, *_EACH)
        return view_positions(centres, axes, _PATCH) + enlarge(moves, _PATCH).permute(0, 2, 3, 4, 1)


def _varied_in_thickness(dice: Dice, one_hot: Tensor, amount: Tensor) -> Tensor:
    """Thicker and thinner structures, so that the network must measure them and not remember them."""
    around = functional.pad(one_hot, (1,) * 6)
    for axis in (2, 3, 4):  # Three short sums are much quicker than one pooling.
        first, second, third = (around.narrow(axis, start, one_hot.shape[axis]) for start in range(3))
        around = first + second + third
    smooth = one_hot + 2 / 27 * around
    growth = dice.smooth_field(1, 3, _PATCH) * 0.3 + dice.uniform(-0.3, 0.8, *_EACH)
    smooth[:, 1 : len(LABYRINTH) + 1] *= (growth * amount).exp()
    smooth[:, _OSSICLES] *= (dice.uniform(-0.4, 0.8, *_EACH) * amount).exp()
    smooth[:, _AQUEDUCT] *= (dice.uniform(0, 1.5, *_EACH) * amount).exp()
    sharpened = smooth.square()
    return sharpened / sharpened.sum(1, True)


def _densities(dice: Dice, shares: Tensor) -> Tensor:
    def share(codes: int | slice) -> Tensor:
        return shares[:, codes, None] if isinstance(codes, int) else shares[:, codes].sum(1, True)

    capsule = dice.uniform(1500, 2500, *_EACH) * (1 + dice.smooth_field(1, 12, _PATCH) * dice.uniform(0, 0.1, *_EACH))
    patches = dice.smooth_field(1, 6, _PATCH) + 0.6 * dice.smooth_field(1, 17, _PATCH)
    bone = capsule * (dice.uniform(0.5, 0.95, *_EACH) + patches * dice.uniform(0, 0.25, *_EACH)).clamp(0.12, 1)
    flooded = (4 * (dice.smooth_field(1, 4, _PATCH) + dice.uniform(-4, 1.5, *_EACH))).sigmoid()
    soft = dice.uniform(0, 90, *_EACH)
    return (
        soft
        + share(tissues.CAPSULE) * (capsule - soft)
        + share(tissues.BONE) * (bone - soft)
        + share(_OSSICLES) * capsule * dice.uniform(0.6, 1.0, *_EACH)
        - share(tissues.AIR) * (1000 + soft) * (1 - flooded)
    )


def _scanned(dice: Dice, densities: Tensor) -> Tensor:
    """The scanner's blur, thicker across the slices; its sharpening; its grainy noise."""
    sigmas = dice.factor(0.5, 1.9, 1) * dice.factor(0.9, 1.1, 3)
    sigmas[:, 2] *= dice.factor(0.95, 1.7)
    grain = blur(dice.normal(1, *_PATCH), sigmas * dice.uniform(0.5, 1, 1))
    grain = grain / grain.std((1, 2, 3, 4), keepdim=True) * dice.factor(8, 160, *_EACH)
    blurred = blur(densities, sigmas, 6)
    edges = blurred - blur(blurred, sigmas * 1.2, 6)
    return blurred + edges * dice.uniform(-0.5, 1.3, *_EACH).clamp_min(0) + grain


def _on_another_scanner(dice: Dice, units: Tensor) -> Tensor:
    """Cone-beam values are not Hounsfield units, and drift across the field."""
    size = tuple(units.shape[2:])
    drift = dice.smooth_field(1, 3, size) * dice.uniform(0, 120, *_EACH) * dice.chance(0.4, *_EACH)
    units = torch.where(units > 0, units * dice.factor(0.65, 1.3, *_EACH), units * dice.factor(0.8, 1.1, *_EACH))
    units = units + drift + dice.normal(*_EACH) * 50
    return units.minimum(dice.uniform(1500, 6000, *_EACH))


class _HeadPatches:
    def __init__(self, pack: Pack, device: torch.device) -> None:
        heads = _of_kind(pack, "head", "block")
        self._device = device
        self._weights = torch.tensor([1 if h.about["kind"] == "head" else 0.25 for h in heads], device=device)
        self._heads = _Stack([head.arrays["ct"].astype(np.float32) for head in heads], device)
        # To the volume's indices. A missing ear lies far away.
        self._poses = torch.tensor([head.about["poses"] for head in heads], device=device)

    def __call__(self, count: int) -> Batch:
        dice, rows = Dice(count, self._device), torch.arange(count, device=self._device)
        chosen, mirrored = dice.pick(self._weights), dice.chance(0.5)
        poses, last = self._poses[chosen], self._heads.last[chosen]
        ears = poses[:, :, :3, 3]
        ear = ears[rows, dice.below(2)]
        ear = torch.where(ear < 1e3, ear, ears.amin(1))
        centres = torch.where(dice.chance(0.75, 1), ear + dice.uniform(-20, 20, 3), last * dice.uniform(0.1, 0.9, 3))
        turn = dice.turn(dice.uniform(0.1, 0.45))
        turn[:, :, 0] *= 1 - 2 * mirrored[:, None]
        axes = turn * dice.factor(0.88, 1.25, 1, 1) * dice.factor(0.9, 1.1, 1, 3)
        warp = (
            dice.smooth_field(3, 4, _HEAD_PATCH) * dice.uniform(0, 1.8, *_EACH)
            + dice.smooth_field(3, 12, _HEAD_PATCH) * 0.35
        )
        index = view_positions(centres, axes, _HEAD_PATCH) + warp.permute(0, 2, 3, 4, 1)
        units = self._heads.read(chosen, index)
        units = torch.lerp(units, blur(units, dice.factor(0.4, 1.0, 3), 2), dice.uniform(-1, 1, *_EACH))
        flooded = (dice.smooth_field(1, 5, _HEAD_PATCH) > 0.3) & dice.chance(0.3, *_EACH)
        units = torch.where(flooded & (blur(units, 0 * centres + 2.5) > -100), units.clamp_min(30), units)
        units = _on_another_scanner(dice, units + dice.normal(1, *_HEAD_PATCH) * dice.uniform(0, 60, *_EACH))

        # Slabs and targeted scans: a box around one ear, along the scanner's axes.
        along = ((index - ear[:, None, None, None]).flatten(1, 3) @ turn).view_as(index)
        low, high = (dice.uniform(5, 22, 1, 1, 1, 3) + 999 * dice.chance(0.6, 1, 1, 1, 3) for _ in range(2))
        seen = ((along > -low) & (along < high) & (index >= 0) & (index <= last[:, None, None, None])).all(-1)[:, None]
        cells = functional.avg_pool3d(index.permute(0, 4, 1, 2, 3), 2)
        distances = (cells[:, None] - ears[..., None, None, None]).square().sum(2)
        heat = (-distances / (2 * 2.2**2)).exp() * functional.avg_pool3d(seen.float(), 2)
        back_and_up = (turn.transpose(1, 2)[:, None] @ poses[:, :, :3, 1:3] * COARSE_MM).transpose(2, 3).flatten(2)
        left, right = back_and_up[..., None, None, None].unbind(1)
        nearest = torch.where(distances[:, :1] < distances[:, 1:], left, right)
        return {
            "inputs": network_inputs(units) * seen,
            "heat": torch.where(mirrored.view(-1, *_EACH), heat.flip(1), heat),
            "axes": nearest,
        }


def _finder_loss(outputs: Tensor, batch: Batch) -> Tensor:
    heat = batch["heat"]
    found = heat_loss(outputs[:, :2] + HEAT_BIAS, heat, torch.ones_like(heat))
    return 0.1 * found + 5 * weighted_error(outputs[:, 2:], batch["axes"], heat.amax(1, True))


def _deeply_supervised_loss(outputs: Tensor, batch: Batch) -> Tensor:
    levels = zip(SUPERVISION, outputs.split(len(CLASSES), 1), strict=True)
    return torch.stack([weight * class_loss(logits, batch["truth"]) for weight, logits in levels]).sum()


RECIPES = {
    "volume-unet": Recipe(
        design={"architecture": "volume-unet", "inputs": 1, "outputs": len(CLASSES), "widths": [32, 56, 80, 96]},
        batches=_EarPatches,
        loss=lambda outputs, batch: class_loss(outputs, batch["truth"]),
        steps=5000,
        batch_size=12,
        learning_rate=4e-3,
    ),
    "dsd-net": Recipe(
        design={"architecture": "dsd-net", "inputs": 1, "outputs": len(CLASSES)},
        batches=_EarPatches,
        loss=_deeply_supervised_loss,
        steps=5000,
        batch_size=4,
        learning_rate=5e-3,
    ),
    "finder": Recipe(
        design={"architecture": "volume-unet", "inputs": 1, "outputs": 8, "widths": [16, 32, 48], "unfold": False},
        batches=_HeadPatches,
        loss=_finder_loss,
        steps=3000,
        batch_size=12,
        learning_rate=5e-3,
        model=FINDER,
    ),
}
