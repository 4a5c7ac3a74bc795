"""The same paragraphs as a file of any kind of format."""

import csv
import html
import json
from collections.abc import Callable
from email.message import EmailMessage
from pathlib import Path

import docx
import openpyxl
import pptx
import yaml

from tests.documents.files import write_pdf


def _rows(paragraphs: list[str]) -> list[list[str]]:
    return [["Part", "Text"], *([f"P{number}", text] for number, text in enumerate(paragraphs))]


def _csv(path: Path, paragraphs: list[str]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(_rows(paragraphs))


def _xlsx(path: Path, paragraphs: list[str]) -> None:
    book = openpyxl.Workbook()
    for row in _rows(paragraphs):
        book.active.append(row)
    book.save(path)


def _docx(path: Path, paragraphs: list[str]) -> None:
    document = docx.Document()
    for text in paragraphs:
        document.add_paragraph(text)
    document.save(path)


def _pptx(path: Path, paragraphs: list[str]) -> None:
    deck = pptx.Presentation()
    for text in paragraphs:
        deck.slides.add_slide(deck.slide_layouts[1]).placeholders[1].text = text
    deck.save(path)


def _eml(path: Path, paragraphs: list[str]) -> None:
    message = EmailMessage()
    message["From"], message["Subject"] = "Ann <ann@example.org>", "Notes"
    message.set_content("\n\n".join(paragraphs))
    path.write_bytes(bytes(message))


def _text(lay_out: Callable[[list[str]], str]) -> Callable[[Path, list[str]], object]:
    return lambda path, paragraphs: path.write_text(lay_out(paragraphs), encoding="utf-8")


def _tagged(paragraphs: list[str]) -> str:
    return "<body>" + "".join(f"<p>{html.escape(text)}</p>" for text in paragraphs) + "</body>"


_WRITERS: dict[str, Callable[[Path, list[str]], object]] = {
    ".md": _text("\n\n".join),
    ".html": _text(_tagged),
    ".xml": _text(_tagged),
    ".json": _text(lambda paragraphs: json.dumps(dict(_rows(paragraphs)))),
    ".yaml": _text(lambda paragraphs: yaml.safe_dump(dict(_rows(paragraphs)))),
    ".py": _text(lambda paragraphs: "".join(f"{name} = {text!r}\n" for name, text in _rows(paragraphs))),
    ".srt": _text(lambda paragraphs: "".join(f"1\n00:00:01,000 --> 00:00:02,000\n{one}\n\n" for one in paragraphs)),
    ".csv": _csv,
    ".xlsx": _xlsx,
    ".docx": _docx,
    ".pptx": _pptx,
    ".eml": _eml,
    ".pdf": lambda path, paragraphs: write_pdf(path, *paragraphs),
}
SUFFIXES = list(_WRITERS)


def write_document(path: Path, text: str) -> None:
    """`text` in paragraphs of 80 words, in ASCII, which is all that the PDF's font has."""
    words = text.encode("ascii", "ignore").decode().split()
    _WRITERS[path.suffix](path, [" ".join(words[at : at + 80]) for at in range(0, len(words), 80)])
