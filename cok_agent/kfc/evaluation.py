"""Get replies from a model, a file or the graph, and score them overall and by domain."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from cok_agent.citation.spans import cited_source
from cok_agent.errors import CokError, InputError
from cok_agent.evaluation.cases import read_records
from cok_agent.evaluation.concurrency import work_through
from cok_agent.graph import create_cok_graph
from cok_agent.kfc.instances import Instance, lay_out
from cok_agent.kfc.metrics import read_score, score_reply, summarise
from cok_agent.kfc.prompts import judge_prompt
from cok_agent.reasoning.drafts import without_markers
from cok_agent.reasoning.parser import parse_reply
from cok_agent.report import Report
from cok_agent.settings import Section, Settings

Replier = Callable[[Instance], str]


def model_replier(model: BaseChatModel) -> Replier:
    return lambda instance: model.invoke(instance.prompt).text


def file_replier(path: Path, instances: Sequence[Instance]) -> Replier:
    """Replies from JSON Lines with `id` and `reply`."""
    replies = {str(line.get("id")): line["reply"] for line in read_records(path) if isinstance(line.get("reply"), str)}
    if missing := [instance.id for instance in instances if instance.id not in replies]:
        raise InputError(f'{path} lacks {len(missing)} replies, such as {{"id": "{missing[0]}", "reply": "…"}}.')
    return lambda instance: replies[instance.id]


def graph_replier(model: BaseChatModel, settings: Settings) -> Replier:
    sections: tuple[Section, ...] = ("known_entities", "unknown_entities", *settings.sections)
    graph = create_cok_graph(model, settings=replace(settings, sections=tuple(dict.fromkeys(sections))))

    def reply(instance: Instance) -> str:
        report = graph.invoke({"messages": [("user", instance.question)], "documents": instance.chunks})["report"]
        return lay_out(report["known_entities"], report["unknown_entities"], _numbered_by_chunk(report))

    return reply


def _numbered_by_chunk(report: Report) -> str:
    """The cited answer with KFC's numbers: a report numbers its references by first use."""
    text = report["text"]
    for span in sorted(report["spans"], key=lambda span: span["marker"], reverse=True):
        if span["verdict"] == "supported":
            start, end = span["marker"]
            number = (cited_source(report, span) or 0) + 1
            text = f"{text[:start]}[{number}]{text[end:]}"
    return text


def evaluate(
    instances: Sequence[Instance], replier: Replier, judge: BaseChatModel | None, workers: int
) -> list[dict[str, Any]]:
    """Each instance's reply and scores. Scores over only some instances would mislead, so any failure is raised."""

    def score(instance: Instance) -> dict[str, Any]:
        reply = replier(instance)
        scores: dict[str, Any] = {"id": instance.id, "domain": instance.domain, "reply": reply}
        if judge:
            gold, answer = without_markers(instance.answer), without_markers(parse_reply(reply).answer)
            prompt = judge_prompt(instance.question, gold, answer)
            scores["quality"] = read_score(judge.invoke(prompt).text) if answer else 0.0
        return scores | score_reply(reply, instance)

    results = work_through(instances, score, workers, "Scoring")
    if errors := [result for result in results if isinstance(result, CokError)]:
        raise errors[0]
    return [result for result in results if not isinstance(result, CokError)]


def by_domain(scores: Sequence[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for all instances and, if there are several domains, one for each."""
    domains = sorted({score["domain"] for score in scores})
    rows = [{"domain": name, **summarise([one for one in scores if one["domain"] == name])} for name in domains]
    return [{"domain": "all", **summarise(scores)}, *(rows if len(rows) > 1 else [])]
