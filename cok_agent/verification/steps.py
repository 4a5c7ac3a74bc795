"""Numbered steps that an answer gives in another order than its source."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

from cok_agent.verification.candidates import Candidate
from cok_agent.verification.judgement import Judgement

_NUMBERED_LINE = re.compile(r"[ \t]*(?:step )?\d{1,2}[.):] ", re.I)
_GOES_ON = re.compile(r"(?:then|next|afterwards|after that|finally)\b", re.I)
_FARTHEST = 4  # Statements that lie further apart are no steps of one procedure.
_LEAST_SHARE = 0.5  # Of a step's words, for a statement to be that step.


class _Step(NamedTuple):
    judgement: Judgement
    stated: Candidate | None = None
    shared: int = 0
    """How many words the two have in common."""


def doubt_misordered(judgements: Sequence[Judgement]) -> None:
    """Two steps in a row are contradicted if a source's own procedure has them the other way round."""
    numbered = groupby((one for one in judgements if one.claim.step), lambda one: one.claim.step)
    steps = [max(map(_locate, parts), key=lambda step: step.shared) for _, parts in numbered]
    for first, second in pairwise(steps):
        is_next = second.judgement.claim.step == first.judgement.claim.step + 1
        if is_next and first.stated and second.stated and _comes_before(second.stated, first.stated):
            for judgement, instead in ((first.judgement, second.stated), (second.judgement, first.stated)):
                judgement.verdict, judgement.score, judgement.instead = "contradicted", 0.0, [instead]
                judgement.doubted = frozenset(judgement.claim.own_terms)


def _locate(judgement: Judgement) -> _Step:
    evidence = judgement.evidence
    if judgement.verdict != "supported":
        return _Step(judgement)
    best = evidence.stating(judgement.claim.terms)[0]
    shared = sum(int(row[evidence.chosen.index(best)]) for row in evidence.matches.values())
    return _Step(judgement, best, shared) if shared >= _LEAST_SHARE * len(evidence.matches) else _Step(judgement)


def _comes_before(earlier: Candidate, later: Candidate) -> bool:
    is_near = earlier.place[0] == later.place[0] >= 0 and 0 < later.place[1] - earlier.place[1] <= _FARTHEST
    return is_near and earlier.statement.context == later.statement.context and _is_step(later)


def _is_step(candidate: Candidate) -> bool:
    quote = candidate.quotes[0]
    text = quote["source"]["text"]
    line = text.rfind("\n", 0, quote["start"]) + 1
    return bool(_NUMBERED_LINE.match(text, line) or _GOES_ON.match(candidate.statement.text))
