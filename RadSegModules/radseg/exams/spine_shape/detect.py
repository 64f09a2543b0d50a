"""Outlining the bodies of a lateral neck or lumbar spine."""

from dataclasses import replace

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.from_labels import sheet_of
from radseg.exams.lateral_film.locating import CERVICAL
from radseg.exams.lateral_film.marking import mark_film
from radseg.exams.lateral_film.protocol import MODEL, bodies_of, with_corners
from radseg.exams.lateral_film.sheets import rated, scale_concerns, the_film
from radseg.exams.spine_shape import outlines
from radseg.exams.spine_shape.anatomy import FILM, LANDMARKS
from radseg.exams.spine_shape.sheets import body_sheet, greys
from radseg.imaging.labelled import Labels
from radseg.inference.model import Model, detect_with_model

_UNSURE_BODY = 0.4


def detect(case: Case) -> Annotation:
    return detect_with_model(MODEL, case, _detect)


def _detect(case: Case, model: Model) -> Annotation:
    image = case.image
    marking = mark_film(model, the_film(image), image.pixel_size, skull=False)
    bodies = bodies_of(marking.labels) if marking else {}
    if marking is None or len(bodies) < 2:
        return Annotation(concerns=("No lateral neck or lumbar spine was found. If this is one, click the corners.",))
    points = {name: at for name, at in with_corners(marking.labels).points.items() if name in LANDMARKS}
    axis = {level: loop for level, loop in marking.labels.outlines.items() if level == "C2"}
    sheet = rated(sheet_of(image, Labels(points, axis)), image, marking)
    for level, eight in bodies.items():
        outline = outlines.on_the_cortex(outlines.through_points(eight * image.pixel_size @ (1, 1j)), greys(image))
        confidence = marking.outline_confidence[level]
        doubt = f"The outline of {level} is uncertain." if confidence < _UNSURE_BODY else None
        sheet = sheet.under(
            replace(body_sheet(image, level, outline, confidence=round(confidence, 3), doubt=doubt), points={})
        )
    concerns = scale_concerns(image, marking) if marking.pose.region == CERVICAL else ()
    return Annotation({View(FILM): sheet}, concerns)
