"""JSON and Python's literals as trees that know their places in the text."""

import json
import re
from dataclasses import dataclass, field

from cok_agent.limits import MAX_NESTING

_GAP = r"(?:[\s,]|//[^\n]*+|/\*(?:[^*]|\*(?!/)){0,2000}+\*/)*+"
OPENS_RECORD = re.compile(
    r"""[\s,]*+(?:\[\s*+){0,3}(?:\{(?:\s|//[^\n]*+)*+["']|(?<=\[)\((?:["']|\d+, )|(?<=\[)["'][^\n]{0,5000}\]\s*\Z)"""
)
_TOKEN = re.compile(
    rf"{_GAP}"
    r"""(?:(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\\n]|\\.)*+')|(?P<open>[{\[(])|(?P<close>[}\])])"""
    r"""|(?P<call>[A-Za-z_][\w.]*+\([^()\n]{0,200}\))|(?P<bare>-?\d[\d.eE+-]*+|(?:true|false|null|True|False|None|NaN|nan|-?Infinity)\b))"""
    r"(?P<colon>\s*+:)?",
    re.S,
)
_CUT_NOTICE = 200
"""The characters that may follow a value that was cut short, as "[output truncated]" does."""
_ESCAPE = re.compile(r"\\(?:u[dD][89abAB][0-9a-fA-F]{2}\\u[0-9a-fA-F]{4}|u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|.)", re.S)


@dataclass
class Node:
    """A record, a list or a plain value."""

    key: str
    start: int
    """Where its key starts, or its value if it has no key."""
    end: int
    value: str | None = None
    children: "list[Node]" = field(default_factory=list)
    value_start: int = 0
    """Where the characters of a plain value start."""
    is_escaped: bool = False


def parse_json_values(text: str, position: int, end: int) -> tuple[Node, int]:
    """The list of the records that follow each other from `position`, as in JSON Lines, and where reading stopped."""
    values = Node("", position, end)
    while OPENS_RECORD.match(text, position, end):
        value, stop = parse_json(text, position, end)
        if not value:
            return values, position if values.children else stop
        values.children.append(value)
        position = stop
    return values, position


def parse_json(text: str, start: int, end: int) -> tuple[Node | None, int]:
    """The value that opens at `start`, or None if there is none, and where reading stopped.

    A value that is cut short, as tools' results often are, keeps the fields that are whole.
    """
    root = Node("", start, end)
    open_nodes, key, position = [root], None, start
    while (token := _TOKEN.match(text, position, end)) and len(open_nodes) <= MAX_NESTING:
        position, kind = token.end(), next(name for name in ("string", "open", "close", "call", "bare") if token[name])
        if token["colon"] and kind != "close":
            key = token
            continue
        if kind == "close":
            open_nodes.pop().end = token.end("close")
        else:
            node = _node(token, kind, key)
            if kind != "bare" or position < end:  # A number at the very end may have lost digits.
                open_nodes[-1].children.append(node)
            if kind == "open":
                open_nodes.append(node)
        key = None
        if len(open_nodes) <= 1:
            return next(iter(root.children), None), position
    is_closed = re.search(r"[}\]]\s*$", text[max(position, end - 20) : end])
    is_cut = not is_closed and text.find("\n", position + _CUT_NOTICE, end) < 0
    return (root.children[0] if is_cut and root.children else None), position


def _node(token: re.Match[str], kind: str, key: re.Match[str] | None) -> Node:
    node = Node("", *token.span(kind), value_start=token.start(kind))
    if key:
        node.key, node.start = _value(key), max(map(key.start, ("string", "bare", "call", "open")))
    if kind != "open":
        node.value = _value(token)
    if kind == "string":
        node.value_start, node.is_escaped = node.value_start + 1, True
    return node


def _value(token: re.Match[str]) -> str:
    if token["string"]:
        return _ESCAPE.sub(_unescaped, token["string"][1:-1])
    return "null" if token["bare"] in ("None", "NaN", "nan") else token["bare"] or token["call"] or ""


def _unescaped(escape: re.Match[str]) -> str:
    try:
        return str(json.loads('"' + escape[0].replace("\\x", "\\u00") + '"'))
    except ValueError:
        return escape[0][1:]


def find_origins(text: str, node: Node) -> list[int]:
    """Where each character of a string stands in the text, and then where the string ends."""
    origins: list[int] = []
    position, end = node.value_start, node.end - 1
    for escape in _ESCAPE.finditer(text, position, end):
        origins += [*range(position, escape.start()), *[escape.start()] * len(_unescaped(escape))]
        position = escape.end()
    return [*origins, *range(position, end + 1)]
