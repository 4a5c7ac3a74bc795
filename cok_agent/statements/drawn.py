"""Tables as terminals draw them: in boxes, or lined up with spaces."""

import re
from itertools import pairwise

from cok_agent.statements.grids import Cell
from cok_agent.statements.markup import clean

_LINE = re.compile(r"[^\n]++\n?")
_RULE = re.compile(r"[ \t]*+[-=+|:─-╿][-=+|: ─-╿]{2,}+\s*")
_BOXED = re.compile(r"[|│┃]([^|│┃\n]*+)(?=[|│┃])")
_SPACED = re.compile(r"(\S++(?: \S++)*+)")
_SEGMENTS = re.compile(r"^ *+[-=]{2,}+(?: ++[-=]{2,}+)++ *+\r?$", re.M)
_MAX_WORDS = 8
_WIDEST_RULE = 200
"""In spaces."""


def find_drawn(text: str, position: int, end: int) -> tuple[list[list[Cell]], int]:
    """The rows of a table that starts at `position`, and its end. There are none if the lines are prose."""
    rows, stop = _under_segments(text, position, end)
    return (rows, stop) if len(rows) > 1 else _lined_up(text, position, end)


def _under_segments(text: str, position: int, end: int) -> tuple[list[list[Cell]], int]:
    """A table whose columns are those of a broken rule, above or below its first line."""
    first = _LINE.match(text, position, end)
    rule = first and (_SEGMENTS.match(text, position, end) or _SEGMENTS.match(text, first.end(), end))
    rows: list[list[Cell]] = []
    if not rule or rule[0].count(" ") > _WIDEST_RULE:
        return rows, position
    starts = [0, *(segment.end() for segment in re.finditer(r"(?<=[-=]) +(?=[-=])", rule[0]))]
    is_rule = False
    while line := _LINE.match(text, position, end):
        width = len(line[0].rstrip())
        follows_rule, is_rule = is_rule, bool(_RULE.fullmatch(line[0]))
        if is_rule and not follows_rule:
            rows = _as_header(rows)
        elif is_rule or not width or any(line[0][start - 1 : start].strip() for start in starts[1:]):
            break
        else:
            places = pairwise(position + min(start, width) for start in [*starts, width])
            rows.append([Cell(clean(text[left:right]), left, right) for left, right in places])
        position = line.end()
    return rows, position


def _as_header(rows: list[list[Cell]]) -> list[list[Cell]]:
    """The rows above a rule. One alone is a header."""
    return [[cell._replace(is_header=True) for cell in rows[0]]] if len(rows) == 1 else rows


def _lined_up(text: str, position: int, end: int) -> tuple[list[list[Cell]], int]:
    rows: list[list[Cell]] = []
    margins, is_ruled, is_boxed = [], False, False
    while line := _LINE.match(text, position, end):
        if _RULE.fullmatch(line[0]):
            if is_ruled and not rows:
                break
            rows, is_ruled = _as_header(rows), True
        else:
            if not rows:
                is_boxed = line[0].lstrip().startswith(("|", "│", "┃"))
            if not (is_boxed or "  " in line[0].strip()):
                break
            cells = (_BOXED if is_boxed else _SPACED).finditer(text, *line.span())
            row = [Cell(clean(cell[1]), *cell.span(1)) for cell in cells]
            margins.append([(cell.start - position, cell.end - position) for cell in row])
            if len(row) < 2 or (rows and len(row) != len(rows[0])) or not (is_boxed or _is_lined_up(row, margins[-2:])):
                break
            rows.append(row)
        position = line.end()
    fewest = 2 if is_ruled or is_boxed else 3
    return (rows if len(rows) >= fewest else []), position


def _is_lined_up(row: list[Cell], margins: list[list[tuple[int, int]]]) -> bool:
    """Whether each cell starts or ends where the one above it does, and the row is no item of a list."""
    if re.fullmatch(r"[-*•]|\(?\w{1,3}[.)]|.*:", row[0].text) or any(cell.text.count(" ") > _MAX_WORDS for cell in row):
        return False
    return all(
        start == next_start or end == next_end
        for above, below in pairwise(margins)
        for (start, end), (next_start, next_end) in zip(above, below, strict=True)
    )
