"""A spreadsheet's values as their number formats show them."""

import operator
import re
from datetime import datetime, time, timedelta

from cok_agent.language.values import MONTHS
from cok_agent.statements.markup import one_line

_SECTION = re.compile(r'(?:"[^"]*"|\\.|[^;])+')
_CONDITION = re.compile(r"\[([<>]=?|=|<>)(-?\d+\.?\d*)\]")
_TESTS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne}
_MONTH_NAMES = {number: name.title() for name, number in MONTHS.items()}
_UNPRINTED = re.compile(r"\[[^\]]*\]|[_*].|\\")  # Colours and conditions, padding, and the mark of a literal.


def show(value: object, form: str) -> str:
    """A value with what its format adds: a currency, a unit, a scale or leading zeros. It is not rounded."""
    if isinstance(value, datetime):
        return _date(value, form)
    if isinstance(value, time):
        return value.isoformat("seconds" if value.second else "minutes")
    if isinstance(value, timedelta):
        return _duration(value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return one_line(str(value))
    return _number(value, form)


def _date(value: datetime, form: str) -> str:
    """Without a day or a year that the format hides, since the program made it up when "Mar 2024" was typed."""
    parts = set(re.sub(r'"[^"]*"|\[[^\]]*\]|\\.|AM/PM', "", form).lower()) & set("ymdh")
    if parts in ({"y", "m"}, {"y"}, {"m"}, {"d", "m"}):
        shown = {"d": str(value.day), "m": _MONTH_NAMES[value.month], "y": str(value.year)}
        return " ".join(shown[part] for part in "dmy" if part in parts)
    return value.date().isoformat() if value.time() == time() else f"{value.date()} {show(value.time(), form)}"


def _duration(value: timedelta) -> str:
    minutes, seconds = divmod(round(abs(value.total_seconds())), 60)
    sign = "-" if value.days < 0 else ""
    clock = f"{sign}{minutes // 60}:{minutes % 60:02}"
    if seconds:
        return f"{clock}:{seconds:02}"
    if minutes % 3:  # As a decimal, the hours would never end.
        return f"{clock} hours"
    return f"{clock} ({value.total_seconds() / 3600:g} hours)"


def _section(value: float, form: str) -> tuple[str, bool]:
    """The part of a format that holds for a number, and whether its words stand for the minus, as "DR" does."""
    sections = [section for section in _SECTION.findall(form) if "@" not in section] or [""]
    if _CONDITION.search(form):
        tests = ((section, _CONDITION.search(section)) for section in sections)
        return next((one for one, test in tests if not test or _TESTS[test[1]](value, float(test[2]))), ""), False
    if value >= 0 or len(sections) == 1:
        return sections[0], False
    positive, negative = (set(re.findall(r"[^\W\d_]+", _UNPRINTED.sub("", one))) for one in sections[:2])
    return (sections[1], True) if negative - positive else (sections[0], False)


def _number(value: float, form: str) -> str:
    form, says_sign = _section(value, form)
    form = re.sub(r"\[\$([^\]-]*)[^\]]*\]", r'"\1"', form)
    form = _UNPRINTED.sub("", form)
    parts = re.fullmatch(r'((?:"[^"]*"|[^"#0?])*+)([#0?][#0?,.]*+)([^#0?]*+)', form)
    before, digits, after = parts.groups() if parts else ("", "", "")
    is_percent = "%" in re.sub('"[^"]*"', "", after)
    places = digits.rstrip(",")  # Each comma after them divides by a thousand.
    number = abs(value) * (100 if is_percent else 1) / 1000 ** (len(digits) - len(places))
    shown = f"{number:,.15g}" if "," in places else f"{number:.15g}"
    if set(digits) == {"0"}:
        shown = shown.zfill(len(digits))
    before, after = (re.sub(r"([A-Za-z]+)", r" \1 ", part.replace('"', "")) for part in (before, after))
    sign = "-" if value < 0 and not (says_sign and parts) else ""
    return one_line(f"{sign}{before}{shown}{after}")
