"""The shapes of a collection that are nearest to a query."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from radseg.errors import RadSegError
from radseg.retrieval.collection import LEVELS, Collection
from radseg.retrieval.descriptors import DEFAULT, DESCRIPTORS
from radseg.retrieval.filters import Filter, comparable, parse_filters
from radseg.retrieval.shapes import normalised
from radseg.retrieval.vectors import Vectors

REGIONS = {"cervical": "C", "lumbar": "L", "all": ""}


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
    vectors, chosen = collection.vectors, DESCRIPTORS[descriptor]
    cases, levels = vectors.shape_index()
    in_region = np.char.startswith(LEVELS, REGIONS[region] if region else (query.level or "")[:1])
    of_use = _cases_of_use(collection, query, where, own_subject)
    itself = (collection.case_id(query.case), LEVELS.index(query.level)) if query.case and query.level else (-1, -1)

    def allowed(rows: np.ndarray | slice) -> np.ndarray:
        case, level = cases[rows], levels[rows]
        return of_use[case] & in_region[level] & ((case != itself[0]) | (level != itself[1]))

    own = chosen.of(normalised(query.outline[None])).astype(np.float32)
    by_key = chosen.key and not exhaustive and len(cases)
    rows = _shortlist(vectors, descriptor, own, allowed, top) if by_key else np.flatnonzero(allowed(slice(None)))
    if not len(rows):
        return []
    if by_key:
        distances = chosen.distance(own[0], vectors.some(descriptor, rows))
    else:
        distances = chosen.distance(own[0], vectors.all(descriptor))[rows]
    return [
        Match(collection.case_name(int(cases[rows[n]])), LEVELS[levels[rows[n]]], float(distances[n]))
        for n in sorted(_least(distances, top), key=lambda n: (distances[n], rows[n]))
    ]


def _cases_of_use(collection: Collection, query: Query, where: Sequence[str], own_subject: bool) -> np.ndarray:
    of_use = collection.every_case()
    for condition in parse_filters(where, collection.field_names()):
        of_use &= collection.cases_where(condition)
    if query.case and not own_subject:
        of_use[collection.case_id(query.case)] = False
    if query.subject and not own_subject:
        of_use &= ~collection.cases_where(Filter("subject", "=", comparable("subject", query.subject)))
    return of_use


def _shortlist(
    vectors: Vectors, name: str, own: np.ndarray, allowed: Callable[[np.ndarray], np.ndarray], top: int
) -> np.ndarray:
    """The rows whose keys are nearest, from the tree's nearest leaves if there is a tree."""
    chosen, tree, keys = DESCRIPTORS[name], vectors.tree(name), vectors.all(f"{name}.key")
    assert chosen.key
    key, (looked_at, kept) = chosen.key(own)[0].astype(np.float32), np.multiply(chosen.per_result, max(top, 25))
    if tree:
        rows = tree.near(chosen.key_distance(key, tree.centres), looked_at, allowed)
    else:
        rows = np.flatnonzero(allowed(np.arange(len(keys))))
    return rows[_least(chosen.key_distance(key, keys.take(rows, 0)), kept)] if len(rows) else rows


def _least(values: np.ndarray, count: int) -> np.ndarray:
    return np.argpartition(values, min(count, len(values) - 1))[:count]
