"""Running many cases, in this process or in several."""

import multiprocessing
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path

from radseg.scene.host import on_desktop
from radseg.study.one_case import Outcome, run_case
from radseg.study.planning import PlannedCase


def run_cases(
    exam_name: str, cases: Sequence[PlannedCase], out: Path, *, jobs: int = 1, with_scene: bool = False
) -> Iterator[Outcome]:
    run = partial(run_case, exam_name, out=out, with_scene=with_scene)
    jobs = min(jobs, len(cases))
    if jobs < 2 or on_desktop():  # Desktop Slicer's child processes have no scene.
        yield from map(run, cases)
        return
    threads = max(1, (os.cpu_count() or 1) // jobs)
    with ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _use_threads, (threads,)) as pool:
        for case, future in [(case, pool.submit(run, case)) for case in cases]:
            try:
                yield future.result()
            except BrokenProcessPool:
                yield Outcome(
                    case.name, "refused", ["A process was killed, most likely for lack of memory. Use fewer --jobs."]
                )
            except (KeyboardInterrupt, GeneratorExit):
                pool.shutdown(cancel_futures=True)
                raise


def _use_threads(count: int) -> None:
    import torch

    torch.set_num_threads(count)
