"""Cutting a sentence into clauses that each join two mentions, with left-out subjects and verbs put back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cok_agent.knowledge.matching.grammar import Tokens, are_nouns, positions
from cok_agent.knowledge.matching.mentions import Token
from cok_agent.knowledge.phrases import ARTICLES, BE, DO, HAVE, LINKING, is_past, is_verb
from cok_agent.language.words import word_set

_MARKS = word_set(", ; : ( ) — - – . !")
_JOINS = _MARKS | word_set("and but while whereas because so")
_RELATIVES = word_set("which who whose where")
_PRONOUNS = word_set("it he she they")
# A sentence with one of these does not assert its clauses.
_UNASSERTED = word_set("if whether unless or neither nor false untrue incorrect myth wrongly falsely suppose ?")


class Clause(NamedTuple):
    tokens: Tokens
    own: Tokens
    """The stretch that says something new, without what was carried over from earlier in the sentence."""
    is_mutual: bool = False
    is_guess: bool = False
    """A reading that is good enough to find a fact with, but not to contradict one."""


def said(words: str, at: Token) -> list[Token]:
    """Words that the sentence leaves to be understood. They take up no room in it."""
    return [Token(word, at.start, at.start) for word in words.split()]


def split_clauses(tokens: Tokens) -> Iterator[Clause]:
    if any(token.text in _UNASSERTED for token in tokens):
        return
    sentence = _Sentence()
    for joins, segment in _segments(tokens):
        if joins & {".", "!", ";"}:
            sentence = _Sentence()
        yield from sentence.read(joins, segment)


def _segments(tokens: Tokens) -> Iterator[tuple[set[str], list[Token]]]:
    """The stretches between commas and conjunctions, each with what came before it."""
    joins: set[str] = set()
    segment: list[Token] = []
    for token in tokens:
        follows_mention = bool(segment and segment[-1].party)
        is_relative = token.text in _RELATIVES and (follows_mention or (not segment and "," in joins))
        if token.text in _JOINS or is_relative:
            if segment:
                yield joins, segment
                joins, segment = set(), []
            joins.add(token.text)
        else:
            segment.append(token)
    if segment:
        yield joins, segment


def _is_bare(tokens: Tokens) -> bool:
    return bool(tokens[-1].party) and all(token.text in ARTICLES | {"also"} for token in tokens[:-1])


def _starts_with_verb(tokens: Tokens) -> bool:
    first = next((token for token in tokens if token.text not in ("also", "then", "later", "now", "still")), tokens[0])
    return bool(first.word and (is_verb(first.word) or first.text in ("can", "never")))


def _verb(wording: Tokens) -> Tokens:
    """The wording without the preposition that led to its object."""
    while wording and wording[-1].text in LINKING | ARTICLES:
        wording = wording[:-1]
    return wording


@dataclass
class _Sentence:
    main: list[Tokens] = field(default_factory=list)
    """The subjects of the main clause."""
    subjects: list[Tokens] = field(default_factory=list)
    """Those of the latest clause."""
    wording: Tokens = ()
    last: Token | None = None
    fronted: list[Tokens] = field(default_factory=list)

    def read(self, joins: set[str], segment: Tokens) -> Iterator[Clause]:
        found = positions(segment)
        if self.last and joins & _RELATIVES:
            yield from self._relative(joins, segment, self.last)
        elif not found:
            if len(self.subjects) == 2 and not self.wording:
                yield from self._mutual(segment)
            if _starts_with_verb(segment):
                self.wording = ()
        elif not self.main and not segment[0].party and self._is_fronted(segment):
            self.fronted.append(segment)
        elif self.last and _is_bare(segment):
            yield from self._bare(joins, segment, self.last)
        elif self.last and segment[0].text in _PRONOUNS and len(self.main) == 1:
            yield from self._predicate(self.main, segment[1:])
        elif self.last and _starts_with_verb(segment):
            is_finite = (
                segment[0].text in BE | HAVE | DO or segment[-1].party and segment[found[0] - 1].text not in LINKING
            )
            subjects = self.subjects if joins & {"and", "but"} else self.main if is_finite else [[self.last]]
            yield from self._predicate(subjects, segment)
            if subjects == [[self.last]] and not self.wording:
                return
        elif self.last and segment[0].text in LINKING and self.wording:
            yield from self._predicate(self.subjects, segment, _verb(self.wording))
        elif self.last and self._is_apposition(joins, segment):
            yield Clause([self.last, *said("is", segment[0]), *segment], segment)
        else:
            yield from self._full(joins, segment)
        if found and not (self.last and self._is_apposition(joins, segment)):
            self.last = segment[found[-1]]

    @staticmethod
    def _is_fronted(segment: Tokens) -> bool:
        return segment[0].text in LINKING or bool(segment[0].word and is_past(segment[0].word))

    @staticmethod
    def _is_apposition(joins: set[str], segment: Tokens) -> bool:
        """Like "the developer of Persona 5" after a name."""
        has_verb = any(token.text in BE | HAVE | DO for token in segment)
        is_described = (
            segment[0].text in ARTICLES or not segment[0].party or any(token.text == "'s" for token in segment)
        )
        return (
            joins <= _MARKS and len(positions(segment)) == 1 and is_described and not has_verb and not _is_bare(segment)
        )

    def _relative(self, joins: set[str], segment: Tokens, last: Token) -> Iterator[Clause]:
        if not positions(segment):
            return
        if "whose" in joins:
            yield Clause([last, *said("'s", segment[0]), *segment], segment)
        elif "where" in joins:
            yield Clause([last, *said("is where", segment[0]), *segment], segment)
        elif _starts_with_verb(segment):
            yield from self._predicate([[last]], segment)

    def _bare(self, joins: set[str], segment: Tokens, last: Token) -> Iterator[Clause]:
        if self.wording:
            if joins == {","} and self.wording[-1].text in ("in", "at", "from", *BE):  # "Basel, Switzerland"
                yield Clause([last, *said("is located in", segment[0]), *segment], segment, is_guess=True)
            for subject in self.subjects:
                yield Clause([*subject, *self.wording, *segment], segment, is_guess=True)
        elif joins <= _MARKS and len(self.main) == 1 and not _is_bare(self.main[0]):  # "The developer of X, Atlus,"
            yield Clause([*self.main[0], *said("is", segment[0]), *segment], [*self.main[0], *segment])
            self.main = self.subjects = [segment]
        else:
            self.main = self.subjects = [*self.main, segment]

    def _full(self, joins: set[str], segment: Tokens) -> Iterator[Clause]:
        """A segment with a subject of its own."""
        first = positions(segment)[0]
        verbs = (
            at for at in range(first + 1, len(segment)) if _starts_with_verb(segment[at:]) and segment[at].text != "'s"
        )
        split = next(verbs, first + 1 if len(positions(segment)) > 1 else len(segment))
        subject, rest = segment[:split], segment[split:]
        if len(positions(subject)) > 1:
            self.main, self.subjects, self.wording = [], [], ()
            return
        is_listed = "and" in joins and not self.wording and _is_bare(subject) and all(map(_is_bare, self.main))
        self.main = self.subjects = [*self.main, subject] if is_listed else [subject]
        self.wording = ()
        if positions(rest):
            yield from self._predicate(self.main, rest)
        elif rest and len(self.main) == 2:
            yield from self._mutual(rest)
        elif rest:
            self.wording = rest if rest[-1].text in LINKING | BE | {"include"} else ()
        for fronted in self.fronted:
            verb = _verb(self.wording) if fronted[0].text in LINKING else ()
            yield from _Sentence()._predicate(self.main, fronted, verb)
        self.fronted = []

    def _mutual(self, wording: Tokens) -> Iterator[Clause]:
        """As in "A and B share a border"."""
        one, other = self.subjects
        own = [*one, *other, *wording]
        wording = [token for token in wording if token.text not in ("each", "other")]
        for ending in ("", "with", "of", "to"):
            yield Clause([*one, *wording, *said(ending, one[0]), *other], own, is_mutual=True, is_guess=True)

    def _predicate(self, subjects: list[Tokens], tokens: Tokens, verb: Tokens = ()) -> Iterator[Clause]:
        """The clauses of "was founded by X in 2015": one for each mention, all with the same verb."""
        start = 0
        for at in positions(tokens):
            piece, trailing = tokens[start : at + 1], tokens[at + 1 :]
            if start == 0:
                self.subjects, self.wording = subjects, [*verb, *piece[:-1]]
                carried = verb
            elif piece[0].text in LINKING and piece[0].text != "of":
                carried = _verb(self.wording)
            elif (
                _starts_with_verb(piece)
                and are_nouns(_verb(self.wording)[2:])
                and len(self.wording) > 2
                and self.wording[1].text in ("a", "an")
            ):
                carried = self.wording[:1]
            else:
                return
            start = at + 1
            # What follows may change what the mention stands for: "in Basel's twin town".
            endings: list[Tokens] = [] if positions(trailing) or not trailing else [trailing]
            if not trailing or (trailing[0].text in LINKING | {"too", "as", "that"} and trailing[0].text != "of"):
                endings.append(())
            elif (
                _starts_with_verb(trailing)
                and trailing[0].text != "'s"
                and trailing[0].word
                and is_past(trailing[0].word)
                and positions(trailing)
            ):
                endings.append(())
            for subject in subjects:
                for ending in endings:
                    is_adjacent = (
                        at == positions(tokens)[0]
                        and not verb
                        and len(subjects) == 1
                        and piece[0].start - subject[-1].end in range(3)
                        and subject[-1].end + 1 >= piece[0].start
                    )
                    own = [*(subject if is_adjacent else ()), *piece, *ending]
                    yield Clause(
                        [*subject, *carried, *piece, *ending],
                        own,
                        is_guess=at != positions(tokens)[0] and not (tokens[at].party and tokens[at].party.value),
                    )
