"""Tables on a page, from how their text lines up and from any rules between it."""

import math
import re
from bisect import bisect
from dataclasses import replace
from functools import reduce
from itertools import pairwise

from cok_agent.documents.formats.pdf.pages import FIXED_PITCH, NEXT_LINE, SOFT_HYPHEN, Page, PdfTable, Run, join_lines
from cok_agent.documents.formats.pdf.regions import MAX_COLUMNS, Line, find_regions, is_prose, is_underlined
from cok_agent.statements.grids import EMPTY, Cell, is_amount

Column = tuple[float, float]
Row = dict[range, list[Run]]
"""The runs of each cell, by the columns that it covers."""

_OUTER_RULE = 20  # Points from a table's text to its frame, at most.
_FEW_LINES = 4  # Too few to show that a gap is a stray one.
_MOSTLY = 2 / 3

# These are in ems.
_PITCH_SLACK = 0.01
_STAGGERED = 0.9  # Lines that are closer belong to cells that are centred beside each other.


def find_tables(page: Page) -> list[PdfTable]:
    tables = []
    for lines in list(find_regions(page)):
        columns = _columns(lines)
        while lines and len(lines[-1]) == 1 and not _is_wrapped(lines[-1][0], lines[-2], columns):
            lines.pop()
        runs = [run for line in lines for run in line]
        if len(columns) < 2:
            continue
        fullest = max(lines, key=len)
        is_ruled = any(_is_divided(page, *pair) for pair in pairwise(fullest))
        if is_ruled or not all(is_prose([run for run in runs if run.overlaps(*column)]) for column in columns):
            tables.append(PdfTable(runs, _rows(page, lines, columns, is_ruled), columns))
        else:  # Columns of prose that were drawn a line of each at a time.
            first, members = min(map(page.runs.index, runs)), set(runs)
            page.runs = [run for run in page.runs if run not in members]
            page.runs[first:first] = sorted(runs, key=lambda run: (_place(run, columns), run.y))
    return tables


def _columns(lines: list[Line]) -> list[Column]:
    """Those of the fullest line, widened and added to by the runs that span no two of them."""
    columns: list[Column] = []
    fullest = max(map(len, lines))
    for line in sorted(lines, key=lambda line: (-len(line), -line[0].y)):
        if 2 * len(line) <= fullest:
            break
        for run in line:
            hits = _overlapped(run, columns)
            if len(hits) == 1:
                left, right = columns[hits[0]]
                columns[hits[0]] = min(left, run.left), max(right, run.right)
            elif not hits and len(columns) < MAX_COLUMNS:
                columns = sorted([*columns, (run.left, run.right)])
    # A header set to the left and its numbers set to the right are one column.
    users = [{index for index, line in enumerate(lines) for run in line if run.overlaps(*column)} for column in columns]
    for index in range(len(columns) - 1, 0, -1):
        if not users[index] & users[index - 1] or _is_stray_gap(lines, columns[index - 1][1], columns[index][0]):
            columns[index - 1 : index + 1] = [(columns[index - 1][0], columns[index][1])]
            users[index - 1] |= users.pop(index)
    return columns


def _is_stray_gap(lines: list[Line], left: float, right: float) -> bool:
    """Whether the gap between two columns is just a wide space in one cell, which most rows write across."""
    crosses = [any(run.left < left and right < run.right for run in line) for line in lines]
    return len(lines) > _FEW_LINES and sum(crosses) / len(lines) > _MOSTLY


def _overlapped(run: Run, columns: list[Column]) -> list[int]:
    return [index for index, column in enumerate(columns) if run.overlaps(*column)]


def _place(run: Run, columns: list[Column]) -> int:
    return max(range(len(columns)), key=lambda i: min(run.right, columns[i][1]) - max(run.left, columns[i][0]))


def _parts(run: Run, columns: list[Column]) -> list[Run]:
    """In type of fixed width, a cell that fills its column is one space from the next."""
    pitch = (run.right - run.left) / len(run.text)
    if abs(pitch - FIXED_PITCH * run.size) >= _PITCH_SLACK * run.size:
        return [run]
    for left, _ in columns:
        cut = round((left - run.left) / pitch)
        if 1 < cut < len(run.text) and run.text[cut - 1] == " ":
            rest = replace(run, text=run.text[cut:], left=left)
            return [replace(run, text=run.text[: cut - 1], right=left - pitch), *_parts(rest, columns)]
    return [run]


def _is_wrapped(run: Run, above: Line, columns: list[Column]) -> bool:
    goes_on = _place(run, columns) > 0 or run.text[0].islower()
    return goes_on and run.y - above[0].y < NEXT_LINE * run.size


def _is_divided(page: Page, first: Run, second: Run) -> bool:
    return bool(page.rules_between(first.right - 1, second.left + 1, first.y - first.size / 3))


def _span(page: Page, run: Run, line: Line, columns: list[Column], is_ruled: bool, is_top: bool) -> range:
    """The columns that a run stands for."""
    middles = [(left + right) / 2 for left, right in columns]
    if is_ruled and len(line) < len(columns):
        rules = page.rules_between(columns[0][0] - _OUTER_RULE, columns[-1][1] + _OUTER_RULE, run.y - run.size / 3)
        index = bisect(rules, run.middle)
        bounds = [-math.inf, *rules, math.inf][index : index + 2]
        span = range(bisect(middles, bounds[0]), bisect(middles, bounds[1]))
        if rules and span and sum(bounds[0] < other.middle < bounds[1] for other in line) == 1:
            return span
    labels = [other for other in line if other.left > columns[0][1]]
    if is_top and run in labels and 1 < len(labels) < len(columns) - 1 and (len(columns) - 1) % len(labels) == 0:
        share = (len(columns) - 1) // len(labels)
        spans = [range(1 + share * index, 1 + share * (index + 1)) for index in range(len(labels))]
        if all(_place(label, columns) in span for label, span in zip(labels, spans, strict=True)):
            return spans[labels.index(run)]
    hits = _overlapped(run, columns)
    place = _place(run, columns)
    return range(hits[0], hits[-1] + 1) if is_top and hits and hits[0] else range(place, place + 1)


def _rows(page: Page, lines: list[Line], columns: list[Column], is_ruled: bool) -> list[list[Cell]]:
    underlined = [False, *(is_underlined(page, *pair) for pair in pairwise(lines))]
    is_grid = sum(underlined) > (0 if is_ruled else 2)
    rows: list[Row] = []
    for number, line in enumerate(lines):
        cells: Row = {}
        is_top = number == 0
        parts = line if is_top else [part for run in line for part in _parts(run, columns)]
        for run in parts:
            cells.setdefault(_span(page, run, line, columns, is_ruled, is_top), []).append(run)
        step = (line[0].y - lines[number - 1][0].y) / line[0].size
        is_close = not is_top and step < NEXT_LINE and not underlined[number]
        if is_close and _goes_on(rows[-1], cells, is_grid, is_staggered=step < _STAGGERED):
            for span, runs in cells.items():
                rows[-1].setdefault(span, []).extend(runs)
        else:
            rows.append(cells)
    grid = [_cells(row, len(columns)) for row in rows]
    if underlined[1:].count(True) == 1 and len(grid) > 1 and underlined[1]:  # The only rule is under the header.
        marked = {id(cell): cell._replace(is_header=True) for cell in grid[0]}
        grid[0] = [marked[id(cell)] for cell in grid[0]]
    if is_ruled:
        _fill_merged(page, grid, rows, columns)
    return grid


def _goes_on(row: Row, line: Row, is_grid: bool, is_staggered: bool) -> bool:
    """Whether a line holds more of the cells of the row above it."""
    if any(span != other and set(span) & set(other) for span in line for other in row):
        return False
    shared = [(row[span][-1].text, line[span][0].text) for span in line if span in row]
    if any(is_amount(above) and is_amount(below) for above, below in shared):
        return False
    first = next((runs[0].text for span, runs in line.items() if span.start == 0), "")
    is_shorter = len(line) < len(row)
    is_cut = any(above.endswith((SOFT_HYPHEN, ",")) for above, _ in shared) or (first[:1].islower() and is_shorter)
    if is_staggered or not first or is_cut:
        return True
    return is_grid and not _has_amounts(line) and (is_shorter or not _has_amounts(row))


def _has_amounts(row: Row) -> bool:
    return any(is_amount(runs[0].text) for runs in row.values())


def _cells(row: Row, width: int) -> list[Cell]:
    cells = [EMPTY] * width
    for span, runs in row.items():
        text = reduce(join_lines, (re.sub(r" ?(?:\. ?){2,}$", "", run.text) for run in runs)).replace(SOFT_HYPHEN, "-")
        cell = Cell(text.strip(), columns=len(span), is_header=all(run.style == "bold" for run in runs))
        cells[span.start : span.stop] = [cell] * len(span)
    return cells


def _fill_merged(page: Page, grid: list[list[Cell]], rows: list[Row], columns: list[Column]) -> None:
    """Where the rule between two rows leaves out a column, one cell covers both."""
    heights = [[run.y for runs in row.values() for run in runs] for row in rows]
    pairs = []
    for number, (above, below) in enumerate(pairwise(heights)):
        rules = page.across[bisect(page.across, (max(above),)) : bisect(page.across, (min(below),))]
        crossed = [any(rule.start < (left + right) / 2 < rule.end for rule in rules) for left, right in columns]
        pairs += [(number, column) for column, is_crossed in enumerate(crossed) if any(crossed) and not is_crossed]
    for number, column in [*pairs, *reversed(pairs)]:
        cells = [grid[number][column], grid[number + 1][column]]
        if sum(bool(cell.text) for cell in cells) == 1:
            grid[number][column] = grid[number + 1][column] = max(cells, key=lambda cell: cell.text)
