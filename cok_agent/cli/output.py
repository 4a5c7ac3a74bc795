"""How `cok ask` and `cok check` take their input and give their reports."""

import argparse
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console

from cok_agent.citation.terminal import ReportPrinter
from cok_agent.cli.console import complain, progress
from cok_agent.errors import CokError, InputError
from cok_agent.integrations.records import Record
from cok_agent.limits import MAX_RECORD
from cok_agent.plain import plain_text
from cok_agent.report import Report


def add_output_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--source", action="append", default=[], type=plain_text, metavar="TEXT", help="a source given as text"
    )
    parser.add_argument("--batch", metavar="FILE", help="read JSON Lines, and write one report a line; - reads stdin")
    group = parser.add_argument_group("output")
    group.add_argument("--json", action="store_true", help="print the report as JSON")
    group.add_argument("--html", type=Path, metavar="FILE", help="also write a page where the markers can be clicked")
    group.add_argument("-v", "--verbose", action="store_true", help="show each round's triples with their verdicts")


def names_a_file(text: str) -> bool:
    return os.path.isfile(text)  # noqa: PTH113  (Path.is_file raises on a long text.)


def input_text(args: argparse.Namespace, given: str | None, what: str) -> str:
    """The text on the command line, or on standard input for `-`. It is empty with `--batch`.

    Options that would only fail after the work is done fail here.
    """
    if args.html:
        from cok_agent.cli.saving import require_free_for_page

        require_free_for_page(args.html)
    if file := next(filter(names_a_file, args.source), None):
        raise InputError(f"{file} is a file, and --source takes the text itself: use --docs {file}")
    if args.batch:
        if given is not None:
            raise InputError(f"Give either the {what} or --batch, not both.")
        if args.batch != "-" and not Path(args.batch).exists():
            raise InputError(f"{args.batch} does not exist: name a JSON Lines file.")
        return ""
    if given == "-":
        from cok_agent.documents.loading import decode

        try:
            given = decode(sys.stdin.buffer.read(MAX_RECORD))
        except InputError as error:
            raise InputError(f"Standard input {error}") from error
    if not (given and given.strip()):
        raise InputError(f"The {what} is empty: give it in quotes, or - to read standard input, or use --batch.")
    return given


def write_report(
    args: argparse.Namespace, question: str | None, report: Report, printer: ReportPrinter | None = None
) -> None:
    if args.json:
        print(json.dumps(report, indent=2 if sys.stdout.isatty() else None))
    else:
        (printer or ReportPrinter(Console())).finish(report, rounds=args.verbose)
    _write_page(args, [(question, report)])


@contextmanager
def live_answer(printer: ReportPrinter) -> Iterator[tuple[Callable[[str], None], Callable[[Report], None] | None]]:
    """Functions that show a turn's progress and then, in a terminal, its sentences as they are checked."""
    with progress() as status:

        def show(step: str) -> None:
            if not printer.printed:
                status(step)

        def write(report: Report) -> None:
            status("")
            printer.write(report)

        try:
            yield show, write if sys.stdout.isatty() else None
        except BaseException:
            if printer.printed:  # The failure gets a line of its own.
                print()
            raise


def write_batch(args: argparse.Namespace, work: Callable[[Record], Report], jobs: int | None) -> None:
    """Print a line for each line of the batch. If any failed, say so at the end."""
    from cok_agent.cli.batch import run_batch

    pages, done, failed, first_error = [], 0, 0, None
    with progress() as show:
        for done, result in enumerate(run_batch(args.batch, work, jobs), 1):
            print(json.dumps({"id": result.id, **(result.report or {"error": result.error})}), flush=True)
            if result.report is None:
                failed, first_error = failed + 1, first_error or result.error
            elif args.html:
                pages.append((result.question, result.report))
            if not sys.stdout.isatty():
                show(f"{done} done, {failed} failed")
    _write_page(args, pages)
    if not done:
        complain("warning: The batch is empty.")
    if failed:
        raise CokError(f"{failed} of {done} lines failed. {first_error}")


def _write_page(args: argparse.Namespace, reports: list[tuple[str | None, Report]]) -> None:
    if args.html:
        from cok_agent.cli.saving import write_page

        write_page(args, reports)
