"""XML as a tree that knows its places in the text. Entities of its own are not expanded, and nothing is fetched."""

import re
from itertools import groupby

from cok_agent.limits import MAX_NESTING
from cok_agent.statements.markup import HTML_TAGS
from cok_agent.statements.trees import Node

_TOKEN = re.compile(
    r"<!--.*?(?:-->|\Z)|<!\[CDATA\[(?P<data>.*?)(?:\]\]>|\Z)|<[?!][^<>\[]*+(?:\[[^\]]{0,10000}+\]\s*+)?>"
    r"""|<(?P<closes>/?)(?P<name>[^\W\d][\w:.-]*+)(?P<attributes>(?:"[^"<]*+"|'[^'<]*+'|[^<>"'])*+)>|(?P<text>[^<]++)""",
    re.S,
)
_ATTRIBUTE = re.compile(r"""(?<![\w:.-])(?P<name>[\w:.-]++)\s*+=\s*+(?:"(?P<value>[^"]*+)"|'(?P<other>[^']*+)')""")
_LOOKS_LIKE_XML = re.compile(rf"\s*+<(?:\?xml|(?!(?:{HTML_TAGS}|head)[\s/>])[a-z_][\w:.-]*+[\s/>])", re.I)


def looks_like_xml(text: str) -> bool:
    return bool(_LOOKS_LIKE_XML.match(text)) and text.rstrip().endswith(">")


def parse_xml(text: str) -> Node | None:
    """A record of the outermost elements, or None if the tags don't match."""
    root = Node("", 0, len(text))
    open_nodes, has_text, position = [root], [False], 0
    while position < len(text):
        if not (token := _TOKEN.match(text, position)) or len(open_nodes) > MAX_NESTING:
            return None
        position, name = token.end(), (token["name"] or "").rpartition(":")[2]
        if token["closes"]:
            if len(open_nodes) == 1 or open_nodes[-1].key != name:
                return None
            node = open_nodes.pop()
            node.end = position
            _close(node, text[node.value_start : token.start()] if has_text.pop() else None)
        elif name:
            node = Node(name, token.start(), position, children=_attributes(token), value_start=position)
            open_nodes[-1].children.append(node)
            if token["attributes"].endswith("/"):
                _close(node, None)
            else:
                open_nodes.append(node)
                has_text.append(False)
        elif (token["text"] or token["data"] or "").strip():
            has_text[-1] = True
    _close(root, None)
    return root if len(open_nodes) == 1 and not has_text[0] else None


def _attributes(tag: re.Match[str]) -> list[Node]:
    return [
        Node(found["name"].rpartition(":")[2], *found.span(), found["value"] or found["other"] or "")
        for found in _ATTRIBUTE.finditer(tag.string, *tag.span("attributes"))
        if not found["name"].startswith(("xmlns", "xsi:"))
    ]


def _close(node: Node, content: str | None) -> None:
    """Give an element its text, or gather its children of one name into lists."""
    if content is not None:
        # Spaces for the tags within the text, so that offsets hold.
        value = re.sub(
            r"<!\[CDATA\[|\]\]>|</?(?!(?:del|s|strike)>)[\w:]++[^<>]*+>", lambda tag: " " * len(tag[0]), content
        )
        attributes = [child for child in node.children if child.end <= node.value_start]
        if attributes:
            node.children = [*attributes, Node("value", node.start, node.end, value, value_start=node.value_start)]
        else:
            node.value, node.children = value, []
    elif not node.children:
        node.value = ""
    else:
        runs = [list(run) for _, run in groupby(node.children, lambda child: child.key)]
        node.children = [run[0] if len(run) == 1 else _as_list(run) for run in runs]


def _as_list(run: list[Node]) -> Node:
    whole = Node(run[0].key, run[0].start, run[-1].end, children=run)
    for item in run:
        item.key = ""
    return whole
