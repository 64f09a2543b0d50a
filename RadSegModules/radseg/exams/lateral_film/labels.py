"""What is marked on a lateral spine film. The names follow the labelling protocol."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

MODEL = "xray-taod"
SKULL_POINTS = ("basion", "opisthion", "occiput_lowest", "hard_palate")
ATLAS_POINTS = ("C1_anterior_arch", "C1_posterior_arch")
AXIS_POINTS = (
    "dens_tip",
    "dens_anterior",
    "dens_posterior",
    "C2_posterior_superior",
    "C2_posterior_inferior",
    "C2_anterior_inferior",
    "C2_spinolaminar",
)
SACRUM_POINTS = ("S1_anterior_superior", "S1_posterior_superior")
POINTS = (*SKULL_POINTS, *ATLAS_POINTS, *AXIS_POINTS, *SACRUM_POINTS)
SKULL_OUTLINES = ("basion", "opisthion", "hard_palate")
OUTLINES = (*SKULL_OUTLINES, "C1", "C2")
CERVICAL_BODIES = ("C3", "C4", "C5", "C6", "C7")
LUMBAR_BODIES = ("L1", "L2", "L3", "L4", "L5")
# A body's outline has eight points. The middles of its sides lie between these.
CORNERS = {
    "anterior_superior": 0,
    "posterior_superior": 2,
    "posterior_inferior": 4,
    "anterior_inferior": 6,
}


@dataclass(frozen=True, eq=False)
class Labels:
    """(x, y) in pixels of the film."""

    points: dict[str, np.ndarray] = field(default_factory=dict)
    outlines: dict[str, np.ndarray] = field(default_factory=dict)

    @property
    def bodies(self) -> dict[str, np.ndarray]:
        """From the top down."""
        names = (*CERVICAL_BODIES, "T1", "T2", *LUMBAR_BODIES)
        return {name: self.outlines[name] for name in names if name in self.outlines}

    def moved(
        self, move: Callable[[np.ndarray], np.ndarray], only: tuple[str, ...] | None = None
    ) -> "Labels":
        return Labels(
            *(
                {
                    name: move(at) if only is None or name in only else at
                    for name, at in kind.items()
                }
                for kind in (self.points, self.outlines)
            )
        )

    def all_points(self) -> dict[str, np.ndarray]:
        corners = {
            f"{level}_{corner}": body[number]
            for level, body in self.bodies.items()
            for corner, number in CORNERS.items()
        }
        return corners | self.points

    @classmethod
    def read(cls, path: Path) -> "Labels":
        stored = json.loads(path.read_text("utf-8"))
        return cls(
            *(
                {n: np.array(at, float) for n, at in stored[kind].items() if at}
                for kind in ("points", "outlines")
            )
        )


@dataclass(frozen=True, eq=False)
class Film:
    picture: np.ndarray
    mm_per_pixel: float
    labels: Labels = field(default_factory=Labels)

    def mirrored(self) -> "Film":
        last = self.picture.shape[1] - 1
        return Film(
            self.picture[:, ::-1],
            self.mm_per_pixel,
            self.labels.moved(lambda at: at * (-1, 1) + (last, 0)),
        )
