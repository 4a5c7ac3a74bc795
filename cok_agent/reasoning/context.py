"""One turn's question and sources, with what has been worked out about them so far."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, reduce
from typing import Any, NamedTuple

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, UsageMetadata
from langchain_core.messages.ai import add_usage
from langchain_core.runnables import RunnableLambda

from cok_agent.knowledge import Knowledge
from cok_agent.language.answers import frame_answer
from cok_agent.language.sentences import split_sentences
from cok_agent.language.values import find_values
from cok_agent.language.words import stems
from cok_agent.models.chat import resolve_model
from cok_agent.models.reader import load_reader
from cok_agent.reasoning.passages import Passages
from cok_agent.reasoning.questions import ruled_out
from cok_agent.settings import Settings
from cok_agent.verification.checker import Checker
from cok_agent.verification.claims import Claim
from cok_agent.verification.sources import as_sources

POOR_FIT = 0.15
"""Below this `fit`, the words are no answer to the question."""

SYSTEM_MESSAGE = "system-message"
"""Its id as a source."""

_WINDOW = 220  # Words that the reader takes in at once.


class Lead(NamedTuple):
    """Where a text answers a question, according to the reader."""

    words: str = ""
    sentence: str = ""
    margin: float = -20.0
    """The reader's log-odds that there is an answer at all."""


def add_up(usage: UsageMetadata | None, replies: Sequence[AIMessage]) -> UsageMetadata | None:
    """The usage with that of more replies. None if no model has reported any."""
    counts = [count for count in (usage, *(reply.usage_metadata for reply in replies)) if count]
    return reduce(add_usage, counts) if counts else None


class TurnContext:
    """It cannot be checkpointed, but it can be made again from the state."""

    def __init__(
        self, question: str, documents: Sequence[Document], knowledge: Knowledge, settings: Settings, system: str = ""
    ) -> None:
        self.question, self.knowledge, self.settings = question, knowledge, settings
        told = [Document(system, id=SYSTEM_MESSAGE, metadata={"title": "System message"})] if system.strip() else []
        self._opinions: list[AIMessage] = []
        self.checker = Checker(as_sources([*documents, *told]), knowledge, question, self._counting_opinions())
        self._documents, self._readable = documents, Passages([*documents, *told], settings.reranker)
        self._leads: dict[str, Lead] = {}

    def total_usage(self, answering: UsageMetadata | None) -> UsageMetadata | None:
        """The tokens of the calls that wrote the answer, with those of the second opinions."""
        return add_up(answering, self._opinions)

    def _counting_opinions(self) -> Settings:
        def keep(reply: AIMessage) -> AIMessage:
            self._opinions.append(reply)
            return reply

        if not self.settings.second_opinion:
            return self.settings
        judge: Any = resolve_model(self.settings.second_opinion) | RunnableLambda(keep)
        return replace(self.settings, second_opinion=judge)

    def passages(self, most_words: int) -> Passages:
        """The documents for a prompt of this size. The system message is shown elsewhere."""
        return Passages(self._documents, self.settings.reranker, most_words)

    @cached_property
    def vocabulary(self) -> set[str]:
        """The stems of the documents."""
        return set(self._readable.counts)

    def lead(self, part: str) -> Lead:
        """The documents' best answer to a part of the question."""
        if part not in self._leads:
            passages = self._readable.within([part], _WINDOW)
            self._leads[part] = self.read(part, " ".join(" ".join(passages).split()))
        return self._leads[part]

    def read(self, part: str, text: str) -> Lead:
        """The words of `text` that best answer `part`. The question's own words are no answer."""
        asked, text = set(stems(part)), text[: 12 * _WINDOW]
        # The reader takes any quantity for any measure: a weight for a price, minutes for a distance.
        unfit = ruled_out(part)
        misfits = [v for v in find_values(text) if v.unit and v.unit.dimension in unfit] if unfit else []
        for start, end, margin in load_reader(self.settings.reader).read(f"{part}?", text) if text else []:
            if set(stems(text[start:end])) - asked and not any(v.start < end and start < v.end for v in misfits):
                sentences = [text[a:b] for a, b in split_sentences(text) if a < end and start < b]
                return Lead(text[start:end].strip(), " ".join(sentences), margin)
        return Lead()

    def fit(self, part: str, words: str) -> float:
        """How well the sources support `part` with `words` put in its gap, from 0 to 1."""
        if not words:
            return 0.0
        return self.checker.judge([Claim(words, 0, *frame_answer(f"{part}?", words), form="answer")])[0].score
