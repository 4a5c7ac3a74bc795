"""HTML as a tree of the elements that a reader can see."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from html.parser import HTMLParser
from typing import NamedTuple

from cok_agent.language.words import word_set
from cok_agent.limits import MAX_NESTING
from cok_agent.statements.markup import UNSEEN_STYLE

BLOCKS = word_set(
    "address article aside blockquote body caption center dd details div dl dt fieldset figcaption figure footer form "
    "h1 h2 h3 h4 h5 h6 header hr legend li main nav ol p pre section summary table tbody td tfoot th thead tr ul"
)
_UNSEEN = word_set("script style template title nav del s strike datalist")
_EMPTY = word_set("area base br col embed hr img input link meta source track wbr")
# The open elements that a tag closes, and those past which it does not look for them.
_IMPLIED_ENDS = {
    "li": ("li", "ul ol table"),
    **dict.fromkeys(["dd", "dt"], ("dd dt", "dl table")),
    **dict.fromkeys(["td", "th"], ("td th caption", "table")),
    "tr": ("tr caption", "table"),
    **dict.fromkeys(["tbody", "tfoot", "thead"], ("tbody thead tfoot caption", "table")),
    "option": ("option", "select"),
}
_HIDING = re.compile(UNSEEN_STYLE, re.I)
_SHOWING = re.compile(r"display:\s*+(?!none)|visibility:\s*visible", re.I)
_SELECTOR = re.compile(r"(?:[\w.#-]++[\s>]*+){1,6}")
_RULES_PER_NAME = 20
_ID_SPECIFICITY = 10  # A class has 1.


@dataclass
class Element:
    tag: str
    attributes: dict[str, str] = field(default_factory=dict)
    children: "list[Element | str]" = field(default_factory=list)

    def names(self) -> set[str]:
        """As selectors write them."""
        classes = self.attributes.get("class", "").split()
        return {self.tag, f"#{self.attributes.get('id')}", *(f".{name}" for name in classes)}


def parse_html(html: str) -> tuple[Element, str]:
    """A page's visible elements, and its title."""
    parser = _Parser()
    # The extra tag flushes the last text. `close` would too, but takes quadratic time on unfinished tags.
    parser.feed(html + "<br>")
    _StyleSheet("".join(parser.styles)).prune(parser.root, set())
    return parser.root, " ".join(parser.title.split())


class _Parser(HTMLParser):
    """Elements past the limit on nesting give their text to the deepest one, so that nesting costs nothing."""

    def __init__(self) -> None:
        super().__init__()
        self.root, self.title, self.styles = Element(""), "", list[str]()
        self._open = [self.root]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        if tag in BLOCKS:
            self._close("p", "table td th")
        if tag in _IMPLIED_ENDS:
            self._close(*_IMPLIED_ENDS[tag])
        element = Element(tag, {name: value or "" for name, value in attrs})
        self._open[-1].children.append(element)
        is_unseen = tag in _UNSEEN and self._open[-1].tag not in _UNSEEN
        if tag not in _EMPTY and (len(self._open) < MAX_NESTING or is_unseen):
            self._open.append(element)

    def handle_endtag(self, tag: str) -> None:
        self._close(tag, "table")

    def handle_data(self, data: str) -> None:
        parent = self._open[-1]
        if parent.tag == "style" and "print" not in parent.attributes.get("media", ""):
            self.styles.append(data)
        elif parent.tag == "title" and self._open[-2].tag in ("", "html", "head"):
            self.title += data
        elif parent.tag == "title" and self._open[-2].tag == "svg":
            self._open[-2].attributes.setdefault("title", data)
        parent.children.append(data)

    def _close(self, tags: str, bounds: str) -> None:
        closed, bounding = tags.split(), bounds.split()
        for depth in range(len(self._open) - 1, 0, -1):
            if self._open[depth].tag in closed:
                del self._open[depth:]
                return
            if self._open[depth].tag in bounding:
                return


class _Rule(NamedTuple):
    rank: tuple[int, int]
    """Its specificity, and then its place in the sheet. The highest wins."""
    hides: bool
    own: set[str]
    outer: set[str]
    """The names that the element must have, and those that its ancestors must."""


class _StyleSheet:
    """The page's own rules that hide or show elements by tag, class and id."""

    def __init__(self, css: str) -> None:
        self._rules: dict[str, list[_Rule]] = defaultdict(list)
        depth, selectors = 0, ""
        for order, part in enumerate(re.finditer(r"([^{}]*+)([{}]|\Z)", re.sub(r"(?s)/\*.*?(?:\*/|\Z)", "", css))):
            if part[2] == "}" and depth == 1 and (_HIDING.search(part[1]) or _SHOWING.search(part[1])):
                for selector in selectors.split(","):
                    self._add(selector.strip(), order, bool(_HIDING.search(part[1])))
            # Rules within @media hold only for some screens.
            depth, selectors = max(0, depth + (1 if part[2] == "{" else -1)), part[1].rpartition(";")[2]

    def _add(self, selector: str, order: int, hides: bool) -> None:
        if not _SELECTOR.fullmatch(selector):
            return
        *outer, own = (set(re.findall(r"[.#]?[\w-]+", part)) for part in re.split(r"[\s>]+", selector))
        specificity = _ID_SPECIFICITY * selector.count("#") + selector.count(".")
        # A page that hides its whole body shows it by a script.
        if own - {"body", "html"} and len(rules := self._rules[min(own)]) < _RULES_PER_NAME:
            rules.append(_Rule((specificity, order), hides, own, set().union(*outer)))

    def prune(self, element: Element, around: set[str]) -> None:
        if self._rules:
            around = around | element.names()
        kept: list[Element | str] = []
        for child in element.children:
            if isinstance(child, str):
                kept.append(child)
            elif not self._hides(child, around):
                if child.tag == "svg":  # Only its label is read.
                    child.children = []
                self.prune(child, around)
                kept.append(child)
            elif child.tag in ("td", "th") and not self._is_undisplayed(child):
                kept.append(Element(child.tag, child.attributes))  # A struck cell still holds its column.
        element.children = kept

    def _is_undisplayed(self, cell: Element) -> bool:
        return "hidden" in cell.attributes or "none" in cell.attributes.get("style", "")

    def _hides(self, element: Element, around: set[str]) -> bool:
        style = element.attributes.get("style", "")
        if element.tag in _UNSEEN or element.attributes.get("role") in ("navigation", "search"):
            return True
        if element.attributes.get("hidden") in ("", "hidden", "true") or _HIDING.search(style):
            return True
        if not self._rules or _SHOWING.search(style):
            return False
        names = element.names()
        rules = (rule for name in names for rule in self._rules.get(name, ()))
        matching = [rule for rule in rules if rule.own <= names and rule.outer <= around]
        return bool(matching) and max(matching, key=lambda rule: rule.rank).hides
