"""Write the tables of units, currencies and countries from Pint's and Babel's: `python -m tools.units`.

Loading those libraries takes longer than a whole check, so the package ships the tables instead.
"""

import json
from collections.abc import Iterator
from pathlib import Path

import babel.core
import babel.numbers
import pint

import cok_agent.language

# For each dimension, its units as Pint names them, the base unit first. The usual prefixes follow a colon.
DIMENSIONS = {
    "length": "meter:nano,micro,milli,centi,kilo inch foot yard mile nautical_mile light_year",
    "area": "hectare acre square_foot square_mile",
    "volume": "liter:micro,milli,centi,deci gallon quart pint cup fluid_ounce tablespoon teaspoon",
    "mass": "gram:nano,micro,milli,kilo metric_ton ounce pound",
    "duration": "second:nano,micro,milli minute hour day week month year century",
    "speed": "kilometer_per_hour mile_per_hour knot",
    "temperature": "degree_Celsius degree_Fahrenheit kelvin",
    "power": "watt:micro,milli,kilo,mega,giga,tera horsepower",
    "energy": "watt_hour:kilo,mega,giga,tera joule:kilo,mega calorie:kilo",
    "voltage": "volt:milli,kilo",
    "current": "ampere:micro,milli",
    "charge": "ampere_hour:milli",
    "resistance": "ohm:kilo",
    "frequency": "hertz:kilo,mega,giga",
    "pressure": "pascal:hecto,kilo,mega bar:milli pound_force_per_square_inch meter_Hg:milli",
    "force": "newton:kilo",
    "substance": "mole:micro,milli",
    "data": "byte:kilo,mega,giga,tera,peta,kibi,mebi,gibi,tebi bit:kilo,mega,giga",
}
WORDS = {"in", "a", "d", "pt", "cp", "julian_year", "international_inch"}
"""Pint's symbols and aliases that mostly mean something else."""

REGISTRY = pint.UnitRegistry()


def physical() -> Iterator[tuple[str, list]]:
    for dimension, listed in DIMENSIONS.items():
        entries = [entry.partition(":") for entry in listed.split()]
        base = entries[0][0]
        for name, _, prefixes in entries:
            unit = REGISTRY._units[name]
            for prefix in (REGISTRY._prefixes[one] for one in ["", *filter(None, prefixes.split(","))]):
                zero, one = (REGISTRY.Quantity(amount, prefix.name + name).m_as(base) for amount in (0, 1))
                row = [dimension, float(f"{one - zero:.9g}"), float(f"{zero:.9g}")]
                for spelling in sorted({name, unit.symbol, *unit.aliases} - WORDS):
                    is_word = len(spelling) > 3 or spelling in ("bit", "ohm", "bar", "amp")
                    starts = [prefix.name] if is_word else [prefix.symbol, prefix.symbol.replace("µ", "μ")]
                    yield from ((start + spelling.replace("_", " "), row) for start in starts)


def currencies() -> Iterator[tuple[str, list]]:
    territories = babel.core.get_global("territory_currencies")
    for code in sorted(
        {code for territory in territories for code in babel.numbers.get_territory_currencies(territory)}
    ):
        names = [babel.numbers.get_currency_name(code, count, "en").lower() for count in (1, 2)]
        yield from ((spelling, [code, 1, 0]) for spelling in (code, *names))
    yield from ((spelling, ["GBP", 0.01, 0]) for spelling in ("penny", "pence"))  # A cent could be of many currencies.


def main() -> None:
    rows = (
        f"{json.dumps(name, ensure_ascii=False)}: {json.dumps(row)}"
        for name, row in dict([*physical(), *currencies()]).items()
    )
    Path(cok_agent.language.__file__).with_name("units.json").write_text("{\n" + ",\n".join(rows) + "\n}\n", "utf-8")
    codes = babel.core.get_global("territory_currencies").keys() - {"ZZ"}
    countries = {code: name for code, name in sorted(babel.Locale("en").territories.items()) if code in codes}
    Path(cok_agent.language.__file__).with_name("countries.json").write_text(json.dumps(countries, indent=0) + "\n")


if __name__ == "__main__":
    main()
