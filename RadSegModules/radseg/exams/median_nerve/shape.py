"""The nerve's size and shape in one frame."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np

from radseg.core.annotation import Contour, Mark, Mask, Point, Sheet
from radseg.core.measurement import Drawing, Measurement, Reading
from radseg.exams.median_nerve.anatomy import NERVE, SECOND_BRANCH
from radseg.geometry.contours import area, perimeter, rectangle_axes
from radseg.imaging.grid import transform
from radseg.imaging.image import Image

NOT_FOUND = "The nerve was not found."
_UNITS = {"CSA": "mm2", "perimeter": "mm", "D1": "mm", "D2": "mm", "flattening_ratio": ""}
_AREA_ERROR = 0.10  # About the model's median error of area.
_SPECK = 0.03  # A smaller share of the area than this is no branch.
_READINGS: WeakKeyDictionary[Image, WeakKeyDictionary[Sheet, Reading]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class _Piece:
    loop: np.ndarray  # LPS
    solid_share: float = 1.0  # What is left of the enclosed area after its holes.


def read_frame(image: Image, sheet: Sheet) -> Reading:
    """Remembered for as long as the image lives, so an edit in a cine measures one frame anew."""
    known = _READINGS.setdefault(image, WeakKeyDictionary())
    if sheet not in known:
        nerve = sheet.contours.get(NERVE) or sheet.masks.get(NERVE)
        known[sheet] = _read(image, nerve, sheet.points)
    return known[sheet]


@lru_cache(maxsize=16)
def _pieces(nerve: Contour | Mask) -> list[_Piece]:
    if isinstance(nerve, Contour):
        return [_Piece(loop) for loop in nerve.loops]
    from radseg.geometry.tracing import pieces, smooth_outline, without_holes

    found = []
    for piece in pieces(nerve.voxels.max(0)):
        index = np.pad(smooth_outline(piece), ((0, 0), (0, 1)))
        index[:, 2] = (len(nerve.voxels) - 1) / 2
        solid_share = piece.sum() / without_holes(piece).sum()
        found.append(_Piece(transform(nerve.index_to_lps, index), float(solid_share)))
    return found


def _read(image: Image, nerve: Contour | Mask | None, placed: Mapping[str, Point]) -> Reading:
    pieces = _pieces(nerve) if nerve else []
    if nerve is None or not pieces:
        missing = {name: Measurement(None, unit, NOT_FOUND) for name, unit in _UNITS.items()}
        return Reading(missing, confident=False)
    loops = [image.to_plane(piece.loop) for piece in pieces]
    areas = [area(loop) * piece.solid_share for loop, piece in zip(loops, pieces, strict=True)]
    branches = [loop for loop, size in zip(loops, areas, strict=True) if size > _SPECK * sum(areas)]
    k = round(float(image.to_index(pieces[0].loop[0])[2]))
    base = Measurement(None, rests_on=(NERVE,), provisional=bool(nerve.doubt), edited=_edited(nerve))
    measurements = {
        "CSA": replace(base, value=sum(areas), unit="mm2", uncertainty=_AREA_ERROR * sum(areas)),
        "perimeter": replace(base, value=sum(map(perimeter, branches)), unit="mm"),
    }
    landmarks = {}
    for prefix, loop in zip(("", SECOND_BRANCH), branches, strict=False):
        lengths = []
        for diameter, line in zip(("D1", "D2"), rectangle_axes(loop), strict=True):
            names = (f"{prefix}{diameter}_start", f"{prefix}{diameter}_end")
            for name, lps in zip(names, image.from_plane(line, k), strict=True):
                derived = Point(lps, placed_by=nerve.placed_by, confidence=nerve.confidence)
                landmarks[name] = placed.get(name, derived)
            ends = np.array([landmarks[name].lps for name in names])
            lengths.append(float(np.linalg.norm(np.subtract(*image.to_plane(ends)))))
            measurements[prefix + diameter] = replace(
                base,
                value=lengths[-1],
                unit="mm",
                rests_on=names,
                drawings=(Drawing(ends, names),),
                edited=any(_edited(landmarks[name]) for name in names),
            )
        both = [measurements[prefix + diameter] for diameter in ("D1", "D2")]
        measurements[prefix + "flattening_ratio"] = replace(
            base,
            value=lengths[0] / lengths[1] if lengths[1] else None,
            reason=None if lengths[1] else "The ends of D2 coincide.",
            rests_on=both[0].rests_on + both[1].rests_on,
            edited=both[0].edited or both[1].edited,
        )
    if image.calibration is None:
        measurements = {name: found.without_a_scale() for name, found in measurements.items()}
    return Reading(measurements, landmarks, confident=not nerve.doubt, size=sum(areas))


def _edited(mark: Mark) -> bool:
    return mark.placed_by == "user"
