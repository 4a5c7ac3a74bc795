"""New examples from sound ones, by a change to the claim or to its sources."""

import random
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby

from cok_agent.language.prose import Range
from cok_agent.language.terms import read_terms
from cok_agent.statements import Statement
from cok_agent.verification.claims import Claim
from tools.verifier.cases import Labelled, as_fact, evidence_for
from tools.verifier.labels import FLAWED

_SYMMETRIC = re.compile(
    "spouse|sibling|partner|border|twin|sister|rival|relat|same|nym|name|known|alias|adjacent|connect"
)


def borrowed(sound: Iterable[Labelled]) -> Iterator[Labelled]:
    """A name or value gives way to a neighbour of its kind. Labelled data has few such faults, and people make many."""
    chance = random.Random(0)
    for one in sound:
        text = one.claim.text
        nearby = [shown.statement.text for shown in evidence_for(one).chosen[:5] if shown.statement.kind == "sentence"]
        rivals = [(kind, source[start:end]) for source in nearby for kind, (start, end) in _keys(source)]
        swaps = [
            (start, end, rival)
            for kind, (start, end) in _keys(text)
            for other, rival in rivals
            if other == kind and any(text[start:end] in source for source in nearby)
            if not any(word in f"{one.claim.context} {text}" for word in rival.split())
            if not any(word in name and rival in name for _, name in rivals for word in text[start:end].split())
        ]
        if swaps and not one.claim.before:
            start, end, rival = chance.choice(swaps)
            claim = replace(one.claim, text=text[:start] + rival + text[end:], links=[])
            yield replace(one, claim=claim, labels=FLAWED, faults=[(start, start + len(rival))])


def _keys(text: str) -> Iterator[tuple[object, Range]]:
    """Each name and exact value, with its kind. Names are alike if the same word leads to them."""
    terms = read_terms(text)
    before = dict(zip(terms[1:], (term.word.folded for term in terms), strict=False))
    for (is_name, _), run in groupby(terms, lambda term: (term.name, term.phrase)):
        words = list(run)
        if is_name:
            opening = before.get(words[0], "")
            yield (opening in ("in", "at", "from"), opening == "the"), (words[0].word.start, words[-1].word.end)
        for term in words:
            if term.value and term.is_figure and term.value.bound == "exact":
                kind = term.value.kind, term.value.unit, tuple(map(bool, term.value.date))
                yield kind, (term.word.start, term.word.end)


def cut_short(sound: Iterable[Labelled]) -> Iterator[Labelled]:
    """The opening clauses of a claim, as the check asks of what is left of a flawed one."""
    for one in sound:
        opening, comma, _ = one.claim.text.rpartition(", ")
        if comma and len(opening.split()) >= 8 and not one.claim.after:
            yield replace(one, claim=replace(one.claim, text=f"{opening}.", links=[]))


def rewired(sound: Iterable[Labelled]) -> Iterator[Labelled]:
    """A graph loses one fact that the claim states, but keeps both of its ends. The sound twin gains a stray fact."""
    chance = random.Random(0)
    graphs = [(one, [fact for fact in one.sources if isinstance(fact, Statement)]) for one in sound]
    relations = sorted({_parts(fact)[0] for _, facts in graphs for fact in facts})
    for one, facts in graphs:
        objects = [_parts(fact)[1] for fact in facts]
        stated = [
            fact
            for fact, object_ in zip(facts, objects, strict=True)
            if len(object_) > 3 and object_ in one.claim.text and sum(object_ in other for other in objects) == 1
            if fact.context.split()[-1] in one.claim.text
        ]
        if not stated:
            continue
        fact = chance.choice(stated)
        relation, object_ = _parts(fact)
        others = sorted({other.context for other in facts} - {fact.context, object_})
        changes = [[as_fact(fact.context, chance.choice(relations), object_)]]
        changes += [[as_fact(other, relation, object_)] for other in others[:1]] * 2
        changes += [[]] * 3 * any(other.context == object_ for other in facts)
        rest, start = [other for other in facts if other != fact], one.claim.statement.index(object_)
        changed = _by_subject([*rest, *chance.choice(changes)])
        yield replace(one, sources=changed, labels=FLAWED, faults=[(start, start + len(object_))])
        stray = as_fact(fact.context, chance.choice(relations), chance.choice(objects))
        yield replace(one, sources=_by_subject([*facts, stray] if relation != _parts(stray)[0] else facts))


def turned_round(sound: Iterable[Labelled]) -> Iterator[Labelled]:
    """The two ends of one fact change places in the claim."""
    for one in sound:
        ends = [(fact.context, *_parts(fact)) for fact in one.sources if isinstance(fact, Statement)]
        named = [fact for fact in ends if fact[0] in one.claim.text and fact[2] in one.claim.text]
        if len(named) != 1 or _SYMMETRIC.search(named[0][1]):
            continue
        subject, _, object_ = named[0]
        first, second = sorted((subject, object_), key=one.claim.text.index)
        before, _, rest = one.claim.text.partition(first)
        between, found, after = rest.partition(second)
        if found and len(between.split()) > 1 and between.split()[-1] not in ("is", "was", "are", "were"):
            text = f"{before}{second}{between}{first}{after}"
            claim = replace(one.claim, text=text[0].upper() + text[1:], links=[])
            yield replace(one, claim=claim, labels=FLAWED, faults=[(len(before), len(text) - len(after))])


def listed(sound: Iterable[Labelled]) -> Iterator[Labelled]:
    """One fact of each graph as a bullet or a table's cell, and again under another fact's label."""
    chance = random.Random(0)
    for one in {str(one.sources): one for one in sound}.values():
        facts = [fact for fact in one.sources if isinstance(fact, Statement)]
        if len({_parts(fact)[0] for fact in facts}) < 2:
            continue
        fact, other = chance.sample(facts, 2)
        column = chance.choice(["", ", Value", ", Details", ", Information"])
        for relation in dict.fromkeys(_parts(named)[0] for named in (fact, other)):
            object_, before = _parts(fact)[1], f"{relation.capitalize()}{column}: "
            is_stated = as_fact(fact.context, relation, object_) in facts
            claim = Claim(object_, before=before, form="answer", context=fact.context)
            faults = [(len(before), len(claim.statement))]
            yield replace(one, claim=claim, labels=("supported",) if is_stated else FLAWED, faults=faults, question="")


def _parts(fact: Statement) -> tuple[str, str]:
    relation, _, object_ = fact.text.removesuffix(".").partition(": ")
    return relation, object_


def _by_subject(facts: list[Statement]) -> list[Statement]:
    return sorted(facts, key=lambda fact: (fact.context, fact.text))
