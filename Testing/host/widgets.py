"""The CTK and qMRML widgets that the panel uses, with only the members that Slicer exposes.

`Testing/extension/test_against_slicer_source.py` checks them against Slicer's headers.
"""

from PySide6 import QtCore, QtWidgets


def _with_properties(**defaults):
    """A base class that has these Qt properties, and calls `changed` when one is set."""
    members = {"changed": lambda self, name: None}
    for name, default in defaults.items():

        def get(self, name=name, default=default):
            return self.__dict__.get(f"_{name}", default)

        def put(self, value, name=name):
            self.__dict__[f"_{name}"] = value
            self.changed(name)

        members[name] = QtCore.Property(type(default), get, put)
        members[f"set{name[0].upper()}{name[1:]}"] = put
    return type(QtWidgets.QWidget)("Properties", (QtWidgets.QGroupBox,), members)


class ctkCollapsibleButton(_with_properties(text="", collapsed=False)):
    contentsCollapsed = QtCore.Signal(bool)

    def changed(self, name):
        self.setTitle(("▸ " if self.collapsed else "▾ ") + self.text)
        self.setMaximumHeight(22 if self.collapsed else 100_000)
        if name == "collapsed":
            self.contentsCollapsed.emit(self.collapsed)


class qMRMLNodeComboBox(
    _with_properties(
        nodeTypes=[],
        showChildNodeTypes=True,
        addEnabled=True,
        removeEnabled=True,
        noneEnabled=False,
        selectNodeUponCreation=True,
    )
):
    currentNodeChanged = QtCore.Signal(object)

    def __init__(self):
        super().__init__()
        self._node, self._box = None, QtWidgets.QComboBox()
        self.setStyleSheet("QGroupBox {border: none; margin: 0; padding: 0}")
        QtWidgets.QHBoxLayout(self).addWidget(self._box)
        self.layout().setContentsMargins(0, 0, 0, 0)

    def setMRMLScene(self, scene):
        self._scene = scene
        events = (scene.NodeAddedEvent, scene.NodeRemovedEvent, scene.EndBatchProcessEvent)
        tags = [scene.AddObserver(event, lambda *_: self._follow_scene()) for event in events]
        self.destroyed.connect(lambda: [scene.RemoveObserver(tag) for tag in tags])
        self._follow_scene()

    def currentNode(self):
        return self._node

    def setCurrentNode(self, node):
        self._box.clear()
        self._box.addItem(node.GetName() if node else "None")
        if node is not self._node:
            self._node = node
            self.currentNodeChanged.emit(node)

    def _follow_scene(self):
        """Like Slicer's, it takes the first node as soon as one is added, even an empty one."""
        nodes = [n for n in self._scene.GetNodes() if n.GetClassName() in self.nodeTypes]
        if self._node not in nodes and not self._scene.IsImporting():
            self.setCurrentNode(nodes[0] if nodes and not self.noneEnabled else None)


class qMRMLSegmentEditorWidget(
    _with_properties(
        segmentationNodeSelectorVisible=True,
        sourceVolumeNodeSelectorVisible=True,
        switchToSegmentationsButtonVisible=True,
        addRemoveSegmentButtonsVisible=True,
        unorderedEffectsVisible=True,
        undoEnabled=True,
    )
):
    _settings = _segmentation = _volume = None

    def setMRMLSegmentEditorNode(self, node):
        self._settings = node

    def setMRMLScene(self, scene):
        assert self._settings is not None, "The editor needs its parameter node before the scene."

    def setSegmentationNode(self, node):
        self._segmentation = node

    def segmentationNode(self):
        return self._segmentation

    def setSourceVolumeNode(self, node):
        self._volume = node

    def sourceVolumeNode(self):
        return self._volume

    def setEffectNameOrder(self, names):
        pass

    def setActiveEffect(self, effect):
        pass

    def removeViewObservations(self):
        pass
