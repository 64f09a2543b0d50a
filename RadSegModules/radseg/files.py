"""Writing a file whole or not at all, and telling whether one has changed."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from radseg.errors import RadSegError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path that takes the place of `path` once the block has succeeded."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{os.getpid()}.{path.name}")  # Writers go by the extension.
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()[:16]


def check_unused(folder: Path) -> None:
    if folder.exists() and any(folder.iterdir()):
        raise RadSegError(f"{folder} is not empty. Choose a new folder, so that nothing is replaced.")
