#!/usr/bin/env python3
"""Each exam's time and memory through each interface, beside nnU-Net and the paper's network in the same run.

It needs Linux, and `pip install ".[benchmark]"`. docs/speed.md explains the figures.
"""

import argparse
import os
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from pathlib import Path

from radseg.exams.catalogue import exam_names, find_exam
from radseg.imaging.sources import only_source
from timing.clock import fresh_python
from timing.inputs import films, synthetic_inputs
from timing.interfaces import figures
from timing.search import report_search, synthetic_outlines

_BATCH = 240


def report(exam: str, name: str, path: Path, device: str, mm_per_pixel: float) -> None:
    image = only_source(path).read()
    hints = {"device": device} | ({} if image.calibration else {"mm_per_pixel": mm_per_pixel})
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(StringIO()), redirect_stderr(StringIO()):
        found = figures(find_exam(exam), path, hints, Path(folder))
    size = " x ".join(map(str, image.planes.shape[::-1]))
    print(f"{exam}, {name}, {size}:", ", ".join(f"{key} {value:.3g}" for key, value in found.items()), flush=True)


def report_batch(folder: Path, device: str) -> None:
    call = ("-m", "radseg", "run", "xray-taod", films(_BATCH, folder / "films"), "--device", device)
    cores, times = sorted(os.sched_getaffinity(0)), []
    for jobs in (1, 2):
        os.sched_setaffinity(0, cores[:jobs])
        times.append(fresh_python(*call, "--out", folder / str(jobs), "--jobs", jobs)[0])
        assert len(list((folder / str(jobs)).glob("*/overlay.png"))) == _BATCH
    os.sched_setaffinity(0, cores)
    print(f"{_BATCH} films: {times[0]:.1f} s on one core, {times[1]:.1f} s on two, {times[0] / times[1]:.2f} times")


def main() -> None:
    parts = (*exam_names(), "batch", "search")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="*", choices=parts, default=parts, metavar="PART", help="of %(choices)s")
    parser.add_argument("--also", nargs=2, action="append", default=[], metavar=("EXAM", "INPUT"), help="your own file")
    parser.add_argument("--mm-per-pixel", type=float, default=0.1, help="for files that have no scale")
    parser.add_argument("--shapes", type=int, default=100_000, help="the size of the collection to search")
    parser.add_argument("--device", choices=("cpu", "cuda"), default="cpu")
    call = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for exam in (name for name in exam_names() if name in call.only):
            for name, path in synthetic_inputs(exam, folder):
                report(exam, name, path, call.device, call.mm_per_pixel)
        for exam, given in call.also:
            report(exam, Path(given).name, Path(given), call.device, call.mm_per_pixel)
        if "batch" in call.only:
            report_batch(folder, call.device)
        if "search" in call.only:
            report_search(synthetic_outlines(), call.shapes)


if __name__ == "__main__":
    main()
