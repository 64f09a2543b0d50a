"""A data set's index.json."""

import json
from pathlib import Path
from typing import Any

from radseg.errors import RadSegError

_PATHS = ("image", "mask", "labels", "series")


def read_index(folder: Path) -> list[dict[str, Any]]:
    """Its entries, with the file names in them as paths."""
    index = folder / "index.json"
    if not index.is_file():
        raise RadSegError(f"{index} does not exist. docs/training.md gives the data's layout.")
    return [
        {key: folder / value if key in _PATHS and value else value for key, value in entry.items()}
        for entry in json.loads(index.read_text("utf-8"))
    ]
