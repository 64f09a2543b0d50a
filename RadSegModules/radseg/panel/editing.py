"""Correcting by hand: the points and outlines, least certain first, and the Segment Editor."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import qt
import slicer

from radseg.core.annotation import Mark
from radseg.export.wording import label
from radseg.panel import controls
from radseg.panel.inputs import Inputs
from radseg.panel.prompt import Prompt
from radseg.scene.host import scene
from radseg.scene.scene_case import SceneCase
from radseg.scene.slice_views import jump_to

_EFFECTS = ["Paint", "Draw", "Erase", "Scissors", "Smoothing", "Islands"]


class Editing:
    def __init__(self, layout: Any, inputs: Inputs, prompt: Prompt, *, has_points: bool) -> None:
        self._inputs, self._prompt = inputs, prompt
        self._names: list[str] = []
        self.box, form = controls.section(layout, "Points and outlines", folded=not has_points)
        self.marks = controls.with_tip(qt.QListWidget(), "Least certain first. Drag a point in the view to correct it.")
        self.marks.maximumHeight = 120
        self.marks.itemClicked.connect(controls.action(self._jump))
        form.addRow(self.marks)
        self.undo = controls.button("Undo", "Take back the last edit.", lambda: inputs.open_case().undo())
        self.restore = controls.button("Back to the model's", "Drop your edit of the selected entry.", self._restore)
        self.place = controls.button(
            "Place by hand",
            "Click the selected point, and then each missing one in turn. This needs no model.",
            self._place,
        )
        form.addRow(controls.row(self.undo, self.restore, *[self.place] * has_points))
        self.paint_box, self._paint_form = controls.section(layout, "Paint", folded=True)
        self.paint_box.connect("contentsCollapsed(bool)", controls.action(self._fold))
        self.editor: Any = None

    def refresh(self) -> None:
        case = self._inputs.case
        self.box.enabled = self.paint_box.enabled = self._inputs.volume is not None
        self.undo.enabled = bool(case and case.can_undo)
        self.restore.enabled = bool(case and case.findings.edits[case.view])
        entries, selected = _entries(case) if case else {}, self._selected()
        if list(entries) != self._names:
            self._names = list(entries)
            self.marks.clear()
            self.marks.addItems(self._names)
            self.marks.currentRow = self._names.index(selected) if selected in self._names else -1
        for number, text in enumerate(entries.values()):
            self.marks.item(number).setText(text)
        if self.editor and not self.paint_box.collapsed:
            self._bind_editor(case)

    def leave(self) -> None:
        self.paint_box.collapsed = True

    def _selected(self) -> str | None:
        return self._names[self.marks.currentRow] if self.marks.currentRow >= 0 else None

    def _jump(self) -> None:
        case = self._inputs.open_case()
        point = case.findings.landmarks(case.view).get(self._selected() or "")
        if point:
            jump_to(case.volume(case.view.role), point.lps)

    def _restore(self) -> None:
        case = self._inputs.open_case()
        if name := self._selected():
            case.restore(name)

    def _place(self) -> None:
        case, selected = self._inputs.open_case(), self._selected()
        exam, placed = case.findings.exam, case.findings.landmarks(case.view)
        missing = [name for name in exam.to_place if name not in placed]
        if selected in missing:
            missing = missing[missing.index(selected) :]
        self._ask_for(case, [selected] if selected in placed and selected else missing)

    def _ask_for(self, case: SceneCase, names: Sequence[str]) -> None:
        def placed(clicks: list[np.ndarray]) -> None:
            case.place(names[0], clicks[0])
            self._ask_for(case, names[1:])

        if names:
            text = f"{label(names[0])}: {case.findings.exam.landmarks[names[0]]}"
            self._prompt.ask(text, case.volume(case.view.role), 1, placed, lambda: self._ask_for(case, names[1:]))

    def _fold(self) -> None:
        if not self.paint_box.collapsed:
            self.editor = self.editor or self._make_editor()
            self._bind_editor(self._inputs.open_case())
        elif self.editor:
            self.editor.setActiveEffect(None)
            self.editor.removeViewObservations()

    def _make_editor(self) -> Any:
        """Made when first opened, since it takes a moment."""
        editor = slicer.qMRMLSegmentEditorWidget()
        editor.segmentationNodeSelectorVisible = editor.sourceVolumeNodeSelectorVisible = False
        editor.switchToSegmentationsButtonVisible = editor.addRemoveSegmentButtonsVisible = False
        editor.unorderedEffectsVisible = editor.undoEnabled = False
        editor.setEffectNameOrder(_EFFECTS)
        self._paint_form.addRow(editor)
        return editor

    def _bind_editor(self, case: SceneCase | None) -> None:
        segmentation = case.nodes.segmentation if case else None
        volume = case.volume(case.view.role) if case else None
        if self.editor.segmentationNode() is segmentation and self.editor.sourceVolumeNode() is volume:
            return
        settings = scene().GetSingletonNode("RadSeg", "vtkMRMLSegmentEditorNode")
        if settings is None:
            settings = slicer.vtkMRMLSegmentEditorNode()
            settings.SetSingletonTag("RadSeg")
            settings = scene().AddNode(settings)
        settings.SetOverwriteMode(settings.OverwriteNone)  # C1 and C2 overlap.
        self.editor.setMRMLSegmentEditorNode(settings)
        self.editor.setMRMLScene(scene())
        self.editor.setSegmentationNode(segmentation)
        self.editor.setSourceVolumeNode(volume)


def _entries(case: SceneCase) -> dict[str, str]:
    """A point and an outline of one name share an entry."""
    findings, sheet = case.findings, case.findings.annotation[case.view]
    marks: dict[str, Mark] = {**sheet.masks, **sheet.points}
    ranked = sorted(marks.items(), key=lambda entry: (not entry[1].doubt, entry[1].confidence or 1))
    entries = {name: f"{label(name)}: {_state(mark)}" for name, mark in ranked}
    missing = (name for name in (*sheet.removed, *findings.exam.to_place) if name not in findings.landmarks(case.view))
    return entries | {name: f"{label(name)}: not placed" for name in missing}


def _state(mark: Mark) -> str:
    if mark.placed_by == "user" or mark.confirmed:
        return "confirmed by you" if mark.confirmed else "yours"
    confidence = "the model's" if mark.confidence is None else f"confidence {mark.confidence:.2f}"
    return f"to be checked, {confidence}" if mark.doubt else confidence
