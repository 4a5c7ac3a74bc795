"""Which facts hold at the time that a claim or a question speaks of."""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, Fact
from cok_agent.language.polarity import FLAG_WORDS
from cok_agent.language.verbs import IRREGULAR_PAST, find_verb
from cok_agent.language.words import stems, tokenize, word_set

_PAST = word_set("was were had did former formerly previous previously once ex until")
_FLAG_STEMS = frozenset(stems(" ".join(FLAG_WORDS)))
_FORMER = re.compile(r"(?:former|formerly|previous|past|ex)\b", re.I)
_BETWEEN_CLAUSES = re.compile(r"[,;] | (?:and|but) ")
_COMPOUND = re.compile(r"(?<=\w)-(?:born|based)\b")
_YEAR = re.compile(r"(?<![\d.,])[12]\d{3}(?![.,]?\d)")


class Time(NamedTuple):
    is_past: bool
    is_future: bool
    years: list[int]


def time_of(text: str) -> Time:
    """When a text may speak of. "Owned" is past, but "is owned", "owned by" and "Swiss-born" are not."""
    said = tokenize(_COMPOUND.sub("", text))
    words = ["", *(word.folded for word in said if word == said[0] or not word.text.istitle()), ""]  # Not "Reed".
    has_past_verb = any(
        (word.endswith("ed") or word in IRREGULAR_PAST) and before not in ("is", "are") and after != "by"
        for (before, word), after in zip(pairwise(words), words[2:], strict=False)
    )
    return Time(has_past_verb or bool(_PAST.intersection(words)), "will" in words, list(map(int, _YEAR.findall(text))))


def usable(facts: Sequence[Fact], text: str) -> list[Fact]:
    """The facts that could bear a text out. One that is over, yet to come or has a caveat needs a text that says so."""
    time, said = time_of(text), set(stems(text))
    latest: dict[tuple[Entity, Entity], str] = {}
    for fact in facts:
        if fact.is_moment and fact.has_begun and fact.value:
            latest[fact.head, fact.predicate] = max(fact.period, latest.get((fact.head, fact.predicate), ""))

    def is_timely(fact: Fact) -> bool:
        if fact.period and any(fact.holds_in(year) or str(year) in fact.period for year in time.years):
            return True
        if not fact.has_begun:
            return time.is_future
        is_superseded = fact.is_moment and fact.period < latest.get((fact.head, fact.predicate), "")
        is_over = fact.has_ended or is_superseded or _FORMER.match(fact.relation)
        return not is_over or (time.is_past and not _is_told_as_present(fact, text))

    def is_heeded(relation: Entity, value: Entity) -> bool:
        return bool(said.intersection(stems(f"{relation.label} {value.label}")).difference(_FLAG_STEMS))

    return [fact for fact in facts if is_timely(fact) and all(is_heeded(*caveat) for caveat in fact.caveats)]


def _is_told_as_present(fact: Fact, text: str) -> bool:
    """Each clause has its own tense: "Ada was born in Orlen and chairs Tarn"."""
    clauses = [clause for clause in _BETWEEN_CLAUSES.split(text) if fact.object in clause]
    return bool(clauses) and all(_has_verb(clause) and not time_of(clause).is_past for clause in clauses)


def _has_verb(clause: str) -> bool:
    return find_verb(tokenize(f"it {clause}")) is not None  # A clause may open with its verb.


def at_its_time(facts: Sequence[Fact], text: str) -> list[Fact]:
    """The usable facts, the latest first. If some are known to hold in a year that the text gives, only those."""
    found = sorted(usable(facts, text), key=lambda fact: (not fact.has_ended, fact.weight, fact.period), reverse=True)
    return [fact for fact in found if any(map(fact.holds_in, time_of(text).years))] or found
