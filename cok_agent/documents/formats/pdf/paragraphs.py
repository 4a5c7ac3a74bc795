"""A PDF's runs and tables as paragraphs and headings, whole across lines, columns and pages."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby, pairwise, takewhile
from statistics import median

from langchain_core.documents import Document

from cok_agent.documents.formats.markdown import fenced, join_blocks, write_table
from cok_agent.documents.formats.pdf.continued import repeat_headers
from cok_agent.documents.formats.pdf.pages import (
    FIXED_PITCH,
    SAME_LINE,
    SMALL_TYPE,
    SOFT_HYPHEN,
    Page,
    PdfTable,
    Run,
    Style,
    join_lines,
)
from cok_agent.language.sentences import split_sentences

_ITEM = re.compile(
    r"[•◦▪■●○☐☒*–-] |\d{1,2}[.)] [^a-z]|\(\w{1,2}\) [A-Z]|\d{1,2}(?:\.\d{1,2})+\.? [A-Z]|[A-Z][\w ]{1,25}: "
)
_ENDED = re.compile(r"""[.!?:]["'”’)]*[⁰¹²³⁴-⁹]*$""")

_HEADING_LINES, _HEADING_WORDS = 3, 16
_SHORT_LINE, _SHORT_BLOCK = 20, 40  # Characters.
_SAME_TYPE = 0.3  # Points.
_PARAGRAPH_GAP = 1.25  # Times the spacing of the lines.
_FEW_STEPS = 3  # From line to line: too few to tell the spacing from.
_FULL_LINE, _NEXT_FULL_LINE = 5, 4  # The fewest words of two lines that read as running text.
_FIGURES_IN_ROW = 0.25  # The least share of a row's words that have digits.

# These are in ems.
_USUAL_SPACING = 1.5
_INDENT = 0.8
_SAME_COLUMN, _RAGGED, _ENDS_SHORT = 3, 2, 3  # How far lines' starts may differ, and their ends.
_OTHER_TYPE = 0.12
_CAPTION_TYPE, _HEADING_TYPE, _TITLE_TYPE = 0.85, 1.12, 1.5


@dataclass
class _Block:
    text: str
    lines: list[Run] = field(default_factory=list)
    """Empty for a table or code."""
    level: int = 0


def write_pages(pages: list[Page]) -> list[Document]:
    size, style = _body_type(pages)
    repeat_headers(pages)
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


def _body_type(pages: list[Page]) -> tuple[float, Style]:
    """The size, to half a point, and the style that most of the text has."""
    weights: Counter[tuple[float, Style]] = Counter()
    for page in pages:
        for run in page.runs:
            weights[round(run.size * 2) / 2, run.style] += len(run.text)
    return max(weights, key=weights.__getitem__, default=(10.0, "plain"))


def _blocks(page: Page, size: float, style: Style) -> Iterator[_Block]:
    """`size` and `style` are those of the document's body."""
    tables = {run: index for index, table in enumerate(page.tables) for run in table.runs}
    waiting: dict[int, PdfTable] = dict(enumerate(page.tables))
    for index, runs in groupby(_in_order(page, tables, size), tables.get):
        if index is None:
            for is_code, lines in groupby(_whole_lines(list(runs)), lambda line: _is_code(line, style)):
                if is_code:
                    yield _code(list(lines))
                else:
                    yield from _paragraphs(list(lines), size, style)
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


def _is_code(line: Run, body: Style) -> bool:
    return line.style == "code" and body != "code" and line.text[0] != "•"


def _code(lines: list[Run]) -> _Block:
    margin = min(line.left for line in lines)
    indents = (min(80, round((line.left - margin) / (FIXED_PITCH * line.size))) for line in lines)
    return _Block(fenced("\n".join(" " * indent + line.text for indent, line in zip(indents, lines, strict=True))))


def _paragraphs(lines: list[Run], size: float, style: Style) -> Iterator[_Block]:
    steps = [(below.y - above.y) / above.size for above, below in pairwise(lines) if above.is_above(below)]
    spacing = median(steps) if len(steps) > _FEW_STEPS else _USUAL_SPACING
    blocks: list[_Block] = []
    for index, line in enumerate(lines):
        above = lines[index - 1]
        text = re.sub(r"^[•◦▪■●○] ", "- ", line.text)
        if not blocks or _starts_paragraph(above, line, spacing, style):
            blocks.append(_Block(text, [line]))
            continue
        near = lines[max(0, index - 6) : index + 5]
        column = [other for other in near if abs(other.left - above.left) < _SAME_COLUMN * line.size]
        is_wrapped = _is_wrapped(above, line, max(other.right for other in column))
        blocks[-1].text = join_lines(blocks[-1].text, text) if is_wrapped else f"{blocks[-1].text}\n{text}"
        blocks[-1].lines.append(line)
    for block in blocks:
        block.level = _heading_level(block, size, style)
        if block.level:
            block.text = block.text.replace("\n", " ")
        yield block


def _starts_paragraph(above: Run, line: Run, spacing: float, style: Style) -> bool:
    if abs(above.size - line.size) > _OTHER_TYPE * line.size and not line.text[0].islower():
        return True
    if line.y < above.y:  # The top of the next column.
        return bool(_ENDED.search(above.text)) or line.left < above.left or not _reads_on(above, line)
    if not above.is_above(line) or line.y - above.y > _PARAGRAPH_GAP * spacing * above.size:
        return True
    if above.style != line.style and not line.text[0].islower():
        opens_marked = _is_marked(line, style) and bool(_ENDED.search(above.text))
        follows_bold = above.style == "bold" and style != "bold"
        follows_short_italic = above.style == "italic" and above.right < line.right - _ENDS_SHORT * line.size
        return opens_marked or follows_bold or follows_short_italic
    return line.left - above.left > _INDENT * line.size and bool(_ENDED.search(above.text))


def _is_marked(line: Run, body: Style) -> bool:
    return line.style in ("bold", "italic") and line.style != body


def _reads_on(above: Run, line: Run) -> bool:
    are_full = len(above.text.split(" ")) >= _FULL_LINE and len(line.text.split(" ")) >= _NEXT_FULL_LINE
    is_broken = line.text[0].islower() or above.text.endswith((SOFT_HYPHEN, "-", ","))
    return is_broken or (are_full and line.style != "bold")


def _is_wrapped(above: Run, line: Run, edge: float) -> bool:
    """Whether only the column's width broke a line."""
    if line.text[0].islower() or above.text.endswith(SOFT_HYPHEN):
        return True
    if _ITEM.match(line.text) or (_is_row(above.text) and _is_row(line.text) and above.text[-1].isdigit()):
        return False
    first_word = (line.right - line.left) * (len(line.text.partition(" ")[0]) + 2) / len(line.text)
    return line.y < above.y or (len(above.text) > _SHORT_LINE and above.right + first_word > edge - _RAGGED * line.size)


def _is_row(line: str) -> bool:
    """Whether a line is likely a table's. Joined, two rows would lend each other their figures."""
    words = line.split()
    return sum(any(map(str.isdigit, word)) for word in words) >= _FIGURES_IN_ROW * len(words)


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
    is_marked = all(_is_marked(line, style) for line in block.lines)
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
