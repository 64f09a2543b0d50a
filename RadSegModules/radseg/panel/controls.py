"""Small makers of Qt controls. Each control has a tooltip, and each action reports its own errors."""

import html
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import ctk
import qt
import slicer
import slicer.util

from radseg.errors import RadSegError, explain
from radseg.scene.host import scene


@contextmanager
def showing_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if not isinstance(error, RadSegError):
            logging.exception("RadSeg")
        slicer.util.errorDisplay(explain(error), windowTitle="RadSeg")


def action(do: Callable[[], object]) -> Callable[..., None]:
    """A slot that ignores the signal's arguments."""

    def slot(*_: Any) -> None:
        with showing_errors():
            do()

    return slot


def button(text: str, tip: str, do: Callable[[], object]) -> Any:
    control = with_tip(qt.QPushButton(text), tip)
    control.clicked.connect(action(do))
    return control


def text_field(placeholder: str, tip: str) -> Any:
    control = with_tip(qt.QLineEdit(), tip)
    control.placeholderText = placeholder
    return control


def with_chooser(field: Any, title: str, ask: Callable[..., str]) -> Any:
    """A path's field, beside a button that opens a file dialog."""
    return row(field, button("…", "Choose it.", lambda: setattr(field, "text", ask(None, title) or field.text)))


def typed_path(field: Any) -> Path:
    return Path(field.text.strip()).expanduser().resolve()


def choices(entries: list[tuple[str, Any]], tip: str) -> Any:
    control = with_tip(qt.QComboBox(), tip)
    for text, value in entries:
        control.addItem(text, value)
    return control


def text_label() -> Any:
    control = qt.QLabel()
    control.wordWrap = True
    control.textFormat = qt.Qt.PlainText  # Notes can quote a file's name.
    return control


def volume_selector(tip: str, *, optional: bool) -> Any:
    control = with_tip(slicer.qMRMLNodeComboBox(), tip)
    control.nodeTypes = ["vtkMRMLScalarVolumeNode", "vtkMRMLVectorVolumeNode"]
    control.showChildNodeTypes = False
    control.addEnabled = control.removeEnabled = False
    control.noneEnabled = optional
    control.selectNodeUponCreation = False
    control.setMRMLScene(scene())
    return control


def with_tip(control: Any, tip: str) -> Any:
    control.toolTip = html.escape(tip, quote=False)
    return control


def row(*controls: Any) -> Any:
    holder = qt.QWidget()
    layout = qt.QHBoxLayout(holder)
    layout.setContentsMargins(0, 0, 0, 0)
    for control in controls:
        layout.addWidget(control)
    return holder


def section(parent_layout: Any, title: str, *, folded: bool = False) -> tuple[Any, Any]:
    """A foldable box and the form inside it."""
    box = with_tip(ctk.ctkCollapsibleButton(), f"Show or hide: {title.lower()}")
    box.text = title
    form = qt.QFormLayout(box)
    box.collapsed = folded
    parent_layout.addWidget(box)
    return box, form


@contextmanager
def quietly(control: Any) -> Iterator[None]:
    """Set a control from the findings without taking that for the user's doing."""
    before = control.blockSignals(True)
    try:
        yield
    finally:
        control.blockSignals(before)
