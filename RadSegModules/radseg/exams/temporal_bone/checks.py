"""Whether a segmented ear is whole, has a labyrinth's shape, and agrees with the CT's own values.

A network that has seen only normal ears draws a normal ear over an abnormal one. The limits here
lie between the values of the training ears and those of abnormalities simulated in them.
"""

import numpy as np
from scipy import ndimage

from radseg.exams.temporal_bone.frames import CANALS, CLASSES, LABYRINTH
from radseg.exams.temporal_bone.landmarks import BASAL_TURN, on_this_ear
from radseg.exams.temporal_bone.segmenting import Ear
from radseg.exams.temporal_bone.shape_model import bundled_shape_model
from radseg.imaging.grid import box_around

_REQUIRED = (*LABYRINTH[:5], "malleus", "incus", "internal_acoustic_meatus")
_LARGEST_PIECE = 0.93
_MEAN_MISFIT_MM, _WORST_MISFIT_MM = 0.3, 0.8
_SCALES = (0.8, 1.25)
_OSSIFIED = {"cochlea": 0.58, "vestibule": 0.4, "canal": 0.88}  # From fluid, 0, to the capsule, 1.
_METAL, _NO_MODIOLUS = 1.35, 0.12
_MODIOLUS = [
    (0.15 + u, 0.85 + v, h) for u, v in ((0, 0), (0.6, 0), (-0.6, 0), (0, 0.6), (0, -0.6)) for h in (0.2, 0.7, 1.2)
]


def is_a_labyrinth(ear: Ear) -> bool:
    return len(ear.parts.keys() & LABYRINTH) >= 4 and ear.fit.is_close


def flaws(ear: Ear) -> dict[str, str]:
    """What is wrong with the segmentation, by structure."""
    found = {}
    for name in _REQUIRED:
        if name not in ear.parts:
            found[name] = "was not found"
        elif ear.parts[name][1] < _LARGEST_PIECE:
            found[name] = "came out in several pieces"
        elif name in CANALS and not _closes(ear, name):
            found[name] = "does not close"
        elif name in LABYRINTH and _misshapen(ear, name):
            found[name] = "has an unusual shape"
    if not _SCALES[0] < ear.fit.scale < _SCALES[1]:
        found.setdefault("cochlea_cavity", "has an unusual size")
    return {name: f"The {name.replace('_', ' ')} {flaw}." for name, flaw in found.items()}


def bone_shares(ear: Ear) -> dict[str, float]:
    """How much like the otic capsule the CT is at the places where the fitted shape has fluid or bone."""
    shapes, vertices = bundled_shape_model(), ear.fit.vertices
    near = ndimage.maximum_filter((ear.classes[::2, ::2, ::2] - 1) < len(LABYRINTH), 5)
    capsule = max(float(np.percentile(ear.units[::2, ::2, ::2][near], 75)), 300)

    def share(lps: np.ndarray) -> np.ndarray:
        return ear.units_at(lps) / capsule

    def core(name: str, reach_mm: float) -> np.ndarray:
        own = vertices[shapes.parts == CLASSES.index(name)]
        weights = np.linalg.norm(own[:, None] - own, axis=-1) < reach_mm
        return np.asarray(weights @ own / weights.sum(1, keepdims=True))

    turn = share(on_this_ear(ear, BASAL_TURN))
    cochlea = vertices[shapes.parts == 1]
    within = ear.fields["cochlea"].inside if "cochlea" in ear.fields else cochlea
    return {
        "cochlea": float(((turn[1:] + turn[:-1]) / 2).max()),
        "vestibule": float(np.median(share(core("vestibule", 3.5)))),
        "canal": max(float(np.median(share(core(name, 1.6)))) for name in CANALS),
        "densest": float(max(np.percentile(share(within), 99.7), turn.max())),
        "modiolus": float(share(on_this_ear(ear, _MODIOLUS)).mean()),
    }


def abnormality(ear: Ear) -> str | None:
    shares = bone_shares(ear)
    if shares["densest"] > _METAL:
        return "The cochlea holds something denser than bone, such as an electrode."
    for part, limit in _OSSIFIED.items():
        if shares[part] > limit:
            return f"The CT shows bone or metal where the {part} should hold fluid, as in ossification."
    if shares["modiolus"] < _NO_MODIOLUS:
        return "The modiolus is not seen, as in incomplete partition."
    return None


def _misshapen(ear: Ear, name: str) -> bool:
    misfits = ear.fit.misfits[bundled_shape_model().parts == CLASSES.index(name)]
    return bool(misfits.mean() > _MEAN_MISFIT_MM and np.percentile(misfits, 90) > _WORST_MISFIT_MM)


def _closes(ear: Ear, canal: str) -> bool:
    """Whether both of its ends reach the rest of the labyrinth."""
    number = CLASSES.index(canal)
    classes = ear.classes[box_around(ear.classes == number, 2)[0]]
    rest = np.isin(classes, (CLASSES.index("vestibule"), CLASSES.index("common_crus")))
    contacts = ndimage.maximum_filter(classes == number, 3) & rest
    return bool(ndimage.label(ndimage.maximum_filter(contacts, 3))[1] >= 2)
