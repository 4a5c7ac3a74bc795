"""What a turn shows the model, fitted to the model."""

from collections.abc import Sequence
from typing import TypedDict

from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from cok_agent.knowledge import Knowledge
from cok_agent.reasoning.conversation import Turn, search_query
from cok_agent.reasoning.exemplars import builtin_exemplars, load_exemplars
from cok_agent.reasoning.leads import NO_HINT, find_hints
from cok_agent.reasoning.passages import select_passages
from cok_agent.reasoning.prompts import answer_prompt
from cok_agent.reasoning.questions import form_of, split_question
from cok_agent.reasoning.rethinking import Advice
from cok_agent.report import Triple
from cok_agent.settings import Settings

_FEW_WORDS = 150
_FEW_PASSAGES = 3  # A small model writes a triple for each passage, needed or not.


class Brief(TypedDict):
    """The sources that the first round sees."""

    passages: list[str]
    facts: list[list[str]]
    hints: list[str]


class Briefer:
    """A small model gets few passages and the reader's guess. Any other gets as much as it can read, and no guess."""

    def __init__(self, model: BaseChatModel, settings: Settings) -> None:
        self._settings = settings
        self._kind = getattr(model, "_llm_type", "")
        self._small = (
            self._kind in ("cok-embedded", "cok-citing") if settings.small_model is None else settings.small_model
        )
        self._exemplars = None if settings.exemplars is None else load_exemplars(settings.exemplars)
        tokens = (getattr(model, "profile", None) or {}).get("max_input_tokens") or 5000
        self.words: int = settings.prompt_words or (_FEW_WORDS if self._small else min(4000, tokens // 5))
        """The most words of documents in a prompt, and also of conversation."""

    def brief(self, turn: Turn, documents: Sequence[Document], facts: list[list[str]], knowledge: Knowledge) -> Brief:
        settings, parts = self._settings, split_question(turn["question"])
        hints = find_hints(turn["question"], documents, knowledge, settings) if self._hinting else []
        query = " ".join([search_query(turn), *(hint for hint in hints if hint != NO_HINT)])
        passages = select_passages(query, documents, self.words, settings.embedder)
        if self._small and len(parts) == 1 and form_of(parts[0]) != "open":
            passages = passages[:_FEW_PASSAGES]
        return Brief(passages=passages, facts=facts, hints=hints)

    def prompt(self, turn: Turn, brief: Brief, advice: Sequence[Advice]) -> list[BaseMessage]:
        sources = [*brief["passages"], *fact_texts(brief)]
        corrections = [fact for told in advice for fact in told["facts"]]
        if self._kind == "cok-citing":  # An adapter from `cok kfc` knows one prompt only.
            from cok_agent.models.citing import citing_prompt

            return citing_prompt([*sources, *corrections], turn["request"])
        builtin = builtin_exemplars(self._settings, documents=bool(brief["passages"]))
        return answer_prompt(
            turn["request"],
            sources=sources,
            hints=brief["hints"] if self._hinting else None,
            corrections=corrections,
            notes=[note for told in advice for note in told["notes"]],
            conversation=turn["conversation"],
            system=turn["system"],
            exemplars=builtin if self._exemplars is None else self._exemplars,
            settings=self._settings,
        )

    @property
    def _hinting(self) -> bool:
        return self._small and self._settings.sources_only and self._kind != "cok-citing"


def fact_texts(brief: Brief) -> list[str]:
    return [str(Triple(*fact)) for fact in brief["facts"]]
