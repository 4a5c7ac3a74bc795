"""The ways of answering that `cok eval` compares. A method's name is a base and any modifiers, joined by "+"."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.retrievers import BaseRetriever
from langchain_core.runnables import RunnableConfig

from cok_agent.errors import InputError
from cok_agent.evaluation.cases import Case, Form
from cok_agent.graph import create_cok_graph
from cok_agent.graph.sources import as_documents
from cok_agent.knowledge import Knowledge, KnowledgeSource
from cok_agent.reasoning.exemplars import load_exemplars
from cok_agent.reasoning.parser import parse_reply
from cok_agent.reasoning.voting import sampling, vote
from cok_agent.report import Report
from cok_agent.settings import Section, Settings

VOTES = 5

PROMPTS = {
    "standard": "Answer the question. Give only the answer, in the same form as in the examples.",
    "cot": "Answer the question. Think step by step, then give the answer in the same form as in the examples.",
    "rag": "Answer the question from the sources, in one short sentence. Begin with yes or no where that fits. "
    "If the sources do not say, say so.",
}
BASES = (*PROMPTS, "cok", "default")


def _without(section: Section) -> Callable[[Settings], Settings]:
    return lambda settings: replace(settings, sections=tuple(kept for kept in settings.sections if kept != section))


def _with(section: Section) -> Callable[[Settings], Settings]:
    return lambda settings: replace(settings, sections=tuple(dict.fromkeys((section, *settings.sections))))


MODIFIERS: dict[str, Callable[[Settings], Settings]] = {
    "no-triples": _without("triples"),
    "no-explanation": _without("explanation"),
    "no-faithfulness": lambda settings: replace(settings, gamma=0),
    "no-factuality": lambda settings: replace(settings, gamma=1),
    "known": _with("known_entities"),
    "unknown": _with("unknown_entities"),
    "no-known": _without("known_entities"),
    "no-unknown": _without("unknown_entities"),
}
SWEEPS = {"theta": float, "gamma": float, "rounds": int, "votes": int, "facts": int, "chunks": int, "prompt_words": int}


@dataclass(frozen=True)
class Sources:
    """What every question may draw on, besides its own documents."""

    knowledge: Sequence[KnowledgeSource] = ()
    retriever: BaseRetriever | None = None

    def texts(self, case: Case, settings: Settings) -> list[str]:
        """The case's documents, then the chunks and facts that the graph would retrieve."""
        chunks = self.retriever.invoke(case.question)[: settings.chunks] if self.retriever else []
        facts = Knowledge(self.knowledge, settings.embedder).facts_for(case.question, settings.facts)
        documents = [document.page_content for document in as_documents([*case.sources, *chunks])]
        return [*documents, *(str(fact.triple) for fact in facts)]


@dataclass(frozen=True)
class Method:
    name: str
    base: str
    settings: Settings
    swept: tuple[tuple[str, float], ...] = ()

    def __str__(self) -> str:
        return " ".join([self.name, *(f"{setting}={value}" for setting, value in self.swept)])

    def answer(self, case: Case, model: BaseChatModel, sources: Sources) -> tuple[str, Report | None]:
        """The answer, with its report if the graph gave it."""
        if self.base in PROMPTS:
            return self._vote(self._prompt(case, sources), case.question, model), None
        settings = self.settings
        if case.form != "text":  # A task draws on the model's own knowledge too.
            settings = replace(settings, sources_only=False, exemplars=settings.exemplars or exemplar_file(case.form))
        graph = create_cok_graph(model, retriever=sources.retriever, knowledge=sources.knowledge, settings=settings)
        turn = {"messages": [("user", case.question)], "documents": list(case.sources)}
        report: Report = graph.invoke(turn)["report"]
        return report["answer"], report

    def _prompt(self, case: Case, sources: Sources) -> list[BaseMessage]:
        messages: list[BaseMessage] = [SystemMessage(PROMPTS[self.base])]
        if self.base == "rag":
            texts = "\n".join(sources.texts(case, self.settings))
            return [*messages, HumanMessage(f"Sources:\n{texts}\n\nQuestion: {case.question}")]
        for exemplar in load_exemplars(self.settings.exemplars or exemplar_file(case.form)):
            thought = f"Reasoning: {exemplar.explanation}\n" if self.base == "cot" else ""
            messages += [
                HumanMessage(f"Question: {exemplar.question}"),
                AIMessage(f"{thought}Answer: {exemplar.answer}"),
            ]
        return [*messages, HumanMessage(f"Question: {case.question}")]

    def _vote(self, prompt: list[BaseMessage], question: str, model: BaseChatModel) -> str:
        votes = self.settings.votes
        model = sampling(model) if votes > 1 else model
        replies = model.batch([prompt] * votes, [RunnableConfig(metadata={"cok_vote": n}) for n in range(votes)])
        answers = [parse_reply(reply).answer for reply in replies]
        return answers[vote(answers, question)]


def exemplar_file(form: Form) -> Path:
    return Path(__file__).with_name("examples") / f"{form}.json"


def parse_method(name: str, settings: Settings) -> Method:
    """The method called `name`. `settings` gives what the name leaves open."""
    base, *modifiers = name.replace("paper", "cok+verify").split("+")
    allowed = {"cok": ["sc", "verify", *MODIFIERS], "default": ["sc", *MODIFIERS]}.get(base, ["sc"])
    if base not in BASES:
        raise InputError(f"{name!r} is not a method. Begin it with one of {', '.join(BASES)}, paper.")
    if unknown := [modifier for modifier in modifiers if modifier not in allowed]:
        raise InputError(f"{base} has no modifier {unknown[0]!r}. It takes {', '.join(allowed)}.")
    if base == "cok":
        kept = {
            key: getattr(settings, key) for key in ("gamma", "theta", "rounds", "exemplars", "embedder", "entailer")
        }
        settings = Settings.paper(votes=settings.votes, **kept)
        if "verify" not in modifiers:
            settings = replace(settings, verification="off", rounds=1)
    votes = settings.votes if settings.votes > 1 else VOTES
    settings = replace(settings, votes=votes if "sc" in modifiers else 1)
    for modifier in filter(MODIFIERS.__contains__, modifiers):
        settings = MODIFIERS[modifier](settings)
    return Method(name, base, settings)


def sweep(method: Method, sweeps: Sequence[str]) -> list[Method]:
    """The method at each combination of values in sweeps like "theta=0.6,0.9". Only a loop has θ, γ and rounds."""
    axes: dict[str, list[Any]] = {}
    for text in sweeps:
        setting, _, values = text.partition("=")
        try:
            axes[setting] = [SWEEPS[setting](value) for value in values.split(",")]
        except (KeyError, ValueError):
            raise InputError(f"Write {text!r} as SETTING=VALUE,VALUE with one of {', '.join(SWEEPS)}.") from None
    if method.base in PROMPTS or method.settings.verification == "off":
        axes = {setting: values for setting, values in axes.items() if setting not in ("theta", "gamma", "rounds")}
    points = [dict(zip(axes, values, strict=True)) for values in product(*axes.values())]
    return [replace(method, settings=replace(method.settings, **point), swept=tuple(point.items())) for point in points]
