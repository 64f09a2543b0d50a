"""What fine-tuning learns from: a user's slices, and synthetic ones so that little is forgotten."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch

from radseg.core.findings import Findings
from radseg.exams.pelvic_mri import maps, marking
from radseg.exams.pelvic_mri.sagittal import has_directions, marked_slice, sagittal
from radseg.exams.pelvic_mri.slices import PACKED_MM, kind_at, synthetic_examples
from radseg.imaging.grid import spacing_of
from radseg.imaging.labelled import Labels
from radseg.inference.model import load_model
from radseg.inference.picture import Picture
from radseg.training.from_findings import labels_of, upright, views_to_learn
from radseg.training.pack import Example

__all__ = ["examples_of", "synthetic_examples"]
_NEIGHBOURS_MM = 20


def examples_of(findings: Findings, model: Path) -> Iterator[Example]:
    """The sacrum and the bladder, which the user never sees, are outlined by the model."""
    for view in views_to_learn(findings):
        image = sagittal(findings.case.images[view.role])
        own, middle = labels_of(findings, view, image), marked_slice(image, findings.annotation[view])
        if not {"pubis_superior", "pubis_inferior", "bladder_base", "anorectal_junction"} <= own.points.keys():
            continue
        planes, gap = image.pixels[view.frame], float(spacing_of(image.index_to_lps)[2])
        with torch.inference_mode():
            picture = Picture(load_model(maps.MODEL, {"model": model}), planes[middle])
            seen = marking.sight(
                picture, image.pixel_size, scaled=bool(image.calibration), upright=has_directions(image)
            )
            outlines = marking.mark(picture, seen.window).labels.outlines
        labels, mm = Labels(own.points, outlines | own.outlines), maps.VIEW_MM / np.abs(seen.window.axes).sum(1)
        top, bottom, junction = (own.points[n] for n in ("pubis_superior", "pubis_inferior", "anorectal_junction"))
        for k in range(middle % (every := max(1, int(3 / gap))), len(planes), every):
            if (off := abs(k - middle) * gap) <= _NEIGHBOURS_MM:
                one = upright(planes[k], labels, mm, top - junction, bottom - top, PACKED_MM)
                yield Example.of(one, kind=kind_at(off, "men_t2"), off=off)
