"""Which words of an unsupported claim are in doubt, and whether the others still earn a citation."""

from itertools import groupby

from cok_agent.citation.stretches import key_stretches
from cok_agent.language.terms import Term
from cok_agent.verification.judgement import Judgement

# These faults leave no part of a claim sound.
_SWEEPING = ("pronoun", "stitched", "stray", "roles", "denial", "negation", "hedge", "condition", "opposite")
_VAGUE = ("reworded", "rearranged")  # These point at words only when no other fault does.
_CLEAR_SCORE = 0.35  # Below this a claim has clearly failed, and all its new words are in doubt.
# Otherwise a new word of less risk is taken for a mere rewording: beside a fault, and in a claim that barely failed.
_RISKY, _RISKIEST = 0.06, 0.25


def doubted_terms(judgement: Judgement, terms: list[Term]) -> set[Term]:
    """Those of the claim's own terms that are at fault, or all if the fault can't be pinned down."""
    borrowed = [link for fault in judgement.faults if fault.kind == "borrowed" for link in fault.links]
    if any(fault.kind in _SWEEPING and fault.links != borrowed for fault in judgement.faults):
        return set(terms)
    pinned = [link.term for fault in judgement.faults if fault.kind not in _VAGUE for link in fault.links]
    wrong_keys = {term for term in pinned if term.is_key}
    if not pinned and any(link.stated for link in judgement.faulty):
        # The claim mixes what the sources say of two things, so its values may be the other one's.
        wrong_keys = {term for term in terms if term.is_figure}
    risks = zip(judgement.alignment.links, judgement.risks, strict=True)
    unstated = {link.term: risk for link, risk in risks if not link.stated}
    is_clear = judgement.score < _CLEAR_SCORE and not judgement.faults
    least = 0 if is_clear else _RISKY if judgement.faults else min(_RISKIEST, max(unstated.values(), default=0))
    new = {term for term, risk in unstated.items() if risk >= least}
    new |= {term for term in pinned or [link.term for link in judgement.faulty] if not term.is_key}
    new -= wrong_keys
    doubted: set[Term] = set()
    for stretch in key_stretches(terms):
        if not wrong_keys.isdisjoint(stretch):
            doubted.update(stretch[next(index for index, term in enumerate(stretch) if term.is_key) :])
    for _, phrase in groupby(terms, lambda term: term.phrase):
        doubted.update(_from_first(list(phrase), new))
    content = {term for term in terms if term.is_content}
    is_most = new and len(content - doubted) < len(content) * (0.8 if is_clear else 0.2)
    return set(terms) if is_most or not doubted else doubted


def _from_first(phrase: list[Term], new: set[Term]) -> list[Term]:
    """A phrase from its first new word on, since what follows a new word hangs on it."""
    first = next((index for index, term in enumerate(phrase) if term in new), len(phrase))
    while 0 < first < len(phrase) and phrase[first - 1].is_content and not phrase[first - 1].is_key:
        first -= 1
    return phrase[first:]


def stands_alone(judgement: Judgement, stretch: list[Term], terms: list[Term], doubted: set[Term]) -> bool:
    """Whether some sound words of a doubted claim say something by themselves. A bare subject does not."""
    stated = {link.term for link in judgement.alignment.links if link.stated}
    if judgement.is_foreign or stated.isdisjoint(stretch) or any(t.is_key and t not in stated for t in stretch):
        return False
    doubted_phrases = {term.phrase for term in doubted}
    apart = [term for term in stretch if term in stated and term.phrase not in doubted_phrases]
    is_list = terms[-1].phrase - terms[0].phrase > 1
    if len(apart) > 1 or any(term.is_key or is_list for term in apart):
        return True
    sound = [term for term in terms if term not in doubted]
    keys = sum(any(term.is_key for term in part) for part in key_stretches(sound))
    return keys >= 2 or len(stated.intersection(sound)) >= 5
