"""The rows of Markdown tables."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from cok_agent.language.prose import Range
from cok_agent.language.sentences import trim

_TABLE = re.compile(r"^(?=[^\n]*\|)[^\n]++\n(?=[^\n]*-)(?=[^\n]*\|)[ \t|:\r-]++(?:\n(?=[^\n]*\|)[^\n]++)++", re.M)
_CELL = re.compile(r"(?:\\\||[^|\n])+|(?<=\|)(?=\|)")


class Table(NamedTuple):
    start: int
    end: int
    header: list[str]
    rows: list[list[Range]]


def find_tables(text: str) -> Iterator[Table]:
    for table in _TABLE.finditer(text):
        lines = [trim(text, *line.span()) for line in re.compile(r".+").finditer(text, *table.span())]
        header, _, *rows = ([trim(text, *cell.span()) for cell in _CELL.finditer(text, *line)] for line in lines)
        yield Table(*table.span(), [text[start:end] for start, end in header], rows)


def header_above(text: str, position: int) -> list[str]:
    """The header of the table whose body holds `position`, if there is one."""
    tables = (table for table in find_tables(text) if table.rows[0] and table.rows[0][0][0] - 2 <= position < table.end)
    return next((table.header for table in tables), [])
