"""Run, its progress bar, Cancel, and steering the model by a click."""

from collections.abc import Callable
from typing import Any

import numpy as np
import qt

from radseg.panel import controls
from radseg.panel.inputs import Inputs
from radseg.panel.prompt import Prompt
from radseg.panel.requirements import CLASSICAL, MODELS, ensure_requirements
from radseg.scene import ExamLogic
from radseg.scene.background_run import BackgroundRun, shared_worker

_POLL_MS = 30


class Running:
    def __init__(
        self, layout: Any, logic: ExamLogic, inputs: Inputs, prompt: Prompt, on_done: Callable[[], None]
    ) -> None:
        self._logic, self._inputs, self._prompt, self._on_done = logic, inputs, prompt, on_done
        self.current: BackgroundRun | None = None
        self.run = controls.button("Run", "Find and measure. Your edits are kept.", self.start)
        self.run.styleSheet = "font-weight: bold; padding: 6px"
        seed = next((option for option in logic.exam.options if option.name == "seed"), None)
        self._seed_text = f"Click {seed.help}." if seed else ""
        self.steer = controls.button(
            "Run from a click", f"If the model chose wrongly: {self._seed_text.lower()}", self._ask_for_seed
        )
        self.progress = qt.QProgressBar()
        self.cancel = controls.button("Cancel", "Stop, and leave the scene as it is.", self.stop)
        self._idle = controls.row(self.run, *[self.steer] * bool(seed))
        self._busy = controls.row(self.progress, self.cancel)
        layout.addWidget(self._idle)
        layout.addWidget(self._busy)
        self._timer = qt.QTimer()
        self._timer.interval = _POLL_MS
        self._timer.timeout.connect(controls.action(self._poll))
        self.refresh()

    def refresh(self) -> None:
        self._idle.enabled = self._inputs.volume is not None
        self._idle.visible, self._busy.visible = self.current is None, self.current is not None

    def start(self, **more_hints: Any) -> None:
        hints = {**self._inputs.hints(), **more_hints}
        clicks = self._logic.exam.classical.get(hints.get("method") or "")
        if clicks and not more_hints:
            self._ask_for_clicks(clicks, {})
        elif ensure_requirements(MODELS if clicks is None else CLASSICAL):
            self.current = BackgroundRun(self._logic, self._inputs.volume, hints, shared_worker())
            self.progress.setRange(0, 0)
            self._timer.start()
            self.refresh()

    def stop(self) -> None:
        if self.current:
            self.current.cancel()
        self._finish()

    def _poll(self) -> None:
        if self.current is None:
            return
        try:
            case = self.current.poll()
        except Exception:
            self._finish()
            raise
        if case:
            self._finish()
            self._on_done()
        elif self.current.worker.share_done is not None:
            self.progress.setRange(0, 100)
            self.progress.value = round(100 * self.current.worker.share_done)

    def _finish(self) -> None:
        self._timer.stop()
        self.current = None
        self.refresh()

    def _ask_for_seed(self) -> None:
        case = self._inputs.open_case()

        def run_from(clicks: list[np.ndarray]) -> None:
            role, frame = case.view
            seed = case.findings.case.images[role].to_index(clicks[0]).tolist()
            self.start(**self._logic.exam.about_image(role, seed=seed, seed_frame=frame))

        self._prompt.ask(self._seed_text, case.volume(case.view.role), 1, run_from)

    def _ask_for_clicks(self, names: tuple[str, ...], given: dict[str, list[float]]) -> None:
        if not names:
            return self.start(**given)
        case, option = self._inputs.open_case(), next(one for one in self._logic.exam.options if one.name == names[0])

        def go_on(clicks: list[np.ndarray]) -> None:
            self._ask_for_clicks(names[1:], {**given, names[0]: case.findings.case.image.to_index(clicks[0]).tolist()})

        return self._prompt.ask(f"Click {option.help}.", case.volume(), 1, go_on)
