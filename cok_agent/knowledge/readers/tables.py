"""CSV, TSV and JSON Lines files."""

import csv
import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice

from cok_agent.errors import InputError
from cok_agent.knowledge.readers.fields import period_of
from cok_agent.knowledge.readers.headers import find_columns, guess_columns, is_bookkeeping
from cok_agent.knowledge.readers.rows import Row, SourceFile, scope
from cok_agent.knowledge.readers.things import NumberedRow, holds_things, read_things
from cok_agent.limits import MAX_JSON

_PREVIEW = 50
_TOP_ROWS = 5  # A header is expected among these. One that comes later may have data above it.


def read_table(file: SourceFile) -> Iterator[Row]:
    lines = file.table_lines()
    preview = list(islice(lines, _PREVIEW))
    delimiter = max("\t;,|", key=lambda delimiter: _fit(preview, delimiter))
    return read_records(_records(chain(preview, lines), delimiter, file), file)


def read_records(records: Iterator[NumberedRow], file: SourceFile) -> Iterator[Row]:
    """One table, of triples or of things. Titles may stand above its header."""
    first = list(islice(records, _PREVIEW))
    rows = [cells for _, cells in first]
    width = max((sum(map(bool, cells)) for cells in rows[:_TOP_ROWS]), default=0)
    top = next((at for at, cells in enumerate(rows) if sum(map(bool, cells)) >= min(width, 3)), 0)
    for at, cells in enumerate(rows):
        if columns := find_columns(tuple(cells)) or (at == top and guess_columns(cells)):
            start = at + 1 if at <= top or at < _TOP_ROWS else 0
            return _triples(cells, columns, chain(first[start:], records), file)
    if rows and holds_things(rows[top], rows[top + 1 :], file):
        return read_things(rows[top], rows[top + 1 :], chain(first[top + 1 :], records), file)
    return _triples([], [0, 1, 2], chain(first, records), file)


def _triples(header: list[str], columns: list[int], records: Iterable[NumberedRow], file: SourceFile) -> Iterator[Row]:
    width = max(len(header), 3)
    extras = [at for at, heading in enumerate(header) if at not in columns and not is_bookkeeping(heading)]
    reading = "from " + ", ".join(header[at] for at in columns) if header else "with no header"
    if extras:
        reading += ", qualified by " + ", ".join(header[at] for at in extras)
    file.readings.append(f"one triple a row, {reading}")
    for line, cells in records:
        if len(cells) > width:
            file.reject(line, f"it has {len(cells)} cells, not {width} (quote a cell that holds the delimiter)")
        elif len(cells) <= max(columns) or not all(parts := [cells[column] for column in columns]):
            file.reject(line, "it lacks a subject, a relation or an object")
        elif cells != header and (not file.properties or parts[1] in file.properties):
            within = _scope([(header[at], cells[at]) for at in extras if at < len(cells)]) if extras else ""
            yield '"' + parts[0], '"' + parts[1], '"' + parts[2], within, 1.0


def _scope(extras: Sequence[tuple[str, str]]) -> str:
    period, others = period_of([(heading, '"' + cell) for heading, cell in extras if cell])
    return scope(period, [('"' + heading, value) for heading, value in others])


def _fit(lines: list[str], delimiter: str) -> tuple[bool, int, int]:
    """How well a delimiter splits the first lines: into a header, and into rows of the same width."""
    rows = [tuple(line.split(delimiter)) for line in lines]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    wide = sum(count for width, count in widths.items() if width > 2)
    return any(map(find_columns, rows)), max(wide, *widths.values(), 0), wide


def _records(lines: Iterable[str], delimiter: str, file: SourceFile) -> Iterator[NumberedRow]:
    """Each row that is not empty, with its first line's number and without its empty last cells."""
    # Programs write TSV with no quoting, where a quote that opens a name must not swallow the next rows.
    is_tsv = delimiter == "\t"
    reader = csv.reader(lines, delimiter=delimiter, quotechar=None if is_tsv else '"', skipinitialspace=True)
    line = 1
    try:
        for record in reader:
            cells = [" ".join((_unquoted(cell) if is_tsv else cell).split()) for cell in record]
            if reader.line_num > line and any(part.count(delimiter) >= 2 for part in "".join(record).split("\n")[1:]):
                raise csv.Error("a quote opens here and takes in the next rows")
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{file.path}, line {line}: {error}. Check that row's quotes and length.") from error


def _unquoted(cell: str) -> str:
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"' and '"' not in cell[1:-1].replace('""', "")
    return cell[1:-1].replace('""', '"') if is_quoted else cell


def read_json(file: SourceFile) -> Iterator[Row]:
    """Each record is three strings, an object with such a `triple`, or one with `subject`, `relation` and `object`."""
    for line, record in _json_records(file):
        try:
            parts = _parts(record)
        except ValueError as error:
            file.reject(line, str(error))
            continue
        if not file.properties or parts[1] in file.properties:
            yield '"' + parts[0], '"' + parts[1], '"' + parts[2], _scope(_extras(record)), 1.0


def _extras(record: object) -> list[tuple[str, str]]:
    if not isinstance(record, dict):
        return []
    columns = find_columns(tuple(record)) or []
    return [
        (key, json.dumps(value) if isinstance(value, bool) else value)
        for at, (key, value) in enumerate(record.items())
        if at not in columns and isinstance(value, str | bool) and not is_bookkeeping(key)
        if not re.search("[\ud800-\udfff]", f"{key}{value}")
    ]


def _json_records(file: SourceFile) -> Iterator[tuple[int, object]]:
    """The lines of JSON Lines, or the items of one array, which are numbered in place of lines."""
    is_array = re.match(r"\s*\[\s*[\[{]", "".join(islice(file.lines(), 3)))
    for line, text in enumerate(["".join(file.lines(MAX_JSON))] if is_array else file.lines(), 1):
        try:
            if text.strip():
                parsed = json.loads(text, parse_int=str, parse_float=str)
                yield from enumerate(parsed, 1) if is_array else [(line, parsed)]
        except (ValueError, RecursionError) as error:
            file.reject(getattr(error, "lineno", 1) if is_array else line, "it is not JSON")


def _parts(record: object) -> list[str]:
    if isinstance(record, dict):
        values = list(record.values())
        record = [values[at] for at in columns] if (columns := find_columns(tuple(record))) else record.get("triple")
    if not isinstance(record, list) or len(record) != 3:
        raise ValueError("it does not hold a subject, a relation and an object")
    parts = [json.dumps(part) if isinstance(part, bool) else part for part in record]
    if not all(isinstance(part, str) and part.strip().encode() for part in parts):
        raise ValueError("each part of a triple must be text or a number")
    return [" ".join(part.split()) for part in parts]
