"""`--batch`: JSON Lines in, and one report or error a line out, in the same order."""

import io
import json
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

from cok_agent.errors import CokError, InputError
from cok_agent.integrations.records import Record, parse_json, read_record
from cok_agent.limits import MAX_RECORD
from cok_agent.report import Report

_MOST_JOBS = 16
_LONGEST_QUEUE = 45.0  # Seconds, well inside a model call's time-out.
_QUICKEST = 0.01  # Seconds. A coarse clock can say 0.


class Result(NamedTuple):
    id: Any
    question: str | None
    report: Report | None
    error: str | None
    seconds: float


def run_batch(name: str, work: Callable[[Record], Report], jobs: int | None) -> Iterator[Result]:
    """Work through a file, `jobs` lines at a time.

    With None, lines run alone until one succeeds, and its time sets the number.
    """
    pending: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(jobs or _MOST_JOBS)
    try:
        for number, line in _lines(name):
            pending.append(pool.submit(_attempt, work, number, line))
            if len(pending) >= (jobs or 1):
                result = pending.popleft().result()
                yield result
                if jobs is None and result.report:
                    jobs = _jobs_for(result.seconds)
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _jobs_for(seconds: float) -> int:
    """How many lines that each take so long can wait at a server that answers one at a time."""
    return max(1, min(_MOST_JOBS, int(_LONGEST_QUEUE / max(seconds, _QUICKEST))))


def _attempt(work: Callable[[Record], Report], number: int, line: str) -> Result:
    started, identifier = time.monotonic(), None
    try:
        fields = parse_json(line)
        identifier = fields.get("id")
        record = read_record(fields)
        return Result(identifier, record.question, work(record), None, time.monotonic() - started)
    except Exception as error:  # Whatever goes wrong with one line, the others still run.
        cause = str(error) if isinstance(error, CokError) else f"{type(error).__name__}: {error}"
        return Result(identifier, None, None, f"Line {number}: {cause}", 0)


def _lines(name: str) -> Iterator[tuple[int, str]]:
    """The lines that aren't blank. One past the limit is cut there, so that it is refused without being held."""
    with Path(name).open("rb") if name != "-" else open(sys.stdin.fileno(), "rb", closefd=False) as file:
        encoding = json.detect_encoding(file.peek(4)[:4])
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape")
        try:
            for number, line in enumerate(iter(lambda: text.readline(MAX_RECORD + 1), ""), 1):
                rest = line
                while rest and not rest.endswith("\n"):
                    rest = text.readline(MAX_RECORD)
                if line.strip("\ufeff\x1a \t\n") or len(line) > MAX_RECORD:
                    yield number, line.removeprefix("\ufeff")  # Files joined with `cat` keep their byte-order marks.
        except UnicodeError as error:
            raise InputError(f"{name} is not valid {encoding} text: save it as UTF-8.") from error
