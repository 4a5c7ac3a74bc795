"""Finds the code, records, tables and prose in a source, and hands each to its reader."""

import re
from collections.abc import Iterator
from functools import partial

from cok_agent.errors import InputError
from cok_agent.language.tables import find_tables
from cok_agent.plain import plain_text
from cok_agent.statements.delimited import find_delimited
from cok_agent.statements.drawn import find_drawn
from cok_agent.statements.grids import Cell, Grid, arrange, spread
from cok_agent.statements.markup import FENCE, blank_unseen, clean
from cok_agent.statements.measures import find_note
from cok_agent.statements.prose import ProseReader
from cok_agent.statements.records import RecordReader
from cok_agent.statements.statement import Statement, join_context
from cok_agent.statements.tables import read_table
from cok_agent.statements.tags import break_at_blocks, find_html_tables
from cok_agent.statements.trees import OPENS_RECORD, Node, parse_json_values
from cok_agent.statements.xml_trees import looks_like_xml, parse_xml
from cok_agent.statements.yaml_trees import looks_like_yaml, parse_yaml

_CODE_PIECE = re.compile(r"(?:[ \t]*+\S[^\n]*+(?:\n|\Z)){1,6}")
_LONGEST_CODE = 600
_FILLED_LINE = re.compile(r"^[ \t]*+\S[^\n]*+", re.M)
_BEFORE_RECORD = re.compile(r"[ \t]*+(?:[^\n{\[:]{1,80}: *+)?(?=[{\[])")
# Indented text is taken for code only after a lead-in, and if it does not end as a sentence does.
_INDENTED_CODE = re.compile(r"[^\s*+\d-][^\n]*:\r?\n\r?\n(?P<code>(?:\n?(?:    |\t)(?![*+-] |\d+[.)] )[^\n]*+\n?)++)")
_MAX_DEPTH = 3
"""Of records within the strings of records."""


def read_statements(text: str, title: str = "") -> list[Statement]:
    """All that a source states, in order. `title` is what its metadata says that it is about."""
    return _read(text, title, 0)


def _read(text: str, title: str, depth: int) -> list[Statement]:
    records = RecordReader(text, partial(_read, depth=depth + 1)) if depth < _MAX_DEPTH else None
    if records and (tree := _parse_whole(text)):
        return sorted(records.read_all(tree, title), key=lambda statement: statement.start)
    return list(_Source(text, title, records).read())


def _parse_whole(text: str) -> Node | None:
    if looks_like_xml(text):
        return parse_xml(text)
    return parse_yaml(text) if looks_like_yaml(text) else None


def _ends_as_prose(text: str) -> bool:
    return text.rstrip()[-1] in '.!?"”'


class _Source:
    """Each step takes one kind of block out of a stretch of text, and passes on what lies between."""

    def __init__(self, text: str, title: str, records: RecordReader | None) -> None:
        self._raw, self._text = text, break_at_blocks(blank_unseen(text))
        self._prose = ProseReader(self._text, title)
        self._records = records

    def read(self) -> Iterator[Statement]:
        position = 0
        for fence in FENCE.finditer(self._text):
            yield from self._html_tables(position, fence.start())
            yield from self._code(*fence.span("code"))
            position = fence.end()
        yield from self._html_tables(position, len(self._text))

    def _code(self, start: int, end: int) -> Iterator[Statement]:
        position, context = start, self._prose.context
        while line := _FILLED_LINE.search(self._text, position, end):
            piece = _CODE_PIECE.match(self._text, line.start(), end) or line
            position = piece.end()
            stop = piece.start() + len(piece[0].rstrip("\r\n"))
            for first in range(piece.start(), stop, _LONGEST_CODE):
                last = min(first + _LONGEST_CODE, stop)
                yield Statement(first, last, plain_text(self._raw[first:last]), context, "code")

    def _html_tables(self, position: int, end: int) -> Iterator[Statement]:
        if OPENS_RECORD.match(self._raw, position, end):  # Any tags are within its strings.
            yield from self._markdown_tables(position, end)
            return
        for start, stop, rows in find_html_tables(self._text, position, end):
            yield from self._markdown_tables(position, start)
            position = stop
            if sum(cell.rows * cell.columns for row in rows for cell in row) > stop - start:
                rows = [[cell._replace(rows=1, columns=1) for cell in row] for row in rows]  # No real table's spans.
            try:
                grid = arrange(spread(rows))
            except InputError as error:
                raise InputError(f"A source {error}") from error
            yield from self._grid(grid, start)
        yield from self._markdown_tables(position, end)

    def _grid(self, grid: Grid, start: int) -> Iterator[Statement]:
        caption = " ".join(grid.captions)
        about = join_context(self._prose.table_context(start), caption)
        note = find_note(caption).within(self._prose.note)
        return read_table(grid.header, list(grid.rows.values()), about, note)

    def _markdown_tables(self, start: int, end: int) -> Iterator[Statement]:
        text, position = self._text[start:end], start
        for table in find_tables(text):
            yield from self._lines(position, start + table.start)
            rows = [[Cell(clean(text[a:b]), start + a, start + b) for a, b in row] for row in table.rows]
            yield from self._grid(Grid([], [*map(clean, table.header)], dict(enumerate(rows))), start + table.start)
            position = start + table.end
        yield from self._lines(position, end)

    def _lines(self, start: int, end: int) -> Iterator[Statement]:
        """Prose, and the records, indented code and plain tables that start on any of its lines."""
        position = start
        while line := _FILLED_LINE.search(self._raw, position, end):
            position = line.end()
            if not self._text[line.start() : position].strip():
                continue
            opening = _BEFORE_RECORD.match(self._raw, line.start(), end)
            if self._records and opening and OPENS_RECORD.match(self._raw, opening.end(), end):
                values, stop = parse_json_values(self._raw, opening.end(), end)
                position = max(position, stop)
                if values.children:
                    yield from self._prose.read(start, opening.end())
                    yield from self._records.read_all(values, self._prose.context)
                    start = stop
            elif (block := _INDENTED_CODE.match(self._text, line.start(), end)) and not _ends_as_prose(block[0]):
                yield from self._prose.read(start, block.start("code"))
                yield from self._code(*block.span("code"))
                start = position = block.end()
            elif rows := find_delimited(self._text, line.start(), end):
                yield from self._prose.read(start, line.start())
                yield from self._grid(arrange(rows, expects_header=True), line.start())
                start = position = rows[-1][-1].end
            else:
                rows, stop = find_drawn(self._text, line.start(), end)
                if rows:
                    yield from self._prose.read(start, line.start())
                    yield from self._grid(arrange(rows), line.start())
                    start = position = stop
        yield from self._prose.read(start, end)
