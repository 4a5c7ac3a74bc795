"""The visible text of HTML, with headings, lists, code and tables laid out as in Markdown."""

import re
from collections.abc import Iterator
from itertools import groupby, pairwise

from charset_normalizer.utils import any_specified_encoding

from cok_agent.documents.formats.elements import BLOCKS, Element, parse_html
from cok_agent.documents.formats.icons import name_icons
from cok_agent.documents.formats.markdown import Reading, as_document, fenced, join_blocks, raised, write_table
from cok_agent.documents.formats.text import decode
from cok_agent.errors import InputError
from cok_agent.statements.grids import Cell, spread
from cok_agent.statements.markup import one_line

EARLIER_ANSWER = "is a report of cok's, and an earlier answer is no source: move it elsewhere."
_HEADINGS = {f"h{level}": "#" * level for level in range(1, 7)}
_BREAK = "\0"
_BOXES = ("span", "a", "label", "button", "time")
_CENTS = {".cents", ".decimals"}
_WIDEST_SPAN = 1000  # HTML's own limit on colspan.


def read_html(data: bytes) -> Reading:
    if b'<meta name="generator" content="cok-agent">' in data[:200]:
        raise InputError(EARLIER_ANSWER)
    return Reading([as_document(*html_to_markdown(decode(data, any_specified_encoding(data))))])


def html_to_markdown(html: str) -> tuple[str, str | None]:
    """A page's text and its title."""
    root, title = parse_html(html)
    name_icons(root)
    return join_blocks(_blocks(root)), title or None


def _blocks(parent: Element) -> Iterator[str]:
    for is_block, run in groupby(parent.children, _is_block):
        if is_block:
            yield from (block for child in run if isinstance(child, Element) for block in _block(child))
        elif lines := [line for part in _joined(parent, list(run)).split(_BREAK) if (line := one_line(part))]:
            yield "\n".join(lines)


def _is_block(node: Element | str) -> bool:
    return isinstance(node, Element) and (node.tag in BLOCKS or any(map(_is_block, node.children)))


def _block(element: Element) -> Iterator[str]:
    if element.tag in _HEADINGS:
        if words := _words(element):
            yield f"{_HEADINGS[element.tag]} {words}"
    elif element.tag == "pre":
        if code := _text(element).strip("\n").rstrip():
            yield fenced(code)
    elif element.tag in ("ul", "ol"):
        yield from _list(element)
    elif element.tag == "table":
        yield from _table(element)
    elif element.tag == "blockquote":
        if quoted := join_blocks(_blocks(element)):
            yield re.sub("(?m)^", "> ", quoted)
    elif element.tag == "dt":
        yield re.sub(r"(?<=[\w)])$", ":", _words(element))
    elif element.tag == "dl":
        yield re.sub(r"(?<=:)\n\n(?=[\w$€£])", " ", join_blocks(_blocks(element)))
    else:
        yield from _blocks(element)


def _list(element: Element) -> Iterator[str]:
    number = _number(element, "start", 1)
    for item in element.children:
        if isinstance(item, Element) and item.tag == "li":
            number = _number(item, "value", number)
            marker = f"{number}. " if element.tag == "ol" else "- "
            number += 1
            text = join_blocks(_blocks(item))
            is_simple = not re.search(r"(?m)^(?:#|\||```)", text)
            yield marker + re.sub(r"\n+", "\n  ", text) if text and is_simple else text
        else:
            yield from (re.sub("(?m)^", "  ", block) for block in _blocks(Element("", children=[item])))


def _table(table: Element) -> Iterator[str]:
    rows = [(row, [*_below(row, ("td", "th"))]) for row in _below(table, ("tr",))]
    cells = [cell for _, row in rows for cell in row]
    holds_page = any(any(_below(cell, ("table", "pre", *_HEADINGS))) for cell in cells)
    if all(len(row) < 2 for _, row in rows) or (holds_page and all(cell.tag == "td" for cell in cells)):
        yield from _blocks(table)  # It only lays out the page.
        return
    yield from map(_words, _below(table, ("caption",)))
    heads = {id(row) for head in _below(table, ("thead",)) for row in _below(head, ("tr",))}
    yield write_table(spread([[_cell(cell, id(row) in heads) for cell in cells] for row, cells in rows]))


def _cell(cell: Element, is_in_head: bool) -> Cell:
    words = _words(cell)
    is_bold = words == " ".join(map(_words, _below(cell, ("b", "strong"))))
    rows, columns = (min(max(1, _number(cell, name, 1)), _WIDEST_SPAN) for name in ("rowspan", "colspan"))
    return Cell(words, rows=rows, columns=columns, is_header=is_in_head or is_bold or cell.tag == "th")


def _below(parent: Element, tags: tuple[str, ...]) -> Iterator[Element]:
    """The outermost elements with these tags, other than those of an inner table."""
    for child in parent.children:
        if isinstance(child, Element) and child.tag in tags:
            yield child
        elif isinstance(child, Element) and child.tag != "table":
            yield from _below(child, tags)


def _number(element: Element, attribute: str, default: int) -> int:
    digits = re.match(r"\s*([0-9]{1,9})", element.attributes.get(attribute, ""))
    return int(digits[1]) if digits else default


def _words(element: Element) -> str:
    return one_line(_joined(element, element.children).replace(_BREAK, " ")).strip(" ;")


def _text(node: Element | str) -> str:
    if isinstance(node, str):
        return node
    return "\n" if node.tag == "br" else "".join(map(_text, node.children))


def _joined(parent: Element, nodes: list[Element | str]) -> str:
    """Inline text. Style sheets set neighbouring spans apart, but in running text editors cut words into spans."""
    texts = [_inline(node) for node in nodes]
    has_own_text = any(isinstance(node, str) and node.strip() for node in nodes)
    if has_own_text or parent.tag in ("p", "code", "kbd", *_HEADINGS):
        return "".join(texts)
    for index, pair in enumerate(pairwise(nodes)):
        if all(isinstance(node, Element) and node.tag in _BOXES for node in pair):
            seam = texts[index][-1:] + texts[index + 1][:1]
            if re.fullmatch(r"\d\d", seam):
                texts[index] += " · "  # A space may group thousands.
            elif re.fullmatch(r"[^\W\d]\d|\d[^\W\d]|[\w%:][A-Z$€£]", seam):
                texts[index] += " "
    return "".join(texts)


def _inline(node: Element | str) -> str:
    if isinstance(node, str):
        return node
    if node.tag == "input":
        if (kind := node.attributes.get("type", "text").lower()) in ("checkbox", "radio"):
            return " ☒ " if "checked" in node.attributes else " ☐ "
        return node.attributes.get("value", "") if kind in ("text", "number", "date") else ""
    if node.tag == "select":
        return ", ".join(_words(option) for option in _below(node, ("option",)) if "selected" in option.attributes)
    text = _joined(node, node.children)
    if node.tag == "sup" or (node.names() & _CENTS and re.fullmatch(r"\d\d", text)):
        is_note = "[" in text or any(_below(node, ("a",)))
        return "" if is_note else raised(text)
    if node.tag in ("code", "kbd") and text.strip() and "`" not in text:
        return f"`{text}`"
    if node.tag == "li":
        return f" {text.strip()}; "
    if node.tag == "br":
        return _BREAK
    return f" {text} " if node.tag in BLOCKS else text
