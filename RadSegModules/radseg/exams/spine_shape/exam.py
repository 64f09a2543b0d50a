"""The exam as one value."""

from radseg.core.exam import Exam
from radseg.exams.lateral_film.protocol import MODEL
from radseg.exams.spine_shape.anatomy import FILM, LANDMARKS, NAME, STRUCTURES
from radseg.exams.spine_shape.measure import measure
from radseg.exams.spine_shape.sheets import complete_edit

EXAM = Exam(
    name=NAME,
    title="Vertebral shape",
    package="radseg.exams.spine_shape",
    modalities=("CR", "DX", "RF", "RG"),
    roles=(FILM,),
    structures=STRUCTURES,
    landmarks=LANDMARKS,
    to_place=tuple(LANDMARKS),
    measure=measure,
    classical={"shape-model": ()},
    model=MODEL,
    complete_edit=complete_edit,
)
