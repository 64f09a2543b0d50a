"""Running many cases: in this process, in several, or on a Dask cluster."""

import gc
import multiprocessing
import os
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, ProcessPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from radseg.errors import RadSegError
from radseg.exams.catalogue import find_exam
from radseg.scene.host import on_desktop
from radseg.study.jobs import Outcome
from radseg.study.one_case import CaseRun
from radseg.study.planning import PlannedCase

_FEW = 8  # More cases than this get a process of their own, so that a crash costs only one of them.
_CRASHED = "It ended the process that ran it, most likely for lack of memory."
_THE_SCENE = threading.Lock()  # A process has one, and a cluster's worker may have several threads.


@dataclass(frozen=True)
class Batch:
    """It travels to other processes, so it holds the exam by name."""

    exam: str
    out: Path
    with_scene: bool = False

    def job(self, case: PlannedCase) -> CaseRun:
        return CaseRun(find_exam(self.exam), case, self.out, self.with_scene)

    def run(self, case: PlannedCase) -> Outcome:
        if not self.out.is_dir():
            raise RadSegError(f"A worker cannot see {self.out}. The inputs and results must be on shared storage.")
        with _THE_SCENE:
            return self.job(case).run()

    def locally(self, cases: Sequence[PlannedCase], jobs: int = 1) -> Iterator[Outcome]:
        jobs = min(jobs, len(cases))
        if on_desktop() or (jobs < 2 and len(cases) <= _FEW):  # Desktop Slicer's child processes have no scene.
            yield from map(self.run, cases)
            return
        waiting = deque(cases)
        while waiting:
            suspects: list[PlannedCase] = []
            with _processes(jobs) as pool:
                yield from self._on(pool, waiting, lambda: jobs, BrokenExecutor, suspects)
            for case in suspects:  # A crash takes the innocent cases with it, so each is tried alone.
                guilty: list[PlannedCase] = []
                with _processes(1) as pool:
                    yield from self._on(pool, deque([case]), lambda: 1, BrokenExecutor, guilty)
                yield from (self.job(one).refuse(_CRASHED) for one in guilty)

    def on_cluster(self, cases: Sequence[PlannedCase], scheduler: str) -> Iterator[Outcome]:
        """The scheduler itself gives a dead worker's cases to the others."""
        from distributed import Client, KilledWorker

        guilty: list[PlannedCase] = []
        with Client(scheduler, set_as_default=False) as client, client.get_executor(pure=False) as executor:
            yield from self._on(executor, deque(cases), lambda: 2 + 2 * len(client.nthreads()), KilledWorker, guilty)
        yield from (self.job(one).refuse(_CRASHED) for one in guilty)

    def _on(
        self,
        executor: Executor,
        waiting: deque[PlannedCase],
        at_once: Callable[[], int],
        crash: type[Exception],
        crashed: list[PlannedCase],
    ) -> Iterator[Outcome]:
        """Until all are done or the executor is broken. Few are under way at once, so that it stops quickly."""
        running: dict[Future[Outcome], PlannedCase] = {}
        try:
            while True:
                with suppress(BrokenExecutor):
                    while waiting and len(running) < at_once():
                        running[executor.submit(self.run, waiting[0])] = waiting[0]
                        waiting.popleft()
                if not running:
                    return
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    case = running.pop(future)
                    try:
                        yield future.result()
                    except crash:
                        crashed.append(case)
        finally:
            for future in running:
                future.cancel()


def _processes(count: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start_worker, (count,))


def _start_worker(count: int) -> None:
    import torch

    torch.set_num_threads(max(1, torch.get_num_threads() // count))
    gc.freeze()  # The libraries' objects stay for good, so no collection need look at them, not even the last.
    threading.Thread(target=_end_with_the_parent, daemon=True).start()


def _end_with_the_parent() -> None:
    """An orphan would wait for ever, or write beside the run that resumes."""
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)
