"""One turn's question and sources, with what has been worked out about them so far."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, cached_property, reduce
from textwrap import wrap
from typing import Any

from langchain_core.documents import Document
from langchain_core.messages import AIMessage, UsageMetadata
from langchain_core.messages.ai import add_usage
from langchain_core.runnables import RunnableLambda

from cok_agent.knowledge import Knowledge
from cok_agent.language.questions import split_question
from cok_agent.models.chat import resolve_model
from cok_agent.models.entailment import load_verifier
from cok_agent.reasoning.passages import Passages
from cok_agent.settings import Settings
from cok_agent.verification.checker import Checker
from cok_agent.verification.claims import read_answer
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.sources import as_sources
from cok_agent.verification.written import find_written

MAY_ANSWER, ANSWERED, SURELY_ANSWERED = 0.4, 0.6, 0.85
"""Chances that a text answers a question. At the last, no further text is read."""

SYSTEM_MESSAGE = "system-message"
"""Its id as a source."""

_READ_AT_ONCE = 1200  # Characters, which fit the verifier beside a question.
_NEAREST, _SHORT_PASSAGE = 2, 60  # Passages, and the words of each.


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
        self._documents, self._readable = documents, Passages([*documents, *told], settings.reranker, _SHORT_PASSAGE)
        self._answers = cache(lambda text, part: load_verifier().answers(text, part))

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

    def respelled(self, part: str) -> str:
        return self._readable.respelled(part)

    def nearest(self, part: str) -> list[str]:
        """The documents' short passages that are likeliest to answer a part of the question."""
        return self._readable.likeliest([self.question, part], _NEAREST)

    def score_passage(self, passage: str, part: str) -> float:
        """A sole part is put with the sentences that set its scene, since many passages would answer it alone."""
        is_sole = len(split_question(self.question)) == 1
        return self.score_answer(passage, self.respelled(self.question if is_sole else part))

    def judge(self, answer: str) -> list[Judgement]:
        """The checker remembers them, so this costs little once the answer has a report."""
        return self.checker.judge(read_answer(answer, self.question, find_written(answer)).claims)

    def score_answer(self, text: str, part: str) -> float:
        """The chance that the text gives what a part of the question asks for. A long one is read until it does."""
        best = 0.0
        for piece in wrap(text, _READ_AT_ONCE):
            best = max(best, self._answers(piece, part))
            if best >= SURELY_ANSWERED:
                break
        return best
