"""Measure each speed ratio side by side: `python -m tools.speed DATA [ROW ...]`."""

from typing import NamedTuple


class Timing(NamedTuple):
    """Seconds for the same work, measured in one run."""

    ours: float
    baseline: float
