"""The ends of the cochlea's and the meatus's diameters."""

from collections.abc import Sequence

import numpy as np

from radseg.exams.temporal_bone.segmenting import Ear, Field
from radseg.exams.temporal_bone.shape_model import bundled_shape_model
from radseg.geometry.fitting import plane_normal

# Model-labelled on the mean labyrinth, in the plane of its basal turn. Its third axis points to the apex.
_ORIGIN = np.array((3.57, -3.97, -0.95))
_AXES = np.array(((-0.743, 0.601, -0.295), (0.421, 0.077, -0.904), (-0.520, -0.795, -0.311)))
_ROUND_WINDOW, _MODIOLUS = (5.8, 1.4, -0.3), (0.15, 0.85, 0)
BASAL_TURN = [(u, v, 0) for u, v in ((4.7, 1.8), (3.4, 3), (1.8, 3.6), (0, 3.7), (-1.5, 2.9), (-2.3, 1.3),
                                     (-2.1, -0.3), (-1, -1.3), (0.5, -1.4))]  # fmt: skip
_STEPS = np.arange(0, 7, 0.04)


def on_this_ear(ear: Ear, cochlear: Sequence[tuple[float, float, float]]) -> np.ndarray:
    return bundled_shape_model().carried(ear.fit, _ORIGIN + np.array(cochlear) @ _AXES)


def cochlear_points(ear: Ear) -> dict[str, np.ndarray]:
    cochlea = ear.fields.get("cochlea")
    if cochlea is None:
        return {}
    window, modiolus, *turn = on_this_ear(ear, [_ROUND_WINDOW, _MODIOLUS, *BASAL_TURN])
    axis = plane_normal(np.array(turn))
    axis *= np.sign(axis @ ear.fit.pose[:3, :3] @ _AXES[2])
    along = _across(modiolus - window, axis)
    aside = np.cross(axis, along)
    layer = modiolus + np.arange(-0.8, 0.81, 0.2)[:, None] * axis
    b_start, b_end = (modiolus + way * _reach(cochlea, layer, way) for way in (aside, -aside))
    under_b = np.linspace(b_start, b_end, 30)
    return {
        "round_window": window,
        "A_end": modiolus + along * _reach(cochlea, layer, along),
        "B_start": b_start,
        "B_end": b_end,
        "cochlea_base": modiolus - axis * _reach(cochlea, under_b, -axis),
        "cochlea_apex": modiolus + axis * _reach(cochlea, under_b, axis),
    }


def meatus_points(ear: Ear) -> dict[str, np.ndarray]:
    meatus = ear.fields.get("internal_acoustic_meatus")
    if meatus is None or len(meatus.inside) < 500:
        return {}
    medial, _, up = ear.fit.pose[:3, :3].T
    axis, voxels = medial, meatus.inside
    for _ in range(2):  # The mouth is cut at a slant, so the axis comes from the lateral part.
        depth = (voxels @ axis - (voxels @ axis).min()) / np.ptp(voxels @ axis)
        deep, middle = (voxels[np.abs(depth - at) < 0.08].mean(0) for at in (0.18, 0.5))
        axis = (middle - deep) / np.linalg.norm(middle - deep)
    up = _across(up, axis)
    back = np.cross(up, axis) * np.linalg.det(ear.fit.pose)
    ways = {"meatus_front": -back, "meatus_back": back, "meatus_floor": -up, "meatus_roof": up}
    return {name: middle + way * _reach(meatus, middle[None], way) for name, way in ways.items()}


def _across(direction: np.ndarray, axis: np.ndarray) -> np.ndarray:
    flat = direction - direction @ axis * axis
    return np.asarray(flat / np.linalg.norm(flat))


def _reach(field: Field, starts: np.ndarray, direction: np.ndarray) -> float:
    """How far the structure extends in a direction, from any of the starts."""
    inside = (field.at(starts[:, None] + _STEPS[:, None] * direction) > 0).any(0)
    return float(_STEPS[inside].max(initial=0) + 0.02)
