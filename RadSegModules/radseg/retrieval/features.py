"""What the osteophyte and disc-narrowing classifiers learn from. All are free of scale."""

from collections.abc import Callable

import numpy as np

from radseg.exams.spine_shape.body import Body
from radseg.exams.spine_shape.discs import spacing
from radseg.exams.spine_shape.outlines import COUNT, SIDE

GreyAt = Callable[[np.ndarray], np.ndarray]
OSTEOPHYTE, NARROWING = TASKS = ("osteophyte", "narrowing")


def spur_features(body: Body, grey_at: GreyAt) -> dict[str, float]:
    step = 0.04 * body.depth
    gradient = np.hypot(*(grey_at(body.outline + way) - grey_at(body.outline - way) for way in (step, 1j * step)))
    features = {"solidity": body.solidity}
    for name, corner in (("upper", 0), ("lower", 3)):
        near = (corner * SIDE + np.arange(-4, 5)) % COUNT
        features[f"{name}_protrusion"] = body.protrusions[corner] / body.depth
        features[f"{name}_radius"] = body.sharpness(corner)
        features[f"{name}_opening"] = body.opened_away(corner)
        features[f"{name}_gradient"] = float(gradient[near].mean() / (gradient.mean() + 1e-9))
    return {f"{OSTEOPHYTE}.{name}": value for name, value in features.items()}


def disc_features(upper: Body, lower: Body) -> dict[str, float]:
    gaps = spacing(upper.outline[3 * SIDE : 2 * SIDE - 1 : -1], lower.outline[: SIDE + 1]) / upper.depth
    return {f"{NARROWING}.{name}": float(getattr(np, name)(gaps)) for name in ("mean", "std", "min", "max")}
