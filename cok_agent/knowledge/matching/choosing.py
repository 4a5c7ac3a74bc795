"""Choosing the few facts that a model should see."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, Fact, FactPath, Link
from cok_agent.knowledge.matching.judging import Judge, Side
from cok_agent.knowledge.matching.linking import Party
from cok_agent.knowledge.matching.mentions import Mention, find_mentions, overlaps
from cok_agent.knowledge.matching.questions import answer_parts
from cok_agent.knowledge.matching.senses import IMPLIED, SAME, meaning, names_a_sense
from cok_agent.knowledge.phrases import Phrase, root
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.language.words import Word, tokenize, word_set

Similarity = Callable[[str, list[str]], list[float]]
"""The cosine between a text and each of several others."""

_VAGUE = word_set("tell describe explain know give name list please information facts something anything everything")
_PER_LINK = 3
_ENTITIES = 24
_NEAR, _NEARER = 0.25, 0.45


class Ranked(NamedTuple):
    score: float
    path: FactPath


def flatten(ranked: Iterable[Ranked], limit: int) -> list[Fact]:
    """The best paths' facts, each once. A path goes in whole or not at all."""
    facts: dict[str, Fact] = {}
    for _, path in sorted(ranked, key=lambda ranked: -ranked.score):
        new = {key: fact for fact in path if (key := str(fact.triple).casefold()) not in facts}
        if len(facts) + len(new) <= limit:
            facts |= new
    return list(facts.values())


def for_question(question: str, judge: Judge, similarity: Similarity) -> list[Ranked]:
    """The paths that answer the question or, where it cannot be read that closely, those nearest to its words."""
    mentions = find_mentions(question, judge.source, question)
    parts = answer_parts(question, mentions, judge)
    answers = [answer for row in zip_longest(*parts) for answer in row if answer]
    ranked = [Ranked(3.0, answer.path) for answer in answers]
    return ranked if all(parts) else ranked + _nearby(question, mentions, judge.source, similarity)


def for_triple(subject: Party, phrase: Phrase, object: Party, judge: Judge, similarity: Similarity) -> list[Ranked]:
    """What the source says in place of a triple: the true object, else how its ends are related, else the nearest."""
    source = judge.source
    sides = (Side(subject, phrase, object), Side(object, phrase.reversed(), subject))
    if instead := next(filter(None, (judge.values(side, floor) for floor in (SAME, IMPLIED) for side in sides)), None):
        return [Ranked(3.0, (fact,)) for fact in _current_first(instead)]
    ranked = [Ranked(2.0, (fact,)) for fact in _between(source, subject.entities, object.entities)]
    # What else the subject did in this way is worth telling only if it is one or two things.
    if len(others := judge.walk(subject.entities, [phrase.asserted()])) <= 2:
        ranked += [Ranked(1.5, path) for path in others.values()]
    links = [link for link in source.links(subject.entities) if link.outgoing]
    if ranked or not links:
        return ranked
    cosine, nearest = max(
        zip(similarity(phrase.text, [link.relation.label for link in links]), range(len(links)), strict=True)
    )
    return [Ranked(cosine, (fact,)) for fact in source.facts([links[nearest]], _PER_LINK) if cosine >= _NEARER]


def for_name(name: str, source: KnowledgeSource, limit: int) -> list[Ranked]:
    entities = (Party(name, source).entities or source.search(name, 5))[:5]
    links = sorted(source.links(entities), key=lambda link: (entities.index(link.entity), not link.outgoing))[:limit]
    return [Ranked(1.0, (fact,)) for fact in source.facts(links, max(_PER_LINK, limit // max(len(links), 1)))]


def _between(source: KnowledgeSource, ours: Sequence[Entity], theirs: Sequence[Entity]) -> list[Fact]:
    if not ours or not theirs:
        return []
    return [
        fact
        for starts, ends in ((ours, theirs), (theirs, ours))
        for fact in source.facts([link for link in source.links(starts) if link.outgoing], _PER_LINK, ends)
        if fact.head != fact.tail
    ]


def _nearby(
    question: str, mentions: Sequence[Mention], source: KnowledgeSource, similarity: Similarity
) -> list[Ranked]:
    names = [mention for mention in mentions if mention.is_name and not mention.party.value]
    if linked := [mention for mention in names if mention.party.entities]:
        words = [word for word in tokenize(question) if not any(name.start <= word.start < name.end for name in linked)]
        joining = [Ranked(2.0, (fact,)) for fact in _joining(source, linked)]
        return joining + _around_names(words, source.links(_entities(linked)), source, similarity)
    nouns: list[Mention] = []
    for mention in mentions:
        if not mention.is_name and not any(overlaps(mention, other) for other in nouns):
            nouns.append(mention)
    # A short question about a name that the source lacks is not about its one or two nouns.
    if not nouns or (len(nouns) < 3 and any(name.start for name in names)):
        return []
    # Common nouns are joined in many ways, and only the whole fact shows which one matters.
    between = _joining(source, nouns)[:40]
    links = [link for link in source.links(_entities(nouns)) if link.outgoing]
    facts = list(dict.fromkeys([*between, *source.facts(links[:30], 2)]))
    cosines = zip(facts, similarity(question, [fact.sentence for fact in facts]), strict=True)
    return [Ranked(cosine + 0.2 * (fact in between), (fact,)) for fact, cosine in cosines if cosine >= _NEARER]


def _entities(mentions: Sequence[Mention]) -> list[Entity]:
    return list({entity: None for mention in mentions for entity in mention.party.entities[:3]})[:_ENTITIES]


def _joining(source: KnowledgeSource, mentions: Sequence[Mention]) -> list[Fact]:
    owners = {entity: mention for mention in mentions for entity in mention.party.entities}
    entities = _entities(mentions) if len(mentions) > 1 else []
    facts = dict.fromkeys(_between(source, entities, entities))
    return [fact for fact in facts if owners[fact.head] is not owners[fact.tail]]


def _around_names(
    words: list[Word], links: Sequence[Link], source: KnowledgeSource, similarity: Similarity
) -> list[Ranked]:
    """The facts whose relations the other words of the question name, one or two steps out."""
    asked = {root(word) for word in words if word.is_content and word.folded not in _VAGUE}
    if not asked:
        about = sorted(links, key=lambda link: (not link.outgoing, not meaning(link.relation).senses))[:12]
        return [Ranked(0.5, (fact,)) for fact in source.facts(about, 1)]
    if words[0].folded == "who":  # "Developed in" a country is no answer to who developed something.
        links = [link for link in links if not (link.outgoing and "place" in meaning(link.relation).traits)]
    ranked = []
    named = _named(links, asked)
    for link, (score, used) in named.items():
        for at, fact in enumerate(_current_first(source.facts([link], 12))[: _PER_LINK + 2]):
            ranked.append(Ranked(1 + score - 0.3 * at, (fact,)))
            if asked - used and at < _PER_LINK:
                onward = _named(source.links([fact.tail if link.outgoing else fact.head]), asked - used)
                seconds = source.facts([link for link in onward if link.outgoing], _PER_LINK)
                ranked += [Ranked(1.5 + score - 0.3 * at, (fact, second)) for second in seconds if second != fact]
    if asked - {word for _, used in named.values() for word in used}:
        rest = [link for link in links if link not in named and link.outgoing]
        # A relation that is known to be another than the one asked for would only mislead.
        rest = [link for link in rest if not (names_a_sense(asked) and meaning(link.relation).senses)]
        cosines = similarity(" ".join(word.text for word in words), [link.relation.label for link in rest])
        floor, count = (_NEARER, 1) if ranked else (_NEAR, 2)
        for cosine, at in sorted(zip(cosines, range(len(rest)), strict=True), reverse=True)[:count]:
            if cosine >= floor:
                ranked += [Ranked(cosine, (fact,)) for fact in source.facts([rest[at]], 2)]
    return ranked


def _current_first(facts: Sequence[Fact]) -> list[Fact]:
    return sorted(sorted(facts, key=lambda fact: fact.period, reverse=True), key=lambda fact: fact.has_ended)


def _named(links: Sequence[Link], asked: set[str]) -> dict[Link, tuple[float, frozenset[str]]]:
    """The links that some of these roots name best, each with a score and the roots that it uses."""
    scored = []
    for link in links:
        wordings = meaning(link.relation).wordings
        fits = [
            (max(score for _, score in wordings[roots]) + 0.2 * (len(roots) - 1), roots)
            for roots in wordings
            if roots <= asked
        ]
        if fits:
            score, roots = max(fits, key=lambda fit: fit[0])
            scored.append((score - 0.12 * (not link.outgoing), roots, link))
    taken: set[tuple[Entity, str]] = set()
    chosen: dict[Link, tuple[float, frozenset[str]]] = {}
    for score, roots, link in sorted(scored, key=lambda scored: -scored[0]):
        if len(chosen) < 6 and any((link.entity, word) not in taken for word in roots):
            chosen[link] = score, roots
            taken.update((link.entity, word) for word in roots)
    return chosen
