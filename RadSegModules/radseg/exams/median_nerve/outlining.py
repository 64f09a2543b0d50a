"""Outlining the nerve in a frame: a coarse search, then a closer look at each candidate.

Positions are (x, y) in pixels of the frame.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import torch
from scipy import ndimage

from radseg.exams.median_nerve.maps import ANY_NERVE, AT_WRIST, click_spots, network_inputs
from radseg.geometry.tracing import pieces, without_holes
from radseg.imaging.grid import box_around
from radseg.inference.picture import Picture, Window, on_the_first
from radseg.inference.views import view_positions

_CLOSE_SIZE = (160, 224)
_SEARCH_WIDTHS = (320, 512)  # The second finds a nerve that is small in its picture.
_NERVE_SIDE = 35.0  # The root of a nerve's area in a close view, in view pixels.
_SMALLEST_BRANCH = 0.12  # Of the largest piece.
_SURROUNDINGS_WEIGHT = 0.25
_RIM, _NEARBY = 3, 15  # view pixels
SURE = 0.85
PLAUSIBLE = 0.5


@dataclass(frozen=True, eq=False)
class Outline:
    window: Window
    corner: np.ndarray  # Where `probability` starts, in pixels of the view.
    probability: np.ndarray  # 0 away from the nerve.
    confidence: float

    def to_frame(self, places: np.ndarray) -> np.ndarray:
        return self.window.to_picture(places + self.corner, 1)

    @property
    def area(self) -> float:
        return float((self.probability > 0.5).sum() * self.window.steps.prod())

    @cached_property
    def middle(self) -> np.ndarray:
        """On the grid of `probability`."""
        profiles = (self.probability.sum(0), self.probability.sum(1))
        return np.array([one @ np.arange(len(one)) / one.sum() for one in profiles])

    @property
    def centre(self) -> np.ndarray:
        return self.to_frame(self.middle)


class Outliner:
    """`aspect` is a pixel's width over its height. Only `look_at_each` is for a picture of several frames."""

    def __init__(self, picture: Picture, aspect: float, at_wrist: bool) -> None:
        self._picture, self._square = picture, np.array((1.0, aspect))
        self._channel = AT_WRIST if at_wrist else ANY_NERVE

    def search(self, zooms: tuple[float, ...], *, thorough: bool) -> list[Outline]:
        """Every plausible nerve, the likeliest first."""
        found: list[Outline] = []
        for width in _SEARCH_WIDTHS if thorough else _SEARCH_WIDTHS[:1]:
            for window, from_afar in self._candidates(width):
                outline = self._look(window, zooms)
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
        step = self._picture.size[0] / _SEARCH_WIDTHS[0]
        first = self._look(Window(click, np.diag(0.75 * step * self._square), _CLOSE_SIZE), (1.0,), click)
        if first is None:
            return None
        window = self._window_on(first.centre, first.area, step)
        unaided = self._look(window, zooms)
        if unaided and unaided.confidence >= SURE and _holds(unaided, click):
            return unaided
        # A click makes the model draw something, so only its unaided opinion is a confidence.
        return replace(self._look(window, zooms, click) or first, confidence=PLAUSIBLE)

    def look_at_each(
        self, window: Window, zooms: tuple[float, ...], click: np.ndarray | None = None
    ) -> list[Outline | None]:
        """For each frame, average several zooms and their mirror images. Their agreement is the confidence."""
        aim = None if click is None else window.from_picture(click)
        return [_outline_in(maps, window, aim) for maps in self._maps(window, zooms, click)]

    def _look(self, window: Window, zooms: tuple[float, ...], click: np.ndarray | None = None) -> Outline | None:
        return self.look_at_each(window, zooms, click)[0]

    def _candidates(self, width: int) -> list[tuple[Window, float]]:
        """Where to look closer, with the probability seen there in the whole frame."""
        extent = self._picture.size
        step = max(extent[0], 0.75 * extent[1] / self._square[1]) / width
        columns, rows = (np.ceil(extent / (step * self._square) / 32 + 0.5) * 32).astype(int).tolist()
        whole = Window((extent - 1) / 2, np.diag(step * self._square), (rows, columns))
        found = self._maps(whole, (1.0,), None)[0].mean(0)
        box, corner = box_around(found > 0.15)
        found, candidates = found[box], []
        blobs = sorted(pieces(found > 0.15), key=lambda blob: -found[blob].sum())[:2]
        for blob in (blob for blob in blobs if blob.sum() >= 30):
            peak = float(found[blob].max())
            centre = whole.to_picture(corner + np.argwhere(blob).mean(0)[::-1], 1)
            area = float((found[blob] > peak / 2).sum() * whole.steps.prod())
            candidates.append((self._window_on(centre, area, step), peak))
        return candidates

    def _window_on(self, centre: np.ndarray, area: float, search_step: float) -> Window:
        by_size = np.sqrt(area / self._square[1]) / _NERVE_SIDE
        # Halfway between the two guesses at the scale, since big nerves should still look big.
        return Window(centre, np.diag(np.sqrt(by_size * 0.78 * search_step) * self._square), _CLOSE_SIZE)

    def _maps(self, window: Window, zooms: tuple[float, ...], click: np.ndarray | None) -> np.ndarray:
        """The nerve's probability as [frame, view, rows, columns], on the window's grid. The first zoom is 1."""
        model = self._picture.model
        windows = [one for zoom in zooms for one in (window.varied(zoom), window.varied(zoom).mirrored())]
        pictures, spots, channel = self._picture.views(windows), None, self._channel
        if click is not None:
            axes = model.tensor([one.axes for one in windows])
            positions = view_positions(model.tensor([window.centre]), axes, window.size)
            spots, channel = click_spots(positions, model.tensor([click]), axes[:, 0, 0].abs()), ANY_NERVE
        logits = model(network_inputs(pictures.flatten(0, 1)[:, None], spots))[:, channel]
        aligned = on_the_first(logits.unflatten(0, (len(windows), -1)), windows, window.size, "border")
        return torch.from_numpy(aligned).sigmoid_().numpy().swapaxes(0, 1)


def _outline_in(maps: np.ndarray, window: Window, click: np.ndarray | None) -> Outline | None:
    """`click` is in pixels of the view."""
    mean = maps.mean(0)
    box, corner = box_around(mean > 0.5, _NEARBY)
    aim = (np.array(window.size[::-1]) - 1) / 2 if click is None else click
    mean, maps = mean[box], maps[:, *box]
    nerve = _nerve_in(mean, aim - corner, np.inf if click is None else 8)
    if nerve is None:
        return None
    each = maps * ndimage.maximum_filter(nerve, 2 * _NEARBY + 1)
    overlap = 2 * (each * nerve).sum((1, 2)) / (each.sum((1, 2)) + nerve.sum())
    box, start = box_around(nerve, _RIM + 1)
    nerve, mean = nerve[box], mean[box]
    rim = ndimage.maximum_filter(nerve, 2 * _RIM - 1)
    probability = np.where(nerve, mean.clip(0.501), mean.clip(0, 0.499) * rim)
    return Outline(window, corner + start, probability, float(overlap.mean()))


def _nerve_in(probability: np.ndarray, aim: np.ndarray, reach: float) -> np.ndarray | None:
    """The piece nearest the aim, if it is within reach, with its other branch if it has one."""
    parts = [part for part in pieces(probability > 0.5) if part.sum() >= 40]
    distances = [_distance(part, aim) for part in parts]
    if not parts or min(distances) > reach:
        return None
    nerve = parts[int(np.argmin(distances))]
    if len(parts) > 1:
        near = ndimage.distance_transform_edt(~nerve) < _NERVE_SIDE
        beside = [part for part in parts if (part & near).any()][:2]
        nerve = np.any([p for p in beside if p.sum() >= _SMALLEST_BRANCH * beside[0].sum()], axis=0)
    return without_holes(nerve)


def _distance(part: np.ndarray, place: np.ndarray) -> float:
    y, x = np.nonzero(part)
    return float(np.sqrt(((x - place[0]) ** 2 + (y - place[1]) ** 2).min()))


def _holds(outline: Outline, click: np.ndarray) -> bool:
    return _distance(outline.probability > 0.5, outline.window.from_picture(click) - outline.corner) < 2
