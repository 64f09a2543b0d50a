"""The collection: one SQLite file. Each case is one transaction, so an interruption loses nothing."""

import json
import sqlite3
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import numpy as np

from radseg.core.findings import FORMAT, check_format
from radseg.errors import RadSegError
from radseg.retrieval.filters import Filter, comparable
from radseg.retrieval.vectors import PER_CASE, Vectors

_APPLICATION = 0x52534547
_SCHEMA = f"""
BEGIN;
CREATE TABLE cases (id INTEGER PRIMARY KEY, name TEXT UNIQUE NOT NULL, path TEXT, fingerprint TEXT);
CREATE TABLE fields (
    case_id INTEGER REFERENCES cases ON DELETE CASCADE, name TEXT, text TEXT, value,
    PRIMARY KEY (case_id, name)) WITHOUT ROWID;
CREATE INDEX fields_by_value ON fields (name, value);
CREATE TABLE shapes (
    id INTEGER PRIMARY KEY, case_id INTEGER REFERENCES cases ON DELETE CASCADE, level TEXT, placed_by TEXT,
    placed_at TEXT, outline BLOB, features TEXT, thumbnail BLOB, UNIQUE (case_id, level));
CREATE TABLE states (case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE, state TEXT);
CREATE TABLE vectors (
    name TEXT, case_id INTEGER REFERENCES cases ON DELETE CASCADE, vectors BLOB, UNIQUE (name, case_id));
CREATE INDEX vectors_by_case ON vectors (case_id);
PRAGMA application_id = {_APPLICATION};
PRAGMA user_version = {FORMAT};
COMMIT;
"""
LEVELS = ("C3", "C4", "C5", "C6", "C7", "L1", "L2", "L3", "L4", "L5")


@dataclass(frozen=True, eq=False)
class Shape:
    level: str
    outline: np.ndarray  # Dense, as complex numbers in a plane with square pixels.
    placed_by: str = "model"
    placed_at: str | None = None
    features: Mapping[str, float] = field(default_factory=dict)
    thumbnail: bytes = b""


@dataclass(frozen=True, eq=False)
class Entry:
    name: str
    shapes: Sequence[Shape]  # From the top down.
    fields: Mapping[str, str] = field(default_factory=dict)
    path: str | None = None
    fingerprint: str | None = None
    state: Mapping[str, Any] | None = None  # The findings, so that the film reopens as it was added.


class Collection:
    def __init__(self, path: Path, *, create: bool = False) -> None:
        if not (create or path.is_file()):
            raise RadSegError(f"The collection {path} does not exist.")
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            self._db = sqlite3.connect(path, timeout=30)
            if create and not self._one("SELECT count(*) FROM sqlite_master"):
                self._db.executescript(_SCHEMA)
            if self._one("PRAGMA application_id") != _APPLICATION:
                raise sqlite3.DatabaseError
        except sqlite3.DatabaseError as error:
            raise RadSegError(f"{path} is not a RadSeg collection.") from error
        check_format(self._one("PRAGMA user_version"), str(path))
        self._db.execute("PRAGMA foreign_keys = ON")
        self.vectors = Vectors(self._db)

    def close(self) -> None:
        self._db.close()

    def put(self, *entries: Entry) -> None:
        """Add cases, or replace their shapes. Fields that an entry does not name are kept."""
        outlines = [shape.outline for entry in entries for shape in entry.shapes]
        vectors, start = self.vectors.describe(np.array(outlines)) if outlines else {}, 0
        now = datetime.now(UTC).isoformat(timespec="seconds")
        with self._db:
            for entry in entries:
                case = self._one(
                    "INSERT INTO cases VALUES (NULL, ?, ?, ?) ON CONFLICT (name) "
                    "DO UPDATE SET path = excluded.path, fingerprint = excluded.fingerprint RETURNING id",
                    *(entry.name, entry.path, entry.fingerprint),
                )
                for table in ("shapes", "vectors", "states"):
                    self._db.execute(f"DELETE FROM {table} WHERE case_id = ?", (case,))
                ids = np.array([case * PER_CASE + LEVELS.index(shape.level) for shape in entry.shapes])
                self._db.executemany(
                    "INSERT INTO shapes VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                    (
                        (
                            number,
                            case,
                            s.level,
                            s.placed_by,
                            s.placed_at or now,
                            s.outline.astype("<c8").tobytes(),
                            json.dumps(s.features),
                            s.thumbnail,
                        )
                        for number, s in zip(ids.tolist(), entry.shapes, strict=True)
                    ),
                )
                self.vectors.store(case, ids, {name: rows[start : start + len(ids)] for name, rows in vectors.items()})
                start += len(ids)
                if entry.state:
                    self._db.execute("INSERT INTO states VALUES (?, ?)", (case, json.dumps(entry.state)))
                self._set_fields(case, entry.fields)

    def set_fields(self, fields: Mapping[str, Mapping[str, str]]) -> None:
        with self._db:
            for name, own in fields.items():
                self._set_fields(self.case_id(name), own)

    def remove(self, *names: str) -> None:
        with self._db:
            self._db.executemany("DELETE FROM cases WHERE id = ?", [(self.case_id(name),) for name in names])

    def has(self, name: str) -> bool:
        return self._one("SELECT id FROM cases WHERE name = ?", name) is not None

    def case_with(self, fingerprint: str) -> str | None:
        return self._one("SELECT name FROM cases WHERE fingerprint = ?", fingerprint)

    def case_id(self, name: str) -> int:
        found: int | None = self._one("SELECT id FROM cases WHERE name = ?", name)
        if found is None:
            raise RadSegError(f"The collection has no case '{name}'.")
        return found

    def paths(self) -> dict[str, str]:
        return {name: path or "" for name, path in self._db.execute("SELECT name, path FROM cases ORDER BY id")}

    def imported(self) -> set[str]:
        """The cases that have outlines but never had a film."""
        return {
            name for (name,) in self._db.execute("SELECT name FROM cases WHERE path IS NULL AND fingerprint IS NULL")
        }

    def entry(self, name: str) -> Entry:
        case = self.case_id(name)
        rows = self._db.execute(
            "SELECT level, outline, placed_by, placed_at, features, thumbnail FROM shapes "
            "WHERE case_id = ? ORDER BY id",
            (case,),
        )
        shapes = [
            Shape(level, np.frombuffer(outline, "<c8").astype(complex), by, at, json.loads(features), picture)
            for level, outline, by, at, features, picture in rows
        ]
        fields = dict(self._db.execute("SELECT name, text FROM fields WHERE case_id = ?", (case,)))
        path, fingerprint = self._db.execute("SELECT path, fingerprint FROM cases WHERE id = ?", (case,)).fetchone()
        return Entry(
            name,
            shapes,
            fields,
            path,
            fingerprint,
            json.loads(self._one("SELECT state FROM states WHERE case_id = ?", case) or "null"),
        )

    def field_names(self) -> set[str]:
        names: list[str] = []
        while name := self._one("SELECT min(name) FROM fields WHERE name > ?", names[-1] if names else ""):
            names.append(name)
        return set(names)

    def cases_where(self, condition: Filter) -> np.ndarray:
        """Whether each case matches, by id. One that lacks the field never does."""
        kind = "text" if isinstance(condition.value, str) else "real"
        # The operator comes from the parser's own list.
        query = f"SELECT group_concat(case_id) FROM fields WHERE name = ? AND value {condition.operator} ?"
        query += "" if condition.operator == "!=" else f" AND typeof(value) = '{kind}'"

        def load() -> np.ndarray:
            matches, ids = ~self.every_case(), self._one(query, condition.field, condition.value)
            matches[np.array(ids.split(",") if ids else [], int)] = True
            return matches

        return self.vectors.remembered(condition, load)

    def every_case(self) -> np.ndarray:
        return np.ones((self._one("SELECT max(id) FROM cases") or 0) + 1, bool)

    def case_name(self, case_id: int) -> str:
        return str(self._one("SELECT name FROM cases WHERE id = ?", case_id))

    def _set_fields(self, case: int, fields: Mapping[str, str]) -> None:
        rows = ((case, name, text, comparable(name, text)) for name, text in fields.items())
        self._db.executemany("INSERT OR REPLACE INTO fields VALUES (?, ?, ?, ?)", rows)

    def _one(self, query: str, *values: Any) -> Any:
        rows = self._db.execute(query, values).fetchall()
        return rows[0][0] if rows else None
