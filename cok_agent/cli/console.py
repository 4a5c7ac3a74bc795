"""Standard error: progress, warnings and failures. Standard output is kept for results."""

import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.control import Control
from rich.text import Text

from cok_agent.citation.terminal import printable_line

_status = ""  # On the screen now. With none there, clearing the line would wipe out an answer that is being written.


def complain(message: str) -> None:
    _show_status("")
    print("cok:", printable_line(message), file=sys.stderr)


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
    try:
        yield _show_status
    finally:
        _show_status("")


def _show_status(message: str) -> None:
    # No animation: a thread that redraws the line would fight with the bars of model downloads.
    global _status
    had_one, _status = bool(_status), message
    if (message or had_one) and (console := Console(stderr=True)).is_terminal:
        line = Text(f"{printable_line(message)}…" if message else "", "dim")
        line.truncate(console.width - 1, overflow="ellipsis", pad=True)
        console.print(line, end="")
        console.control(Control.move_to_column(0))
