"""Find the documents among files and folders, and read their text."""

import io
import logging
import os
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from charset_normalizer import from_bytes
from langchain_core.documents import Document

from cok_agent.documents.markup import html_to_markdown
from cok_agent.documents.pdf import read_pdf
from cok_agent.errors import InputError
from cok_agent.limits import MAX_FILE, MAX_TEXT_FILE, refuse_large

logger = logging.getLogger(__name__)

_FORMATS = ".txt, .md, .html, .pdf or .docx"
_UNKNOWN_FORMAT = f"is in an unknown format: save it as {_FORMATS}."
# People expect these to be searched, so passing over one in silence would mislead.
_OTHER_DOCUMENTS = {".doc", ".epub", ".odp", ".odt", ".pages", ".ppt", ".pptx", ".rtf", ".xls", ".xlsx"}


def load_documents(*paths: str | Path) -> list[Document]:
    """One document for each file, or for each page of a PDF.

    A file that can't be read is logged and skipped. If none can, that is an `InputError`.
    """
    documents: list[Document] = []
    warnings = []
    for file in [file for path in paths for file in find_files(require_documents(Path(path)))]:
        try:
            found, warning = read_file(file)
        except InputError as error:
            found, warning = [], str(error)
        documents += found
        warnings += [f"{file} {warning}"] if warning else []
    report_skipped(warnings, paths, any_text=bool(documents))
    return documents


def require_documents(path: Path) -> Path:
    """Refuse a path that is missing, or that names a file of an unknown format."""
    if not path.exists():
        raise InputError(f"{path} does not exist: name a document or a folder of them.")
    if not path.is_dir() and path.suffix.lower() not in _READERS:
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


def find_files(path: Path) -> list[Path]:
    """The file itself, or the documents in a folder and below it. Hidden ones are left out."""
    return list(_walk(path, set())) if path.is_dir() else [path]


def _walk(folder: Path, visited: set[Path]) -> Iterator[Path]:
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
        if entry.name.startswith((".", "~$")):  # Word keeps a ~$ file beside each open document.
            continue
        if entry.is_dir():
            yield from _walk(path, visited)
        elif path.suffix.lower() in _READERS.keys() | _OTHER_DOCUMENTS:
            yield path


def read_file(path: Path) -> tuple[list[Document], str | None]:
    """A file's documents, and a warning if some of it was left out.

    The warning and the message of an `InputError` read on from the file's name, which the caller adds.
    """
    suffix = path.suffix.lower()
    if suffix not in _READERS:
        raise InputError(_UNKNOWN_FORMAT)
    try:
        refuse_large(MAX_FILE if suffix in (".pdf", ".docx") else MAX_TEXT_FILE, path.stat().st_size)
        if not path.is_file():  # Reading a pipe could wait for ever.
            raise InputError("is not a regular file: save its text to one.")
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"can't be read: {error.strerror}.") from error
    found, warning = _READERS[suffix](data)
    documents = [document for document in found if document.page_content.strip()]
    if not documents:
        raise InputError("holds no text.")
    for document in documents:
        document.metadata["source"] = source_name(path)
    return documents, warning


def read_upload(name: str, data: bytes) -> list[Document]:
    """The documents of a file that was sent as its name and bytes."""
    suffix = Path(name).suffix.lower()
    try:
        if suffix not in _READERS:
            raise InputError(_UNKNOWN_FORMAT)
        refuse_large(MAX_FILE if suffix in (".pdf", ".docx") else MAX_TEXT_FILE, len(data))
        documents = [document for document in _READERS[suffix](data)[0] if document.page_content.strip()]
        if not documents:
            raise InputError("holds no text.")
    except InputError as error:
        raise InputError(f"{name} {error}") from error
    for document in documents:
        document.metadata["source"] = name
    return documents


def source_name(path: Path) -> str:
    """A path as references show it. A name that isn't UTF-8 would fit neither JSON nor SQLite."""
    return os.fsencode(path.as_posix()).decode(errors="backslashreplace")


def decode(data: bytes) -> str:
    """Text as editors save it, with line feeds."""
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"]).best()
    if match is None or "\0" in str(match)[:100]:
        raise InputError("is not text in a known encoding: save it as UTF-8.")
    return re.sub(r"\r\n?", "\n", str(match))


def _document(text: str, title: str | None = None) -> tuple[list[Document], None]:
    if not title and (heading := re.match(r"\s*# +(.+)", text)):
        title = heading[1].strip("# ")
    return [Document(text, metadata={"title": title} if title else {})], None


def _read_text(data: bytes) -> tuple[list[Document], None]:
    return _document(decode(data))


def _read_html(data: bytes) -> tuple[list[Document], None]:
    if b'<meta name="generator" content="cok-agent">' in data[:200]:
        raise InputError("is a report from --html, and an earlier answer is no source: move it elsewhere.")
    return _document(*html_to_markdown(decode(data)))


def _read_docx(data: bytes) -> tuple[list[Document], None]:
    import mammoth

    try:
        parts = zipfile.ZipFile(io.BytesIO(data)).infolist()
        refuse_large(MAX_TEXT_FILE, sum(part.file_size for part in parts if "media/" not in part.filename))
        html = mammoth.convert_to_html(
            io.BytesIO(data), style_map="p[style-name='Title'] => h1:fresh", convert_image=lambda image: []
        ).value
    except InputError:
        raise
    except Exception as error:  # A damaged archive fails in the ZIP, zlib or XML layer, or in the converter.
        raise InputError("is encrypted, damaged or no DOCX file: save it again without a password.") from error
    return _document(*html_to_markdown(html))


_READERS: dict[str, Callable[[bytes], tuple[list[Document], str | None]]] = {
    **dict.fromkeys([".txt", ".text", ".md", ".markdown", ".mdx", ".rst"], _read_text),
    **dict.fromkeys([".html", ".htm", ".xhtml"], _read_html),
    ".docx": _read_docx,
    ".pdf": read_pdf,
}
