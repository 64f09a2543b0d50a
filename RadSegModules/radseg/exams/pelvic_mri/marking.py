"""Finding the pelvis, its mid-sagittal slice, and the points on a slice."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from radseg.exams.pelvic_mri import maps
from radseg.geometry.peaks import peak
from radseg.geometry.tracing import outline_of_map, pieces
from radseg.imaging.grid import lies_within
from radseg.imaging.labelled import Labels
from radseg.inference.picture import Picture, Window, on_the_first

_CLOSE = (288, 256)
_USUAL_FIELD_MM = 280
_MIDDLE_FROM_PUBIS_MM = np.array((45, -35))
_PUBIC_ENDS = [maps.POINTS.index(name) for name in ("pubis_superior", "pubis_inferior")]
_FOUND = dict.fromkeys(maps.POINTS, 0.04) | {"promontory": 0.2, "cervix": 0.1}
_BASE_FROM_LUMEN = 4  # cells
PELVIS = 0.15  # The least mean heat of the pubis's ends.
_VARIATIONS = ((1.0, 0), (0.92, 6), (1.08, -6), (0.95, -4), (1.05, 4))  # Zoom and degrees.
_ORGANS_SIZE, _ORGANS_FROM_MIDDLE = (192, 192), (0, 48)  # view pixels


@dataclass(frozen=True, eq=False)
class Sighting:
    window: Window  # Upright, around the pelvis, at the network's scale.
    heat: float
    apparent_mm: float  # What a view pixel measures, going by the size of the anatomy.


@dataclass(frozen=True, eq=False)
class Marking:
    labels: Labels
    heat: dict[str, float]


def sight(picture: Picture, pixel_size: np.ndarray, *, scaled: bool, upright: bool) -> Sighting:
    """Without a scale or directions, each way that the picture could lie is tried."""
    mm = pixel_size if scaled else pixel_size * _USUAL_FIELD_MM / max(picture.size * pixel_size)
    side = int(np.clip(np.ceil(max(picture.size * mm) / maps.VIEW_MM / 32), 8, 16)) * 32
    step = max(maps.VIEW_MM, max(picture.size * mm) / side)
    ways = [Window((picture.size - 1) / 2, np.diag(step / mm * (facing, 1)), (side, side)) for facing in (1, -1)]
    best = _sighted(picture, ways[:1] if upright else ways, None if not scaled else step)
    for degrees in () if upright else (90, 180, 270):
        if best.heat < 2 * PELVIS:
            turned = _sighted(picture, [way.varied(1, degrees) for way in ways], None if not scaled else step)
            best = max((best, turned), key=lambda one: one.heat)
    return _sighted(picture, [best.window], maps.VIEW_MM if scaled else None)


def _sighted(picture: Picture, windows: list[Window], known_mm: float | None) -> Sighting:
    logits = picture.logits(windows)
    shares, scales = logits.sigmoid().cpu().numpy(), logits[:, maps.LOG_SCALE].cpu().numpy()
    heats = shares[:, _PUBIC_ENDS].max((2, 3)).mean(1)
    best = int(heats.argmax())
    window, bones = windows[best], _bones(shares[best])
    apparent = float(maps.VIEW_MM * np.exp((scales[best] * bones).sum() / bones.sum() / 3))
    per_mm = window.axes / (known_mm or apparent)
    pubis = window.to_picture(peak(shares[best, _PUBIC_ENDS[1]])[0])
    return Sighting(
        Window(pubis + per_mm @ _MIDDLE_FROM_PUBIS_MM, per_mm * maps.VIEW_MM, _CLOSE), float(heats[best]), apparent
    )


def _bones(shares: np.ndarray) -> np.ndarray:
    """The pubis and the sacrum, weighed alike."""
    bones = shares[maps.MASKS][:2] ** 2 + 1e-9
    return np.asarray((bones / (bones.sum((1, 2), keepdims=True) + 5)).sum(0))


def middle_slice(picture: Picture, ks: np.ndarray, window: Window, gap_mm: float) -> int:
    """Each slice says how far off the midline it lies. The answer is where those distances meet."""
    logits = picture.logits([window])
    shares = logits.sigmoid().cpu().numpy()
    bones = _bones(shares[shares[:, _PUBIC_ENDS].max((2, 3)).sum(1).argsort()[-3:]].mean(0))
    said = (logits[:, maps.OFF_MIDLINE].cpu().numpy() * bones).sum((1, 2)) * 10 / bones.sum()
    tried = np.arange(ks.min(), ks.max() + 1)
    expected = np.minimum(np.abs(ks - tried[:, None]) * gap_mm, 12)
    return int(tried[np.abs(expected - said.clip(0, 12)).sum(1).argmin()])


def mark(picture: Picture, window: Window) -> Marking:
    windows = [window.varied(*variation) for variation in _VARIATIONS]
    return Glance(picture, window, on_the_first(picture.logits(windows).sigmoid(), windows).mean(0)).marking()


def glance_at_organs(frames: Picture, window: Window) -> list["Glance"]:
    """One small view of each frame."""
    small = Window(window.centre + window.axes @ _ORGANS_FROM_MIDDLE, window.axes, _ORGANS_SIZE)
    return [Glance(frames, small, shares) for shares in frames.logits([small]).sigmoid().cpu().numpy()]


class Glance:
    """The network's maps of one window, read only as far as they are asked."""

    def __init__(self, picture: Picture, window: Window, shares: np.ndarray) -> None:
        self._window, self._shares, self._size = window, shares, picture.size

    def point(self, name: str, least_heat: float) -> tuple[np.ndarray, float] | None:
        heat = self._shares[maps.POINTS.index(name)]
        if heat.max() < least_heat:
            return None
        if name == "bladder_base":
            heat = heat * _near_the_bladder(self._shares[maps.MASKS][maps.OUTLINES.index("bladder")])
        cell, height = peak(heat)
        place, margin = self._window.to_picture(cell), 1.5 * float(np.linalg.norm(self._window.axes[:, 0]))
        # A spot on the very edge is the tail of one that lies beyond it.
        return (place, height) if height >= least_heat and lies_within(place, self._size, margin) else None

    def marking(self) -> Marking:
        marking = Marking(Labels(), {})
        for name in maps.POINTS:
            if found := self.point(name, _FOUND[name]):
                marking.labels.points[name], marking.heat[name] = found
        for name, probability in zip(maps.OUTLINES, self._shares[maps.MASKS], strict=True):
            outline = outline_of_map(probability)
            if outline is not None:
                marking.labels.outlines[name] = self._window.to_picture(outline)
                marking.heat[name] = float(probability[probability > 0.5].mean())
        if "bladder" in marking.labels.outlines and "bladder_base" not in marking.labels.points:
            wall = marking.labels.outlines["bladder"]
            marking.labels.points["bladder_base"] = wall[np.linalg.solve(self._window.axes, wall.T)[1].argmax()]
            marking.heat["bladder_base"] = _FOUND["bladder_base"]
        return marking


def _near_the_bladder(probability: np.ndarray) -> np.ndarray:
    """A loop of bowel that holds fluid has a lowest point too."""
    lumen = pieces(probability > 0.5)
    return ndimage.maximum_filter(lumen[0], 2 * _BASE_FROM_LUMEN + 1) if lumen else np.ones_like(probability)
