"""The wording of a cell or a field: "label: value."."""

from cok_agent.statements.measures import NO_MEASURE, Measure, with_measure

TICKED = "☑☒✅✓✔🗹🗸"
UNTICKED = "☐□✗✘❌✕✖"
_PLAIN_VALUES = (
    dict.fromkeys([*TICKED, "√", "[x]", "true"], "yes")
    | dict.fromkeys([*UNTICKED, "×", "[ ]", "false"], "no")
    | {"null": "unknown"}
)
LONG_VALUE = 200
"""Characters. A longer value is read as prose."""


def say_value(value: str, measure: Measure = NO_MEASURE) -> str:
    return _PLAIN_VALUES.get(value.rstrip("\ufe0f").lower()) or with_measure(value, measure)


def say_field(label: str, value: str) -> str:
    said = f"{label}: {value}" if label else value
    return said if said.endswith((".", "!", "?", "。")) else f"{said}."


def count_to_tell_apart(keys: list[list[str]]) -> int | None:
    """How many of their first values it takes to tell rows apart, if three are enough."""
    return next((count for count in (1, 2, 3) if len({tuple(key[:count]) for key in keys}) == len(keys)), None)
