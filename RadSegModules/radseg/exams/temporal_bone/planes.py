"""The planes that radiologists read an ear in."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from radseg.core.annotation import Mask, Sheet
from radseg.exams.temporal_bone.frames import SIDES
from radseg.geometry.fitting import plane_normal
from radseg.imaging.grid import transform

_UP, _LEFT, _BACK = np.array((0, 0, 1.0)), np.array((1.0, 0, 0)), np.array((0, 1.0, 0))


@dataclass(frozen=True, eq=False)
class Plane:
    centre: np.ndarray
    normal: np.ndarray

    @property
    def axes(self) -> tuple[np.ndarray, np.ndarray]:
        """Right and up on the screen: the head's top is up, or its front for an axial plane."""
        normal = self.normal / np.linalg.norm(self.normal)
        up = _UP if abs(normal[2]) < 0.9 else -_BACK
        up = up - up @ normal * normal
        right = np.cross(up, normal)
        return right * np.sign(right @ _LEFT or 1) / np.linalg.norm(right), up / np.linalg.norm(up)


@lru_cache(maxsize=32)
def plane_of(mask: Mask | None) -> Plane | None:
    """The least-squares plane of a canal's voxels, which lie evenly around its centreline."""
    if mask is None or mask.voxels.sum() < 10:
        return None
    places = transform(mask.index_to_lps, np.argwhere(mask.voxels)[:, ::-1])
    return Plane(places.mean(0), plane_normal(places))


def named_planes(sheet: Sheet) -> dict[tuple[str, str], Plane]:
    """By side and name."""
    planes = {}
    for side in SIDES:
        ends = [sheet.points.get(f"{side}_{name}") for name in ("round_window", "A_end", "B_start", "B_end")]
        if all(ends):
            window, far, first, second = (point.lps for point in ends if point)
            planes[side, "cochlear"] = Plane((first + second) / 2, np.cross(far - window, second - first))
        if canal := plane_of(sheet.masks.get(f"{side}_superior_canal")):
            planes[side, "Pöschl"] = canal
            planes[side, "Stenvers"] = Plane(canal.centre, np.cross(canal.normal, _UP))
    return {key: plane for key, plane in planes.items() if plane.normal.any()}
