"""Evaluators for `langsmith.evaluate`. They make no chat-model call."""

from collections.abc import Callable
from typing import Any

from langchain_core.messages import BaseMessage, convert_to_messages

from cok_agent.checking import check
from cok_agent.errors import InputError
from cok_agent.evaluation.scoring import contains
from cok_agent.graph.sources import as_documents
from cok_agent.knowledge import KnowledgeSources
from cok_agent.report import Report
from cok_agent.settings import Settings

Fields = dict[str, Any]
Scores = list[dict[str, Any]]


def report_scores(outputs: Fields) -> Scores:
    """The scores in the report that the graph or the middleware returned."""
    report = _report(outputs)
    if report is None:
        raise InputError("The outputs hold no report: for other targets, use create_support_evaluator.")
    scores = {key: report[key] for key in ("faithfulness", "factuality", "reliability", "rounds")}
    return _verdicts(report) + [{"key": key, "score": score} for key, score in scores.items() if score is not None]


def create_support_evaluator(
    *, knowledge: KnowledgeSources = None, settings: Settings | None = None
) -> Callable[[Fields, Fields], Scores]:
    """An evaluator that checks any target's answer against the `sources` or `documents` in its outputs or inputs."""

    def support(inputs: Fields, outputs: Fields) -> Scores:
        given = [fields.get(key) for fields in (outputs, inputs) for key in ("sources", "documents", "context")]
        sources = [document for found in given for document in as_documents(found)]
        asked = [str(message.text) for message in _messages(inputs) if message.type == "human"]
        question = asked[-1] if asked else inputs.get("question")
        return _verdicts(check(_answer(outputs), sources, question=question, knowledge=knowledge, settings=settings))

    return support


def answer_matches(outputs: Fields, reference_outputs: Fields) -> Fields:
    """Whether the answer holds the example's `answer`, or one of its `answers`, as whole words."""
    expected = reference_outputs.get("answers") or [reference_outputs.get("answer")]
    if not (isinstance(expected, list) and None not in expected):
        raise InputError('The example\'s outputs need an "answer", or a list of "answers".')
    return {"key": "answer_matches", "score": any(contains(_answer(outputs), str(one)) for one in expected)}


def _verdicts(report: Report) -> Scores:
    verdicts = [span["verdict"] for span in report["spans"]]
    return [
        {"key": "verified", "score": report["status"] == "verified", "comment": report["text"]},
        {"key": "supported_share", "score": verdicts.count("supported") / len(verdicts) if verdicts else None},
        {"key": "contradicted", "score": verdicts.count("contradicted")},
    ]


def _messages(fields: Fields) -> list[BaseMessage]:
    # A data set's JSON has turned ("user", "...") into a list.
    return convert_to_messages([tuple(one) if isinstance(one, list) else one for one in fields.get("messages", [])])


def _report(outputs: Fields) -> Report | None:
    messages = _messages(outputs)
    on_message = messages[-1].response_metadata.get("report") if messages else None
    return on_message or outputs.get("report") or None


def _answer(outputs: Fields) -> str:
    if report := _report(outputs):
        return report["answer"]
    for answer in (outputs.get("answer"), outputs.get("output"), *_messages(outputs)[-1:]):
        if isinstance(answer, str | BaseMessage):
            return answer if isinstance(answer, str) else str(answer.text)
    raise InputError('The outputs hold no answer: return "answer", "output" or "messages".')
