"""From RDF terms to names, descriptions and values, for files and endpoints alike."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from decimal import Decimal
from typing import Any

from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.names import local_name, spaced
from cok_agent.knowledge.readers.rows import ALIAS, DESCRIPTION, INVERSE, LABEL, OTHER_LABEL, TRAIT
from cok_agent.language.countries import COUNTRY_CODES
from cok_agent.language.values import MONTHS

RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
WIKIDATA = "http://www.wikidata.org/"
WIKIDATA_ENTITY = WIKIDATA + "entity/"
WIKIDATA_DIRECT = WIKIDATA + "prop/direct/"

NAMING = {
    RDFS + "label": LABEL,
    SKOS + "prefLabel": LABEL,
    "http://schema.org/name": LABEL,
    "https://schema.org/name": LABEL,
    "http://xmlns.com/foaf/0.1/name": LABEL,
    "http://purl.org/dc/terms/title": OTHER_LABEL,
    "http://purl.org/dc/elements/1.1/title": OTHER_LABEL,
    SKOS + "altLabel": ALIAS,
    SKOS + "hiddenLabel": ALIAS,
    "http://schema.org/alternateName": ALIAS,
    "https://schema.org/alternateName": ALIAS,
    RDFS + "comment": DESCRIPTION,
    SKOS + "definition": DESCRIPTION,
    "http://schema.org/description": DESCRIPTION,
    "https://schema.org/description": DESCRIPTION,
    "http://purl.org/dc/terms/description": DESCRIPTION,
}
TRAITS = {
    OWL + "SymmetricProperty": "symmetric",
    OWL + "FunctionalProperty": "single",
    OWL + "TransitiveProperty": "transitive",
}
UNNAMED = "(unnamed)"
INVERSE_OF, SAME = OWL + "inverseOf", OWL + "sameAs"

MILLENNIUM, CENTURY, DECADE, YEAR, MONTH, DAY = range(6, 12)
"""Wikidata's precisions."""

_FIRST_GREGORIAN_YEAR = "1583"
_LONGEST_LABEL = 12  # Words, where a description stands in for one.
_DATE = re.compile(r"([+-]?\d{1,16})-(0\d|1[0-2])-(\d\d)")
_SCIENTIFIC = re.compile(r"[+-]?\d+\.?\d*[eE][+-]?\d")
_SCHEMA_TERM = re.compile(r'[<"]https?://schema\.org/([A-Z]\w+)>?')
_QUANTITY = re.compile(r'"(?:about )?\S+ (<http[^ >]+>)')


def speaks(tag: str | None, language: str) -> bool:
    """Whether text with this language tag is wanted. Untagged and `mul` text serves every language."""
    return not tag or tag in (language, "mul") or tag.startswith(language + "-")


def naming(kind: str, tag: str | None, language: str) -> str | None:
    """What a name with this language tag counts as: a label in the language itself comes before the others."""
    if not speaks(tag, language):
        return None
    return OTHER_LABEL if kind == LABEL and tag != language else kind


def literal_text(value: str, datatype: str, *, from_wikidata: bool = False) -> str:
    """A typed value as a person would write it."""
    if datatype == XSD + "dateTime" and from_wikidata and _DATE.match(value):
        # Wikidata's plain values pad a year or a month with ones, and move Julian days to the Gregorian calendar.
        precision = MONTH if "-01T" in value else DAY
        is_year = "-01-01T" in value or value.lstrip("+") < _FIRST_GREGORIAN_YEAR
        return written_date(value, YEAR if is_year else precision, has_year_zero=True)
    if datatype == XSD + "boolean":
        return "true" if value in ("true", "1") else "false"
    if datatype == XSD + "gYearMonth" and _DATE.match(value + "-00"):
        return written_date(value + "-00", MONTH, has_year_zero=True)
    if datatype in (XSD + "double", XSD + "float") and _SCIENTIFIC.fullmatch(value):
        return f"{Decimal(value):f}"  # JSON-LD turns 4.7 into 4.7E0.
    if datatype == XSD + "dateTime":
        return value.removesuffix("Z").removesuffix("T00:00:00")
    return value.removeprefix("+") if datatype in (XSD + "decimal", XSD + "integer") else value


def written_date(time: str, precision: int, *, has_year_zero: bool = False) -> str:
    """A date with no more than its precision, such as `MONTH`."""
    if not (parts := _DATE.match(time)):
        raise ValueError(f"{time!r} is not a date")
    year, month, day = map(int, parts.groups())
    era = " BC" if year <= 0 else ""
    year = 1 - year if era and has_year_zero else abs(year)
    if precision in (MILLENNIUM, CENTURY):
        count = (year - 1) // (100 if precision == CENTURY else 1000) + 1
        ending = "th" if count % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(count % 10, "th")
        return f"{count}{ending} {'century' if precision == CENTURY else 'millennium'}{era}"
    if precision == DECADE:
        return f"{year // 10 * 10}s{era}"
    if precision < MONTH or not month:
        return f"about {year}{era}" if precision < MILLENNIUM else f"{year}{era}"
    month_and_year = f"{list(MONTHS)[month - 1].title()} {year}{era}"
    return f"{day} {month_and_year}" if precision > MONTH and day else month_and_year


def described(term: str, notes: Iterable[tuple[str, str]], *, is_relation: bool = False) -> Entity:
    """A term with its notes, each a kind and a text. An inverse's note holds that relation's name."""
    texts: dict[str, list[str]] = defaultdict(list)
    for kind, text in notes:
        if text:
            texts[kind].append(text)
    fallback = _own_name(term)
    if is_relation and texts[DESCRIPTION] and re.fullmatch(r"[A-Za-z]*[ _-]?\d+", fallback):  # "P0077" says nothing.
        fallback = " ".join(texts[DESCRIPTION][0].split(". ")[0].rstrip(".").split()[:_LONGEST_LABEL])
    names = [*(texts[LABEL] + texts[OTHER_LABEL] or texts[ALIAS] or [fallback]), *texts[ALIAS]]
    label, *aliases = dict.fromkeys(map(spaced, names) if is_relation else names)
    url = term[1:-1].replace(WIKIDATA_ENTITY, "https://www.wikidata.org/wiki/") if term.startswith("<http") else None
    description = next(iter(texts[DESCRIPTION]), "")
    return Entity(
        term, label, tuple(aliases), description, url, frozenset(texts[TRAIT]), tuple(map(spaced, texts[INVERSE]))
    )


def _own_name(term: str) -> str:
    if own := _SCHEMA_TERM.fullmatch(term):  # Such as InStock, which files give as an IRI or as text.
        return spaced(own[1])
    if term[0] == "<":
        return local_name(term[1:-1])
    return term[1:] if term[0] == '"' else UNNAMED


def qualifiers_in(scope: str) -> list[tuple[str, str]]:
    """The terms of a row's qualifiers, each a relation and a value."""
    _, *terms = scope.split("\t")
    return list(zip(terms[::2], terms[1::2], strict=True))


def qualified(link: Link, other: Entity, scope: str, named: Mapping[str, Entity], **about: Any) -> Fact:
    """The fact at the end of a link. `named` has the entities for its qualifiers' terms."""
    if link.outgoing and other.label in COUNTRY_CODES and "country" in link.relation.label.lower():
        other = replace(other, label=COUNTRY_CODES[other.label], aliases=other.names)
    head, tail = (link.entity, other) if link.outgoing else (other, link.entity)
    qualifiers = tuple((named[relation], named[value]) for relation, value in qualifiers_in(scope))
    return Fact(head, link.relation, tail, scope.partition("\t")[0], qualifiers=qualifiers, **about)


def unit_of(term: str) -> str | None:
    """The unit's term, in a quantity such as `"1.96 <http://www.wikidata.org/entity/Q11573>`."""
    return found[1] if (found := _QUANTITY.fullmatch(term)) else None
