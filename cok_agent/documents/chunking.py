"""Cut documents into chunks that keep their offsets and headings."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from langchain_core.documents import Document

from cok_agent.documents.places import NUMBERED
from cok_agent.errors import InputError
from cok_agent.language.prose import Range
from cok_agent.language.sentences import split_sentences, trim
from cok_agent.language.tables import Table, cells_of, find_sections, find_tables
from cok_agent.statements.blocks import split_blocks
from cok_agent.statements.markup import FENCE, blank_unseen
from cok_agent.statements.measures import find_note

MAX_WORDS = 160
_LONG_WORD = 12  # Text with few spaces is measured as if each run of this many characters were a word.
_LONG_ROW = 10  # A row is kept whole up to this many times a chunk's size, since half a row has shifted columns.
_LONGEST_LEAD_IN = 300  # Characters.
_LONGEST_HEADING = 200  # Characters.
_BRACKET_WORDS = 3  # What a part of a data file may gain from the brackets that are put around it.
_UNDERLINE_LEVELS = {"=": 1, "-": 2}

_HEADING = re.compile(
    r"^ {0,3}(?P<hashes>#{1,6})[ \t]+(?P<title>\S.*)"
    r"|(?:\A|(?<=\n\n))(?P<underlined>\w.{0,120})\n(?P<line>={3,}|-{3,})[ \t]*$",
    re.MULTILINE,
)
_ITEM = r"[ \t]*+(?:[-*+•☐☒]|\d{1,3}[.)])[ \t]"
_LINES = r".*+(?:\n[^\S\n]*+\S.*+)*+"
_PARAGRAPH = re.compile(rf"\S{_LINES}")
_LIST = rf"{_ITEM}{_LINES}(?:\n\s*?\n(?:{_ITEM}|  ){_LINES})*+"
_LIST_OR_PARAGRAPH = re.compile(rf"(?=\S)(?:(?P<list>{_LIST})|.++(?:\n(?!{_ITEM})[^\S\n]*+\S.*+)*+)")
_LIST_ITEM = re.compile(rf"\S.*+(?:\n(?!(?![ \t]){_ITEM}).*+)*+")
_DEFINITION = re.compile(r"\S.*+(?:\n(?:.++|(?!\n\S)))*+")
_LINE = re.compile(r"\S.*")
_WORD = re.compile(r"\S{1,100}")
_HEADER = re.compile(r"(?:.{1,5000}\n){1,2}")


class _Frame(NamedTuple):
    """A stretch, and what a chunk needs around it if it starts or ends within the stretch."""

    start: int
    end: int
    opening: str
    closing: str = ""


def chunk(documents: Iterable[Document | str], *, max_words: int = MAX_WORDS) -> list[Document]:
    """Chunks of at most `max_words` words, cut at headings, then between blocks, then between sentences.

    Each is the slice `start:end` of its document. Those two and `headings`, outermost first, join its metadata.
    Where a table, a list, a code block or a speaker's turn is cut, its header, lead-in, fence or name is repeated.
    """
    if max_words < 1:
        raise InputError(f"max_words must be at least 1, not {max_words!r}.")
    chunks: list[Document] = []
    for given in documents:
        document = Document(given) if isinstance(given, str) else given
        chunks += _chunks_of(document, max_words)
    return chunks


def _chunks_of(document: Document, max_words: int) -> Iterator[Document]:
    text, shared = document.page_content, dict(document.metadata)
    cutter = _TextCutter(text, max_words)
    above = [*map(str, shared["headings"])] if isinstance(shared.get("headings"), list) else []
    opens_under = dict(shared.pop("opens_under", ()))  # A page goes on under the headings of those before it.
    numbered = [key for key in NUMBERED if isinstance(shared.get(key), list)]
    line = position = 0
    for (start, end), headings in cutter.cut_data() if "syntax" in shared else cutter.cut(opens_under):
        opening, closing = cutter.frame(start, end)
        line, position = line + text.count("\n", position, start), start
        body = text[start:end]
        metadata: dict[str, Any] = {**shared, "start": start, "end": end}
        metadata["headings"] = list(dict.fromkeys([*above, *headings]))
        for key in numbered:
            metadata[key] = [None] * opening.count("\n") + shared[key][line : line + body.count("\n") + 1]
        identifier = f"{document.id}:{start}" if document.id else None
        yield Document(opening + body + closing, id=identifier, metadata=metadata)


def size_of(text: str) -> int:
    words = text.replace(" | ", " ").split()
    return max(len(words), sum(map(len, words)) // _LONG_WORD)


def _table_frames(text: str, table: Table, offset: int, header: str) -> Iterator[_Frame]:
    """A frame for each run of rows that have one section, or none. It repeats the section's row below the header."""
    lines = list(_LINE.finditer(text, table.start, table.end))[2:]
    runs = [(table.start, "")]
    for line, section in zip(lines, find_sections(cells_of(text, table)), strict=False):
        opening = "" if section is None else f"{lines[section][0]}\n"
        if opening != runs[-1][1]:
            runs.append((text.rfind("\n", 0, line.start()), opening))
    for (start, opening), (end, _) in pairwise([*runs, (table.end, "")]):
        yield _Frame(offset + start, offset + end, header + opening)


class _TextCutter:
    def __init__(self, text: str, max_words: int) -> None:
        # What is struck out or hidden is blank here, so that no cut parts it from the marks that say so.
        self._raw, self._text, self._max_words = text, blank_unseen(text), max_words
        self._fences = [fence.span() for fence in FENCE.finditer(self._text)]
        self._frames: list[_Frame] = []

    def cut(self, headings: dict[int, str]) -> Iterator[tuple[Range, list[str]]]:
        """Each chunk's stretch and headings. Those given, by level, are above the text."""
        for section, above in self._sections(headings):
            for stretch in self._pack(self._glued(self._pieces(*section))):
                yield stretch, above

    def cut_data(self) -> Iterator[tuple[Range, list[str]]]:
        """Data has no headings, and its readers cut it to the usual size, brackets aside."""
        whole = (0, len(self._raw))
        fits = self._size(whole) <= self._max_words + _BRACKET_WORDS
        stretches: Iterable[Range] = [whole] if fits else self._pack(self._fitted(whole, _LINE, _WORD))
        return ((stretch, []) for stretch in stretches)

    def frame(self, start: int, end: int) -> tuple[str, str]:
        """What goes before and after the chunk of this stretch."""
        return self._frame_at(start).opening, self._frame_at(end).closing

    def _frame_at(self, position: int) -> _Frame:
        """The frame that a cut here falls within, or a blank one."""
        if self._frames:
            frame = self._frames[bisect(self._frames, (position,)) - 1]
            if frame.start < position < frame.end:
                return frame
        return _Frame(position, position, "")

    def _sections(self, headings: dict[int, str]) -> Iterator[tuple[Range, list[str]]]:
        """Each section with the headings above it. A heading with no text of its own opens the section below it."""
        start = body = 0
        for found in _HEADING.finditer(self._text):
            if (index := bisect(self._fences, (found.start(),))) and found.start() < self._fences[index - 1][1]:
                continue
            level = len(found["hashes"] or "") or _UNDERLINE_LEVELS[found["line"][0]]
            if self._text[body : found.start()].strip() or (body and level <= max(headings)):
                yield (start, found.start()), list(headings.values())
                start = found.start()
            headings = {above: title for above, title in headings.items() if above < level}
            written = (found["title"] or found["underlined"]).strip()
            headings[level] = written.removesuffix(" " + "#" * level)[:_LONGEST_HEADING]
            body = found.end()
        yield (start, len(self._text)), list(headings.values())

    def _pieces(self, position: int, end: int) -> Iterator[Range]:
        """The largest natural stretches that each fit a chunk."""
        for start, stop in self._fences[bisect(self._fences, (position,)) : bisect(self._fences, (end,))]:
            yield from self._prose(position, start)
            fence = FENCE.match(self._text, start)
            assert fence
            self._frames.append(
                _Frame(start, stop, self._text[start : fence.start("code")][-60:], f"\n{fence['fence'][:20]}")
            )
            yield from self._fitted((start, stop), _DEFINITION, _PARAGRAPH, _LINE, _WORD)
            position = stop
        yield from self._prose(position, end)

    def _prose(self, position: int, end: int) -> Iterator[Range]:
        note = lead_in = ""
        for block in _LIST_OR_PARAGRAPH.finditer(self._text, position, end):
            start, stop = block.span()
            if tables := list(find_tables(block[0])):
                for table in tables:
                    self._frame_table(block, table, note, lead_in)
                yield from self._rows((start, stop))
            elif block["list"]:
                self._frames.append(_Frame(start - 1, stop, lead_in))
                yield from self._fitted((start, stop), _LIST_ITEM, _LINE, None, _WORD)
            else:
                yield from self._paragraph(start, stop)
            words = " ".join(block[0].split()) if stop - start < _LONGEST_LEAD_IN else ""
            if not tables and any(find_note(words)):
                note = words
            lead_in = f"{words}\n" if re.match(r"Table \d|.*:$", words) else ""

    def _frame_table(self, block: re.Match[str], table: Table, note: str, lead_in: str) -> None:
        """Each part of a table repeats the note on scale, the lead-in and the header."""
        opening = ""
        if note:
            opening, start = f"{note}\n\n", block.start() + table.start
            self._frames.append(_Frame(start - 1, start + 1, opening))  # For a chunk that opens with the table.
        if lead_in and lead_in.strip() != note:
            opening += f"{lead_in}\n"
        if header := _HEADER.match(block[0], table.start):
            opening += header[0]
        self._frames += _table_frames(block[0], table, block.start(), opening)

    def _rows(self, table: Range) -> Iterator[Range]:
        if self._size(table) <= self._max_words:
            yield table
            return
        rows = [line.span() for line in _LINE.finditer(self._text, *table)]
        for row in [(rows[0][0], rows[:3][-1][1]), *rows[3:]]:  # A header stays with its first row.
            if self._size(row) <= _LONG_ROW * self._max_words:
                yield row
            else:
                yield from self._fitted(row, _LINE, _WORD)

    def _paragraph(self, start: int, end: int) -> Iterator[Range]:
        # Longer ones are split even if they fit, or chunks would be half empty.
        if self._size((start, end)) <= self._max_words // 2:
            yield start, end
            return
        turns = (block for block in split_blocks(self._text, start, end) if block.label)
        self._frames += [_Frame(turn.label_end, turn.end, f"{turn.date} {turn.label}: ".lstrip()) for turn in turns]
        for sentence in self._sentences((start, end)):
            yield from self._fitted(sentence, _LINE, _WORD)

    def _sentences(self, stretch: Range) -> list[Range]:
        """Cut where sentences end, so that whatever lies between them is kept."""
        start, end = stretch
        ends = [start + right for _, right in split_sentences(self._text[start:end])[:-1]]
        return [trim(self._text, *sentence) for sentence in pairwise([start, *ends, end])]

    def _fitted(self, stretch: Range, *cuts: re.Pattern[str] | None) -> Iterator[Range]:
        """The stretch, cut by as few of the patterns as make it fit. None stands for sentences."""
        if not cuts or self._size(stretch) <= self._max_words:
            yield stretch
            return
        cut, *finer = cuts
        parts = [part.span() for part in cut.finditer(self._text, *stretch)] if cut else self._sentences(stretch)
        for part in parts:
            yield from self._fitted(part, *finer)

    def _glued(self, pieces: Iterable[Range]) -> Iterator[Range]:
        """A question, a lead-in or a heading stays with what follows it, if they fit together."""
        held: Range | None = None
        for piece in pieces:
            if held and self._size((held[0], piece[1])) <= self._max_words:
                piece = held[0], piece[1]
            elif held:
                yield held
            held = piece if self._text[slice(*piece)].rstrip("* ").endswith(("?", ":")) else None
            if not held:
                yield piece
        if held:
            yield held

    def _pack(self, pieces: Iterable[Range]) -> Iterator[Range]:
        start = end = words = 0
        for piece in pieces:
            size = self._size((end, piece[1])) if words else 0
            if words and words + size > self._max_words:
                yield self._trimmed(start, end)
                words = 0
            if not words:
                start, size = piece[0], self._size(piece)
            end, words = piece[1], words + size
        if words:
            yield self._trimmed(start, end)

    def _trimmed(self, start: int, end: int) -> Range:
        """Without the space at its ends, but with its first line's indentation."""
        start, end = trim(self._text, start, end)
        margin = re.search(r"\n([ \t]*)\Z", self._raw[max(0, start - 80) : start])
        return start - len(margin[1] if margin else ""), end

    def _size(self, stretch: Range) -> int:
        return size_of(self._raw[slice(*stretch)])
