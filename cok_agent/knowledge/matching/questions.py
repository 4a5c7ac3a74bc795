"""Parse a question as a statement with a gap, and finding what fills it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, FactPath
from cok_agent.knowledge.matching.clauses import said
from cok_agent.knowledge.matching.grammar import Tokens, are_nouns, positions, read_clause, trailing_year
from cok_agent.knowledge.matching.judging import Judge
from cok_agent.knowledge.matching.linking import Party, stated_value
from cok_agent.knowledge.matching.mentions import Mention, Token, lay_out
from cok_agent.knowledge.matching.places import climb, is_inside
from cok_agent.knowledge.matching.senses import SAME, Meaning, meaning
from cok_agent.knowledge.phrases import ARTICLES, BE, DO, HAVE, LINKING, read_phrase
from cok_agent.language.words import word_set

_ASKING = word_set("who whom what which where when how")
_WHO = word_set("who whom")
_ORDERS = word_set("name list give identify")
_COURTESIES = word_set("please can could you tell me do know and so then also")
_AUXILIARIES = BE | DO | HAVE | {"can"}
_TIMES = word_set("year date day month")
_VAGUE = word_set("in of to with associated affiliated connected linked belong have")
_NAMED_SORTS = word_set("language religion currency era period genre sport award instrument industry")
"""Sorts of thing that only a relation of that name leads to: "made in" may give a language, but also a country."""
_PARSES = 60


class Answer(NamedTuple):
    entity: Entity
    path: FactPath


class _Statement(NamedTuple):
    tokens: Tokens
    sort: str
    """What is asked for: "where", "when", "how", a noun such as "country", or nothing."""


def answer_parts(question: str, mentions: Sequence[Mention], judge: Judge) -> list[list[Answer]]:
    """For each part of the question, the paths that use all its words. None of them is a guess."""
    names = [mention for mention in mentions if mention.is_name]
    for layout in [names] if names else [[mention] for mention in mentions[:8]]:
        parts = _parts(lay_out(question, layout))
        answers = [_answers(part, judge) for part in parts]
        if names or any(answers):
            return answers
    return [[]]


def _parts(tokens: Tokens) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for at, token in enumerate(tokens):
        asks_again = token.text == "and" and any(ahead.text in _ASKING for ahead in tokens[at + 1 : at + 3])
        if token.text in ("?", ".", ";") or asks_again:
            parts.append([])
        elif token.text != ",":
            parts[-1].append(token)
    named = [token for token in tokens if token.party]
    if len(named) == 1:
        stands_for = {"it": named, "its": [*named, *said("'s", named[0])]}
        parts = [
            part if positions(part) else [new for token in part for new in stands_for.get(token.text, [token])]
            for part in parts
        ]
    return [part for part in parts if part] or [[]]


def _answers(tokens: Tokens, judge: Judge) -> list[Answer]:
    if len(positions(tokens)) != 1 + bool(trailing_year(tokens) and positions(tokens)[1:]) or len(tokens) > 24:
        return []
    gap = Token("", 0, 0, Party("", judge.source))
    tried = set()
    for statement in _statements(tokens, gap):
        for parse in islice(read_clause(statement.tokens), _PARSES):
            start, phrases = parse.start, parse.phrases
            if start is gap.party:
                start, phrases = parse.end, tuple(phrase.reversed() for phrase in reversed(phrases))
            if parse.unread and not _is_label(tokens, parse.unread):
                continue
            if (key := (tuple(replace(phrase, text="") for phrase in phrases), statement.sort)) not in tried:
                tried.add(key)
                if answers := _of_sort(judge, judge.walk(start.entities, phrases), statement.sort):
                    return answers
    return []


def _is_label(tokens: Tokens, unread: Tokens) -> bool:
    """Whether the unread words only say what something is: "the game Persona 5", or "a city that ..."."""
    start = tokens.index(unread[0])
    if list(tokens[start : start + len(unread)]) != list(unread) or tokens[start - 1].text not in ARTICLES:
        return False
    return len(unread) == 1 or start + len(unread) == positions(tokens)[0]


def _statements(tokens: Tokens, gap: Token) -> Iterator[_Statement]:
    while tokens[0].text in _COURTESIES:
        tokens = tokens[1:]
    ending: Tokens = ()
    if tokens[0].text in LINKING:  # "In which city ..."
        ending, tokens = tokens[:1], tokens[1:]
    asking, rest = tokens[0].text, tokens[1:]
    if tokens[-1].text in _ASKING:
        yield _Statement([*tokens[:-1], gap], "")
        return
    if asking not in _ASKING:
        yield _Statement([gap, *said("is", gap), *(rest if asking in _ORDERS else tokens)], "")
        return
    if asking == "how" and rest[0].text in ("many", "much"):
        rest = rest[1:]
    if len(rest) > 2 and rest[0].text in ("kind", "type", "sort") and rest[1].text == "of":
        rest = rest[2:]
    counts = [count for count in range(4 if asking in ("what", "which", "how") else 1) if are_nouns(rest[:count])]
    counts = [count for count in counts if rest[count].text not in LINKING or asking == "how" or count == 1]
    # The noun that is asked for ends at an auxiliary, if there is one. Otherwise any word may be the verb.
    for count in [count for count in counts if rest[count].text in _AUXILIARIES] or counts:
        noun, clause = rest[:count], rest[count:]
        sort = asking if asking in ("where", "when", "how") else noun[-1].text if noun else "who" * (asking in _WHO)
        sort = "when" if sort in _TIMES else sort
        if not ending and clause[0].text not in DO and (asking not in ("where", "when", "how") or clause[0].text in BE):
            yield _Statement([gap, *clause], "place" if asking == "where" else sort)
        if clause[0].text in _AUXILIARIES:
            yield from (_Statement(tokens, sort) for tokens in _uninverted(clause, noun, ending, asking, gap))


def _uninverted(clause: Tokens, noun: Tokens, ending: Tokens, asking: str, gap: Token) -> Iterator[Tokens]:
    """From "is X named after" to "X is named after _", for each place where the subject could end."""
    auxiliary, rest = clause[0], clause[1:]
    if asking in ("where", "when") and rest[-1].text not in LINKING:
        ending = said("in", gap)
    for split in range(positions(rest)[0] + 1, len(rest) + 1):
        subject, verb = rest[:split], [auxiliary, *rest[split:], *ending]
        if noun and (len(verb) > 1 or asking == "how"):
            yield [*subject, *verb, *noun, gap]
        if noun and {token.text for token in verb[1:]} <= _VAGUE:  # "Which sport is X associated with?"
            yield [*subject, *said("has", gap), *noun, gap]
        if len(verb) > 1 or len(subject) == 1:
            yield [*subject, *verb, gap]


def _of_sort(judge: Judge, paths: dict[Entity, FactPath], sort: str) -> list[Answer]:
    """The answers that are the sort of thing asked for, as far as their relations show it."""

    def having(test: Callable[[Meaning], object], among: dict[Entity, FactPath] = paths) -> dict[Entity, FactPath]:
        return {end: path for end, path in among.items() if test(meaning(path[-1].predicate))}

    asked = read_phrase(sort)
    if sort in ("where", "when", "how"):
        paths = {end: path for end, path in paths.items() if bool(stated_value(end)) == (sort != "where")}
    elif sort == "who":
        paths = having(lambda found: "within" not in found.traits)
    elif sort == "place":  # "Where is the capital of X" asks for it by name, but "where is the owner of X" does not.
        paths = having(lambda found: "place" in found.traits or found.senses & {"capital"})
    elif sort in ("country", "continent"):
        reached = having(
            lambda found: found.score(asked) >= SAME, paths | climb(judge.source, paths, is_inside, sole=True)
        )
        paths = reached or having(lambda found: "place" not in found.traits or "region" in found.traits)
    elif sort:
        fitting = having(lambda found: found.score(asked) or asked.roots <= read_phrase(found.label).roots)
        paths = fitting if fitting or sort in _NAMED_SORTS else paths
    return [Answer(end, path) for end, path in paths.items()]
