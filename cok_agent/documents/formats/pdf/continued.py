"""Tables that go on over a page break."""

from itertools import pairwise, takewhile

from cok_agent.documents.formats.pdf.pages import Page, PdfTable
from cok_agent.statements.grids import Cell, is_amount, is_marked

_LINED_UP = 3  # Points.


def repeat_headers(pages: list[Page]) -> None:
    """Where a table goes on from the page before, give it the header that it has there."""
    for before, after in pairwise(pages):
        if not (before.runs and after.tables and after.runs[0] in after.tables[0].runs):
            continue
        table, bottom = after.tables[0], max(run.y for run in before.runs)
        last_line = [run for run in before.runs if bottom - run.y < run.size / 2]
        if before.tables and _goes_on(before.tables[-1], table, last_line[0] in before.tables[-1].runs):
            table.rows[:0] = _header(before.tables[-1].rows)
        elif (
            _is_lined_up([run.left for run in last_line], table)
            and not any(last_line[0] in one.runs for one in before.tables)
            and not is_marked(table.rows[0])
        ):
            table.rows.insert(0, [Cell(run.text, is_header=True) for run in last_line])  # Left alone by the break.
            before.runs = [run for run in before.runs if run not in last_line]


def _goes_on(earlier: PdfTable, table: PdfTable, ends_page: bool) -> bool:
    first = table.rows[0]
    if len(earlier.columns) != len(table.columns) or first == earlier.rows[0]:
        return False
    return _has_amounts(first) or (
        ends_page and not is_marked(first) and _is_lined_up([left for left, _ in earlier.columns], table)
    )


def _is_lined_up(lefts: list[float], table: PdfTable) -> bool:
    """Whether the table's columns start at these places. Facing pages have different margins."""
    shifts = [left - start for left, (start, _) in zip(lefts, table.columns, strict=False)]
    return len(lefts) == len(table.columns) and max(shifts) - min(shifts) < _LINED_UP


def _header(rows: list[list[Cell]]) -> list[list[Cell]]:
    count = next((index for index, row in enumerate(rows[:5]) if _has_amounts(row)), 1)
    return list(takewhile(is_marked, rows[:4])) if is_marked(rows[0]) and count == 1 else rows[:count]


def _has_amounts(row: list[Cell]) -> bool:
    return any(is_amount(cell.text) for cell in row)
