"""Measure each speed ratio side by side: `python -m tools.speed DATA [NAME ...]`."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

import psutil

clock: Callable[[], float] = time.perf_counter


class Timing(NamedTuple):
    """Seconds for the same work, measured in one run."""

    ours: float
    baseline: float


def processor_time() -> float:
    """A clock that other load on the machine hardly moves: the CPU seconds of this process and all below it."""
    own = psutil.Process()
    total = 0.0
    for process in [own, *own.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            used = process.cpu_times()
            total += used.user + used.system + used.children_user + used.children_system
    return total


def now() -> float:
    return clock()


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = now()
    work(*arguments)
    return now() - started
