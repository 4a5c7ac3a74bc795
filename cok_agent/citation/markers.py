"""Write the markers into an answer, and number the references that they lead to."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from cok_agent.citation.fences import closing_fence
from cok_agent.citation.marks import Mark
from cok_agent.language.prose import (
    Prose,
    Range,
    find_blocks,
    find_inline_code,
    find_links,
    find_unbreakable,
    margin_below,
    merged,
)
from cok_agent.report import NumberedQuote, Quote, Reference, Source, Span

_CLOSING = re.compile(
    r"""(?:(?<=[a-zA-Z\d])[-/.'’_]?[a-zA-Z\d]+|(?<=\b[a-zA-Z]\.[a-zA-Z])\.(?= [a-z\d]|,)|[*_~"”’')%+°#]|</\w{1,8}>)*"""
)
_OPENING = re.compile(r"(?:(?<![\w-])--?)?[a-zA-Z\d]\w*+(?:[./-]\w++)*+\Z", re.ASCII)
_TAG = re.compile(r"<[a-zA-Z/!?][^<>\n|`]{0,2000}>")
_LONGEST_IDENTIFIER = 80


class References:
    """The sources cited so far, numbered by first use."""

    def __init__(self) -> None:
        self._cited: dict[tuple[int | None, str], Reference] = {}

    def number(self, source: Source) -> int:
        key = source["source"], source["text"]
        return self._cited.setdefault(key, {"number": len(self._cited) + 1, **source})["number"]

    def evidence(self, quotes: Iterable[Quote]) -> list[NumberedQuote]:
        found = {(self.number(quote["source"]), quote["start"], quote["end"]): quote["source"] for quote in quotes}
        return [
            NumberedQuote(reference=number, quote=source["text"][start:end], start=start, end=end)
            for (number, start, end), source in found.items()
        ]

    def listed(self) -> list[Reference]:
        return list(self._cited.values())


def label(number: int | None) -> str:
    return "[?]" if number is None else f"[{number}]"


def marker_position(text: str, end: int, unbreakable: Sequence[Range]) -> int:
    """Where the marker goes for words that stop at `end`: outside any link, code, emphasis, quotation or word."""
    end = _past(end, unbreakable)
    closing = _CLOSING.match(text, end)
    return closing.end() if closing else end


def _past(end: int, unbreakable: Sequence[Range]) -> int:
    """`end`, or the end of the range that it falls in."""
    nearest = bisect_right(unbreakable, (end, 0))
    return max(end, unbreakable[nearest - 1][1]) if nearest else end


def _before(start: int, markup: Sequence[Range]) -> int:
    """`start`, or the start of the range that it falls in."""
    nearest = bisect_right(markup, (start, 0))
    return markup[nearest - 1][0] if nearest and start < markup[nearest - 1][1] else start


def write_markers(
    answer: str, prose: Prose, marks: Sequence[Mark], written: Sequence[Range], references: References
) -> tuple[str, list[Span]]:
    """The answer with a marker for each mark and without the `written` ranges, and the spans that say so."""
    answer_end = len(answer)
    answer += closing_fence(answer)  # Or a block's marker would be read as more of its code.
    placed = _placed(answer, prose, marks)
    # The sources that markers show get their numbers before any other evidence does.
    labels = [
        label(references.number(mark.quotes[0]["source"]) if mark.verdict == "supported" else None) for mark in placed
    ]
    # Anything after a closing fence would undo it.
    line_breaks = {end: "\n" + margin_below(answer[start:end]) for start, end in find_blocks(answer)}
    kept = list(answer)  # Emptied where a range is left out, so that the offsets still hold.
    for start, end in written:
        kept[start:end] = [""] * (end - start)
    text, spans, position = "", [], 0
    for mark, marker in zip(placed, labels, strict=True):
        text += "".join(kept[position : mark.at]) + line_breaks.get(mark.at, " ") + marker
        position = mark.at
        spans.append(
            Span(
                start=mark.start,
                end=min(mark.end, answer_end),
                verdict=mark.verdict,
                score=round(float(mark.score), 4),
                marker=[len(text) - len(marker), len(text)],
                evidence=references.evidence(mark.quotes),
            )
        )
    return text + "".join(kept[position:]), spans


def _placed(answer: str, prose: Prose, marks: Sequence[Mark]) -> list[Mark]:
    """The marks in order, with offsets in the answer, each marker where it breaks nothing."""
    tags = [tag.span() for tag in _TAG.finditer(answer)]
    unbreakable = merged([*find_unbreakable(answer), *tags])
    markup = merged([*find_links(answer), *find_inline_code(answer), *tags])
    placed: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: mark.start):
        start, end = prose.locate(mark.start, mark.end)
        start = _before(_word_start(answer, start), markup)
        words_end = prose.origin[mark.at - 1] + 1
        at, markup_end = marker_position(answer, words_end, unbreakable), _past(words_end, unbreakable)
        if "\n" not in answer[end:markup_end]:  # A span takes in its link, but not its whole block.
            end = max(end, markup_end)
        # Two markers in one place would leave the reader guessing, so the worse one speaks for both.
        if placed and (at <= placed[-1].at or end <= placed[-1].end):
            earlier = placed.pop()
            worse = earlier if earlier.verdict != "supported" else mark
            placed.append(worse._replace(start=earlier.start, end=max(end, earlier.end), at=earlier.at))
        else:
            placed.append(mark._replace(start=max(start, placed[-1].end if placed else 0), end=end, at=at))
    return placed


def _word_start(text: str, start: int) -> int:
    """A span never starts inside an identifier such as B-102."""
    opening = _OPENING.search(text, max(0, start - _LONGEST_IDENTIFIER), start + 1)
    return opening.start() if opening else start
