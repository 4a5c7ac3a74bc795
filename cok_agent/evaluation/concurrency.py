"""Work through many items that each call a model, with progress, and without giving up at the first failure."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

from rich.console import Console
from rich.markup import escape
from rich.progress import MofNCompleteColumn, Progress

from cok_agent.errors import CokError

T = TypeVar("T")
R = TypeVar("R")

_MOST_FAILURES = 3  # This many failures in a row are the model's or the machine's fault, not an item's.


def work_through(items: Sequence[T], work: Callable[[T], R], workers: int, title: str) -> list[R | CokError]:
    """Each item's result or error, in order. Raises the error if nothing works any more."""
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    pool, failures = ThreadPoolExecutor(workers), 0

    def attempt(item: T) -> R | CokError:
        try:
            return work(item)
        except CokError as error:
            return error

    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        try:
            futures = [pool.submit(attempt, item) for item in items]
            for future in progress.track(as_completed(futures), len(futures), description=escape(title)):
                result = future.result()
                failures = failures + 1 if isinstance(result, CokError) else 0
                if isinstance(result, CokError) and failures >= min(_MOST_FAILURES, len(items)):
                    raise result
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
            raise
        except Exception:  # Calls under way are paid for, so they finish and reach the cache.
            pool.shutdown(cancel_futures=True)
            raise
    pool.shutdown()
    return [future.result() for future in futures]
