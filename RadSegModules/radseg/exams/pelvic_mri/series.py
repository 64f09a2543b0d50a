"""One series of a study: its points, its curves, and the frames that matter."""

from functools import cached_property

import numpy as np

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.measurement import Reading
from radseg.core.on_points import OnPoints
from radseg.errors import RadSegError
from radseg.exams.pelvic_mri.anatomy import PCL_ENDS, UNTAGGED
from radseg.exams.pelvic_mri.corrections import corrected_points
from radseg.exams.pelvic_mri.lines import JUNCTION, ORGANS, PUBIS, TOP, below, measure_lines
from radseg.exams.pelvic_mri.sagittal import sagittal
from radseg.geometry.lines import offset

_STARTS_STRAINED_MM = 10
_MOVES_MM = 3  # An untagged loop that moves less than this shows no effort.


class Series:
    def __init__(self, case: Case, annotation: Annotation, role: str) -> None:
        self._case, self._image, self.role = case, sagittal(case.images[role]), role
        self._pcl_end = case.hints.get("pcl_end", PCL_ENDS[0])
        sheets = [annotation[View(role, frame)] for frame in range(len(self._image.pixels))]
        self.points = corrected_points(self._image, sheets, annotation.facts.get(role, ""))
        self._planes = [OnPoints(self._image, points) for points in self.points]
        self._readings: dict[int, Reading] = {}
        self.manoeuvre = self._image.header.manoeuvre if role == UNTAGGED else role.rstrip("23")

    def reading(self, frame: int) -> Reading:
        if frame not in self._readings:
            self._readings[frame] = Reading(measure_lines(self._planes[frame], self._pcl_end), self.points[frame])
        return self._readings[frame]

    @cached_property
    def values(self) -> dict[str, dict[int, float]]:
        """What is graded, in each frame that has it, without the cost of a full reading."""
        lines = {"descent": (PUBIS, self._pcl_end), "below_H": (PUBIS, JUNCTION), "below_MPL": (TOP, PUBIS)}
        values: dict[str, dict[int, float]] = {}
        for frame, at in enumerate(plane.at for plane in self._planes):
            for kind, (start, end) in lines.items():
                down = below(at, start, end)
                for name in at.keys() & (*ORGANS, JUNCTION, "peritoneum_lowest") if down else ():
                    values.setdefault(f"{name}_{kind}", {})[frame] = offset(at[name], at[start], at[end], down or 1)
            if {PUBIS, JUNCTION} <= at.keys():
                values.setdefault("H", {})[frame] = abs(at[PUBIS] - at[JUNCTION])
        return values | {
            "M": values.get(f"{JUNCTION}_descent", {}),
            "enterocele": values.get("peritoneum_lowest_descent", {}),
        }

    @cached_property
    def curves(self) -> dict[str, dict[int, float]]:
        names = (f"{name}_descent" for name in (*ORGANS, JUNCTION))
        return {name: self.values[name] for name in names if len(self.values.get(name, ())) > 1}

    @property
    def shows_effort(self) -> bool:
        if self.manoeuvre is None:
            return bool(np.ptp(self._descent) > _MOVES_MM)
        return self.manoeuvre in ("strain", "evacuation")

    @cached_property
    def reported_frame(self) -> int:
        extreme = self._descent.argmin() if self.manoeuvre == "squeeze" else self._descent.argmax()
        return self._chosen("frame", 0 if self.manoeuvre == "rest" else int(extreme))

    @cached_property
    def rest_frame(self) -> int:
        """The first, unless the loop starts in mid-strain. The highest frame may be a squeeze."""
        descent = self._descent
        starts_strained = descent[0] > descent[-1] + _STARTS_STRAINED_MM
        return self._chosen("relaxed_frame", len(descent) - 1 if starts_strained else 0)

    @cached_property
    def _descent(self) -> np.ndarray:
        """The mean over the compartments that every frame has."""
        whole = [list(curve.values()) for curve in self.curves.values() if len(curve) == len(self.points)]
        return np.mean(whole, axis=0) if whole else np.zeros(len(self.points))

    def _chosen(self, hint: str, proposed: int) -> int:
        frame: int | None = self._case.hint(hint, self.role)
        if frame is not None and frame >= len(self.points):
            raise RadSegError(f"There is no frame {frame}: the frames are 0 to {len(self.points) - 1}.")
        return proposed if frame is None else frame
