"""The `cok` command. Each subcommand is a module here with `configure(parser)` and `run(args)`."""

import argparse
import atexit
import gc
import io
import os
import sys
from contextlib import suppress
from importlib import import_module

from cok_agent.errors import CokError, ThresholdError

# The summaries live here so that `cok --help` imports none of the subcommands.
COMMANDS = {
    "ask": "Answer a question, and mark each claim [n] or [?].",
    "check": "Cite and check text that came from elsewhere.",
    "chat": "Hold a conversation with checked answers.",
    "serve": "Serve a chat page and an OpenAI-compatible endpoint.",
    "index": "Build or update an index of documents.",
    "kb": "Build, train and inspect a store of triples.",
    "download": "Fetch and prepare the models ahead of time.",
    "eval": "Measure accuracy on a task.",
    "exemplars": "Build exemplars for the prompt from labelled examples.",
    "kfc": "Build citation data sets and train models on them.",
}
_FAILED, _PAST_THRESHOLD = 1, 3
_INTERRUPTED, _PIPE_CLOSED = 130, 141  # As a shell reports SIGINT and SIGPIPE.


def main(argv: list[str] | None = None) -> int:
    """Run one subcommand, and return the exit status. With no `argv`, this is the process's own command line."""
    if argv is not None:
        return _run(argv)
    status = None
    if sys.argv[1:2] == ["check"]:
        # Freeing the models one by one would take a sixth of its time. Registered first, this runs last.
        atexit.register(lambda: status is None or _exit_now(status))
        atexit.register(gc.collect)  # It closes the stores, which would else leave their logs behind.
    if (status := _run(sys.argv[1:])) == _INTERRUPTED:
        _exit_now(status)  # An orderly exit would wait for each thread that is in a model call.
    return status


def _exit_now(status: int) -> None:
    with suppress(OSError):
        sys.stdout.flush()
    os._exit(status)


def _run(argv: list[str]) -> int:
    try:
        return _run_command(_parser(argv[0] if argv else None).parse_args(argv))
    except KeyboardInterrupt:
        return _INTERRUPTED


def _run_command(args: argparse.Namespace) -> int:
    from cok_agent.cli.console import complain, warnings_shown

    for stream in (sys.stdout, sys.stderr):  # A file or a pipe gets every letter, whatever the locale.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        with warnings_shown():
            status: int = args.run_command(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # As in `cok ... | head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except ThresholdError as error:
        complain(str(error))
        return _PAST_THRESHOLD
    except CokError as error:
        complain(str(error))
    except OSError as error:
        complain(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
    return _FAILED


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="cok",
        description="Make a language model's answer checkable: each claim is marked [n] or [?].",
        epilog="Run cok COMMAND --help for a command's options.",
    )
    if chosen not in COMMANDS:  # Reading the metadata would slow each command's start.
        from importlib.metadata import version

        parser.add_argument("--version", action="version", version=f"cok-agent {version('cok-agent')}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if name == chosen:
            module = import_module(f"{__name__}.{name}")
            module.configure(command)
            command.set_defaults(run_command=module.run)
    return parser
