"""Verification and citation for text from anywhere, with no graph and no chat model."""

import asyncio
from collections.abc import Sequence

from cok_agent.citation.entities import mark_refusals, name_entities
from cok_agent.citation.markers import References, write_markers
from cok_agent.citation.marks import mark_claim
from cok_agent.errors import InputError
from cok_agent.knowledge import Knowledge, KnowledgeSource
from cok_agent.report import CheckedTriple, Report, ReportedTriple, Span, Status, Triple
from cok_agent.settings import Settings
from cok_agent.verification.claims import read_answer
from cok_agent.verification.factuality import check_triples, score_factuality, score_reliability
from cok_agent.verification.faithfulness import score_faithfulness
from cok_agent.verification.grounds import Grounds
from cok_agent.verification.sources import Given, as_sources
from cok_agent.verification.written import find_written

MAX_ANSWER = 200_000
"""In characters, for an answer, an explanation, a question, and the triples together."""
MAX_SOURCES = 5_000_000
"""In characters, for all the sources of one check."""


def check(
    answer: str,
    sources: Sequence[Given] | Given | None = None,
    *,
    question: str | None = None,
    triples: Sequence[Sequence[str]] | None = None,
    explanation: str | None = None,
    knowledge: Sequence[KnowledgeSource] | KnowledgeSource | None = None,
    settings: Settings | None = None,
) -> Report:
    """Mark each claim of `answer` as stated by a source, `[n]`, or by none, `[?]`.

    `sources` are strings or LangChain documents. With `triples`, the report also says whether the sources state each
    one, and whether the answer and the `explanation` follow from them. Raises `InputError` for unusable input.
    """
    settings = settings or Settings()
    stated = [_triple(parts) for parts in triples or ()]
    for name, text in (("answer", answer), ("question", question or ""), ("explanation", explanation or "")):
        _require_text(name, text)
    _require_text("triples", "".join(map(str, stated)))
    graphs = knowledge if isinstance(knowledge, Sequence) else [knowledge] if knowledge is not None else []
    is_one = isinstance(sources, str) or hasattr(sources, "page_content")
    documents: list[Given] = [sources] if is_one else list(sources or ())  # type: ignore[list-item, arg-type]
    grounds = _grounds(documents, Knowledge(graphs, settings.embedder, settings.entailer), question, settings)
    checked = check_triples(stated, grounds)
    faithfulness = score_faithfulness(stated, explanation, answer, question=question, settings=settings)
    return report_on(answer, grounds, settings, checked, faithfulness, explanation, ())


async def acheck(
    answer: str,
    sources: Sequence[Given] | Given | None = None,
    *,
    question: str | None = None,
    triples: Sequence[Sequence[str]] | None = None,
    explanation: str | None = None,
    knowledge: Sequence[KnowledgeSource] | KnowledgeSource | None = None,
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


def report_on(
    answer: str,
    grounds: Grounds,
    settings: Settings,
    triples: Sequence[CheckedTriple] = (),
    faithfulness: float | None = None,
    explanation: str | None = None,
    unknown_entities: Sequence[str] = (),
) -> Report:
    """Cite an answer whose triples have been checked already."""
    written = find_written(answer)
    reading = read_answer(answer, grounds.question, written)
    marks = [mark for judgement in grounds.judge(reading.claims) for mark in mark_claim(judgement)]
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
        warnings=list(dict.fromkeys([*grounds.warnings, *grounds.knowledge.warnings])),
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


def _grounds(documents: Sequence[Given], knowledge: Knowledge, question: str | None, settings: Settings) -> Grounds:
    sources = as_sources(documents)
    if (size := sum(len(source["text"]) for source in sources)) > MAX_SOURCES:
        raise InputError(f"The sources have {size:,} characters, past the limit of {MAX_SOURCES:,}: index them first.")
    return Grounds(sources, knowledge, question or "", settings.entailer)


def _triple(parts: Sequence[str]) -> Triple:
    if isinstance(parts, str) or len(parts) != 3 or not all(isinstance(part, str) for part in parts):
        raise InputError(f"Each triple must be three strings, not {parts!r:.80}.")
    return Triple(*parts)


def _require_text(name: str, text: object) -> None:
    if not isinstance(text, str):
        raise InputError(f"The {name} must be a string, not {type(text).__name__}.")
    if len(text) > MAX_ANSWER:
        raise InputError(
            f"The {name} has {len(text):,} characters, past the limit of {MAX_ANSWER:,}: check it in parts."
        )
