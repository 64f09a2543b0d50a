"""Result nodes to files and back, through Slicer's own storage nodes."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import slicer

from radseg.errors import RadSegError
from radseg.scene.host import scene


def write_node(node: Any, path: Path) -> None:
    with _storage(node, path) as storage:
        if not storage.WriteData(node):
            raise RadSegError(f"{path.name} cannot be written. Is the disk full?")


def read_node(node: Any, path: Path) -> None:
    with _storage(node, path) as storage:
        if not storage.ReadData(node):
            raise RadSegError(f"{path.name} cannot be read. Restore it, or delete it.")


def write_scene(path: Path) -> None:
    if not scene().WriteToMRB(str(path), None, slicer.vtkMRMLMessageCollection()):
        raise RadSegError(f"{path.name} cannot be written. Is the disk full?")


@contextmanager
def _storage(node: Any, path: Path) -> Iterator[Any]:
    storage = scene().AddNewNodeByClass(node.GetDefaultStorageNodeClassName())
    storage.SetFileName(str(path))
    try:
        yield storage
    finally:
        scene().RemoveNode(storage)
