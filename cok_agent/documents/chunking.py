"""Cut documents into chunks that keep their offsets and headings."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import pairwise

from langchain_core.documents import Document

from cok_agent.errors import InputError
from cok_agent.language.sentences import split_sentences, trim
from cok_agent.language.tables import find_tables

Stretch = tuple[int, int]

MAX_WORDS = 160
_LONG_WORD = 12  # Text with few spaces is measured as if each run of this many characters were a word.

_STRUCTURE = re.compile(
    r"^ {0,3}(?P<fence>```|~~~)"
    r"|^ {0,3}(?P<hashes>#{1,6})[ \t]+(?P<title>\S.*)"
    r"|(?:\A|(?<=\n\n))(?P<underlined>\w.{0,120})\n(?P<line>={3,}|-{3,})[ \t]*$",
    re.MULTILINE,
)
_PARAGRAPH = re.compile(r"\S.*(?:\n[^\S\n]*\S.*)*")
_LINE = re.compile(r"\S.*")
_WORD = re.compile(r"\S{1,100}")
_HEADER = re.compile(r"(?:.{1,1000}\n){1,2}")


def chunk(documents: Iterable[Document | str], *, max_words: int = MAX_WORDS) -> list[Document]:
    """Chunks of at most `max_words` words, cut at headings, then paragraphs, then sentences.

    Each is the slice `start:end` of its document. Those two and `headings`, outermost first, join its metadata.
    A chunk that goes on with a Markdown table repeats the table's header before its slice.
    """
    if max_words < 1:
        raise InputError(f"max_words must be at least 1, not {max_words!r}.")
    chunks = []
    for given in documents:
        document = Document(given) if isinstance(given, str) else given
        text = document.page_content
        tables = [(table.start, table.end) for table in find_tables(text)] if "|" in text else []
        for section, headings in _sections(text):
            for start, end in _pack(text, _pieces(text, section, max_words), max_words):
                chunks.append(
                    Document(
                        _header_above(text, start, tables) + text[start:end],
                        id=f"{document.id}:{start}" if document.id else None,
                        metadata={**document.metadata, "start": start, "end": end, "headings": list(headings)},
                    )
                )
    return chunks


def _header_above(text: str, position: int, tables: list[Stretch]) -> str:
    start, end = tables[bisect(tables, (position,)) - 1] if tables else (0, 0)
    header = _HEADER.match(text, start, position) if start < position < end else None
    return header[0] if header else ""


def _sections(text: str) -> Iterator[tuple[Stretch, list[str]]]:
    """Each section with the headings above it. A heading with no text of its own opens the section below it."""
    start = body = 0
    headings: dict[int, str] = {}
    fence = None
    for found in _STRUCTURE.finditer(text):
        if found["fence"] and fence in (None, found["fence"]):
            fence = None if fence else found["fence"]
        elif not fence:
            level = len(found["hashes"]) if found["hashes"] else 1 if "=" in found["line"] else 2
            if text[body : found.start()].strip() or level <= max(headings, default=0):
                yield (start, found.start()), list(headings.values())
                start = found.start()
            headings = {above: title for above, title in headings.items() if above < level}
            headings[level] = (found["title"] or found["underlined"]).strip().removesuffix(" " + "#" * level)[:200]
            body = found.end()
    yield (start, len(text)), list(headings.values())


def _pieces(text: str, section: Stretch, max_words: int) -> Iterator[Stretch]:
    """The largest natural stretches that each fit a chunk."""
    for paragraph in _matches(_PARAGRAPH, text, section):
        start, end = paragraph
        if _size(text, paragraph) <= max_words // 2:  # Longer ones are split too, or chunks would be half empty.
            yield paragraph
            continue
        # Cut where sentences or rows end, so that bullets and whatever else lies between them are kept.
        part = text[start:end]
        is_table = "|" in part and any(find_tables(part))
        units = _matches(_LINE, part, (0, len(part))) if is_table else split_sentences(part)
        cuts = [start, *(start + right for _, right in units[:-1]), end]
        for sentence in pairwise(cuts):
            for line in [sentence] if _size(text, sentence) <= max_words else _matches(_LINE, text, sentence):
                yield from [line] if _size(text, line) <= max_words else _matches(_WORD, text, line)


def _pack(text: str, pieces: Iterable[Stretch], max_words: int) -> Iterator[Stretch]:
    start = end = words = 0
    for piece in pieces:
        size = _size(text, piece)
        if words and words + size > max_words:
            yield trim(text, start, end)
            words = 0
        if not words:
            start = piece[0]
        end, words = piece[1], words + size
    if words:
        yield trim(text, start, end)


def _matches(pattern: re.Pattern[str], text: str, within: Stretch) -> list[Stretch]:
    return [found.span() for found in pattern.finditer(text, *within)]


def _size(text: str, stretch: Stretch) -> int:
    words = text[slice(*stretch)].split()
    return max(len(words), sum(map(len, words)) // _LONG_WORD)
