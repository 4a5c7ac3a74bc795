"""The result types. They hold plain JSON values, so a report checkpoints and travels.

Offsets count code points and the end is exclusive, as in a Python slice.
"""

from collections.abc import Mapping
from typing import Any, Literal, NamedTuple, NotRequired

from typing_extensions import TypedDict  # Pydantic cannot describe the standard one before Python 3.12.

Verdict = Literal["supported", "contradicted", "unknown"]
Status = Literal["verified", "partial", "unverified", "no_claims"]


class Triple(NamedTuple):
    """A statement in three parts. Graph state holds it as a list, which checkpoints."""

    subject: str
    relation: str
    object: str

    def __str__(self) -> str:
        return f"({self.subject}, {self.relation}, {self.object})"


class Source(TypedDict):
    """A document, chunk or fact that can be cited."""

    kind: Literal["document", "triple"]
    source: int | None  # Position among the documents given or retrieved; None for a triple.
    text: str
    id: str | None
    title: str | None
    url: str | None
    page: int | None
    metadata: dict[str, Any]


def headings_of(title: object, metadata: Mapping[str, Any]) -> list[str]:
    """A source's title and the headings above it, each once, outermost first."""
    headings = metadata.get("headings")
    return list(dict.fromkeys(str(one) for one in [title, *(headings if isinstance(headings, list) else [])] if one))


class Reference(Source):
    """A source that the report cites, numbered from 1 by first use."""

    number: int


class Quote(TypedDict):
    """A stretch of a source's text, before the references are numbered."""

    source: Source
    start: int
    end: int


class NumberedQuote(TypedDict):
    """The words of a reference that state a claim, or that state something else instead."""

    reference: int
    quote: str
    start: int
    end: int


class Span(TypedDict):
    """All the words of the answer that one marker speaks for."""

    start: int
    end: int
    verdict: Verdict
    score: float
    marker: list[int]  # Start and end in the report's `text`.
    evidence: list[NumberedQuote]


class _JudgedTriple(TypedDict):
    subject: str
    relation: str
    object: str
    verdict: Verdict
    score: float
    plausibility: float | None  # Decided at 0.5; None without trained embeddings.


class CheckedTriple(_JudgedTriple):
    """A triple with its verdict, before the references are numbered."""

    quotes: list[Quote]


class ReportedTriple(_JudgedTriple):
    """A triple with its verdict, as the report gives it."""

    evidence: list[NumberedQuote]


class RoundTriple(TypedDict):
    """A triple of any round, with its verdict alone."""

    subject: str
    relation: str
    object: str
    verdict: Verdict


class Round(TypedDict):
    """What one pass through the loop was told, and what it drafted."""

    injected: list[str]
    triples: list[RoundTriple]
    answer: str
    reliability: float | None


class Report(TypedDict):
    """A checked answer. Scores run from 0 to 1, and are None where there was nothing to score."""

    answer: str
    text: str
    status: Status
    spans: list[Span]
    references: list[Reference]
    triples: list[ReportedTriple]
    explanation: str | None
    known_entities: list[str]
    unknown_entities: list[str]
    faithfulness: float | None
    factuality: float | None
    reliability: float | None
    rounds: int
    history: list[Round]
    warnings: list[str]
    fields: NotRequired[dict[str, Verdict]]  # For structured output: each field's path, such as `parts[0].price`.


def doubted_spans(report: Report) -> list[Span]:
    """Those that carry `[?]`."""
    return [span for span in report["spans"] if span["verdict"] != "supported"]
