"""A point that the user corrected in one frame, carried to the others."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from radseg.core.annotation import Point, Sheet
from radseg.exams.pelvic_mri.maps import BONY_POINTS, ORGAN_POINTS
from radseg.imaging.image import Image

if TYPE_CHECKING:
    from radseg.exams.pelvic_mri.motion import Motion


def corrected_points(image: Image, sheets: Sequence[Sheet], stored_motion: str) -> list[dict[str, Point]]:
    """Each frame follows its nearest correction: a bony point rigidly, an organ's by tracking."""
    frames = [dict(sheet.points) for sheet in sheets]
    for name in (*BONY_POINTS, *ORGAN_POINTS) if stored_motion else ():
        anchors = [n for n, points in enumerate(frames) if name in points and points[name].placed_by == "user"]
        nearest = np.abs(np.subtract.outer(range(len(frames)), anchors)).argmin(1) if anchors else ()
        for number, anchor in enumerate(anchors):
            own, point = np.flatnonzero(np.equal(nearest, number)), frames[anchor][name]
            *place, k = image.to_index(point.lps)
            places = _moved(
                _motion(stored_motion), name in BONY_POINTS, tuple(place), anchor, int(own[0]), int(own[-1])
            )
            for frame, at in places.items():
                if name in sheets[frame].removed:
                    continue
                # A tracked organ point is as much a proposal as the one that it replaces.
                like = point if name in BONY_POINTS else frames[frame].get(name, point)
                frames[frame][name] = replace(like, lps=image.to_lps((*at, k)))
    return frames


@lru_cache(maxsize=4)
def _motion(stored: str) -> "Motion":
    from radseg.exams.pelvic_mri.motion import Motion

    return Motion.from_json(json.loads(stored))


def _moved(
    motion: "Motion", bony: bool, place: tuple[float, ...], anchor: int, first: int, last: int
) -> dict[int, np.ndarray]:
    places = {anchor: np.array(place)}
    if bony:
        places = dict(enumerate(motion.carried(places[anchor], anchor)))
    for frame in () if bony else (*range(anchor + 1, last + 1), *range(anchor - 1, first - 1, -1)):
        previous = frame - 1 if frame > anchor else frame + 1
        places[frame] = motion.followed(places[previous], previous, frame)
    return {frame: at for frame, at in places.items() if first <= frame <= last and frame != anchor}
