"""Names, colours and codes."""

from itertools import pairwise

from radseg.exams.lateral_film.protocol import CERVICAL_BODIES, LUMBAR_BODIES
from radseg.exams.lateral_film.vertebrae import VERTEBRAE, corner_hints

NAME, FILM = "spine-shape", "film"
BODIES = (*CERVICAL_BODIES, *LUMBAR_BODIES)
DISCS = [*pairwise(("C2", *CERVICAL_BODIES)), *pairwise((*LUMBAR_BODIES, "S1"))]
STRUCTURES = {level: VERTEBRAE[level] for level in ("C2", *BODIES)}
LANDMARKS = {
    name: hint
    for name, hint in corner_hints(("C2", *BODIES, "S1")).items()
    if not (name.startswith("C2") and "superior" in name) and not (name.startswith("S1") and "inferior" in name)
}
