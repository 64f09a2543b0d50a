"""Following what was marked on the first frame through a dynamic series."""

import numpy as np
import torch
from scipy import ndimage

from radseg.core import progress
from radseg.exams.pelvic_mri import maps, marking
from radseg.exams.pelvic_mri.anatomy import PUBIC_BONE
from radseg.exams.pelvic_mri.flow import optical_flow
from radseg.exams.pelvic_mri.motion import GRID, Motion
from radseg.geometry.tracing import filled
from radseg.imaging.labelled import Labels
from radseg.inference.model import Model
from radseg.inference.picture import Picture, Window

_GRID_MM = 1.5
_AT_ONCE = 12  # frames
_SURE, _LOST_MM = 0.5, 12  # The network overrules the tracking when it is sure and this far off.
_OUTLIER = 0.04  # A change of grey that is more likely passing tissue than moving bone.


def follow(model: Model, frames: np.ndarray, window: Window, first: Labels) -> tuple[list[Labels], Motion]:
    """The labels of every later frame. The bones move as one, and the organs with the optical flow."""
    per_mm = window.axes / maps.VIEW_MM
    grid = Window(window.centre + per_mm @ (0, 15), per_mm * _GRID_MM, (GRID, GRID))
    greys, flows, seen = [Picture(model, frames[0]).views([grid], "border")[0]], [], []
    for start in range(1, len(frames), _AT_ONCE):
        progress.report(start / len(frames))
        picture = Picture(model, frames[start : start + _AT_ONCE])
        greys.append(picture.views([grid], "border")[0])
        flows.append(optical_flow(torch.cat((greys[-2][-1:], greys[-1]))))
        seen += marking.glance_at_organs(picture, window)
    bones = [grid.from_picture(loop) for name, loop in first.outlines.items() if name != "bladder"]
    inside = np.any([filled(bone, grid.size) for bone in bones], axis=0)
    turns = _bone_motion(torch.cat(greys).cpu().numpy(), inside)
    motion = Motion(grid.to_picture(np.zeros(2), 1), grid.axes, torch.cat(flows).cpu().numpy(), turns)
    tracks = {name: motion.carried(at, 0)[1:] for name, at in first.points.items() if name in maps.BONY_POINTS}
    tracks |= {name: _track(name, first, seen, motion, per_mm) for name in maps.ORGAN_POINTS if name in first.points}
    pubis = motion.carried(first.outlines[PUBIC_BONE], 0)[1:]
    return [
        Labels({name: track[step] for name, track in tracks.items()}, {PUBIC_BONE: outline})
        for step, outline in enumerate(pubis)
    ], motion


def _track(name: str, first: Labels, seen: list[marking.Glance], motion: Motion, per_mm: np.ndarray) -> np.ndarray:
    to_mm, track = np.linalg.inv(per_mm).T, []
    places = _trackers(name, first, to_mm)
    for step, glance in enumerate(seen):
        places = motion.followed(places, step, step + 1)
        point = places[(places @ to_mm)[:, 1].argmax()]
        found = glance.point(name, _SURE)
        if found and np.linalg.norm((found[0] - point) @ to_mm) > _LOST_MM:
            point, places = found[0], _trackers(name, glance.marking().labels, to_mm)
        track.append(point)
    return np.array(track)


def _trackers(name: str, labels: Labels, to_mm: np.ndarray) -> np.ndarray:
    """The bladder base is no bit of tissue, but whichever bit of the bladder's wall is lowest."""
    point = labels.points[name][None]
    wall = labels.outlines.get("bladder", point)[::4] if name == "bladder_base" else point
    return np.vstack((point, wall[((wall - point) @ to_mm)[:, 1] < 0]))


def _bone_motion(frames: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """Robust Gauss-Newton steps. Each frame is matched to the first, so that errors do not add up."""
    y, x = np.nonzero(ndimage.binary_dilation(inside))
    middle, wanted = complex(x.mean(), y.mean()), frames[0][y, x]
    arms = x + 1j * y - middle
    down, right = (slope[y, x] for slope in np.gradient(frames[0]))
    slopes = np.stack((right, down, arms.real * down - arms.imag * right))
    factor, centre, turns = 1 + 0j, middle, [(1 + 0j, 0j)]
    for frame in frames[1:]:
        for _ in range(25):
            at = centre + arms * factor
            error = wanted - ndimage.map_coordinates(frame, (at.imag, at.real), order=1, mode="nearest")
            weighed = slopes / (1 + (error / _OUTLIER) ** 2)
            *shift, turn = np.linalg.solve(weighed @ slopes.T + 1e-6 * np.eye(3), weighed @ error)
            factor, centre = factor * np.exp(1j * turn), centre + factor * complex(*shift)
            if np.hypot(*shift) + 50 * abs(turn) < 0.02:
                break
        turns.append((factor, centre - middle * factor))
    return np.array(turns)
