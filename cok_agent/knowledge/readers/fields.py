"""Fields and columns that say when a fact held, or in which unit."""

import re
from collections.abc import Sequence

from cok_agent.knowledge.names import name_key, spaced
from cok_agent.language.values import find_values

_START = re.compile(r"(?:valid |effective )?(?:from|since)|(?:start|begin)(?: date| time| year)?")
_END = re.compile(r"(?:valid |effective )?(?:to|until|till|through)|end(?: date| time| year)?")
_MOMENT = re.compile(r"year|as of|point in time")
# The codes of UN/CEFACT, which schema.org uses, and of QUDT, where they are not a unit's usual symbol.
_CODES = (
    "GRM g,GM g,KGM kg,KiloGM kg,MGM mg,MilliGM mg,TNE tonne,LBR lb,ONZ oz,M m,MTR m,CMT cm,CentiM cm,MMT mm,MilliM mm,"
    "KMT km,KiloM km,INH inch,IN inch,FOT ft,SMI mile,MTK m²,MTQ m³,LTR litre,L litre,MLT ml,MilliL ml,HUR hour,"
    "MON month,MO month,ANN year,WEE week,WK week,CEL °C,DEG C °C,FAH °F,DEG F °F,WTT watt,W watt,KWT kW,KiloW kW,"
    "KWH kWh,KMH km/h,P1 %"
)
_UNITS = dict(pair.rsplit(" ", 1) for pair in _CODES.split(","))


def unit_name(code: str) -> str:
    return _UNITS.get(code, code)


def period_of(fields: Sequence[tuple[str, str]]) -> tuple[str, list[tuple[str, str]]]:
    """The period that some of these names and terms give, and the others."""
    times, rest = ["", "", ""], []
    for name, term in fields:
        key = name_key(spaced(name))
        place = next((at for at, names in enumerate((_START, _END, _MOMENT)) if names.fullmatch(key)), None)
        if place is not None and (time := _iso(term[1:])):
            times[place] = time
        else:
            rest.append((name, term))
    start, end, moment = times
    return f"{start}/{end}" if start or end else moment, rest


def _iso(text: str) -> str:
    if re.match(r"\d{4}(?:-\d\d){0,2}(?:$|[T ]\d)", text):
        return "" if text.startswith("9999") else text[:10]  # Databases write "no end" as the year 9999.
    values = find_values(text)
    year, month, day = values[0].date if len(values) == 1 else (None, None, None)
    if re.match(r"(?:0?\d|1[0-2])/(?:0?\d|1[0-2])/", text):  # Either number may be the month.
        month = None
    return "-".join(f"{part:02}" for part in (year, month, month and day) if part) if year else ""
