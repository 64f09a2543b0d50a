"""The scene's cases. All logics share them, or each would take the others' updates for edits."""

import json
from collections.abc import Callable
from functools import cache
from typing import Any

from radseg.core.findings import STATE, Findings, check_format
from radseg.exams.catalogue import find_exam
from radseg.scene.host import nodes_of_class, scene
from radseg.scene.scene_case import SceneCase

_EXAM = "RadSeg.Exam"


class OpenCases:
    def __init__(self, mrml: Any) -> None:
        self.listeners: list[Callable[[], None]] = []
        self._cases: dict[Any, SceneCase] = {}
        mrml.AddObserver(mrml.EndImportEvent, lambda *_: self._adopt_saved())
        mrml.AddObserver(mrml.StartCloseEvent, lambda *_: self._drop(list(self._cases)))
        mrml.AddObserver(mrml.NodeRemovedEvent, lambda *_: self._drop_removed())

    def all(self) -> list[SceneCase]:
        self._adopt_saved()
        return list(self._cases.values())

    def add(self, findings: Findings) -> SceneCase:
        parameters = scene().AddNewNodeByClass("vtkMRMLScriptedModuleNode", findings.case.name)
        parameters.SetAttribute(_EXAM, findings.exam.name)
        self._cases[parameters] = SceneCase(parameters, findings, self._announce)
        return self._cases[parameters]

    def _adopt_saved(self) -> None:
        for parameters in nodes_of_class("vtkMRMLScriptedModuleNode"):
            exam = parameters.GetAttribute(_EXAM)
            if exam and parameters not in self._cases and not scene().IsClosing():
                check_format(int(parameters.GetParameter("format")), "This scene")
                state = {part: json.loads(parameters.GetParameter(part)) for part in STATE}
                findings = Findings.from_state(find_exam(exam), state)
                case = self._cases[parameters] = SceneCase(parameters, findings, self._announce)
                case.take_edits(*case.nodes.editable())  # They may have been made without RadSeg.
                self._announce()

    def _drop_removed(self) -> None:
        self._drop([node for node in self._cases if node.GetScene() is None])

    def _drop(self, nodes: list[Any]) -> None:
        for parameters in nodes:
            self._cases.pop(parameters).release()
            self._announce()

    def _announce(self) -> None:
        for listener in self.listeners:
            listener()


def open_cases() -> OpenCases:
    return _of_scene(scene())


@cache
def _of_scene(mrml: Any) -> OpenCases:
    return OpenCases(mrml)
