"""All that the support check finds out about one claim."""

from dataclasses import dataclass, field

from cok_agent.models.encoder import Matrix
from cok_agent.report import Verdict
from cok_agent.verification.alignment import Alignment, Link
from cok_agent.verification.claims import Claim
from cok_agent.verification.conflicts import Conflict
from cok_agent.verification.library import Entry
from cok_agent.verification.signals import Signals

DECISIVE = ("value", "name", "pronoun", "days")
"""Conflicts that settle a verdict whatever the models say."""


@dataclass(eq=False)
class Judgement:
    alignment: Alignment
    conflicts: list[Conflict]
    words: Matrix
    """The signals of each link."""
    is_foreign: bool
    risks: list[float] = field(default_factory=list)
    """For each link, the chance that its word is unsupported."""
    signals: Signals = field(default_factory=dict)
    verdict: Verdict = "unknown"
    score: float = 0.0
    faults: list[Conflict] = field(default_factory=list)
    """The conflicts that were upheld."""
    instead: list[Entry] = field(default_factory=list)
    """What the sources say in the claim's place."""

    @property
    def claim(self) -> Claim:
        return self.alignment.claim

    @property
    def is_settled(self) -> bool:
        """Whether the verdict needs no model."""
        is_decided = any(conflict.kind in DECISIVE for conflict in self.conflicts)
        return is_decided or self.alignment.is_verbatim or self.is_foreign or not self.alignment.chosen

    @property
    def faulty(self) -> frozenset[Link]:
        return frozenset(link for fault in self.faults for link in fault.links)

    @property
    def evidence(self) -> list[Entry]:
        """What states the claim or, if it is contradicted, what states otherwise."""
        return [] if self.verdict == "unknown" else self.instead or self.alignment.evidence
