"""Icons that stand for words in a page's tables and lists."""

import re

from cok_agent.documents.formats.elements import Element
from cok_agent.language.polarity import read_flag

_YES = re.compile(r"(?i)included|available|supported|enabled|(?:green )?(?:check|tick)(?: ?mark|ed)?")
_NO = re.compile(
    r"(?i)not (?:included|available|supported)|excluded|unavailable|unsupported|disabled|"
    r"(?:red )?(?:cross|x)(?: ?mark)?"
)
_CLASS = re.compile(
    r"(?:fa|bi|icon|glyphicon|mdi|lucide)-(?:(?P<yes>check|tick)|times|x|xmark|cross)(?:-circle|-lg)?(?:-fill)?"
)
_LABEL_WORDS = 4  # A longer label describes a picture.


def name_icons(element: Element, is_in_item: bool = False) -> None:
    """Give a tick or a cross its sign, and any other icon its label if a cell has nothing else."""
    for child in element.children:
        if isinstance(child, str) or child.tag == "button":
            continue
        is_inside = is_in_item or child.tag in ("td", "li", "dd")
        if is_inside and _is_blank(child) and (sign := _sign(child)):
            child.children = [f" {sign} "]
            continue
        name_icons(child, is_inside)
        if child.tag in ("td", "th") and _is_blank(child) and (label := _first_label(child)).count(" ") < _LABEL_WORDS:
            child.children = [label]


def _sign(icon: Element) -> str:
    if label := _label(icon):
        flag = read_flag(label)
        if flag or _YES.fullmatch(label):
            return "✓"
        return "✗" if flag is False or _NO.fullmatch(label) else ""
    named = next(filter(None, map(_CLASS.fullmatch, icon.attributes.get("class", "").split())), None)
    if not named:
        return ""
    return "✓" if named["yes"] else "✗"


def _label(element: Element) -> str:
    return next(filter(None, (element.attributes.get(name, "").strip() for name in ("aria-label", "alt", "title"))), "")


def _first_label(element: Element) -> str:
    below = (_first_label(child) for child in element.children if isinstance(child, Element))
    return _label(element) or next(filter(None, below), "")


def _is_blank(element: Element) -> bool:
    return element.tag != "input" and all(
        not child.strip() if isinstance(child, str) else _is_blank(child) for child in element.children
    )
