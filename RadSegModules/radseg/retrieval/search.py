"""The shapes of a collection that are nearest to a query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from radseg.errors import RadSegError
from radseg.retrieval.collection import LEVELS, Collection
from radseg.retrieval.descriptors import DEFAULT, DESCRIPTORS
from radseg.retrieval.filters import Filter, comparable, parse_filters
from radseg.retrieval.shapes import normalised

REGIONS = {"cervical": "C", "lumbar": "L", "all": ""}
_SHORTLIST = 48  # For each result that is wanted.


@dataclass(frozen=True, eq=False)
class Query:
    outline: np.ndarray
    level: str | None = None
    case: str | None = None
    subject: str | None = None

    @classmethod
    def like(cls, collection: Collection, case: str, level: str) -> "Query":
        entry = collection.entry(case)
        shapes = {shape.level: shape for shape in entry.shapes}
        if level not in shapes:
            raise RadSegError(f"The case '{case}' has no {level}. It has: {', '.join(shapes) or 'no vertebra'}.")
        return cls(shapes[level].outline, level, case, entry.fields.get("subject"))


@dataclass(frozen=True)
class Match:
    case: str
    level: str
    distance: float


def search(
    collection: Collection,
    query: Query,
    descriptor: str = DEFAULT,
    *,
    where: Sequence[str] = (),
    top: int = 10,
    region: str | None = None,
    own_subject: bool = False,
    exhaustive: bool = False,
) -> list[Match]:
    """Nearest first. By default the search stays in the query's region and leaves out its subject."""
    cases, levels = collection.shape_index()
    prefix = REGIONS[region] if region else (query.level or "")[:1]
    allowed = np.array([level.startswith(prefix) for level in LEVELS])[levels]
    for condition in parse_filters(where, collection.field_names()):
        allowed &= np.isin(cases, collection.cases_where(condition), kind="table")
    if query.case:
        itself = levels == LEVELS.index(query.level) if own_subject and query.level else True
        allowed &= ~((cases == collection.case_id(query.case)) & itself)
    if query.subject and not own_subject:
        allowed &= ~np.isin(cases, collection.cases_where(Filter("subject", "=", comparable("subject", query.subject))))
    rows = np.flatnonzero(allowed)
    if not len(rows):
        return []
    chosen = DESCRIPTORS[descriptor]
    own = chosen.of(normalised(query.outline[None])).astype(np.float32)
    shortlist = _SHORTLIST * max(top, 25)
    if chosen.key and not exhaustive and len(rows) > shortlist:
        rough = chosen.key_distance(chosen.key(own)[0].astype(np.float32), collection.vectors(f"{descriptor}.key"))[
            rows
        ]
        rows = np.sort(rows[np.argpartition(rough, shortlist)[:shortlist]])
    if chosen.key and not exhaustive:
        distances = chosen.distance(own[0], collection.some_vectors(descriptor, rows))
    else:
        distances = chosen.distance(own[0], collection.vectors(descriptor))[rows]
    best = np.argpartition(distances, min(top, len(rows) - 1))[:top]
    return [
        Match(collection.case_name(int(cases[rows[n]])), LEVELS[levels[rows[n]]], float(distances[n]))
        for n in sorted(best, key=lambda n: (distances[n], n))
    ]
