"""The Markdown that readers write."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from langchain_core.documents import Document

from cok_agent.statements.grids import Cell, Grid, arrange, distinct, is_amount
from cok_agent.statements.markup import FENCE

LOWEST_HEADING = 6
_RAISED = str.maketrans("0123456789+-−", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻")
_LONGEST_ADDRESS = 8  # Lines.
_MOST_LISTED = 10


class Reading(NamedTuple):
    documents: list[Document]
    warning: str | None = None
    """Says what was left out."""


def as_document(text: str, title: str | None = None, **metadata: Any) -> Document:
    """With no title given, an opening heading is the title, unless it only opens the first of several sections."""
    if not title and (heading := re.match(r"\s*# +(.+)", text)):
        own, next_section, _ = FENCE.sub("code", text[heading.end() :]).partition("\n# ")
        title = None if next_section and own.strip() else heading[1].strip("# ")
    return Document(text, metadata={"title": title, **metadata} if title else metadata)


def raised(text: str) -> str:
    """Superscript, so that a power or a footnote's number never joins the digits before it."""
    if re.fullmatch(r"(?!,\d\d$)[\d+−,\s-]+", text):
        return text.translate(_RAISED).replace(",", "")
    return text if re.fullmatch(r"\W*|[.,]\d\d|st|nd|rd|th|TM|\[.*\]", text.strip()) else f"^{text}"


def fenced(code: str, language: str = "") -> str:
    fence = "`" * max([3, *(len(ticks) + 1 for ticks in re.findall("`{3,}", code))])
    return f"{fence}{language}\n{code}\n{fence}"


def join_blocks(blocks: Iterable[str]) -> str:
    """Paragraphs with blank lines between them, and the items of a list without."""
    parts, was_item = [], False
    for block in filter(str.strip, blocks):
        is_item = bool(re.match(r" *(?:[-☐☒]|\d+\.) ", block))
        parts += ["\n" if is_item and was_item else "\n\n", block]
        was_item = is_item
    return "".join(parts[1:])


def write_table(rows: Sequence[Sequence[Cell]], *, expects_header: bool = False) -> str:
    """Rows of one length as a table with one header."""
    return "\n".join(line for line, _ in table_lines(arrange(rows, expects_header=expects_header)))


def table_lines(grid: Grid) -> list[tuple[str, int | None]]:
    """Each line, and the place of the row that it shows. A single row or column is written as text."""
    lines: list[tuple[str, int | None]] = [(line, None) for caption in grid.captions for line in (caption, "")]
    if len(grid.header) == 1 or (len(grid.rows) == 1 and not any(grid.header)):
        if grid.header[0]:
            lines.append((grid.header[0], None))
        return lines + [(" | ".join(cell.text for cell in distinct(row)), place) for place, row in grid.rows.items()]
    if _are_lists(grid):
        columns = zip(grid.header, *([cell.text for cell in row] for row in grid.rows.values()), strict=True)
        return lines + [(f"{name} {', '.join(filter(None, items))}", min(grid.rows)) for name, *items in columns]
    if grid.rows:
        lines += [(_row(grid.header), None), (_row(["---"] * len(grid.header)), None)]
    return lines + [(_row(cell.text for cell in row), place) for place, row in grid.rows.items()]


def _are_lists(grid: Grid) -> bool:
    """Whether each column is read down by itself, as the addresses under "Bill to:" and "Ship to:" are."""
    if not 0 < len(grid.rows) <= _LONGEST_ADDRESS or not all(name.endswith(":") for name in grid.header):
        return False
    return not any(all(is_amount(cell.text) for cell in column) for column in zip(*grid.rows.values(), strict=True))


def _row(texts: Iterable[str]) -> str:
    return "| " + " | ".join(text.replace("|", r"\|") for text in texts) + " |"


def listed(names: Sequence[object]) -> str:
    """The first few of some names, for a warning."""
    return ", ".join(map(str, names[:_MOST_LISTED])) + (" and more" if len(names) > _MOST_LISTED else "")
