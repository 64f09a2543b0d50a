"""Outlining the nerve in one frame: a coarse search, then a closer look at each candidate.

Positions are (x, y) in pixels of the frame.
"""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy import ndimage
from torch import Tensor

from radseg.exams.median_nerve.maps import ANY_NERVE, AT_WRIST, network_inputs
from radseg.geometry.tracing import pieces
from radseg.inference.model import Model
from radseg.inference.views import Size, enlarge, sample, sample_smoothly, view_positions

CLOSE_SIZE = (160, 224)
_SEARCH_WIDTHS = (320, 512)  # The second finds a nerve that is small in its picture.
_NERVE_SIDE = 35.0  # The root of a nerve's area in a close view, in view pixels.
_SMALLEST_BRANCH = 0.12  # Of the largest piece.
_SURROUNDINGS_WEIGHT = 0.25
SURE = 0.85
PLAUSIBLE = 0.5


@dataclass(frozen=True, eq=False)
class Window:
    centre: np.ndarray
    steps: np.ndarray  # Frame pixels per view pixel, across and down.

    def to_frame(self, positions: np.ndarray, size: Size = CLOSE_SIZE) -> np.ndarray:
        return np.asarray(self.centre + (positions - (np.array(size[::-1]) - 1) / 2) * self.steps)


@dataclass(frozen=True, eq=False)
class Outline:
    window: Window
    probability: np.ndarray  # On the window's grid, and 0 away from the nerve.
    confidence: float

    @property
    def area(self) -> float:
        return float((self.probability > 0.5).sum() * self.window.steps.prod())

    @property
    def centre(self) -> np.ndarray:
        return self.window.to_frame(np.array(ndimage.center_of_mass(self.probability))[::-1])


class Outliner:
    """`frame` is [1, 1, rows, columns], from 0 to 1. `aspect` is a pixel's width over its height."""

    def __init__(self, model: Model, frame: Tensor, aspect: float, at_wrist: bool) -> None:
        self._model, self._frame = model, frame
        self._square = np.array((1.0, aspect))
        self._channel = AT_WRIST if at_wrist else ANY_NERVE

    def search(self, zooms: tuple[float, ...]) -> list[Outline]:
        """Every plausible nerve, the likeliest first."""
        found: list[Outline] = []
        for width in _SEARCH_WIDTHS:
            for window, from_afar in self._candidates(width):
                outline = self.look(window, zooms)
                if outline and outline.confidence >= PLAUSIBLE:
                    # Up close a tendon can pass for the nerve; the surroundings tell them apart.
                    confidence = outline.confidence * from_afar**_SURROUNDINGS_WEIGHT
                    found.append(replace(outline, confidence=confidence))
            if any(outline.confidence >= SURE for outline in found):
                break
        distinct: list[Outline] = []
        for outline in sorted(found, key=lambda one: -one.confidence):
            if all(np.linalg.norm(outline.centre - o.centre) > o.area**0.5 for o in distinct):
                distinct.append(outline)
        return distinct

    def at_click(self, click: np.ndarray, zooms: tuple[float, ...]) -> Outline | None:
        """The nerve under a click. Without one there, the model is told where to look."""
        step = self._frame.shape[3] / _SEARCH_WIDTHS[0]
        first = self.look(Window(click, 0.75 * step * self._square), (1.0,), click)
        if first is None:
            return None
        window = self._window_on(first.centre, first.area, step)
        unaided = self.look(window, zooms)
        if unaided and unaided.confidence >= SURE and _holds(unaided, click):
            return unaided
        steered = self.look(window, zooms, click) or first
        # A click makes the model draw something, so only its unaided opinion is a confidence.
        return Outline(steered.window, steered.probability, PLAUSIBLE)

    def look(self, window: Window, zooms: tuple[float, ...], click: np.ndarray | None = None) -> Outline | None:
        """Average several zooms and their mirror images. Their agreement is the confidence."""
        maps = self._maps(window, CLOSE_SIZE, zooms, click)
        mean = maps.mean(0)
        nerve = _nerve_in(mean, window, click)
        if nerve is None:
            return None
        around = ndimage.binary_dilation(nerve, iterations=3)
        wide = ndimage.maximum_filter(nerve, 31)
        each = maps * wide
        overlap = 2 * each[:, nerve].sum(1) / (each.sum((1, 2)) + nerve.sum())
        probability = np.where(nerve, mean.clip(0.501), mean.clip(0, 0.499) * around)
        return Outline(window, probability, float(overlap.mean()))

    def _candidates(self, width: int) -> list[tuple[Window, float]]:
        """Where to look closer, with the probability seen there in the whole frame."""
        extent = np.array(self._frame.shape[:1:-1])
        step = max(extent[0], 0.75 * extent[1] / self._square[1]) / width
        columns, rows = (np.ceil(extent / (step * self._square) / 32 + 0.5) * 32).astype(int)
        whole = Window((extent - 1) / 2, step * self._square)
        found = self._maps(whole, (int(rows), int(columns)), (1.0,), None).mean(0)
        blobs = sorted(pieces(found > 0.15), key=lambda blob: -found[blob].sum())[:2]
        candidates = []
        for blob in (blob for blob in blobs if blob.sum() >= 30):
            peak = float(found[blob].max())
            centre = whole.to_frame(np.argwhere(blob).mean(0)[::-1], (rows, columns))
            area = float((found[blob] > peak / 2).sum() * whole.steps.prod())
            candidates.append((self._window_on(centre, area, step), peak))
        return candidates

    def _window_on(self, centre: np.ndarray, area: float, search_step: float) -> Window:
        by_size = np.sqrt(area / self._square[1]) / _NERVE_SIDE
        # Halfway between the two guesses at the scale, since big nerves should still look big.
        return Window(centre, np.sqrt(by_size * 0.78 * search_step) * self._square)

    def _maps(self, window: Window, size: Size, zooms: tuple[float, ...], click: np.ndarray | None) -> np.ndarray:
        """The nerve's probability in each view, on the window's grid."""
        tensor = self._model.tensor
        factors = np.array([(side * zoom, zoom) for zoom in zooms for side in (1, -1)])
        count, middle = len(factors), (np.array(size[::-1]) - 1) / 2
        axes = torch.diag_embed(tensor(factors * window.steps))
        positions = view_positions(tensor([window.centre] * count), axes, size)
        pictures = sample_smoothly(self._frame.expand(count, -1, -1, -1), positions)
        clicks = tensor([(np.nan, np.nan) if click is None else click] * count)
        inputs = network_inputs(pictures, positions, clicks, axes[:, 0, 0].abs())
        channel = self._channel if click is None else ANY_NERVE
        found = enlarge(self._model(inputs)[:, channel, None], size).sigmoid()
        back = view_positions(tensor([middle] * count), torch.diag_embed(tensor(1 / factors)), size)
        return sample(found, back)[:, 0].cpu().numpy()


def _nerve_in(probability: np.ndarray, window: Window, click: np.ndarray | None) -> np.ndarray | None:
    """The piece nearest the click or the middle, with its other branch if it has one."""
    parts = [part for part in pieces(probability > 0.5) if part.sum() >= 40]
    if not parts:
        return None
    aim = window.centre if click is None else click

    def distance(part: np.ndarray) -> float:
        places = window.to_frame(np.argwhere(part)[:, ::-1])
        return float(np.linalg.norm((places - aim) / window.steps, axis=1).min())

    nerve = min(parts, key=distance)
    if click is not None and distance(nerve) > 8:
        return None
    if len(parts) > 1:
        near = ndimage.distance_transform_edt(~nerve) < _NERVE_SIDE
        beside = [part for part in parts if (part & near).any()][:2]
        nerve = np.any([p for p in beside if p.sum() >= _SMALLEST_BRANCH * beside[0].sum()], axis=0)
    return np.asarray(ndimage.binary_fill_holes(nerve))


def _holds(outline: Outline, click: np.ndarray) -> bool:
    places = outline.window.to_frame(np.argwhere(outline.probability > 0.5)[:, ::-1])
    return bool(np.linalg.norm((places - click) / outline.window.steps, axis=1).min() < 2)
