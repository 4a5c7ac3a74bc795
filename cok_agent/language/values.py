"""Numbers, quantities, versions, dates and times of day, as they are found in text."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Literal

from cok_agent.language.units import CURRENCY_CODES, UNITS, Unit, per, unit_named

Bound = Literal["exact", "about", "above", "below", "at least", "at most"]


@dataclass(frozen=True)
class Value:
    start: int
    end: int
    kind: Literal["number", "version", "date", "time"]
    amount: float = 0.0
    """A number as written, with its scale, or a time in minutes after midnight."""
    step: float = 1.0
    """The place of the last digit that counts: 100,000 for "2.5 million"."""
    unit: Unit | None = None
    bound: Bound = "exact"
    date: tuple[int | None, int | None, int | None] = (None, None, None)
    """Year, month and day, as far as they are given. A bare number that could be a year has the year too."""
    spelled: bool = False
    version: tuple[str, ...] = ()
    """The parts of a number that is, or may be, a version: 3.10 is not 3.1."""
    leading: "Value | None" = None
    """The first part of a quantity that is given in two units: "4 hours" in "4 hours 10 minutes"."""


def _numbered(words: str, first: int, step: int = 1) -> dict[str, int]:
    return {word: first + step * index for index, word in enumerate(words.split())}


def _any(names: Iterable[str]) -> str:
    return "|".join(re.escape(name).replace(r"\ ", r"[\s-]") for name in sorted(names, key=len, reverse=True))


MONTHS = _numbered("january february march april may june july august september october november december", 1)
_MONTH_FORMS = MONTHS | {name[:3]: month for name, month in MONTHS.items()} | {"sept": 9}
_ONES = _numbered("zero one two three four five six seven eight nine", 0)
_TEENS = _numbered("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen", 10)
_TENS = _numbered("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
_ORDINALS = _numbered(
    "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
    "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth",
    1,
)
_SMALL = _ONES | _TEENS | _TENS | _ORDINALS
_SCALES = {"dozen": 12, "hundred": 1e2, "thousand": 1e3, "lakh": 1e5, "million": 1e6, "crore": 1e7, "billion": 1e9}
_SCALES |= {"trillion": 1e12, "bn": 1e9, "mn": 1e6}
_NOON = 12 * 60
_SHORT_SCALES = {"k": 1e3, "m": 1e6, "b": 1e9}
_FRACTIONS = {"½": 1 / 2, "¼": 1 / 4, "¾": 3 / 4, "⅓": 1 / 3, "⅔": 2 / 3}
_FRACTION_STEP = 0.01  # A fraction is as precise as two decimals.
_BOUND_PHRASES: dict[Bound, str] = {
    "about": "about|around|approximately|approx\\.?|roughly|nearly|almost|circa|close to|estimated|~",
    "at most": "at most|up to|no more than|not more than|as many as|as much as|maximum of|≤",
    "at least": "at least|no less than|no fewer than|not less than|minimum of|≥",
    "above": "more than|greater than|higher than|longer than|older than|over|above|exceed(?:s|ed|ing)?|after|>",
    "below": "less than|fewer than|lower than|shorter than|younger than|under|below|before|<",
}
BOUND_WORDS = frozenset(re.findall(r"[a-z]{2,}", " ".join(_BOUND_PHRASES.values())))
_BOUNDS = {bound: re.compile(rf"(?<![a-z])(?:{words}) ?$", re.I) for bound, words in _BOUND_PHRASES.items()}

_MONTH = rf"(?=(?-i:[A-Z]))(?:{_any(_MONTH_FORMS)})\b"
_DAY = r"(?:3[01]|[12]\d|0?[1-9])(?!\d|[.,:]\d{1,3}\b)(?:st|nd|rd|th)?\b"
_SPELLED = rf"(?:(?:{_any(_TENS)})[ -](?:{_any(_ONES | _ORDINALS)})|{_any(_SMALL)})\b"
_SCALE = rf"(?:{_any(_SCALES)})\b"
_DIGITS = r"""
      \d{1,3}(?:(?:,\d\d){0,3}(?:,\d{3}){1,6}|(?:['’\u202f\u00a0\u2009]\d{3}){1,6})(?:\.\d{1,20}|,\d\d?)?(?!\d)
    | (?<![\d,.]\ )\d{1,3}(?:\ \d{3}){1,3}(?:[.,]\d\d?)?(?!\d|,\d|\ \d)
    | \d{1,3}(?:(?:\.\d{3}){2,6}(?:,\d\d?)?|\.\d{3},\d\d?)(?!\d)
    | (?<!\d,)\d{1,3},\d\d?(?!\d|,\d)
    | \d{1,30}(?:\.\d{1,20})? | (?<![\w.])\.\d{1,20}
"""
_VALUE = re.compile(
    rf"""(?:(?<![a-z\d])|(?<=-\d\dT))(?:
      (?P<iso>\d{{4}}[-/](?:1[0-2]|0?[1-9])[-/]{_DAY}|\d{{4}}-\d\d-\d\d(?=T))
    | (?P<numeric>\d\d?(?P<separator>[./-])\d\d?(?P=separator)\d{{4}}\b)
    | (?P<named>(?:{_DAY}\ (?:of\ )?{_MONTH}|{_MONTH}\.?\ (?:the\ )?{_DAY})(?:\ ?,?\ ?\d{{4}}\b)?
               |{_MONTH},?\ (?:of\ )?\d{{4}}\b)
    | (?P<hour>2[0-4]|[01]?\d)
      (?:(?:[:.](?P<minute>[0-5]?\d))?\ ?(?P<half>[ap])(?:\.m\b\.?|m\b)|:(?P<minute24>[0-5]?\d)(?::\d\d)?(?!\d))
    | (?P<noon>noon|midnight)\b
    | (?P<times>twice\b|thrice\b|once(?=\ (?:a\ (?:day|week|month|year)|per|every|daily|weekly)\b))
    | (?!\d{{1,3}}(?:\.\d{{3}})+\b(?!\.\d))(?P<version>v?\d{{1,9}}(?:\.\d{{1,9}}){{2,5}}|v\d{{1,9}}(?:\.\d{{1,9}})?)\b
    | (?P<sign>(?<![\w%°)])(?<![\d%]\ )[-−–](?=[\d$€£])|minus\ |negative\ )?
      (?:(?P<currency>(?:US|CA?|AU?)?\$|[€£¥₹]|(?-i:{_any(CURRENCY_CODES)}))\ ?(?P<owed>\((?=[\d.,]+\))|-)?)?
      (?: (?P<digits>{_DIGITS})(?(owed)\)?)
          (?:(?<!\.\d)/(?P<divisor>[2-8]|16|32)\b|\ ?(?P<fraction>[½¼¾⅓⅔])|\ (?P<mixed>[1-7]/[2-8])\b)?
          (?:(?P<ordinal>st|nd|rd|th|(?<=\d0)['’]?s)\b|(?P<short>[kmb])\b(?![/²³]))?
        | (?P<lone>[½¼¾⅓⅔])
        | (?P<words>(?:{_SPELLED}|a(?=\ {_SCALE})|an(?=\ hour\ and\ (?!a\b)))
                    (?:\ {_SCALE}(?:\ (?:and\ )?{_SPELLED})?){{0,4}}) )
      (?:[\ \u00a0-]?(?P<scale>{_SCALE}))?(?P<plus>\+)?
    )""",
    re.I | re.X,
)
_UNIT_WORD = re.compile(r"[ \u00a0\u202f-]?(°[CF]\b|[%°℃℉]|[$€£¥₹](?!\d)|[^\W\d_]+[23]?(?![^\W_]))")
_LONGEST_UNIT = 3  # Words.
_PER = re.compile(r" ?/ ?| per | an? ")
_OPEN_END = re.compile(r" or (?:(?P<more>more)|less|fewer)\b(?! than)")
_ITEM_NUMBER = re.compile(r"\d\d?[.)] ")
_POSITION = Unit("position")  # An item's number bears out "step 2", but not "2 weeks".
_BETWEEN_UNITS = re.compile(r",? | and ")
_FINEST_SUBUNIT = 60  # Of a larger unit. "2 kg and 500 g" are more likely two amounts.
_RANGE = re.compile(r" ?(?:[-–—]|to|and|or) ?")
_BEFORE_VERSION = re.compile(r"(?:[A-Z]\w*|version|release|section|clause|[=<>]=) ?$")
# Brackets mean a loss only where they hold the whole figure: "return: (7.4%)", but not "40 patients (7.4%)".
_BEFORE_LOSS = re.compile(r"(?::|\||\b(?:was|were|is|of|at)) \($")


def find_values(text: str) -> list[Value]:
    """The text's values, in order."""
    values: list[Value] = []
    while match := _VALUE.search(text, values[-1].end if values else 0):
        value = _read(match)
        if values and (whole := _in_two_units(values[-1], value, text)):
            values[-1] = whole
        else:
            values.append(value)
    for index in range(len(values) - 1):
        low, high = values[index : index + 2]
        if _RANGE.fullmatch(text, low.end, high.start) and not low.spelled:
            values[index : index + 2] = _as_range(low, high, text)
    return values


def _read(match: re.Match[str]) -> Value:
    start, end = match.span()
    before = match.string[max(0, start - 20) : start]
    bound: Bound = next((bound for bound, words in _BOUNDS.items() if words.search(before)), "exact")
    if match["iso"] or match["numeric"] or match["named"]:
        return Value(start, end, "date", date=_date(match), bound=bound)
    if match["version"]:
        return Value(start, end, "version", version=tuple(match["version"].lstrip("vV").split(".")))
    if match["times"]:
        times = ("once", "twice", "thrice").index(match["times"].lower()) + 1
        return Value(start, end, "number", times, unit=UNITS["times"], bound=bound, spelled=True)
    if match["noon"]:
        return Value(start, end, "time", _NOON if match["noon"].lower() == "noon" else 0, spelled=True)
    if match["hour"]:
        return Value(start, end, "time", _minutes_after_midnight(match), bound=bound)
    return _number(match, before, "at least" if match["plus"] else bound)


def _in_two_units(large: Value, small: Value, text: str) -> Value | None:
    """The sum, if the second only adds to the first: "1 hour and 5 minutes", "5 ft 11 in"."""
    if not (large.unit and small.unit and _BETWEEN_UNITS.fullmatch(text, large.end, small.start)):
        return None
    ratio = large.unit.factor / small.unit.factor
    is_measure = large.unit.dimension == small.unit.dimension and large.unit.dimension in ("duration", "length", "mass")
    if not (is_measure and large.amount % 1 == 0 and 0 < small.amount < ratio <= _FINEST_SUBUNIT):
        return None
    bound = small.bound if large.bound == "exact" else large.bound
    return replace(small, start=large.start, amount=large.amount * ratio + small.amount, bound=bound, leading=large)


def _minutes_after_midnight(match: re.Match[str]) -> int:
    hour = int(match["hour"]) % (12 if match["half"] else 24)
    minutes = 60 * hour + int(match["minute"] or match["minute24"] or 0)
    return minutes + _NOON if match["half"] in ("p", "P") else minutes


def _number(match: re.Match[str], before: str, bound: Bound) -> Value:
    amount, step = _amount(match)
    scale = _SCALES.get((match["scale"] or "").lower(), 1)
    unit, end = None, match.end()
    if match["currency"]:
        unit = unit_named(match["currency"].upper())
    elif match["short"] == "m":  # Metres, unless it counts money.
        unit = UNITS["m"]
    elif _ITEM_NUMBER.match(match.string) and match.start() == 0:
        unit = _POSITION
    elif not match["ordinal"] and match["words"] not in _ORDINALS:
        unit, end = _unit_at(match.string, end, match.endpos)
    if match["short"] and unit != UNITS["m"]:
        scale = _SHORT_SCALES[match["short"].lower()]
    is_bracketed = _BEFORE_LOSS.search(before) and match.string.startswith(")", end)
    is_bare = unit is None and match[0] == match["digits"]
    is_year = unit is None and re.fullmatch(r"[12]\d{3}(?:['’]?s)?", match[0])
    is_negative = match["sign"] or match["owed"] or (is_bracketed and not is_year)
    if open_end := _OPEN_END.match(match.string, end):
        bound = "at least" if open_end["more"] else "at most"
    return Value(
        match.start(),
        end,
        "number",
        amount * scale * (-1 if is_negative else 1),
        step * scale,
        unit,
        bound,
        (int(amount) if is_year else None, None, None),
        spelled=bool(match["words"]),
        version=tuple(match[0].split(".")) if is_bare and _BEFORE_VERSION.search(before) else (),
    )


def _unit_at(text: str, start: int, stop: int) -> tuple[Unit | None, int]:
    """The unit that is written at `start`, if any, and where it ends."""
    unit, end = _simple_unit_at(text, start, stop)
    if unit and (joint := _PER.match(text, end, stop)):
        divisor, rate_end = _simple_unit_at(text, joint.end(), stop)
        if divisor and (rate := per(unit, divisor)):
            return rate, rate_end
    return unit, end


def _simple_unit_at(text: str, start: int, stop: int) -> tuple[Unit | None, int]:
    """The longest name wins: "pounds sterling" over "pounds"."""
    found: tuple[Unit | None, int] = None, start
    words: list[str] = []
    position = start
    while len(words) < _LONGEST_UNIT and (word := _UNIT_WORD.match(text, position, stop)):
        words.append(word[1])
        position = word.end()
        if unit := unit_named(" ".join(words)):
            found = unit, position
    return found


def _date(match: re.Match[str]) -> tuple[int | None, int | None, int | None]:
    numbers = [int(digits) for digits in re.findall(r"\d+", match[0])]
    if match["iso"]:
        return numbers[0], numbers[1], numbers[2]
    if match["numeric"]:
        first, second, year = numbers
        month_first = second > 12 or (first <= 12 and match["separator"] == "/")
        return (year, first, second) if month_first else (year, second, first)
    month = next((_MONTH_FORMS[word] for word in re.findall(r"[a-z]+", match[0].lower()) if word in _MONTH_FORMS), None)
    return next((n for n in numbers if n > 31), None), month, next((n for n in numbers if n <= 31), None)


def _amount(match: re.Match[str]) -> tuple[float, float]:
    """The number before its scale, and its step."""
    if match["lone"]:
        return _FRACTIONS[match["lone"]], _FRACTION_STEP
    if match["words"]:
        return _spelled_amount(match["words"])
    digits = _plain_digits(match["digits"])
    if match["divisor"]:
        return float(digits) / int(match["divisor"]), _FRACTION_STEP
    if match["fraction"] or match["mixed"]:
        part = _FRACTIONS.get(match["fraction"]) or int(match["mixed"][0]) / int(match["mixed"][2])
        return float(digits) + part, _FRACTION_STEP
    is_decade = len(digits) == 4 and digits.endswith("0") and match[0].endswith("s")
    return float(digits), 10 if is_decade else 10.0 ** -len(digits.partition(".")[2])


def _spelled_amount(words: str) -> tuple[float, float]:
    total, group, step = 0.0, 0.0, 1.0
    for word in re.findall(r"\w+", words.lower()):
        step = _SCALES.get(word, 1)
        if step >= _SCALES["thousand"]:
            total, group = total + (group or 1) * step, 0
        elif step > 1:
            group = (group or 1) * step
        else:
            group += 1 if word == "an" else _SMALL.get(word, 0)
    return total + group, step


def _plain_digits(written: str) -> str:
    """A number in any country's grouping, as Python reads it."""
    has_decimal_comma = re.search(r",\d\d?$", written)
    if has_decimal_comma or written.count(".") > 1:
        written = re.sub(r",(?=\d\d?$)", ".", written.replace(".", ""))
    return re.sub(r"[^\d.]", "", written)


def _as_range(low: Value, high: Value, text: str) -> tuple[Value, Value]:
    """Share between the ends of a range what is written once: "3 to 5 million euros", "1998–99", "9-11 am"."""
    if low.kind != "number":
        is_later_day = high.kind == "number" and not high.unit and (low.date[2] or 31) < high.amount <= 31
        return low, replace(high, kind="date", date=(*low.date[:2], int(high.amount))) if is_later_day else high
    if (year := low.date[0]) is not None:
        if high.end - high.start == 2 and year % 100 < high.amount and text[low.end] in "-–":
            year += int(high.amount) - year % 100
            return low, replace(high, amount=year, date=(year, None, None))
        return low, high
    if high.kind == "date" and high.date[2] and low.unit is None and low.amount < high.date[2]:
        return replace(low, kind="date", date=(*high.date[:2], int(low.amount))), high
    if high.kind == "time" and low.unit is None and 1 <= low.amount <= 12:
        later = low.amount % 12 * 60 + _NOON
        return replace(low, kind="time", amount=later if later < high.amount else later - _NOON), high
    scale = _SCALES.get(next((word for word in text[high.start : high.end].split() if word in _SCALES), ""), 1)
    if low.amount * scale < high.amount:
        low = replace(low, amount=low.amount * scale, step=low.step * scale)
        return replace(low, unit=low.unit or high.unit), replace(high, unit=high.unit or low.unit)
    return low, high
