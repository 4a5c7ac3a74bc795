"""Write the markers into an answer, and number the references that they lead to."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence

from cok_agent.citation.marks import Mark
from cok_agent.language.prose import Prose, Range, find_code, find_links
from cok_agent.report import Evidence, Quote, Reference, Source, Span

_CLOSING = re.compile(r"""(?:(?<=[a-zA-Z\d])[-/.'’]?[a-zA-Z\d]+|[*_~"”’')%+°#]|</\w{1,8}>)*""")


class References:
    """The sources cited so far, numbered by first use."""

    def __init__(self) -> None:
        self._cited: dict[tuple[int | None, str], Reference] = {}

    def number(self, source: Source) -> int:
        key = source["source"], source["text"]
        return self._cited.setdefault(key, {"number": len(self._cited) + 1, **source})["number"]

    def evidence(self, quotes: Iterable[Quote]) -> list[Evidence]:
        found = {(self.number(quote["source"]), quote["start"], quote["end"]): quote["source"] for quote in quotes}
        return [
            Evidence(reference=number, quote=source["text"][start:end], start=start, end=end)
            for (number, start, end), source in found.items()
        ]

    def listed(self) -> list[Reference]:
        return list(self._cited.values())


def label(number: int | None) -> str:
    return "[?]" if number is None else f"[{number}]"


def find_unbreakable(text: str) -> list[Range]:
    return sorted([*find_links(text), *find_code(text)])


def marker_position(text: str, end: int, unbreakable: Sequence[Range]) -> int:
    """Where the marker goes for words that stop at `end`: outside any link, code, emphasis, quotation or word."""
    nearest = bisect_right(unbreakable, (end, 0))
    end = max([end, *(stop for _, stop in unbreakable[max(0, nearest - 2) : nearest])])
    closing = _CLOSING.match(text, end)
    return closing.end() if closing else end


def write_markers(
    answer: str, prose: Prose, marks: Sequence[Mark], written: Sequence[Range], references: References
) -> tuple[str, list[Span]]:
    """The answer with a marker for each mark and without the `written` ranges, and the spans that say so."""
    placed = _placed(answer, prose, marks)
    labels = [
        label(references.number(mark.quotes[0]["source"]) if mark.verdict == "supported" else None) for mark in placed
    ]
    edits = sorted([*((mark.at, 0, index) for index, mark in enumerate(placed)), *((a, 1, b) for a, b in written)])
    pieces: list[str] = []
    spans: list[Span] = []
    position = length = 0
    for at, is_cut, detail in edits:
        pieces.append(answer[position:at])
        length += len(pieces[-1])
        position = max(position, detail if is_cut else at)
        if not is_cut:
            mark = placed[detail]
            pieces.append(f" {labels[detail]}")
            length += len(pieces[-1])
            spans.append(
                Span(
                    start=mark.start,
                    end=mark.end,
                    verdict=mark.verdict,
                    score=round(float(mark.score), 4),
                    marker=[length - len(labels[detail]), length],
                    evidence=references.evidence(mark.quotes),
                )
            )
    return "".join(pieces) + answer[position:], spans


def _placed(answer: str, prose: Prose, marks: Sequence[Mark]) -> list[Mark]:
    """The marks in order, with offsets in the answer, each marker where it breaks nothing."""
    unbreakable = find_unbreakable(answer)
    placed: list[Mark] = []
    for mark in sorted(marks, key=lambda mark: mark.start):
        start, end = prose.locate(mark.start, mark.end)
        at = marker_position(answer, prose.origin[mark.at - 1] + 1, unbreakable)
        mark = mark._replace(start=start, end=end, at=at)
        # Two markers in one place would leave the reader guessing, so the worse one speaks for both.
        if placed and at <= placed[-1].at:
            earlier = placed.pop()
            worse = earlier if earlier.verdict != "supported" else mark
            mark = worse._replace(start=earlier.start, end=end, at=earlier.at)
        placed.append(mark)
    return placed
