"""How far a detection has come. Only the worker process listens."""

from collections.abc import Callable

listeners: list[Callable[[float], None]] = []


def report(share_done: float) -> None:
    for listener in listeners:
        listener(share_done)
