"""Reading evidence triples as models write them."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from cok_agent.report import Triple

_BULLET = re.compile(r"^\s*(?:[-*•+]\s+|\(?\d{1,3}[.)]\s*(?!\d)|\[\d{1,3}\]\s*)?")
_ARROW = re.compile(r"\||-{1,2}>|→| [—–] |\t")
_CLOSERS = {"(": ")", "[": "]", "<": ">", "{": "}"}
_TABLE_HEAD = {"subject", "head", "entity"}
_LONGEST_LINE = 4000


def read_triples(text: str, shown: Mapping[str, Triple]) -> Iterator[Triple]:
    """The triples in `text`. `shown` maps the prompt's facts by their text, which settles where commas go."""
    for line in text.splitlines():
        line = _BULLET.sub("", re.sub(r"\*\*|`", "", line[:_LONGEST_LINE]), count=1).strip("*_ ")
        for group in _groups(line):
            if triple := shown.get(f"({group})") or _split(group):
                yield triple


def _groups(line: str) -> list[str]:
    """The insides of the line's outer brackets, or the line itself if it has separators and no brackets around it."""
    opener = line[:1]
    if opener not in _CLOSERS:
        return [line] if _ARROW.search(line) or len(_commas(line)) == 3 else []
    groups, depth, start = [], 0, 0
    for position, character in enumerate(line):
        if character == opener:
            if not depth:
                start = position + 1
            depth += 1
        elif character == _CLOSERS[opener] and depth:
            depth -= 1
            if not depth:
                groups.append(line[start:position])
    # A stray bracket inside unbalances the line. One that is still open at the end was cut off.
    if not groups and line.rstrip(".,; ").endswith(_CLOSERS[opener]):
        return [line.rstrip(".,; ")[1:-1]]
    return groups


def _split(group: str) -> Triple | None:
    parts = _ARROW.split(group.strip("| "))
    if len(parts) != 3:
        parts = _commas(group)
    if len(parts) < 3 and group.count(";") == 2:
        parts = group.split(";")
    if len(parts) < 3:
        return None
    # Names and dates hold commas too. The relation is the first inner part that reads as plain words.
    inner = range(1, len(parts) - 1)
    at = next((i for i in inner if parts[i].strip(" \"'")[:1].islower() and not re.search(r"\d", parts[i])), 1)
    triple = Triple(*(_unquoted(",".join(some)) for some in (parts[:at], [parts[at]], parts[at + 1 :])))
    heading = triple.subject.lower() in _TABLE_HEAD and triple.relation.lower() in ("relation", "predicate")
    return None if heading or not all(re.search(r"\w", part) for part in triple) else triple


def _commas(text: str) -> list[str]:
    """Split at commas that stand outside brackets, quotes and numbers."""
    masked = re.sub(
        r"""\([^()]*\)|\[[^\[\]]*\]|"[^"]*"|“[^“”]*”|(?<!\w)'[^']*'(?!\w)|(?<=\d),(?=\d{3}\b)""",
        lambda found: "_" * len(found[0]),
        text,
    )
    cuts = [-1, *(found.start() for found in re.finditer("[,，]", masked)), len(text)]
    return [text[before + 1 : after] for before, after in pairwise(cuts)]


def _unquoted(part: str) -> str:
    part = re.sub(r"(?i)^(?:subject|relation|predicate|object): ", "", part.strip())
    quoted = re.fullmatch(r"""["“]([^"“”]*)["”]|'(.*)'""", part)
    return (quoted[1] or quoted[2] or "") if quoted else part
