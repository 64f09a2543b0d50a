"""Lines in a plane. Points and directions are complex numbers, x + iy."""

import cmath
import math


def dot(first: complex, second: complex) -> float:
    return (first * second.conjugate()).real


def cross(first: complex, second: complex) -> float:
    return (first.conjugate() * second).imag


def unit(direction: complex) -> complex:
    return direction / abs(direction)


def foot(point: complex, start: complex, end: complex) -> complex:
    """The point of the endless line that is nearest to `point`."""
    along = unit(end - start)
    return start + along * dot(point - start, along)


def offset(point: complex, start: complex, end: complex, positive: complex) -> float:
    """The distance to the line, positive on the side that the direction `positive` points to."""
    along = unit(end - start)
    return cross(along, point - start) * math.copysign(1, cross(along, positive))


def turn(first: complex, second: complex) -> float:
    """The signed angle in degrees from one direction to another."""
    return math.degrees(cmath.phase(second / first))
