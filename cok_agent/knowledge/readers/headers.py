"""Which columns of a table, or keys of a record, hold the subject, the relation and the object."""

import re
from collections.abc import Sequence
from functools import lru_cache

# Best first: beside `head`, a `source` is where the fact came from.
_NAMES = (
    "subject subj sub head s h entity1 entitya node1 from src source start entity item name",
    "relation predicate relationship rel pred property attribute r p verb edge label type",
    "object obj tail o t entity2 entityb node2 to dst target destination end value",
)
# Also best first: beside `subjectLabel`, a `subject` is an identifier.
_ENTITY_ENDINGS = ("label", "name", "text", "", "entity", "node", "id", "uri", "iri")
_ENDINGS = (_ENTITY_ENDINGS, ("label", "name", "text", "", "type", "id", "uri", "iri"), _ENTITY_ENDINGS)
_HEADINGS = [
    [name + ending for name in names.split() for ending in (endings if len(name) > 2 else [""])]
    for names, endings in zip(_NAMES, _ENDINGS, strict=True)
]
# A row of data, such as (Sword, type, item), may well hold two of the other names.
_TELLING = re.compile("subj|head|source|relation|predicate|obj|tail|target", re.I)
_BOOKKEEPING = re.compile(
    r"\d*|(?:row|edge|triple|fact)?(?:id|index|no|key)|unnamed\d*|source|provenance|origin|file|ur[il]|link|reference|"
    r"weight|score|confidence|type|(?:created|updated|modified)(?:at|by|on)?|timestamp|"
    r"(?:subj(?:ect)?|head|source|item|rel(?:ation)?|pred(?:icate)?|property|obj(?:ect)?|tail|target|value)"
    r"(?:type|id|ur[il]|iri|)"
)


def is_bookkeeping(heading: str) -> bool:
    """Whether a column beside a triple is about the row, and does not qualify the fact."""
    return bool(_BOOKKEEPING.fullmatch(re.sub(r"[\W_]", "", heading.lower())))


@lru_cache(16)  # Each line of JSON Lines has the same keys.
def find_columns(cells: tuple[str, ...]) -> list[int] | None:
    """The three columns, if the cells name them all."""
    found = [column for column in _named(cells) if column is not None]
    return found if len(found) == 3 else None


def guess_columns(cells: Sequence[str]) -> list[int] | None:
    """The columns of a first row of three cells that names two of them, which leaves no doubt about the third."""
    named = _named([cell if _TELLING.match(cell) else "" for cell in cells])
    if len(cells) != 3 or named.count(None) != 1:
        return None
    [other] = {0, 1, 2}.difference(named)
    return [other if column is None else column for column in named]


def _named(cells: Sequence[str]) -> list[int | None]:
    places = {re.sub(r"[\W_]", "", cell.lower()): at for at, cell in reversed(list(enumerate(cells)))}
    return [next((places[heading] for heading in headings if heading in places), None) for headings in _HEADINGS]
