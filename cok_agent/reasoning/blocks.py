"""The blocks of a Markdown text: paragraphs, headings, tables and code."""

import re
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt

Kind = Literal["prose", "table", "code"]

_KINDS: dict[str, Kind] = {
    "paragraph_open": "prose",
    "heading_open": "prose",
    "table_open": "table",
    "fence": "code",
    "code_block": "code",
}
# HTML and link definitions count as prose, and the nesting is as deep as any renderer follows.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table").disable(["reference", "inline"])


class ReplyBlock(NamedTuple):
    """Whole lines, with the marks of any list or quotation that holds them."""

    kind: Kind
    start: int
    end: int


def read_blocks(text: str) -> list[ReplyBlock]:
    starts = [0, *(line_end.end() for line_end in re.finditer(r"\r\n?|\n", text)), len(text)]
    blocks = []
    for token in _PARSER.parse(text):
        if token.type in _KINDS and token.map:
            start, end = (starts[line] for line in token.map)
            blocks.append(ReplyBlock(_KINDS[token.type], start, start + len(text[start:end].rstrip())))
    return blocks
