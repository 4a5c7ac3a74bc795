"""The rows of Markdown tables."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cok_agent.language.prose import Range
from cok_agent.language.sentences import trim

_TABLE = re.compile(r"^(?=[^\n]*\|)[^\n]++\n(?=[^\n]*-)(?=[^\n]*\|)[ \t|:\r-]++(?:\n(?=[^\n]*\|)[^\n]++)++", re.M)
_CELL = re.compile(r"(?:\\\||[^|\n])+|(?<=\|)(?=\|)")
_TOTAL = re.compile(r"(?i)\W*(?:grand |sub-?)?total\b")


class Table(NamedTuple):
    start: int
    end: int
    header: list[str]
    rows: list[list[Range]]


def find_tables(text: str) -> Iterator[Table]:
    if "|" not in text:  # Far quicker than the pattern.
        return
    for table in _TABLE.finditer(text):
        lines = [trim(text, *line.span()) for line in re.compile(r".+").finditer(text, *table.span())]
        header, _, *rows = ([trim(text, *cell.span()) for cell in _CELL.finditer(text, *line)] for line in lines)
        yield Table(*table.span(), [text[start:end] for start, end in header], rows)


def find_sections(rows: Sequence[Sequence[str]]) -> list[int | None]:
    """For each row, the row that heads its section, as "Hardware" may head "Revenue" and "Cost".

    A row with only a name may just lack its values. It heads others only if it has a colon, if a wide table opens
    with such a row, or if names repeat.
    """
    is_bare = [len(row) > 1 and bool(row[0]) and not any(row[1:]) for row in rows]
    names = [row[0] for row in rows if row and row[0]]
    opens_with_section = bool(rows) and is_bare[0] and len(rows[0]) > 2
    has_sections = opens_with_section or len(set(names)) < len(names)
    has_subtotals = sum(bool(_TOTAL.match(name)) for name in names) > 1
    sections: list[int | None] = []
    section = None
    for index, row in enumerate(rows):
        if is_bare[index]:
            section = index if has_sections or row[0].endswith(":") else None
        is_total = bool(row and _TOTAL.match(row[0]))
        sections.append(None if is_bare[index] or (is_total and not has_subtotals) else section)
        if is_total:
            section = None
    return sections


def cells_of(text: str, table: Table) -> list[list[str]]:
    return [[text[start:end] for start, end in row] for row in table.rows]


def header_above(text: str, position: int) -> list[str]:
    """The header of the table whose body holds `position`, if there is one. The row's section stands before it."""
    for table in find_tables(text):
        begun = [index for index, row in enumerate(table.rows) if row and row[0][0] - 2 <= position < table.end]
        if begun and table.header:
            rows, (first, *others) = cells_of(text, table), table.header
            section = find_sections(rows)[begun[-1]]
            return table.header if section is None else [f"{rows[section][0].strip('*:')}: {first}".strip(), *others]
    return []
