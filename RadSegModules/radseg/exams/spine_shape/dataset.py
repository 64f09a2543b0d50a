"""The trials that the exam is evaluated on."""

from collections.abc import Iterator
from pathlib import Path

from radseg.core.annotation import Annotation, View
from radseg.core.case import Case
from radseg.core.from_labels import sheet_of
from radseg.exams.lateral_film.films import examples, read_films
from radseg.exams.lateral_film.protocol import bodies_of
from radseg.exams.spine_shape.anatomy import FILM, LANDMARKS
from radseg.exams.spine_shape.outlines import through_points
from radseg.exams.spine_shape.sheets import body_sheet
from radseg.imaging.image import Calibration, Image
from radseg.imaging.labelled import Labelled, Labels
from radseg.training.evaluation import Trial

__all__ = ["examples", "trials"]


def trials(data: Path, split: str) -> dict[str, Iterator[Trial]]:
    def of(source: str) -> Iterator[Trial]:
        return (trial_of(entry["name"], film) for entry, film in read_films(data, source, split) if entry["labels"])

    return {source: of(source) for source in ("cephalograms", "cervical", "lumbar")}


def trial_of(name: str, film: Labelled) -> Trial:
    image = Image.flat(film.picture, Calibration((film.mm_per_pixel,) * 2, "data set", "detector"))
    sheet = sheet_of(image, Labels({n: at for n, at in film.labels.points.items() if n in LANDMARKS}))
    for level, eight in bodies_of(film.labels).items():
        sheet = sheet.under(body_sheet(image, level, through_points(eight * film.mm_per_pixel @ (1, 1j))))
    return Trial(Case(name, {FILM: image}), Annotation({View(FILM): sheet}))
