"""reStructuredText as Markdown: its headings, tables and code, without its comments."""

import re
from textwrap import dedent

from cok_agent.documents.formats.markdown import LOWEST_HEADING, Reading, as_document, fenced, join_blocks, write_table
from cok_agent.documents.formats.text import decode
from cok_agent.statements.drawn import find_drawn
from cok_agent.statements.grids import Cell, spread
from cok_agent.statements.markup import one_line

_INDENTED = r"(?:\n(?:[ \t]*+\n)*+(?P=margin)[ \t]++\S.*+)*+"
_BLOCK = re.compile(
    r"^(?:[-=~^\"'`#*+]{3,}+\n *+)?(?P<title>[^\W_].*+|[`*]++\w.*+)\n"
    r"(?P<sign>[-=~^\"'`#*+])(?P=sign){2,}+ *+$"
    rf"|^(?P<margin> *+)\.\.(?: (?P<first>.*+)|$)(?P<body>{_INDENTED})"
    r"|^(?P<table>==++(?: ++==++)++ *+(?:\n.++)++)",
    re.M,
)
_CODE = re.compile(r"(?:code|code-block|sourcecode):: *(\S*)")


def _list_table(title: str, body: str) -> str:
    options, *rows = re.split(r"\n *\*(?= +-)", body)
    has_header = bool(re.search(r":header-rows: *[1-9]", options))
    cells = [[Cell(one_line(cell)) for cell in re.split(r"(?m)^ +-(?= |$)", row)[1:]] for row in rows]
    return join_blocks([title, write_table(spread(cells), expects_header=has_header)])


def read_rst(data: bytes) -> Reading:
    levels: dict[tuple[str, bool], int] = {}  # A heading's level is the order in which its underline first appears.

    def as_markdown(block: re.Match[str]) -> str:
        if block["title"]:
            has_overline = block.start("title") > block.start()
            level = levels.setdefault((block["sign"], has_overline), len(levels) + 1)
            return f"{'#' * min(level, LOWEST_HEADING)} {block['title']}"
        if block["table"]:
            rows, end = find_drawn(block[0], 0, len(block[0]))
            return write_table(rows) if rows and end == len(block[0]) else block[0]
        if code := _CODE.match(block["first"] or ""):
            return fenced(dedent(re.sub(r"\A(?:\n +:[\w-]+:.*)*", "", block["body"])).strip("\n"), code[1])
        if (block["first"] or "").startswith("list-table::"):
            return _list_table(block["first"].partition("::")[2].strip(), block["body"])
        is_comment = not re.match(r"\[|(?:\|.+\| )?[\w:-]+::", block["first"] or "")
        return "" if is_comment else block[0]

    return Reading([as_document(_BLOCK.sub(as_markdown, decode(data)))])
