"""An answer as claims: its clauses, list items and table cells, each worded so that it stands alone."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from cok_agent.language.answers import as_statement, frame_answer
from cok_agent.language.clauses import split_clauses
from cok_agent.language.prose import Prose, Range, read_prose
from cok_agent.language.sentences import split_sentences
from cok_agent.language.tables import Table, find_tables
from cok_agent.language.terms import Term, read_terms
from cok_agent.language.verbs import find_verb
from cok_agent.language.words import DETERMINERS, tokenize, word_set
from cok_agent.verification.framing import find_frames, is_chatter, is_refusal

Form = Literal["clause", "answer", "yes", "no", "item", "heading"]

_YES_OR_NO = re.compile(r"(?:(?P<yes>yes|yeah|yep|true|correct)|no|nope|false|incorrect)(?=$|[.,;:!]| ?[-–—] |—)", re.I)
_POINTS_AHEAD = re.compile(
    r"\b(?:follow(?:s|ing)?|these|here|below|several|some|various)\b|\b(?:is|are|to|include|either):$"
)
_IT_IS = re.compile(
    r"(?:[Ii]t|[Tt]hat)(?: is| was|['’]s| would be) (?=(?:in |on |the )?[A-Z\d])(?![^.]* (?:long|high|wide|old))"
)
_ASKS = re.compile(r"\b(?:wh\w+|how)\b|\?", re.I)
_PRONOUNS = word_set("he she it they his her its their")
_SHORT_ANSWER_WORDS = 12


@dataclass(eq=False)
class Claim:
    text: str
    """The claim's own words."""
    start: int = 0
    """Where they stand in the prose."""
    before: str = ""
    """Words from elsewhere that complete the claim: its subject, its question or its table's headings."""
    after: str = ""
    form: Form = "clause"
    topic: list[Term] = field(default_factory=list)
    """The names last spoken of, which "it" or "the bridge" may stand for."""

    @property
    def statement(self) -> str:
        """The claim as a sentence. For a yes or a no, it is what the question proposes."""
        return self.before if self.form in ("yes", "no") else self.before + self.text + self.after

    @cached_property
    def terms(self) -> list[Term]:
        """The terms of the statement."""
        return read_terms(self.statement)

    @property
    def is_short_answer(self) -> bool:
        return self.form in ("answer", "yes", "no")

    @property
    def opens_with_pronoun(self) -> bool:
        """Whether the subject goes unnamed. "Its Heron X2" names it."""
        return any(t.word.folded in _PRONOUNS for t in self.terms[:1]) and not any(t.name for t in self.terms[1:2])

    def owns(self, term: Term) -> bool:
        return len(self.before) <= term.word.start < len(self.before) + len(self.text)

    def locate(self, term: Term) -> Range:
        """Where one of the claim's own terms stands in the prose."""
        shift = self.start - len(self.before)
        return term.word.start + shift, min(term.word.end + shift, self.start + len(self.text))


@dataclass
class Reading:
    """What an answer claims, and where it declines to."""

    prose: Prose
    claims: list[Claim] = field(default_factory=list)
    refusals: list[Range] = field(default_factory=list)


def read_answer(answer: str, question: str = "", skipped: Iterable[Range] = ()) -> Reading:
    """Find the claims of an answer, leaving out the `skipped` ranges."""
    prose = read_prose(answer, skipped)
    reading = Reading(prose.without(find_frames(prose.text)))
    position = 0
    for table in find_tables(reading.prose.text):
        _read_sentences(reading, answer, position, table.start, question)
        reading.claims += _cells(reading.prose.text, table)
        position = table.end
    _read_sentences(reading, answer, position, len(reading.prose.text), question)
    _note_topics(reading.claims, question)
    return reading


def _read_sentences(reading: Reading, answer: str, offset: int, stop: int, question: str) -> None:
    text, lead_in = reading.prose.text, ""
    for start, end in split_sentences(text[offset:stop]):
        start, end = start + offset, end + offset
        if not reading.claims and (reply := _YES_OR_NO.match(text, start, end)):
            if proposal := as_statement(question):
                reading.claims.append(Claim(reply[0], start, proposal, form="yes" if reply["yes"] else "no"))
            elif not tokenize(text, reply.end(), end):
                reading.claims.append(Claim(reply[0], start, form="yes"))  # Nothing can bear out a bare yes or no.
            start = end - len(text[reply.end() : end].lstrip(".,;:!-–— "))
        sentence = text[start:end]
        words = tokenize(sentence)
        if not words or _is_courtesy(sentence):
            continue
        if sentence.endswith(":") or _is_heading(answer, *reading.prose.locate(start, end)):
            lead_in = f"{sentence.rstrip(':')}: "
            names_something = find_verb(words) and any(term.is_key for term in read_terms(sentence))
            if _hides_claim(sentence) or (names_something and not _POINTS_AHEAD.search(sentence)):
                reading.claims.append(Claim(sentence, start, form="heading"))
        elif not reading.claims and not lead_in and (short := _short_answer(text, start, end, question)):
            reading.claims.append(short)
        elif find_verb(words) or len(words) > _SHORT_ANSWER_WORDS or is_refusal(sentence):
            _read_clauses(reading, start, end)
        elif lead_in:
            reading.claims.append(Claim(sentence, start, lead_in[-200:], form="item"))
        else:
            _read_clauses(reading, start, end)


def _short_answer(text: str, start: int, end: int, question: str) -> Claim | None:
    """An opening such as "In 1932." or "It was Mira Tovald.", which says nothing without its question."""
    if opening := _IT_IS.match(text, start, end):
        start = opening.end()
    answer = text[start:end].rstrip(".!")
    words = tokenize(answer)
    is_order = len(words) > 3 and words[0].is_content and words[1].folded in DETERMINERS
    is_fragment = 0 < len(words) <= _SHORT_ANSWER_WORDS and not find_verb(words) and not is_order
    is_asked = _ASKS.search(question) or (question.strip() and any(term.is_key for term in read_terms(answer)))
    is_title = len(text) - end > 400  # Of a long text.
    if not (is_asked and is_fragment) or is_title or is_refusal(answer):
        return None
    return Claim(answer, start, *frame_answer(question, answer), form="answer")


def _read_clauses(reading: Reading, start: int, end: int) -> None:
    text = reading.prose.text
    if is_refusal(text[start:end]):
        # "I can't say when, but Tovald designed it" still makes a claim.
        turn = re.compile(r"[,;]? (?:but|however,?|although|though|and|so) |; |\"[^\"]*\"", re.I)
        for joint in turn.finditer(text, start, end):
            left, right = (start, joint.start()), (joint.end(), end)
            makes_claim = (not is_refusal(text[a:b]) and find_verb(tokenize(text, a, b)) for a, b in (left, right))
            if joint[0][0] != '"' and not re.match("wh|how|if", text[joint.end() : end]) and any(makes_claim):
                _read_clauses(reading, *left)
                _read_clauses(reading, *right)
                return
        reading.refusals.append((start, end))
        return
    for clause in split_clauses(text, start, end):
        claim = Claim(text[clause.start : clause.end], clause.start, f"{clause.subject} ".lstrip())
        if any(term.is_content for term in claim.terms if claim.owns(term)) and not _is_courtesy(claim.text):
            reading.claims.append(claim)


def _is_courtesy(clause: str) -> bool:
    """Whether the words are mere talk. "Here is the founder, Anna Berg" only starts like it."""
    presents = re.match(r"here\b.*[^:]$|.* that (?!.*\?)", clause, re.I)
    presents_name = presents and any(term.name for term in read_terms(clause))
    return is_chatter(clause) and not presents_name and not _hides_claim(clause)


def _hides_claim(framing: str) -> bool:
    """Whether a lead-in or heading holds a date or a quantity, which must not pass unchecked."""
    values = (term.value for term in read_terms(framing) if term.value)
    return not framing.endswith("?") and any(any(value.date) or value.unit for value in values)


def _is_heading(answer: str, start: int, end: int) -> bool:
    """Whether the range is a title line, with more text below it."""
    opening = answer[max(0, start - 20) : start].rpartition("\n")[2]
    is_bold = opening.strip() == "**" and re.compile(r"\*\*\s*\n\s*\S").match(answer, end)
    return bool(opening.lstrip().startswith("#") or is_bold) and find_verb(tokenize(answer, start, end)) is None


def _cells(text: str, table: Table) -> Iterator[Claim]:
    for row in table.rows:
        subject = text[slice(*row[0])] if len(row) > 1 else ""
        headings = [*table.header, *[""] * len(row)]
        for heading, (start, end) in list(zip(headings, row, strict=False))[bool(subject) :]:
            if tokenize(text, start, end) and not is_refusal(text[start:end]):
                yield Claim(text[start:end], start, f"{subject}, {heading.lower()}: ".lstrip(", "), form="answer")


def _note_topics(claims: list[Claim], question: str) -> None:
    names = [term for term in read_terms(question) if term.name]
    for claim in claims:
        own = [term for term in claim.terms if term.name]
        claim.topic = names
        if claim.opens_with_pronoun:
            names = (names + own)[-12:]
        elif own:
            names = list(dict.fromkeys([claim.terms[0], *own] if claim.terms[0].is_content else own))[:12]
