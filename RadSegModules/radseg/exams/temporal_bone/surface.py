"""The surface of a segmented labyrinth."""

from dataclasses import dataclass

import numpy as np

from radseg.exams.temporal_bone.frames import LABYRINTH
from radseg.imaging.grid import box_around, transform

_SMALLEST_PART = 20  # voxels


@dataclass(frozen=True, eq=False)
class Surface:
    places: np.ndarray  # The middle of each face between the inside and the outside.
    middles: dict[int, np.ndarray]  # Of the faces of each part that is there, by its class.

    @classmethod
    def of(cls, classes: np.ndarray, index_to_space: np.ndarray) -> "Surface":
        inside = (classes > 0) & (classes <= len(LABYRINTH))
        box, start = box_around(inside)
        own = np.pad(np.where(inside[box], classes[box], 0), 1)
        indices, owners = [], []
        for axis in range(3):
            following = np.roll(own, -1, axis)
            faces = (own > 0) != (following > 0)
            indices.append(np.argwhere(faces) + 0.5 * np.eye(3)[axis])
            owners.append(np.maximum(own, following)[faces])
        places = transform(index_to_space, np.concatenate(indices)[:, ::-1] + start - 1)
        parts = np.concatenate(owners)
        found = [part for part in np.unique(parts).tolist() if np.count_nonzero(own == part) > _SMALLEST_PART]
        return cls(places, {part: places[parts == part].mean(0) for part in found})
