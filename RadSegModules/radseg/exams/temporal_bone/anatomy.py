"""Names, colours and codes."""

from radseg.core.exam import Structure
from radseg.exams.temporal_bone.frames import SIDES

HEAD = "head"
_INNER_EAR, _BONE = ("22945000", "Inner ear"), ("272673000", "Bone")
PARTS = {
    "malleus": Structure((1.0, 0.55, 0.25), *_BONE),
    "incus": Structure((1.0, 0.85, 0.55), *_BONE),
    "cochlea": Structure((0.6, 0.75, 1.0), *_INNER_EAR),
    "cochlea_cavity": Structure((0.25, 0.45, 1.0), *_INNER_EAR),
    "vestibule": Structure((0.35, 0.9, 0.45), *_INNER_EAR),
    "superior_canal": Structure((1.0, 0.35, 0.35), *_INNER_EAR),
    "posterior_canal": Structure((0.75, 0.5, 1.0), *_INNER_EAR),
    "lateral_canal": Structure((0.3, 0.95, 0.9), *_INNER_EAR),
    "common_crus": Structure((1.0, 0.55, 0.8), *_INNER_EAR),
    "internal_acoustic_meatus": Structure((0.75, 0.6, 0.45), "61671002", "Internal Auditory Meatus"),
    "facial_nerve": Structure((1.0, 0.95, 0.2), "56052001", "Facial nerve"),
    "vestibular_aqueduct": Structure((0.65, 0.85, 0.3), *_INNER_EAR),
}
# Each diameter's two ends, and where they belong.
DIAMETERS = {
    "A": {
        "round_window": "The middle of the round window.",
        "A_end": "The far wall of the basal turn, seen from the round window through the modiolus.",
    },
    "B": {
        "B_start": "One wall of the basal turn, across the modiolus at right angles to A.",
        "B_end": "The opposite wall.",
    },
    "H": {"cochlea_base": "The base of the cochlea, on its axis.", "cochlea_apex": "The apex of the cochlea."},
    "meatus_width": {
        "meatus_front": "The meatus's front wall, at half its length.",
        "meatus_back": "The meatus's back wall, at half its length.",
    },
    "meatus_height": {
        "meatus_floor": "The meatus's floor, at half its length.",
        "meatus_roof": "The meatus's roof, at half its length.",
    },
}
STRUCTURES = {f"{side}_{name}": structure for side in SIDES for name, structure in PARTS.items()}
LANDMARKS = {f"{side}_{name}": hint for side in SIDES for ends in DIAMETERS.values() for name, hint in ends.items()}
