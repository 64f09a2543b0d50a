"""Closing short gaps in a canal. Where a thin tube is blurred, no single voxel of it is more likely than not."""

import numpy as np
import torch
from scipy import ndimage

from radseg.exams.temporal_bone.frames import CANALS, CLASSES
from radseg.geometry.tracing import pieces
from radseg.imaging.grid import box_around

_ALLOWANCES = (1.0, 2.0, 3.0)  # In logits. At the last, the network still gives the canal one chance in twenty.
_SMALLEST_PIECE = 15


def bridge_canals(logits: torch.Tensor, classes: np.ndarray) -> None:
    """Changes both in place. A gap that the network is sure of stays, and is reported."""
    for number in map(CLASSES.index, CANALS):
        box, _ = box_around(classes == number, 6)
        own, background = (logits[channel][box].float().cpu().numpy() for channel in (number, 0))
        _bridge(own, background, classes[box], number)
        logits[number][box] = torch.from_numpy(own).to(logits)


def _bridge(own: np.ndarray, background: np.ndarray, classes: np.ndarray, number: int) -> None:
    canal = classes == number
    parts = [part for part in pieces(canal) if part.sum() >= _SMALLEST_PIECE]
    for allowance in _ALLOWANCES if len(parts) > 1 else ():
        regions = ndimage.label(canal | (classes == 0) & (own + allowance > background))[0]
        if len(joined := {regions[part][0] for part in parts}) == 1:
            tube = (regions == joined.pop()) & ~canal
            # Only the gaps are filled, so that the rest of the canal keeps its width.
            gaps = tube & ~ndimage.binary_dilation(canal, iterations=2)
            bridge = tube & ndimage.binary_dilation(gaps | _between(parts), iterations=2)
            own[bridge] += allowance + 1
            classes[bridge] = number
            return


def _between(parts: list[np.ndarray]) -> np.ndarray:
    return np.sum([ndimage.binary_dilation(part, iterations=2) for part in parts], axis=0) > 1
