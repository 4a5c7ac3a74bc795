"""Stop a model's work in other threads once nobody waits for it. A thread can't be interrupted, so it must ask."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_ABANDONED: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)


class Cancelled(BaseException):
    """Like asyncio's cancellation it is no `Exception`, so nothing takes it for a failure to report or remember."""


@contextmanager
def cancellable() -> Iterator[None]:
    """When the block is left, threads that were started in its context stop at their next step."""
    abandoned = threading.Event()
    token = _ABANDONED.set(abandoned)
    try:
        yield
    finally:
        abandoned.set()
        _ABANDONED.reset(token)


def stop_if_cancelled() -> None:
    if (abandoned := _ABANDONED.get()) and abandoned.is_set():
        raise Cancelled
