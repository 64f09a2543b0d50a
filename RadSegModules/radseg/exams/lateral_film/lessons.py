"""What fine-tuning learns from: a user's films, and synthetic ones so that little is forgotten."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from radseg.core.findings import Findings
from radseg.exams.lateral_film.films import LUMBAR_DEPTH_MM, PACKED_MM, synthetic_examples
from radseg.exams.lateral_film.marking import mark_film
from radseg.exams.lateral_film.protocol import (
    CERVICAL_BODIES,
    CORNERS,
    LUMBAR_BODIES,
    MODEL,
    OUTLINES,
    POINTS,
    SACRUM_POINTS,
)
from radseg.geometry.contours import resampled
from radseg.imaging.labelled import Labels
from radseg.inference.model import load_model
from radseg.training.from_findings import labels_of, upright
from radseg.training.pack import Example

__all__ = ["examples_of", "synthetic_examples"]
_NECK_DEPTH_MM = 16.0


def examples_of(findings: Findings, model: Path) -> Iterator[Example]:
    """What the exam does not mark, such as the skull for the shape search, is labelled by the model."""
    image, exam = findings.case.image, findings.exam
    own = labels_of(findings, findings.view(), image)
    bodies = {
        level: _eight_points(own, level) for level in (*CERVICAL_BODIES, *LUMBAR_BODIES) if _has_corners(own, level)
    }
    with torch.inference_mode():
        marking = mark_film(load_model(MODEL, {"model": model}), image.planes[0], image.pixel_size)
    seen = marking.labels if marking else Labels()
    points = {n: at for n, at in seen.points.items() if n not in exam.landmarks} | own.points
    outlines = {n: at for n, at in seen.outlines.items() if n not in exam.structures} | own.outlines
    neck = "C3" in bodies and {"dens_tip", "C2_anterior_inferior", "C2_posterior_inferior"} <= points.keys()
    if neck or "L3" in bodies:
        labels = Labels(
            {name: at for name, at in points.items() if name in (POINTS if neck else SACRUM_POINTS)},
            {name: resampled(at, 24) for name, at in outlines.items() if neck and name in OUTLINES} | bodies,
        )
        sides = np.array([(one[7] - one[3], one[5] - one[1]) for one in bodies.values()]) * image.pixel_size
        depth = np.linalg.norm(sides[:, 0], axis=1).mean()
        mm = image.pixel_size * (
            1 if neck and image.calibration else (_NECK_DEPTH_MM if neck else LUMBAR_DEPTH_MM) / depth
        )
        front, down = sides.sum(0)
        yield Example.of(
            upright(image.planes[0], labels, mm, front, down, PACKED_MM), kind="labelled" if neck else "lumbar"
        )


def _has_corners(labels: Labels, level: str) -> bool:
    return all(f"{level}_{corner}" in labels.points for corner in CORNERS)


def _eight_points(labels: Labels, level: str) -> np.ndarray:
    """The corners, and between them the outline's points that are nearest the sides' middles."""
    corners = np.array([labels.points[f"{level}_{corner}"] for corner in CORNERS])
    middles, outline = (corners + np.roll(corners, -1, 0)) / 2, resampled(labels.outlines.get(level, corners), 200)
    nearest = outline[np.linalg.norm(outline[:, None] - middles, axis=-1).argmin(0)]
    return np.stack((corners, nearest), 1).reshape(8, 2)
