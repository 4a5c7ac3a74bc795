"""Wikidata's data model: ranks, qualifiers, precisions and `mul` labels. The API and both dumps share it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from cok_agent.knowledge.readers.rows import ALIAS, DESCRIPTION, LABEL, Row, note, scope
from cok_agent.knowledge.vocabulary import DAY, DECADE, WIKIDATA_ENTITY, naming, written_date
from cok_agent.language.words import word_set

START, END, MOMENT = "P580", "P582", "P585"
CIRCUMSTANCES, CIRCA = "P1480", "Q5727902"
CREDIT = "Wikidata, CC0"

# Where editors prefer one value, the others are earlier ones (offices, seats, owners) or disputed ones (births).
_SUCCESSIVE = word_set("P6 P17 P35 P36 P38 P115 P127 P131 P137 P159 P169 P286 P488 P749 P1037 P1308")
_UNIQUE = word_set("P19 P20 P22 P25 P569 P570 P571")
_NUMBER = re.compile(r'"-?\d')
_TEXT_TYPES = ("string", "url")
_NO_UNIT = ("1", WIKIDATA_ENTITY + "Q199")


class WikibaseStatement(NamedTuple):
    property: str
    value: str
    """A term, as in a `Row`."""
    rank: str = "normal"
    start: str = ""
    end: str = ""
    moment: str = ""
    qualifiers: tuple[tuple[str, str], ...] = ()
    """Those other than its times, each a property and a term."""


def term(entity_id: str) -> str:
    return f"<{WIKIDATA_ENTITY}{entity_id}>"


def quantity(amount: str, unit: str) -> str:
    """The unit stays an IRI until it is shown, since its label may not be known yet."""
    return '"' + amount.removeprefix("+") + ("" if unit in _NO_UNIT else f" <{unit}>")


def boundary(time: str, precision: int = DAY) -> str:
    """A qualifier's time as one end of a period."""
    if time.startswith("-"):
        return "0000"
    parts = time.lstrip("+").partition("T")[0].split("-")[: max(precision - DECADE, 1)]
    return "-".join([f"{int(parts[0]):04}", *(part for part in parts[1:] if int(part))])


def statement_rows(subject: str, statements: Sequence[WikibaseStatement]) -> Iterator[Row]:
    """The statements that hold or held, each with its period."""
    has_preferred = {statement.property for statement in statements if statement.rank == "preferred"}
    for property, value, rank, start, end, moment, qualifiers in statements:
        is_outranked = rank == "normal" and property in has_preferred
        is_rival = property in _UNIQUE or (_NUMBER.match(value) and not (start or end or moment or qualifiers))
        if rank == "deprecated" or (is_outranked and is_rival):
            continue
        if is_outranked and property in _SUCCESSIVE and not (end or moment):
            end = "?"
        if value[0] == '"' and (circa := (CIRCUMSTANCES, term(CIRCA))) in qualifiers:
            value, qualifiers = f'"about {value[1:]}', tuple(pair for pair in qualifiers if pair != circa)
        period, weight = f"{start}/{end}" if start or end else moment, 2.0 if rank == "preferred" else 1.0
        yield subject, term(property), value, scope(period, ((term(key), text) for key, text in qualifiers)), weight


def entity_rows(entity: dict[str, Any], language: str, properties: frozenset[str] = frozenset()) -> Iterator[Row]:
    """The names and facts of an entity in Wikidata's JSON."""
    subject = term(entity["id"])
    for field, kind in (("labels", LABEL), ("aliases", ALIAS), ("descriptions", DESCRIPTION)):
        for tag in (language, "mul"):
            found = (entity.get(field) or {}).get(tag, [])  # An empty map is written as a list in old dumps.
            for name in found if isinstance(found, list) else [found]:
                yield note(subject, naming(kind, tag, language) or kind, name["value"])
    statements = [
        WikibaseStatement(
            property, value, claim.get("rank", "normal"), *_qualifiers(claim.get("qualifiers") or {}, language)
        )
        for property, claims in (entity.get("claims") or {}).items()
        if not properties or property in properties
        for claim in claims
        if (value := _value(claim["mainsnak"], language, is_asked_for=bool(properties)))
    ]
    yield from statement_rows(subject, statements)


def _value(snak: dict[str, Any], language: str, *, is_asked_for: bool) -> str | None:
    """None for an unknown value, and for identifiers, media and coordinates, which no answer cites."""
    if "datavalue" not in snak:
        return None
    value = snak["datavalue"]["value"]
    match snak["datavalue"]["type"]:
        case "wikibase-entityid" if value["entity-type"] == "item":
            return term(value.get("id") or f"Q{value['numeric-id']}")
        case "time":
            return '"' + written_date(value["time"], value["precision"])
        case "quantity":
            return quantity(value["amount"], value["unit"])
        case "monolingualtext" if value["language"] in (language, "mul"):
            return f'"{value["text"]}'
        case "string" if is_asked_for or snak.get("datatype") in _TEXT_TYPES:
            return f'"{value}'
    return None


def _qualifiers(qualifiers: dict[str, Any], language: str) -> tuple[str, str, str, tuple[tuple[str, str], ...]]:
    def time(property: str) -> str:
        for snak in qualifiers.get(property, ()):
            if "datavalue" in snak:
                return boundary(snak["datavalue"]["value"]["time"], snak["datavalue"]["value"]["precision"])
            if property == END and snak["snaktype"] == "somevalue":
                return "?"
        return ""

    others = [
        (property, value)
        for property, snaks in qualifiers.items()
        if property not in (START, END, MOMENT)
        for snak in snaks
        if snak.get("datatype") not in _TEXT_TYPES and (value := _value(snak, language, is_asked_for=False))
    ]
    return time(START), time(END), time(MOMENT), tuple(others)


def entity_id(term: str) -> str | None:
    """The Q or P number in a term or a quantity's unit."""
    found = re.search(rf"<{re.escape(WIKIDATA_ENTITY)}([QP]\d+)>$", term)
    return found[1] if found else None
