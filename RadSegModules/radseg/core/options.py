"""What a user may say about a case, checked alike for Python, the command line and tables."""

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from radseg.errors import RadSegError


@dataclass(frozen=True)
class Option:
    name: str
    help: str
    expects: str
    parse: Callable[[Any], Any]  # Takes typed text or a value; raises ValueError.
    choices: tuple[str, ...] = ()

    def read(self, value: Any) -> Any:
        try:
            return self.parse(value)
        except (ValueError, TypeError, KeyError) as error:
            raise RadSegError(f"{self.name} must be {self.expects}, not '{value}'.") from error


def number(name: str, help_text: str, low: float, high: float, unit: str = "") -> Option:
    """`unit` is a pattern for the unit that people type after the number."""

    def parse(value: Any) -> float:
        return _between(re.sub(rf"(?i)\s*({unit})$", "", str(value).strip()), low, high)

    return Option(name, help_text, f"a number from {low:g} to {high:g}", parse)


def counting(name: str, help_text: str) -> Option:
    def parse(value: Any) -> int:
        result = _between(value, 0, 1e6)
        if not result.is_integer():
            raise ValueError
        return int(result)

    return Option(name, help_text, "a whole number from 0", parse)


def choice(name: str, help_text: str, choices: Iterable[str], **synonyms: str) -> Option:
    names = tuple(choices)
    spellings = {**synonyms, **{snake_case(one): one for one in names}}
    expects = "one of " + ", ".join(names)
    return Option(name, help_text, expects, lambda value: spellings[snake_case(value)], names)


def position(name: str, help_text: str) -> Option:
    expects = "a column and a row, and for a volume a slice"
    return Option(name, help_text, expects, lambda value: [*_indices(value, 2, 3), 0.0][:3])


def box_of_indices(name: str, help_text: str) -> Option:
    expects = "the column, row and slice of two opposite corners"
    return Option(name, help_text, expects, lambda value: _indices(value, 6))


def _indices(value: Any, *counts: int) -> list[float]:
    if isinstance(value, str):
        text = value.strip("()[] ")
        # Beside spaces or semicolons, a comma between digits is a decimal comma.
        value = re.split(r",?\s+|\s*;\s*" if re.search(r"[\s;]", text) else ",", text)
    if len(value) not in counts:
        raise ValueError
    return [_between(part, -0.5, math.inf) for part in value]


def snake_case(text: Any) -> str:
    return re.sub(r"[\W_]+", "_", str(text).casefold()).strip("_")


def read_options(options: Iterable[Option], given: Mapping[str, Any]) -> dict[str, Any]:
    by_name = {option.name: option for option in options}
    unknown = sorted(set(given) - set(by_name))
    if unknown:
        raise RadSegError(f"'{unknown[0]}' is not known here. Use {', '.join(by_name)}.")
    return {name: by_name[name].read(value) for name, value in given.items() if value is not None}


def _between(value: Any, low: float, high: float) -> float:
    result = float(str(value).replace(",", "."))
    if not (math.isfinite(result) and low <= result <= high):
        raise ValueError
    return result


MM_PER_PIXEL = number("mm_per_pixel", "the scale, for images that have none", 0.001, 10, r"mm(\s*/\s*(px|pixel))?")
COMMON_OPTIONS = (
    MM_PER_PIXEL,
    number("age", "the age in years, for files that have none", 0, 130, r"y|yrs?|years?"),
    choice("sex", "the patient's sex", "FM", female="F", male="M", woman="F", man="M", w="F"),
    choice("side", "the side of the body", ("left", "right"), l="left", r="right"),
    Option("subject", "who the case belongs to", "text", str),
    Option("model", "a model file from `radseg train`, in place of the bundled one", "a path", str),
    choice("device", "where the network runs", ("auto", "cpu", "cuda", "mps")),
)
