"""Labels for the cephalograms that have only the experts' points, from an earlier model."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from radseg.exams.lateral_film.marking import mark_film
from radseg.exams.lateral_film.protocol import CERVICAL_BODIES, MODEL, POINTS, SACRUM_POINTS
from radseg.geometry.contours import resampled
from radseg.imaging.labelled import Labelled, Labels
from radseg.inference.model import load_model

_LEAST_HEAT, _LEAST_BODY = 0.2, 0.45
_PALATE_ERROR_MM = 4
_KEPT_OUTLINES = ("C1", "C2")  # The skull's came out as blobs that stop short of their points.


def self_labelled(film: Labelled, teacher: Path) -> Iterator[Labelled]:
    """Nothing where the model is unsure, or far from the experts' palate point, which replaces its own."""
    with torch.inference_mode():
        marking = mark_film(load_model(MODEL, {"model": teacher}), film.picture, np.ones(2))
    if marking is None:
        return
    found, palate = marking.labels, film.labels.points["hard_palate"]
    sure = all(marking.heat.get(name, 0) > _LEAST_HEAT for name in POINTS if name not in SACRUM_POINTS)
    if not (sure and {*_KEPT_OUTLINES, "C3"} <= found.outlines.keys()):
        return
    correction = palate - found.points["hard_palate"]
    if np.linalg.norm(correction) * film.mm_per_pixel > _PALATE_ERROR_MM:
        return
    outlines = {name: resampled(found.outlines[name], 24) for name in _KEPT_OUTLINES}
    for level in CERVICAL_BODIES:
        if marking.outline_confidence.get(level, 0) < _LEAST_BODY and level != "C3":
            break
        outlines[level] = found.outlines[level]
    labels = Labels(found.points, outlines).moved(lambda at: at + correction, ["hard_palate"])
    yield Labelled(film.picture, film.mm_per_pixel, labels)
