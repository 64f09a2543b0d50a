"""Where the spine is on a film, which way it faces and how large it is."""

from dataclasses import dataclass

import numpy as np

from radseg.exams.lateral_film import maps
from radseg.geometry.peaks import peak
from radseg.inference.picture import Picture, Window
from radseg.inference.views import Size

CERVICAL, LUMBAR = REGIONS = ("cervical", "lumbar")
_WHOLE, _AGAIN = (288, 288), (256, 224)
_LEAST_HEAT = 0.1


@dataclass(frozen=True, eq=False)
class Pose:
    """`axes` are a millimetre backward and downward in an average neck, in pixels of the film."""

    region: str
    centre: np.ndarray
    axes: np.ndarray
    heat: float
    negative: bool

    def window(self, offset_mm: tuple[float, float], mm: float, size: Size) -> Window:
        return Window(self.centre + self.axes @ offset_mm, self.axes * mm, size)


def locate(picture: Picture, pixel_size: np.ndarray) -> Pose | None:
    """A second look, upright and at one scale, makes the pose the same for every copy of a film."""
    square = np.diag(1 / pixel_size) * max(picture.size * pixel_size) / _WHOLE[0]
    whole = Window((picture.size - 1) / 2, square, _WHOLE)
    pose = _best_pose(picture, [whole, Window(whole.centre, square * (-1, 1), _WHOLE)])
    if pose.heat < 0.3:  # A whole-spine or a tightly cropped film.
        others = [_best_pose(picture, [whole.varied(zoom, 0), whole.varied(zoom, 90)]) for zoom in (0.6, 1.7)]
        pose = max((pose, *others), key=lambda one: one.heat)
    for _ in range(2):
        if pose.heat < _LEAST_HEAT:
            return None
        pose = _best_pose(picture, [pose.window((0, 15), 0.8, _AGAIN)])
    return pose if pose.heat >= _LEAST_HEAT else None


def _best_pose(picture: Picture, windows: list[Window]) -> Pose:
    logits = picture.logits(windows)
    heats, poses = (logits[:, maps.REGIONS].sigmoid().cpu().numpy(), logits[:, maps.POSE].cpu().numpy())
    view, region = np.unravel_index(heats.argmax(), heats.shape)[:2]
    heat, window = heats[view, region], windows[view]
    cell, height = peak(heat)
    weights = (heat - height / 2).clip(0) + 1e-12
    up_x, up_y, forward_x, forward_y, size, negative = (poses[view] * weights).sum((1, 2)) / weights.sum()
    side = np.sign(up_y * forward_x - up_x * forward_y) or 1
    down = -complex(up_x, up_y) - 1j * side * complex(forward_x, forward_y)
    down /= abs(down) or 1
    back = -1j * side * down
    in_view = np.array(((back.real, down.real), (back.imag, down.imag))) / (maps.CLOSE_MM * np.exp(size / 3))
    return Pose(REGIONS[region], window.to_picture(cell), window.axes @ in_view, height, bool(negative > 0.5))
