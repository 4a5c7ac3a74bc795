"""Keeping what `PIIMiddleware` hides out of a report.

It redacts a message's text only, while a report repeats that text and quotes the sources. So its rules are applied to
both before the check.
"""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import Any

from langchain.agents.middleware import PIIMiddleware
from langchain_core.documents import Document
from langchain_core.messages import AIMessage

from cok_agent.report import Report


class Redaction:
    """The rules that apply to the output of the model call in progress. `handler` runs the middleware after ours."""

    def __init__(self, handler: object) -> None:
        # Middleware is not told what else is in its agent. What stands before it is on the stack, and what stands
        # after it is held by the handler.
        others = [*_callers(), *_owners(handler, set())]
        self._rules = {one.name: one for one in others if isinstance(one, PIIMiddleware) and one.apply_to_output}

    def of_answer(self, text: str) -> str:
        for rule in self._rules.values():
            text = _applied(rule, text)
        return text

    def of_document(self, document: Document) -> Document:
        return Document(self.of(document.page_content), id=self.of(document.id), metadata=self.of(document.metadata))

    def of_facts(self, report: Report) -> Report:
        """The report with its facts redacted, which a knowledge source gives only during the check."""
        if not self._rules:
            return report
        report = deepcopy(report)
        facts = {one["number"]: one for one in report["references"] if one["kind"] == "triple"}
        for fact in facts.values():
            fact.update(self.of(fact))
        for evidence in (one for span in report["spans"] for one in span["evidence"] if one["reference"] in facts):
            evidence["quote"] = facts[evidence["reference"]]["text"]
            evidence["start"], evidence["end"] = 0, len(evidence["quote"])
        return report

    def of(self, value: Any) -> Any:
        """A source's strings, redacted. Only an answer is blocked for what it holds."""
        if isinstance(value, dict):
            return {key: self.of(item) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(self.of, value))
        if not isinstance(value, str):
            return value
        for rule in self._rules.values():
            strategy = "redact" if rule.strategy == "block" else rule.strategy
            lenient = PIIMiddleware(rule.pii_type, strategy=strategy, detector=rule.detector, apply_to_output=True)
            value = _applied(lenient, value)
        return value


def _callers() -> Iterator[object]:
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_code.co_name.endswith("wrap_model_call"):
            yield frame.f_locals.get("self")


def _owners(function: object, seen: set[object]) -> Iterator[object]:
    """The objects whose methods a function holds in its closure, however deep."""
    if inspect.ismethod(function):
        yield function.__self__
    elif inspect.isfunction(function) and function not in seen:
        seen.add(function)
        for cell in function.__closure__ or ():
            with suppress(ValueError):  # A variable that was never set.
                yield from _owners(cell.cell_contents, seen)


def _applied(rule: PIIMiddleware[Any, Any], text: str) -> str:
    runtime: Any = None
    update = rule.after_model({"messages": [AIMessage(text)]}, runtime)
    return str(update["messages"][-1].text) if update else text
