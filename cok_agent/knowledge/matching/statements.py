"""Free text against one source."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice

from cok_agent.knowledge.facts import Match
from cok_agent.knowledge.matching.clauses import Clause, split_clauses
from cok_agent.knowledge.matching.grammar import Reading, read_clause
from cok_agent.knowledge.matching.judging import Judge, best
from cok_agent.knowledge.matching.mentions import Mention, Token, find_mentions, lay_out, overlaps
from cok_agent.knowledge.matching.senses import meaning

_LAYOUTS = 60
_READINGS = 24


def find_statements(claim: str, judge: Judge, context: str = "") -> list[Match]:
    mentions = find_mentions(claim, judge.source, f"{context} {claim}")
    names = [mention for mention in mentions if mention.is_name]
    matches = []
    for layout in islice(_layouts(names, mentions[len(names) :], judge), _LAYOUTS):
        common = {mention.party for mention in layout if not mention.is_name}
        for clause in split_clauses(lay_out(claim, layout)):
            if common <= {token.party for token in clause.tokens}:
                matches.append(_judged(claim, clause._replace(is_guess=clause.is_guess or bool(common)), judge))
    return distinct(matches)


def distinct(matches: Sequence[Match]) -> list[Match]:
    """One verdict for each stretch of the claim, in its order. Support comes first, then the widest match."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: (match.verdict != "supported", -len(_covered(match)), -match.score)):
        if match.verdict != "unknown" and not any(
            _covered(match) <= _covered(other) or (match.verdict != other.verdict and match.wording == other.wording)
            for other in kept
        ):
            kept.append(match)
    return sorted(kept, key=lambda match: match.spans[-1])


def _covered(match: Match) -> set[int]:
    return {at for start, end in match.spans for at in range(start, end)}


def _layouts(names: list[Mention], common: list[Mention], judge: Judge) -> Iterator[list[Mention]]:
    """The names alone; then with each common noun, and each pair of them that a fact joins."""
    yield names
    if names:
        yield from ([*names, mention] for mention in common)
    if len(common) > 1:
        entities = list({entity: None for mention in common for entity in mention.party.entities})[:_LAYOUTS]
        links = [link for link in judge.source.links(entities) if link.outgoing]
        joined = {frozenset((fact.head, fact.tail)) for fact in judge.source.facts(links, _LAYOUTS, entities)}
        for one, other in combinations(common, 2):
            pairs = (frozenset((ours, theirs)) for ours in one.party.entities for theirs in other.party.entities)
            if not overlaps(one, other) and any(pair in joined for pair in pairs):
                yield [*names, one, other]


def _judged(claim: str, clause: Clause, judge: Judge) -> Match:
    matches = []
    for reading in islice(dict.fromkeys(read_clause(clause.tokens)), _READINGS):
        match = judge.chain(reading.start, reading.phrases, reading.end)
        if match.verdict == "unknown" and len(reading.phrases) > 1:
            match = judge.chain(reading.end, [phrase.reversed() for phrase in reversed(reading.phrases)], reading.start)
        if _stands(match, clause, reading):
            spans = _spans(claim, [token for token in clause.tokens if token not in reading.unread])
            own = _spans(claim, [token for token in clause.own if token not in reading.unread])
            matches.append(replace(match, wording=claim[slice(*own[-1])], spans=spans))
            if match.verdict == "supported" and not reading.unread:
                break
    return best(matches[::-1])


def _stands(match: Match, clause: Clause, reading: Reading) -> bool:
    if match.verdict != "supported":
        return match.verdict == "contradicted" and (
            not clause.is_guess
            or any(phrase.negated for phrase in reading.phrases)
            or any(meaning(fact.predicate).negated for fact in match.facts)
        )
    return not clause.is_mutual or all("symmetric" in meaning(fact.predicate).traits for fact in match.facts)


def _spans(claim: str, tokens: Sequence[Token]) -> tuple[tuple[int, int], ...]:
    """The stretches that the tokens fill, joined wherever no word lies between."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted({(token.start, token.end) for token in tokens if token.end > token.start}):
        if spans and not any(map(str.isalnum, claim[spans[-1][1] : start])):
            start = spans.pop()[0]
        spans.append((start, end))
    return tuple(spans)
