"""From a checked answer to what may be shown: the doubted words marked, dropped or withheld, and no live markup."""

from collections.abc import Iterable

from cok_agent.checking import report_on
from cok_agent.graph.inert import inert_report
from cok_agent.graph.splicing import continuing
from cok_agent.reasoning.context import SYSTEM_MESSAGE, TurnContext
from cok_agent.reasoning.outcome import WITHHELD, in_place_of
from cok_agent.reasoning.sentences import without_sentences
from cok_agent.report import NumberedQuote, Reference, Report, doubted_spans


def release(report: Report, context: TurnContext, sent: Report | None = None) -> Report:
    """The final report. `sent` is the one of the words that have been streamed."""
    policy = context.settings.on_unsupported
    if policy != "mark":
        report = _without_drafts(report)
        if doubted := len(doubted_spans(report)):
            report = _dropping(report, context, sent) if policy == "drop" else withheld(report, doubted)
    return quoting_only(inert_report(continuing(sent, report), context.checker.sources))


def withheld(report: Report, doubted: int) -> Report:
    warning = f"The answer was withheld: no source states {doubted} of its claims."
    return {**in_place_of(report, WITHHELD), "history": [], "warnings": [*report["warnings"], warning]}


def quoting_only(report: Report) -> Report:
    """The report with no more of the system message than it quotes, since the rest is not meant for the reader."""
    system = next((one for one in report["references"] if one["id"] == SYSTEM_MESSAGE), None)
    if system is None:
        return report
    quotes: list[str] = []

    def moved(evidence: Iterable[NumberedQuote]) -> list[NumberedQuote]:
        found = [one.copy() for one in evidence]
        for one in found:
            if one["reference"] == system["number"]:
                if one["quote"] not in quotes:
                    quotes.append(one["quote"])
                one["start"] = "\n".join(quotes).index(one["quote"])
                one["end"] = one["start"] + len(one["quote"])
        return found

    report = {
        **report,
        "spans": [{**span, "evidence": moved(span["evidence"])} for span in report["spans"]],
        "triples": [{**triple, "evidence": moved(triple["evidence"])} for triple in report["triples"]],
    }
    quoted: Reference = {**system, "text": "\n".join(quotes)}
    return {**report, "references": [quoted if one is system else one for one in report["references"]]}


def _without_drafts(report: Report) -> Report:
    triples = [triple for triple in report["triples"] if triple["verdict"] == "supported"]
    return {**report, "triples": triples, "explanation": None, "history": []}


def _dropping(report: Report, context: TurnContext, sent: Report | None) -> Report:
    """What is left is checked again, since its pronouns may now stand for something else."""
    unsent = len(sent["answer"]) if sent else 0  # What has been streamed can't be taken back.
    # Without the list of unknown entities, an admission has no `[?]` and stays.
    kept = report_on(report["answer"], context.checker, context.settings)
    while (answer := without_sentences(kept["answer"], _doubts_from(unsent, kept))) != kept["answer"]:
        kept = report_on(answer, context.checker, context.settings)
    if not kept["spans"]:
        return withheld(report, len(doubted_spans(report)))
    warnings = ["Sentences that no source states were left out."] if answer != report["answer"] else []
    return {
        **kept,
        "status": "partial",
        "faithfulness": report["faithfulness"],
        "factuality": report["factuality"],
        "reliability": report["reliability"],
        "rounds": report["rounds"],
        "warnings": [*report["warnings"], *warnings],
    }


def _doubts_from(start: int, report: Report) -> list[tuple[int, int]]:
    return [(span["start"], span["end"]) for span in doubted_spans(report) if span["start"] >= start]
