"""A knowledge graph's facts as statements, so that the one check serves graphs and documents alike."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from cok_agent.knowledge import Knowledge, Match
from cok_agent.language.words import NEGATIONS
from cok_agent.report import Quote
from cok_agent.statements import Statement
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.claims import Claim


@dataclass
class Findings:
    """What the graph says of some claims."""

    facts: dict[Claim, list[Candidate]] = field(default_factory=dict)
    """For each claim, the facts that may bear on it."""
    excluded: dict[Claim, Candidate] = field(default_factory=dict)
    """For a claim that the graph rules out, what it says instead."""


def look_up(claims: Sequence[Claim], knowledge: Knowledge, question: str) -> Findings:
    findings = Findings()
    for index, claim in enumerate(claims if knowledge else ()):
        matches = knowledge.statements(claim.statement, question, claims[index - 1].statement if index else question)
        supported = [match for match in matches if match.verdict == "supported"]
        spans = [span for match in supported for span in match.spans]
        content = (term.word for term in claim.terms if term.is_content or term.word.folded in NEGATIONS)
        if supported and all(any(start <= word.start < end for start, end in spans) for word in content):
            findings.facts[claim] = [_candidate(claim.statement, supported)]
        else:
            findings.facts[claim] = [_candidate(_wording(claim, match), [match]) for match in supported]
        if excluding := [match for match in matches if match.verdict == "contradicted"]:
            findings.excluded[claim] = _candidate(claim.statement, excluding)
    return findings


def quote_facts(matches: Sequence[Match]) -> list[Quote]:
    sources = {fact.source["text"]: fact.source for match in matches for fact in match.facts}
    return [Quote(source=source, start=0, end=len(text)) for text, source in sources.items()]


def _wording(claim: Claim, match: Match) -> str:
    """The claim up to the end of what the match covers, less the content words that it does not."""
    stop = max((end for _, end in match.spans), default=0)
    kept = (
        term.word.text
        for term in claim.terms
        if any(start <= term.word.start < end for start, end in match.spans)
        or (term.word.start < stop and not term.is_content)
    )
    return " ".join(kept) or match.wording


def _candidate(wording: str, matches: Sequence[Match]) -> Candidate:
    return Candidate(Statement(0, 0, wording), tuple(quote_facts(matches)))
