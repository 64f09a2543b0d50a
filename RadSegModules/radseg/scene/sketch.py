"""A vertebra's template in the scene, whose points the user drags into a query."""

from typing import Any

import numpy as np

from radseg.errors import RadSegError
from radseg.exams.spine_shape.outlines import through_points
from radseg.geometry.contours import as_pairs
from radseg.imaging.image import Image
from radseg.retrieval.shapes import TEMPLATE
from radseg.scene import markups
from radseg.scene.host import scene

_POINTS = 16


class Sketch:
    def __init__(self, image: Image) -> None:
        self._image = image
        self.node: Any = scene().AddNewNodeByClass(markups.OUTLINE_CLASS, "Sketch")
        self.node.CreateDefaultDisplayNodes()
        markups.style(self.node)
        extent = image.pixel_size * image.pixels.shape[:1:-1]
        places = extent / 2 + as_pairs(TEMPLATE[:: len(TEMPLATE) // _POINTS]) * extent.min() / 3
        markups.show_outline(self.node, image.from_plane(places))

    def outline(self) -> np.ndarray:
        points = [lps for _, lps in markups.placed_points(self.node)]
        if len(points) != _POINTS:
            raise RadSegError(f"The sketch needs its {_POINTS} points. Start a new one.")
        return through_points(self._image.to_plane(points) @ (1, 1j))
