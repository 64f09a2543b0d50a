"""How the pelvis network is trained. Lengths are in millimetres."""

import numpy as np
import torch
from torch import Tensor

from radseg.exams.pelvic_mri import maps
from radseg.inference.views import enlarge, sample_smoothly, view_positions, with_local_contrast
from radseg.training.augment import Dice, blur, stack_padded, turned_axes, vary_appearance
from radseg.training.losses import heat_loss, mask_loss, weighted_error
from radseg.training.pack import LOSSY, Example, Pack
from radseg.training.recipe import Batch, Recipe
from radseg.training.targets import at_outputs, depth_inside, spots, with_even_corners

_SIZE = (256, 256)
_SHARES = {"men_t2": 0.2, "women_t1": 0.22, "beside": 0.26, "aside": 0.14, "synthetic": 0.14, "other": 0.04}
_INFERRED = (*maps.COCCYGEAL_POINTS, "anorectal_junction")  # On the T1 series they cannot be seen.
_EACH = (1, 1, 1)
_FLOW_STEPS = 6


def _label_arrays(example: Example) -> dict[str, object]:
    about, labels = example.about, example.labels_in_mm()
    size = np.array(example.arrays[LOSSY].shape[::-1]) * about["mm_per_pixel"]
    trust = 0 if about["kind"] == "aside" else 0.6 if about["kind"] == "beside" else 1
    return {
        "pixel": about["mm_per_pixel"],
        "size": size,
        "off": min(about["off"], 20) / 10,
        "points": [labels.points.get(name, (np.nan, np.nan)) for name in maps.POINTS],
        "outlines": [with_even_corners(labels.outlines.get(name)) for name in maps.OUTLINES],
        "trust": [trust * (0.4 if about.get("inferred") and n in _INFERRED else 1) for n in maps.POINTS],
        "middle": labels.points["pubis_inferior"] + (40, -40) if labels.points else size / 2,
        "can_strain": about["kind"] not in ("synthetic", "other"),
    }


class _Batches:
    def __init__(self, pack: Pack, device: torch.device) -> None:
        kinds, labels = ([e.about["kind"] for e in pack.examples], list(map(_label_arrays, pack.examples)))
        self._device = device
        # Single slices cannot teach how far off the midline a slice lies, and must not unteach it.
        self._taught = torch.tensor(("aside" in kinds, True), device=device)[:, None, None]
        self._labels = {
            n: torch.tensor(np.array([one[n] for one in labels], np.float32), device=device) for n in labels[0]
        }
        # Most slices beside the midline are of the T1 series, which look least like a real study.
        weights = np.array([1 if e.about.get("inferred") else 3 for e in pack.examples], float)
        for kind in set(kinds):
            own = np.equal(kinds, kind)
            weights[own] *= _SHARES[kind] / weights[own].sum()
        self._weights = torch.tensor(weights, dtype=torch.float32, device=device)
        self._pictures = stack_padded([e.arrays[LOSSY][None] for e in pack.examples], device)

    def __call__(self, count: int) -> Batch:
        dice = Dice(count, self._device)
        chosen = dice.pick(self._weights)
        labels = {name: values[chosen] for name, values in self._labels.items()}
        steps = maps.VIEW_MM * torch.where(dice.chance(0.85), dice.factor(0.85, 1.18), dice.factor(0.6, 2.0))
        # Mirrored and turned views hold nothing, so that the right way up can be told by trying.
        mirrored, turned = dice.chance(0.04), dice.chance(0.03)
        stretch = dice.factor(0.88, 1.14, 2)
        stretch[:, 0] *= 1 - 2 * mirrored
        axes = turned_axes(dice.normal() * 0.17 + turned * dice.uniform(1.5, 4.8), steps[:, None] * stretch)
        positions = view_positions(labels["middle"] + dice.uniform(-45, 45, 2), axes, _SIZE)
        warp = dice.smooth_field(2, 5, _SIZE) * dice.uniform(0, 5, *_EACH) + dice.smooth_field(
            2, 12, _SIZE
        ) * dice.uniform(0, 1.5, *_EACH)
        positions = positions + warp.permute(0, 2, 3, 1)
        low = labels["middle"] - dice.uniform(45, 120, 2) - 1e3 * dice.chance(0.75, 2)
        high = labels["middle"] + dice.uniform(60, 130, 2) + 1e3 * dice.chance(0.8, 2)
        visible = ((positions > low[:, None, None]) & (positions < high[:, None, None])).all(-1)[:, None].float()
        positions = _strained(dice, positions, labels)
        pictures = sample_smoothly(self._pictures[chosen] / 255, positions / labels["pixel"].view(-1, *_EACH))
        cells = at_outputs(positions)
        depths = depth_inside(cells, labels["outlines"])
        pictures = _in_another_sequence(dice, pictures, enlarge(depths, _SIZE))
        there = at_outputs(visible.permute(0, 2, 3, 1)).permute(0, 3, 1, 2) * ~(mirrored | turned).view(-1, *_EACH)
        masks = (depths / steps.view(-1, *_EACH)).sigmoid() * there
        scale = 3 * (steps / maps.VIEW_MM).log()
        return {
            "inputs": with_local_contrast(pictures * visible),
            "heat": _round_spots(cells, labels["points"]) * there,
            "trust": labels["trust"][..., None, None],
            "masks": masks,
            "numbers": torch.stack((labels["off"], scale), 1)[..., None, None],
            "taught": self._taught,
        }


def _strained(dice: Dice, positions: Tensor, labels: Batch) -> Tensor:
    """Let the organs flow out between the pubis and the coccyx, since no real slice has a prolapse."""
    pubis, coccyx = (labels["points"][:, maps.POINTS.index(n)].nan_to_num() for n in ("pubis_inferior", "coccyx_tip"))
    heading = dice.normal() * 0.25
    down = torch.stack((heading.sin(), heading.cos()), 1)[:, None, None]
    stream = torch.lerp(pubis, coccyx, dice.uniform(0.25, 0.6, 1))[:, None, None]
    drop = (dice.uniform(-8, 75) * dice.chance(0.45) * labels["can_strain"])[:, None, None]
    width, start = dice.uniform(25, 60, 1, 1), at_outputs(positions)
    cells = start
    for _ in range(_FLOW_STEPS):
        x, y = (cells - stream).unbind(-1)
        clear = (-depth_inside(cells, labels["outlines"][:, :2]).amax(1) - 4).clamp_min(0)
        speed = (-0.5 * (x / width) ** 2 - 0.5 * (y.clamp_max(0) / 70) ** 2).exp() * (1 - (-clear / 14).exp())
        cells = cells - down * (drop * speed / _FLOW_STEPS)[..., None]
    return positions + enlarge((cells - start).permute(0, 3, 1, 2), _SIZE).permute(0, 2, 3, 1)


def _round_spots(cells: Tensor, points: Tensor) -> Tensor:
    """Straining stretches a spot, so it is drawn anew where its middle has gone."""
    stretched = spots(cells, points, cells.new_full((len(cells),), 3.0))
    grid = view_positions(
        cells.new_zeros(1, 2), torch.eye(2, device=cells.device)[None], (cells.shape[1], cells.shape[2])
    )
    middles = (stretched[..., None] * grid).sum((2, 3)) / stretched.sum((2, 3))[..., None].clamp_min(1e-6)
    return spots(grid, middles, cells.new_full((len(cells),), 1.2)) * (stretched.amax((2, 3), True) > 0.2)


def _in_another_sequence(dice: Dice, pictures: Tensor, depths: Tensor) -> Tensor:
    """Bright or dark urine, other greys for the tissues, and the coarse pixels of a fast sequence."""
    urine = (depths[:, 2:] - 0.5).sigmoid() * dice.chance(0.35, *_EACH)
    pictures = torch.lerp(pictures, dice.uniform(0.05, 1.5, *_EACH).clamp_max(1).expand_as(pictures), urine)
    knots = torch.linspace(0, 1, 6, device=pictures.device)[:, None, None]
    greys = knots + dice.normal(6, 1, 1) * dice.uniform(-0.1, 0.3, *_EACH).clamp_min(0) * (knots > 0)
    pictures = ((1 - 5 * (pictures - knots).abs()).clamp_min(0) * greys.clamp(0, 1)).sum(1, True)
    coarse = blur(pictures, dice.factor(0.6, 1.6, 1) * dice.factor(0.6, 1.6, 2))
    return vary_appearance(torch.where(dice.chance(0.3, *_EACH), coarse, pictures), dice, grain=0.2, glare=1.3)


def _loss(outputs: Tensor, batch: Batch) -> Tensor:
    masks, numbers = batch["masks"], torch.where(batch["taught"], outputs[:, maps.OFF_MIDLINE :], batch["numbers"])
    return (
        heat_loss(outputs[:, maps.HEAT], batch["heat"], batch["trust"])
        + 2 * mask_loss(outputs[:, maps.MASKS], masks, batch["trust"][:, :1].expand_as(masks))
        + 2 * weighted_error(numbers, batch["numbers"], masks[:, :2].amax(1, True))
    )


_RECIPE = Recipe(
    design={"architecture": "pyramid", "inputs": 2, "outputs": maps.COUNT, "width": 48, "dropout": 0.1},
    batches=_Batches,
    loss=_loss,
    steps=2500,
    batch_size=32,
    learning_rate=1e-3,
)
RECIPES = {"pyramid": _RECIPE}
