"""Triples in CSV, TSV and JSON Lines files."""

import csv
import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from cok_agent.errors import InputError
from cok_agent.knowledge.readers.headers import find_columns, guess_columns
from cok_agent.knowledge.readers.rows import Row, SourceFile
from cok_agent.limits import MAX_JSON

_PREVIEW = 50


def read_table(file: SourceFile) -> Iterator[Row]:
    lines = file.lines()
    preview = list(islice(lines, _PREVIEW))
    delimiter = max("\t;,|", key=lambda delimiter: _fit(preview, delimiter))
    records = _records(chain(preview, lines), delimiter, file)
    first = list(islice(records, _PREVIEW))
    header, columns, start = _layout([cells for _, cells in first], file)
    width = max(len(header), 3)
    for line, cells in chain(first[start:], records):
        if len(cells) > width:
            file.reject(line, f"it has {len(cells)} cells, not {width} (quote a cell that holds {delimiter!r})")
        elif len(cells) <= max(columns) or not all(parts := [cells[column] for column in columns]):
            file.reject(line, "it lacks a subject, a relation or an object")
        elif cells != header and (not file.properties or parts[1] in file.properties):
            yield '"' + parts[0], '"' + parts[1], '"' + parts[2], "", 1.0


def _fit(lines: list[str], delimiter: str) -> tuple[bool, int]:
    """How well a delimiter splits the first lines: into a header, and into rows of three cells or more."""
    rows = [tuple(line.split(delimiter)) for line in lines]
    return any(map(find_columns, rows)), sum(len(cells) >= 3 for cells in rows)


def _records(lines: Iterable[str], delimiter: str, file: SourceFile) -> Iterator[tuple[int, list[str]]]:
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


def _layout(rows: list[list[str]], file: SourceFile) -> tuple[list[str], list[int], int]:
    """The header if there is one, the three columns, and the first row of data."""
    for at, cells in enumerate(rows):
        if columns := find_columns(tuple(cells)):
            if all(sum(map(bool, above)) < 3 for above in rows[:at]) or at < 5:
                return cells, columns, at + 1
            return cells, columns, 0
    at, cells = next(((at, cells) for at, cells in enumerate(rows) if len(cells) > 2), (0, []))
    if columns := guess_columns(cells):
        return cells, columns, at + 1
    if rows and 2 * sum(len(cells) == 3 for cells in rows) < sum(len(cells) > 1 for cells in rows) + (len(rows) == 1):
        raise InputError(
            f"{file.path} does not have three columns: add a header that names subject, relation and object."
        )
    return [], [0, 1, 2], 0


def read_json(file: SourceFile) -> Iterator[Row]:
    """Each record is three strings, an object with such a `triple`, or one with `subject`, `relation` and `object`."""
    for line, record in _json_records(file):
        try:
            parts = _parts(record)
        except ValueError as error:
            file.reject(line, str(error))
            continue
        if not file.properties or parts[1] in file.properties:
            yield '"' + parts[0], '"' + parts[1], '"' + parts[2], "", 1.0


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
