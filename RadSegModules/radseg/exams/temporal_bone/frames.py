"""The ear's own frame, and what the two networks see and say in it.

The frame is that of the mean right labyrinth, in millimetres from its centre: x medial, y back,
z up. A pose is the 4x4 matrix from this frame to LPS; a left ear's pose mirrors.
"""

import numpy as np

MODEL, FINDER = "temporal-bone", "temporal-bone-finder"
SIDES = ("left", "right")
LABYRINTH = ("cochlea_cavity", "vestibule", "superior_canal", "posterior_canal", "lateral_canal", "common_crus")
CANALS = LABYRINTH[2:5]
CLASSES = (
    "background",
    *LABYRINTH,
    "malleus",
    "incus",
    "internal_acoustic_meatus",
    "facial_nerve",
    "vestibular_aqueduct",
)

FINE_MM, COARSE_MM = 0.25, 2.0
HEAT_BIAS = -6  # Added to the finder's logits, since nearly all of a head is no ear.
WINDOW_SHAPE, WINDOW_CENTRE = (120, 104, 128), np.array((2.5, 1.5, -4.0))


def box(centre: np.ndarray, step: float, shape: tuple[int, ...]) -> np.ndarray:
    """The index-to-space matrix of an upright [k, j, i] grid."""
    matrix = np.diag((step, step, step, 1.0))
    matrix[:3, 3] = centre - step * (np.array(shape[::-1]) - 1) / 2
    return matrix


WINDOW = box(WINDOW_CENTRE, FINE_MM, WINDOW_SHAPE)
GLANCE_SHAPE = (64, 64, 64)  # Just the labyrinth, in a sixth of the window's voxels.
GLANCE = box(np.array((0, 0.5, 1.2)), FINE_MM, GLANCE_SHAPE)


def side_of(pose: np.ndarray) -> str:
    return "left" if np.linalg.det(pose) < 0 else "right"


def fine_grid(index_to_lps: np.ndarray) -> np.ndarray:
    """The scan's voxels, split into parts of at most 0.21 mm. Coarser stairs cost a thin canal much of its overlap."""
    parts = np.ceil(np.linalg.norm(index_to_lps[:3, :3], axis=0) / 0.21 - 1e-6)
    finer = np.diag((*1 / parts, 1))
    finer[:3, 3] = (1 / parts - 1) / 2
    return np.asarray(index_to_lps @ finer)
