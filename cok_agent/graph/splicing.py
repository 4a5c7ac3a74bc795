"""Changing a report's text, with its markers' offsets kept right."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise

from cok_agent.report import NumberedQuote, Reference, Report, Span

Insertion = tuple[int, str]

_MOST_INSERTED = 8  # Characters in a row, such as the backticks that make markup inert.


class Places:
    """Where the answer's characters stand in the text, which adds markers, spaces and a little markup to them."""

    def __init__(self, report: Report) -> None:
        text = list(report["text"])
        for start, end in (span["marker"] for span in report["spans"]):
            text[start:end] = " " * (end - start)
        self._written = [at for at, character in enumerate(text) if not character.isspace()]
        visible = "".join(text[at] for at in self._written)
        self._written.append(len(text))
        # For each visible character of the answer: its offset there, and its place among the text's visible ones.
        self._origins: list[int] = []
        self._ranks: list[int] = []
        rank = 0
        for character in re.finditer(r"\S", report["answer"]):
            if (found := visible.find(character[0], rank, rank + _MOST_INSERTED)) >= 0:
                self._origins.append(character.start())
                self._ranks.append(found)
                rank = found + 1

    def start(self, offset: int) -> int:
        """In the text, the start of what begins at `offset` in the answer."""
        index = bisect_left(self._origins, offset)
        return self._written[self._ranks[index] if index < len(self._ranks) else -1]

    def end(self, offset: int) -> int:
        """In the text, the end of what stops at `offset` in the answer."""
        index = bisect_left(self._origins, offset)
        return self._written[self._ranks[index - 1]] + 1 if index else 0


def with_insertions(report: Report, insertions: Sequence[Insertion]) -> Report:
    """The report with each string put into its text at its position."""
    insertions = sorted(insertions, key=lambda insertion: insertion[0])
    positions, added = [at for at, _ in insertions], [piece for _, piece in insertions]
    shifts = [0, *accumulate(map(len, added))]
    kept = [report["text"][start:end] for start, end in pairwise([0, *positions, len(report["text"])])]
    spans: list[Span] = []
    for span in report["spans"]:
        shift = shifts[bisect_right(positions, span["marker"][0])]
        spans.append({**span, "marker": [offset + shift for offset in span["marker"]]})
    text = "".join(before + piece for before, piece in zip(kept, [*added, ""], strict=True))
    return {**report, "text": text, "spans": spans}


def continuing(sent: Report | None, report: Report) -> Report:
    """The report of an answer that begins with the one `sent`, whose text and reference numbers cannot change."""
    if sent is None:
        return report
    references = {_key(reference): reference for reference in sent["references"]}
    numbers = {}
    for reference in report["references"]:
        known = references.setdefault(_key(reference), {**reference, "number": len(references) + 1})
        numbers[reference["number"]] = known["number"]

    def renumbered(evidence: Sequence[NumberedQuote]) -> list[NumberedQuote]:
        return [{**one, "reference": numbers[one["reference"]]} for one in evidence]

    done = len(sent["answer"])
    rest = report["answer"][done:]
    position = Places(report).start(done)
    text, spans = sent["text"] + rest[: len(rest) - len(rest.lstrip())], list(sent["spans"])
    for span in report["spans"]:
        if span["marker"][0] >= position:
            evidence = renumbered(span["evidence"])
            label = f"[{evidence[0]['reference']}]" if span["verdict"] == "supported" else "[?]"
            text += report["text"][position : span["marker"][0]] + label
            marker, position = [len(text) - len(label), len(text)], span["marker"][1]
            spans.append({**span, "start": max(span["start"], done), "marker": marker, "evidence": evidence})
    return {
        **report,
        "text": text + report["text"][position:],
        "spans": spans,
        "references": list(references.values()),
        "triples": [{**triple, "evidence": renumbered(triple["evidence"])} for triple in report["triples"]],
    }


def _key(reference: Reference) -> tuple[int | None, str]:
    return reference["source"], reference["text"]
