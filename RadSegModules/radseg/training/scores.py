"""How far a result is from a reference."""

from radseg.core.annotation import Mask


def dice(found: Mask | None, truth: Mask) -> float:
    """On the truth's grid. A missed structure scores 0."""
    if found is None:
        return 0.0
    total = found.part_of(truth.index_to_lps)[1].sum() + truth.voxels.sum()
    shared = found.on_grid(truth.index_to_lps, truth.voxels.shape) & truth.voxels
    return float(2 * shared.sum() / total) if total else 1.0
