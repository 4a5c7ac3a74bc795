"""Tables written as CSV or TSV, with the offsets that the `csv` module would not give."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile

from cok_agent.plain import plain_text
from cok_agent.statements.grids import Cell
from cok_agent.statements.measures import is_number

_HEADER_WORDS = 4  # To a cell, on average.
_CELLS = {
    delimiter: re.compile(
        rf' *+(?:"(?P<quoted>(?:[^"]|""){{0,20000}}+)" *+|(?P<bare>[^{delimiter}\r\n]*+))(?P<next>{delimiter}|\r?\n|\Z)'
    )
    for delimiter in "\t;,|"
}


def find_delimited(text: str, start: int, end: int) -> list[list[Cell]]:
    """The rows, header first, of a table that starts at `start`. There are none if the lines are prose."""
    line_end = text.find("\n", start, end)
    first = text[start:line_end] if line_end > 0 else ""
    for delimiter in _CELLS:
        if delimiter not in first.strip():
            continue
        lines = _rows(text, start, end, delimiter)
        header = next(lines, [])
        if not _is_header(header, first, delimiter):
            continue
        rows = [header, *islice(lines, 4)]
        rows = rows[: next((index for index, row in enumerate(rows) if len(row) != len(header)), None)]
        # A comma before a space is also how prose and addresses are written.
        is_spaced = delimiter in ",;" and f"{delimiter} " in first
        has_numbers = any(all(is_number(cell.text) for cell in column[1:]) for column in zip(*rows, strict=True))
        if len(rows) > 1 and (not is_spaced or (len(rows) > 2 and has_numbers)):
            return _rows_of_width(text, start, end, delimiter, len(header))
    return []


def _rows_of_width(text: str, start: int, end: int, delimiter: str, width: int) -> list[list[Cell]]:
    return list(takewhile(lambda row: len(row) == width, _rows(text, start, end, delimiter)))


def _is_header(cells: list[Cell], line: str, delimiter: str) -> bool:
    if len(cells) < 2 or line.rstrip().endswith((delimiter, ":")):
        return False
    if delimiter == "," and re.search(r"\d,\d{3}\b", line):  # The comma groups thousands.
        return False
    is_short = line.count(" ") < _HEADER_WORDS * len(cells) and ": " not in line
    is_list_item = re.fullmatch(r"[-*•]|\(?\w{1,3}[.)]|[\d.]+", cells[0].text)
    return is_short and not is_list_item and not re.search(r"\w{4}[.!]$", cells[-1].text)


def _rows(text: str, position: int, end: int, delimiter: str) -> Iterator[list[Cell]]:
    row: list[Cell] = []
    while (position < end or row) and (cell := _CELLS[delimiter].match(text, position, end)):
        value = cell["bare"] if cell["quoted"] is None else cell["quoted"].replace('""', '"')
        row.append(Cell(plain_text(" ".join(value.split())), cell.start(), cell.start("next")))
        position = cell.end()
        if cell["next"] != delimiter:
            yield row
            row = []
