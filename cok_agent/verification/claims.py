"""An answer as claims: its sentences, list items, table cells and blocks of code, each with its context."""

import re
from bisect import bisect
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal

from cok_agent.language.answers import as_statement, frame_answer
from cok_agent.language.polarity import REPLY, read_tick, say_flag
from cok_agent.language.prose import LINK, LINK_DEFINITION, Prose, Range, find_blocks, find_code, read_prose
from cok_agent.language.questions import is_question, with_situation
from cok_agent.language.sentences import cut_long, split_sentences
from cok_agent.language.tables import Table, find_tables
from cok_agent.language.terms import Term, read_terms
from cok_agent.language.verbs import find_verb, takes_object
from cok_agent.language.words import Word, points_back, stems, tokenize
from cok_agent.verification.framing import find_frames, is_courtesy, split_refusal

Form = Literal["sentence", "answer", "yes", "no", "heading", "aside", "code"]
"""A heading, which may also be a lead-in or a question, often claims nothing. An aside is a courtesy or a refusal: only
its names, values and addresses are checked."""

_MOST_WORDS = 70  # A longer sentence is cut, so that it fits the verifier beside its evidence.
_SHORT_ANSWER_WORDS, _SHORTEST_SENTENCE = 12, 4
_LONGEST_CONTEXT = 160  # Characters of each of its parts.
_TITLED_TEXT = 400  # A fragment before this many more characters is a title, and no answer.

_IT_IS = re.compile(
    r"(?:[Ii]t|[Tt]hat)(?: is| was|['’]s| would be) (?=(?:in |on |the )?[A-Z\d])(?![^.]* (?:long|high|wide|old))"
)
_HEADING_LINE = re.compile(r"[ \t]*(?:#{1,6}[ \t]|\*\*[^*\n]{1,100}\*\*[ \t\r]*\n\s*\S)")
_ITEM_MARK = r"[ \t]*+(?:[-*+•]|\d{1,3}[.)])[ \t]"
_ITEM_LINE, _BULLET = re.compile(rf"{_ITEM_MARK}|[ \t]{{2}}"), re.compile(f"^{_ITEM_MARK}", re.M)
# Its lines are items, indented or blank, or go on in lower case. No list that is worth counting has 200.
_LIST_BELOW = re.compile(
    rf".[^\w\n]*+\n(?:[ \t\r]*+\n)*+(?P<list>(?:(?:{_ITEM_LINE.pattern}|\r?(?=\n)|[a-z]).*+\n?){{1,200}}+)"
)
_DETAIL = re.compile(r": | \(| [-–—] ")
_NUMBERED = re.compile(r"[ \t]*(\d{1,3})[.)][ \t]")


@dataclass(eq=False)
class Claim:
    text: str
    """The claim's own words."""
    start: int = 0
    """Where they stand in the prose."""
    before: str = ""
    """Words from elsewhere that complete the claim: its question, or its table's headings."""
    after: str = ""
    form: Form = "sentence"
    context: str = ""
    """What shows the claim's meaning but is not itself judged: a heading, a lead-in, or what a pronoun points to."""
    step: int = 0
    """The number of the list item that it is part of."""
    items: int = 0
    """For a lead-in, the length of its list."""
    links: list[tuple[Range, str]] = field(default_factory=list)
    """The label of each link, as a range of the statement, and its address."""

    @property
    def statement(self) -> str:
        """The claim as a sentence. For a yes or a no, it is what the question proposes."""
        return self.before if self.form in ("yes", "no") else self.before + self.text + self.after

    @cached_property
    def terms(self) -> list[Term]:
        """The terms of the statement."""
        return read_terms(self.statement)

    @cached_property
    def own_terms(self) -> list[Term]:
        return [term for term in self.terms if len(self.before) <= term.word.start < len(self.before) + len(self.text)]

    @property
    def own_content(self) -> frozenset[Term]:
        """Its own terms, less the small words."""
        return frozenset(term for term in self.own_terms if term.is_content)

    @property
    def leans_on_question(self) -> bool:
        """Whether only the question says what the claim is about: "It was added in 2019"."""
        return self.context.endswith("?") and points_back(self.text)

    def locate(self, term: Term) -> Range:
        """Where one of the claim's own terms stands in the prose."""
        shift = self.start - len(self.before)
        return term.word.start + shift, min(term.word.end + shift, self.start + len(self.text))


@dataclass
class AnswerReading:
    """What an answer claims, and where it declines to."""

    prose: Prose
    claims: list[Claim] = field(default_factory=list)
    refusals: list[Range] = field(default_factory=list)


def read_answer(answer: str, question: str = "", skipped: Iterable[Range] = ()) -> AnswerReading:
    """Find the claims of an answer, leaving out the `skipped` ranges."""
    prose = read_prose(answer, skipped)
    prose = prose.without(find_frames(prose.text), sparing=find_code(prose.text))
    reader, position = _AnswerReader(answer, question, prose), 0
    for start, end in (prose.find(*block) for block in find_blocks(answer)):
        reader.read_text(position, start)
        if tokenize(prose.text, start, end):
            reader.reading.claims.append(Claim(prose.text[start:end], start, form="code", context=reader.lead_in))
        position = end
    reader.read_text(position, len(prose.text))
    _attach_links(reader.reading, answer)
    return reader.reading


class _AnswerReader:
    """Walks through an answer, and keeps track of what its next sentence takes for granted."""

    def __init__(self, answer: str, question: str, prose: Prose) -> None:
        self.answer, self.question, self.reading = answer, question, AnswerReading(prose)
        self.heading = self.lead_in = ""
        self.antecedent = with_situation(question, _LONGEST_CONTEXT) if question.strip() else ""
        self._item_starts = [prose.find(*bullet.span())[0] for bullet in _BULLET.finditer(answer)]
        self.is_opening = True
        self.item = -1  # Where the last sentence's list item starts.

    def read_text(self, start: int, end: int) -> None:
        text, position = self.reading.prose.text, start
        for table in find_tables(text[start:end]):
            self._read_sentences(position, start + table.start)
            self.reading.claims += _cells(text[start:end], start, table, self.heading)
            position = start + table.end
        self._read_sentences(position, end)

    def _read_sentences(self, offset: int, stop: int) -> None:
        text = self.reading.prose.text
        # Without its bullet, an item in lower case would pass for the rest of a wrapped line.
        cuts = [offset, *self._item_starts[bisect(self._item_starts, offset) : bisect(self._item_starts, stop)], stop]
        sentences = (
            (at + first, at + last) for at, to in pairwise(cuts) for first, last in split_sentences(text[at:to])
        )
        for first, last in sentences:
            start = self._read_yes_or_no(first, last) if self.is_opening else first
            for piece in cut_long(text, start, last, _MOST_WORDS):
                if any(word.is_content for word in tokenize(text, *piece)):
                    self._read_sentence(*piece)

    def _read_yes_or_no(self, start: int, end: int) -> int:
        """Take an opening yes or no as a claim, and return where the rest of the sentence starts."""
        text = self.reading.prose.text
        if not (reply := REPLY.match(text, start, end)):
            return start
        proposal = as_statement(self.question)
        if proposal or not tokenize(text, reply.end(), end):  # Nothing can bear out a bare yes to an open question.
            form: Form = "no" if proposal and not reply["yes"] else "yes"
            self.reading.claims.append(Claim(reply[0], start, proposal or "", form=form))
            self.is_opening = False
        return end - len(text[reply.end() : end].lstrip(".,;:!-–— "))

    def _read_sentence(self, start: int, end: int) -> None:
        text, claims = self.reading.prose.text, self.reading.claims
        sentence = text[start:end]
        line = self.answer.rfind("\n", 0, self.reading.prose.origin[start]) + 1
        if _HEADING_LINE.match(self.answer, line):
            self.heading, self.lead_in = sentence, ""
            claims.append(Claim(sentence, start, form="heading", items=self._items_below(end)))
        elif is_courtesy(sentence) or LINK_DEFINITION.match(self.answer, line):
            claims.append(Claim(sentence, start, form="aside"))
        elif parts := split_refusal(text, start, end):
            refusal, *claimed = parts
            self.reading.refusals.append(refusal)
            claims.append(Claim(text[slice(*refusal)], refusal[0], form="aside"))
            claims += (self._claim(*part) for part in claimed)
        elif sentence.rstrip("\"'”)").endswith((":", "?", "？")):
            claims.append(Claim(sentence, start, form="heading", context=self.heading, items=self._items_below(end)))
            self.lead_in = sentence
        else:
            follows_lead_in = bool(claims) and claims[-1].text == self.lead_in
            if not (follows_lead_in or _ITEM_LINE.match(self.answer, line) or not find_verb(tokenize(sentence))):
                self.lead_in = ""
            is_entry = _ITEM_LINE.match(self.answer, line) and _DETAIL.search(sentence)  # It says more than was asked.
            short = (
                self.is_opening and not (self.lead_in or is_entry) and _short_answer(text, start, end, self.question)
            )
            claims.append(short or self._claim(start, end, goes_on=line == self.item))
            self.item = line if _ITEM_LINE.match(self.answer, line) else -1
            if numbered := _NUMBERED.match(self.answer, line):
                claims[-1].step = int(numbered[1])
            self.is_opening = False

    def _items_below(self, end: int) -> int:
        """The length of the list that follows a sentence, without the lists within it."""
        listing = _LIST_BELOW.match(self.answer, self.reading.prose.origin[end - 1])
        bullets = [re.sub(r"\d+", "1", bullet[0]) for bullet in _BULLET.finditer(listing["list"])] if listing else []
        return bullets.count(bullets[0]) if bullets else 0

    def _claim(self, start: int, end: int, *, goes_on: bool = False) -> Claim:
        """A sentence that `goes_on` with a list item leans on the item's opening, as a pronoun does on its name."""
        sentence = self.reading.prose.text[start:end]
        leans_back = goes_on or points_back(sentence)
        parts = [self.heading, self.lead_in, self.antecedent if leans_back or self.is_opening else ""]
        if not leans_back:
            self.antecedent = sentence
        return Claim(sentence, start, context=" ".join(part[:_LONGEST_CONTEXT] for part in parts if part))


def _short_answer(text: str, start: int, end: int, question: str) -> Claim | None:
    """An opening such as "In 1932." or "It was Mira Tovald.", which says nothing without its question."""
    if opening := _IT_IS.match(text, start, end):
        start = opening.end()
    answer = text[start:end].rstrip(".!")
    words = tokenize(answer)
    is_fragment = 0 < len(words) <= _SHORT_ANSWER_WORDS and not _is_sentence(answer, words, question)
    is_asked = is_question(question) or (question.strip() and any(term.is_key for term in read_terms(answer)))
    if not (is_asked and is_fragment) or len(text) - end > _TITLED_TEXT:
        return None
    return Claim(answer, start, *frame_answer(question, answer), form="answer")


def _is_sentence(text: str, words: list[Word], question: str) -> bool:
    """Any word may be a verb. It shows by taking an object, or the sentence by saying again what it is about."""
    if find_verb(words):
        return True
    if len(words) < _SHORTEST_SENTENCE:
        return False
    repeated = {word.stem for word in words if word.is_content and word.text.islower()}.intersection(stems(question))
    return len(repeated) > 1 or any(takes_object(text, words, at) for at in range(len(words) - 1))


def _cells(text: str, offset: int, table: Table, heading: str) -> Iterator[Claim]:
    for row in table.rows:
        subject = text[slice(*row[0])] if len(row) > 1 else ""
        columns = [*table.header, *[""] * len(row)]
        cells = list(zip(columns, row, strict=False))
        for column, (start, end) in cells[1:] if subject else cells:
            if tokenize(text, start, end) or text[start:end].strip(" -–—"):
                form: Form = "aside" if split_refusal(text, start, end) else "answer"
                before = f"{subject}, {column}: ".lstrip(", ")
                tick = read_tick(text[start:end])
                after = "" if tick is None else f" {say_flag(tick)}"
                yield Claim(text[start:end], offset + start, before, after, form, heading)


def _attach_links(reading: AnswerReading, answer: str) -> None:
    """Give each claim the addresses that its words lead to."""
    claims = iter(sorted(reading.claims, key=lambda claim: claim.start))
    claim = next(claims, None)
    for link in LINK.finditer(answer):
        start, end = reading.prose.find(*link.span("label"))
        while claim and claim.start + len(claim.text) <= start:
            claim = next(claims, None)
        if claim and start < end and claim.start < end and claim.form != "code" and link["target"].strip():
            shift = len(claim.before) - claim.start
            claim.links.append(((start + shift, end + shift), link["target"].split()[0].strip("<>")))
