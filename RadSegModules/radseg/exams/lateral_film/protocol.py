"""What is marked on a lateral spine film. The names follow the labelling protocol."""

import numpy as np

from radseg.imaging.labelled import Labels

MODEL = "xray-taod"
SKULL_POINTS = ("basion", "opisthion", "occiput_lowest", "hard_palate")
ATLAS_POINTS = ("C1_anterior_arch", "C1_posterior_arch")
AXIS_POINTS = (
    "dens_tip",
    "dens_anterior",
    "dens_posterior",
    "C2_posterior_superior",
    "C2_posterior_inferior",
    "C2_anterior_inferior",
    "C2_spinolaminar",
)
SACRUM_POINTS = ("S1_anterior_superior", "S1_posterior_superior")
POINTS = (*SKULL_POINTS, *ATLAS_POINTS, *AXIS_POINTS, *SACRUM_POINTS)
SKULL_OUTLINES = ("basion", "opisthion", "hard_palate")
OUTLINES = (*SKULL_OUTLINES, "C1", "C2")
CERVICAL_BODIES = ("C3", "C4", "C5", "C6", "C7")
LUMBAR_BODIES = ("L1", "L2", "L3", "L4", "L5")
# A body's outline has eight points. The middles of its sides lie between these.
CORNERS = {"anterior_superior": 0, "posterior_superior": 2, "posterior_inferior": 4, "anterior_inferior": 6}


def bodies_of(labels: Labels) -> dict[str, np.ndarray]:
    """From the top down."""
    names = (*CERVICAL_BODIES, "T1", "T2", *LUMBAR_BODIES)
    return {name: labels.outlines[name] for name in names if name in labels.outlines}


def with_corners(labels: Labels) -> Labels:
    corners = {
        f"{level}_{corner}": body[number]
        for level, body in bodies_of(labels).items()
        for corner, number in CORNERS.items()
    }
    return Labels(corners | labels.points, labels.outlines)
