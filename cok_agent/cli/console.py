"""Standard error: progress, warnings and failures. Standard output is kept for results."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.text import Text

from cok_agent.citation.terminal import printable


def complain(message: str) -> None:
    print("cok:", " ".join(printable(message).split()), file=sys.stderr)


class _Warnings(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        complain(f"warning: {record.getMessage()}")


@contextmanager
def warnings_shown() -> Iterator[None]:
    logger, handler = logging.getLogger("cok_agent"), _Warnings(logging.WARNING)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def progress() -> Iterator[Callable[[str], None]]:
    """A function that says what is happening, on one line that is gone at the end. Logs get nothing."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield lambda message: None
        return
    from rich.live import Live
    from rich.spinner import Spinner

    spinner = Spinner("dots")
    # Results must stay on standard output, where Rich would otherwise fetch them from.
    live = Live(spinner, console=console, transient=True, refresh_per_second=10, redirect_stdout=False)

    def show(message: str) -> None:
        spinner.update(text=Text(printable(message), "dim"))
        live.start()

    try:
        yield show
    finally:
        live.stop()
