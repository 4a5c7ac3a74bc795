"""A claim and its evidence as the verifier's input, with hints of what exact matching has found."""

import re
from dataclasses import replace

from cok_agent.language.comparison import compare
from cok_agent.language.terms import Term
from cok_agent.language.units import CURRENCY_CODES
from cok_agent.language.values import Value, find_values
from cok_agent.language.verbs import find_verb
from cok_agent.language.words import points_back, tokenize
from cok_agent.models.hints import Hint
from cok_agent.models.verifier import Pair
from cok_agent.verification.evidence import Evidence
from cok_agent.verification.selection import NARROW


def make_pair(evidence: Evidence, *, quick: bool = False) -> Pair:
    if evidence.is_from_a_graph:
        return _pair(_without_question(evidence))._replace(of_facts=True)
    narrow = evidence.within(NARROW)
    needed = evidence.completing(narrow)
    return _pair(needed)._replace(brief=None if narrow.chosen == needed.chosen else _pair(narrow), quick=quick)


def _without_question(evidence: Evidence) -> Evidence:
    """A sentence that stands alone needs no question. Seeing it twice, the network takes its words for granted."""
    claim = evidence.claim
    stands_alone = claim.form == "sentence" and find_verb(tokenize(claim.text)) and not points_back(claim.text)
    is_needless = stands_alone and claim.context.endswith("?")
    return replace(evidence, claim=replace(claim, context="")) if is_needless else evidence


def _pair(evidence: Evidence) -> Pair:
    claim, premise = evidence.claim, _with_acronyms(_with_conversions(evidence), evidence)
    context = f"({' '.join(claim.context.split())}) " if claim.context else ""
    hints = bytearray([Hint.CLAIM] * len(claim.statement))
    for term in evidence.matches:
        _fill(hints, term.word.start, term.word.end, _hint(term, evidence))
    hypothesis_hints = bytes([Hint.CONTEXT] * len(context)) + hints
    return Pair(premise, context + claim.statement, _premise_hints(premise, evidence), hypothesis_hints)


def _with_conversions(evidence: Evidence) -> str:
    """The premise with the claim's form beside each value that it converts: "21:45 (9:45 pm)"."""
    premise = evidence.premise
    claimed = {
        term.word.text: term.value
        for term in evidence.matches
        if term.value and term.value.bound in ("exact", "about") and (term.value.unit or term.value.kind == "time")
    }
    if not claimed:
        return premise
    for stated in reversed(find_values(premise)):
        digits = _digits(premise[stated.start : stated.end])
        forms = (text for text, value in claimed.items() if compare(value, stated) == "same")
        if not (form := next(forms, None)):
            continue
        if _is_same_price(claimed[form], stated):  # The verifier doesn't know that GBP is £.
            premise = premise[: stated.start] + form + premise[stated.end :]
        elif digits and _digits(form) not in ("", digits):
            premise = f"{premise[: stated.end]} ({form}){premise[stated.end :]}"
    return premise


def _is_same_price(claimed: Value, stated: Value) -> bool:
    is_money = stated.unit is not None and stated.unit.dimension in CURRENCY_CODES
    return is_money and (claimed.amount, claimed.unit) == (stated.amount, stated.unit)


def _with_acronyms(premise: str, evidence: Evidence) -> str:
    """The premise with the claim's acronym after the words that it stands for: "Single sign-on (SSO)"."""
    for term, row in evidence.matches.items():
        letters = term.word.text
        if re.fullmatch("[A-Z]{3}", letters) and row.any() and letters.lower() not in premise.lower():
            words = "[ -]".join(rf"{letter}\w+" for letter in letters)
            premise = re.sub(rf"(?i)\b{words}", rf"\g<0> ({letters})", premise, count=1)
    return premise


def _digits(text: str) -> str:
    return re.sub(r":0+\b|\D", "", text)


def _hint(term: Term, evidence: Evidence) -> Hint:
    if evidence.matches[term].any():
        return Hint.IN_BEST if evidence.matches[term][0] else Hint.IN_EVIDENCE
    if term not in evidence.absent:
        return Hint.ELSEWHERE
    return Hint.ABSENT_KEY if term.is_key else Hint.ABSENT


def _premise_hints(premise: str, evidence: Evidence) -> bytes:
    stems = {term.word.stem for term in evidence.matches if term.value is None}
    values = [term.value for term in evidence.matches if term.value]
    shared = [(word.start, word.end) for word in tokenize(premise) if word.is_content and word.stem in stems]
    if values:
        same = (one for one in find_values(premise) if any(compare(claimed, one) == "same" for claimed in values))
        shared += [(one.start, one.end) for one in same]
    hints = bytearray(len(premise))
    for start, end in shared:
        _fill(hints, start, end, Hint.SHARED)
    return bytes(hints)


def _fill(hints: bytearray, start: int, end: int, hint: Hint) -> None:
    hints[start:end] = [hint] * (end - start)
