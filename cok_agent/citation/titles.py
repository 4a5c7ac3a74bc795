"""Names with small words inside, such as "Orchard in Frost", which only their use shows to be one name."""

import re
from collections.abc import Iterator

from cok_agent.language.prose import Range
from cok_agent.verification.evidence import Evidence

_TITLE = r"[A-Z][\w'’-]*(?: [\w'’&-]+){1,7}"
_QUOTED = re.compile(rf'["“]({_TITLE})[,.]?["”]')


def find_titles(evidence: Evidence) -> list[Range]:
    """Where the claim quotes a few words, or has the whole of a record's name or of a field's value."""
    statement = evidence.claim.statement
    named = (re.finditer(rf"(?i)\b{re.escape(label)}\b", statement) for label in _labels(evidence))
    return [*(one.span(1) for one in _QUOTED.finditer(statement)), *(one.span() for found in named for one in found)]


def _labels(evidence: Evidence) -> Iterator[str]:
    for field in (one.statement for one in evidence.chosen if one.statement.kind == "field"):
        for part in re.split(r"[:,;] | \(", f"{field.context}: {field.text.removesuffix('.')}"):
            if re.fullmatch(_TITLE, part) and not part.split()[-1].islower():
                yield part
