"""Text filters, such as `age>=60 and sex=F`. They are parsed and bound, never pasted into SQL."""

import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from radseg.core.options import snake_case
from radseg.errors import RadSegError

_TERM = re.compile(
    r"""\s*([^<>=!]+?)\s*(<=|>=|!=|==|=|<|>)\s*(?:"([^"]*)"|'([^']*)'|([^<>=!]+?))\s*(?:\band\b|&&?|,\s|$)""",
    re.IGNORECASE,
)
_SEXES = {"female": "f", "woman": "f", "w": "f", "male": "m", "man": "m"}


def comparable(name: str, text: str) -> float | str:
    """A field's value as it is stored and compared: a number if it is one, else text in one letter case."""
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        number = math.nan
    folded = text.strip().casefold()
    return number if math.isfinite(number) else _SEXES.get(folded, folded) if name == "sex" else folded


@dataclass(frozen=True)
class Filter:
    field: str
    operator: str
    value: float | str


def parse_filters(texts: Iterable[str], fields: Collection[str]) -> list[Filter]:
    filters = []
    for text in filter(None, map(str.strip, texts)):
        terms = list(_TERM.finditer(text))
        if "".join(term[0] for term in terms) != text:
            raise RadSegError(f"'{text}' is not a filter. Write it like: age>=60 and sex=F")
        for term in terms:
            name, operator = snake_case(term[1]), term[2].replace("==", "=")
            if name not in fields:
                raise RadSegError(
                    f"The collection has no field '{term[1]}'. It has: {', '.join(sorted(fields)) or 'none'}."
                )
            value = comparable(name, term[3] or term[4] or term[5] or "")
            if isinstance(value, str) and operator not in ("=", "!="):
                raise RadSegError(f"{operator} needs a number, not '{value}'.")
            filters.append(Filter(name, operator, value))
    return filters
