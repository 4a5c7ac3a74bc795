"""Whether a stated value bears out a claimed one."""

import math
from typing import Literal

from cok_agent.language.units import UNITS, Unit, readings
from cok_agent.language.values import Value

Comparison = Literal["same", "different", "unrelated"]

_DECADE = 10
# How far a claimed number may be off, as a share of the stated one.
_ABOUT, _ROUNDED, _CONVERTED = 0.1, 0.03, 0.01
# How many times the truth may exceed a claimed bound. A bound far from the truth is true, but misleads.
_PAST_FIGURE, _PAST_BOUND = 2, 1.1


def compare(claimed: Value, stated: Value) -> Comparison:
    """Whether the stated value bears out the claimed one, differs from it, or is another sort of thing.

    A claim may be less precise than its source, but never more: "2019" follows from "March 2019", not the reverse.
    """
    if stated.leading and compare(claimed, stated.leading) == "same":
        return "same"
    is_dotted = len(claimed.version) > 1 and len(stated.version) > 1
    if "version" in (claimed.kind, stated.kind) or (is_dotted and claimed.amount == stated.amount):
        ours, theirs = _parts(claimed), _parts(stated)
        return "same" if ours == theirs[: len(ours)] else "different"
    if "date" in (claimed.kind, stated.kind) or (claimed.date[0] and stated.date[0] and claimed.step == 1):
        return _compare_dates(claimed, stated)
    if claimed.kind != stated.kind:
        return "unrelated"
    if claimed.date[0] and stated.date[0]:
        return "same" if 0 <= stated.amount - claimed.amount < claimed.step else "different"
    if claimed.unit is None or stated.unit is None:
        if claimed.amount == stated.amount and _follows(claimed, stated, stated.amount, converted=False):
            return "same"
        if _is_share(claimed, stated) or _is_share(stated, claimed):
            return "same"
        if claimed.unit != stated.unit or bool(claimed.date[0]) != bool(stated.date[0]):
            return "unrelated"
        return "same" if _follows(claimed, stated, stated.amount, converted=False) else "different"
    return _compare_quantities(claimed, claimed.unit, stated, stated.unit)


def is_within(bound: Value, stated: Value) -> bool | None:
    """Whether a value lies on the side that a bound gives, however far. None if they are not of one sort."""
    if bool(bound.date[0]) != bool(stated.date[0]) or "version" in (bound.kind, stated.kind):
        return None
    limit, size = bound.amount, stated.amount
    if bound.date[0]:
        parts = [(ours, theirs) for ours, theirs in zip(bound.date, stated.date, strict=True) if ours and theirs]
        limit, size = next(((ours, theirs) for ours, theirs in parts if ours != theirs), (0, 0))
    elif bound.unit and stated.unit:
        if bound.unit.dimension != stated.unit.dimension:
            return None
        size = (size * stated.unit.factor + stated.unit.offset - bound.unit.offset) / bound.unit.factor
    sides = {"above": size > limit, "at least": size >= limit, "below": size < limit, "at most": size <= limit}
    return sides.get(bound.bound)


def _parts(value: Value) -> tuple[str, ...]:
    return value.version or tuple(f"{value.amount:g}".split("."))


def _is_share(percentage: Value, share: Value) -> bool:
    """Whether the two are as 35% and 0.35."""
    is_form = percentage.unit == UNITS["%"] and share.unit is None and 0 < abs(share.amount) < 1
    return is_form and math.isclose(percentage.amount, 100 * share.amount)


def _compare_quantities(claimed: Value, claimed_unit: Unit, stated: Value, stated_unit: Unit) -> Comparison:
    outcome: Comparison = "different" if claimed.amount == stated.amount else "unrelated"
    for ours in readings(claimed_unit):
        for theirs in readings(stated_unit):
            is_guess = ours != theirs and (ours != claimed_unit and theirs != stated_unit)
            if ours.dimension == theirs.dimension and not is_guess:
                amount = (stated.amount * theirs.factor + theirs.offset - ours.offset) / ours.factor
                if _follows(claimed, stated, amount, converted=ours != theirs):
                    return "same"
                outcome = "different"
    return outcome


def _compare_dates(claimed: Value, stated: Value) -> Comparison:
    shared = [(ours, theirs) for ours, theirs in zip(claimed.date, stated.date, strict=True) if ours and theirs]
    if not shared:
        return "unrelated"
    ours, theirs = zip(*shared, strict=True)
    if claimed.step == _DECADE:
        return "same" if 0 <= theirs[0] - ours[0] < _DECADE else "different"
    if claimed.bound in ("above", "below") and claimed.bound != stated.bound:
        is_beyond = theirs > ours if claimed.bound == "above" else theirs < ours
        return "same" if is_beyond else "different"
    if ours != theirs or (stated.bound in ("above", "below") and claimed.bound != stated.bound):
        return "different"
    return "same" if len(shared) == sum(part is not None for part in claimed.date) else "unrelated"


def _follows(claimed: Value, stated: Value, amount: float, *, converted: bool) -> bool:
    """Whether the claim holds, given `amount`: the stated number in the claim's unit."""
    rising, falling = ("above", "at least"), ("below", "at most")
    if (claimed.bound in rising and stated.bound in falling) or (claimed.bound in falling and stated.bound in rising):
        return False
    if math.isclose(claimed.amount, amount, rel_tol=1e-9):
        return True
    slack = _PAST_FIGURE if stated.bound in ("exact", "about") else _PAST_BOUND
    if claimed.bound in rising:
        return claimed.amount < amount <= slack * claimed.amount
    if claimed.bound in falling:
        return claimed.amount / slack <= amount < claimed.amount
    gap, size = abs(claimed.amount - amount), abs(amount)
    if claimed.bound == "about":
        return gap <= _ABOUT * size
    is_rounded = gap <= claimed.step / 2
    if converted:
        return gap <= _CONVERTED * size or (is_rounded and gap <= _ABOUT * size)
    return is_rounded and gap <= _ROUNDED * size
