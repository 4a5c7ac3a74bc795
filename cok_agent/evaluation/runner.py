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
class Outcome:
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
) -> list[Outcome | CokError]:
    """Each case's outcome, or the error that kept it from being answered."""

    def attempt(case: Case) -> Outcome:
        cached = CachedModel.around(model, store)
        answer, report = method.answer(case, cached, sources)
        usage = [reply.usage_metadata for reply in cached.replies if reply.usage_metadata]
        read, written = sum(used["input_tokens"] for used in usage), sum(used["output_tokens"] for used in usage)
        return Outcome(case, answer, is_right(answer, case), report, [r.text for r in cached.replies], read, written)

    return work_through(cases, attempt, workers, str(method))


def summarise(file: str, method: Method, results: Sequence[Outcome | CokError]) -> Summary:
    outcomes = [result for result in results if isinstance(result, Outcome)]
    rounds = [outcome.report["rounds"] for outcome in outcomes if outcome.report]
    # A task's answer is a letter or a number, so whether the sources bear it out says little.
    checked = [outcome for outcome in outcomes if outcome.report and outcome.case.form == "text"]
    return Summary(
        file=file,
        method=method.name,
        swept=dict(method.swept),
        cases=len(outcomes),
        failed=len(results) - len(outcomes),
        right=share([outcome.right for outcome in outcomes if outcome.case.answerable]),
        right_of_verified=share([outcome.right for outcome in checked if outcome.verified]),
        right_and_verified=share(
            [outcome.right and outcome.verified for outcome in checked if outcome.case.answerable]
        ),
        unanswerable_verified=share([outcome.verified for outcome in checked if not outcome.case.answerable]),
        rounds=fmean(rounds) if rounds else None,
        calls=fmean(len(outcome.replies) for outcome in outcomes),
        input_tokens=fmean(outcome.input_tokens for outcome in outcomes),
        output_tokens=fmean(outcome.output_tokens for outcome in outcomes),
    )
