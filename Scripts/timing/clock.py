"""Timing a call, a process, and the networks within a call."""

import subprocess
import sys
import time
from collections.abc import Callable, Sequence

import torch
from torch import nn

_ENOUGH_SECONDS = 1.5


def now() -> float:
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def once(work: Callable[[], object]) -> float:
    start = now()
    work()
    return now() - start


def seconds(work: Callable[[], object]) -> float:
    """The best of at least two, so the first warms up. Quick work is repeated more."""
    times = [once(work), once(work)]
    while sum(times[1:]) < _ENOUGH_SECONDS and len(times) < 60:
        times.append(once(work))
    return min(times)


def in_networks(networks: Sequence[nn.Module], work: Callable[[], object]) -> tuple[float, list[torch.Size]]:
    """Their seconds in one run of `work`, at best, and the sizes that the first of them was given."""
    runs: list[tuple[list[float], list[torch.Size]]] = []
    hooks = [networks[0].register_forward_pre_hook(lambda _, given: runs[-1][1].append(given[0].shape))]
    for network in networks:
        hooks.append(network.register_forward_pre_hook(lambda *_: runs[-1][0].append(-now())))
        hooks.append(network.register_forward_hook(lambda *_: runs[-1][0].append(now())))

    def noted() -> None:
        runs.append(([], []))
        work()

    seconds(noted)
    for hook in hooks:
        hook.remove()
    return min(sum(moments) for moments, _ in runs), runs[-1][1]


def fresh_python(*arguments: object) -> tuple[float, float]:
    """Its seconds, and its peak memory in GB. A small Python starts it, so that none of this one's is counted."""
    starter = (
        "import resource, subprocess, sys, time; start = time.perf_counter(); "
        "subprocess.run(sys.argv[1:], check=True, capture_output=True); "
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    took, kilobytes = subprocess.check_output(
        [sys.executable, "-c", starter, sys.executable, *map(str, arguments)]
    ).split()
    return float(took), int(kilobytes) / 1e6
