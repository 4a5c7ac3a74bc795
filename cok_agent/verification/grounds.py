"""The documents and knowledge that claims are checked against."""

from collections.abc import Sequence
from functools import cached_property

from cok_agent.knowledge import Knowledge
from cok_agent.models import Entailer
from cok_agent.models.entailment import RememberingEntailer
from cok_agent.report import Source
from cok_agent.verification import foreign
from cok_agent.verification.catalogue import Catalogue
from cok_agent.verification.claims import Claim
from cok_agent.verification.facts import look_up
from cok_agent.verification.judgement import Judgement
from cok_agent.verification.library import read_entries
from cok_agent.verification.support import judge


class Grounds:
    def __init__(
        self, sources: Sequence[Source], knowledge: Knowledge, question: str, entailer: str | Entailer
    ) -> None:
        self.sources, self.knowledge, self.question = sources, knowledge, question
        self.entailer = RememberingEntailer(entailer)
        self.warnings: list[str] = []

    @cached_property
    def _documents(self) -> Catalogue:
        return Catalogue(read_entries(self.sources))

    def judge(self, claims: Sequence[Claim], *, documents_only: bool = False) -> list[Judgement]:
        if not claims:
            return []
        findings = look_up([] if documents_only else claims, self.knowledge, self.question)
        catalogue = Catalogue([*findings.stated, *self._documents.entries]) if findings.stated else self._documents
        judgements = judge(claims, catalogue, self.question, self.entailer, findings.excluded)
        if any(judgement.is_foreign for judgement in judgements):
            self.warnings.append(foreign.WARNING)
        return judgements
