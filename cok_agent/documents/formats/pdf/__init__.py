"""A PDF's pages as Markdown. PDFium gives letters and lines with their places, and the layout is worked out here."""

import re
import threading
import zlib
from contextlib import suppress

from cok_agent.documents.formats.markdown import Reading, listed
from cok_agent.documents.formats.pdf.margins import lift_margins
from cok_agent.documents.formats.pdf.pages import Page
from cok_agent.documents.formats.pdf.paragraphs import write_pages
from cok_agent.documents.formats.pdf.tables import find_tables
from cok_agent.errors import InputError
from cok_agent.limits import MAX_TEXT_FILE

_PDFIUM = threading.Lock()  # PDFium crashes when two threads call it, even on different files.
_RUN_OCR = "run OCR on it first, with ocrmypdf for example."
_TOO_LARGE = f"unpacks to over {MAX_TEXT_FILE >> 20} MB of text or drawings, which is the limit: split it."


def read_pdf(data: bytes) -> Reading:
    """One document a page, numbered from 1, and a warning that names any scanned pages."""
    _check_streams(data)
    pages, scanned = _read_pages(data)
    if scanned and not pages:
        raise InputError(f"is scanned, and holds no text: {_RUN_OCR}")
    lift_margins(pages)
    for page in pages:
        page.tables = find_tables(page)
    warning = f"has scanned pages, which are left out ({listed(scanned)}): {_RUN_OCR}"
    return Reading(write_pages(pages), warning if scanned else None)


def _read_pages(data: bytes) -> tuple[list[Page], list[int]]:
    """The pages with text, and the numbers of those with only pictures."""
    import pypdfium2 as pdfium

    from cok_agent.documents.formats.pdf.letters import read_page

    pages, scanned, size = [], [], 0
    try:
        with _PDFIUM, pdfium.PdfDocument(data) as pdf:
            for number, page in enumerate(pdf, 1):
                text = page.get_textpage()
                if (size := size + text.count_chars()) > MAX_TEXT_FILE:
                    raise InputError(_TOO_LARGE)
                if text.get_text_range().strip():
                    pages.append(read_page(page, text, number))
                elif any(page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])):
                    scanned.append(number)
                page.close()
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            raise InputError("is encrypted: save a copy without the password.") from error
        raise InputError("is damaged or no PDF file: save it again.") from error
    return pages, scanned


def _check_streams(data: bytes) -> None:
    """PDFium unpacks and lays out a page of any size, at a hundred bytes a letter. It leaves pictures packed."""
    position = 0
    for stream in re.finditer(rb"(?s)stream\r?\n(.*?)(?:endstream|\Z)", data):
        dictionary, position = data[position : stream.start()].rpartition(b"obj")[2], stream.end()
        with suppress(zlib.error):
            is_read = not re.search(rb"/(Image|EmbeddedFile)\b", dictionary)
            if is_read and len(zlib.decompressobj().decompress(stream[1], MAX_TEXT_FILE + 1)) > MAX_TEXT_FILE:
                raise InputError(_TOO_LARGE)
