"""Run one method on cases, and sum up what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import TypedDict

from langchain_core.language_models import BaseChatModel

from cok_agent.errors import CokError
from cok_agent.evaluation.cases import Case
from cok_agent.evaluation.concurrency import work_through
from cok_agent.evaluation.methods import Method, Sources
from cok_agent.evaluation.replies import CachedModel, ReplyStore
from cok_agent.evaluation.scoring import Share, is_right, share
from cok_agent.report import Report


@dataclass(frozen=True)
class CaseResult:
    case: Case
    answer: str
    right: bool
    report: Report | None
    replies: list[str]
    input_tokens: int
    output_tokens: int

    @property
    def verified(self) -> bool:
        return self.report is not None and self.report["status"] == "verified"


class Summary(TypedDict):
    """One method on one file. Costs are means per question, and count cached calls too."""

    file: str
    method: str
    swept: dict[str, float]
    cases: int
    failed: int  # Cases that got no answer because of an error. They are in no other figure.
    right: Share | None  # Of the answerable.
    right_of_verified: Share | None
    right_and_verified: Share | None  # Of the answerable.
    unanswerable_verified: Share | None
    rounds: float | None
    calls: float
    input_tokens: float
    output_tokens: float


def evaluate(
    cases: Sequence[Case], method: Method, model: BaseChatModel, sources: Sources, store: ReplyStore, workers: int
) -> list[CaseResult | CokError]:
    """Each case's result, or the error that kept it from being answered."""

    def attempt(case: Case) -> CaseResult:
        cached = CachedModel.around(model, store)
        answer, report = method.answer(case, cached, sources)
        usage = [reply.usage_metadata for reply in cached.replies if reply.usage_metadata]
        read, written = sum(used["input_tokens"] for used in usage), sum(used["output_tokens"] for used in usage)
        return CaseResult(case, answer, is_right(answer, case), report, [r.text for r in cached.replies], read, written)

    return work_through(cases, attempt, workers, str(method))


def summarise(file: str, method: Method, results: Sequence[CaseResult | CokError]) -> Summary:
    answered = [result for result in results if isinstance(result, CaseResult)]
    rounds = [result.report["rounds"] for result in answered if result.report]
    # A task's answer is a letter or a number, so whether the sources bear it out says little.
    checked = [result for result in answered if result.report and result.case.form == "text"]
    return Summary(
        file=file,
        method=method.name,
        swept=dict(method.swept),
        cases=len(answered),
        failed=len(results) - len(answered),
        right=share([result.right for result in answered if result.case.answerable]),
        right_of_verified=share([result.right for result in checked if result.verified]),
        right_and_verified=share([result.right and result.verified for result in checked if result.case.answerable]),
        unanswerable_verified=share([result.verified for result in checked if not result.case.answerable]),
        rounds=fmean(rounds) if rounds else None,
        calls=fmean(len(result.replies) for result in answered),
        input_tokens=fmean(result.input_tokens for result in answered),
        output_tokens=fmean(result.output_tokens for result in answered),
    )
