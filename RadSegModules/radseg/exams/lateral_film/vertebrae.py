"""The vertebrae's colours, codes and corners."""

from collections.abc import Iterable

from radseg.core.exam import Structure
from radseg.exams.lateral_film.protocol import CORNERS

_CODES = {
    "C1": "14806007", "C2": "39976000", "C3": "113205007", "C4": "5329002", "C5": "36978003",
    "C6": "36054005", "C7": "87391001", "L1": "66794005", "L2": "14293000", "L3": "36470004",
    "L4": "11994002", "L5": "49668003",
}  # fmt: skip
_COLOURS = ((1.0, 0.85, 0.2), (0.45, 0.9, 0.45), (0.75, 0.6, 1.0), (0.95, 0.65, 0.75))
VERTEBRAE = {
    level: Structure(_COLOURS[number % len(_COLOURS)], code, f"{level} vertebra")
    for number, (level, code) in enumerate(_CODES.items())
}


def corner_hints(levels: Iterable[str]) -> dict[str, str]:
    return {
        f"{level}_{corner}": f"The {corner.replace('_', ' ')} corner of {level}'s body."
        for level in levels
        for corner in CORNERS
    }
