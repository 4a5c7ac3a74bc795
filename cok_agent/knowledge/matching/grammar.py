"""The ways to read a clause that joins two mentions.

There is no tagger, so every parse that the word order allows is offered. A wrong one finds nothing, because each of
its words must then name a relation in the graph.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from cok_agent.knowledge.matching.linking import Party
from cok_agent.knowledge.matching.mentions import Token
from cok_agent.knowledge.matching.senses import senses_of
from cok_agent.knowledge.phrases import ARTICLES, BE, LINKING, SORTS, Phrase, is_verb, read_phrase
from cok_agent.language.words import word_set

Tokens = Sequence[Token]

_LONGEST = 32
_STEPS = 3
_RELATIVES = word_set("that which who")
# Words that make "the X Euler" something other than Euler.
_DISTANCING = word_set(
    "fake fictional former future other another rival near outside except unlike neighbouring neighboring"
)


class Referent(NamedTuple):
    """A mention, or something described from one: "the developer of X" is X, and then one step."""

    party: Party
    steps: tuple[Phrase, ...] = ()
    unread: tuple[Token, ...] = ()


class Parse(NamedTuple):
    start: Party
    phrases: tuple[Phrase, ...]
    end: Party
    unread: tuple[Token, ...]
    """Words that were passed over, for which a match does not speak."""


def phrase_of(tokens: Tokens, ending: str = "") -> Phrase:
    return read_phrase(" ".join([*(token.text for token in tokens), ending]))


def positions(tokens: Tokens) -> list[int]:
    return [at for at, token in enumerate(tokens) if token.party]


def are_nouns(tokens: Tokens) -> bool:
    return all(token.word and token.word.is_content and token.text not in LINKING | _DISTANCING for token in tokens)


def trailing_year(tokens: Tokens) -> str:
    party = tokens[-1].party if len(tokens) > 2 and tokens[-2].text in ("in", "until") else None
    return party.text if party and party.text.isdecimal() and len(party.text) == 4 else ""


def read_clause(tokens: Tokens) -> Iterator[Parse]:
    """Parses of "referent, wording, referent", the plainest first."""
    found = positions(tokens)
    if len(found) == 3 and (year := trailing_year(tokens)):  # "X was the mayor of Y in 2012"
        for parse in read_clause(tokens[:-2]):
            if len(parse.phrases) == 1:
                tense = "former" if tokens[-2].text == "until" else parse.phrases[0].tense
                yield parse._replace(phrases=(replace(parse.phrases[0], year=year, tense=tense),))
    if len(found) != 2 or len(tokens) > _LONGEST:
        return
    first, second = found
    for start in range(first + 1, second):
        for subject in _read_referent(tokens[:start]):
            for wording, object_ in _read_predicate(tokens[start:], second - start):
                for steps, unread in _read_wording(wording, subject):
                    phrases = (*subject.steps, *steps, *(step.reversed() for step in reversed(object_.steps)))
                    if not steps and phrases:
                        phrases = _with_verb(phrases, len(subject.steps), wording)
                    if 0 < len(phrases) <= _STEPS:
                        yield Parse(subject.party, phrases, object_.party, subject.unread + unread + object_.unread)


def _read_predicate(tokens: Tokens, at: int) -> Iterator[tuple[Tokens, Referent]]:
    """The ways to split off the object, whose mention is `at`."""
    party, after = tokens[at].party, tokens[at + 1 :]
    # The wording may go on after the object: "has 120 employees", "is 300 m long", "plays jazz music".
    if party and 0 < len(after) < 3 and are_nouns(after) and (party.value or phrase_of(tokens[:at]).roots != {"be"}):
        yield [*tokens[:at], *after], Referent(party)
    for end in range(at, 0, -1):
        yield from ((tokens[:end], referent) for referent in _read_referent(tokens[end:]))


def _with_verb(phrases: tuple[Phrase, ...], subject_steps: int, verb: Tokens) -> tuple[Phrase, ...]:
    """In "the mayor of X was not Y", the tense and the negation belong to "mayor"."""
    at, said = max(subject_steps - 1, 0), phrase_of(verb)
    return (*phrases[:at], phrases[at].said_with(said), *phrases[at + 1 :])


def _read_wording(tokens: Tokens, subject: Referent) -> Iterator[tuple[tuple[Phrase, ...], tuple[Token, ...]]]:
    phrase = phrase_of(tokens)
    # "The headquarters of X are located in Y" says that they are Y.
    is_placed = subject.steps and any("place" in sense.traits for sense in senses_of(subject.steps[-1]))
    is_listing = subject.steps and [token.text for token in tokens] in (["include"], ["includes"])
    if (
        phrase.roots == {"be"}
        or is_listing
        or (is_placed and any(sense.name == "location" for sense in senses_of(phrase)))
    ):
        yield (), ()
    yield (phrase,), ()
    # "Is a video game developed by" says "is developed by", and something more that is left unread.
    if len(tokens) > 3 and tokens[0].text in BE and tokens[1].text in ("a", "an", "the"):
        for at in range(3, len(tokens)):
            if are_nouns(tokens[2:at]) and (tokens[at].is_past or tokens[at].text in _RELATIVES | {"in", "from", "by"}):
                is_relative = tokens[at].text in _RELATIVES
                yield (phrase_of([*tokens[: not is_relative], *tokens[at:]]),), tuple(tokens[2:at])


def _read_referent(tokens: Tokens) -> Iterator[Referent]:
    if len(tokens) > 2 and tokens[0].text == "one" and tokens[1].text == "of":
        tokens = tokens[2:]
    if len(tokens) > 3 and tokens[0].text in ("a", "an") and tokens[1].text in SORTS and tokens[2].text == "of":
        return
    is_definite = tokens[0].text == "the"
    while tokens[0].text in ARTICLES | {"both"}:
        tokens = tokens[1:]
    (at,) = positions(tokens)
    party, before, after = tokens[at].party, tokens[:at], tokens[at + 1 :]
    assert party
    is_acted_on = any(token.word and is_verb(token.word) and not token.is_attached for token in before[-1:])
    if not after and len(before) <= 3 and are_nouns(before) and not is_acted_on:
        yield Referent(party, unread=tuple(before))
    if (
        not after
        and len(before) == 2
        and before[0].text in ("city", "town", "country", "state")
        and before[1].text == "of"
    ):
        yield Referent(party)

    # "X's developer" and "the X developer"
    marks = [index for index in range(at + 1, len(tokens) - 1) if tokens[index].text == "'s"]
    if marks:
        yield from _then(tokens[: marks[-1]], phrase_of(tokens[marks[-1] + 1 :]))
    elif after and not before and party.text and are_nouns(after) and (after[0].is_attached or not after[-1].is_past):
        step = phrase_of(after)
        yield Referent(party, (step.reversed() if after[0].is_attached and step.slot else step,))  # "Tokyo-based"

    for index, token in enumerate(before):
        sort = before[:index]
        if token.text in ("of", "for") and sort and tokens[index + 1].text != "which":  # "the developer of X"
            yield from _then(tokens[index + 1 :], phrase_of(sort))
        elif len(sort) <= 3 and are_nouns(sort):
            # "The studio that ..." takes its noun for granted, but "a studio that ..." claims it.
            is_granted = is_definite or any(token.text.endswith("s") for token in sort[-1:])
            for referent in _read_relative(sort, tokens[index:]):
                yield from _of_sort(
                    referent if is_granted else referent._replace(unread=(*referent.unread, *sort)), sort
                )
    if is_definite and 0 < len(before) <= 2 and are_nouns(before):  # "the country X comes from"
        for referent in _fronted(tokens[at:], ""):
            yield from _of_sort(referent, before)


def _of_sort(referent: Referent, sort: Tokens) -> Iterator[Referent]:
    """The country where X was born is not its birthplace, but one step on from it."""
    if not sort or sort[-1].text not in ("country", "continent"):
        yield referent
        return
    senses, last = senses_of(referent.steps[-1]), phrase_of(sort[-1:])
    if any(sense.name == "location" for sense in senses):
        yield referent._replace(steps=(*referent.steps[:-1], last))
    elif not any("place" in sense.traits and "region" not in sense.traits for sense in senses):
        yield referent
    yield referent._replace(steps=(*referent.steps, last))


def _read_relative(sort: Tokens, tokens: Tokens) -> Iterator[Referent]:
    """What follows the noun in "the city where X lies", "the network that broadcast X" or "the firm owned by X"."""
    first, rest = tokens[0], tokens[1:]
    if first.text == "where":
        yield from _fronted(rest, "in")
    elif first.text in LINKING and rest[0].text == "which":
        yield from _fronted(rest[1:], first.text)
    elif sort and (first.text in _RELATIVES | {"whose", "behind"} or first.is_past or first.text.endswith("ing")):
        wording = rest if first.text in _RELATIVES | {"whose"} else tokens
        for split in range(1, positions(wording)[0] + 1):
            step = wording[: split - 1] if first.text == "whose" and wording[split - 1].text in BE else wording[:split]
            yield from _then(wording[split:], phrase_of(step).reversed())
        if first.text in _RELATIVES:
            yield from _fronted(rest, "")


def _fronted(tokens: Tokens, ending: str) -> Iterator[Referent]:
    for split in range(positions(tokens)[0] + 1, len(tokens)):
        yield from _then(tokens[:split], phrase_of(tokens[split:], "" if tokens[-1].text in LINKING else ending))


def _then(tokens: Tokens, step: Phrase) -> Iterator[Referent]:
    for referent in _read_referent(tokens):
        if len(referent.steps) < _STEPS:
            yield referent._replace(steps=(*referent.steps, step))
