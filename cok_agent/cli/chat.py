"""`cok chat`: a conversation in the terminal."""

import argparse
import io
import secrets
import shlex
import sys
from collections.abc import Iterator
from contextlib import suppress

from rich.console import Console

from cok_agent.citation.terminal import ReportPrinter, printable, printable_line
from cok_agent.cli import options, threads
from cok_agent.cli.console import complain
from cok_agent.cli.output import live_answer
from cok_agent.errors import CokError, InputError
from cok_agent.plain import plain_text

_RECALLED_TURNS = 3
_LONGEST_PREVIEW = 100  # Characters of a thread's last question, in the list.


def configure(parser: argparse.ArgumentParser) -> None:
    which = parser.add_mutually_exclusive_group()
    which.add_argument("--thread", type=printable, metavar="NAME", help="resume this thread, or start it")
    which.add_argument("--resume", action="store_true", help="resume the latest thread")
    which.add_argument("--list", action="store_true", help="list the threads")
    which.add_argument("--delete", type=printable, metavar="NAME", help="delete a thread")
    parser.add_argument("--system", type=plain_text, metavar="TEXT", help="instructions for the model, such as a tone")
    parser.add_argument("-v", "--verbose", action="store_true", help="show each round's triples with their verdicts")
    options.add_source_options(parser)
    options.add_model_options(parser)
    options.add_settings_options(parser)


def run(args: argparse.Namespace) -> int:
    if args.list:
        for name, question in threads.list_threads():
            print(f"{name}\t{printable_line(question)[:_LONGEST_PREVIEW]}")
        return 0
    if args.delete:
        threads.delete_thread(args.delete)
        return 0
    options.require_sources(args)
    if not args.resume:
        return _converse(args, args.thread or secrets.token_hex(4))
    if not (listed := threads.list_threads()):
        raise InputError("There is no thread to resume: leave out --resume to start one.")
    latest, _ = listed[0]
    return _converse(args, latest)


def _converse(args: argparse.Namespace, name: str) -> int:
    turns, graph, console = threads.read_thread(name), options.graph_from(args), Console()
    from cok_agent.integrations.turns import answer

    print(f"Ctrl-D ends the chat, and --thread {shlex.quote(name)} resumes it.", file=sys.stderr)
    for question, report in turns[-_RECALLED_TURNS:]:
        print(f"\n> {question}\n{printable(report['text'])}", file=sys.stderr)
    status = 0
    for question in _questions():
        messages = [("system", args.system)] if args.system else []
        for asked, earlier in turns:
            messages += [("user", asked), ("assistant", earlier["answer"])]
        printer = ReportPrinter(console)
        console.print()
        try:
            with live_answer(printer) as (show, write):
                report = answer(graph, [*messages, ("user", question)], show=show, write=write)
            try:
                threads.add_turn(name, question, report)
            finally:  # A full disk is no reason to hide the answer.
                turns.append((question, report))
                printer.finish(report, rounds=args.verbose)
        except KeyboardInterrupt:
            complain("Stopped.")
        except CokError as error:
            complain(str(error))
            status = 1
    return status


def _questions() -> Iterator[str]:
    prompt = "\n> " if sys.stdin.isatty() else ""
    if prompt:
        with suppress(ImportError):  # Gives `input` editing and history. Windows has its own.
            import readline  # noqa: F401
    elif isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    with suppress(EOFError):
        while (line := printable(input(prompt)).strip()) not in ("exit", "quit", "/exit", "/quit"):
            if line:
                yield line
