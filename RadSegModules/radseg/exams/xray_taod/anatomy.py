"""Names, colours and codes."""

from radseg.core.exam import Structure
from radseg.exams.lateral_film.protocol import CERVICAL_BODIES
from radseg.exams.lateral_film.vertebrae import VERTEBRAE, corner_hints

NAME = "xray-taod"
FILM = "film"
STRUCTURES = {
    **{level: VERTEBRAE[level] for level in ("C1", "C2", *CERVICAL_BODIES)},
    "hard_palate": Structure((0.95, 0.75, 0.55), "272673000", "Bone"),
    "basion": Structure((1.0, 0.45, 0.4), "31640002", "Occipital bone"),
    "opisthion": Structure((1.0, 0.6, 0.25), "31640002", "Occipital bone"),
}
# In the order in which manual mode asks for them: the dislocation measures come first.
TO_PLACE = {
    "basion": "The lowest tip of the clivus, at the front of the foramen magnum.",
    "dens_tip": "The top of the dens.",
    "C2_posterior_superior": "The back cortex of C2, at the base of the dens.",
    "C2_posterior_inferior": "The back corner of C2's lower endplate.",
    "opisthion": "The back rim of the foramen magnum, on the midline occipital bone.",
    "C1_anterior_arch": "The middle of the back cortex of C1's anterior arch.",
    "C1_posterior_arch": "The middle of the front cortex of C1's posterior arch.",
    "dens_anterior": "The front cortex of the dens, on the line between C1's arches.",
    "dens_posterior": "The back cortex of the dens, on the line between C1's arches.",
    "hard_palate": "The back edge of the hard palate.",
    "occiput_lowest": "The lowest point of the occipital curve.",
    "clivus_upper": "A point on the back of the clivus, about 10 mm above the basion.",
    "C2_anterior_inferior": "The front corner of C2's lower endplate.",
    "C2_anterior_superior": "The front cortex of C2, at the base of the dens.",
    **{name: hint for name, hint in corner_hints(["C7"]).items() if name != "C7_anterior_superior"},
}
LANDMARKS = {**corner_hints(CERVICAL_BODIES), "C2_spinolaminar": "The middle of C2's spinolaminar line.", **TO_PLACE}
