"""The exam as one value."""

from radseg.core.exam import Exam
from radseg.core.options import choice
from radseg.exams.xray_taod.anatomy import FILM, LANDMARKS, NAME, STRUCTURES, TO_PLACE
from radseg.exams.xray_taod.measure import measure

EXAM = Exam(
    name=NAME,
    title="Cranio-cervical X-ray",
    package="radseg.exams.xray_taod",
    modalities=("CR", "DX", "RF", "RG"),
    roles=(FILM,),
    structures=STRUCTURES,
    landmarks=LANDMARKS,
    to_place=tuple(TO_PLACE),
    measure=measure,
    own_options=(
        choice(
            "position",
            "how the patient was imaged; SVA needs an upright film",
            ("upright", "lying"),
            erect="upright",
            standing="upright",
            supine="lying",
        ),
        choice(
            "scale_plane",
            "where the scale holds: at the detector, or corrected to the patient",
            ("detector", "patient"),
        ),
    ),
)
