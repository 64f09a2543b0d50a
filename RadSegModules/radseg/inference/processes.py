"""Starting and killing a Python process beside Slicer."""

import os
import shutil
import signal
import subprocess
import sys
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path

from radseg.errors import RadSegError


def python_running(file: str) -> list[str]:
    """The command that runs one of the library's files. Slicer's module folders are not on its Python's path."""
    return [shutil.which("PythonSlicer") or sys.executable, str(files("radseg") / file)]


def start(command: Sequence[str], log: Path, *, piped: bool) -> "subprocess.Popen[bytes]":
    """Its errors go to `log`, and its output too unless that is `piped`."""
    try:
        with log.open("wb") as file:
            return subprocess.Popen(
                command,
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE if piped else file,
                stderr=file,
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
    except OSError as error:
        raise RadSegError(f"{command[0]} cannot be started: {error.strerror}.") from error


def kill(process: "subprocess.Popen[bytes] | None") -> None:
    """PythonSlicer is a launcher, so its children must go too."""
    if process is not None and process.poll() is None:
        if sys.platform == "win32":
            subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
        else:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def last_lines(log: Path, count: int) -> list[str]:
    return [line for line in log.read_text("utf-8", "replace").splitlines() if line.strip()][-count:]
