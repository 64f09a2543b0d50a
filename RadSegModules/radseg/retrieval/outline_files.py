"""Outlines as JSON or XML. Points run from the upper front corner backwards."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from radseg.errors import RadSegError
from radseg.exams.spine_shape.outlines import COUNT, through_points
from radseg.files import replacing
from radseg.geometry.contours import area, as_pairs
from radseg.retrieval.collection import LEVELS, Entry, Shape

_ABOUT = ("case", "level", "placed_by", "placed_at")


def write_outlines(entries: Iterable[Entry], path: Path) -> None:
    records: list[dict[str, Any]] = [
        {
            **dict(zip(_ABOUT, (entry.name, s.level, s.placed_by, s.placed_at), strict=True)),
            "points": as_pairs(s.outline).round(4).tolist(),
        }
        for entry in entries
        for s in entry.shapes
    ]
    with replacing(path) as draft:
        if path.suffix.lower() != ".xml":
            draft.write_text(json.dumps(records), "utf-8")
            return
        root = ElementTree.Element("outlines")
        for record in records:
            outline = ElementTree.SubElement(root, "outline", {key: record[key] for key in _ABOUT})
            outline.extend(ElementTree.Element("point", x=str(x), y=str(y)) for x, y in record["points"])
        ElementTree.indent(root)
        ElementTree.ElementTree(root).write(draft, "utf-8", xml_declaration=True)


def read_outlines(path: Path) -> list[tuple[str, Shape]]:
    """Each outline's case and shape. A sketch needs only its points."""
    try:
        return [(str(record.get("case", "")), _shape(record)) for record in _records(path)]
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, ElementTree.ParseError) as error:
        raise RadSegError(f"{path} is not a file of outlines: {error}.") from error


def _records(path: Path) -> list[dict[str, Any]]:
    if path.suffix.lower() == ".xml":
        outlines = ElementTree.parse(path).iter("outline")
        return [{**one.attrib, "points": [(p.attrib["x"], p.attrib["y"]) for p in one]} for one in outlines]
    stored = json.loads(path.read_bytes())
    if isinstance(stored, dict):
        return [stored]
    return stored if isinstance(stored[0], dict) else [{"points": stored}]


def _shape(record: dict[str, Any]) -> Shape:
    points, level = np.array(record["points"], float).reshape(-1, 2), record.get("level", "")
    if len(points) not in (4, 8, 16, 32, COUNT) or not area(points) > 0:
        raise ValueError(
            f"an outline needs 4, 8, 16, 32 or {COUNT} points that enclose an area, evenly shared among its sides"
        )
    if level and level not in LEVELS:
        raise ValueError(f"the level '{level}' is unknown")
    return Shape(level, through_points(points @ (1, 1j)), record.get("placed_by", "user"), record.get("placed_at"))
