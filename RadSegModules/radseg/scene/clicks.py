"""Asking the user for clicks in the slice views."""

from collections.abc import Callable
from typing import Any

import numpy as np

from radseg.scene.host import nodes_of_class, remove_node, scene
from radseg.scene.markups import placed_points
from radseg.scene.volumes import transform_of


class Clicks:
    """Calls `on_done` with the LPS positions, in the volume's own space, once there are `count`."""

    def __init__(self, volume: Any, count: int, on_done: Callable[[list[np.ndarray]], None]) -> None:
        self.node = scene().AddNewNodeByClass("vtkMRMLMarkupsFiducialNode", "Click")
        self.node.SetSaveWithScene(False)
        self.node.SetAndObserveTransformNodeID(transform_of(volume))
        self.node.CreateDefaultDisplayNodes()
        self.node.GetDisplayNode().SetPointLabelsVisibility(False)
        self._count, self._on_done = count, on_done
        self._tag = self.node.AddObserver(self.node.PointPositionDefinedEvent, self._clicked)
        for selection in nodes_of_class("vtkMRMLSelectionNode"):
            selection.SetReferenceActivePlaceNodeClassName(self.node.GetClassName())
            selection.SetActivePlaceNodeID(self.node.GetID())
        for interaction in nodes_of_class("vtkMRMLInteractionNode"):
            interaction.SwitchToPersistentPlaceMode()

    def close(self) -> None:
        """Not from within `on_done`: Slicer is still handling the click then."""
        self.node.RemoveObserver(self._tag)
        for interaction in nodes_of_class("vtkMRMLInteractionNode"):
            interaction.SwitchToViewTransformMode()
        remove_node(self.node)

    def _clicked(self, *_: Any) -> None:
        positions = [lps for _, lps in placed_points(self.node)]
        if len(positions) == self._count:
            self._on_done(positions)
