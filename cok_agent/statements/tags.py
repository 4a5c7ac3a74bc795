"""HTML that is given as a source's text: its blocks as lines, and its tables as cells."""

import re
from collections.abc import Iterator

from cok_agent.statements.grids import Cell
from cok_agent.statements.markup import CODE, clean

_BLOCK = re.compile(
    rf"{CODE}|<(?P<closes>/?)(?P<name>p|div|li|[uod]l|d[dt]|h[1-6]|section|article|blockquote|body|html|head|title|input)"
    r"(?:\s[^<>]{0,500})?>",
    re.I | re.M | re.S,
)
_TABLE_TAG = re.compile(r"<(?P<closes>/?)(?P<name>table|caption|t[rdh])(?P<attributes>\s[^<>]{0,1000})?>", re.I)


def break_at_blocks(text: str) -> str:
    """The text with Markdown of the same length in place of the tags that start and end blocks."""
    return _BLOCK.sub(_as_markdown, text) if "<" in text else text


def _as_markdown(tag: re.Match[str]) -> str:
    name = (tag["name"] or "").lower()
    line = tag.string[max(0, tag.start() - 1000) : tag.start()].rpartition("\n")[2]
    if not name or line.lstrip().startswith("|"):
        return tag[0]
    if name == "input":
        box = "☒" if "checked" in tag[0] else "☐"
        return (box if re.search("checkbox|radio", tag[0]) else "").rjust(len(tag[0]))
    if tag["closes"]:
        return ("\n" if name == "li" else "\n\n").rjust(len(tag[0]))
    return {"li": "\n- ", "h1": "\n# "}.get(name, "\n## " if name[-1].isdigit() else "\n\n").rjust(len(tag[0]))


def find_html_tables(text: str, start: int, end: int) -> Iterator[tuple[int, int, list[list[Cell]]]]:
    """The range and the rows of each table. One within a cell is that cell's text."""
    rows: list[list[Cell]] = []
    depth, cell = 0, None
    for tag in _TABLE_TAG.finditer(text, start, end):
        name, opens = tag["name"].lower(), not tag["closes"]
        if name == "table" and opens:
            depth += 1
            if depth == 1:
                start, rows = tag.start(), [[]]
        if depth == 1:
            if cell:
                rows[-1].append(_cell(cell, tag.start()))
            cell = tag if opens and name not in ("table", "tr") else None
            if opens and name == "tr":
                rows.append([])
        if name == "table" and not opens and depth:
            depth -= 1
            if not depth:
                yield start, tag.end(), rows


def _cell(opening: re.Match[str], end: int) -> Cell:
    attributes = opening["attributes"] or ""
    rows, columns = _span(attributes, "rowspan"), _span(attributes, "colspan")
    words = clean(opening.string[opening.end() : end])
    return Cell(words, opening.end(), end, rows, columns, is_header=opening["name"].lower() == "th")


def _span(attributes: str, name: str) -> int:
    found = re.search(rf"{name}\W{{1,4}}(\d{{1,3}})", attributes, re.I)
    return max(1, int(found[1])) if found else 1
