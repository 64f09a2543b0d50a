"""The descriptors of a collection's shapes, as arrays with a row for each shape.

A case's shapes share a database row, since reading a million rows is slow. A tree's centres belong to no case.
"""

import json
import sqlite3
from collections.abc import Callable, Hashable, Mapping
from typing import Any, TypeVar

import numpy as np

from radseg.retrieval.descriptors import DESCRIPTORS
from radseg.retrieval.shapes import normalised
from radseg.retrieval.tree import Tree, centres_of, leaf_count, leaves_of

PER_CASE = 16  # A shape's id is this times its case's, plus its level's number.
_IDS = "ids"
_KEYED = [name for name, descriptor in DESCRIPTORS.items() if descriptor.key]
_REMEMBERED = 32
T = TypeVar("T")


class Vectors:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._db = database
        self._memory: dict[Hashable, Any] = {}
        self._memory_at = (0, 0)
        self._large = ""

    def describe(self, outlines: np.ndarray) -> dict[str, np.ndarray]:
        """All that `store` keeps of them."""
        vectors, outlines = {}, normalised(outlines)
        for name, descriptor in DESCRIPTORS.items():
            vectors[name] = descriptor.of(outlines).astype("<f4")
            if descriptor.key:
                keys = vectors[f"{name}.key"] = descriptor.key(vectors[name]).astype("<f4")
                if len(centres := self._centres(name)):
                    vectors[f"{name}.leaf"] = leaves_of(keys, centres.reshape(-1, keys.shape[1])).astype("<i2")
        return vectors

    def store(self, case: int, ids: np.ndarray, vectors: Mapping[str, np.ndarray]) -> None:
        rows = ((name, case, values.tobytes()) for name, values in {**vectors, _IDS: ids.astype("<i8")}.items())
        self._db.executemany("INSERT INTO vectors VALUES (?, ?, ?)", rows)

    def grow_trees(self) -> None:
        """New shapes join a tree's leaves. It is built anew once it has too few of them."""
        cases = self.shape_index()[0]
        for name in _KEYED if leaf_count(len(cases)) else ():
            keys = self.all(f"{name}.key")
            if len(self._centres(name)) // keys.shape[1] < 0.7 * leaf_count(len(keys)):
                centres, (numbers, starts) = centres_of(keys), np.unique(cases, return_index=True)
                leaves = map(bytes, np.split(leaves_of(keys, centres).astype("<i2"), starts[1:]))
                rows = [(f"{name}.leaf", *pair) for pair in zip(numbers.tolist(), leaves, strict=True)]
                with self._db:
                    self._db.execute("DELETE FROM vectors WHERE name IN (?, ?)", (f"{name}.leaf", f"{name}.centres"))
                    rows.append((f"{name}.centres", None, centres.astype("<f4").tobytes()))
                    self._db.executemany("INSERT INTO vectors VALUES (?, ?, ?)", rows)

    def tree(self, name: str) -> Tree | None:
        def load() -> Tree | None:
            centres, leaves = self._centres(name), self._column(f"{name}.leaf", "<i2")
            whole = len(centres) and len(leaves) == len(self.shape_index()[0])
            return Tree(centres.reshape(-1, self.all(f"{name}.key").shape[1]), leaves) if whole else None

        return self.remembered(f"{name}.tree", load)

    def shape_index(self) -> tuple[np.ndarray, np.ndarray]:
        """Each shape's case id and level number."""
        return self.remembered(_IDS, lambda: np.divmod(self._column(_IDS, "<i8"), PER_CASE))

    def all(self, name: str) -> np.ndarray:
        """Only the latest of these stays in memory."""
        if name != self._large:
            self._memory.pop(self._large, None)
            self._large = name
        return self.remembered(name, lambda: self._column(name, "<f4")).reshape(len(self.shape_index()[0]), -1)

    def some(self, name: str, rows: np.ndarray) -> np.ndarray:
        """Those rows of `all`, without loading the rest."""
        every = self.shape_index()[0]
        cases, case = np.unique(every[rows], return_inverse=True)
        found = self._db.execute(
            "SELECT vectors FROM vectors WHERE name = ? "
            "AND case_id IN (SELECT value FROM json_each(?)) ORDER BY case_id",
            (name, json.dumps(cases.tolist())),
        )
        starts, ends = (np.searchsorted(every, cases, side) for side in ("left", "right"))
        loaded = np.frombuffer(b"".join([blob for (blob,) in found]), "<f4").reshape((ends - starts).sum(), -1)
        return loaded[rows - ends[case] + (ends - starts).cumsum()[case]]

    def remembered(self, key: Hashable, load: Callable[[], T]) -> T:
        """Until the file changes."""
        version = (self._db.execute("PRAGMA data_version").fetchone()[0], self._db.total_changes)
        if version != self._memory_at or len(self._memory) > _REMEMBERED:
            self._memory, self._memory_at = {}, version
        if key not in self._memory:
            value = load()
            self._memory[key] = value
        return self._memory[key]

    def _centres(self, name: str) -> np.ndarray:
        return self._column(f"{name}.centres", "<f4")

    def _column(self, name: str, dtype: str) -> np.ndarray:
        joined = bytearray()
        for (blob,) in self._db.execute("SELECT vectors FROM vectors WHERE name = ? ORDER BY case_id", (name,)):
            joined += blob
        return np.frombuffer(joined, dtype)
