"""How the nerve network is trained."""

from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from radseg.exams.median_nerve.maps import ANY_NERVE, AT_WRIST, click_spots, network_inputs
from radseg.inference.views import enlarge, sample, sample_smoothly, view_positions
from radseg.training.augment import Dice, stack_padded, turned_axes, vary_appearance
from radseg.training.lettering import lettering
from radseg.training.losses import mask_loss
from radseg.training.pack import Example, Pack
from radseg.training.recipe import Batch, Recipe

_SIZE = (192, 256)
_SHARES = {"wrist": 0.74, "other_nerve": 0.12, "muscle": 0.04, "synthetic": 0.10}
_CLICKS = 32


class _Batches:
    def __init__(self, pack: Pack, device: torch.device) -> None:
        def each(values: list[object]) -> Tensor:
            return torch.tensor(np.array(values), dtype=torch.float32, device=device)

        examples, random = pack.examples, np.random.default_rng(0)
        kinds = [example.about["kind"] for example in examples]
        self._device = device
        self._weights = each([_SHARES[kind] / kinds.count(kind) for kind in kinds])
        self._pictures = stack_padded([e.arrays["picture"][None] for e in examples], device)
        self._masks = stack_padded([e.arrays["mask"][None] for e in examples], device)
        self._sizes = each([e.arrays["picture"].shape[::-1] for e in examples])
        self._at_wrist = each([e.about["at_wrist"] for e in examples])
        self._clicks = each([_possible_clicks(e, random) for e in examples])
        self._boxes = each([_nerve_box(e) for e in examples])
        self._tissue = stack_padded([_tissue(e) for e in examples if e.about["at_wrist"]], device)
        self._lettering = stack_padded([lettering(_SIZE, random)[None] for _ in range(64)], device)

    def __call__(self, count: int) -> Batch:
        dice = Dice(count, self._device)
        chosen = dice.pick(self._weights)
        sizes, boxes = self._sizes[chosen], self._boxes[chosen]
        zoom = torch.where(dice.chance(0.6), dice.factor(1.1, 2.1), dice.factor(0.8, 3.6))
        steps = zoom * sizes.amax(1) / 606
        positions = self._positions(dice, steps, boxes)
        positions = _spliced(dice, positions, boxes)
        visible = _visible_part(dice, positions, sizes, boxes)
        pictures = sample_smoothly(self._pictures[chosen] / 255, positions)
        masks = sample(self._masks[chosen].float(), positions) * visible
        pictures = self._framed(dice, pictures, visible, steps)

        clicks = self._clicks[chosen, dice.below(_CLICKS)]
        has_nerve = masks.sum((1, 2, 3)) > 20
        clicked = torch.where(has_nerve, dice.chance(0.3), dice.chance(0.1))
        clicks = clicks.masked_fill(~clicked[:, None], torch.nan)
        truth = masks.repeat(1, 2, 1, 1)
        truth[:, AT_WRIST] *= self._at_wrist[chosen, None, None]
        known = torch.ones_like(truth)
        known[:, AT_WRIST] *= ~clicked[:, None, None]
        # Other sites have coarser outlines, and often more than one nerve.
        known[:, ANY_NERVE] *= 0.4 + 0.6 * self._at_wrist[chosen, None, None]
        inputs = network_inputs(pictures, click_spots(positions, clicks, steps))
        return {"inputs": inputs, "truth": truth, "known": known}

    def _positions(self, dice: Dice, steps: Tensor, boxes: Tensor) -> Tensor:
        stretch = dice.factor(0.85, 1.18, 2)
        stretch[:, 0] *= 1 - 2 * dice.chance(0.5)
        axes = turned_axes(dice.normal() * 0.13, steps[:, None] * stretch)
        reach = torch.where(dice.chance(0.5, 1), 30, 95) * steps[:, None]
        centres = boxes.mean(1) + dice.uniform(-1, 1, 2) * reach
        centres[:, 0] += dice.normal() * 140 * dice.chance(0.15)
        centres[:, 1] += dice.uniform(0, 200) * dice.chance(0.15)
        warp = dice.smooth_field(2, 5, _SIZE) * dice.uniform(0, 4, 1, 1, 1)
        warp += dice.smooth_field(2, 12, _SIZE) * dice.uniform(0, 1.3, 1, 1, 1)
        bent = warp.permute(0, 2, 3, 1) * steps[:, None, None, None]
        return view_positions(centres, axes, _SIZE) + bent

    def _framed(self, dice: Dice, pictures: Tensor, visible: Tensor, steps: Tensor) -> Tensor:
        """Put more tissue or a scanner's frame around the visible part."""
        each = (1, 1, 1)
        axes = turned_axes(dice.normal() * 0.1, steps[:, None].expand(-1, 2))
        positions = view_positions(dice.uniform(0, 300, 2), axes, _SIZE)
        tissue = self._tissue[dice.below(len(self._tissue))] / 255
        tissue = sample(tissue, positions, "reflection") * dice.uniform(0.8, 2, *each)
        deeper = dice.chance(0.25, *each)
        pictures = vary_appearance(torch.lerp(tissue * deeper, pictures, visible), dice)
        frame = dice.uniform(0, 0.4, *each) * dice.chance(0.15, *each)
        pictures = torch.lerp(frame.expand_as(pictures), pictures, visible.maximum(deeper))
        text = self._lettering[dice.below(len(self._lettering))] / 255
        where = (1 - visible).maximum(dice.chance(0.2, *each)) * dice.chance(0.5, *each)
        return pictures.maximum(text * where)


def _spliced(dice: Dice, positions: Tensor, boxes: Tensor) -> Tensor:
    """Cut columns out: some of the nerve's for a rounder one, or all of them for a wrist without.

    Or show the nerve's columns twice, squeezed, for a bifid nerve, of which there are few.
    """
    x, y = positions.unbind(-1)
    left, right = (boxes[:, side, 0, None, None] for side in (0, 1))
    width, kind = right - left + 1, dice.uniform(0, 1, 1, 1)
    stretch = dice.factor(0.7, 1.9, 1, 1)
    reshaped = x + (x - (left + right) / 2).clamp(-width / 2 / stretch, width / 2 / stretch) * (stretch - 1)
    without = x + (x > left - 6) * (width + 12)
    share, gap = dice.uniform(0.4, 0.8, 1, 1), dice.uniform(2, 10, 1, 1)
    first, second = share * width, (1.2 - share) * width
    middle = left + first + gap
    bifid = x + (x - left).clamp_min(0).minimum(first) * (width / first - 1)
    after = left + (x - middle - gap)
    after = after + (after - left).clamp_min(0).minimum(second) * (width / second - 1)
    bifid = torch.where(x < middle, bifid, after)
    x = torch.where(kind < 0.04, without, torch.where(kind < 0.11, bifid, torch.where(kind < 0.35, reshaped, x)))
    return torch.stack((x, y), -1)


def _visible_part(dice: Dice, positions: Tensor, sizes: Tensor, boxes: Tensor) -> Tensor:
    """A narrower or shallower field. Some leave the nerve out, so that "none" is learnt too."""
    low = (boxes[:, 0] - 8) * dice.uniform(0, 1, 2) * dice.chance(0.25, 2)
    high = sizes - (sizes - boxes[:, 1] - 8) * dice.uniform(0, 1, 2) * dice.chance(0.25, 2)
    cut, gap = dice.uniform(0, 1), dice.uniform(2, 40)
    low[:, 1] = torch.where(cut < 0.08, boxes[:, 1, 1] + gap, low[:, 1])
    low[:, 0] = torch.where((cut > 0.08) & (cut < 0.12), boxes[:, 1, 0] + gap, low[:, 0])
    high[:, 0] = torch.where((cut > 0.12) & (cut < 0.16), boxes[:, 0, 0] - gap, high[:, 0])
    inside = (positions >= low[:, None, None]) & (positions <= high[:, None, None] - 1)
    return inside.all(-1)[:, None].float()


def _nerve_box(example: Example) -> np.ndarray:
    mask = example.arrays["mask"]
    if not mask.any():
        return np.array([mask.shape[::-1]] * 2) * (0.5, 0.3)
    places = np.argwhere(mask)[:, ::-1]
    return np.array((places.min(0), places.max(0)))


def _possible_clicks(example: Example, random: np.random.Generator) -> np.ndarray:
    mask = example.arrays["mask"]
    inner = ndimage.binary_erosion(mask, iterations=3)
    return random.choice(np.argwhere(inner if inner.any() else ~mask)[:, ::-1], _CLICKS)


def _tissue(example: Example) -> np.ndarray:
    """A band of tendons from under the nerve."""
    top = int(_nerve_box(example)[1, 1]) + 8
    return example.arrays["picture"][None, top : top + 100, 40:440]


def _loss(outputs: Tensor, batch: Batch) -> Tensor:
    return mask_loss(enlarge(outputs, _SIZE), batch["truth"], batch["known"])


RECIPE = Recipe(
    design={"architecture": "pyramid", "inputs": 2, "outputs": 2, "width": 48, "dropout": 0.1},
    batches=_Batches,
    loss=_loss,
    steps=2500,
    batch_size=64,
    learning_rate=7e-4,
)
_SLIM = {"width": 32, "dropout": 0.0, "widths": [32, 64, 128, 96, 96]}
_PAPERS = {"inputs": 2, "outputs": 2, "widths": [16, 32, 64, 128, 256, 512]}  # Ando and Loh 2024.
RECIPES = {
    "pyramid": RECIPE,
    "slim": replace(RECIPE, design={**RECIPE.design, **_SLIM}, steps=9000, batch_size=16, learning_rate=3e-3),
    "unet": replace(RECIPE, design={"architecture": "unet", "transposed": True, **_PAPERS}, learning_rate=3e-3),
    "segnet": replace(RECIPE, design={"architecture": "segnet", **_PAPERS}, learning_rate=3e-3),
}
