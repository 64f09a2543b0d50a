"""The exam as one value."""

from radseg.core.exam import Exam
from radseg.core.options import choice, counting, position
from radseg.exams.pelvic_mri.anatomy import CLICKS, PCL_ENDS, ROLES, STRUCTURES, TO_PLACE
from radseg.exams.pelvic_mri.maps import MODEL
from radseg.exams.pelvic_mri.measure import measure
from radseg.exams.pelvic_mri.sagittal import cuts

EXAM = Exam(
    name=MODEL,
    title="Pelvic floor MRI",
    package="radseg.exams.pelvic_mri",
    modalities=("MR",),
    roles=ROLES,
    structures=STRUCTURES,
    landmarks=TO_PLACE,
    to_place=tuple(TO_PLACE),
    measure=measure,
    own_options=(
        choice("pcl_end", "where the pubococcygeal line ends; by default the last coccygeal joint", PCL_ENDS),
        *(position(name, f"{place}, for the texture method") for name, place in CLICKS.items()),
    ),
    image_options=(
        counting("slice", "the sagittal slice to mark, from 0"),
        counting("frame", "the frame of a loop to report, from 0"),
        counting("relaxed_frame", "the frame of a loop that is at rest, from 0"),
    ),
    classical={"texture": tuple(CLICKS)},
    cuts=cuts,
    whole_study=True,
)
