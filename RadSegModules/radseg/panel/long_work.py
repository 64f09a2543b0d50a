"""Work on many cases that runs beside the panel, with its progress and a button to stop it."""

import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path
from typing import Any

import qt

from radseg.errors import RadSegError
from radseg.inference import processes
from radseg.panel import controls
from radseg.scene.background_run import shared_worker
from radseg.study.jobs import Job, JobQueue

_POLL_MS = 30


class LongWork:
    def __init__(self, form: Any) -> None:
        self.status, self.progress = controls.text_label(), qt.QProgressBar()
        self.cancel = controls.button("Stop", "What is finished is kept.", self.stop)
        self._busy = controls.row(self.progress, self.cancel)
        form.addRow(self._busy)
        form.addRow(self.status)
        self._busy.visible = False
        self._step: Callable[[], bool] | None = None
        self._end: Callable[[], None] = lambda: None
        self._timer = qt.QTimer()
        self._timer.interval = _POLL_MS
        self._timer.timeout.connect(controls.action(self._go_on))

    @property
    def busy(self) -> bool:
        return self._step is not None

    def check_idle(self) -> None:
        if self.busy:
            raise RadSegError("Other work is still under way. Wait for it, or stop it.")

    def run_jobs(self, jobs: Sequence[Job], then: Callable[[], None], remark: str = "") -> None:
        """`then` is called when they are done or stopped."""
        queue, started = JobQueue(jobs, shared_worker()), time.monotonic()

        def step() -> bool:
            if queue.step():
                done, left = len(queue.outcomes), len(queue.waiting)
                tally = ", ".join(f"{n} {status}" for status, n in Counter(o.status for o in queue.outcomes).items())
                time_left = timedelta(seconds=round((time.monotonic() - started) / done * left))
                refused = [f"{one.case}: {one.notes[0]}" for one in queue.outcomes if one.status == "refused"]
                head = f"{left} to go, in about {time_left}." if left else "Finished."
                self.status.text = "\n".join((f"{head} {tally.replace('_', ' ')}. {remark}", *refused[-5:]))
                self.progress.value = done
            return bool(queue.waiting)

        def end() -> None:
            queue.stop()
            then()

        self._begin(step, end, len(jobs))

    def run_command(self, *arguments: object, on_success: Callable[[], None] = lambda: None) -> None:
        """A `radseg` command that needs no scene."""
        self.check_idle()
        scratch = tempfile.TemporaryDirectory(prefix="radseg-", ignore_cleanup_errors=True)
        log = Path(scratch.name, "log")
        process = processes.start([*processes.python_running("__main__.py"), *map(str, arguments)], log, piped=False)

        def step() -> bool:
            status = process.poll()
            lines = processes.last_lines(log, 1 if status is None else 8)
            self.status.text = "\n".join(line for line in lines if status is None or "%|" not in line)
            if status == 0:
                on_success()
            return status is None

        def end() -> None:
            processes.kill(process)
            scratch.cleanup()

        self._begin(step, end, 0)

    def stop(self) -> None:
        if self.busy:
            self._timer.stop()
            self._step, self._busy.visible = None, False
            self._end()

    def _begin(self, step: Callable[[], bool], end: Callable[[], None], count: int) -> None:
        self.check_idle()
        self._step, self._end, self._busy.visible, self.status.text = step, end, True, ""
        self.progress.setRange(0, count)
        self.progress.value = 0
        self._timer.start()

    def _go_on(self) -> None:
        goes_on = False
        try:
            goes_on = bool(self._step and self._step())
        finally:
            if not goes_on:
                self.stop()
