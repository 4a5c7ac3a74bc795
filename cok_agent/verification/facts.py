"""A knowledge graph's facts as statements, so that the one check serves graphs and documents alike."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from cok_agent.knowledge import Fact, Knowledge
from cok_agent.language.terms import Term
from cok_agent.language.words import stems
from cok_agent.models.entailment import RememberingVerifier
from cok_agent.models.verifier import Verifier
from cok_agent.report import Quote
from cok_agent.statements import Statement
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.claims import Claim
from cok_agent.verification.evidence import find_evidence
from cok_agent.verification.fact_fields import FactField, Found, find_fields
from cok_agent.verification.pairs import make_pair
from cok_agent.verification.restatement import Sifted, sift

_SURE = 0.6  # The support that a rival version needs to rule a claim out.


@dataclass
class Findings:
    """What the graph says of some claims."""

    facts: dict[Claim, list[Candidate]] = field(default_factory=dict)
    """For each claim, the facts that may bear on it."""
    excluded: dict[Claim, Candidate] = field(default_factory=dict)
    """For a claim that the graph rules out, what it says instead."""
    unjoined: dict[Claim, frozenset[Term]] = field(default_factory=dict)
    """The words of a claim's names that are in none of its facts."""
    restated: dict[Claim, dict[Term, float]] = field(default_factory=dict)
    """For the words at the ends of a claim's facts, the chance that it restates one."""
    titles: set[Claim] = field(default_factory=set)
    """The headings that only name something in the graph, and so claim nothing."""
    strays: set[Claim] = field(default_factory=set)
    """The items that don't belong under their lead-in."""


def look_up(claims: Sequence[Claim], knowledge: Knowledge, question: str, verifier: RememberingVerifier) -> Findings:
    findings = Findings()
    claims = [claim for claim in claims if claim.form != "code"]
    if not (knowledge and claims):
        return findings
    by_claim = knowledge.evidence([(claim.statement, claim.context) for claim in claims], question, find_fields)
    for claim, by_source in zip(claims, by_claim, strict=True):
        if claim.form == "heading" and any(found.is_title for found in by_source):
            findings.titles.add(claim)
        if any(found.is_stray for found in by_source):
            findings.strays.add(claim)
        if exact := next((found.exact for found in by_source if found.exact), None):
            findings.facts[claim] = [Candidate(Statement(0, 0, claim.statement), tuple(quote_facts(exact)))]
            continue
        # A source that may state the claim outweighs one that would rule it out.
        heeded = [found for found in by_source if found.fields and not (found.swaps or found.unjoined)] or by_source
        sifted = [sift(claim, found, verifier) for found in heeded]
        findings.facts[claim] = as_candidates([one for found in sifted for one in found.fields])
        findings.unjoined[claim] = _unjoined(claim, sifted)
        terms = {term for one in sifted for term in one.restated}
        findings.restated[claim] = {term: max(one.restated.get(term, 0) for one in sifted) for term in terms}
        if instead := _excluding(claim, heeded, verifier):
            findings.excluded[claim] = instead
            findings.facts[claim] = findings.facts[claim] or [instead]  # With none, the words may pass for mere talk.
    return findings


def quote_facts(facts: Iterable[Fact]) -> list[Quote]:
    sources = {fact.source["text"]: fact.source for fact in facts}
    return [Quote(source=source, start=0, end=len(text)) for text, source in sources.items()]


def as_candidates(fields: Sequence[FactField]) -> list[Candidate]:
    """The fields of one record stand together."""
    records = list(dict.fromkeys(one.record for one in fields))
    return [
        Candidate(Statement(0, 0, one.text, one.record, "field"), tuple(quote_facts(one.facts)), (-1, at))
        for at, one in enumerate(sorted(fields, key=lambda one: records.index(one.record)))
    ]


def _unjoined(claim: Claim, by_source: Sequence[Sifted]) -> frozenset[Term]:
    """A heading may name anything, and what a claim takes from elsewhere can't be marked."""
    if claim.form in ("heading", "aside"):
        return frozenset()
    return claim.own_content.intersection(*(one.unjoined for one in by_source))


def _support(claim: Claim, fields: Sequence[FactField], verifier: Verifier) -> float:
    return verifier.verify([make_pair(find_evidence(claim, as_candidates(fields)))])[0].supported


def _excluding(claim: Claim, by_source: Sequence[Found], verifier: Verifier) -> Candidate | None:
    """The fact that bears out a rival version of the claim."""
    for found in by_source:
        for text, instead in found.swaps:
            rival = Claim(text, context=claim.context)
            others = [one for one in found.fields if one.facts != instead.facts]
            if _support(rival, [instead, *others], verifier) < _SURE:
                continue
            # "Ada rents A3" holds by its tenant, so a no under "rent paid" is beside the point.
            is_partly_named = text == claim.statement and not set(stems(instead.facts[0].relation)) <= set(stems(text))
            if not (is_partly_named and others and _support(rival, others, verifier) >= _SURE):
                return as_candidates([instead])[0]
    return None
