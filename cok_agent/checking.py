"""Verification and citation for text from anywhere, with no graph and no chat model."""

import asyncio
from collections.abc import Sequence

from cok_agent.citation.entities import mark_refusals, name_entities
from cok_agent.citation.markers import References, write_markers
from cok_agent.citation.marks import mark_claim
from cok_agent.errors import InputError
from cok_agent.knowledge import Knowledge, KnowledgeSources
from cok_agent.limits import MAX_ANSWER, MAX_TRIPLE, refuse_past
from cok_agent.plain import plain_text
from cok_agent.report import CheckedTriple, Report, ReportedTriple, Span, Status, Triple
from cok_agent.settings import Settings, or_default
from cok_agent.verification.cells import doubt_misplaced
from cok_agent.verification.checker import Checker
from cok_agent.verification.claims import read_answer
from cok_agent.verification.factuality import check_triples, score_factuality, score_reliability
from cok_agent.verification.faithfulness import score_faithfulness
from cok_agent.verification.lead_ins import join_lead_ins
from cok_agent.verification.parts import cite_parts
from cok_agent.verification.sources import Given, as_sources
from cok_agent.verification.steps import doubt_misordered
from cok_agent.verification.support import cite_yes_or_no
from cok_agent.verification.written import find_written


def check(
    answer: str,
    sources: Sequence[Given] | Given | None = None,
    *,
    question: str | None = None,
    triples: Sequence[Sequence[str]] | None = None,
    explanation: str | None = None,
    knowledge: KnowledgeSources = None,
    settings: Settings | None = None,
) -> Report:
    """Mark each claim of `answer` as stated by a source, `[n]`, or by none, `[?]`.

    `sources` are strings or LangChain documents. With `triples`, the report also says whether the sources state each
    one, and whether the answer and the `explanation` follow from them. Raises `InputError` for unusable input.
    """
    settings = or_default(settings)
    stated = read_claimed(answer, question, triples, explanation)
    view = Knowledge(knowledge, settings.embedder)
    checker = Checker(as_sources(sources), view, question or "", settings)
    checked = check_triples(stated, checker)
    faithfulness = score_faithfulness(stated, explanation, answer, checker)
    return report_on(answer, checker, settings, checked, faithfulness, explanation)


async def acheck(
    answer: str,
    sources: Sequence[Given] | Given | None = None,
    *,
    question: str | None = None,
    triples: Sequence[Sequence[str]] | None = None,
    explanation: str | None = None,
    knowledge: KnowledgeSources = None,
    settings: Settings | None = None,
) -> Report:
    """`check`, off the event loop."""
    return await asyncio.to_thread(
        check,
        answer,
        sources,
        question=question,
        triples=triples,
        explanation=explanation,
        knowledge=knowledge,
        settings=settings,
    )


def read_claimed(
    answer: str, question: str | None, triples: Sequence[Sequence[str]] | None, explanation: str | None
) -> list[Triple]:
    """The triples, once everything that is to be checked has proved to be text within its limit."""
    stated = [_triple(parts) for parts in triples or ()]
    texts = {"answer": answer, "question": question or "", "explanation": explanation or ""}
    for name, text in {**texts, "list of triples": "".join(map(str, stated))}.items():
        if not isinstance(text, str):
            raise InputError(f"The {name} must be a string, not {type(text).__name__}.")
        refuse_past(MAX_ANSWER, len(text), name, "check it in parts")
    return stated


def report_on(
    answer: str,
    checker: Checker,
    settings: Settings,
    triples: Sequence[CheckedTriple] = (),
    faithfulness: float | None = None,
    explanation: str | None = None,
    unknown_entities: Sequence[str] = (),
) -> Report:
    """Cite an answer whose triples have been checked already."""
    written = find_written(answer)
    reading = read_answer(answer, checker.question, written)
    judgements, whole = checker.judge(reading.claims), settings.markers == "sentence"
    doubt_misordered(judgements)
    doubt_misplaced(judgements, checker.question)
    join_lead_ins(judgements, checker)
    cite_yes_or_no(judgements, checker.verifier)
    if not whole:
        cite_parts(judgements, checker.verifier)
    marks = [mark for judgement in judgements for mark in mark_claim(judgement, whole=whole)]
    known = name_entities(reading.prose.text, (mark for mark in marks if mark.verdict == "supported"))
    doubted = name_entities(reading.prose.text, (mark for mark in marks if mark.verdict != "supported"))
    references = References()
    marks += mark_refusals(reading, unknown_entities)
    text, spans = write_markers(answer, reading.prose, marks, written, references)
    reported = [_reported(triple, references) for triple in triples]
    factuality = score_factuality(triples)
    return Report(
        answer=answer,
        text=text,
        status=_status(spans, is_open=bool(unknown_entities)),
        spans=spans,
        references=references.listed(),
        triples=reported,
        explanation=explanation,
        known_entities=known,
        unknown_entities=list(dict.fromkeys([*unknown_entities, *(name for name in doubted if name not in known)])),
        faithfulness=faithfulness,
        factuality=factuality,
        reliability=score_reliability(faithfulness, factuality, settings.gamma),
        rounds=0,
        history=[],
        warnings=list(dict.fromkeys([*checker.warnings, *checker.knowledge.warnings])),
    )


def _status(spans: Sequence[Span], *, is_open: bool) -> Status:
    cited = [span["verdict"] == "supported" for span in spans]
    if not any(cited):
        return "unverified" if spans or is_open else "no_claims"
    return "verified" if all(cited) and not is_open else "partial"


def _reported(triple: CheckedTriple, references: References) -> ReportedTriple:
    return ReportedTriple(
        subject=triple["subject"],
        relation=triple["relation"],
        object=triple["object"],
        verdict=triple["verdict"],
        score=triple["score"],
        plausibility=triple["plausibility"],
        evidence=references.evidence(triple["quotes"]),
    )


def _triple(parts: Sequence[str]) -> Triple:
    if not (isinstance(parts, list | tuple) and len(parts) == 3 and all(isinstance(part, str) for part in parts)):
        raise InputError(f"Each triple must be three strings, not {parts!r:.80}.")
    refuse_past(MAX_TRIPLE, sum(map(len, parts)), "triple", "state one fact in each")
    return Triple(*map(plain_text, parts))
