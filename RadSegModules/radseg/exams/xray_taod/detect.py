"""Marking a lateral neck."""

import numpy as np

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.from_labels import sheet_of
from radseg.exams.lateral_film.derived import add_derived_points, check_the_basion
from radseg.exams.lateral_film.locating import CERVICAL
from radseg.exams.lateral_film.marking import mark_film
from radseg.exams.lateral_film.protocol import AXIS_POINTS, MODEL, with_corners
from radseg.exams.lateral_film.sheets import rated, scale_concerns, the_film
from radseg.exams.xray_taod.anatomy import FILM
from radseg.exams.xray_taod.paper_detect import detect_by_masks
from radseg.inference.model import Model, detect_with_model
from radseg.networks.unets import UNet

_LOOKS_LIKE_AN_AXIS = 0.2


def detect(case: Case) -> Annotation:
    return detect_with_model(MODEL, case, _detect)


def _detect(case: Case, model: Model) -> Annotation:
    image = case.image
    if isinstance(model.network, UNet):
        return detect_by_masks(image, model)
    marking = mark_film(model, the_film(image), image.pixel_size)
    if (
        marking is None
        or marking.pose.region != CERVICAL
        or np.mean([marking.heat.get(name, 0) for name in AXIS_POINTS]) < _LOOKS_LIKE_AN_AXIS
    ):
        return Annotation(
            concerns=("No lateral view of the upper neck was found. If this is one, place the points by hand.",)
        )
    check_the_basion(marking)
    add_derived_points(marking)
    sheet = sheet_of(image, with_corners(marking.labels))
    return Annotation({View(FILM): rated(sheet, image, marking)}, scale_concerns(image, marking))
