"""A run that does not block its caller. The scene changes only when the result is there."""

from dataclasses import replace
from functools import cache
from typing import Any

from radseg.errors import RadSegError
from radseg.inference.processes import python_running
from radseg.inference.worker import Worker
from radseg.scene.logic import ExamLogic
from radseg.scene.scene_case import SceneCase


@cache
def shared_worker() -> Worker:
    """One process serves all modules, so that torch is loaded once."""
    return Worker(python_running("exams/worker_main.py"))


class BackgroundRun:
    def __init__(self, logic: ExamLogic, volume_node: Any, hints: dict[str, Any], worker: Worker) -> None:
        self._logic, self._volume, self._hints, self.worker = logic, volume_node, hints, worker
        findings, self._volumes = logic.prepare(volume_node, **hints)
        logic.exam.check(findings.case)
        worker.submit(logic.exam.name, findings.case)

    def poll(self) -> SceneCase | None:
        if any(volume.GetScene() is None for volume in self._volumes.values()):
            self.cancel()
            raise RadSegError("The image was closed while the model ran. Load it and run again.")
        detected = self.worker.poll()
        if detected is None:
            return None
        # Prepared anew, for the edits that the user made while waiting.
        findings, volumes = self._logic.prepare(self._volume, **self._hints)
        return self._logic.show(replace(findings, detected=detected), volumes)

    def cancel(self) -> None:
        self.worker.stop()
