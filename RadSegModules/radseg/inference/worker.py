"""Detection in another process, which stays warm between cases and can be killed at any time.

Requests and replies are lines of JSON on its standard streams. Pixels go through a temporary file.
"""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import numpy as np

from radseg.core import progress
from radseg.core.annotation import Annotation
from radseg.core.annotation_json import annotation_from_json, annotation_to_json
from radseg.core.case import Case
from radseg.errors import RadSegError, explain
from radseg.inference import processes


class Worker:
    """`command` starts a process that calls `serve`. One case runs at a time."""

    def __init__(self, command: Sequence[str]) -> None:
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.SimpleQueue[dict[str, Any]] = queue.SimpleQueue()
        self._folder = tempfile.TemporaryDirectory(prefix="radseg-", ignore_cleanup_errors=True)
        self._log, self._pixels = (Path(self._folder.name, name) for name in ("log", "pixels.npz"))
        self.busy = False
        self.share_done: float | None = None

    def submit(self, exam: str, case: Case) -> None:
        if self.busy:
            raise RadSegError("Another case is still running. Wait for it, or cancel it.")
        if self._process is None or self._process.poll() is not None:
            self._process = self._start()
        pixels: dict[str, Any] = {role: image.pixels for role, image in case.given.items()}
        np.savez(self._pixels, **pixels)
        stored = {**case.to_json(), "hints": dict(case.hints)}
        request = {"exam": exam, "case": stored, "pixels": str(self._pixels)}
        self.busy, self.share_done = True, None
        assert self._process.stdin is not None
        with suppress(OSError):  # If it has just died, `poll` says why.
            self._process.stdin.write(json.dumps(request).encode() + b"\n")

    def poll(self) -> Annotation | None:
        """The result once it is there. Never waits."""
        while not self._replies.empty():
            reply = self._replies.get()
            if "progress" in reply:
                self.share_done = reply["progress"]
                continue
            self._finish()
            if "annotation" in reply:
                return annotation_from_json(reply["annotation"])
            raise RadSegError(reply.get("error") or self._cause_of_death(reply["status"]))
        return None

    def stop(self) -> None:
        processes.kill(self._process)
        self._process = None
        self._replies = queue.SimpleQueue()
        self._finish()

    def _finish(self) -> None:
        self.busy = False
        self._pixels.unlink(missing_ok=True)

    def _start(self) -> "subprocess.Popen[bytes]":
        process = processes.start(self._command, self._log, piped=True)
        self._replies = queue.SimpleQueue()
        threading.Thread(target=_collect, args=(process, self._replies), daemon=True).start()
        return process

    def _cause_of_death(self, status: int) -> str:
        last_words = processes.last_lines(self._log, 1)
        if status in (-9, 137):
            return "The model's process was killed, most likely for lack of memory. Close other programs and run again."
        cause = "".join(f": {line}" for line in last_words)
        return f"The model's process stopped with status {status}{cause}. Run again; if it repeats, reinstall PyTorch."


def _collect(process: "subprocess.Popen[bytes]", replies: "queue.SimpleQueue[dict[str, Any]]") -> None:
    assert process.stdout is not None
    with process, open(process.stdout.fileno(), "rb", closefd=False) as lines:
        for line in lines:
            with suppress(ValueError):  # A launcher may print words of its own.
                replies.put(dict(json.loads(line)))
    replies.put({"status": process.returncode})


def serve(detect: Callable[[str, Case], Annotation]) -> None:
    """Answer requests until the parent goes away."""
    replies: IO[str] = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What libraries print must not mix with the replies.

    def send(**reply: Any) -> None:
        print(json.dumps(reply), file=replies, flush=True)

    progress.listeners.append(lambda share: send(progress=share))
    for line in sys.stdin:
        request = json.loads(line)
        try:
            with np.load(request["pixels"]) as pixels:
                case = Case.from_json(request["case"]).with_pixels(pixels)
            send(annotation=annotation_to_json(detect(request["exam"], case)))
        except Exception as error:
            send(error=explain(error))
