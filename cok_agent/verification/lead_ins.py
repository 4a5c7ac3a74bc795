"""Lead-ins to lists, which a graph can bear out only together with their items."""

from collections.abc import Sequence

from cok_agent.language.prose import AFTER_ITEM
from cok_agent.verification.checker import Checker
from cok_agent.verification.claims import Claim
from cok_agent.verification.exact import is_count
from cok_agent.verification.judgement import Judgement


def excuse_lead_ins(judgements: Sequence[Judgement], checker: Checker) -> None:
    """ "Ada is assigned to:" says nothing more than its list, if it holds when each item completes it."""
    for at, lead_in in enumerate(judgements):
        claim = lead_in.claim
        if not (checker.knowledge and claim.items and lead_in.is_claim and lead_in.verdict == "unknown"):
            continue
        items = [one for one in judgements[at + 1 : at + 1 + claim.items] if claim.text in one.claim.context]
        # Unlike a bound or a date, a count is not borne out item by item.
        has_count = any(term.is_figure and is_count(term, claim.statement) for term in claim.terms)
        if len(items) == claim.items and not has_count and all(item.verdict == "supported" for item in items):
            completed = [Claim(f"{claim.text} {AFTER_ITEM.split(item.claim.text)[0]}") for item in items]
            lead_in.is_claim = not all(checker.judge([one])[0].verdict == "supported" for one in completed)
