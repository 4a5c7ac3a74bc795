"""What a turn shows the model, fitted to the model."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from typing import NotRequired, TypedDict

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import BaseMessage

from cok_agent.documents.chunking import size_of
from cok_agent.knowledge import Knowledge
from cok_agent.language.answers import as_statement
from cok_agent.language.questions import asks_for_summary, split_question
from cok_agent.reasoning.context import MAY_ANSWER, SURELY_ANSWERED, TurnContext
from cok_agent.reasoning.conversation import Turn, search_queries
from cok_agent.reasoning.exemplars import builtin_exemplars, load_exemplars
from cok_agent.reasoning.passages import Passages, room_for
from cok_agent.reasoning.prompts import BEWARE, YES_OR_NO, answer_prompt
from cok_agent.reasoning.rethinking import Advice
from cok_agent.report import Triple
from cok_agent.settings import CHAIN, Settings

_NO_ANSWER = "not in the sources"  # Without this hint, a small model answers from memory.
_FEW_WORDS = 250
_SAFE_WORDS = 1000  # For a model whose window is not known.
_MANY_WORDS = 4000
_CONVERSATION_PART, _SOURCES_PART = 5, 3  # Tokens of the model's window for each word of them.
_CHUNK_WORDS = 300
_SOME_ANSWERS, _LONG_LIST = 3, 5
_WHOLE_PATH = 8  # Facts. A path that does not fit is not shown at all.
_TRIED = 4  # Chunks that the verifier may read for one part.


class Brief(TypedDict):
    """The sources that the first round sees."""

    passages: list[str]
    facts: list[list[str]]
    hints: list[str]
    answerable: NotRequired[bool]
    """Whether the verifier thinks that the passages may answer the question."""


class Briefer:
    """A small model gets few passages and the graph's answer. Any other gets the chunks as they were written."""

    def __init__(self, model: BaseChatModel, settings: Settings) -> None:
        kind = getattr(model, "_llm_type", "")
        self._settings, self._is_adapter = settings, kind == "cok-citing"
        self.is_small = kind in ("cok-embedded", "cok-citing") if settings.small_model is None else settings.small_model
        self._hints = self.is_small and settings.sources_only and settings.facts > 0 and not self._is_adapter
        self._exemplars = None if settings.exemplars is None else load_exemplars(settings.exemplars)
        window = (getattr(model, "profile", None) or {}).get("max_input_tokens")
        fixed = settings.prompt_words or (_FEW_WORDS if self.is_small else 0)
        self.words: int = fixed or (min(_MANY_WORDS, window // _CONVERSATION_PART) if window else _SAFE_WORDS)
        """The most words of conversation in a prompt."""
        self._source_words: int = fixed or _room_for_sources(settings.chunks, window)

    def brief(self, turn: Turn, facts: list[list[str]], context: TurnContext) -> Brief:
        passages, queries = context.passages(self._source_words), search_queries(turn)
        if not self.is_small:
            return Brief(passages=passages.within(queries, self._source_words), facts=facts, hints=[])
        queries = list(map(passages.respelled, queries))
        readings = _read(turn["question"], queries, passages, context) if self._settings.sources_only else []
        best = list(dict.fromkeys(chunk for chunk, _ in readings))
        chance = min((chance for _, chance in readings), default=0)
        # The verifier can be sure of the wrong chunk, so it never displaces those that rank first.
        is_settled = chance >= SURELY_ANSWERED and set(passages.likeliest(queries, 1)) <= set(best)
        if not is_settled or sum(map(size_of, best)) > self._source_words:
            likely = [chunk for chunk, chance in readings if chance >= MAY_ANSWER]
            best = list(dict.fromkeys([*likely, *passages.best(queries, self._source_words)]))
            del best[room_for(best, self._source_words) :]
        parts = split_question(turn["question"]) if self._hints else []
        hints = [hint for part in parts if (hint := _hint(part, context.knowledge, has_passages=bool(best)))]
        return Brief(passages=best, facts=facts, hints=hints, answerable=chance >= MAY_ANSWER)

    def prompt(self, turn: Turn, brief: Brief, advice: Sequence[Advice], sent: str = "") -> list[BaseMessage]:
        passages, facts, settings = brief["passages"], fact_texts(brief), self._settings
        corrections = [fact for told in advice for fact in told["facts"]]
        is_astray = passages and corrections and not brief.get("answerable")
        if self._hints and is_astray and len(split_question(turn["question"])) == 1:
            passages, corrections = list(dict.fromkeys(corrections)), []  # The rest misled it.
        is_copied = facts[0].count("; ") < _LONG_LIST if facts else not passages
        if self.is_small and not is_copied and _is_default_layout(settings):
            # It can copy a graph's triples. Making them from prose or a long list slows it down, and leads it astray.
            settings = replace(settings, sections=())
        if self._is_adapter:  # An adapter from `cok kfc` knows one prompt only.
            from cok_agent.models.citing import citing_prompt

            return citing_prompt([*passages, *facts, *corrections], turn["request"])
        builtin = builtin_exemplars(self._settings, documents=bool(brief["passages"]), is_small=self.is_small)
        return answer_prompt(
            turn["request"],
            passages=passages,
            facts=facts,
            is_small=self.is_small,
            reminder=self._reminder(turn["question"], brief),
            hints=brief["hints"] if self._shows_hints(brief) else None,
            corrections=corrections,
            notes=[note for told in advice for note in told["notes"]],
            conversation=turn["conversation"],
            system=turn["system"],
            sent="" if self.is_small else sent,
            exemplars=builtin if self._exemplars is None else self._exemplars,
            settings=settings,
        )

    def _shows_hints(self, brief: Brief) -> bool:
        return self._hints and bool(brief["facts"] or not brief["passages"])

    def _reminder(self, question: str, brief: Brief) -> str:
        if not (self.is_small and self._settings.sources_only):
            return ""
        if not brief.get("answerable") and not self._shows_hints(brief):
            return BEWARE
        is_polar = as_statement(question) and " or " not in question and len(split_question(question)) == 1
        return YES_OR_NO if is_polar and (brief["passages"] or brief["facts"]) else ""


def fact_texts(brief: Brief) -> list[str]:
    return [str(Triple(*fact)) for fact in brief["facts"]]


def _room_for_sources(chunks: int, window: int | None) -> int:
    """In words."""
    wanted = _CHUNK_WORDS * chunks
    return min(max(wanted, _MANY_WORDS), window // _SOURCES_PART) if window else max(wanted, _SAFE_WORDS)


def _is_default_layout(settings: Settings) -> bool:
    return settings.sections == CHAIN and settings.exemplars is None and settings.verification != "paper"


def _read(question: str, queries: list[str], passages: Passages, context: TurnContext) -> list[tuple[str, float]]:
    """For each part of the question, the chunk that answers it best, and the chance that it does.

    The verifier reads a chunk in a fraction of the chat model's time, and further chunks would only distract that.
    """
    parts, readings = [] if asks_for_summary(question) else split_question(question), []
    for part in parts:
        chances: dict[str, float] = {}
        searches = [queries[0], passages.respelled(part)] if len(parts) > 1 else queries[:1]
        for chunk in passages.likeliest(searches, _TRIED):
            chances[chunk] = context.score_passage(chunk, part)
            if chances[chunk] >= SURELY_ANSWERED:
                break
        if chances:
            readings.append(max(chances.items(), key=itemgetter(1)))
    return readings


def _hint(part: str, knowledge: Knowledge, *, has_passages: bool) -> str | None:
    """The knowledge graph's answer to a part that asks for more than a yes or a no."""
    if as_statement(part):
        return None
    if found := knowledge.answers(part):
        return ", ".join(answer.entity.label for answer in (found if found[0].is_needed else found[:_SOME_ANSWERS]))
    return None if has_passages or knowledge.facts_for(part, _WHOLE_PATH) else _NO_ANSWER
