"""Measure each speed ratio side by side: `python -m tools.speed DATA [NAME ...]`."""

import time
from collections.abc import Callable
from typing import NamedTuple


class Timing(NamedTuple):
    """Seconds for the same work, measured in one run."""

    ours: float
    baseline: float


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started
