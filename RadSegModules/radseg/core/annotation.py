"""Points, contours and masks in LPS, and who placed them."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from radseg.imaging.grid import box_around, corners_of, regridded, shifted, transform


class View(NamedTuple):
    """One frame of one of a case's images."""

    role: str
    frame: int = 0


@dataclass(frozen=True, eq=False, kw_only=True)
class Mark:
    placed_by: Literal["model", "user"] = "model"
    confidence: float | None = None
    doubt: str | None = None  # Why what rests on this is provisional.
    confirmed: bool = False


@dataclass(frozen=True, eq=False)
class Point(Mark):
    lps: np.ndarray
    spread: float = 0.0  # The expected error, in LPS units.


@dataclass(frozen=True, eq=False)
class Contour(Mark):
    """A mask's outline at finer than pixel precision: one [n, 3] loop for each piece."""

    loops: tuple[np.ndarray, ...]


@dataclass(frozen=True, eq=False)
class Mask(Mark):
    """Boolean [k, j, i] voxels on a grid of their own, which need not cover the image."""

    voxels: np.ndarray
    index_to_lps: np.ndarray

    @classmethod
    def empty(cls) -> "Mask":
        return cls(np.zeros((1, 1, 1), bool), np.eye(4), placed_by="user")

    def cropped(self) -> "Mask":
        box, start = box_around(self.voxels)
        return replace(self, voxels=self.voxels[box].copy(), index_to_lps=shifted(self.index_to_lps, start))

    def part_of(self, index_to_lps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The (i, j, k) start and the voxels of the box that holds this mask on another grid."""
        to_other = np.linalg.inv(index_to_lps) @ self.index_to_lps
        start = to_other[:3, 3].round().astype(int)
        if np.allclose(to_other, shifted(np.eye(4), start), atol=1e-3):
            return start, self.voxels
        reach = transform(to_other, corners_of(self.voxels.shape))
        start = np.floor(reach.min(0)).astype(int)
        shape = (np.ceil(reach.max(0)).astype(int) - start + 1)[::-1]
        return start, self.on_grid(shifted(index_to_lps, start), tuple(shape))

    def on_grid(self, index_to_lps: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """The nearest voxel's value for each voxel of another [k, j, i] grid."""
        reach = transform(np.linalg.inv(index_to_lps) @ self.index_to_lps, corners_of(self.voxels.shape))
        low = np.clip(np.floor(reach.min(0)), 0, shape[::-1]).astype(int)
        high = np.clip(np.ceil(reach.max(0)) + 1, 0, shape[::-1]).astype(int)
        result = np.zeros(shape, bool)
        part = result[low[2] : high[2], low[1] : high[1], low[0] : high[0]]
        if part.size:
            part[...] = regridded(
                self.voxels, self.index_to_lps, shifted(index_to_lps, low), part.shape, 0, "grid-constant"
            )
        return result

    @cached_property
    def volume(self) -> float:
        return float(np.count_nonzero(self.voxels) * abs(np.linalg.det(self.index_to_lps)))

    def covers_the_same_as(self, other: "Mask") -> bool:
        """Compared on this mask's grid."""
        if not (self.voxels.any() and other.voxels.any()):
            return bool(self.voxels.any() == other.voxels.any())
        start, voxels = other.part_of(self.index_to_lps)
        mine, theirs = self.cropped(), Mask(voxels, shifted(self.index_to_lps, start)).cropped()
        same_place = np.allclose(mine.index_to_lps, theirs.index_to_lps, atol=1e-4)
        return same_place and np.array_equal(mine.voxels, theirs.voxels)


M = TypeVar("M", bound=Mark)


@dataclass(frozen=True, eq=False)
class Sheet:
    """What is marked on one view, by name. In a sheet of edits, `removed` names deleted points."""

    points: Mapping[str, Point] = field(default_factory=dict)
    contours: Mapping[str, Contour] = field(default_factory=dict)
    masks: Mapping[str, Mask] = field(default_factory=dict)
    removed: frozenset[str] = frozenset()

    def marks(self) -> Iterator[tuple[str, Mark]]:
        for kind in (self.points, self.contours, self.masks):
            yield from kind.items()

    def __bool__(self) -> bool:
        return bool(self.points or self.contours or self.masks or self.removed)

    def without(self, name: str) -> "Sheet":
        def others(marks: Mapping[str, M]) -> dict[str, M]:
            return {other: mark for other, mark in marks.items() if other != name}

        return Sheet(others(self.points), others(self.contours), others(self.masks), self.removed - {name})

    def under(self, edits: "Sheet") -> "Sheet":
        points = {name: p for name, p in self.points.items() if name not in edits.removed}
        # A contour belongs to the mask that it was found with.
        contours = {name: c for name, c in self.contours.items() if name not in edits.masks}
        return Sheet(
            {**points, **edits.points},
            {**contours, **edits.contours},
            {**self.masks, **edits.masks},
            (self.removed | edits.removed) - set(edits.points),
        )

    def with_doubted_points(self, doubt: str) -> "Sheet":
        return replace(self, points={name: replace(point, doubt=doubt) for name, point in self.points.items()})

    def confirmations(self) -> "Sheet":
        """The edits by which a user accepts all that the model doubts here."""

        def accepted(marks: Mapping[str, M]) -> dict[str, M]:
            return {n: replace(m, doubt=None, confirmed=True) for n, m in marks.items() if m.doubt}

        return Sheet(accepted(self.points), accepted(self.contours), accepted(self.masks))


@dataclass(frozen=True, eq=False)
class Annotation:
    sheets: Mapping[View, Sheet] = field(default_factory=dict)
    concerns: tuple[str, ...] = ()  # About the image as a whole. Each asks for a review.
    notes: tuple[str, ...] = ()
    model: str | None = None  # The fingerprint of the weights.
    facts: Mapping[str, Any] = field(default_factory=dict)  # What else `measure` needs, as JSON.

    def __getitem__(self, view: View) -> Sheet:
        return self.sheets.get(view, _EMPTY)

    def under(self, edits: "Annotation") -> "Annotation":
        edited = {view: self[view].under(sheet) for view, sheet in edits.sheets.items()}
        return replace(self, sheets={**self.sheets, **edited})


_EMPTY = Sheet()
