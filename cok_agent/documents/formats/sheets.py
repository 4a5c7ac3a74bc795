"""Sheets of cells, from CSV or a workbook, as tables whose lines know their rows."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import groupby, islice
from statistics import mode

from langchain_core.documents import Document

from cok_agent.documents.formats.markdown import Reading, listed, table_lines
from cok_agent.documents.formats.text import decode_data
from cok_agent.errors import InputError
from cok_agent.statements.grids import EMPTY, Cell, arrange, distinct, is_amount, is_marked, refuse_cells
from cok_agent.statements.markup import one_line

Sheet = Mapping[int, list[Cell]]
"""The rows that are shown, by their numbers."""

_DELIMITERS = "\t;,|"
_DECIMALS = [
    re.compile(rf"-?(?:[\d {group}]*\d{mark}(?:\d\d?|\d{{4,}})|0{mark}\d+) ?[%€]?")
    for group, mark in [(".", ","), (",", r"\.")]
]
_CONTINENTAL = re.compile(r"-?(?:\d{1,3}(?:[. ]\d{3})+|\d+)(?:,\d+)? ?[%€]?")


def read_delimited(data: bytes) -> Reading:
    text = decode_data(data)
    declared = re.match(r'"?sep=(.)"?\n', text)  # Excel shows no row for this line.
    text = text[declared.end() :] if declared else text
    rows: dict[int, list[str]] = {}
    try:
        delimiter = declared[1] if declared else max(_DELIMITERS, key=lambda delimiter: _fit(text, delimiter))
        refuse_cells(text.count(delimiter))
        for number, row in enumerate(_split(text, delimiter), 1):
            if row and row[-1].count("\n") > 1 and text.endswith(row[-1]):
                raise csv.Error(f"a quotation mark in row {number} is never closed")
            rows[number] = list(map(one_line, row))
    except csv.Error as error:
        raise InputError(f"is no sound CSV file ({error}): save it again.") from error
    # "1,250" and "1.250" can each be read in two ways, so the unambiguous numbers decide for the whole file.
    has_comma, has_point = (any(form.fullmatch(cell) for row in rows.values() for cell in row) for form in _DECIMALS)
    spell = _with_point if has_comma and not has_point else str
    overfull = set(_overfull(rows))
    sheet = {number: [Cell(spell(cell)) for cell in row] for number, row in rows.items() if number not in overfull}
    warning = (
        f"has rows with more cells than their header, which are left out ({listed(sorted(overfull))}): "
        f"put quotation marks around values that hold {delimiter!r}."
    )
    return Reading([write_sheet(sheet, expects_header=True)], warning if overfull else None)


def _overfull(rows: dict[int, list[str]]) -> Iterator[int]:
    """Rows in which a stray delimiter has pushed values out of their columns."""
    for _, run in groupby(rows, lambda number: any(rows[number])):
        numbers = [number for number in run if len(rows[number]) > 1]
        widths = [len(rows[number]) for number in numbers]
        if not widths:
            continue
        width = mode(widths)
        first, end = widths.index(width), len(widths) - widths[::-1].index(width)
        if end == len(widths) - 1:  # One wider row at the end is a stray, but several are a table of their own.
            end += 1
        yield from (number for number in numbers[first:end] if any(rows[number][width:]))


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)


def _fit(text: str, delimiter: str) -> int:
    """How many of the first rows a delimiter cuts into the same number of cells. `csv.Sniffer` trips over titles."""
    widths = Counter(len(row) for row in islice(_split(text[:100_000], delimiter), 200) if len(row) > 1)
    return max(widths.values(), default=0)


def _with_point(cell: str) -> str:
    return re.sub(r"[. ](?=\d)", "", cell).replace(",", ".") if _CONTINENTAL.fullmatch(cell) else cell


def write_sheet(sheet: Sheet, name: str = "", *, expects_header: bool = False) -> Document:
    width = max(map(len, sheet.values()), default=0)
    refuse_cells(width * sum(any(cell.text for cell in row) for row in sheet.values()))
    lines: list[tuple[str, int | None]] = []
    for numbers in _tables(sheet):
        for part in _side_by_side([[*sheet[number], *[EMPTY] * (width - len(sheet[number]))] for number in numbers]):
            grid = arrange(part, expects_header=expects_header)
            lines += [(line, None if place is None else numbers[place]) for line, place in table_lines(grid)]
            lines.append(("", None))
    headings = [] if re.fullmatch(r"Sheet ?\d*", name) else [name]
    named = {"sheet": name, "headings": headings} if name else {}
    text = "\n".join(line for line, _ in lines[:-1])
    return Document(text, metadata={**named, "row_numbers": [number for _, number in lines[:-1]]})


def _tables(sheet: Sheet) -> Iterator[list[int]]:
    """The rows of each table. A blank row ends one only if a new header follows."""
    runs: list[list[int]] = [[]]
    for number, row in sheet.items():
        if any(cell.text for cell in row):
            runs[-1].append(number)
        elif runs[-1]:
            runs.append([])
    table: list[int] = []
    for run in filter(None, runs):
        if _starts_table([sheet[number] for number in table[-5:]], [sheet[number] for number in run[:6]]):
            yield table
            table = []
        table += run
    if table:
        yield table


def _starts_table(before: list[list[Cell]], after: list[list[Cell]]) -> bool:
    before, rows = ([row for row in part if len(distinct(row)) > 1] for part in (before, after))
    if len(before) < 2 or not rows:
        return len(before) > 1 and len(after) == 1 and after[0][0].text.endswith(".")  # A note under the table.
    if len(rows) < 2 or any(is_amount(cell.text) for cell in rows[0]):
        return False
    has_amounts = any(is_amount(cell.text) for cell in [*before[-1], *rows[1]])
    return is_marked(rows[0]) or has_amounts or len(distinct(rows[0])) > max(len(distinct(row)) for row in before)


def _side_by_side(rows: list[list[Cell]]) -> list[list[list[Cell]]]:
    """Tables that stand beside each other: after an empty column comes one of names, and then one of amounts."""
    columns = [[cell.text for cell in column if cell.text] for column in zip(*rows[:200], strict=True)]
    has_amounts = [any(map(is_amount, column)) for column in columns]
    cuts = [
        index
        for index in range(3, len(columns) - 1)
        if has_amounts[index - 2]
        and not columns[index - 1]
        and len(columns[index]) > 1
        and not has_amounts[index]
        and has_amounts[index + 1]
    ]
    return [[row[left:right] for row in rows] for left, right in zip([0, *cuts], [*cuts, len(columns)], strict=True)]
