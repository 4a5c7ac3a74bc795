"""Find the documents among files and folders, and read their text."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from langchain_core.documents import Document

from cok_agent.documents.formats import PACKED, READERS
from cok_agent.documents.formats.markdown import Reading, listed
from cok_agent.documents.formats.text import decode
from cok_agent.errors import InputError
from cok_agent.limits import MAX_FILE, MAX_TEXT_FILE, refuse_large

__all__ = ["decode", "load_documents", "read_upload"]

logger = logging.getLogger(__name__)

_FORMATS = ".txt, .md, .html, .pdf, .docx, .xlsx, .pptx, .csv, .json, .yaml, .xml or .eml"
_UNKNOWN_FORMAT = f"is in an unknown format: save it as {_FORMATS}."
# People expect these to be searched, so each is named, and not just counted.
_OTHER_DOCUMENTS = {".doc", ".epub", ".msg", ".odp", ".ods", ".odt", ".pages", ".ppt", ".rtf", ".xls"}
_MAIN_PARTS = {b"word/document.xml": ".docx", b"ppt/presentation.xml": ".pptx", b"xl/workbook.xml": ".xlsx"}
_GENERATED = ("-lock.json", "-lock.yaml", ".min.js", ".min.css")


def load_documents(*paths: str | Path) -> list[Document]:
    """One document for each file, or for each page, slide, sheet or run of records in it.

    A file that can't be read is logged and skipped. If none can, that is an `InputError`.
    """
    documents: list[Document] = []
    warnings: list[str] = []
    passed_over: list[Path] = []
    for file in [file for path in paths for file in find_files(require_documents(Path(path)), passed_over)]:
        try:
            found, warning = read_file(file)
        except InputError as error:
            found, warning = [], str(error)
        documents += found
        if warning:
            warnings.append(f"{file} {warning}")
    report_skipped([*warnings, *count_passed_over(passed_over)], paths, any_text=bool(documents))
    return documents


def require_documents(path: Path) -> Path:
    """Refuse a path that is missing, or that names a file of an unknown format."""
    if not path.exists():
        raise InputError(f"{path} does not exist: name a document or a folder of them.")
    if not path.is_dir() and path.suffix.lower() not in READERS:
        raise InputError(f"{path} {_UNKNOWN_FORMAT}")
    return path


def report_skipped(warnings: Sequence[str], paths: Sequence[str | Path], *, any_text: bool) -> None:
    """Log what was left out of `paths`, or fail if that was everything."""
    if not any_text and len(warnings) == 1:
        raise InputError(warnings[0])
    for warning in warnings:
        logger.warning("%s", warning)
    if not any_text:
        raise InputError(f"No readable document is in {', '.join(map(str, paths))}: add {_FORMATS} files.")


def count_passed_over(paths: Sequence[Path]) -> list[str]:
    """One warning for all of these, if there are any."""
    if not paths:
        return []
    kinds = Counter(
        source_name(Path(path.name if path.is_dir() else path.suffix.lower() or path.name)) for path in paths
    )
    counts = listed([f"{kind}: {count}" for kind, count in kinds.most_common()])
    what = "1 file or folder that is" if len(paths) == 1 else f"{len(paths):,} files or folders that are"
    return [f"Passed over {what} generated or in an unknown format ({counts})."]


def find_files(path: Path, passed_over: list[Path]) -> list[Path]:
    """The file itself, or the documents in a folder and below it. The rest join `passed_over`, unless hidden."""
    return list(_walk(path, set(), passed_over)) if path.is_dir() else [path]


def _walk(folder: Path, visited: set[Path], passed_over: list[Path]) -> Iterator[Path]:
    if (real := folder.resolve()) in visited:  # Links can form a loop.
        return
    visited.add(real)
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        logger.warning("%s can't be read: %s.", folder, error.strerror)
        return
    for entry in entries:
        path = Path(entry.path)
        # Office keeps a ~$ file beside each open document.
        if entry.name.startswith((".", "~$")) or entry.name.endswith((".index", ".index-journal", "__pycache__")):
            continue
        is_document = path.suffix.lower() in READERS or path.suffix.lower() in _OTHER_DOCUMENTS
        if entry.is_dir() and entry.name != "node_modules" and not os.path.lexists(path / "pyvenv.cfg"):
            yield from _walk(path, visited, passed_over)
        elif is_document and not entry.name.endswith(_GENERATED):
            yield path
        else:
            passed_over.append(path)


def read_file(path: Path) -> Reading:
    """The warning and the message of an `InputError` read on from the file's name, which the caller adds."""
    try:
        _admit(path.suffix.lower(), path.stat().st_size)
        if not path.is_file():  # Reading a pipe could wait for ever.
            raise InputError("is not a regular file: save its text to one.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}.") from error
    return _read(source_name(path), data)


def read_upload(name: str, data: bytes, warn: Callable[[str], None] = logger.warning) -> list[Document]:
    """The documents of a file that was sent as its name and bytes. `warn` hears of any part that is left out."""
    try:
        _admit(Path(name).suffix.lower(), len(data))
        documents, warning = _read(name, data)
    except InputError as error:
        raise InputError(f"{name} {error}") from error
    if warning:
        warn(f"{name} {warning}")
    return documents


def source_name(path: Path) -> str:
    """A path as references show it. A name that isn't UTF-8 would fit neither JSON nor SQLite."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def _admit(suffix: str, size: int) -> None:
    if suffix not in READERS:
        raise InputError(_UNKNOWN_FORMAT)
    refuse_large(MAX_FILE if suffix in PACKED else MAX_TEXT_FILE, size)


def _real_suffix(data: bytes) -> str | None:
    if data.startswith(b"PK"):
        return next((suffix for part, suffix in _MAIN_PARTS.items() if part in data), None)
    if data[:100].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return ".html"
    return ".pdf" if data.startswith(b"%PDF-") else None


def _read(name: str, data: bytes) -> Reading:
    reader = READERS[Path(name).suffix.lower()]
    try:
        found, warning = reader(data)
    except InputError as error:
        if (real := _real_suffix(data)) and READERS[real] is not reader:
            raise InputError(f"holds {real[1:].upper()} under another name: rename it to end in {real}.") from error
        raise
    documents = [document for document in found if document.page_content.strip()]
    if not documents:
        raise InputError(warning or "holds no text.")
    for document in documents:
        document.metadata["source"] = name
    return Reading(documents, warning)
