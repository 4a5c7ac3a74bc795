"""The check in the other direction: whether a claim says what a fact says.

Every name of "Ada, who was born in Orlen, married Tom" may be in a fact, though it was Tom who was born there. The
verifier often misses that in a record. And a sentence that goes far beyond the graph may still restate some facts.
"""

from collections.abc import Sequence
from typing import NamedTuple

from cok_agent.language.polarity import read_flag
from cok_agent.language.prose import Range
from cok_agent.language.terms import Term
from cok_agent.language.verbs import find_verb
from cok_agent.language.words import tokenize
from cok_agent.models.entailment import RememberingVerifier
from cok_agent.models.verifier import Pair
from cok_agent.report import Triple
from cok_agent.verification.claims import Claim
from cok_agent.verification.fact_fields import FactField, Found
from cok_agent.verification.wording import triple_sentence

UNSAID, RESTATED = 0.1, 0.5
"""Below the first chance, a claim surely says something else than a fact. From the second, it says the same."""
_PLAINLY_UNSAID = 0.02  # With only two ends, no fact can be hung on the wrong thing, so the verifier needs less help.


class Sifted(NamedTuple):
    """What one source has for a claim, without the facts that only share its names."""

    fields: list[FactField]
    unjoined: frozenset[Term]
    """The words of the names and values that are in none of these."""
    restated: dict[Term, float]
    """For the words at the ends of the subject's own facts, the chance that the claim restates one."""


def restating_pair(text: str, topic: str, fact: Triple) -> Pair:
    """`topic` is what the text's pronouns stand for."""
    return Pair.plain(f"{topic}: {text}" if topic else text, triple_sentence(fact))


def sift(claim: Claim, found: Found, verifier: RememberingVerifier) -> Sifted:
    # A bare item says nothing without its lead-in.
    text = claim.statement if find_verb(tokenize(claim.statement)) else f"{claim.context} {claim.statement}".strip()
    pairs = {field: restating_pair(text, found.topic, field.worded) for field in found.fields if field.worded}
    chances = dict(zip(pairs, verifier.restates(list(pairs.values())), strict=True))
    facts = [field.facts[0] for field in pairs if read_flag(field.facts[0].object, letters=True) is None]
    ends = {end for fact in facts for end in (fact.head, fact.tail)}
    kept = [field for field in found.fields if chances.get(field, 1) >= (UNSAID if len(ends) > 2 else _PLAINLY_UNSAID)]
    joined = [span for field in kept for span in field.spans]
    loose = [span for field in found.fields for span in field.spans if not _overlaps(span, joined)]
    unjoined = _terms_within(claim, [*found.unjoined, *loose])
    restated: dict[Term, float] = {}
    for field in sorted((field for field in kept if field.is_central), key=chances.__getitem__):
        restated |= dict.fromkeys(_terms_within(claim, field.spans), chances[field])
    return Sifted(kept, unjoined, restated)


def _terms_within(claim: Claim, spans: Sequence[Range]) -> frozenset[Term]:
    return frozenset(term for term in claim.own_terms if _overlaps((term.word.start, term.word.start + 1), spans))


def _overlaps(span: Range, others: Sequence[Range]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)
