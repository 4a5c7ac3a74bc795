"""The ways to read a clause that joins two mentions.

There is no tagger, so every reading that the word order allows is offered. A wrong one finds nothing, because each of
its words must then name a relation in the graph.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cok_agent.knowledge.matching.linking import Party
from cok_agent.knowledge.matching.mentions import Token
from cok_agent.knowledge.phrases import ARTICLES, BE, LINKING, Phrase, is_past, read_phrase
from cok_agent.language.words import word_set

Tokens = Sequence[Token]

_LONGEST = 32
_STEPS = 3
_RELATIVES = word_set("that which who")
# Words that make "the X Euler" something other than Euler.
_DISTANCING = word_set(
    "fake fictional former future other another rival near outside except unlike neighbouring neighboring"
)


class Term(NamedTuple):
    """A mention, or something described from one: "the developer of X" is X, and then one step."""

    party: Party
    steps: tuple[Phrase, ...] = ()
    unread: tuple[Token, ...] = ()


class Reading(NamedTuple):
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


def read_clause(tokens: Tokens) -> Iterator[Reading]:
    """Readings of "term, wording, term", the plainest first."""
    found = positions(tokens)
    if len(found) != 2 or len(tokens) > _LONGEST:
        return
    first, second = found
    for start in range(first + 1, second):
        subjects = list(_read_term(tokens[:start]))
        for end in range(second, start, -1) if subjects else ():
            for object_ in _read_term(tokens[end:]):
                for steps, unread in _read_wording(tokens[start:end]):
                    for subject in subjects:
                        phrases = (*subject.steps, *steps, *(step.reversed() for step in reversed(object_.steps)))
                        if not steps and phrases:
                            phrases = _with_verb(phrases, len(subject.steps), tokens[start:end])
                        if 0 < len(phrases) <= _STEPS:
                            yield Reading(
                                subject.party, phrases, object_.party, subject.unread + unread + object_.unread
                            )


def _with_verb(phrases: tuple[Phrase, ...], subject_steps: int, verb: Tokens) -> tuple[Phrase, ...]:
    """In "the mayor of X was not Y", the tense and the negation belong to "mayor"."""
    at, said = max(subject_steps - 1, 0), phrase_of(verb)
    return (*phrases[:at], phrases[at].said_with(said), *phrases[at + 1 :])


def _read_wording(tokens: Tokens) -> Iterator[tuple[tuple[Phrase, ...], tuple[Token, ...]]]:
    phrase = phrase_of(tokens)
    if phrase.roots == {"be"}:
        yield (), ()
    yield (phrase,), ()
    # "Is a video game developed by" says "is developed by", and something more that is left unread.
    if len(tokens) > 3 and tokens[0].text in BE and tokens[1].text in ("a", "an", "the"):
        for at in range(3, len(tokens)):
            word = tokens[at].word
            if are_nouns(tokens[2:at]) and word and (is_past(word) or word.folded in _RELATIVES | {"in", "from", "by"}):
                is_relative = word.folded in _RELATIVES
                yield (phrase_of([*tokens[: not is_relative], *tokens[at:]]),), tuple(tokens[2:at])


def _read_term(tokens: Tokens) -> Iterator[Term]:
    if len(tokens) > 2 and tokens[0].text == "one" and tokens[1].text == "of":
        tokens = tokens[2:]
    while tokens[0].text in ARTICLES | {"both"}:
        tokens = tokens[1:]
    (at,) = positions(tokens)
    party, before, after = tokens[at].party, tokens[:at], tokens[at + 1 :]
    assert party
    if not after and len(before) <= 3 and are_nouns(before):
        yield Term(party, unread=tuple(before))
    if (
        not after
        and len(before) == 2
        and before[0].text in ("city", "town", "country", "state")
        and before[1].text == "of"
    ):
        yield Term(party)

    # "X's developer" and "the X developer"
    marks = [index for index in range(at + 1, len(tokens) - 1) if tokens[index].text == "'s"]
    if marks:
        yield from _then(tokens[: marks[-1]], phrase_of(tokens[marks[-1] + 1 :]))
    elif after and not before and are_nouns(after):
        yield Term(party, (phrase_of(after),))

    for index, token in enumerate(before):
        sort, rest = before[:index], tokens[index + 1 :]
        if token.text == "of" and sort:  # "the developer of X"
            yield from _then(rest, phrase_of(sort))
        elif len(sort) > 3 or not are_nouns(sort):
            continue
        elif token.text == "where" or (token.text in LINKING and rest[0].text == "which"):  # "the city where X lies"
            yield from _fronted(rest[token.text != "where" :], "in" if token.text == "where" else token.text)
        elif sort and token.word and (token.text in _RELATIVES or is_past(token.word)):
            # "the network that broadcast X", "the company owned by X" and "the company that X founded"
            wording = rest if token.text in _RELATIVES else tokens[index:]
            for split in range(1, positions(wording)[0] + 1):
                yield from _then(wording[split:], phrase_of(wording[:split]).reversed())
            if token.text in _RELATIVES:
                yield from _fronted(rest, "")


def _fronted(tokens: Tokens, ending: str) -> Iterator[Term]:
    for split in range(positions(tokens)[0] + 1, len(tokens)):
        yield from _then(tokens[:split], phrase_of(tokens[split:], "" if tokens[-1].text in LINKING else ending))


def _then(tokens: Tokens, step: Phrase) -> Iterator[Term]:
    for term in _read_term(tokens):
        if len(term.steps) < _STEPS - 1:
            yield term._replace(steps=(*term.steps, step))
