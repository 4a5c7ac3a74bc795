"""All that the check finds out about one claim."""

from dataclasses import dataclass, field

from cok_agent.language.terms import Term
from cok_agent.report import Verdict
from cok_agent.verification.candidates import Candidate
from cok_agent.verification.claims import Claim
from cok_agent.verification.evidence import Evidence


@dataclass(eq=False)
class Judgement:
    evidence: Evidence
    vetoed: frozenset[Term]
    is_foreign: bool
    verdict: Verdict = "unknown"
    score: float = 0.0
    """The chance that the evidence bears the claim out."""
    is_claim: bool = True
    """False for words that turned out to assert nothing."""
    is_stray: bool = False
    """Whether a graph shows that this item doesn't belong under its lead-in."""
    doubted: frozenset[Term] = frozenset()
    """The words at fault."""
    sound: frozenset[Term] = frozenset()
    """The words of an unsupported claim that are supported by themselves."""
    restated: dict[Term, float] = field(default_factory=dict)
    """For the words at the ends of a graph's facts, the chance that the claim restates one."""
    instead: list[Candidate] = field(default_factory=list)
    """What the sources say in the claim's place."""

    @property
    def claim(self) -> Claim:
        return self.evidence.claim

    @property
    def cited(self) -> list[Candidate]:
        """What states the claim or, if it is contradicted, what states otherwise."""
        return [] if self.verdict == "unknown" else self.instead or self.evidence.stating(self.claim.terms)
