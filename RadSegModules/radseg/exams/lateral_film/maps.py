"""The network's output maps.

From afar it gives the spine's place and pose, however the film lies. Up close, upright and facing
left, it gives the landmarks. Bodies are found whatever their level, and counted afterwards.
"""

from radseg.exams.lateral_film.protocol import OUTLINES, POINTS, SACRUM_POINTS, SKULL_POINTS

CLOSE_MM = 0.4  # A close view's pixel, for a neck of average size.
OFFSET_UNIT = 20.0  # view pixels


def _after(previous: slice, count: int) -> slice:
    return slice(previous.stop, previous.stop + count)


NAMED = slice(0, len(POINTS))
ATLAS_AND_AXIS = slice(len(SKULL_POINTS), len(POINTS) - len(SACRUM_POINTS))
SACRUM = slice(ATLAS_AND_AXIS.stop, NAMED.stop)
BODY_POINTS = _after(NAMED, 8)
BODY_CENTRE = _after(BODY_POINTS, 1)
BODY_OFFSETS = _after(BODY_CENTRE, 16)  # From a body's centre to its eight points.
MASKS = _after(BODY_OFFSETS, len(OUTLINES))
REGIONS = _after(MASKS, 2)  # The middle of C2, and of L3.
POSE = _after(REGIONS, 6)  # Up (x, y), forward (x, y), log of the pixel's size, and "is a negative".
COUNT = POSE.stop
