"""The points, outlines and vertebral bodies of a film, from close views of its spine."""

from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from radseg.errors import RadSegError
from radseg.exams.lateral_film import maps
from radseg.exams.lateral_film.locating import CERVICAL, Pose, locate
from radseg.exams.lateral_film.protocol import CERVICAL_BODIES, CORNERS, LUMBAR_BODIES, OUTLINES, POINTS, SACRUM_POINTS
from radseg.geometry.peaks import all_peaks, peak
from radseg.geometry.tracing import outline_of_map
from radseg.imaging.grid import lies_within
from radseg.imaging.labelled import Labels
from radseg.inference.model import Model
from radseg.inference.picture import Picture, Window, on_the_first
from radseg.networks.pyramid import STRIDE, Pyramid

_CELL_MM = maps.CLOSE_MM * STRIDE
_VARIATIONS = ((1.0, 0), (0.92, 5), (1.08, -5))  # Zoom and degrees.
_FOUND = 0.1
_RIVAL, _RIVAL_MM = 0.25, (4, 30)
_BODY_FOUND = 0.25
_WIDEST_DISC_MM = {CERVICAL: 9.0, "lumbar": 15.0}


@dataclass(frozen=True, eq=False)
class Marking:
    """`scatter` is how far the views disagree on a point, in an average neck's millimetres."""

    pose: Pose
    labels: Labels = field(default_factory=Labels)
    heat: dict[str, float] = field(default_factory=dict)
    scatter: dict[str, float] = field(default_factory=dict)
    outline_confidence: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class _Body:
    cells: np.ndarray
    heats: np.ndarray

    @property
    def top(self) -> np.ndarray:
        return np.asarray(self.cells[[0, 2]].mean(0))

    @property
    def bottom(self) -> np.ndarray:
        return np.asarray(self.cells[[4, 6]].mean(0))


def mark_film(model: Model, pixels: np.ndarray, pixel_size: np.ndarray, *, skull: bool = True) -> Marking | None:
    """None where no lateral neck or lumbar spine is seen. Without the `skull`, a neck's views are a third smaller."""
    if not isinstance(model.network, Pyramid):
        raise RadSegError("This model only outlines bones, so it serves only `radseg run xray-taod`.")
    picture = Picture(model, pixels)
    pose = locate(picture, pixel_size)
    if pose and pose.negative:
        picture = Picture(model, pixels, negative=True)
        pose = locate(picture, pixel_size)
    if pose is None:
        return None
    if pose.region == CERVICAL:
        lower_mm, size = (32, (448, 416)) if skull else (45, (384, 320))
        return _Closely(picture, pose, pose.window((0, lower_mm), maps.CLOSE_MM, size)).marking()
    return _lumbar_marking(picture, pose)


def _lumbar_marking(picture: Picture, pose: Pose) -> Marking:
    """Lumbar bodies look alike. So the sacrum tells which way the film faces, and the middle may be levels too high."""
    ways = (pose, replace(pose, axes=pose.axes * (-1, 1)))
    for lower_mm in (0, 60):
        windows = [way.window((0, lower_mm), maps.CLOSE_MM, (544, 320)) for way in ways]
        logits = picture.logits(windows)
        facing = int(logits[:, maps.SACRUM].amax((2, 3)).sigmoid().sum(1).argmax())
        best = _Closely(picture, ways[facing], windows[facing], logits[facing, None]).marking()
        if best.labels.points:
            break
    return best


class _Closely:
    def __init__(self, picture: Picture, pose: Pose, window: Window, seen: Tensor | None = None) -> None:
        """`seen` are the window's own logits, if they are known."""
        self._window = window
        windows = [self._window.varied(*variation) for variation in _VARIATIONS]
        logits = picture.logits(windows) if seen is None else torch.cat((seen, picture.logits(windows[1:])))
        self._picture, self._result = picture, Marking(pose)
        heats = torch.cat((logits[:, : maps.BODY_CENTRE.stop], logits[:, maps.MASKS]), 1)
        self._views = on_the_first(heats.sigmoid_(), windows)
        self._heat = self._views.mean(0)
        self._offsets = logits[0, maps.BODY_OFFSETS].cpu().numpy() * maps.OFFSET_UNIT / STRIDE

    def marking(self) -> Marking:
        neck = self._result.pose.region == CERVICAL
        cells = {}
        for channel, name in enumerate(POINTS):
            cell, height = peak(self._heat[channel])
            if (name in SACRUM_POINTS) != neck and height >= _FOUND and self._in_view(cell):
                cells[name] = cell
                self._result.labels.points[name] = self._window.to_picture(cell)
                self._rate(name, channel, cell, height)
                self._weigh_rival(name, channel, cell, height)
        plate = [cells.get(n) for n in (("C2_anterior_inferior", "C2_posterior_inferior") if neck else SACRUM_POINTS)]
        if seen := [corner for corner in plate if corner is not None]:
            self._count_bodies(np.mean(seen, axis=0), downward=neck)
        for channel, name in enumerate(OUTLINES if neck else (), maps.BODY_CENTRE.stop):
            self._outline(name, self._heat[channel], cells.get(name))
        return self._result

    def _in_view(self, cells: np.ndarray) -> bool:
        """A spot on the very edge is the tail of one that lies beyond it."""
        millimetre = np.linalg.norm(self._result.pose.axes[:, 0])
        return lies_within(self._window.to_picture(cells), self._picture.size, float(millimetre))

    def _rate(self, name: str, channel: int, cell: np.ndarray, height: float) -> None:
        each = np.array([peak(view[channel], cell)[0] for view in self._views])
        self._result.heat[name] = height
        self._result.scatter[name] = float(np.sqrt(each.var(0).sum()) * _CELL_MM)

    def _weigh_rival(self, name: str, channel: int, cell: np.ndarray, height: float) -> None:
        """In a dislocation the basion can show both where it is and where it should be."""
        rivals = [np.linalg.norm(other - cell) * _CELL_MM for other in all_peaks(self._heat[channel], _RIVAL * height)]
        furthest = float(max(rivals, default=0))
        if _RIVAL_MM[0] < furthest < _RIVAL_MM[1]:
            self._result.scatter[name] = max(self._result.scatter[name], furthest / 1.5)

    def _count_bodies(self, plate: np.ndarray, *, downward: bool) -> None:
        """Down from C2, or up from S1. The count stops at a gap, since a level would be a guess."""
        bodies = [self._body(cell) for cell in all_peaks(self._heat[maps.BODY_CENTRE.start], 0.15)]
        bodies = [b for b in bodies if b.heats.mean() >= _BODY_FOUND and self._in_view(b.cells)]
        for level in CERVICAL_BODIES if downward else LUMBAR_BODIES[::-1]:
            gaps = [np.linalg.norm((b.top if downward else b.bottom) - plate) * _CELL_MM for b in bodies]
            if not gaps or min(gaps) > _WIDEST_DISC_MM[self._result.pose.region]:
                return
            body = bodies.pop(int(np.argmin(gaps)))
            plate = body.bottom if downward else body.top
            self._result.labels.outlines[level] = self._window.to_picture(body.cells)
            self._result.outline_confidence[level] = float(body.heats.mean())
            for corner, n in CORNERS.items():
                self._rate(f"{level}_{corner}", maps.BODY_POINTS.start + n, body.cells[n], float(body.heats[n]))

    def _body(self, centre: np.ndarray) -> _Body:
        expected = centre + self._offsets[:, centre[1], centre[0]].reshape(8, 2)
        found = [peak(heat, cell, 1.5) for heat, cell in zip(self._heat[maps.BODY_POINTS], expected, strict=True)]
        cells, heats = (np.array(part) for part in zip(*found, strict=True))
        trust = (heats / 0.2).clip(0, 1)[:, None]
        return _Body(trust * cells + (1 - trust) * expected, heats)

    def _outline(self, name: str, probability: np.ndarray, own_point: np.ndarray | None) -> None:
        cells = outline_of_map(probability)
        if cells is not None and (name not in POINTS or own_point is not None):
            self._result.labels.outlines[name] = self._window.to_picture(cells)
            self._result.outline_confidence[name] = float(probability[probability > 0.5].mean())
