"""The grading scales for adult women. A value on a boundary takes the lower grade."""

from bisect import bisect_left
from dataclasses import dataclass, replace

from radseg.core.measurement import Measurement, Reference

_HMO = "Comiter 1999, Urology; the middle bounds are not checked against the paper"


@dataclass(frozen=True)
class Scale:
    name: str
    bounds: tuple[float, ...]
    source: str

    def grade(self, found: Measurement) -> Measurement:
        if found.value is None:
            return Measurement(None, reason=found.reason, rests_on=found.rests_on)
        text = f"{self.name}: grade 1, 2 and 3 over {', '.join(f'{bound:g}' for bound in self.bounds)} mm"
        grade = bisect_left(self.bounds, round(found.value, 6))
        return replace(
            found, value=grade, unit="", drawings=(), uncertainty=0.0, reference=Reference(text, self.source)
        )


_RULE_OF_THREE = Scale("rule of three", (10, 30, 60), "as commonly used")
_MPL = Scale("MPL stage", (-30, -10, 10), "as commonly quoted; not checked against the paper")
_ORGAN = Scale("HMO", (0, 20, 40), _HMO)
# Each grade, the measurement whose greatest value it is taken from, and its scale.
GRADES = {
    "bladder_base_grade": ("bladder_base_descent", _RULE_OF_THREE),
    "cervix_grade": ("cervix_descent", _RULE_OF_THREE),
    "enterocele_grade": ("enterocele", _RULE_OF_THREE),
    "H_grade": ("H", Scale("HMO", (60, 80, 100), _HMO)),
    "M_grade": ("M", Scale("HMO", (20, 40, 60), _HMO)),
    "bladder_base_O_grade": ("bladder_base_below_H", _ORGAN),
    "cervix_O_grade": ("cervix_below_H", _ORGAN),
    "bladder_base_MPL_stage": ("bladder_base_below_MPL", _MPL),
    "cervix_MPL_stage": ("cervix_below_MPL", _MPL),
    "anorectal_junction_MPL_stage": ("anorectal_junction_below_MPL", _MPL),
}
