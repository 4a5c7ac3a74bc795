"""What the terminal, the page and the chat endpoint all say about a report, apart from how it looks."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from cok_agent.documents.places import place_in_file
from cok_agent.language.prose import find_links, read_prose
from cok_agent.language.tables import header_above
from cok_agent.report import NumberedQuote, Reference, Report, Round, Span, Triple, Verdict, headings_of

VERDICTS: dict[Verdict, str] = {
    "supported": "A source states this.",
    "contradicted": "A source says otherwise.",
    "unknown": "No source states this.",
}


class Segment(NamedTuple):
    """A stretch of the report's text: plain words, then a claim and its marker if one follows."""

    plain: str
    claim: str = ""
    gap: str = ""
    marker: str = ""
    span: Span | None = None


def segments(report: Report) -> Iterator[Segment]:
    """The report's text, cut after each of our markers. A "[1]" that is part of the answer stays plain."""
    text, position = report["text"], 0
    for span in sorted(report["spans"], key=lambda span: span["marker"]):
        start, end = span["marker"]
        before, claim = text[position:start], claim_of(report, span)
        plain, gap = before, ""
        if claim and claim in before:
            plain, _, gap = before.rpartition(claim)
        else:  # The model's own markers were taken out of it.
            claim = ""
        yield Segment(plain, claim, gap, text[start:end], span)
        position = end
    yield Segment(text[position:])


def claim_of(report: Report, span: Span) -> str:
    return report["answer"][span["start"] : span["end"]]


def wordings(report: Report) -> Iterator[tuple[Span, str]]:
    """Each span with its words, to be shown on their own: so without marks of emphasis, which come in pairs."""
    answer = report["answer"]
    shown = {*read_prose(answer).origin, *(at for link in find_links(answer) for at in range(*link))}
    for span in report["spans"]:
        characters = enumerate(claim_of(report, span), span["start"])
        yield span, "".join(character for at, character in characters if character not in "*_~" or at in shown)


def quoted(reference: Reference, evidence: Iterable[NumberedQuote]) -> list[tuple[int, int]]:
    """The stretches of a reference that the evidence quotes, in order, with overlapping ones joined."""
    joined: list[tuple[int, int]] = []
    for start, end in sorted((one["start"], one["end"]) for one in evidence if one["reference"] == reference["number"]):
        if joined and start <= joined[-1][1] + 1:
            start, earlier_end = joined.pop()
            end = max(end, earlier_end)
        joined.append((start, end))
    return joined


def cited(report: Report) -> list[tuple[Reference, list[tuple[int, int]]]]:
    """The references behind the answer's markers, each with its quoted stretches."""
    evidence: dict[int, list[NumberedQuote]] = {}
    for span in report["spans"]:
        for one in span["evidence"]:
            evidence.setdefault(one["reference"], []).append(one)
    return [(one, quoted(one, evidence[one["number"]])) for one in report["references"] if one["number"] in evidence]


def header_of(reference: Reference, start: int) -> str:
    """Words to follow a quote from a table, which give its header. A row means little without that."""
    header = header_above(reference["text"], start)
    return f" under {' | '.join(header)}" if any(header) else ""


def name_of(reference: Reference) -> str:
    """The triple itself, or the document's title and headings."""
    if reference["kind"] == "triple":
        return reference["text"]
    trail = headings_of(reference["title"], reference["metadata"])
    return " › ".join(trail) or _origin(reference) or f"Source {(reference['source'] or 0) + 1}"


def place_of(reference: Reference, quotes: Sequence[tuple[int, int]]) -> str:
    """Where to find the quotes: their file or address, and their place in it."""
    graph = reference["title"] if reference["kind"] == "triple" else None
    page = None if reference["page"] is None else f"page {reference['page']}"
    inside = place_in_file(reference["metadata"], reference["text"], quotes[0][0], quotes[-1][1]) if quotes else None
    return ", ".join(part for part in (graph, _origin(reference), page, inside) if part and part != name_of(reference))


def summary(report: Report) -> str:
    """The status in words, with the counts behind it."""
    verdicts = [span["verdict"] for span in report["spans"]]
    if not verdicts:
        return "Not answered" if report["status"] == "unverified" else "No claims to check"
    status = {"verified": "Verified", "partial": "Partly verified"}.get(report["status"], "Not verified")
    counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in VERDICTS if verdict in verdicts)
    return f"{status}: {counts}"


def round_title(number: int, draft: Round) -> str:
    return f"Round {number}" + ("" if draft["reliability"] is None else f", reliability {draft['reliability']:.2f}")


def round_rows(draft: Round) -> Iterator[tuple[str, str]]:
    """What the round was given, each triple after its verdict, and its draft."""
    yield from (("given", fact) for fact in draft["injected"])
    for triple in draft["triples"]:
        yield triple["verdict"], str(Triple(triple["subject"], triple["relation"], triple["object"]))
    if draft["answer"]:
        yield "draft", draft["answer"]


def rounds_of(report: Report) -> list[Round]:
    """The graph's rounds. The triples given to `check` count as one."""
    if report["history"] or not report["triples"]:
        return report["history"]
    return [Round(injected=[], triples=[*report["triples"]], answer="", reliability=report["reliability"])]


def _origin(reference: Reference) -> str:
    return str(reference["url"] or reference["metadata"].get("source") or "")
