"""From a draft to the report that the user gets."""

import re
from collections.abc import Sequence
from textwrap import shorten
from typing import Any

from langchain_core.documents import Document

from cok_agent.checking import check, report_on
from cok_agent.citation.fences import closing_fence
from cok_agent.citation.spans import spans_over
from cok_agent.graph.fields import FIELDS_LEFT_OUT, check_fields
from cok_agent.language.answers import as_statement
from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import stems
from cok_agent.reasoning.answers import CheckedAnswer
from cok_agent.reasoning.context import TurnContext
from cok_agent.reasoning.coverage import find_gaps, is_beside
from cok_agent.reasoning.drafts import Draft
from cok_agent.reasoning.outcome import NOT_FOUND, ended, in_place_of, plain_report
from cok_agent.reasoning.sentences import find_sentences, without_sentences
from cok_agent.report import Report, Round, RoundTriple, Verdict, doubted_spans
from cok_agent.settings import Settings
from cok_agent.verification.wording import triple_sentence

GREETING = "How can I help?"

_LONGEST_TITLE, _LONGEST_QUESTION = 100, 300  # Characters, where a reply of our own repeats them.
# A table with no row yet, or a first line with a bar. What follows changes how they are read, and what in them is code.
_OPEN_TABLE = re.compile(r"(?:\A|^[^|\n]*\n)[^|\n]*\|.*(?:\n[-|: >]+)?\Z", re.MULTILINE)
_SUBSTANCE = re.compile(r"[\d`|]|^\s*[-*+] ")  # A figure, code, a table's row or a list's item.
_FEW_FACTS = 3  # More would read badly, one sentence to a fact.
_UNFORMATTED = "The model could not put the answer into the required structure."
_HELD_BACK = "The structured response was withheld: no source states some of its fields."


def report_of(draft: Draft, context: TurnContext) -> Report:
    scored = (draft["checked"], draft["faithfulness"], draft["explanation"], draft["unknown_entities"])
    return report_on(draft["answer"], context.checker, context.settings, *scored)


def doubted_sentences(answer: str, context: TurnContext) -> list[str]:
    report = report_on(answer, context.checker, context.settings)
    return [answer[a:b] for a, b in find_sentences(answer) if _verdicts_on(report, a, b) - {"supported"}]


def bears_on_question(report: Report, context: TurnContext) -> bool:
    """Whether an answer that opens so will be shown, and not replaced by an admission."""
    return not context.settings.sources_only or not is_beside(find_gaps(report, context), context.question)


def without_padding(draft: Draft, context: TurnContext) -> Draft:
    """The draft without the doubted remarks that a small model adds once it has answered.

    A doubted step, figure or piece of code stays, with its `[?]`: the answer would be incomplete without it.
    """
    report, answer = draft["report"], draft["answer"]
    if not report or not sound_opening(report) or draft["gaps"]:
        return draft
    doubts = doubted_spans(report)
    is_merely_unknown = {span["verdict"] for span in doubts} == {"unknown"}
    if not is_merely_unknown or any(map(_SUBSTANCE.search, doubted_sentences(answer, context))):
        return draft
    return _if_enough(without_sentences(answer, [(one["start"], one["end"]) for one in doubts]), draft, context)


def without_echoes(draft: Draft, context: TurnContext) -> Draft:
    """The draft as just the facts that it cites, if its only doubts are words that it repeats from the question.

    A small model keeps "the world-famous" however it is asked to leave that out.
    """
    if not (report := draft["report"]) or draft["cut_off"] or as_statement(context.question):
        return draft
    answer, doubts = CheckedAnswer(report), doubted_spans(report)
    if answer.sound or answer.refusals or answer.cites_documents or not 0 < len(answer.facts) <= _FEW_FACTS:
        return draft
    doubted = stems(" ".join(answer.text[span["start"] : span["end"]] for span in doubts))
    if {span["verdict"] for span in doubts} != {"unknown"} or not set(doubted) <= set(stems(context.question)):
        return draft
    return _if_enough(" ".join(map(triple_sentence, answer.facts)), draft, context)


def _if_enough(answer: str, draft: Draft, context: TurnContext) -> Draft:
    """The draft with this answer, if it is verified and leaves nothing of the question open."""
    report = report_of({**draft, "answer": answer}, context)
    is_enough = report["status"] == "verified" and not find_gaps(report, context)
    return {**draft, "answer": answer, "report": report, "gaps": []} if is_enough else draft


def sound_opening(report: Report) -> int:
    """The end of the last cited sentence before any doubt. A heading or a lead-in waits for what it leads to."""
    passed, answer = 0, report["answer"]
    for start, end in find_sentences(answer):
        verdicts = _verdicts_on(report, start, end)
        if verdicts - {"supported"}:
            break
        is_unfinished = end == len(answer) and (_OPEN_TABLE.search(answer) or closing_fence(answer))
        if verdicts and not is_unfinished:
            passed = end
    return passed


def conclude(draft: Draft, context: TurnContext, *, is_begun: bool) -> Report:
    """The draft's report, which owns up to what is open, cut off or missing.

    An answer that `is_begun` has been streamed in part, and so can no longer be replaced.
    """
    report, gaps = draft["report"] or report_of(draft, context), draft["gaps"]
    if not is_begun and _is_guess(draft, context):
        lacking = [entity for gap in gaps for entity in gap["entities"] or [gap["part"]]]
        return {**in_place_of(report, NOT_FOUND), "unknown_entities": list(dict.fromkeys(lacking))}
    if unknown := [entity for gap in gaps for entity in gap["entities"]]:
        admissions = [_admission(gap["part"]) for gap in gaps if gap["silent"]]
        separator = "\n\n" if "\n" in draft["answer"] else " "
        answer, unknown = separator.join([draft["answer"], *admissions]), draft["unknown_entities"] + unknown
        report = report_of({**draft, "answer": answer, "unknown_entities": unknown}, context)
    if report["status"] == "verified" and gaps:
        warnings = [f'The sources state the answer, but it may not be the answer to "{gap["part"]}".' for gap in gaps]
        report = {**report, "status": "partial", "warnings": [*report["warnings"], *warnings]}
    if draft.get("declined"):
        return ended(report, "declined")
    return ended(report, "cut_off" if draft["cut_off"] else "complete")


def with_fields(report: Report, response: Any, context: TurnContext) -> tuple[Any, Report]:
    """What may be returned of a structured response, and the answer's report with the verdicts on its fields."""
    if response is None:
        return None, {**report, "status": "partial", "warnings": [*report["warnings"], _UNFORMATTED]}
    kept, checked = check_fields(response, context)
    is_sound = set(checked["fields"].values()) <= {"supported"}
    warnings = list(report["warnings"])
    if kept is not response:
        warnings.append(_HELD_BACK if kept is None else FIELDS_LEFT_OUT)
    status = report["status"] if is_sound else "partial"
    return kept, {**report, "status": status, "fields": checked["fields"], "warnings": warnings}


def small_talk(reply: str, settings: Settings) -> Report:
    """A reply to a greeting, less any claims: no source was consulted for them."""
    report = check(reply, settings=settings)
    kept = [reply[start:end] for start, end in split_sentences(reply) if not spans_over(report, start, end)]
    return plain_report(" ".join(kept) or GREETING)


def overview(chunks: Sequence[Document], has_knowledge: bool) -> str:
    """What can be asked about, going by the titles of the chunks at hand."""
    titles = (shorten(str(one.metadata.get("title") or ""), _LONGEST_TITLE, placeholder="…") for one in chunks)
    named = "".join(f"\n- {title}" for title in dict.fromkeys(titles) if title)
    kinds = " and ".join(kind for kind, has in (("documents", chunks), ("a knowledge graph", has_knowledge)) if has)
    if not kinds:
        return "I answer from the documents that come with a question, and this one has none."
    return f"I answer from {kinds}, and mark what they state." + (f" You can ask about:\n{named}" if named else "")


def round_of(draft: Draft, injected: Sequence[str]) -> Round:
    triples = [
        RoundTriple(subject=t["subject"], relation=t["relation"], object=t["object"], verdict=t["verdict"])
        for t in draft["checked"]
    ]
    return Round(injected=list(injected), triples=triples, answer=draft["answer"], reliability=draft["reliability"])


def _is_guess(draft: Draft, context: TurnContext) -> bool:
    """Whether nothing in the answer is both supported and to the point, and the sources seem to have no better."""
    report, gaps = draft["report"], draft["gaps"]
    if not report or not context.settings.sources_only or draft["cut_off"] or draft.get("declined"):
        return False
    if report["warnings"]:  # A source that could not be asked or read may well hold the answer.
        return False
    verdicts = {span["verdict"] for span in report["spans"]}
    if not CheckedAnswer(report).claims or "contradicted" in verdicts or any(gap["leads"] for gap in gaps):
        return False
    return is_beside(gaps, context.question)


def _verdicts_on(report: Report, start: int, end: int) -> set[Verdict]:
    return {span["verdict"] for span in spans_over(report, start, end)}


def _admission(part: str) -> str:
    asked = shorten(part.replace('"', "'"), _LONGEST_QUESTION, placeholder="…")
    return f'I found no answer to "{asked}" in the sources.'
