"""Cutting a sentence into clauses that each join two mentions, with left-out subjects and verbs put back."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from cok_agent.knowledge.matching.grammar import Tokens, are_nouns, positions, trailing_year
from cok_agent.knowledge.matching.linking import Party
from cok_agent.knowledge.matching.mentions import Token
from cok_agent.knowledge.phrases import ARTICLES, BE, DO, HAVE, LINKING, is_verb
from cok_agent.language.countries import COUNTRIES
from cok_agent.language.words import word_set

_MARKS = word_set(", ; : ( ) — - – . !")
_JOINS = _MARKS | word_set("and but while whereas because so including")
_RELATIVES = word_set("which who whose where")
_ADVERBS = word_set("also then later now still currently originally")
_ANNOUNCING = word_set("following these several many two three four five six seven eight nine ten")
_AUXILIARIES = BE | HAVE | DO
# A sentence with one of these does not assert its clauses.
_UNASSERTED = word_set(
    "if whether unless or neither nor false untrue incorrect myth wrongly falsely suppose allegedly supposedly "
    "perhaps maybe possibly probably ?"
)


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
    tokens = _without_opening(tokens)
    for at in positions(tokens):
        match tokens[at + 1 : at + 5]:
            case Token(text="("), Token(party=Party()) as born, Token(party=Party()) as died, Token(text=")"):
                yield Clause([tokens[at], *said("was born in", born), born], [born], is_guess=True)
                yield Clause([tokens[at], *said("died in", died), died], [died], is_guess=True)
                tokens = [*tokens[: at + 1], *tokens[at + 5 :]]
                break
    sentence = _Sentence()
    for joins, segment in _segments(tokens):
        if joins & {".", "!", ";"}:
            sentence = _Sentence()
        yield from sentence.read(joins, segment)


def _without_opening(tokens: Tokens) -> Tokens:
    """Without "the answer is that" or the frame of "it was X that ..."."""
    words = [token.text for token in tokens[:4]]
    if words == ["the", "answer", "is", "that"] or words[:1] == ["that"]:
        return tokens[words.index("that") + 1 :]
    is_cleft = len(tokens) > 4 and words[0] == "it" and words[1] in BE and words[3] in ("that", "who")
    return [tokens[2], *tokens[4:]] if is_cleft and tokens[2].party else tokens


def _segments(tokens: Tokens) -> Iterator[tuple[set[str], list[Token]]]:
    """The stretches between commas and conjunctions, each with what came before it."""
    joins: set[str] = set()
    segment: list[Token] = []
    for at, token in enumerate(tokens):
        if "as well as" in " ".join(near.text for near in tokens[max(0, at - 2) : at + 3]):
            token = token._replace(text="and")
        is_relative = token.text in _RELATIVES and bool(segment[-1].party if segment else "," in joins)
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
    return bool(tokens[-1].party) and all(token.text in ARTICLES | {"also", "both"} for token in tokens[:-1])


def _starts_with_verb(tokens: Tokens) -> bool:
    first = next((token for token in tokens if token.text not in _ADVERBS), tokens[0])
    if first.word is None or first.is_attached:
        return False
    return first.text in ("can", "cannot", "never") or is_verb(first.word)


def _verb(wording: Tokens) -> Tokens:
    """The wording without the preposition that led to its object."""
    while wording and wording[-1].text in LINKING | ARTICLES:
        wording = wording[:-1]
    return wording


def _before_list(wording: Tokens) -> Tokens:
    """The wording without the words that announce a list: "the following countries" or "three countries"."""
    ends = (at for at, token in enumerate(wording) if token.text in _ANNOUNCING)
    return wording[: next(ends, len(wording))]


def _is_apposition(joins: set[str], segment: Tokens) -> bool:
    """Like "the developer of Persona 5" or "a mathematician" after a name."""
    if not joins <= _MARKS or len(positions(segment)) != 1 or any(token.text in _AUXILIARIES for token in segment):
        return False
    if _is_bare(segment):
        return segment[0].text in ("a", "an")
    return not segment[0].party or any(token.text == "'s" for token in segment)


def _endings(trailing: Tokens) -> list[Tokens]:
    """What a clause may take in after its object. Some words change what that stands for: "in Basel's twin town"."""
    if not trailing:
        return [()]
    first, has_mention = trailing[0], bool(positions(trailing))
    is_separate = first.text in (LINKING | {"too", "that"}) - {"of"} or (has_mention and first.is_past)
    return [*([] if has_mention else [trailing]), *([()] if is_separate else [])]


@dataclass
class _Sentence:
    """What has been said so far, which a later segment may lean on."""

    main: list[Tokens] = field(default_factory=list)
    """The subjects of the main clause."""
    subjects: list[Tokens] = field(default_factory=list)
    """Those of the latest clause."""
    wording: Tokens = ()
    last: list[Tokens] = field(default_factory=list)
    """The mention that the latest segment ended with, if it did."""
    fronted: list[Tokens] = field(default_factory=list)
    unfinished: Tokens = ()
    """A wording that has no object yet: "borders the following countries", or "was born" before "and died in"."""
    has_predicate: bool = False
    """Whether the main subject was followed straight by its verb."""

    def read(self, joins: set[str], segment: Tokens) -> Iterator[Clause]:
        first, unfinished, self.unfinished = segment[0], self.unfinished, ()
        if unfinished and joins & {":", "including"}:
            self.wording, self.last = _before_list(unfinished), [segment[-1:]]
        elif unfinished and joins == {"and"} and not first.party and positions(segment)[:1] == [len(segment) - 1]:
            ending = [token for token in segment[-2:-1] if token.text in LINKING]
            for subject in self.main:
                yield Clause([*subject, *unfinished, *ending, segment[-1]], unfinished, is_guess=True)
            if not _starts_with_verb(segment) and unfinished[0].text in BE:  # "is the founder and head of X"
                segment = [unfinished[0], *segment]
                first = segment[0]
        if joins & _RELATIVES:
            yield from self._relative(joins, segment)
        elif not positions(segment):
            self.wording = () if _starts_with_verb(segment) else self.wording
            if not _starts_with_verb(segment) and not self.wording:  # "Atlus, a studio, ..." is still about Atlus.
                return
        elif not self.main:
            if first.text in LINKING or first.is_past:
                self.fronted.append(segment)
            else:
                yield from self._with_subject(joins, segment)
        elif first.text in ("it", "they", "he", "she"):
            # After "X married Y", "she" may be either. After "X was born in Y", it cannot be.
            is_clear = first.text in ("it", "they") or (self.wording and self.wording[-1].text in ("in", "on", "at"))
            yield from self._predicate(self.main if is_clear and self.last else [], segment[1:])
        elif _starts_with_verb(segment):
            # After an object, "based in Z" is about that object. After an aside on the subject, it is the main verb.
            is_reduced = first.is_past and self.has_predicate
            subjects = self.subjects if joins & {"and", "but"} else self.last if is_reduced else self.main
            yield from self._predicate(subjects, segment)
        elif first.text in LINKING:
            yield from self._predicate(self.subjects if self.wording else [], segment, _verb(self.wording))
        elif _is_apposition(joins, segment):
            yield from (Clause([*last, *said("is", first), *segment], segment) for last in self.last)
            return
        elif _is_bare(segment):
            yield from self._bare(joins, segment)
        else:
            yield from self._with_subject(joins, segment)
        self.last = [segment[-1:]] if segment[-1].party else []
        if not self.last and any(token.text in _RELATIVES | {"that"} for token in segment):
            self.subjects = []

    def _relative(self, joins: set[str], segment: Tokens) -> Iterator[Clause]:
        if joins & {"whose", "where"}:
            link = said("'s" if "whose" in joins else "is where", segment[0])
            yield from (Clause([*last, *link, *segment], segment) for last in self.last)
            self.subjects, self.wording = [], ()
        else:
            yield from self._predicate(self.last if _starts_with_verb(segment) else [], segment)

    def _bare(self, joins: set[str], segment: Tokens) -> Iterator[Clause]:
        """A name alone: another object, the name of what was just described, or another subject."""
        if self.wording:
            if joins == {","} and self.wording[-1].text in {"in", "at", "from"} | BE:  # "Basel, Switzerland"
                inside = said("is located in", segment[0])
                yield from (Clause([*last, *inside, *segment], segment, is_guess=True) for last in self.last)
            for subject in self.subjects if self.last else ():
                yield Clause([*subject, *self.wording, *segment], segment, is_guess=True)
        elif joins <= _MARKS and len(self.main) == 1 and not _is_bare(self.main[0]):
            yield from self._named(self.main[0], segment)
        else:
            self.main = self.subjects = [*self.main, segment] if self.last else [segment]

    def _named(self, description: Tokens, name: Tokens) -> Iterator[Clause]:
        """As in "the developer of Persona 5, Atlus," and "Tokyo-based Atlus"."""
        self.main = self.subjects = [name]
        yield Clause([*description, *said("is", name[0]), *name], [*description, *name])

    def _with_subject(self, joins: set[str], segment: Tokens) -> Iterator[Clause]:
        found = positions(segment)
        is_listed = "and" in joins and not self.wording and bool(self.last) and _is_bare(segment[: found[0] + 1])
        verbs = [at for at in range(found[0] + 1, len(segment)) if _starts_with_verb(segment[at:])]
        split = found[0] + 1 if is_listed else verbs[0] if verbs else found[0] + 1 if found[1:] else len(segment)
        subject, rest = segment[:split], segment[split:]
        self.main = self.subjects = [*self.main, subject] if is_listed else [subject]
        self.wording, self.has_predicate = (), bool(rest)
        if len(positions(subject)) > 1:
            self.main = self.subjects = []
            if subject[-1].party and len(subject) > found[0] + 2 and are_nouns(subject[found[0] + 1 : -1]):
                yield from self._named(subject[:-1], subject[-1:])
        if positions(rest):
            yield from self._predicate(self.main, rest)
        elif rest and len(self.main) == 2:
            yield from self._mutual(rest)
        else:
            self.unfinished = rest
        for fronted in self.fronted:
            verb = _verb(self.wording) if fronted[0].text in LINKING else ()
            yield from _Sentence()._predicate(self.main, fronted, verb)
        self.fronted = []

    def _mutual(self, wording: Tokens) -> Iterator[Clause]:
        """As in "A and B share a border"."""
        one, other = self.main
        own = [*one, *other, *wording]
        wording = [token for token in wording if token.text not in ("each", "other")]
        for ending in ("", "with", "of", "to"):
            yield Clause([*one, *wording, *said(ending, one[0]), *other], own, is_mutual=True, is_guess=True)

    def _predicate(self, subjects: list[Tokens], tokens: Tokens, verb: Tokens = ()) -> Iterator[Clause]:
        """The clauses of "was founded by X in 2015": one for each mention, all with the same verb."""
        for at in positions(tokens)[:1]:
            party, is_attribute = tokens[at].party, at == 2 and tokens[0].text in BE and tokens[1].text in ARTICLES
            if party and party.key in COUNTRIES and is_attribute and tokens[at + 1 :]:  # "is a Swiss mathematician"
                for subject in subjects:
                    yield Clause([*subject, *tokens[: at + 1]], tokens[: at + 1], is_guess=True)
                    yield Clause([*subject, *tokens[: at + 2]], tokens[: at + 2], is_guess=True)
                tokens = [*tokens[:at], *tokens[at + 1 :]]
        self.subjects, start = subjects, 0
        self.wording = []
        for at in positions(tokens):
            piece, is_first, party = tokens[start : at + 1], start == 0, tokens[at].party
            if is_first:
                self.wording = [*verb, *piece[:-1]]
            elif piece[0].text in LINKING - {"of"}:
                verb = _verb(self.wording)
            elif piece[0].is_past and len(self.wording) > 1 and self.wording[1].text in ("a", "an"):
                verb = self.wording[:1]  # "is a studio founded by X"
            else:
                return
            start = at + 1
            for subject in subjects:
                if not is_first and trailing_year(tokens[:start]):
                    yield Clause([*subject, *tokens[:start]], piece, is_guess=True)
                is_adjacent = is_first and subject[-1].end + 1 == piece[0].start
                for ending in _endings(tokens[start:]):
                    own = [*(subject if is_adjacent else ()), *piece, *ending]
                    is_guess = not is_first and not (party and party.value)
                    yield Clause([*subject, *verb, *piece, *ending], own, is_guess=is_guess)
