"""Tables as their authors lay them out, with merged cells and stacked headers, made into a header and plain rows."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from cok_agent.errors import InputError
from cok_agent.limits import MAX_CELLS
from cok_agent.statements.measures import is_number, split_header

_MAX_HEADER_ROWS = 4
_FEWEST_PAIRS = 2
_SAMPLED_ROWS = 20
"""Enough to tell a table's layout from."""
_LONGEST_AMOUNT = 14
"""Characters, with its unit. A longer cell is an amount only if all of it is a number."""
_LONGEST_FORM = 8
"""Rows. Past it, values that are all of one kind are taken for a column under a header."""
_NAMES_COLUMN = re.compile(r"(?i)(?:value|description|definition|meaning|detail|answer|note|comment|status)s?")
_NAMES_FIELD = re.compile(
    r"(?i)(?:\w+ )?(?:name|age|date|phone|e-?mail|address|number|no\.?|id|weight|height|salary|price|total):?"
)
_PERIOD = re.compile(r"(?:19|20)\d\d(?:[-/–]\d\d+){0,2}")


class Cell(NamedTuple):
    text: str
    start: int = 0
    end: int = 0
    rows: int = 1
    columns: int = 1
    is_header: bool = False
    """Whether it is marked as one, or set in bold."""


class Grid(NamedTuple):
    captions: list[str]
    """The rows above the header."""
    header: list[str]
    """Blank, if the table has none."""
    rows: dict[int, list[Cell]]
    """By their places among the rows that were given."""


EMPTY = Cell("")


def is_amount(text: str) -> bool:
    """Whether a cell holds a number that would not head a column, as a year may."""
    first = text.partition(" ")[0]
    return is_number(text if len(text) > _LONGEST_AMOUNT else first) and not _PERIOD.fullmatch(first)


def spread(rows: Sequence[Sequence[Cell]]) -> list[list[Cell]]:
    """Rows as HTML gives them, with each merged cell put in every place that it covers."""
    places: list[dict[int, Cell]] = [{} for _ in rows]
    refuse_cells(sum(min(cell.rows, len(rows)) * cell.columns for row in rows for cell in row))
    for number, row in enumerate(rows):
        column = 0
        for cell in row:
            while column in places[number]:
                column += 1
            for below in places[number : number + cell.rows]:
                below.update(dict.fromkeys(range(column, column + cell.columns), cell))
    width = max((max(row) + 1 for row in places if row), default=0)
    refuse_cells(width * len(rows))
    return [[row.get(column, EMPTY) for column in range(width)] for row in places]


def refuse_cells(count: int) -> None:
    if count > MAX_CELLS:
        raise InputError(f"has a table of over {MAX_CELLS:,} cells, which is the limit: split it.")


def arrange(rows: Sequence[Sequence[Cell]], *, expects_header: bool = False) -> Grid:
    """Find the header of some rows of one length, in which a merged cell stands in each of its places.

    `expects_header` is for a format or a table style that nearly always has one, as CSV does.
    """
    used = [index for index, column in enumerate(zip(*rows, strict=True)) if any(cell.text for cell in column)]
    filled = {number: [row[index] for index in used] for number, row in enumerate(rows) if distinct(row)}
    body = list(filled.values())
    widest = max((len(distinct(row)) for row in body), default=0)
    first = next((index for index, row in enumerate(body) if not _is_caption(row, widest)), 0)
    top = body[first : first + _SAMPLED_ROWS]
    if _is_form(top, expects_header):
        filled, last = {number: _with_colons(row) for number, row in filled.items()}, first
    else:
        last = first + _count_header_rows(top, expects_header)
    heads = [[cell.text for cell in row] for row in body[first:last]]
    return Grid(
        [" ".join(cell.text for cell in distinct(row)) for row in body[:first]],
        _join_headers(heads, len(used)),
        {
            number: _as_group(row)
            for number, row in list(filled.items())[last:]
            if [cell.text for cell in row] not in heads  # Long tables repeat their header.
        },
    )


def _join_headers(rows: list[list[str]], width: int) -> list[str]:
    """Stacked headers as one. Where the lowest repeat, a label above covers the blanks to its right, as in CSV."""
    rows = [list(row) for row in rows]
    lowest = rows[-1] if rows else []
    names = [text for text in lowest if text]
    if len(set(names)) < len(names):
        for row in rows[:-1]:
            for column in range(1, width):
                if not row[column] and lowest[column - 1] and lowest[column]:
                    row[column] = row[column - 1]
    return [" ".join(dict.fromkeys(row[column] for row in rows if row[column])) for column in range(width)]


def distinct(row: Sequence[Cell]) -> list[Cell]:
    """The cells that hold something, a merged one counting once."""
    return [
        cell
        for index, cell in enumerate(row)
        if cell.text and not (index and cell.columns > 1 and cell is row[index - 1])
    ]


def _is_caption(row: list[Cell], widest: int) -> bool:
    cells = distinct(row)
    if len(cells) == 1:
        return widest > 1 if row[0].text else (widest > 2 and cells[0].columns == 1)
    filled = sum(bool(cell.text) for cell in row)
    return all(cell.text for cell in row[:filled]) and (
        2 * filled < widest or (row[0].text.endswith(":") and filled < widest)
    )


def _as_group(row: list[Cell]) -> list[Cell]:
    """A cell across the whole table heads the rows below it, and is no value of any column."""
    return [row[0], *[EMPTY] * (len(row) - 1)] if row[0] is row[-1] and row[0].columns > 1 else row


def may_hold_pairs(row: Sequence[Cell]) -> bool:
    """Whether the row has the cells for several labels, each with its value."""
    return len(row) >= 2 * _FEWEST_PAIRS and len(row) % 2 == 0


def _is_form(rows: list[list[Cell]], expects_header: bool) -> bool:
    """Whether labels and their values take turns along each row, two pairs or more."""
    if not rows or not may_hold_pairs(rows[0]) or not all(cell.text for cell in rows[0]):
        return False
    labels = [cell for row in rows for cell in row[::2] if cell.text]
    values = [cell for row in rows for cell in row[1::2] if cell.text]
    if all(map(_is_label, labels)) and not any(map(_is_label, values)):
        return True
    if expects_header or is_marked(rows[0]) or any(_kind(cell.text) != "words" for cell in labels):
        return False
    if _are_fields(rows):
        return True
    columns = list(zip(*rows, strict=True))[1::2]
    is_varied = len({cell.text for cell in labels}) == len(labels)
    return (
        is_varied
        and any(_is_value(column[0].text) and _kinds(column) != {"amount"} for column in columns)
        and not any(_kinds(column[1:]) == {"amount"} and _kind(column[0].text) != "amount" for column in columns)
    )


def _are_fields(rows: list[list[Cell]]) -> bool:
    """Whether the first column opens with names of fields, where a table would have one and then its values."""
    return len(rows) > 1 and all(_NAMES_FIELD.fullmatch(row[0].text) for row in rows[:2])


def _is_label(cell: Cell) -> bool:
    return cell.is_header or cell.text.endswith(":")


def _is_value(text: str) -> bool:
    """Whether a cell has a number, a code, a date or an address, which a header would not."""
    return bool(re.search(r"\d\d|@", text)) and not re.fullmatch(r"(?:\D*|Q\d )(?:(?:19|20)\d\d|FY ?\d\d)\D*", text)


def _kind(text: str) -> str:
    if is_amount(text) and text.count(" ") < 2:
        return "amount"
    return "figures" if re.search(r"[\d@]", text) else "words"


def _kinds(column: Sequence[Cell]) -> set[str]:
    return {_kind(cell.text) for cell in column if any(map(str.isalnum, cell.text))}


def _with_colons(row: list[Cell]) -> list[Cell]:
    return [
        cell._replace(text=cell.text.rstrip(":") + ":") if cell.text and not index % 2 else cell
        for index, cell in enumerate(row)
    ]


def _count_header_rows(rows: list[list[Cell]], expects_header: bool) -> int:
    if len(rows) < 2:
        return 0
    # If every row is marked, the marks say nothing.
    marked = [is_marked(row) and not all(map(is_marked, rows)) for row in rows]
    if not marked[0] and _has_no_header(rows, expects_header):
        return 0
    count = 1
    while count < min(_MAX_HEADER_ROWS, len(rows) - 1) and _goes_on(rows[count - 1 : count + 2], marked[count]):
        count += 1
    return count


def _has_no_header(rows: list[list[Cell]], expects_header: bool) -> bool:
    first = rows[0]
    if len(first) == 2:  # Keys and their values.
        if all(cell.text.endswith(":") for cell in first):
            return False
        has_keys = all(row[0].is_header for row in rows[:3]) and not is_marked(first)
        if has_keys or first[0].text.endswith(":") or _has_amounts(first):
            return True
        return not expects_header and not _heads_pairs(rows)
    # Sizes and ages head columns too, but not beside a name that is like those below it.
    return _has_amounts(first) and bool(first[0].text) and _is_like(first, rows[1])


def _heads_pairs(rows: list[list[Cell]]) -> bool:
    """Whether anything shows the first of some unmarked pairs to be a header. Read as pairs, they say nothing false."""
    left, right = (cell.text for cell in rows[0])
    names, values = map(_kinds, zip(*rows[1:], strict=True))
    if not left or _NAMES_COLUMN.fullmatch(right) or left.split()[-1:] == right.split()[-1:] or "words" not in names:
        return True
    if len({row[0].text for row in rows}) < len(rows) or any(split_header(right)[1]):
        return True
    return (
        not _is_value(right)
        and not _are_fields(rows)
        and len(values) == 1
        and (values == {"amount"} or len(rows) > _LONGEST_FORM)
    )


def _goes_on(rows: list[list[Cell]], has_marks: bool) -> bool:
    """Whether the second of three rows is more of the header that the first is part of."""
    above, row, below = rows
    if len(distinct(row)) < 2:
        return False
    divides = any(
        left is right and left.text and row[column] is not row[column + 1]
        for column, (left, right) in enumerate(pairwise(above))
    )
    if _has_amounts(row):
        return has_marks and divides
    fills_gaps = not all(cell.text for cell in above[1:]) or not row[0].text or row[0] is above[0]
    return has_marks or divides or (fills_gaps and _has_amounts(below))


def is_marked(row: Sequence[Cell]) -> bool:
    """Whether each cell that holds something is marked as a header."""
    return all(cell.is_header for cell in distinct(row))


def _has_amounts(row: list[Cell]) -> bool:
    return any(is_amount(cell.text) for cell in row[1:])


def _is_like(row: list[Cell], other: list[Cell]) -> bool:
    return [is_amount(cell.text) for cell in row] == [is_amount(cell.text) for cell in other]
