"""Wikidata's RDF dumps. The full one spreads each statement over several nodes, which are put together here."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from pyoxigraph import Literal, NamedNode

from cok_agent.knowledge.readers.rows import Row, SourceFile, note
from cok_agent.knowledge.vocabulary import (
    NAMING,
    WIKIDATA,
    WIKIDATA_ENTITY,
    literal_text,
    naming,
    speaks,
    written_date,
)
from cok_agent.knowledge.wikibase import CREDIT, END, MOMENT, START, Statement, boundary, quantity, statement_rows

_ONTOLOGY = "http://wikiba.se/ontology#"
_PROPERTY = WIKIDATA + "prop/"
_STATEMENT, _VALUE = WIKIDATA_ENTITY + "statement/", WIKIDATA + "value/"
_JULIAN = WIKIDATA_ENTITY + "Q1985786"
_REMEMBERED_VALUES = 200_000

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
            if dump.claims and subject not in dump.claims and len(dump.claims) > 100:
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
        # A dump writes a value once for many statements, so values outlast their entity.
        self.values: dict[str, Node] = defaultdict(dict)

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
        if len(self.values) > _REMEMBERED_VALUES:
            self.values.clear()

    def _statement(self, property: str, node: Node) -> Statement:
        rank = node["rank"].value.removeprefix(_ONTOLOGY).removesuffix("Rank").lower() if "rank" in node else "normal"
        times = [node.get(f"qualifier/{qualifier}") for qualifier in (START, END, MOMENT)]
        start, end, moment = (boundary(time.value) if isinstance(time, Literal) else "" for time in times)
        return Statement(property, self._term(property, node), rank, start, end or "?" * bool(times[1]), moment)

    def _term(self, property: str, node: Node) -> str:
        value, full = node.get(f"statement/{property}"), node.get(f"statement/value/{property}")
        details = self.values.get(full.value, {}) if full else {}
        if isinstance(value, NamedNode):
            return f"<{value.value}>" if value.value.startswith(WIKIDATA_ENTITY + "Q") else ""
        if not isinstance(value, Literal) or not speaks(value.language, self._file.language):
            return ""
        if "timePrecision" in details:
            # RDF moves a Julian day to the Gregorian calendar, where it is no longer the day that sources give.
            finest = 9 if details.get("timeCalendarModel") == _JULIAN else 11
            return '"' + written_date(value.value, min(int(details["timePrecision"]), finest), has_year_zero=True)
        if "quantityUnit" in details:
            return quantity(value.value, details["quantityUnit"])
        # Nothing here tells an identifier from other plain text, and most plain text is identifiers.
        if value.datatype.value.endswith(("#string", "#wktLiteral", "MathML")) and not self._file.properties:
            return ""
        return '"' + literal_text(value.value, value.datatype.value, from_wikidata=True)
