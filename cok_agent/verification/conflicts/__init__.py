"""Ways in which a claim can share its evidence's words and still depart from it."""

from cok_agent.verification.alignment import Alignment
from cok_agent.verification.conflicts import names, records, roles, values, wording
from cok_agent.verification.conflicts.conflict import Conflict, Kind

__all__ = ["Conflict", "Kind", "find_conflicts"]

_FINDERS = (
    values.misplaced,
    names.missing,
    names.missing_code,
    names.unconnected,
    names.other_subject,
    roles.swapped,
    wording.negation,
    wording.dropped_hedge,
    wording.opposites,
    wording.small_changes,
    wording.additions,
    records.fields,
    records.timetable,
)


def find_conflicts(alignment: Alignment) -> list[Conflict]:
    finders = (names.other_subject,) if alignment.is_verbatim else _FINDERS
    return [conflict for find in finders for conflict in find(alignment)]
