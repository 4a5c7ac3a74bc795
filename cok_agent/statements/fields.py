"""The wording of a cell or a field: "label: value."."""

import re

from cok_agent.language.durations import spell_duration
from cok_agent.language.polarity import TICKED, UNTICKED, is_flag_letter, read_flag, say_flag
from cok_agent.statements.measures import NO_MEASURE, Measure, with_measure

_BOX = re.compile(f"([{TICKED}{UNTICKED}])\ufe0f?")
_NAME_WORDS = 4
LONG_VALUE = 200
"""Characters. A longer value is read as prose."""


def say_value(value: str, measure: Measure = NO_MEASURE, *, letters: bool = False) -> str:
    """With `letters`, a lone Y or N is a yes or a no."""
    if letters and is_flag_letter(value):
        return f"{say_flag(bool(read_flag(value, letters=True)))} ({value})"
    if duration := spell_duration(value):
        return f"{duration} ({value})"
    flag = read_flag(value)
    if flag is not None and value.lower() != say_flag(flag):  # A written yes or no stays as it is.
        return say_flag(flag)
    return "unknown" if value.lower() == "null" else with_measure(say_boxes(value), measure)


def say_boxes(text: str) -> str:
    """Options in a row, as in "☒ Tea ☐ Coffee", each with its yes or no."""
    if "[ ]" in text or "( )" in text:
        text = re.sub(r"[\[(]([ xX])[\])](?= \w)", lambda box: "☐" if box[1] == " " else "☒", text)
    if text.isascii() or not _BOX.search(text):
        return text
    lead, *parts = _BOX.split(text)
    boxes, labels = parts[::2], parts[1::2]
    is_trailing = not labels[-1].strip(" .")
    if len(boxes) == 1 and not is_trailing and lead.strip()[-1:] not in ("", ":"):  # The sentence speaks of the sign.
        return text
    if is_trailing:  # The boxes follow their labels.
        lead, colon, first = lead.rpartition(": ")
        if not first.strip() and len(boxes) == 1:
            return lead + colon + say_flag(boxes[0] in TICKED)
        lead, labels = lead + colon, [first, *labels]
    options = (f"{label.strip(' ,;.')}: {say_flag(box in TICKED)}" for box, label in zip(boxes, labels, strict=False))
    return lead + "; ".join(options)


def say_field(label: str, value: str) -> str:
    said = f"{label}: {value}" if label else value
    return said if said.endswith((".", "!", "?", "。")) else f"{said}."


def is_code(value: str) -> bool:
    """Such as "K-102". People speak of its record by a name in another field, which must then stay with each value."""
    return bool(re.fullmatch(r"[\w#/.-]*\d[\w/.-]*", value))


def is_proper_name(value: str) -> bool:
    return value[:1].isupper() and len(value.split()) <= _NAME_WORDS and not is_code(value) and read_flag(value) is None


def count_to_tell_apart(keys: list[list[str]]) -> int | None:
    """How many of their first values it takes to tell rows apart, if three are enough."""
    return next((count for count in (1, 2, 3) if len({tuple(key[:count]) for key in keys}) == len(keys)), None)
