"""The Slicer that the logic runs in: the desktop application, or the embedded slicer-core."""

import tempfile
from functools import cache
from typing import Any

import slicer


def on_desktop() -> bool:
    return hasattr(slicer, "app") and hasattr(slicer.app, "applicationLogic")


def scene() -> Any:
    """The scene, which starts the embedded host if there is none yet."""
    if getattr(slicer, "mrmlScene", None) is None:
        _embedded_host()
    return slicer.mrmlScene


@cache
def _embedded_host() -> list[Any]:
    """The cache keeps these objects alive."""
    mrml = slicer.mrmlScene = slicer.vtkMRMLScene()
    scratch = tempfile.TemporaryDirectory(prefix="radseg-")
    unpacked = slicer.vtkCacheManager()  # Scene bundles unpack into its folder.
    unpacked.SetRemoteCacheDirectory(scratch.name)
    transfers = slicer.vtkDataIOManager()
    transfers.SetCacheManager(unpacked)
    mrml.SetCacheManager(unpacked)
    mrml.SetDataIOManager(transfers)
    application = slicer.vtkSlicerApplicationLogic()
    application.SetMRMLScene(mrml)
    logics = {"Colors": slicer.vtkMRMLColorLogic()} | {
        name: getattr(slicer, f"vtkSlicer{name}Logic")()
        for name in ("Volumes", "SegmentationsModule", "Markups", "Sequences")
    }
    for name, logic in logics.items():
        logic.SetMRMLApplicationLogic(application)
        logic.SetMRMLScene(mrml)
        application.SetModuleLogic(name.removesuffix("Module"), logic)
    return [application, scratch, *logics.values()]


def nodes_of_class(class_name: str) -> list[Any]:
    nodes = scene().GetNodesByClass(class_name)
    nodes.UnRegister(None)
    return list(nodes)


def remove_node(node: Any) -> None:
    """Remove a node with its display and storage nodes, which the embedded host would keep."""
    if node is None or node.GetScene() is None:
        return
    helpers = [
        node.GetNthNodeReference(role, number)
        for role in ("display", "storage")
        for number in range(node.GetNumberOfNodeReferences(role))
    ]
    items = scene().GetSubjectHierarchyNode()
    if item := items.GetItemByDataNode(node):
        items.RemoveItem(item, False, False)
    for one in (node, *helpers):
        if one is not None and scene().IsNodePresent(one):
            scene().RemoveNode(one)
