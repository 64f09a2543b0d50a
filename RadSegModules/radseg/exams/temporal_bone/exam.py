"""The exam as one value."""

from radseg.core.exam import Exam
from radseg.core.options import box_of_indices, number, position
from radseg.exams.temporal_bone.anatomy import HEAD, LANDMARKS, STRUCTURES
from radseg.exams.temporal_bone.frames import MODEL
from radseg.exams.temporal_bone.measure import measure
from radseg.exams.temporal_bone.showing import cuts, segment_grid

EXAM = Exam(
    name=MODEL,
    title="Temporal bone",
    package="radseg.exams.temporal_bone",
    modalities=("CT",),
    roles=(HEAD,),
    structures=STRUCTURES,
    landmarks=LANDMARKS,
    to_place=tuple(LANDMARKS),
    measure=measure,
    own_options=(number("electrode_length", "an electrode's length in mm, for its insertion angle", 5, 40, "mm"),),
    image_options=(position("seed", "the vestibule of one ear"), box_of_indices("region", "where to look for ears")),
    flat=False,
    segment_grid=segment_grid,
    cuts=cuts,
)
