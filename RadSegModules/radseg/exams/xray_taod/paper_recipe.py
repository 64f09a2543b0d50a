"""How the U-Nets of Shim et al. 2022 are trained: on whole films, with one map for each bone."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from radseg.exams.xray_taod.anatomy import STRUCTURES
from radseg.exams.xray_taod.paper_detect import SIDE, preprocessed
from radseg.geometry.tracing import filled
from radseg.training.augment import Dice
from radseg.training.losses import mask_loss
from radseg.training.pack import LOSSY, Example, Pack
from radseg.training.recipe import Batch, Recipe

_CROP = (320, 256)  # Most of a film is background, so most crops hold the neck.
_ON_THE_NECK = 0.8


def _bones(example: Example) -> np.ndarray:
    """One bit for each bone, since they overlap."""
    outlines, zoom = example.about["outlines"], SIDE / np.array(example.arrays[LOSSY].shape[::-1])
    bits = np.zeros((SIDE, SIDE), np.int16)
    for bit, name in enumerate(STRUCTURES):
        if name in outlines:
            bits[filled(np.add(outlines[name], 0.5) * zoom - 0.5, bits.shape)] |= 1 << bit
    return bits


class _Batches:
    def __init__(self, pack: Pack, device: torch.device) -> None:
        films = [example for example in pack.examples if example.about["kind"] in ("labelled", "self-labelled")]
        self._device, bones = device, [_bones(film) for film in films]
        self._pictures = torch.tensor(np.array([preprocessed(film.arrays[LOSSY]) for film in films]), device=device)
        self._bones, self._bits = (
            torch.tensor(np.array(bones), device=device),
            torch.arange(len(STRUCTURES), device=device),
        )
        self._necks = torch.tensor(np.array([np.argwhere(one).mean(0) for one in bones]), device=device).float()
        # A bone that has no outline is unlabelled, not absent.
        self._known = torch.tensor([[n in film.about["outlines"] for n in STRUCTURES] for film in films], device=device)
        self._weights = torch.tensor(
            [3.0 if film.about["kind"] == "labelled" else 1.0 for film in films], device=device
        )

    def __call__(self, count: int) -> Batch:
        dice, size = Dice(count, self._device), torch.tensor(_CROP, device=self._device)
        chosen = dice.pick(self._weights)
        on_the_neck = self._necks[chosen] + dice.uniform(-60, 60, 2)
        middles = torch.where(dice.chance(_ON_THE_NECK, 1), on_the_neck, dice.uniform(0, SIDE, 2))
        starts = (middles - size / 2).clamp_min(0).minimum(SIDE - size).long().tolist()
        boxes = [(n, slice(y, y + _CROP[0]), slice(x, x + _CROP[1])) for n, (y, x) in zip(chosen, starts, strict=True)]
        pictures, bones = (torch.stack([one[box] for box in boxes])[:, None] for one in (self._pictures, self._bones))
        return {
            "inputs": pictures,
            "truth": (bones & (1 << self._bits[:, None, None]).short()).bool().float(),
            "known": self._known[chosen, :, None, None].float(),
        }


def _loss(outputs: Tensor, batch: Batch) -> Tensor:
    truth = functional.avg_pool2d(batch["truth"], _CROP[0] // outputs.shape[2])
    return mask_loss(outputs, truth, batch["known"].expand_as(truth), 30)


RECIPES = {
    name: Recipe(
        design={"architecture": name, "inputs": 1, "outputs": len(STRUCTURES), "widths": [16, 32, 64, 128, 256]},
        batches=_Batches,
        loss=_loss,
        steps=20_000,
        batch_size=3,
        learning_rate=4e-3,
    )
    for name in ("unet", "attention-unet", "r2u-net", "ar2u-net")
}
