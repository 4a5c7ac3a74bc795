"""A table as one statement for each cell."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from cok_agent.language.polarity import are_flags
from cok_agent.language.sentences import cut_long, split_sentences
from cok_agent.language.tables import find_sections
from cok_agent.statements.fields import LONG_VALUE, count_to_tell_apart, is_code, is_proper_name, say_field, say_value
from cok_agent.statements.grids import Cell, is_amount, may_hold_pairs
from cok_agent.statements.measures import Measure, find_note, is_count, is_number, is_scaled, split_header, split_key
from cok_agent.statements.statement import MAX_WORDS, Statement, join_context, shorten

_LONG_ROW = 400  # Characters. In a longer row, a cell quotes only itself.
_FEW_PAIRS = 8
_KEY_COLUMNS = 6  # A row's key is sought among so many.
# In words. Past these they are cut.
_LONGEST_HEADER, _LONGEST_NAME, _LONGEST_SECTION = 30, 20, 8
_LONGEST_KEY_LABEL, _LONGEST_KEY_VALUE = 4, 12
# Such a header does not say what its values are, so the row's name has to.
_NAMES_NOTHING = re.compile(
    r"(?i)|values?|amount|details?|(?:\w+ ){0,4}(?:FY ?)?(?:19|20)\d\d(?:[-/–]\d+)?|[QH][1-4]|FY ?\d\d"
)
_NAMES_ROW = re.compile(r"(?i)(?:.* )?(?:name|title)")


def read_table(header: list[str], rows: list[list[Cell]], about: str, note: Measure) -> Iterator[Statement]:
    """`about` is the table's title or heading, and `note` the scale that the text above it gives."""
    rows = [row for row in rows if any(cell.text for cell in row)]
    header = [*header, *[""] * (max(map(len, rows), default=0) - len(header))]
    columns = [split_key(shorten(name, _LONGEST_HEADER)) for name in header]
    if header and any(corner := find_note(header[0])):
        note = corner
    sections = _sections(header, rows)
    pairs = [_labelled(row, rows[0]) if any(header) else _with_colons(row) for row in rows]
    records = [number for number, row in enumerate(rows) if not pairs[number] and not _is_bare(header, row)]
    labels = [label for label, _ in columns]
    keys = dict(
        zip(records, _row_keys(labels, [rows[n] for n in records], [sections[n] for n in records]), strict=True)
    )
    uses = Counter(rows[number][0].text for number in records)
    cells = list(zip_longest(*([cell.text for cell in rows[number]] for number in records), fillvalue=""))
    lettered = {index for index, column in enumerate(cells) if index and are_flags(labels[index], column)}
    for number, row in enumerate(rows):
        for pair in pairs[number]:
            yield from read_table([], [pair], about, note)
        if _is_bare(header, row):
            note = find_note(row[0].text).within(note)
            yield Statement(row[0].start, row[0].end, row[0].text, about, "field")
        if number not in keys:
            continue
        context = join_context(about, keys[number])
        filled = [cell for cell in row if cell.text]
        whole = Cell("", min(cell.start for cell in filled), max(cell.end for cell in filled))
        is_ambiguous = any(header) and uses[row[0].text] > 1
        section = sections[number] if is_ambiguous else ""
        for cell, said in _say_cells(header, columns, row, section, note, lettered):
            quoted = cell if whole.end - whole.start > _LONG_ROW else whole
            yield Statement(quoted.start, quoted.end, said, context, "field")


def _say_cells(
    header: list[str],
    columns: list[tuple[str, Measure]],
    row: list[Cell],
    section: str,
    note: Measure,
    lettered: set[int],
) -> Iterator[tuple[Cell, str]]:
    """Each cell of a row with its wording, which comes in pieces if it is long. `section` qualifies the row's name."""
    name, row_measure = split_header(shorten(row[0].text, _LONGEST_NAME))
    if section and not is_number(name):
        name = f"{section} {name}".strip()
    if not any(row_measure):
        row_measure = _unit_column(columns, row)
    for index, (cell, (label, column_measure)) in enumerate(zip(row, columns, strict=False)):
        labels_next = index == 0 and not label and len(row) > 1 and row[1].text
        if not cell.text or labels_next:
            continue
        measure = column_measure
        if index > 0:
            if is_amount(cell.text):
                measure = measure.within(row_measure)
            if _note_applies(note, header[index], row[0].text):
                measure = measure.within(note)
            if _NAMES_NOTHING.fullmatch(label) and not is_number(name):
                label = f"{name.rstrip(':')} {label}".strip()
        if any(column_measure) and not is_number(cell.text):  # Words take no unit, so it stays in the label.
            label = header[index]
        for value in _pieces(say_value(cell.text, measure, letters=index in lettered and are_flags(label, ()))):
            yield cell, say_field(label, value)


def _note_applies(note: Measure, column: str, row: str) -> bool:
    is_no_money = note.currency and (is_count(column) or is_count(row))
    return is_scaled(f"{column} {row}") and not is_no_money


def _is_bare(header: list[str], row: list[Cell]) -> bool:
    return (len(row) > 2 or not any(header)) and not any(cell.text for cell in row[1:])


def _sections(header: list[str], rows: list[list[Cell]]) -> list[str]:
    """What each row stands under, besides the header."""
    texts = [[cell.text for cell in row] for row in rows]
    if len(header) == 2 and not any(header):
        if 1 < len(rows) <= _FEW_PAIRS and all(len(row) == 2 and row[1] for row in texts):
            # The first pair may be a header or may name the record, and is true beside the others either way.
            first = "" if re.search(r"[\d:]", "".join(texts[0])) else shorten(": ".join(texts[0]), _LONGEST_SECTION)
            return [""] + [first] * (len(rows) - 1)
        texts = [[*row, ""] for row in texts]
    return [
        "" if index is None else shorten(texts[index][0].rstrip(":"), _LONGEST_SECTION)
        for index in find_sections(texts)
    ]


def _with_colons(row: list[Cell]) -> list[list[Cell]]:
    """The labels and values of a form that has several to a row."""
    if not may_hold_pairs(row) or not all(cell.text.endswith(":") for cell in row[::2] if cell.text):
        return []
    pairs = [row[index : index + 2] for index in range(0, len(row), 2)]
    return pairs if any(cell.text for cell in row[::2]) and any(cell.text for cell in row[1:]) else []


def _labelled(row: list[Cell], first: list[Cell]) -> list[list[Cell]]:
    """A label that stands in a column of figures beside its amount, as an invoice's total does."""
    filled = [index for index, cell in enumerate(row) if cell.text]
    if len(filled) != 2 or not 0 < filled[0] < len(first) or not is_amount(first[filled[0]].text):
        return []
    label, amount = (row[index] for index in filled)
    return [[label, amount]] if label.text[0].isalpha() and is_amount(amount.text) else []


def _unit_column(columns: list[tuple[str, Measure]], row: list[Cell]) -> Measure:
    """The unit that a column of units gives for its row."""
    named = (cell.text for (label, _), cell in zip(columns, row, strict=False) if label.lower() in ("unit", "units"))
    return split_header(f"({next(named, '')})")[1]


def _pieces(value: str) -> list[str]:
    if len(value) <= LONG_VALUE:
        return [value]
    return [value[start:end] for span in split_sentences(value) for start, end in cut_long(value, *span, MAX_WORDS)]


def _row_keys(labels: list[str], rows: list[list[Cell]], sections: list[str]) -> list[str]:
    """For each row, its section and the cells that tell it from the others, among them the first that is a name."""
    if not rows:
        return []
    named = [index for index, label in enumerate(labels) if _NAMES_ROW.fullmatch(label)][:2]
    worded = next((index for index, cell in enumerate(rows[0]) if re.search(r"[^\W\d]", cell.text)), 0)
    always = list(dict.fromkeys([0, *(named or [worded])]))
    if not named and is_code(rows[0][worded].text):
        always += [index for index, cell in enumerate(rows[0][:3]) if index > worded and is_proper_name(cell.text)][:1]
    order = [*always, *(index for index in range(min(len(labels), _KEY_COLUMNS)) if index not in always)]
    cells = []
    for section, row in zip(sections, rows, strict=True):
        first, *others = (_key_part(labels[index], row[index].text) for index in order if index < len(row))
        cells.append([", ".join(filter(None, [section, first])), *others])
    count = max(len(always), count_to_tell_apart(cells) or 2)
    keys = [", ".join(filter(None, row[:count])) for row in cells]
    uses = Counter(keys)
    return [key if uses[key] == 1 else f"{key}, row {number}" for number, key in enumerate(keys, 1)]


def _key_part(label: str, text: str) -> str:
    if not text:
        return ""
    return f"{shorten(label, _LONGEST_KEY_LABEL)} {shorten(text.rstrip(':'), _LONGEST_KEY_VALUE)}".strip()
