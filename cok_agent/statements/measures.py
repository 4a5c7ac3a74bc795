"""Units, scales and currencies that a header, key or note gives for the bare numbers under it."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from cok_agent.language.units import CURRENCY_CODES, UNITS
from cok_agent.language.words import STOP_WORDS, word_set

_SIGNS = {"dollar": "$", "euro": "€", "pound": "£", "yen": "¥", "rupee": "₹"}
# In lower case only these codes count, since many others are words: "all", "top" and "try".
_COMMON_CODES = word_set("usd eur gbp jpy inr chf cad aud nzd cny sek nok dkk pln czk brl mxn zar sgd hkd krw")
_CURRENCY = re.compile(
    rf"(?:\b[A-Z]{{1,2}})?[$€£¥₹]|\b(?:(?:u\.?s\.? )?(?P<name>{'|'.join(_SIGNS)})s?\b"
    rf"|(?:{'|'.join(sorted(_COMMON_CODES))})(?![a-z]{{2}})|(?-i:(?:{'|'.join(CURRENCY_CODES)})(?![A-Z]|[a-z]{{2}})))",
    re.I,
)
_SCALE = re.compile(
    r"\b(thousand|million|billion|trillion|lakh|crore)s?\b|(?<![\d,])['’]?(000)s?\b|\b(bn|mn|mln)\b", re.I
)
_SHORT_SCALES = {"000": "thousand", "k": "thousand", "bn": "billion", "b": "billion"}
_SHORT_SCALES |= dict.fromkeys(["m", "mm", "mn", "mln"], "million")
_UNCONVERTED_UNITS = word_set("in db rpm iu ppm px dpi")
_BRACKETED = re.compile(r"\s?[(\[]([^()\[\]]{1,60})[)\]]|(?:, | in )([^,()]{1,30})$| ([%$€£]|°[CF])$")
_NOTE = re.compile(
    r"(?:^|[(\[,]|\b(?:amounts|figures|values|numbers|dollars|are|stated|expressed|reported)\b) ?"
    r"(?:[$€£¥₹] |[A-Z]{3} )?in (?:[$€£¥₹] ?|[A-Z]{3} )?(?:thousand|million|billion)s?\b(?: of [\w. ]{3,20})?"
    r"|\((?:[$€£¥₹]|[A-Z]{3} ) ?(?:['’]?000s?|m|bn|(?:thousand|million|billion)s?)\)",
    re.I,
)
_NUMBER = re.compile(
    r"(?P<open>\()?(?P<sign>[-−+])?(?P<currency>[$€£¥₹])? ?(?P<inner>\()?"
    r"(?P<digits>\d[\d,.]*+(?: \d{3}(?:[,.]\d+)?)*+(?: ?[-–] ?\d[\d,.]*+)?)"
    r"(?P<power>[eE][-+]?\d\d?)?(?P<percent> ?%)?(?P<close>\))?"
)
_UNSCALED = re.compile(
    r"\bper\b|%|\b(?:percent|margin|ratio|rate|growth|eps|employees|headcount|number)\b|^(?:year|note)s?\b", re.I
)
_COUNT = re.compile(
    r"(?i)(?!.*\b(?:to|from|for|by|with|of|in|on)\b)(?:\S+ ){0,3}"
    r"(?:staff|personnel|workforce|ftes?|people|customers|users|members|subscribers|stores|sites|branches|offices|"
    r"units|shares|orders|count|quantity|qty|volume|hours|days)(?: sold| outstanding)?(?: \(.*\)| \d{4})?|(?:no\.|#) .*"
)
_BARE_AMOUNT = re.compile(
    r"(?<=[a-z:] )[$€£¥₹]?(?!(?:19|20)\d\d\b)\d++(?:[,.]\d++)*+(?=[.,;]?$|[.,;] | (?P<next>[a-z]+))"
)


class Measure(NamedTuple):
    currency: str = ""
    scale: str = ""
    unit: str = ""

    def within(self, wider: "Measure") -> "Measure":
        """This measure, completed by that of its row or table. A unit of its own is complete."""
        return self if self.unit else Measure(self.currency or wider.currency, self.scale or wider.scale, wider.unit)


NO_MEASURE = Measure()


def _is_unit(name: str) -> bool:
    name = name.lower().strip()
    return name in UNITS or name.removesuffix("s") in UNITS or name in _UNCONVERTED_UNITS


def _read_measure(words: str) -> tuple[Measure, str]:
    """The currency and scale in some words, and the words that remain."""
    currency = scale = ""
    if found := _CURRENCY.search(words):
        currency = _SIGNS.get((found["name"] or "").lower()) or found[0].upper()
        words = words.replace(found[0], " ", 1)
    if found := _SCALE.search(words) or (re.search(r"(?i)\b(k|m|mm|b)\b", words) if currency else None):
        name = found[found.lastindex or 0].lower()
        scale, words = _SHORT_SCALES.get(name, name), words.replace(found[0], " ", 1)
    return Measure(currency, scale), " ".join(word for word in words.split() if word.lower() not in ("in", "of"))


@lru_cache(maxsize=1024)
def split_header(header: str) -> tuple[str, Measure]:
    """ "Dose (mcg)" as "Dose" and micrograms."""
    for part in _BRACKETED.finditer(header[:300]):
        words = part[part.lastindex or 0]
        measure, rest = _read_measure(words)
        label = (header[: part.start()] + header[part.end() :]).strip()
        if any(measure) and (not rest or rest.startswith(("/", "per ")) or _is_unit(rest)):
            return label, measure._replace(unit=rest)
        unit = words.removeprefix("in ")
        if not any(measure) and _is_unit(re.split(r"/| per ", unit)[0]):
            return label, Measure(unit={"s": "seconds", "in": "inches"}.get(unit, unit))
    return header, NO_MEASURE


@lru_cache(maxsize=1024)
def split_key(key: str) -> tuple[str, Measure]:
    """ "latency_ms" as "latency" and milliseconds."""
    words = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z]|[A-Z]{2})|_", " ", key).split()
    if " " in key.strip() or len(words) < 2:
        return split_header(" ".join(words))
    *first, last = (word if word.isupper() and not key.isupper() else word.lower() for word in words)
    label, ending = " ".join(first).removesuffix(" in"), last.lower()
    if first[-1] != "per":
        if ending in _COMMON_CODES or ending in ("thousands", "millions", "billions"):
            label, wider = split_key("_".join(first))
            return label, _read_measure(last)[0].within(wider)
        if unit := _key_unit(label, ending):
            return label, Measure(unit=unit)
    return " ".join([*first, last]), NO_MEASURE


def _key_unit(label: str, ending: str) -> str:
    if ending in ("c", "f"):
        return f"°{ending.upper()}" if re.search("temp|feels|dew|high|low", label) else ""
    if ending == "min":  # More often a minimum.
        return "minutes" if re.search("time|duration|delay|wait|eta", label) else ""
    if ending in word_set("second minute hour day week month year yr decade century times cup a v w in bar"):
        return ""  # "start_year" is a date.
    if ending in ("kb", "mb", "gb", "tb"):
        return ending.upper()
    return {"s": "seconds", "pct": "%", "percent": "%", "millis": "ms"}.get(ending, ending if _is_unit(ending) else "")


def find_note(text: str) -> Measure:
    """The measure of a note such as "(in millions of dollars)"."""
    note = _NOTE.search(text)
    return _read_measure(text[max(0, note.start() - 12) : note.end()])[0] if note else NO_MEASURE


def is_scaled(label: str) -> bool:
    """Whether a table's note on scale reaches a row or column. It stops short of rates and counts."""
    return not _UNSCALED.search(label)


def is_count(label: str) -> bool:
    """Whether a row or column counts things, as "Staff" does and "Staff costs" does not."""
    return bool(_COUNT.fullmatch(label[:100]))


def is_number(value: str) -> bool:
    return bool(_NUMBER.fullmatch(value))


def with_measure(value: str, measure: Measure) -> str:
    """A bare number with its measure, and with a minus for an accountant's brackets. Other values stay as they are."""
    number = _NUMBER.fullmatch(value)
    if not number or bool(number["open"] or number["inner"]) != bool(number["close"]):
        return value
    if number["open"] and re.fullmatch(r"(?:19|20)\d\d", number["digits"]):
        return value
    digits = number["digits"]
    if number["power"] and re.fullmatch(r"\d+\.?\d*", digits):
        digits = f"{Decimal(digits + number['power']):f}"
    elif number["power"]:
        return value
    sign = "-" if number["close"] else number["sign"] or ""
    if number["percent"] or measure.unit == "%":
        return f"{sign}{digits}%"
    currency = number["currency"] or measure.currency
    before, after = ("", currency) if currency.isalpha() else (currency, "")
    return " ".join(filter(None, [f"{sign}{before}{digits}", measure.scale, after, measure.unit]))


def scale_amounts(sentence: str, measure: Measure) -> str:
    """A sentence under a note on scale, with that scale on each number that counts nothing else."""

    def scaled(amount: re.Match[str]) -> str:
        is_bare = not amount["next"] or amount["next"] in STOP_WORDS - {"per"}
        looks_like_money = not amount[0].isdigit() or len(amount[0]) > 2
        return with_measure(amount[0], measure) if is_bare and looks_like_money else amount[0]

    return _BARE_AMOUNT.sub(scaled, sentence) if is_scaled(sentence) else sentence
