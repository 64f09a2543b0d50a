"""Cited limits. They were measured on films, so they include the film's magnification."""

import math
from dataclasses import replace

from radseg.core.measurement import Reference

_TEENS_UP, _CHILDREN = (13, math.inf), (0, 13)
_HARRIS = "Harris 1994, AJR"
_ADI_SOURCE = "quoted by Rojas 2007, AJNR"

ADULT = {
    "BDI": Reference("up to 12 mm; unreliable under age 13", _HARRIS, high=12, ages=_TEENS_UP),
    "BAI": Reference("-4 to +12 mm", _HARRIS, -4, 12, _TEENS_UP),
    "Powers": Reference(
        "under 1; sees anterior dislocation only", "Powers 1979, Neurosurgery", high=1, ages=(0, math.inf)
    ),
    "ADI": Reference("under 3 mm in men, 2.5 mm in women", _ADI_SOURCE, high=2.5, ages=_TEENS_UP),
    "SAC": Reference("14 mm or more in adults", "Boden 1993, JBJS", low=14),
    "McGregor": Reference("dens up to 4.5 mm above the line", "McGregor 1948, Br J Radiol", high=4.5),
    "Chamberlain": Reference(
        "dens up to 3 mm above the line; some allow 5", "Chamberlain 1939, Yale J Biol Med", high=3
    ),
    "McRae": Reference("dens not above the line", "McRae 1960, AJR", high=0),
    "Wackenheim": Reference("dens not behind the line", "Wackenheim's clivus line", high=0),
    "C2_C7_Cobb": Reference("healthy mean 12.7°, and 64 % are lordotic (+)", "Guo 2018, J Orthop Surg Res"),
    "C2_C7_SVA": Reference("young adults 18.6 ± 7.9 mm", "Tang 2021, Eur Spine J"),
}
# The mean at C2, and what covers 10 to 25 % (Shigematsu 2013, Asian Spine J).
MAGNIFICATION, MAGNIFICATION_SPREAD = 1.185, 0.07


def reference_for(name: str, age: float | None, sex: str | None, upright: bool) -> Reference:
    if name == "ADI" and age is not None and age < _CHILDREN[1]:
        text = "in children up to 4 mm lying, 5 mm upright"
        return Reference(text, "the usual paediatric limit", high=5 if upright else 4, ages=_CHILDREN)
    if name == "BAI" and age is not None and age < _CHILDREN[1]:
        return Reference("-4 to +12 mm, as commonly quoted for children too", f"after {_HARRIS}", -4, 12, _CHILDREN)
    return replace(ADULT[name], high=3) if name == "ADI" and sex == "M" else ADULT[name]
