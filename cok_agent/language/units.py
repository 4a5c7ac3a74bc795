"""The units that quantities convert between. Most come from Pint and Babel, by way of `tools/units.py`."""

import json
from pathlib import Path
from typing import NamedTuple


class Unit(NamedTuple):
    """`amount * factor + offset` is the amount in the dimension's base unit. Each currency is a dimension."""

    dimension: str
    factor: float = 1.0
    offset: float = 0.0


_SYMBOLS = {name: Unit(*row) for name, row in json.loads(Path(__file__).with_name("units.json").read_bytes()).items()}

# How people write some of those units.
_SPELLINGS = {
    "µm": "micron",
    "µg": "mcg",
    "kg": "kilo",
    "tonne": "ton",
    "inch": "inches",
    "week": "wk",
    "month": "mo, mth",
    "century": "centuries",
    "kph": "kmh",
    "kcal": "calorie",
    "°C": "C, ℃, degrees c, degree celsius, degrees celsius",
    "°F": "F, ℉, degrees f, degree fahrenheit, degrees fahrenheit",
    "kilobit": "Kb, Kbps, kbps",
    "megabit": "Mb, Mbps, mbps",
    "gigabit": "Gb, Gbps, gbps",
    "kilobyte": "KB",
    "square foot": "square feet, ft²",
    "USD": "US$",
    "CAD": "C$, CA$",
    "AUD": "A$, AU$",
    "EUR": "€",
    "GBP": "£, pounds sterling",
    "JPY": "¥, yen",
    "INR": "₹, rupee",
}
_SYMBOLS |= {one: _SYMBOLS[name] for name, spellings in _SPELLINGS.items() for one in spellings.split(", ")}

_OTHERS = {
    "m², m2, square metre, square meter, sq m": Unit("area", 1e-4),
    "km², km2, square kilometre, square kilometer, sq km": Unit("area", 100),
    "m³, m3, cubic metre, cubic meter": Unit("volume", 1e3),
    "decade": Unit("duration", 10 * _SYMBOLS["year"].factor),
    "times": Unit("repetition"),
    "%, percent, per cent, pct": Unit("percent"),
    "percentage point": Unit("percentage point"),
    "basis point": Unit("percentage point", 0.01),
    "BC, BCE": Unit("years before the era"),
    "AD, CE": Unit("years of the era"),
    "$, dollar": Unit("dollar"),
    "cent": Unit("cent"),
    "pound": Unit("pound"),
    "°, degree": Unit("degree"),
}
_SYMBOLS |= {name: unit for names, unit in _OTHERS.items() for name in names.split(", ")}

CURRENCY_CODES = sorted(name for name, unit in _SYMBOLS.items() if name == unit.dimension and name.isupper())

UNITS = {
    name.lower(): unit
    for name, unit in sorted(_SYMBOLS.items(), key=lambda item: item[1].factor)
    if name not in CURRENCY_CODES or name in ("USD", "EUR", "GBP")  # "ALL" and "TRY" are codes too.
}
"""Units by their names in lower case. Where case tells two apart, this has the larger: "mb" is mostly a megabyte."""

_DOLLARS = ("USD", "CAD", "AUD", "NZD", "SGD", "HKD", "MXN")
_OPEN_NAMES = {
    "dollar": tuple(map(Unit, _DOLLARS)),
    "cent": tuple(Unit(currency, 0.01) for currency in ("dollar", "EUR", *_DOLLARS)),
    "pound": (_SYMBOLS["lb"], _SYMBOLS["£"]),
    "degree": (_SYMBOLS["°C"], _SYMBOLS["°F"]),
}
_METRE_PER_SECOND = 3.6  # In km/h, the base unit of speed.
_HOUR = 3600  # In seconds, the base unit of duration.


def unit_named(name: str) -> Unit | None:
    """The unit with this symbol or name. Case counts where it matters: "mW" is not "MW"."""
    if name in _SYMBOLS or len(name) == 1:
        return _SYMBOLS.get(name)
    lower = name.lower()
    if lower in ("ad", "ce", "pa", "ah", "ma", "has"):  # Words, unless written as the symbols are.
        return None
    return UNITS.get(lower) or (UNITS.get(lower.removesuffix("s")) if len(lower) > 2 else None)


def per(unit: Unit, divisor: Unit) -> Unit | None:
    """The unit of a speed, dose or concentration. Other rates are worded too freely to be compared by rule."""
    if (unit.dimension, divisor.dimension) == ("length", "duration") and divisor.factor <= _HOUR:
        return Unit("speed", _METRE_PER_SECOND * unit.factor / divisor.factor)
    if unit.dimension in ("mass", "volume", "substance") and divisor.dimension in ("mass", "volume", "area"):
        return Unit(f"{unit.dimension} per {divisor.dimension}", unit.factor / divisor.factor)
    return None


def readings(unit: Unit) -> tuple[Unit, ...]:
    """The units that a name may stand for."""
    return (unit, *_OPEN_NAMES.get(unit.dimension, ()))
