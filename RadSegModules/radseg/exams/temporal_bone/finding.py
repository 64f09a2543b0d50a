"""Where ears may be, from the whole scan at 2 mm."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from radseg.exams.temporal_bone.frames import COARSE_MM, HEAT_BIAS, SIDES, box
from radseg.exams.temporal_bone.inputs import network_inputs
from radseg.exams.temporal_bone.scan import Scan
from radseg.geometry.fitting import nearest_orthogonal
from radseg.imaging.grid import transform
from radseg.inference.model import Model

_LEAST_HEAT, _PER_SIDE = 0.03, 2


@dataclass(frozen=True, eq=False)
class Candidate:
    pose: np.ndarray
    heat: float


def candidates(scan: Scan, finder: Model, turn: np.ndarray, within: np.ndarray | None = None) -> list[Candidate]:
    """The likeliest first. `turn` is how the head is taken to lie; `within` gives LPS points to look among."""
    corners = (scan.corners if within is None else within) @ turn
    shape = tuple(int(n) for n in 8 * np.ceil(np.ptp(corners, axis=0)[::-1] / COARSE_MM / 8 + 1))
    grid = box((corners.min(0) + corners.max(0)) / 2, COARSE_MM, shape)
    grid[:3] = turn @ grid[:3]
    outputs = finder(network_inputs(scan.on(grid, shape)))[0]
    heats, axes = (outputs[:2] + HEAT_BIAS).sigmoid().cpu().numpy(), outputs[2:].cpu().numpy()
    found = []
    for side, heat in zip(SIDES, heats, strict=True):
        for cell, around in _peaks(heat):
            weights = heat[around] ** 2
            middle = np.array(ndimage.center_of_mass(weights)) + [part.start for part in around]
            back, up = ((axes[(slice(None), *around)] * weights).sum((1, 2, 3)) / weights.sum()).reshape(2, 3)
            medial = np.cross(back, up) * (-1 if side == "left" else 1)
            pose = np.eye(4)
            pose[:3, :3] = turn @ nearest_orthogonal(np.column_stack((medial, back, up)))
            pose[:3, 3] = transform(grid, 2 * middle[::-1] + 0.5)
            found.append(Candidate(pose, float(heat[cell])))
    return sorted(found, key=lambda one: -one.heat)


def other_ways_to_lie() -> list[np.ndarray]:
    """For a scan whose axes are not the patient's."""
    return [turn for turn in Rotation.create_group("O").as_matrix() if not np.allclose(turn, np.eye(3))]


def _peaks(heat: np.ndarray) -> Iterator[tuple[tuple[int, ...], tuple[slice, ...]]]:
    left = heat.copy()
    for _ in range(_PER_SIDE):
        cell = tuple(int(n) for n in np.unravel_index(left.argmax(), left.shape))
        if left[cell] < _LEAST_HEAT:
            return
        yield cell, tuple(slice(max(n - 2, 0), n + 3) for n in cell)
        left[tuple(slice(max(n - 4, 0), n + 5) for n in cell)] = 0
