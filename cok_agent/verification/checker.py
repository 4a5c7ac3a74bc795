"""The documents and knowledge that claims are checked against."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from cok_agent.knowledge import Knowledge
from cok_agent.models.entailment import RememberingVerifier
from cok_agent.report import Source
from cok_agent.settings import Settings
from cok_agent.verification import foreign
from cok_agent.verification.candidates import Candidate, SourceIndex
from cok_agent.verification.claims import Claim
from cok_agent.verification.evidence import Evidence, find_evidence
from cok_agent.verification.exact import Literals
from cok_agent.verification.facts import Findings, look_up
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.selection import embed_ahead
from cok_agent.verification.superlatives import doubt_outdone
from cok_agent.verification.support import answer_no, judge

_EMBEDDED_TOGETHER = 32  # Claims. The candidates of many more would not all be remembered.


class Checker:
    def __init__(self, sources: Sequence[Source], knowledge: Knowledge, question: str, settings: Settings) -> None:
        self.sources, self.knowledge, self.question, self.settings = sources, knowledge, question, settings
        self.verifier = RememberingVerifier(settings.entailer)
        self.warnings: list[str] = []
        self._literals = Literals(sources, question)
        self._judged: dict[tuple[str, bool], Judgement] = {}  # A streamed answer is checked again as it grows.

    @cached_property
    def _index(self) -> SourceIndex:
        return SourceIndex(self.sources)

    def judge(self, claims: Sequence[Claim], *, documents_only: bool = False) -> list[Judgement]:
        keys = {claim: (repr(claim), documents_only) for claim in claims}
        if new := [claim for claim in claims if keys[claim] not in self._judged]:
            findings = Findings() if documents_only else look_up(claims, self.knowledge, self.question, self.verifier)
            self._judged.update(zip((keys[claim] for claim in new), self._judge(new, findings), strict=True))
        return [replace(self._judged[keys[claim]]) for claim in claims]  # Copies, as later steps change them.

    def _judge(self, claims: list[Claim], findings: Findings) -> list[Judgement]:
        found = []
        for start in range(0, len(claims), _EMBEDDED_TOGETHER):
            some = claims[start : start + _EMBEDDED_TOGETHER]
            candidates = {claim: [*findings.facts.get(claim, ()), *self._index.candidates(claim)] for claim in some}
            embed_ahead(candidates)
            found += [self._evidence(claim, candidates[claim], findings) for claim in some]
        judgements = [self._settled(one, findings) for one in judge(found, self._literals, self.verifier)]
        doubt_outdone(judgements, self._index.statements)
        if self.settings.second_opinion:
            self._reconsider(judgements)
        for judgement in judgements:
            judgement.restated = findings.restated.get(judgement.claim, {})
            judgement.is_stray = judgement.claim in findings.strays
            is_stated = judgement.verdict == "supported" and not judgement.evidence.is_from_a_graph
            if judgement.claim in findings.excluded and judgement.is_claim and not is_stated:
                judgement.verdict, judgement.score = "contradicted", 0.0
                judgement.doubted = judgement.doubted or frozenset(judgement.claim.own_terms)
                judgement.instead = [findings.excluded[judgement.claim]]
            if judgement.claim in findings.titles:
                judgement.is_claim = False
            if judgement.claim.form == "no":
                answer_no(judgement)
        if any(judgement.is_foreign for judgement in judgements):
            self.warnings.append(foreign.WARNING)
        return judgements

    def _evidence(self, claim: Claim, candidates: Sequence[Candidate], findings: Findings) -> Evidence:
        evidence = find_evidence(claim, candidates, self.question)
        return replace(evidence, unjoined=findings.unjoined.get(claim, frozenset()))

    def _settled(self, mixed: Judgement, findings: Findings) -> Judgement:
        """The network for graphs reads only facts, and reads them best. So it decides where no document does."""
        claim, evidence, is_passed = mixed.claim, mixed.evidence, mixed.verdict == "supported"
        if not (mixed.is_claim and findings.facts.get(claim)) or evidence.is_from_a_graph:
            return mixed
        if is_passed and not all(candidate.is_fact for candidate in mixed.cited):
            return mixed

        def by(candidates: Sequence[Candidate]) -> Judgement:
            return judge([self._evidence(claim, candidates, findings)], self._literals, self.verifier)[0]

        if (by_facts := by(findings.facts[claim])).verdict == "supported":
            return by_facts
        if is_passed:
            by_documents = by(self._index.candidates(claim))
            return by_documents if by_documents.verdict == "supported" else by_facts
        documents_add = mixed.verdict == "contradicted" or by_facts.evidence.absent != evidence.absent
        return mixed if documents_add else by_facts

    def _reconsider(self, judgements: list[Judgement]) -> None:
        from cok_agent.models.chat import resolve_model  # LangChain is slow to import.
        from cok_agent.verification.second_opinion import is_unsure, reconsider

        model = resolve_model(self.settings.second_opinion)
        for judgement in filter(is_unsure, judgements):
            if not reconsider(judgement, model):
                self.warnings.append("A second opinion gave no verdict with a true quote, so the verifier's stands.")
