"""The text of a PDF, page by page."""

import re
import threading
import zlib
from contextlib import suppress
from itertools import pairwise

from langchain_core.documents import Document

from cok_agent.errors import InputError
from cok_agent.limits import MAX_TEXT_FILE

_PDFIUM = threading.Lock()  # PDFium crashes when two threads call it, even on different files.
_RUN_OCR = "run OCR on it first, with ocrmypdf for example."
_TOO_LARGE = f"unpacks to over {MAX_TEXT_FILE >> 20} MB of text or drawings, which is the limit: split it."


def read_pdf(data: bytes) -> tuple[list[Document], str | None]:
    """One document a page, numbered from 1, and a warning that names any scanned pages."""
    import pypdfium2 as pdfium

    _check_streams(data)
    pages, scanned, size = [], [], 0
    try:
        with _PDFIUM, pdfium.PdfDocument(data) as pdf:
            for number, page in enumerate(pdf, 1):
                if (text := page.get_textpage().get_text_range()).strip():
                    pages.append(Document(_unwrap(text), metadata={"page": number}))
                elif any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(number)
                page.close()
                if (size := size + len(text)) > MAX_TEXT_FILE:
                    raise InputError(_TOO_LARGE)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("is encrypted: save a copy without the password.") from error
        raise InputError("is damaged or no PDF file: save it again.") from error
    if scanned and not pages:
        raise InputError(f"is scanned, and holds no text: {_RUN_OCR}")
    listed = ", ".join(map(str, scanned[:10])) + (" and more" if scanned[10:] else "")
    return pages, f"has scanned pages, which are left out ({listed}): {_RUN_OCR}" if scanned else None


def _check_streams(data: bytes) -> None:
    """PDFium unpacks and lays out a page of any size, at a hundred bytes a letter. It leaves pictures packed."""
    position = 0
    for stream in re.finditer(rb"(?s)stream\r?\n(.*?)(?:endstream|\Z)", data):
        dictionary, position = data[position : stream.start()].rpartition(b"obj")[2], stream.end()
        with suppress(zlib.error):
            is_read = not re.search(rb"/(Image|EmbeddedFile)\b", dictionary)
            if is_read and len(zlib.decompressobj().decompress(stream[1], MAX_TEXT_FILE + 1)) > MAX_TEXT_FILE:
                raise InputError(_TOO_LARGE)


def _unwrap(text: str) -> str:
    """Join the lines that only the page's width broke, so that sentences are whole again."""
    # PDFium puts one of these in place of a hyphen that ends a line. Before a capital or a digit it was a real one.
    text = re.sub("[\x02\ufffe](?![a-z])", "-", text)
    lines = [line.strip() for line in re.sub("[\x02\ufffe\xad]", "", text).splitlines()]
    widths = sorted(map(len, lines))
    full = max(30, 0.8 * widths[len(widths) * 3 // 4])
    joined = [lines[0]]
    for previous, line in pairwise(lines):
        starts_item = re.match(r"[•◦▪*–-] |\d{1,2}[.)] |\d{1,2}(\.\d{1,2})+\.? [A-Z]", line)
        is_full = len(previous) >= full and not (_is_row(previous) and _is_row(line))
        wrapped = previous and line and not starts_item and (is_full or line[0].islower())
        joined.append((" " if wrapped else "\n") + line)
    return "".join(joined)


def _is_row(line: str) -> bool:
    """Whether a line is likely a table's. Joined, two rows would lend each other their figures."""
    words = line.split()
    return 4 * sum(any(map(str.isdigit, word)) for word in words) >= len(words)
