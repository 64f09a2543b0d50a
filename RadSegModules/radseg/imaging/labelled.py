"""A 2D picture with named points and outlines, as data sets store them and 2D networks find them."""

import json
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image as Pillow


@dataclass(frozen=True, eq=False)
class Labels:
    """(x, y) in pixels of the picture."""

    points: dict[str, np.ndarray] = field(default_factory=dict)
    outlines: dict[str, np.ndarray] = field(default_factory=dict)

    def moved(self, move: Callable[[np.ndarray], np.ndarray], only: Collection[str] | None = None) -> "Labels":
        return Labels(
            *(
                {name: move(at) if only is None or name in only else at for name, at in kind.items()}
                for kind in (self.points, self.outlines)
            )
        )

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Labels":
        return cls(
            *({n: np.array(at, float) for n, at in stored[kind].items() if at} for kind in ("points", "outlines"))
        )

    @classmethod
    def read(cls, path: Path) -> "Labels":
        return cls.from_json(json.loads(path.read_text("utf-8")))


@dataclass(frozen=True, eq=False)
class Labelled:
    picture: np.ndarray
    mm_per_pixel: float
    labels: Labels = field(default_factory=Labels)

    def mirrored(self) -> "Labelled":
        last = self.picture.shape[1] - 1
        labels = self.labels.moved(lambda at: at * (-1, 1) + (last, 0))
        return Labelled(self.picture[:, ::-1], self.mm_per_pixel, labels)

    def transposed(self) -> "Labelled":
        return Labelled(self.picture.T, self.mm_per_pixel, self.labels.moved(lambda at: at[..., ::-1]))

    def resized(self, zoom: tuple[float, float]) -> "Labelled":
        before = np.array(self.picture.shape[::-1])
        after = (before * zoom).round().astype(int)
        picture = Pillow.fromarray(self.picture).resize(tuple(after), Pillow.Resampling.LANCZOS)
        labels = self.labels.moved(lambda at: (at + 0.5) * after / before - 0.5)
        return Labelled(np.array(picture), float(self.mm_per_pixel * before[1] / after[1]), labels)
