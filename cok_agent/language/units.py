"""The units that quantities convert between."""

from typing import NamedTuple


class Unit(NamedTuple):
    """`amount * factor + offset` is the amount in the dimension's base unit."""

    dimension: str
    factor: float = 1.0
    offset: float = 0.0


_FACTORS: dict[str, dict[str, float]] = {
    "length": {
        "nm nanometre nanometer": 1e-9,
        "µm μm micron micrometre micrometer": 1e-6,
        "mm millimetre millimeter": 1e-3,
        "cm centimetre centimeter": 0.01,
        "m metre meter": 1,
        "km kilometre kilometer": 1e3,
        "inch inches": 0.0254,
        "ft foot feet": 0.3048,
        "yd yard": 0.9144,
        "mi mile": 1609.344,
    },
    "area": {
        "m² m2 square_metre square_meter sq_m": 1,
        "km² km2 square_kilometre square_kilometer sq_km": 1e6,
        "square_foot square_feet sq_ft": 0.09290304,
        "square_mile sq_mi": 2589988.11,
        "ha hectare": 1e4,
        "acre": 4046.856,
    },
    "volume": {
        "ml millilitre milliliter": 1e-3,
        "cl centilitre centiliter": 0.01,
        "l litre liter": 1,
        "m³ m3 cubic_metre cubic_meter": 1e3,
        "gal gallon": 3.78541,
        "cup": 0.236588,
        "tbsp tablespoon": 0.0147868,
        "tsp teaspoon": 0.00492892,
    },
    "mass": {
        "µg μg mcg microgram": 1e-6,
        "mg milligram": 1e-3,
        "g gram gramme": 1,
        "kg kilogram kilo": 1e3,
        "tonne ton metric_ton": 1e6,
        "oz ounce": 28.3495,
        "lb": 453.592,
    },
    "duration": {
        "ms millisecond": 1e-3,
        "sec second": 1,
        "min minute": 60,
        "h hr hour": 3600,
        "day": 86400,
        "week": 604800,
        "month": 2629800,
        "yr year": 31557600,
        "decade": 315576000,
        "century centuries": 3155760000,
    },
    "speed": {
        "km/h kph kmh kilometres_per_hour kilometers_per_hour": 1,
        "mph miles_per_hour": 1.609344,
        "m/s metres_per_second meters_per_second": 3.6,
        "knot": 1.852,
    },
    "power": {"watt": 1, "kw kilowatt": 1e3, "mw megawatt": 1e6, "gw gigawatt": 1e9, "hp horsepower": 745.7},
    "energy": {"wh": 1, "kwh kilowatt_hour": 1e3, "mwh megawatt_hour": 1e6, "gwh gigawatt_hour": 1e9},
    "frequency": {"hz hertz": 1, "khz kilohertz": 1e3, "mhz megahertz": 1e6, "ghz gigahertz": 1e9},
    "data": {"byte": 1, "kb kilobyte": 1e3, "mb megabyte": 1e6, "gb gigabyte": 1e9, "tb terabyte": 1e12},
    "repetition": {"times": 1},
    "percent": {"% percent per_cent pct": 1},
    "percentage point": {"percentage_point": 1},
    "dollar": {"$ us$ usd dollar us_dollar": 1, "cent": 0.01},
    "euro": {"€ eur euro": 1},
    "sterling": {"£ gbp pounds_sterling": 1},
    "pound": {"pound": 1},  # Money or weight: the other value decides.
    "yen": {"¥ jpy yen": 1},
    "rupee": {"₹ inr rupee": 1},
    "degree": {"° degree": 1},  # Heat on either scale, or an angle.
}
_TEMPERATURES = {
    "c °c ℃ degrees_c degrees_celsius degree_celsius celsius": Unit("temperature"),
    "f °f ℉ degrees_f degrees_fahrenheit degree_fahrenheit fahrenheit": Unit("temperature", 5 / 9, -160 / 9),
}

UNITS = {
    name.replace("_", " "): unit
    for names, unit in [
        *((names, Unit(kind, factor)) for kind, table in _FACTORS.items() for names, factor in table.items()),
        *_TEMPERATURES.items(),
    ]
    for name in names.split()
}
"""Units by their names in lower case and the singular."""

_OPEN_NAMES = {"pound": (UNITS["lb"], UNITS["£"]), "degree": (UNITS["°c"], UNITS["°f"])}


def readings(unit: Unit) -> tuple[Unit, ...]:
    """The units that a name may stand for."""
    return (unit, *_OPEN_NAMES.get(unit.dimension, ()))
