"""Free text against one source."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, product

from cok_agent.knowledge.facts import Match
from cok_agent.knowledge.matching.clauses import Clause, split_clauses
from cok_agent.knowledge.matching.grammar import Parse, read_clause
from cok_agent.knowledge.matching.judging import Judge, best
from cok_agent.knowledge.matching.linking import Party, is_person
from cok_agent.knowledge.matching.mentions import Mention, Token, find_mentions, lay_out, overlaps
from cok_agent.knowledge.matching.senses import meaning
from cok_agent.knowledge.phrases import BE

_PRONOUN = re.compile(r"\s*(he|she|it|they|his|her|its|their)\b", re.I)
_LAYOUTS = 60
_PARSES = 24
_RESEMBLED_PARSES = 3


def find_statements(claim: str, judge: Judge, context: str = "", earlier: str = "") -> list[Match]:
    mentions = find_mentions(claim, judge.source, f"{context} {claim}")
    names = [mention for mention in mentions if mention.is_name]
    if earlier and (pronoun := _PRONOUN.match(claim)) and (party := _antecedent(pronoun[1].lower(), earlier, judge)):
        is_possessive = pronoun[1].lower() in ("his", "her", "its", "their")
        mentions.insert(0, Mention(*pronoun.span(1), party, True, is_possessive))
        names.insert(0, mentions[0])
    matches = []
    for layout in islice(_layouts(names, mentions[len(names) :], judge), _LAYOUTS):
        common = {mention.party for mention in layout if not mention.is_name}
        for clause in split_clauses(lay_out(claim, layout)):
            if not common or common & {token.party for token in clause.tokens}:
                matches.append(_judged(claim, clause._replace(is_guess=clause.is_guess or bool(common)), judge))
    return distinct(matches)


def distinct(matches: Sequence[Match]) -> list[Match]:
    """One verdict for each stretch of the claim, in its order. Support comes first, then the widest match."""
    kept: list[Match] = []
    for match in sorted(matches, key=lambda match: (match.verdict != "supported", -len(_covered(match)), -match.score)):
        if match.verdict != "unknown" and not any(_covered(match) <= _covered(other) for other in kept):
            kept.append(match)
    return sorted(kept, key=lambda match: match.spans[-1][1])


def _antecedent(pronoun: str, earlier: str, judge: Judge) -> Party | None:
    """What an opening pronoun stands for, if the sentence before leaves no doubt."""
    tokens = lay_out(earlier, [name for name in find_mentions(earlier, judge.source, earlier) if name.is_name])
    named = [(at, token.party) for at, token in enumerate(tokens) if token.party and not token.party.value]
    if not named:
        return None
    at, first = named[0]
    words = [token.text for token in tokens]
    if {"of", "that", "which"} & set(words[:at]) or "'s" in words[at + 1 : at + 2]:  # "The developer of X is Y."
        return named[1][1] if len(named) == 2 and words[named[1][0] - 1] in BE else None
    people = [party for _, party in named if any(is_person(judge.source, entity) for entity in party.entities)]
    return first if (people == [first] if pronoun in ("he", "she", "his", "her") else first not in people) else None


def _covered(match: Match) -> set[int]:
    return {at for start, end in match.spans for at in range(start, end)}


def _layouts(names: list[Mention], common: list[Mention], judge: Judge) -> Iterator[list[Mention]]:
    """The names alone; then with all the common nouns that a fact joins to a name; then with each one and each pair."""
    yield names
    if not common:
        return
    ends = list({entity: None for mention in common for entity in mention.party.entities})[:_LAYOUTS]
    starts = [entity for mention in names if not mention.party.value for entity in mention.party.entities] + ends
    links = [link for link in judge.source.links(starts) if link.outgoing]
    joined = {frozenset((fact.head, fact.tail)) for fact in judge.source.facts(links, _LAYOUTS, ends)}

    def are_joined(one: Mention, other: Mention) -> bool:
        return any(frozenset(pair) in joined for pair in product(one.party.entities, other.party.entities))

    tied: list[Mention] = []
    for mention in common:
        if not any(overlaps(mention, other) for other in tied) and any(are_joined(name, mention) for name in names):
            tied.append(mention)
    if len(tied) > 1:
        yield [*names, *tied]
    if names:
        yield from ([*names, mention] for mention in common)
    yield from ([*names, *pair] for pair in combinations(common, 2) if not overlaps(*pair) and are_joined(*pair))


def _judged(claim: str, clause: Clause, judge: Judge) -> Match:
    """By known wordings if they settle the clause. The models are asked only about its plainest parses."""
    parses = list(islice(dict.fromkeys(read_clause(clause.tokens)), _PARSES))
    match = _best_parse(claim, clause, parses, Judge(judge.source))
    if match.verdict == "unknown" and not clause.is_guess:
        return _best_parse(claim, clause, parses[:_RESEMBLED_PARSES], judge)
    return match


def _best_parse(claim: str, clause: Clause, parses: Sequence[Parse], judge: Judge) -> Match:
    matches = []
    for parse in sorted(parses, key=lambda parse: len(parse.unread)):
        match = judge.chain(parse.start, parse.phrases, parse.end)
        if match.verdict == "unknown" and len(parse.phrases) > 1:
            backwards = [phrase.reversed() for phrase in reversed(parse.phrases)]
            match = judge.chain(parse.end, backwards, parse.start)
        if _stands(match, clause, parse):
            spans, own = (
                _spans(claim, (token for token in tokens if token not in parse.unread))
                for tokens in (clause.tokens, clause.own)
            )
            matches.append(replace(match, wording=claim[slice(*own[-1])], spans=spans))
            if match.verdict == "supported":
                break
    return best(matches)


def _stands(match: Match, clause: Clause, parse: Parse) -> bool:
    if match.verdict == "supported":
        return not clause.is_mutual or all("symmetric" in meaning(fact.predicate).traits for fact in match.facts)
    # A guess may deny a fact that was found, but finding none under a guess shows nothing.
    is_denial = any(phrase.negated for phrase in parse.phrases)
    is_denial = is_denial or any(meaning(fact.predicate).negated for fact in match.facts)
    return match.verdict == "contradicted" and (is_denial or not clause.is_guess)


def _spans(claim: str, tokens: Iterable[Token]) -> tuple[tuple[int, int], ...]:
    """The stretches that the tokens fill, joined wherever no word lies between."""
    spans: list[tuple[int, int]] = []
    for start, end in sorted({(token.start, token.end) for token in tokens if token.end > token.start}):
        if spans and not any(map(str.isalnum, claim[spans[-1][1] : start])):
            start = spans.pop()[0]
        spans.append((start, end))
    return tuple(spans)
