"""Makes `qt`, `ctk` and the desktop's parts of `slicer` importable."""

import importlib.util
import os
import sys
import time
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace

os.environ["QT_QPA_PLATFORM"] = "offscreen"

import slicer
import slicer.util
from PySide6 import QtCore, QtGui, QtWidgets

from host import widgets
from host.pythonqt import WrappedClass, wrap

errors, charts = [], []
answers = SimpleNamespace(path="", agree=True)


class _Dialogs:
    DontConfirmOverwrite = QtWidgets.QFileDialog.DontConfirmOverwrite
    getOpenFileName = getSaveFileName = getExistingDirectory = staticmethod(lambda *_: str(answers.path))


class _Qt(ModuleType):
    QFileDialog = _Dialogs

    def __getattr__(self, name):
        found = [getattr(part, name) for part in (QtWidgets, QtGui, QtCore) if hasattr(part, name)]
        if not found or not name.startswith("Q"):
            raise AttributeError(name)
        return WrappedClass(found[0])


@cache
def start(base_classes=None):
    """`base_classes` can be the path of Slicer's own ScriptedLoadableModule.py."""
    application = QtWidgets.QApplication([])
    sys.modules["qt"], sys.modules["ctk"] = _Qt("qt"), ModuleType("ctk")
    sys.modules["ctk"].ctkCollapsibleButton = WrappedClass(widgets.ctkCollapsibleButton)
    for name in ("qMRMLNodeComboBox", "qMRMLSegmentEditorWidget"):
        setattr(slicer, name, WrappedClass(getattr(widgets, name)))
    slicer.util.errorDisplay = lambda text, windowTitle=None: errors.append(text)
    slicer.util.confirmOkCancelDisplay = lambda text, windowTitle=None: answers.agree
    plots = SimpleNamespace(ShowChartInLayout=charts.append)
    slicer.modules = SimpleNamespace(plots=SimpleNamespace(logic=lambda: plots))
    if base_classes:
        manager = SimpleNamespace(connect=lambda *_: None)
        slicer.app = SimpleNamespace(moduleManager=lambda: manager)
        slicer.util.settingsValue = lambda key, default, converter=None: default
        sys.modules["slicer.i18n"] = SimpleNamespace(tr=str)
    path = base_classes or Path(__file__).with_name("ScriptedLoadableModule.py")
    spec = importlib.util.spec_from_file_location("slicer.ScriptedLoadableModule", path)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return application


def open_module(name):
    """Load a module as Slicer does, and return its widget."""
    module = importlib.import_module(name)
    getattr(module, name)(SimpleNamespace(path=module.__file__))
    parent = QtWidgets.QWidget()
    QtWidgets.QVBoxLayout(parent)
    widget = getattr(module, f"{name}Widget")(wrap(parent))
    widget.setup()
    parent.show()
    widget.enter()
    return widget


def close_module(widget):
    widget.exit()
    widget.cleanup()
    widget.parent.deleteLater()
    QtCore.QCoreApplication.sendPostedEvents(None, QtCore.QEvent.DeferredDelete)


def wait_until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    QtWidgets.QApplication.processEvents()
    while not condition():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.005)
        QtWidgets.QApplication.processEvents()
