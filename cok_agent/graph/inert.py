"""Markdown that loads nothing and leads nowhere new.

A document can talk a model into writing an image whose address carries a secret. Such markup is put in a code span,
which every renderer shows as text. Backslashes would not do: several renderers link an escaped address too.
"""

import re
from collections.abc import Iterable, Iterator, Sequence, Set
from typing import Any

from cok_agent.graph.splicing import Insertion, with_insertions
from cok_agent.reasoning.blocks import read_blocks
from cok_agent.reasoning.outcome import plain_report
from cok_agent.report import Report, Source

_IN_ADDRESS = r"[^\s<>\[\]|`]"
_ADDRESS = rf"(?:(?:https?|ftp)\\?://|www\.|(?<![\w.+-])[\w.+-]{{1,64}}@(?=[\w-]+\.\w)){_IN_ADDRESS}*"
_TARGET = r"\((?:[^()\n|`]|\([^()\n|`]{0,200}\)){0,2000}+\)"
_MARKUP = re.compile(
    r"(?P<harmless>\\[!-/:-@\[-`{-~]|<br ?/?>)"
    r"|(?P<ticks>`+)"
    rf"|(?P<image>!\[(?:[^\[\]\n|`]{{0,500}}\]{_TARGET})?)"
    rf"|(?<=\])(?P<target>{_TARGET}|\()"
    r"|(?P<tag><(?=[a-z/!?]|[^\s<>]{1,64}@)(?:[^<>\n|`]{0,2000}>)?)"
    rf"|(?P<address>{_ADDRESS}(?<![.,;:!?*_~'\")]))",
    re.IGNORECASE,
)
_DEFINITION = re.compile(r"[\s>*+\d.)-]*\[(?:\\.|[^\\\]])*\](:)", re.DOTALL)
_CELL = re.compile(r"(?:\\\||[^|\n])+")
_GIVEN = re.compile(rf"{_ADDRESS}|(?<=\]\()[^\s()]+", re.IGNORECASE)
_PLAIN_TARGET = re.compile(r"(?:https?://|mailto:|(?![^/]*[:&\\]))[^\s<>]+", re.IGNORECASE)


def inert_report(report: Report, sources: Iterable[Source] = ()) -> Report:
    """The report with every image and HTML tag in its text made inert, and every link that no source gives."""
    given: set[str] = set()
    if _MARKUP.search(report["text"]):
        texts = (f"{source['url'] or ''} {source['text']}" for source in [*sources, *report["references"]])
        given = {_bare(address) for text in texts for address in _GIVEN.findall(text)}
    return with_insertions(report, list(_insertions(report["text"], given)))


def inert_content(content: Any, sources: Sequence[Source]) -> Any:
    """The same for a message's content, whose other blocks stay as they are."""
    if isinstance(content, list):
        return [inert_content(block, sources) for block in content]
    if isinstance(content, str):
        return inert_report(plain_report(content), sources)["text"]
    return {**content, "text": inert_content(content["text"], sources)} if content.get("type") == "text" else content


def _insertions(text: str, given: Set[str]) -> Iterator[Insertion]:
    for block in read_blocks(text):
        if block.kind == "table":  # A table is cut into cells before code spans are looked for.
            for cell in _CELL.finditer(text, block.start, block.end):
                yield from _in_prose(text, *cell.span(), given)
        elif block.kind == "prose":
            yield from _in_prose(text, block.start, block.end, given)


def _in_prose(text: str, position: int, end: int, given: Set[str]) -> Iterator[Insertion]:
    wrapped_to = -1
    if definition := _DEFINITION.match(text, position, end):  # It would turn any "[label]" into a link.
        yield definition.start(1), " "
    while markup := _MARKUP.search(text, position, end):
        start, position = markup.span()
        if markup.lastgroup == "ticks":
            if closing := re.compile(rf"(?<!`){markup[0]}(?!`)").search(text, position, end):
                position = closing.end()
            else:  # Left alone, it would pair up with one of ours.
                yield from ((at, "\\") for at in range(start, position))
        elif markup.lastgroup != "harmless" and not _is_given(markup, given):
            if markup[0] == "(":  # A link's target that is not closed here. A space parts it from its label.
                yield start, " "
                continue
            # A space keeps our backtick from joining another, or from being escaped.
            yield start, " `" if start == wrapped_to or text[start - 1 : start] in ("`", "\\") else "`"
            yield position, "` " if text.startswith("`", position) else "`"
            wrapped_to = position


def _is_given(markup: re.Match[str], given: Set[str]) -> bool:
    if markup.lastgroup == "address":
        return _bare(markup[0]) in given
    inside = markup[0][1:-1]
    is_link = markup.lastgroup == "target" or re.match("<https?://", markup[0])
    return bool(is_link and _PLAIN_TARGET.fullmatch(inside)) and _bare(inside) in given


def _bare(address: str) -> str:
    return address.removeprefix("mailto:").rstrip(".,;:!?*_~'\")/")
