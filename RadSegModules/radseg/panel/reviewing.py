"""The review queue's controls."""

from collections.abc import Callable
from typing import Any

import qt

from radseg.export.wording import review_text
from radseg.panel import controls
from radseg.panel.inputs import Inputs
from radseg.panel.study import Study
from radseg.scene import ExamLogic
from radseg.study.review_queue import ReviewQueue


class Reviewing:
    def __init__(self, study: Study, logic: ExamLogic, inputs: Inputs, on_case: Callable[[], None]) -> None:
        self._study, self._logic, self._inputs, self._on_case = study, logic, inputs, on_case
        self.queue: ReviewQueue | None = None
        self.reviewer = controls.text_field("your login name", "The name that is stored with your decisions.")
        self.start = controls.button("Review", "Step through the results, least certain first.", self._start)
        study.form.addRow("Reviewer", controls.row(self.reviewer, self.start))
        self.previous = _with_key("Previous", "Ctrl+Up", "Corrections are saved.", lambda: self._move(-1))
        self.accept = _with_key("Accept", "Ctrl+Return", "Confirm and save what you see.", lambda: self._decide(False))
        self.reject = _with_key(
            "Reject", "Ctrl+Del", "Leave its numbers out of the tables.", lambda: self._decide(True)
        )
        self.next = _with_key("Next", "Ctrl+Down", "Corrections are saved.", lambda: self._move(1))
        self._buttons, self.status = (
            controls.row(self.previous, self.accept, self.reject, self.next),
            controls.text_label(),
        )
        study.form.addRow(self._buttons)
        study.form.addRow(self.status)
        self._buttons.visible = False

    def save(self) -> None:
        if self.queue:
            self._signed_queue().save_corrections()

    def _start(self) -> None:
        self._study.work.check_idle()
        if self.queue:
            self._signed_queue().close()
        self.queue, self._buttons.visible = ReviewQueue(self._logic, self._study.results()), True
        self._move(0)

    def _decide(self, rejected: bool) -> None:
        queue = self._signed_queue()
        if self._inputs.case is queue.case:
            queue.decide(rejected=rejected)
        # Otherwise another image is on the screen, and the key only brings the case back.
        self._move(int(self._inputs.case is queue.case))

    def _move(self, step: int) -> None:
        queue = self._signed_queue()
        try:
            self._inputs.select(queue.open(queue.position + step).volume())
            self._on_case()
        finally:
            place = f"{queue.position + 1} of {len(queue.folders)}, {len(queue.unreviewed)} not yet reviewed"
            self.status.text = f"{queue.folder.path.name} ({place}). {review_text(queue.folder.stored() or {})}"

    def _signed_queue(self) -> ReviewQueue:
        assert self.queue is not None
        self.queue.reviewer = self.reviewer.text.strip()
        return self.queue


def _with_key(text: str, keys: str, tip: str, do: Callable[[], None]) -> Any:
    button = controls.button(text, f"{tip} ({keys})", do)
    button.shortcut = qt.QKeySequence(keys)
    return button
