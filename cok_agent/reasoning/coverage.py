"""Which parts of a question an answer leaves open. A true statement is not always an answer."""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NotRequired, TypedDict

from cok_agent.knowledge.retrieval.questions import Answer
from cok_agent.language.words import stems, tokenize
from cok_agent.reasoning.answers import CheckedAnswer, names_outside, stretches
from cok_agent.reasoning.context import POOR_FIT, Lead, TurnContext
from cok_agent.reasoning.questions import form_of, split_question
from cok_agent.report import Report
from cok_agent.verification import foreign

Finding = Literal["answered", "unsure", "open"]
_VERIFIER_WEIGHT = 2.0  # Of its log-odds, beside the reader's.
_GOOD_FIT = 0.7
# In log-odds.
_UNLIKELY = -2.0
_DOUBTFUL = -4.0
_SHORT_QUESTION = 6  # Content words.
_FILLERS = frozenset(stems("name list give tell say state describe explain summarise compare much many exactly kind"))
_YES_OR_NO = re.compile(r"(?i)(?:^|[.!] )\W*(?:yes|no)\b")


class Gap(TypedDict):
    """A part of the question that the answer does not settle."""

    part: str
    entities: list[str]
    """What the part needs and the answer lacks. Empty where it is only unsure that the answer fits."""
    silent: bool
    """Whether the answer passes over the part: it neither admits to the gap nor fills it with a doubted claim."""
    beside: NotRequired[bool]
    """Whether nothing that the answer says and the sources state bears on the part."""
    leads: list[str]
    """Facts or sentences that seem to hold the answer."""


def find_gaps(report: Report, context: TurnContext) -> list[Gap]:
    """The parts of the question that the report's answer does not settle."""
    answer = CheckedAnswer(report)
    if not answer.claims and not answer.refusals:  # Code, or a question in return.
        return []
    if foreign.WARNING in report["warnings"]:  # The reader would call every answer missing.
        return []
    parts = split_question(context.question)
    gaps = (_Part(part, parts, answer, context).gap() for part in parts)
    return [gap for gap in gaps if gap]


def is_beside(gaps: Sequence[Gap], question: str) -> bool:
    """Whether nothing in the answer that is supported bears on any part of the question."""
    return bool(gaps) and sum(gap.get("beside", False) for gap in gaps) == len(split_question(question))


class _Part:
    """One part of the question, held against the answer. Each costly step runs only if the finding needs it."""

    def __init__(self, text: str, parts: Sequence[str], answer: CheckedAnswer, context: TurnContext) -> None:
        self.text, self.form, self.is_sole = answer.respelled(text), form_of(text), len(parts) == 1
        self.as_asked, self.answer, self.context = text, answer, context
        self.asked = set(stems(self.text)) - _FILLERS
        self.own = self.asked.difference(*(stems(other) for other in parts if other != text)) or self.asked
        self.found = context.knowledge.answers(text) if self.form == "fact" else []

    def gap(self) -> Gap | None:
        admitted = not self.answer.claims or self._is_taken_up(self.answer.refusals)
        finding = "open" if admitted else self._finding()
        if finding == "answered":
            return None
        is_open = admitted or (finding == "open" and not self._is_taken_up(self.answer.doubted))
        silent = is_open and not admitted and not self.answer.names_a_gap
        entities = self._lacking() if is_open else []
        # Asked about two things, an answer about the one that the sources know is to the point.
        is_half = self._strangers and set(stems(" ".join(names_outside(self.text, set())))) & self.answer.stems
        beside = not self.answer.is_cited or (finding == "open" and not admitted and not is_half)
        return Gap(part=self.as_asked, entities=entities, silent=silent, beside=beside, leads=self._leads())

    def _is_taken_up(self, sentences: Sequence[str]) -> bool:
        return any(self.is_sole or self.own & set(stems(sentence)) for sentence in sentences)

    def _finding(self) -> Finding:
        if self.form != "fact":
            return self._by_words() if self.answer.is_cited else "open"
        if any(map(self._is_given, self.found)):
            return "unsure" if self._left_out() else "answered"
        if self._strangers and not self.found:
            return "open"
        if self.answer.facts and not self.found and self._is_addressed_by_facts():
            return "answered"
        if self.found and not self.answer.cites_documents:  # The graph has another answer.
            return "open"
        return self._by_verifier()

    def _is_given(self, found: Answer) -> bool:
        # A name inside the question's own, as Tokyo is in TV Tokyo, shows up in any statement about it.
        names = [name for name in map(stems, found.entity.names) if not self.asked.issuperset(name)]
        return found.path[-1].triple in self.answer.facts or any(map(self.answer.stems.issuperset, names))

    def _left_out(self) -> list[Answer]:
        """The members of a list that was asked for which the answer lacks."""
        return [found for found in self.found if found.is_needed and not self._is_given(found)]

    def _by_words(self) -> Finding:
        """For a yes, a choice or prose, which the reader cannot judge."""
        if self._strangers:
            return "open"
        if self.form == "polar" and _YES_OR_NO.search(self.answer.text):
            return "answered"
        if self.form == "polar":  # Without a yes or no, the evidence should at least hold the question's words.
            return "answered" if self._is_spoken_of() or not self._plain_stems() else "unsure"
        presumes = self.text.lower().startswith("why") and self.answer.cites_documents
        return "unsure" if presumes and self.context.lead(self.text).margin < _DOUBTFUL else "answered"

    def _is_addressed_by_facts(self) -> bool:
        is_to_the_point = self.context.knowledge.addresses(self.text, self.answer.facts, self.answer.claims)
        return is_to_the_point and (self._is_short or self._said.margin > 0)

    def _by_verifier(self) -> Finding:
        """The reader picks the words that answer the part, and the verifier judges the part with those words put in.

        Both count: the reader misses a swapped word, and the verifier an answer of the wrong sort.
        """
        if len(self.answer.sound) > 2 and self._is_spoken_of():
            return "answered"  # A full account has no one stretch of words that is the answer.
        finding: Finding = "open"
        for offer, is_sound in self._offers():
            if set(stems(self.context.question)).issuperset(stems(offer.words)):  # Such as another part's subject.
                continue
            fit = min(max(self.context.fit(self.text, offer.words), 0.02), 0.98)
            odds = offer.margin + _VERIFIER_WEIGHT * math.log(fit / (1 - fit))
            # Only the verifier can tell the question in other words from a question that is merely close.
            if odds > 0 and fit > (POOR_FIT if is_sound and self._is_spoken_of() else _GOOD_FIT):
                return "answered"
            # Calling a right answer missing is the worse mistake, and both fail more often on a long question.
            is_possible = odds > _DOUBTFUL - max(0, len(self.asked) - _SHORT_QUESTION) or offer.margin > _UNLIKELY
            # Among several parts, words that the verifier rejects for this one were given for another.
            is_taken_up = self.is_sole or fit > POOR_FIT or self._is_spoken_of()
            if is_sound and is_possible and is_taken_up:
                finding = "unsure"
        return finding

    def _offers(self) -> Iterator[tuple[Lead, bool]]:
        """The words that may be the answer, each with whether the sources state the sentence that gives them."""
        if self._is_short:  # It gives the reader nothing to go by.
            yield Lead(self.answer.claims.rstrip(".!"), margin=_UNLIKELY), bool(self.answer.sound)
        else:
            yield self._said, any(self._said.words in sentence for sentence in self.answer.sound)
        if self.answer.gives((lead := self.context.lead(self.text)).words, self.text):
            yield lead, not self.answer.doubted

    def _is_spoken_of(self) -> bool:
        """Whether the answer or its evidence has at least half of the part's own words, names aside."""
        words = self._plain_stems()
        return bool(words) and 2 * len(words & self.answer.vocabulary) >= len(words)

    def _leads(self) -> list[str]:
        if self.found:
            return [str(fact.triple) for found in self._left_out() or self.found[:1] for fact in found.path]
        lead = self.context.lead(self.text) if self.form == "fact" else Lead()
        if lead.margin <= 0 or self.answer.gives(lead.words, self.text):
            return []
        return [lead.sentence] if self.context.fit(self.text, lead.words) > 0.5 else []

    def _lacking(self) -> list[str]:
        """The names that no source has; else the other words that none has; else what the part asks."""
        if names := [name for name in self._strangers if not self.context.knowledge.facts_for(name, 1)]:
            return names
        plain = self._plain_stems()
        wanted = plain - self.context.vocabulary - self.answer.vocabulary or plain
        # A refusal can carry `[?]` only in its own form of the word.
        for refusal in self.answer.refusals:
            if words := stretches(refusal, lambda word: word.stem in wanted):
                return words[-2:]
        words = stretches(self.text, lambda word: word.stem in wanted)
        return words if 0 < len(words) <= 2 else [self.text]

    def _plain_stems(self) -> set[str]:
        """What this part alone asks, names aside."""
        return {word.stem for word in tokenize(self.text) if word.text.islower()} & self.own

    @property
    def _is_short(self) -> bool:
        """Whether the answer is a bare name or value, which the check has held against the question already."""
        return self.is_sole and len(self.answer.stems) <= 5 and not self.asked & self.answer.stems

    @cached_property
    def _said(self) -> Lead:
        return self.context.read(self.text, self.answer.claims)

    @cached_property
    def _strangers(self) -> list[str]:
        """The part's names that are in neither the answer nor any source at hand."""
        known = self.answer.vocabulary
        return names_outside(self.text, known) and names_outside(self.text, known | self.context.vocabulary)
