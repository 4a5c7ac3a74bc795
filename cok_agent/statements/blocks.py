"""Prose as blocks: headings, list items, speakers' turns and paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from cok_agent.language.polarity import TICKED, UNTICKED
from cok_agent.language.words import STOP_WORDS

_TIME = r"[\[(]?(?:[\d/.-]{6,10},? )?\d{1,2}:\d\d(?::\d\d)?(?:\.\d+)?(?:\s?[APap][Mm])?[\])]?"
_LINE = re.compile(
    r"(?P<quotes>(?:[ \t]{0,3}>)*+)(?P<indent>[ \t]*+)"
    r"(?:(?P<hashes>#{1,6})[ \t]++|(?P<bullet>[-*+•◦▪‣])[ \t]++"
    r"|(?P<number>\d{1,3}[.)]|\(?(?:[a-z]|[ivx]{2,4}|\d\d?)\)|\d\d?(?:\.\d\d?)++\.?(?= [A-Z]))[ \t]++)?"
    rf"(?P<box>\[[ xX✓]\](?!\()|\( \)|[{TICKED}{UNTICKED}]\ufe0f?)?[ \t]*+(?P<words>[^\n]*+)\n?",
)
_LABEL = re.compile(
    rf"(?:{_TIME}(?: -)? )?(?:\*\*)?(?P<label>[^\W\d_][\w.'’@-]{{0,30}}+(?: [\w.'’&-]{{1,30}}+){{0,3}})(?:\*\*)?"
    rf"(?: {_TIME}|(?P<role> \([^()\n]{{1,40}}\)))?:(?:\*\*)?(?:[ \t\r]++|$)"
)
# Meeting and chat programs put the name and the time on a line of their own.
_NAME_LINE = re.compile(rf"(?P<label>[A-Z][\w.'’-]*+(?: [A-Z][\w.'’-]*+){{0,3}})(?:  +{_TIME}| (?=[\[(]){_TIME})")
# Mail programs wrap this line anywhere.
_ATTRIBUTION = re.compile(r"On [^\n\d]{0,30}+\d[^\n]{0,150}?(?:\n[^\n]{0,100}?)?\b(?:wrote|writes):[ \r]*$", re.M)
_MESSAGE = re.compile(
    r"\[?(?P<date>\d{1,4}[/.-]\d\d?[/.-]\d{2,4},? \d\d?:\d\d(?::\d\d)?(?:\s?[APap][Mm])?)\]?(?: -)? "
    r"(?:(?:(?P<sender>\+\d[\d ()-]{5,20}+|~\s?[^:\n]{1,30}):|<(?P<nick>[^<>\s]{1,30})>) )?"
)
_LONGEST_HEADING = 100
_TAB = re.compile(r'===[+!]? "(.+)"')
_RULE = re.compile(r"([-=*_~^])(?: ?\1){2,}+\s*")


@dataclass
class Block:
    start: int
    """Where its words start, after any bullet or box."""
    end: int
    line_start: int
    quotes: int = 0
    """How deep it is quoted."""
    level: int = 0
    """For a heading."""
    indent: int | None = None
    """For a list item."""
    margin: int = 0
    """How far its first line is indented."""
    number: str = ""
    is_ticked: bool | None = None
    label: str = ""
    """The speaker or key before a colon."""
    label_end: int = 0
    date: str = ""
    """Of a message in a chat."""
    follows_gap: bool = True


def split_blocks(text: str, start: int, end: int) -> Iterator[Block]:
    """The blocks of `text[start:end]`."""
    block: Block | None = None
    for line in _LINE.finditer(text, start, end):
        words = line["words"].rstrip()
        if not words or _RULE.fullmatch(text, line.end("indent"), line.end("words")):
            is_underline = words.startswith(("=", "-", "~", "^"))
            if is_underline and block and block.indent is None and block.end - block.start < _LONGEST_HEADING:
                block.level = 1 if words[0] == "=" else 2
            if block:
                yield block
            block = None
            continue
        new = _read_line(line, words)
        stands_out = (
            new.level or new.indent is not None or new.label or new.date or _ATTRIBUTION.match(text, new.start, end)
        )
        if block and not (stands_out or block.level or new.quotes != block.quotes or _leads_in(text, block)):
            block.end = new.end
            continue
        if block:
            new.follows_gap = False
            yield block
        block = new
    if block:
        yield block


def _leads_in(text: str, block: Block) -> bool:
    return text[block.end - 1] == ":" and block.label_end < block.end


def _read_line(line: re.Match[str], words: str) -> Block:
    start = line.start("words")
    block = Block(start, start + len(words), line.end("indent"), line["quotes"].count(">"), len(line["hashes"] or ""))
    block.margin = len(line["indent"])
    if tab := _TAB.fullmatch(words):  # It holds what is indented below it, as an item does.
        block.start, block.end, block.indent = start + tab.start(1), start + tab.end(1), block.margin
        return block
    if line["bullet"] or line["number"] or line["box"]:
        block.indent, block.number = block.margin, line["number"] or ""
    if line["box"] and re.search(rf"[{TICKED}{UNTICKED}]|\[[ xX]\] ", words):  # One of several on the line.
        block.start = line.start("box")
    elif line["box"]:
        block.is_ticked = line["box"][0] not in UNTICKED and " " not in line["box"]
    if not words.endswith(("wrote:", "writes:")):
        _read_label(block, line, words)
    return block


def _read_label(block: Block, line: re.Match[str], words: str) -> None:
    """Give the block the speaker or key that opens its line, and a chat message's date."""
    start = line.start("words")
    if not block.level and (label := _LABEL.match(words)) and _is_label(label["label"].split()):
        block.label, block.label_end = label["label"] + (label["role"] or ""), start + label.end()
    elif re.match(r"[QA]\d*\. +[A-Z]", words) and (words[0] == "Q" or _follows_question(line)):
        block.label, block.label_end = words[0], start + words.index(" ") + 1
    elif not block.level and (name := _NAME_LINE.fullmatch(words)):
        block.label, block.label_end = name["label"], block.end
    if message := _MESSAGE.match(words):
        block.date = message["date"]
        if sender := message["sender"] or message["nick"]:
            block.label, block.label_end = sender.lstrip("~").strip(), start + message.end()


def _follows_question(line: re.Match[str]) -> bool:
    return line.string[max(0, line.start() - 5) : line.start()].rstrip().endswith("?")


def _is_label(words: list[str]) -> bool:
    """Whether the words before a colon are a name or a key, and not the start of a sentence."""
    if len(words) > 2:
        return not words[0].islower() and not words[-1].islower()
    return len(words) == 1 or not any(word.islower() and word in STOP_WORDS for word in words)
