"""Wikidata's RDF dumps. The full one spreads each statement over several nodes, which are put together here."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pyoxigraph import Literal, NamedNode

from cok_agent.knowledge.readers.rows import Row, SourceFile, note
from cok_agent.knowledge.vocabulary import (
    DAY,
    NAMING,
    WIKIDATA,
    WIKIDATA_ENTITY,
    YEAR,
    literal_text,
    naming,
    speaks,
    written_date,
)
from cok_agent.knowledge.wikibase import (
    CREDIT,
    END,
    MOMENT,
    START,
    WikibaseStatement,
    boundary,
    quantity,
    statement_rows,
)

_ONTOLOGY = "http://wikiba.se/ontology#"
_PROPERTY = WIKIDATA + "prop/"
_STATEMENT, _VALUE = WIKIDATA_ENTITY + "statement/", WIKIDATA + "value/"
_JULIAN = WIKIDATA_ENTITY + "Q1985786"
_SLOT = slice(len(_VALUE), len(_VALUE) + 5)  # The first five digits of a value's id.
_HELD_ENTITIES = 100  # In a dump that doesn't mark where each begins.
_DETAILS = ("timePrecision", "timeCalendarModel", "quantityUnit")

Node = dict[str, Any]


def read_wikidata_rdf(quads: Iterator[Any], file: SourceFile) -> Iterator[Row]:
    file.credit = CREDIT
    dump = _Dump(file)
    for quad in quads:
        subject, predicate, value = quad.subject.value, quad.predicate.value, quad.object
        if subject.startswith(_STATEMENT):
            dump.statements[subject][predicate.removeprefix(_PROPERTY).removeprefix(_ONTOLOGY)] = value
        elif subject.startswith(_VALUE):
            dump.values[subject][predicate.removeprefix(_ONTOLOGY)] = value.value
        elif not subject.startswith(WIKIDATA_ENTITY):
            if predicate == "http://schema.org/about" and "EntityData" in subject:  # The next entity begins.
                yield from dump.finish()
        elif predicate in NAMING:
            if isinstance(value, Literal) and (kind := naming(NAMING[predicate], value.language, file.language)):
                yield note(f"<{subject}>", kind, value.value)
        elif predicate.startswith(_PROPERTY):
            if subject not in dump.claims and len(dump.claims) > _HELD_ENTITIES:
                yield from dump.finish()
            form, _, property = predicate.removeprefix(_PROPERTY).rpartition("/")
            if form in ("", "direct") and (not file.properties or property in file.properties):
                dump.claims[subject].append((form, property, value))
    yield from dump.finish()


class _Dump:
    def __init__(self, file: SourceFile) -> None:
        self._file = file
        self.claims: dict[str, list[tuple[str, str, Any]]] = defaultdict(list)
        self.statements: dict[str, Node] = defaultdict(dict)
        self.values: dict[str, Node] = defaultdict(dict)
        # The dumper repeats a value only after another whose id starts with the same five digits, so this keeps what
        # it keeps. Few values differ in their details, which are shared.
        self._earlier: dict[str, tuple[int, Node]] = {}
        self._details: dict[tuple[str | None, ...], Node] = {}

    def finish(self) -> Iterator[Row]:
        for subject, claims in self.claims.items():
            # The truthy dump has only direct claims. In the full one they repeat the statements, without their times.
            full = {property for form, property, _ in claims if not form}
            statements = [
                self._statement(property, {f"statement/{property}": value} if form else self.statements[value.value])
                for form, property, value in claims
                if not form or property not in full
            ]
            yield from statement_rows(f"<{subject}>", [statement for statement in statements if statement.value])
        self.claims.clear()
        self.statements.clear()
        for name, node in self.values.items():
            details = {key: node[key] for key in _DETAILS if key in node}
            shared = self._details.setdefault(tuple(map(node.get, _DETAILS)), details)
            self._earlier[name[_SLOT]] = hash(name), shared
        self.values.clear()

    def _value(self, name: str) -> Node:
        known, details = self._earlier.get(name[_SLOT], (0, {}))
        return self.values.get(name) or (details if known == hash(name) else {})

    def _statement(self, property: str, node: Node) -> WikibaseStatement:
        rank = node["rank"].value.removeprefix(_ONTOLOGY).removesuffix("Rank").lower() if "rank" in node else "normal"
        times = [node.get(f"qualifier/{qualifier}") for qualifier in (START, END, MOMENT)]
        start, end, moment = (boundary(time.value) if isinstance(time, Literal) else "" for time in times)
        if not end and node.get(f"qualifier/{END}"):  # It ended, at an unknown time.
            end = "?"
        qualifiers = tuple(
            (name, term)
            for form, _, name in (key.rpartition("/") for key in node)
            if form == "qualifier" and name not in (START, END, MOMENT) and (term := self._term(form, name, node))
        )
        value = self._term("statement", property, node)
        return WikibaseStatement(property, value, rank, start, end, moment, qualifiers)

    def _term(self, form: str, property: str, node: Node) -> str:
        value, full = node.get(f"{form}/{property}"), node.get(f"{form}/value/{property}")
        details = self._value(full.value) if full else {}
        if isinstance(value, NamedNode):
            return f"<{value.value}>" if value.value.startswith(WIKIDATA_ENTITY + "Q") else ""
        if not isinstance(value, Literal) or not speaks(value.language, self._file.language):
            return ""
        if "timePrecision" in details:
            # RDF moves a Julian day to the Gregorian calendar, where it is no longer the day that sources give.
            finest = YEAR if details.get("timeCalendarModel") == _JULIAN else DAY
            return '"' + written_date(value.value, min(int(details["timePrecision"]), finest), has_year_zero=True)
        if "quantityUnit" in details:
            return quantity(value.value, details["quantityUnit"])
        # Nothing here tells an identifier from other plain text, and most plain text is identifiers.
        if value.datatype.value.endswith(("#string", "#wktLiteral", "MathML")) and not self._file.properties:
            return ""
        return '"' + literal_text(value.value, value.datatype.value, from_wikidata=True)
