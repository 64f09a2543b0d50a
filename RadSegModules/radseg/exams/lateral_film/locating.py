"""Where the spine is on a film, which way it faces and how large it is."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from radseg.exams.lateral_film import maps
from radseg.geometry.peaks import peak
from radseg.inference.picture import Picture, Window
from radseg.inference.views import Size

CERVICAL, LUMBAR = REGIONS = ("cervical", "lumbar")
_WHOLE, _CLOSE = (288, 288), {CERVICAL: (192, 192), LUMBAR: (256, 224)}
_LEAST_HEAT, _FAINTLY, _CLEARLY = 0.05, 0.3, 0.6
_GOOD_FIT, _CLEAR_FIT = 0.5, 0.7  # A validation neck that is seen the wrong way round stays under both.
_SETTLED = 0.03  # Of the size, or in radians.


@dataclass(frozen=True, eq=False)
class Pose:
    """`axes` are a millimetre backward and downward in an average neck, in pixels of the film."""

    region: str
    centre: np.ndarray
    axes: np.ndarray
    heat: float
    negative: bool
    fit: float  # How clearly the landmarks showed in the view that this pose was read from.

    def window(self, offset_mm: tuple[float, float], mm: float, size: Size) -> Window:
        return Window(self.centre + self.axes @ offset_mm, self.axes * mm, size)


def locate(picture: Picture, pixel_size: np.ndarray) -> Pose | None:
    """Looking again, upright and at one scale, makes the pose the same for every copy of a film."""
    square = np.diag(1 / pixel_size) * max(picture.size * pixel_size) / _WHOLE[0]
    whole = Window((picture.size - 1) / 2, square, _WHOLE)
    afar = _from_afar(picture, whole)
    if afar.heat < _LEAST_HEAT:
        return None
    size = np.sqrt(abs(np.linalg.det(afar.axes / square.diagonal()[:, None])))
    pose = _turned_rightly(picture, afar, Window(afar.centre, square * size * maps.CLOSE_MM, _CLOSE[afar.region]))
    for _ in range(2):
        before, pose = pose, _again(picture, pose)
        if np.abs(np.linalg.solve(before.axes, pose.axes) - np.eye(2)).max() < _SETTLED:
            break
    return pose


def _from_afar(picture: Picture, whole: Window) -> Pose:
    pose = _best_pose(picture, [whole])
    if pose.heat < _CLEARLY:
        pose = max(pose, _best_pose(picture, [whole.mirrored()]), key=lambda one: one.heat)
    if pose.heat < _FAINTLY:  # A whole-spine or a tightly cropped film.
        others = [_best_pose(picture, [whole.varied(zoom), whole.varied(zoom, 90)]) for zoom in (0.6, 1.7)]
        pose = max((pose, *others), key=lambda one: one.heat)
    return pose


def _turned_rightly(picture: Picture, afar: Pose, upright: Window) -> Pose:
    """From afar the direction is often wrong. Most films are upright, and nearly all lie along one of their edges."""
    ways = (upright, upright.mirrored())

    @cache
    def seen(way: Window, turn: int) -> Pose:
        return _best_pose(picture, [way.varied(1, turn)], afar)

    for way in ways if afar.region == CERVICAL else ():  # A lumbar spine fits well even upside down.
        if (pose := seen(way, 0)).fit >= _CLEAR_FIT:
            return pose
    pose = _again(picture, afar)
    if pose.fit >= _GOOD_FIT:
        return pose
    tried = [seen(way, turn) for way in ways for turn in (0, 90, 180, 270)]
    return max((pose, *tried), key=lambda one: one.fit)


def _again(picture: Picture, pose: Pose) -> Pose:
    return _best_pose(picture, [pose.window((0, 0), maps.CLOSE_MM, _CLOSE[pose.region])], pose)


def _best_pose(picture: Picture, windows: list[Window], before: Pose | None = None) -> Pose:
    """Up close, a negative is never seen in training, so that is kept from `before`."""
    logits = picture.logits(windows)
    heats, poses = (logits[:, maps.REGIONS].sigmoid().cpu().numpy(), logits[:, maps.POSE].cpu().numpy())
    view, region = np.unravel_index(heats.argmax(), heats.shape)[:2]
    heat, window = heats[view, region], windows[view]
    cell, height = peak(heat)
    landmarks = logits[view, maps.BODY_POINTS if region else maps.ATLAS_AND_AXIS]
    fit = float(landmarks.amax((1, 2)).sigmoid().mean())
    weights = (heat - height / 2).clip(0) + 1e-12
    up_x, up_y, forward_x, forward_y, size, negative = (poses[view] * weights).sum((1, 2)) / weights.sum()
    side = np.sign(up_y * forward_x - up_x * forward_y) or 1
    down = -complex(up_x, up_y) - 1j * side * complex(forward_x, forward_y)
    down /= abs(down) or 1
    back = -1j * side * down
    in_view = np.array(((back.real, down.real), (back.imag, down.imag))) / (maps.CLOSE_MM * np.exp(size / 3))
    return Pose(
        REGIONS[region],
        window.to_picture(cell),
        window.axes @ in_view,
        height,
        before.negative if before else bool(negative > 0.5),
        fit,
    )
