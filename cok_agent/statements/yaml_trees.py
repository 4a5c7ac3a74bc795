"""YAML as a tree that knows its places in the text."""

import re
from dataclasses import replace

import yaml

from cok_agent.limits import MAX_NESTING
from cok_agent.statements.trees import Node

_PREAMBLE = r"(?:[ \t]*+(?:#[^\n]*+|---|)\r?\n)*+"
# Prose has colons and dashes too, but its keys are capitalised, and only lists stand under them.
_LOOKS_LIKE_YAML = re.compile(
    rf"{_PREAMBLE}[ \t]*+(?:- )?(?:(?:[a-z][\w.-]*+|\w+_\w+):\s|[\w .-]{{1,40}}:[ \r]*+\n +(?:- )?[\w.-]+:\s)"
)
_PROSE = re.compile(r"^[^\s#:-][^:\n]*+$|\A(?![\s\S]*?\n[ \t-])[\s\S]*?[a-z]{2}[.?!] +[A-Z]", re.M)
"""A line without a key, or sentences under keys that nest nothing."""
_MAX_MERGED = 50
"""Fields that an alias brings along. It brings no records, so that aliases of aliases cannot multiply."""
_LONGEST_ALIASED = 1000
"""Characters of a value that an alias brings along."""


def looks_like_yaml(text: str) -> bool:
    if not _LOOKS_LIKE_YAML.match(text) or _PROSE.search(text):
        return False
    keys = re.findall(r"^\w[^:\n]*+", text, re.M)
    return len(set(keys)) == len(keys) or "\n---" in text  # Keys that recur are speakers, or open records.


def parse_yaml(text: str) -> Node | None:
    """The list of a text's documents, or None if it is no YAML."""
    root = Node("", 0, len(text))
    open_nodes, in_mapping, anchors = [root], [False], dict[str, Node]()
    key: Node | None = None
    try:
        for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            assert event.start_mark and event.end_mark
            start, end = event.start_mark.index, event.end_mark.index
            if isinstance(event, yaml.CollectionEndEvent):
                _close(open_nodes.pop(), end if end > start else None)
                in_mapping.pop()
            elif isinstance(event, yaml.NodeEvent):
                node = _node(event, start, end, anchors)
                if in_mapping[-1] and key is None and node.value is not None:
                    key = node
                    continue
                if key:
                    node.key, node.start, key = key.value or "", key.start, None
                open_nodes[-1].children.append(node)
                if isinstance(event, yaml.CollectionStartEvent):
                    open_nodes.append(node)
                    in_mapping.append(isinstance(event, yaml.MappingStartEvent))
            if len(open_nodes) > MAX_NESTING:
                return None
    except (yaml.YAMLError, UnicodeError):
        return None
    return root


def _node(event: yaml.NodeEvent, start: int, end: int, anchors: dict[str, Node]) -> Node:
    if isinstance(event, yaml.AliasEvent):
        named = anchors.get(event.anchor or "", Node("", start, end, ""))
        fields = [replace(one, start=start, end=end) for one in named.children[:_MAX_MERGED] if one.value is not None]
        return Node("", start, end, named.value and named.value[:_LONGEST_ALIASED], fields)
    node = Node("", start, end, value_start=start)
    if isinstance(event, yaml.ScalarEvent):
        node.value = "null" if event.value == "~" else event.value.strip()
    if event.anchor:
        anchors[event.anchor] = node
    return node


def _close(node: Node, bracket_end: int | None) -> None:
    node.end = bracket_end or max([node.end, *(child.end for child in node.children)])
    own = {child.key for child in node.children}
    fields: list[Node] = []
    for child in node.children:
        if child.key == "<<":  # It merges another record's fields into this one.
            fields += [one for one in child.children if one.key not in own]
        else:
            fields.append(child)
    node.children = fields
