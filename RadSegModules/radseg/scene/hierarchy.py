"""A case's results as one subject-hierarchy folder under its image."""

import uuid
from collections.abc import Iterable
from typing import Any

from radseg.scene.host import scene

_CASE = "RadSeg.Case"


def file_under(volume: Any, parameters: Any, title: str, nodes: Iterable[Any]) -> None:
    items = scene().GetSubjectHierarchyNode()
    folder = _folder_of(parameters)
    if not folder:
        image = items.GetItemByDataNode(volume) or items.CreateItem(items.GetSceneItemID(), volume)
        folder = items.CreateFolderItem(image, title)
    for node in nodes:
        item = items.GetItemByDataNode(node) or items.CreateItem(folder, node)
        items.SetItemParent(item, folder)
    items.SetItemUID(folder, _CASE, _key(parameters))


def remove_folder(parameters: Any) -> None:
    if folder := _folder_of(parameters):
        scene().GetSubjectHierarchyNode().RemoveItem(folder, False, False)


def _folder_of(parameters: Any) -> int:
    return int(scene().GetSubjectHierarchyNode().GetItemByUID(_CASE, _key(parameters)))


def _key(parameters: Any) -> str:
    """Node IDs change when a scene is imported into another, so a case has a key of its own."""
    if not parameters.GetAttribute(_CASE):
        parameters.SetAttribute(_CASE, uuid.uuid4().hex)
    return str(parameters.GetAttribute(_CASE))
