"""Statements as one text for the verifier."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cok_agent.language.words import AUXILIARIES, NEGATIONS
from cok_agent.verification.candidates import Candidate

_TIMESTAMP = re.compile(r"(\d{4}-\d\d-\d\d)T(\d\d:\d\d)")  # The verifier reads a date only if it stands apart.
_LONGEST_STATEMENT = 1000  # Characters.
_RUNS_ON = AUXILIARIES | NEGATIONS | {"to"}  # "You must not:" is a part of each item below it.


def write_premise(candidates: Sequence[Candidate]) -> str:
    """Gaps and changes of source are shown, so that no pronoun is taken for the last name before it."""
    # A heading or lead-in is said once, as the context of what follows it.
    repeated = {one for one, after in pairwise(candidates) if one.statement.text.rstrip(":") in after.statement.context}
    shown = [candidate for candidate in candidates if candidate not in repeated]
    premise = ""
    for earlier, candidate in zip([None, *shown], shown, strict=False):
        text = candidate.statement.text[:_LONGEST_STATEMENT]
        if earlier and _field(earlier) and _field(earlier) == _field(candidate):  # Its values are one list, not rivals.
            premise = f"{premise.removesuffix('.')}, {text.partition(': ')[2]}"
        else:
            premise += f" {_joint(earlier, candidate)} {text}"
    return " ".join(_TIMESTAMP.sub(r"\1 at \2", premise).split()).removeprefix("| ")


def _field(candidate: Candidate) -> tuple[int, str, str] | None:
    """The source, record and name of a field."""
    name, colon, _ = candidate.statement.text.partition(": ")
    is_field = candidate.statement.kind == "field" and colon
    return (candidate.place[0], candidate.statement.context, name) if is_field else None


def _joint(earlier: Candidate | None, candidate: Candidate) -> str:
    """What goes before a statement: a bar and whatever is new in its context, or a sign of a gap."""
    statement, context = candidate.statement, candidate.statement.context
    if statement.kind == "sentence" and context.rpartition(" ")[2] in _RUNS_ON:
        return f"| {context}"
    if earlier and earlier.place[0] == candidate.place[0]:
        if earlier.statement.context == context:
            return "…" if candidate.place[1] > earlier.place[1] + 1 and statement.kind != "field" else ""
        if not candidate.is_fact:  # A graph's record is a name, not a path of headings.
            context = context.removeprefix(earlier.statement.context.partition(", ")[0] + ", ")
    return "|" if statement.text.startswith(context) else f"| {context}:"
