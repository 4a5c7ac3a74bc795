"""Tables as terminals draw them: in boxes, or lined up with spaces."""

import re
from itertools import pairwise

from cok_agent.statements.grids import Cell
from cok_agent.statements.markup import clean

_LINE = re.compile(r"[^\n]++\n?")
_RULE = re.compile(r"[ \t]*+[-=+|:─-╿][-=+|: ─-╿]{2,}+\s*")
_BOXED = re.compile(r"[|│┃]([^|│┃\n]*+)(?=[|│┃])")
_SPACED = re.compile(r"(\S++(?: \S++)*+)")
_MAX_WORDS = 8


def find_drawn(text: str, position: int, end: int) -> tuple[list[list[Cell]], int]:
    """The rows of a table that starts at `position`, and its end. There are none if the lines are prose."""
    rows: list[list[Cell]] = []
    margins, is_ruled, is_boxed = [], False, False
    while line := _LINE.match(text, position, end):
        if _RULE.fullmatch(line[0]):
            if is_ruled and not rows:
                break
            is_ruled = True
        else:
            is_boxed = is_boxed if rows else line[0].lstrip().startswith(("|", "│", "┃"))
            if not (is_boxed or "  " in line[0].strip()):
                break
            row = [
                Cell(clean(cell[1]), *cell.span(1))
                for cell in (_BOXED if is_boxed else _SPACED).finditer(text, *line.span())
            ]
            margins.append([(cell.start - position, cell.end - position) for cell in row])
            if len(row) < 2 or (rows and len(row) != len(rows[0])) or not (is_boxed or _is_lined_up(row, margins[-2:])):
                break
            rows.append(row)
        position = line.end()
    return (rows if len(rows) > (1 if is_ruled or is_boxed else 2) else []), position


def _is_lined_up(row: list[Cell], margins: list[list[tuple[int, int]]]) -> bool:
    """Whether each cell starts or ends where the one above it does, and the row is no item of a list."""
    if re.fullmatch(r"[-*•]|\(?\w{1,3}[.)]|.*:", row[0].text) or any(cell.text.count(" ") > _MAX_WORDS for cell in row):
        return False
    return all(
        a == c or b == d for above, below in pairwise(margins) for (a, b), (c, d) in zip(above, below, strict=True)
    )
