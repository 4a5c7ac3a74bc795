"""Lead-ins and their items, which a graph can bear out only together."""

from dataclasses import replace

from cok_agent.language.prose import AFTER_ITEM
from cok_agent.verification.checker import Checker
from cok_agent.verification.claims import Claim
from cok_agent.verification.exact import is_count
from cok_agent.verification.judgement import Judgement


def join_lead_ins(judgements: list[Judgement], checker: Checker) -> None:
    """Where a lead-in or a bare item fails by itself, each item is judged as the lead-in's end."""
    for at, lead_in in enumerate(judgements if checker.knowledge else ()):
        claim = lead_in.claim
        below = range(at + 1, min(at + 1 + claim.items, len(judgements)))
        places = [place for place in below if claim.text in judgements[place].claim.context]
        for place in places:
            item = judgements[place]
            if _lacks_facts(item) and (joined := _joined(claim, item.claim, checker)).verdict == "supported":
                judgements[place] = joined
        if lead_in.is_claim and lead_in.verdict == "unknown":
            lead_in.is_claim = not _adds_nothing(claim, [judgements[place] for place in places], checker)


def _lacks_facts(item: Judgement) -> bool:
    """Whether it failed only for want of evidence. A link's address has to be checked with the item itself."""
    is_unknown = item.is_claim and item.verdict == "unknown"
    return is_unknown and not (item.evidence.chosen or item.is_stray or item.claim.links)


def _adds_nothing(lead_in: Claim, items: list[Judgement], checker: Checker) -> bool:
    """Unlike a bound or a date, a count is not borne out item by item."""
    has_count = any(is_count(term, lead_in.statement) for term in lead_in.terms)
    if has_count or not 0 < len(items) == lead_in.items or any(item.verdict != "supported" for item in items):
        return False
    names = (replace(item.claim, text=AFTER_ITEM.split(item.claim.text)[0]) for item in items)
    return all(_joined(lead_in, name, checker).verdict == "supported" for name in names)


def _joined(lead_in: Claim, item: Claim, checker: Checker) -> Judgement:
    before = f"{lead_in.text.removesuffix(':')}: "
    return checker.judge([replace(item, before=before, context="", links=[])])[0]
