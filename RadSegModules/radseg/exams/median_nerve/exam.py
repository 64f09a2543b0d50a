"""The exam as one value."""

from radseg.core.exam import Exam
from radseg.core.options import counting, position
from radseg.exams.median_nerve.anatomy import LANDMARKS, NAME, SITES, STRUCTURES
from radseg.exams.median_nerve.measure import measure

EXAM = Exam(
    name=NAME,
    title="Median nerve",
    package="radseg.exams.median_nerve",
    modalities=("US",),
    roles=SITES,
    structures=STRUCTURES,
    landmarks=LANDMARKS,
    measure=measure,
    image_options=(
        position("seed", "a point on the nerve"),
        counting("seed_frame", "the frame that the seed is in, from 0"),
        counting("frame", "the frame of a cine to report, from 0"),
    ),
)
