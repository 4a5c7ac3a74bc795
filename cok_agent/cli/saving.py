"""Files that hold the sources' words: where they may be written, and who may read them."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from cok_agent.citation.html import SIGNATURE, render_file
from cok_agent.citation.paths import PathHider
from cok_agent.errors import InputError
from cok_agent.privacy import narrow
from cok_agent.report import Report

_SIGNED_WITHIN = 200  # The bytes at the start of our pages that hold the signature.


def require_free_for_page(path: Path) -> None:
    """Refuse to overwrite anything but an earlier report: any other file could be someone's source."""
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"{path} can't be written: name a file in a folder that exists.")
    if path.is_file():
        with path.open("rb") as file:
            if (opening := file.read(_SIGNED_WITHIN)) and SIGNATURE.encode() not in opening:
                raise InputError(f"--html would overwrite {path}, which is no earlier report: choose another name.")


def write_page(args: argparse.Namespace, reports: Iterable[tuple[str | None, Report]]) -> None:
    hider = PathHider(args.docs)
    page = render_file([(question, hider.in_report(report)) for question, report in reports])
    create_as_private(args.html, [*args.docs, *args.kb, *filter(None, [args.batch])])
    args.html.write_text(page, encoding="utf-8", errors="replace")


def create_as_private(path: Path, inputs: Iterable[str | Path]) -> None:
    """Make sure that `path` exists, and that only those who can read all the inputs can read it."""
    if not path.exists():
        path.touch()
    if path.is_file() or path.is_dir():  # A device, such as /dev/stdout, is not ours to change.
        narrow(path, [file for given in map(Path, inputs) for file in _files_in(given)])


def _files_in(path: Path) -> list[Path]:
    if not path.is_dir():
        return [path] if path.exists() else []
    return [file for file in path.rglob("*") if not any(part[0] == "." for part in file.relative_to(path).parts)]
