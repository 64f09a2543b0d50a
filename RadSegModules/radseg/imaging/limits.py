"""How large an image may be. Readers ask before they allocate."""

import math

from radseg.errors import RadSegError

MAX_PIXELS_PER_PLANE = 80_000_000
MAX_PLANES = 10_000
MAX_VOXELS = 1_500_000_000


def check_size(columns: int, rows: int, *counts: int) -> None:
    planes = math.prod(counts)
    size = f"{columns} x {rows} x {planes}"
    if min(columns, rows, planes) < 1:
        raise RadSegError(f"it holds no pixels ({size})")
    for count, limit, what in (
        (columns * rows, MAX_PIXELS_PER_PLANE, "pixels a picture"),
        (planes, MAX_PLANES, "slices and frames"),
        (columns * rows * planes, MAX_VOXELS, "voxels"),
    ):
        if count > limit:
            raise RadSegError(f"it is too large: {size}, and the limit is {limit:,} {what}")
