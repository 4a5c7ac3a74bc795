"""Which parts of a question an answer leaves open. A true statement is not always an answer."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Literal, NotRequired, TypedDict

from cok_agent.knowledge.retrieval.search import Answer
from cok_agent.language.answers import as_statement
from cok_agent.language.polarity import read_reply
from cok_agent.language.questions import MOST_PARTS, asks_beyond_yes, asks_for_summary, split_question
from cok_agent.language.sentences import split_sentences
from cok_agent.language.terms import read_terms
from cok_agent.language.words import stems, tokenize
from cok_agent.reasoning.answers import CheckedAnswer, names_outside, stretches
from cok_agent.reasoning.context import ANSWERED, MAY_ANSWER, TurnContext
from cok_agent.report import Report
from cok_agent.verification import foreign
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.premise import write_premise
from cok_agent.verification.wording import triple_sentence

Finding = Literal["answered", "unsure", "open"]
_OPEN = 0.2  # From here up to `ANSWERED` an answer is shown, but not `verified`: denying a right one is worse.
_BASELESS = 0.1  # The same for the evidence of an answer that itself fits the question.
_LONG_QUESTION = 8  # Content words. The verifier is too often wrong about a longer one to deny its answer.
_LONG_ANSWER = 2  # Supported claims. More are worth reading, even if they may be beside the question.
_FILLERS = frozenset(
    stems("name list give tell say state describe explain summarise compare vs much many exactly kind")
)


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
    if foreign.WARNING in report["warnings"]:  # The verifier would call every answer missing.
        return []
    asked = split_question(context.question, MOST_PARTS + 1)
    parts, unread = asked[:MOST_PARTS], asked[MOST_PARTS:]
    gaps = (_Part(part, parts, answer, context).gap() for part in parts)
    # Nothing vouches for a part past the last that is read.
    return [*filter(None, gaps), *(Gap(part=part, entities=[], silent=False, leads=[]) for part in unread)]


def is_beside(gaps: Sequence[Gap], question: str) -> bool:
    """Whether nothing in the answer that is supported bears on any part of the question."""
    return bool(gaps) and sum(gap.get("beside", False) for gap in gaps) == len(split_question(question))


def _joins(passage: str, text: str, other: str) -> bool:
    """Whether the passage has a name of the text that the other text lacks."""
    names = {term.word.stem for term in read_terms(text) if term.name}
    return not names.difference(stems(other)).isdisjoint(stems(passage))


class _Part:
    """One part of the question, held against the answer. Each costly step runs only if the finding needs it."""

    def __init__(self, text: str, parts: Sequence[str], answer: CheckedAnswer, context: TurnContext) -> None:
        self.text, self.is_polar, self.is_sole = context.respelled(text), bool(as_statement(text)), len(parts) == 1
        self.as_asked, self.answer, self.context = text, answer, context
        self.asked = set(stems(self.text)) - _FILLERS
        self.own = self.asked.difference(*(stems(other) for other in parts if other != text)) or self.asked
        self.found = [] if self.is_polar else context.knowledge.answers(text)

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
        # An answer that names what the graph has for the question is no guess, however the check reads its words.
        beside = beside and (admitted or not any(map(self._is_given, self._likely)))
        # A passage that a whole answer is built on has nothing more to tell the model.
        leads = [lead for lead in self._leads() if not (finding == "unsure" and self.is_sole and self._cites(lead))]
        return Gap(part=self.as_asked, entities=entities, silent=silent, beside=beside, leads=leads)

    def _is_taken_up(self, sentences: Sequence[str]) -> bool:
        return any(self.is_sole or self.own & set(stems(sentence)) for sentence in sentences)

    def _finding(self) -> Finding:
        if not self.answer.is_cited or (self._strangers and not self.found):
            return "open"
        is_given = any(map(self._is_given, self.found))
        if self._is_part_of_a_list():
            return "unsure"
        if self.found and not is_given and not self.answer.cites_documents:  # The graph has another answer.
            return self._doubt(self._chance() >= _OPEN)
        if asks_for_summary(self.text):
            return "answered"
        chance = 1.0 if self._is_bare else self._chance()
        if chance >= ANSWERED:
            # An answer that echoes its question can pass the check on evidence that is only close.
            # A fact has too few words to be only close: the check has held its relation against the echo.
            grounds = self._chance_of_evidence() if self.answer.cites_documents and not is_given else 1.0
            return "answered" if grounds >= MAY_ANSWER else self._doubt(grounds >= _BASELESS or not self._echoes())
        # Where the answer cites what the sources give for the part, the verifier need only not be against it.
        cited = 1.0 if is_given else self._best_cited()
        if chance >= _OPEN and cited >= ANSWERED:
            return "answered"
        return self._doubt(max(chance, cited) >= _OPEN or any(map(self._is_given, self._likely)))

    def _doubt(self, is_possible: bool) -> Finding:
        is_shown = is_possible or len(self.asked) > _LONG_QUESTION or self._supported_claims() > _LONG_ANSWER
        return "unsure" if is_shown else "open"

    def _supported_claims(self) -> int:
        """Of an answer to this part alone. In an answer to several, they may all speak of another."""
        return sum(judgement.verdict == "supported" for judgement in self._judgements) if self.is_sole else 0

    def _echoes(self) -> bool:
        """Whether the answer has words of the question that its evidence lacks."""
        return bool(self.asked & self.answer.stems - set(stems(self._evidence)))

    def _chance(self) -> float:
        """That the answer settles the part: by itself or, where the question takes two steps, with the other step."""
        # The heading or record that the answer's opening cites is what its "it" stands for.
        topic = self._cited[0].statement.context if self._cited else ""
        text = f"{topic}: {self.answer.undoubted}" if topic else self.answer.undoubted
        if (alone := self.context.score_answer(text, self.text)) >= ANSWERED:
            return alone
        return next((chance for chance in self._with_each_step(text) if chance >= ANSWERED), alone)

    def _chance_of_evidence(self) -> float:
        """That what the answer cites, or the passage around it, settles the part in the case that was described."""
        if (alone := self.context.score_passage(self._evidence, self.text)) >= MAY_ANSWER:
            return alone
        return max(alone, self._best_cited(), *self._with_each_step(self._evidence))

    def _with_each_step(self, text: str) -> Iterator[float]:
        """The chance after the graph's earlier steps, and with each passage that only joins the text to the part."""
        for found in filter(self._is_given, self.found[:1]):
            if steps := " ".join(triple_sentence(fact.triple) for fact in found.path[:-1]):
                yield self.context.score_answer(f"{steps} {text}", self.text)
        if names_outside(self.text, set(stems(text))):
            for passage, chance in self._passages.items():
                if chance < ANSWERED and _joins(passage, self.text, text) and _joins(passage, text, self.text):
                    yield self.context.score_answer(f"{text} {passage}", self.text)

    def _best_cited(self) -> float:
        """The chance that a passage which the answer cites answers the part."""
        return max((chance for passage, chance in self._passages.items() if self._cites(passage)), default=0)

    def _cites(self, passage: str) -> bool:
        quotes = (quote for one in self._cited for quote in one.quotes)
        return any(quote["source"]["text"][quote["start"] : quote["end"]] in passage for quote in quotes)

    @cached_property
    def _likely(self) -> list[Answer]:
        return self.found or ([] if self.is_polar else self.context.knowledge.likely_answers(self.as_asked))

    @cached_property
    def _passages(self) -> dict[str, float]:
        """The nearest passages, each with the chance that it answers the part by itself."""
        return {passage: self.context.score_passage(passage, self.text) for passage in self.context.nearest(self.text)}

    def _is_given(self, found: Answer) -> bool:
        # A name inside the question's own, as Tokyo is in TV Tokyo, shows up in any statement about it.
        names = [name for name in map(stems, found.entity.names) if not self.asked.issuperset(name)]
        return found.path[-1].triple in self.answer.facts or any(map(self.answer.stems.issuperset, names))

    def _is_part_of_a_list(self) -> bool:
        """Whether a list is asked for, and the answer has only some of the members that the graph has."""
        return any(map(self._is_given, self._likely)) and bool(self._left_out())

    def _left_out(self) -> list[Answer]:
        """The members of a list that was asked for which the answer lacks."""
        return [found for found in self._likely if found.is_needed and not self._is_given(found)]

    def _leads(self) -> list[str]:
        if self.found:
            return [str(fact.triple) for found in self._left_out() or self.found[:1] for fact in found.path]
        return [passage for passage, chance in self._passages.items() if chance >= ANSWERED][:1]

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
    def _is_bare(self) -> bool:
        """Whether the answer is only a name, a value, a yes or a no. The check has held that against the question."""
        text = self.answer.text
        replies = {read_reply(text[start:end]) for start, end in split_sentences(text)} if self.is_polar else set()
        if False in replies or (True in replies and not asks_beyond_yes(self.text)):
            return True
        return self.is_sole and [judgement.claim.form for judgement in self._judgements] == ["answer"]

    @cached_property
    def _evidence(self) -> str:
        return write_premise(sorted(self._cited, key=lambda one: one.place))

    @cached_property
    def _cited(self) -> list[Candidate]:
        return list(dict.fromkeys(one for judgement in self._judgements for one in judgement.cited))

    @cached_property
    def _judgements(self) -> list[Judgement]:
        return self.context.judge(self.answer.text)

    @cached_property
    def _strangers(self) -> list[str]:
        """The part's names that are in neither the answer nor any source at hand."""
        known = self.answer.vocabulary.union(*(stems(judgement.evidence.premise) for judgement in self._judgements))
        # "The 1939 film" may be told from its namesakes by a description, which no answer needs to cite.
        known.update(*(stems(found.path[0].head.description) for found in self._likely if self._is_given(found)))
        return names_outside(self.text, known) and names_outside(self.text, known | self.context.vocabulary)
