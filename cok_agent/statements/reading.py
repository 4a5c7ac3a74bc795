"""Finds the code, records, tables and prose in a source, and hands each to its reader."""

import re
from collections.abc import Iterator
from functools import partial

from cok_agent.language.tables import find_tables
from cok_agent.plain import plain_text
from cok_agent.statements.delimited import find_delimited
from cok_agent.statements.markup import FENCE, blank_unseen, clean
from cok_agent.statements.prose import ProseReader
from cok_agent.statements.records import RecordReader
from cok_agent.statements.statement import Statement
from cok_agent.statements.tables import Cell, read_table
from cok_agent.statements.trees import OPENS_RECORD, Node, parse_json

_CODE_PIECE = re.compile(r"(?:[^\n]*\S[^\n]*+(?:\n|\Z)){1,6}")
_LONGEST_CODE = 600
_FILLED_LINE = re.compile(r"^[ \t]*+\S[^\n]*+", re.M)
_BEFORE_RECORD = re.compile(r"[ \t]*+(?:[^\n{\[:]{1,80}: *+)?(?=[{\[])")
_MAX_DEPTH = 3
"""Of records within the strings of records."""


def read_statements(text: str, title: str = "") -> list[Statement]:
    """All that a source states, in order. `title` is what its metadata says that it is about."""
    return _read(text, title, 0)


def _read(text: str, title: str, depth: int) -> list[Statement]:
    return list(_Source(text, title, depth).read())


class _Source:
    def __init__(self, text: str, title: str, depth: int) -> None:
        self._raw, self._text = text, blank_unseen(text)
        self._prose = ProseReader(self._text, title)
        self._records = RecordReader(text, partial(_read, depth=depth + 1)) if depth < _MAX_DEPTH else None

    def read(self) -> Iterator[Statement]:
        position = 0
        for fence in FENCE.finditer(self._text):
            yield from self._between_code(position, fence.start())
            yield from self._code(*fence.span("code"))
            position = fence.end()
        yield from self._between_code(position, len(self._text))

    def _code(self, start: int, end: int) -> Iterator[Statement]:
        position, context = start, self._prose.context
        while line := _FILLED_LINE.search(self._text, position, end):
            piece = _CODE_PIECE.match(self._text, line.start(), end) or line
            position = piece.end()
            stop = piece.start() + len(piece[0].rstrip("\r\n"))
            for first in range(piece.start(), stop, _LONGEST_CODE):
                last = min(first + _LONGEST_CODE, stop)
                yield Statement(first, last, plain_text(self._raw[first:last]), context, "code")

    def _between_code(self, start: int, end: int) -> Iterator[Statement]:
        text, position = self._text[start:end], start
        for table in find_tables(text) if "|" in text else ():
            yield from self._between_tables(position, start + table.start)
            rows = [[Cell(start + a, start + b, clean(text[a:b])) for a, b in row] for row in table.rows]
            yield from read_table([*map(clean, table.header)], rows, self._prose.context, self._prose.note)
            position = start + table.end
        yield from self._between_tables(position, end)

    def _between_tables(self, start: int, end: int) -> Iterator[Statement]:
        """Prose, and the records and delimited rows that start on any of its lines."""
        position = start
        while line := _FILLED_LINE.search(self._text, position, end):
            position = line.end()
            opening = _BEFORE_RECORD.match(self._text, line.start(), end)
            if self._records and opening and OPENS_RECORD.match(self._text, opening.end(), end):
                records, stop = self._parse_records(opening.end(), end)
                position = max(position, stop)
                if records.children:
                    yield from self._prose.read(start, opening.end())
                    root = records if len(records.children) > 1 else records.children[0]
                    yield from self._records.read(root, (self._prose.context,))
                    start = stop
            elif rows := find_delimited(self._text, line.start(), end):
                yield from self._prose.read(start, line.start())
                yield from read_table([cell.text for cell in rows[0]], rows[1:], self._prose.context, self._prose.note)
                start = position = rows[-1][-1].end
        yield from self._prose.read(start, end)

    def _parse_records(self, position: int, end: int) -> tuple[Node, int]:
        """One value, or several in a row as in JSON Lines."""
        records = Node("", position, end)
        while OPENS_RECORD.match(self._raw, position, end):
            record, stop = parse_json(self._raw, position, end)
            if not record:
                return records, position if records.children else stop
            records.children.append(record)
            position = stop
        return records, position
