"""Tables with one row for each thing and one column for each attribute, and telling them from triples."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cok_agent.errors import InputError
from cok_agent.knowledge.names import NAME_PARTS, name_key, spaced
from cok_agent.knowledge.readers.fields import period_of
from cok_agent.knowledge.readers.rows import LABEL, Row, SourceFile, note, scope
from cok_agent.language.words import PREPOSITIONS

NumberedRow = tuple[int, list[str]]
"""A row's line and its cells."""

_NUMBER = re.compile(r"\W{0,2}\d[\d\W]*")
_NAME = re.compile(r"(?:full |display )?name|label|title")
_DESCRIBING = re.compile(r"name|label|title|desc|summary|subject")
_CODE = re.compile(r"(?:\w+ )?(?:id|no|nr|number|code|key|sku)|#|")
_JOINED_WORDS = re.compile(r"[a-z]+[A-Z_]\w+|(?:Is|Has|Not)[A-Z]\w*|[A-Z]+_[A-Z_]+|P\d+|\S*[/:#][A-Za-z]\S*")
_SEPARATOR, _ANY_SEPARATOR = re.compile(r"[;|\n]"), re.compile(r"[;|\n]|, ")
_PLURAL = re.compile(r"[^sui]s$|\(s\)$")
_LONGEST_ITEM = 4  # Words.
_STAFF = re.compile(r"(?i)employee|staff|job")
_LEAVING = re.compile(r"(?i)(?:end|exit|leave|leaving|termination) date|left(?: on)?")
_OF_A_JOB = re.compile(r"(?i)job|title|role|position|dep|team|unit|manager|report|office|location|site|salary|pay")
_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?totals?:?|sum")
_BLANKS = ("", "-", "–", "—", "?", "n/a", "#n/a", "null", "nan")


def holds_things(header: list[str], rows: Sequence[list[str]], file: SourceFile) -> bool:
    """Whether a table that names no subject, relation and object is one of things. Otherwise it is triples."""
    columns = [
        [cells[at] for cells in rows if cells[at:] and cells[at] and cells != header] for at in range(len(header))
    ]
    is_repeated = any(cell in column for cell, column in zip(header, columns, strict=True))
    is_header = bool(rows) and not is_repeated and not any(map(_NUMBER.fullmatch, header[:2]))
    if len(header) == 3:
        return is_header and _are_attributes(header, columns, file)
    if len(header) < 3 and 2 * sum(len(cells) == 3 for cells in rows) > len(rows) + 1:
        return False  # Triples whose first row is short.
    if not is_header or len(header) < 2:
        raise InputError(
            f"{file.path} has neither three columns of triples nor a header: name each column in the first row."
        )
    return True


def _are_attributes(header: list[str], columns: list[list[str]], file: SourceFile) -> bool:
    """Whether three columns under what may be a header describe things, going mostly by the middle one."""
    if _mostly(map(_NUMBER.fullmatch, columns[1])):
        return True
    if header[0][:1].isupper() and header[1][:1].islower():  # Headings are written alike.
        return False
    if _mostly(map(_is_relation, columns[1])):
        if (
            header[1][:1].isupper()
            and not _is_relation(header[1])
            and _mostly(cell[0].islower() for cell in columns[1])
        ):
            raise InputError(
                f"{file.path} may hold triples or one thing a row, as column {header[1]!r} reads like relations: "
                "head the columns subject, relation and object, or move that column to the end."
            )
        return False
    key = name_key(spaced(header[0]))
    if _NAME.fullmatch(key) or _CODE.fullmatch(key) or header[1][:1].isupper():
        return True
    return header[0].islower() and any(column and all(cell[0].isupper() for cell in column) for column in columns[:2])


def read_things(
    header: list[str], preview: Sequence[list[str]], records: Iterable[NumberedRow], file: SourceFile
) -> Iterator[Row]:
    naming = _naming_columns(header, preview)
    attributes = [at for at, heading in enumerate(header) if heading and (at not in naming or len(naming) > 1)]
    file.readings.append(
        f"one thing a row, named by {' and '.join(header[at] for at in naming)}, "
        f"with {', '.join(header[at] for at in attributes)}"
    )
    seen, digest = set[int](), file.digest()
    is_staff = len(naming) > 1 or any(map(_STAFF.match, header))
    for line, cells in records:
        if len(cells) > len(header):
            file.reject(line, f"it has {len(cells)} cells, not {len(header)} (quote a cell that holds the delimiter)")
            continue
        if cells == header:
            continue
        cells += [""] * (len(header) - len(cells))
        if not (name := " ".join(cells[at] for at in naming).strip()):
            file.reject(line, f"it has no {header[naming[0]]}")
            continue
        subject = '"' + name
        # A namesake, or the same thing in another year: its cells belong together.
        if hash(name) in seen and len(attributes) > 1:
            subject = f"_:{digest}-{len(file.readings)}-{line}"
            yield note(subject, LABEL, name)
        seen.add(hash(name))
        fields = [(header[at], '"' + value) for at in attributes for value in _values(header[at], cells[at])]
        if _TOTAL.fullmatch(name) and all(_NUMBER.fullmatch(value[1:]) for _, value in fields):
            fields = [(f"total {heading}", value) for heading, value in fields]  # Or it would be the highest of all.
        for heading, value, period in _dated(fields, is_staff):
            if not file.properties or heading in file.properties:
                yield subject, '"' + heading, value, scope(period, ()), 1.0


def _values(heading: str, cell: str) -> list[str]:
    """A cell may list short values: "Oslo; Bergen". Commas part them only under a heading in the plural."""
    if cell.lower() in _BLANKS:
        return []
    separator = _ANY_SEPARATOR if _PLURAL.search(heading) else _SEPARATOR
    if not separator.search(cell):
        return [cell]
    values = [value for part in separator.split(cell) if (value := part.strip())]
    is_list = values and all(len(value.split()) <= _LONGEST_ITEM and value[0].isalpha() for value in values)
    return values if is_list and not cell.endswith(".") else [cell]


def _dated(fields: Sequence[tuple[str, str]], is_staff: bool) -> list[tuple[str, str, str]]:
    """Each field with the period in which it held.

    An end date may be the thing's own, as a project's is. But "valid to" dates the row, and a job ends on its end date.
    """
    period, _ = period_of([field for field in fields if field[0].lower().startswith(("valid", "effective"))])
    ends = [("end", value) for heading, value in fields if is_staff and _LEAVING.fullmatch(spaced(heading))]
    job = period or period_of(ends)[0]
    return [(heading, value, job if ends and _OF_A_JOB.search(heading) else period) for heading, value in fields]


def _naming_columns(header: list[str], rows: Sequence[list[str]]) -> list[int]:
    """A given and a family name; else a column called Name; else the first column of text that is no code."""
    keys = [name_key(spaced(heading)) for heading in header]
    parts = {NAME_PARTS[key]: at for at, key in enumerate(keys) if key in NAME_PARTS}
    if len(parts) == 2:
        return [parts[0], parts[1]]
    texts = [
        at
        for at, key in enumerate(keys)
        if not _CODE.fullmatch(key) and _mostly(not _NUMBER.fullmatch(cells[at]) for cells in rows if cells[at:])
    ]
    if named := [at for at in texts if keys[at] in ("name", "full name")]:
        return named[:1]
    has_codes = _CODE.fullmatch(keys[0]) and not _mostly(_NUMBER.fullmatch(cells[0]) for cells in rows if cells)
    if texts and has_codes and _is_unique(rows, 0):
        # A customer is no name for an order, but "A-1041" is.
        noun, heading = keys[0].rpartition(" ")[0], keys[texts[0]]
        is_of_another = noun and not (heading.startswith(noun) or _DESCRIBING.search(heading))
        if is_of_another or not _is_unique(rows, texts[0]):
            return [0]
    return texts[:1] or [0]


def _is_unique(rows: Sequence[list[str]], column: int) -> bool:
    cells = [cells[column] for cells in rows if cells[column:]]
    return len(set(cells)) == len(cells)


def _is_relation(cell: str) -> bool:
    words = cell.lower().split() or [""]
    is_phrase = len(words) > 1 and (words[-1] in PREPOSITIONS or words[0] in ("is", "has", "was"))
    return is_phrase or bool(_JOINED_WORDS.fullmatch(cell))


def _mostly(tests: Iterable[object]) -> bool:
    results = list(map(bool, tests))
    return 2 * sum(results) >= len(results) > 0
