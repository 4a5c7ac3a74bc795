"""The parts of a page that may be tables: close lines of several runs each, which are no columns of prose."""

from bisect import bisect
from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from cok_agent.documents.formats.pdf.pages import NEXT_LINE, SAME_LINE, Page, Run
from cok_agent.statements.grids import is_amount

Line = list[Run]

MAX_COLUMNS = 100

# Words to a line. The fewer the lines, the more words it takes to tell prose from cells.
_PROSE_WORDS, _LONE_LINE_WORDS, _SHORT_STACK_WORDS = 4.5, 6, 7
_SHORT_STACK, _TALL_STACK = 3, 7  # Lines.
_UNEVEN_STEP = 1.3  # Times the usual step between rows.
_RECENT_LINES = 12  # Those of a region that the next line is compared with.
_FLUSH = 2  # Points between the ends of justified lines.

# These are in ems.
_FARTHEST_ROW = 3.2
_CELL_PADDING, _STRETCHED_SPACE = 1.5, 3
_SAME_TYPE, _HEADER_TYPE = 1.03, 1.25


def find_regions(page: Page) -> Iterator[list[Line]]:
    is_typewritten = all(run.style == "code" for run in page.runs)
    for region in _regions(_lines(_outside_prose(page))):
        is_code = all(run.style == "code" for line in region for run in line)
        rows = [line for line in region if len(line) > 1]
        if len(rows) > 1 and (is_typewritten or not is_code or is_underlined(page, *region[:2])):
            yield region


def is_underlined(page: Page, above: Line, below: Line) -> bool:
    """Whether a rule runs between two lines, over the first run of the second."""
    rules = page.across[bisect(page.across, (above[0].y,)) : bisect(page.across, (below[0].y - below[0].size / 2,))]
    return any(rule.start < below[0].middle < rule.end for rule in rules)


def is_prose(runs: list[Run], words: float = _PROSE_WORDS) -> bool:
    """Whether the runs have this many words on average."""
    return sum(run.text.count(" ") + 1 for run in runs) >= words * len(runs)


def _outside_prose(page: Page) -> list[Run]:
    """Without the columns of prose, whose lines stand side by side as cells do."""
    stacks: list[list[Run]] = []
    for run in _outside_justified(page.runs):
        if stacks and stacks[-1][-1].is_above(run):
            stacks[-1].append(run)
        else:
            stacks.append([run])
    kept = []
    for index, stack in enumerate(stacks):
        if not _is_column_of_prose(page, stack):
            kept += stack
            continue
        # A table's last cell may stand right above the column, and its first cell right below.
        ends = [(stack[0], stacks[index - 1][-1]), (stack[-1], stacks[(index + 1) % len(stacks)][0])]
        kept += [
            run
            for run, other in ends
            if run is not other and abs(run.y - other.y) < run.size and not is_prose([run], _LONE_LINE_WORDS)
        ]
    return kept


def _is_column_of_prose(page: Page, stack: list[Run]) -> bool:
    if len(stack) >= _TALL_STACK:
        return is_prose(stack)
    inner = stack[len(stack) // 2]
    is_boxed = page.rules_between(inner.left - _CELL_PADDING * inner.size, inner.left, inner.y)
    return len(stack) >= _SHORT_STACK and is_prose(stack, _SHORT_STACK_WORDS) and not is_boxed


def _outside_justified(runs: list[Run]) -> Iterator[Run]:
    """Without the lines whose spaces were stretched until their words look like cells."""
    lines = [list(line) for _, line in groupby(runs, lambda run: round(run.y))]
    for index, line in enumerate(lines):
        beside = [one[0] for one in lines[max(0, index - 1) : index + 2] if len(one) == 1 and is_prose(one)]
        is_close = all(right.left - left.right < _STRETCHED_SPACE * left.size for left, right in pairwise(line))
        is_flush = any(
            abs(run.right - line[-1].right) < _FLUSH and abs(run.y - line[0].y) < NEXT_LINE * run.size for run in beside
        )
        if not (len(line) > 1 and is_close and is_flush):
            yield from line


def _lines(runs: list[Run]) -> list[Line]:
    lines: list[Line] = []
    for run in sorted(runs, key=lambda run: run.y):
        if lines and run.y - lines[-1][0].y < SAME_LINE * run.size:
            lines[-1].append(run)
        else:
            lines.append([run])
    return [sorted(line, key=lambda run: run.left) for line in lines if len(line) <= MAX_COLUMNS]


def _regions(lines: list[Line]) -> Iterator[list[Line]]:
    region: list[Line] = []
    for above, line in pairwise([[], *lines]):
        if region and not _belongs(line, region[-_RECENT_LINES:]):
            yield region
            region = []
        if len(line) > 1 and not region and len(above) == 1 and _opens_header(above[0], line):
            region.append(above)
        if len(line) > 1 or region:
            region.append(line)
    yield region


def _belongs(line: Line, region: list[Line]) -> bool:
    fullest, step = max(region, key=len), line[0].y - region[-1][0].y
    if step > _FARTHEST_ROW * min(line[0].size, region[-1][0].size):
        return False
    if len(line) == 1:
        return _fits_under(line[0], fullest) and line[0].size < _SAME_TYPE * max(run.size for run in fullest)
    rows = [one for one in region if len(one) > 1]
    steps = [below[0].y - above[0].y for above, below in pairwise(region)]
    follows_row = len(region[-1]) > 1 or region[-1][0].left > fullest[0].right  # Or the end of a wrapped cell.
    if len(rows) < 2 or (follows_row and step < _UNEVEN_STEP * median(steps)):
        return True
    # After a gap or a label, other columns or a new header start another table.
    is_aligned = all(_fits_under(run, fullest) for run in line) and all(_fits_under(run, line) for run in fullest)
    is_header = len(line) > 2 and _has_amounts(rows[-1]) and not _has_amounts(line) and step > NEXT_LINE * line[0].size
    return is_aligned and not (is_header and all(run.style == "bold" for run in line))


def _has_amounts(line: Line) -> bool:
    return any(is_amount(run.text) for run in line)


def _fits_under(run: Run, line: Line) -> bool:
    return sum(run.overlaps(other.left, other.right) for other in line) < 2


def _opens_header(run: Run, line: Line) -> bool:
    """Whether a run by itself is the first line of a header, over some of its columns."""
    is_near = line[0].y - run.y < 2 * run.size and run.size < _HEADER_TYPE * line[0].size
    return is_near and run.left > line[0].right and not is_prose([run], _LONE_LINE_WORDS)
