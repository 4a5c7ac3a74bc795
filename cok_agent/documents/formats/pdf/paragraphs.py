"""A PDF's runs and tables as paragraphs and headings, whole across lines, columns and pages."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, takewhile
from statistics import median

from langchain_core.documents import Document

from cok_agent.documents.formats.markdown import fenced, join_blocks, write_table
from cok_agent.documents.formats.pdf.pages import (
    FIXED_PITCH,
    SAME_LINE,
    SMALL_TYPE,
    SOFT_HYPHEN,
    Page,
    Run,
    Style,
    Table,
    join_lines,
)
from cok_agent.language.sentences import split_sentences
from cok_agent.statements.grids import Cell, is_amount

_ITEM = re.compile(
    r"[•◦▪■●○☐☒*–-] |\d{1,2}[.)] [^a-z]|\(\w{1,2}\) [A-Z]|\d{1,2}(?:\.\d{1,2})+\.? [A-Z]|[A-Z][\w ]{1,25}: "
)
_ENDED = re.compile(r"""[.!?:]["'”’)]*[⁰¹²³⁴-⁹]*$""")

_HEADING_LINES, _HEADING_WORDS = 3, 16
_SHORT_LINE, _SHORT_BLOCK = 20, 40  # Characters.
_SAME_TYPE, _LINED_UP = 0.3, 3  # Points.
_PARAGRAPH_GAP = 1.25  # Times the spacing of the lines.

# These are in ems.
_USUAL_SPACING = 1.5
_INDENT = 0.8
_OTHER_TYPE = 0.12
_CAPTION_TYPE, _HEADING_TYPE, _TITLE_TYPE = 0.85, 1.12, 1.5


@dataclass
class _Block:
    text: str
    lines: list[Run] = field(default_factory=list)
    """None for a table or code."""
    level: int = 0


def write_pages(pages: list[Page]) -> list[Document]:
    weights: Counter[tuple[float, Style]] = Counter()
    for run in (run for page in pages for run in page.runs):
        weights[round(run.size * 2) / 2, run.style] += len(run.text)
    size, style = max(weights, key=weights.__getitem__, default=(10.0, "plain"))
    _repeat_headers(pages)
    blocks = [list(_blocks(page, size, style)) for page in pages]
    for before, after in pairwise(blocks):
        _finish_sentence(before, after)
    documents, headings = [], dict[int, str]()
    for page, own in zip(pages, blocks, strict=True):
        own.append(_Block("\n".join(run.text for run in page.asides)))
        text = join_blocks(f"{'#' * block.level} {block.text}" if block.level else block.text for block in own)
        above = {"opens_under": [[level, text] for level, text in headings.items()]} if headings else {}
        documents.append(Document(text.replace(SOFT_HYPHEN, "-"), metadata={"page": page.number, **above}))
        for block in (block for block in own if block.level):
            headings = {level: text for level, text in headings.items() if level < block.level}
            headings[block.level] = block.text
    return documents


def _repeat_headers(pages: list[Page]) -> None:
    """Give a table that goes on from the page before that one's header."""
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
            and not _is_marked(table.rows[0])
        ):
            table.rows.insert(0, [Cell(run.text, is_header=True) for run in last_line])  # Left alone by the break.
            before.runs = [run for run in before.runs if run not in last_line]


def _goes_on(earlier: Table, table: Table, ends_page: bool) -> bool:
    first = table.rows[0]
    if len(earlier.columns) != len(table.columns) or first == earlier.rows[0]:
        return False
    return _has_amounts(first) or (
        ends_page and not _is_marked(first) and _is_lined_up([left for left, _ in earlier.columns], table)
    )


def _is_lined_up(lefts: list[float], table: Table) -> bool:
    """Whether the table's columns start at these places. Facing pages have different margins."""
    shifts = [left - start for left, (start, _) in zip(lefts, table.columns, strict=False)]
    return len(lefts) == len(table.columns) and max(shifts) - min(shifts) < _LINED_UP


def _header(rows: list[list[Cell]]) -> list[list[Cell]]:
    count = next((index for index, row in enumerate(rows[:5]) if _has_amounts(row)), 1)
    return list(takewhile(_is_marked, rows[:4])) if _is_marked(rows[0]) and count == 1 else rows[:count]


def _is_marked(row: list[Cell]) -> bool:
    return all(cell.is_header for cell in row if cell.text)


def _has_amounts(row: list[Cell]) -> bool:
    return any(is_amount(cell.text) for cell in row)


def _blocks(page: Page, size: float, style: Style) -> Iterator[_Block]:
    """`size` and `style` are those of the document's body."""
    tables = {run: index for index, table in enumerate(page.tables) for run in table.runs}
    waiting: dict[int, Table] = dict(enumerate(page.tables))
    for index, runs in groupby(_in_order(page, tables, size), tables.get):
        if index is None:
            for is_code, lines in groupby(
                _whole_lines(list(runs)), lambda line: line.style == "code" != style and line.text[0] != "•"
            ):
                found = list(lines)
                yield from _code(found) if is_code else _paragraphs(found, size, style)
        elif table := waiting.pop(index, None):
            yield _Block(write_table(table.rows))


def _in_order(page: Page, tables: dict[Run, int], size: float) -> list[Run]:
    """Footnotes that are drawn first go last, and a title that is drawn after its table goes before it."""
    if page.runs and page.runs[0] in tables:
        top = min(run.y for run in page.tables[tables[page.runs[0]]].runs)
        return sorted(page.runs, key=lambda run: run.y >= top)
    notes = list(takewhile(lambda run: run.size < SMALL_TYPE * size and 2 * run.y > page.top + page.bottom, page.runs))
    return [*page.runs[len(notes) :], *notes]


def _whole_lines(runs: list[Run]) -> list[Run]:
    lines: list[Run] = []
    for run in runs:
        if lines and abs(run.y - lines[-1].y) < SAME_LINE * run.size and run.left > lines[-1].left:
            style = run.style if run.style == lines[-1].style else "mixed"
            lines[-1] = replace(lines[-1], text=f"{lines[-1].text} {run.text}", right=run.right, style=style)
        else:
            lines.append(run)
    return lines


def _code(lines: list[Run]) -> Iterator[_Block]:
    margin = min(line.left for line in lines)
    indents = (min(80, round((line.left - margin) / (FIXED_PITCH * line.size))) for line in lines)
    yield _Block(fenced("\n".join(" " * indent + line.text for indent, line in zip(indents, lines, strict=True))))


def _paragraphs(lines: list[Run], size: float, style: Style) -> Iterator[_Block]:
    steps = [(below.y - above.y) / above.size for above, below in pairwise(lines) if above.is_above(below)]
    spacing = median(steps) if len(steps) > 3 else _USUAL_SPACING
    blocks: list[_Block] = []
    for index, line in enumerate(lines):
        above = lines[index - 1]
        text = re.sub(r"^[•◦▪■●○] ", "- ", line.text)
        if not blocks or _starts_paragraph(above, line, spacing, style):
            blocks.append(_Block(text, [line]))
            continue
        column = [
            other for other in lines[max(0, index - 6) : index + 5] if abs(other.left - above.left) < 3 * line.size
        ]
        is_wrapped = _is_wrapped(above, line, max(other.right for other in column))
        blocks[-1].text = join_lines(blocks[-1].text, text) if is_wrapped else f"{blocks[-1].text}\n{text}"
        blocks[-1].lines.append(line)
    for block in blocks:
        block.level = _heading_level(block, size, style)
        block.text = block.text.replace("\n", " ") if block.level else block.text
        yield block


def _starts_paragraph(above: Run, line: Run, spacing: float, style: Style) -> bool:
    if abs(above.size - line.size) > _OTHER_TYPE * line.size and not line.text[0].islower():
        return True
    if line.y < above.y:  # The top of the next column.
        return bool(_ENDED.search(above.text)) or line.left < above.left or not _reads_on(above, line)
    if not above.is_above(line) or line.y - above.y > _PARAGRAPH_GAP * spacing * above.size:
        return True
    if above.style != line.style and not line.text[0].islower():
        starts = line.style in ("bold", "italic") and line.style != style and _ENDED.search(above.text)
        return bool(
            starts
            or (above.style == "bold" != style)
            or (above.style == "italic" and above.right < line.right - 3 * line.size)
        )
    return line.left - above.left > _INDENT * line.size and bool(_ENDED.search(above.text))


def _reads_on(above: Run, line: Run) -> bool:
    return (
        line.text[0].islower()
        or above.text.endswith((SOFT_HYPHEN, "-", ","))
        or (above.text.count(" ") > 3 and line.style != "bold" and line.text.count(" ") > 2)
    )


def _is_wrapped(above: Run, line: Run, edge: float) -> bool:
    """Whether only the column's width broke a line."""
    if line.text[0].islower() or above.text.endswith(SOFT_HYPHEN):
        return True
    if _ITEM.match(line.text) or (_is_row(above.text) and _is_row(line.text) and above.text[-1].isdigit()):
        return False
    first_word = (line.right - line.left) * (len(line.text.partition(" ")[0]) + 2) / len(line.text)
    return line.y < above.y or (len(above.text) > _SHORT_LINE and above.right + first_word > edge - 2 * line.size)


def _is_row(line: str) -> bool:
    """Whether a line is likely a table's. Joined, two rows would lend each other their figures."""
    words = line.split()
    return 4 * sum(any(map(str.isdigit, word)) for word in words) >= len(words)


def _heading_level(block: _Block, size: float, style: Style) -> int:
    text, first = block.text, block.lines[0]
    if (
        len(block.lines) > _HEADING_LINES
        or len(text.split()) > _HEADING_WORDS
        or text[0].islower()
        or text.startswith("- ")
        or text.endswith((".", ",", ";"))
    ):
        return 0
    if not re.search(r"[^\W\d]{2}", text):
        return 0
    if first.size > _HEADING_TYPE * size:
        return 1 if first.size > _TITLE_TYPE * size else 2
    is_marked = all(line.style in ("bold", "italic") and line.style != style for line in block.lines)
    return 3 if is_marked and first.size > _CAPTION_TYPE * size else 0


def _finish_sentence(before: list[_Block], after: list[_Block]) -> None:
    """Move the end of a sentence to the page on which it starts, past any footnotes or captions there."""
    if not after or not after[0].lines or after[0].level:
        return
    rest = after[0]
    prose = (block for block in reversed(before) if block.lines)
    alike = (block for block in prose if abs(block.lines[-1].size - rest.lines[0].size) < _SAME_TYPE)
    cut = next(alike, None)
    if (
        cut
        and not cut.level
        and not _ENDED.search(cut.text)
        and len(cut.text) > _SHORT_BLOCK
        and _reads_on(cut.lines[-1], rest.lines[0])
    ):
        end = split_sentences(rest.text)[0][1]
        cut.text, rest.text = join_lines(cut.text, rest.text[:end]), rest.text[end:].strip()
