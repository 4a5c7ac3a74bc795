"""Any SPARQL 1.1 endpoint."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from pyoxigraph import Literal, NamedNode

from cok_agent.errors import InputError, UnreachableError
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.readers.rows import DESCRIPTION, INVERSE, TRAIT
from cok_agent.knowledge.vocabulary import (
    INVERSE_OF,
    NAMING,
    RDF_TYPE,
    RDFS,
    TRAITS,
    WIKIDATA,
    WIKIDATA_DIRECT,
    WIKIDATA_ENTITY,
    described,
    literal_text,
    naming,
    speaks,
)
from cok_agent.knowledge.web import Service

_NAMES = " ".join(f"<{iri}>" for iri, kind in NAMING.items() if kind != DESCRIPTION)
_GUESSES = 150
_EDGES = 20_000
_SCAN_SECONDS = 3.0

Binding = dict[str, dict[str, str]]


class Sparql:
    """A graph behind an endpoint. Its entities need labels, such as `rdfs:label`.

    A user name and password in `url` are sent as basic authentication. `timeout` is seconds a query.
    """

    def __init__(
        self, url: str, *, language: str = "en", headers: dict[str, str] | None = None, timeout: float = 10.0
    ) -> None:
        try:
            self._language = str(Literal("", language=language).language)
        except ValueError as error:
            raise InputError(f"{language!r} is not a language tag: give one such as en or de.") from error
        self._service = Service(url, timeout, {"Accept": "application/sparql-results+json", **(headers or {})})
        self.name = self._service.public_url
        self._can_scan = True

    def __repr__(self) -> str:
        return f"Sparql({self.name!r})"

    def entities(self, names: Sequence[str], guesses: Sequence[str] = ()) -> dict[str, list[Entity]]:
        wanted = [*names, *sorted(dict.fromkeys(guesses), key=len)[:_GUESSES]]
        # An endpoint's index finds only exact literals, so the usual spellings of each name are sent.
        spellings = {text for name in wanted for text in (name, name.lower(), name.title(), name.capitalize())}
        literals = [_literal(text, tag) for text in sorted(spellings) for tag in (None, self._language, "mul")]
        rows = self._select(
            f"SELECT DISTINCT ?e ?name {{ VALUES ?name {{ {' '.join(literals)} }} ?e ?p ?name "
            f"FILTER(?p IN ({_NAMES.replace(' ', ', ')})) }} LIMIT 500"
        )
        pairs = [(name_key(row["name"]["value"]), term) for row in rows if (term := self._term(row["e"]))]
        loaded = self._load({term for _, term in pairs})
        found = defaultdict(list)
        for key, term in sorted(
            set(pairs), key=lambda pair: (name_key(loaded[pair[1]].label) != pair[0], len(pair[1]), pair)
        ):
            found[key].append(loaded[term])
        return dict(found)

    def search(self, name: str, limit: int) -> list[Entity]:
        """SPARQL has no text index, so this scans the labels, and stops doing so where the graph is too large."""
        tests = [f"CONTAINS(LCASE(STR(?name)), {_literal(word)})" for word in name.lower().split()]
        if not (tests and self._can_scan):
            return []
        query = (
            f"SELECT DISTINCT ?e {{ VALUES ?p {{ {_NAMES} }} ?e ?p ?name "
            f"FILTER({' && '.join(tests)}) }} LIMIT {limit:d}"
        )
        try:
            rows = self._select(query, min(_SCAN_SECONDS, self._service.timeout))
        except UnreachableError:
            self._select("SELECT * {} LIMIT 1")  # Raises if the endpoint is down, and not just slow to scan.
            self._can_scan = False
            return []
        return list(self._load({term for row in rows if (term := self._term(row["e"]))}).values())

    def links(self, entities: Sequence[Entity]) -> list[Link]:
        ends = [(entity, outgoing) for entity in entities if entity.id[0] == "<" for outgoing in (True, False)]
        patterns = [f"{entity.id} ?p ?x" if outgoing else f"?x ?p {entity.id}" for entity, outgoing in ends]
        parts = [f"SELECT DISTINCT ?p {{ SELECT ?p {{ {pattern} }} LIMIT {_EDGES} }}" for pattern in patterns]
        found = [
            (at, term) for at, row in self._union(parts) if (term := self._term(row["p"])) and _states_facts(term[1:-1])
        ]
        relations = self._load({term for _, term in found}, as_relations=True)
        return [Link(ends[at][0], relations[term], ends[at][1]) for at, term in found]

    def facts(self, links: Sequence[Link], limit: int, among: Sequence[Entity] | None = None) -> list[Fact]:
        values = "" if among is None else f"VALUES ?x {{ {' '.join(end.id for end in among if end.id[0] == '<')} }}"
        wanted = f'FILTER(!isLiteral(?x) || LANG(?x) IN ("", "mul") || LANGMATCHES(LANG(?x), "{self._language}"))'
        parts = [
            f"SELECT ?x {{ {values} {f'{entity.id} {relation.id} ?x' if outgoing else f'?x {relation.id} {entity.id}'} "
            f"{wanted} }} LIMIT {limit:d}"
            for entity, relation, outgoing in links
        ]
        found = [
            (links[at], term)
            for at, row in self._union(parts)
            if (term := self._term(row["x"], from_wikidata=WIKIDATA in links[at].relation.id))
        ]
        others = self._load({term for _, term in found})
        return [
            Fact(
                *((entity, relation, others[term]) if outgoing else (others[term], relation, entity)), origin=self.name
            )
            for (entity, relation, outgoing), term in found
        ]

    def _load(self, terms: Collection[str], *, as_relations: bool = False) -> dict[str, Entity]:
        # Wikidata labels a property's entity, not the predicate that stands for it.
        owners = {term.replace(WIKIDATA_DIRECT, WIKIDATA_ENTITY): term for term in terms} | {
            term: term for term in terms
        }
        iris = " ".join(sorted(term for term in owners if term[0] == "<"))
        predicates = ", ".join(f"<{iri}>" for iri in (*NAMING, *[RDF_TYPE] * as_relations))
        wanted = f'!isLiteral(?x) || LANG(?x) IN ("", "mul") || LANGMATCHES(LANG(?x), "{self._language}")'
        parts = [f"SELECT * {{ VALUES ?e {{ {iris} }} ?e ?p ?x FILTER(?p IN ({predicates}) && ({wanted})) }}"]
        if as_relations:
            inverse = f"{{ ?e <{INVERSE_OF}> ?other }} UNION {{ ?other <{INVERSE_OF}> ?e }}"
            parts.append(f"SELECT * {{ VALUES ?e {{ {iris} }} {inverse} OPTIONAL {{ ?other <{RDFS}label> ?x }} }}")
        notes: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for is_inverse, row in self._union(parts if iris else []):
            owner, value = notes[owners.get(f"<{row['e']['value']}>", "")], row.get("x")
            if is_inverse:
                owner.append((INVERSE, value["value"] if value else described(f"<{row['other']['value']}>", ()).label))
            elif value and value["value"] in TRAITS:
                owner.append((TRAIT, TRAITS[value["value"]]))
            elif value and row["p"]["value"] in NAMING:
                owner.append(
                    (naming(NAMING[row["p"]["value"]], value.get("xml:lang"), self._language) or "", value["value"])
                )
        return {term: described(term, sorted(notes[term]), is_relation=as_relations) for term in terms}

    def _term(self, node: dict[str, str], *, from_wikidata: bool = False) -> str | None:
        """None for a blank node, which no later query could name, and for an IRI that could break out of one."""
        if node["type"] == "uri":
            try:
                return str(NamedNode(node["value"]))
            except ValueError:
                return None
        if node["type"] != "bnode" and speaks(node.get("xml:lang"), self._language):
            return '"' + literal_text(node["value"], node.get("datatype", ""), from_wikidata=from_wikidata)
        return None

    def _union(self, parts: Sequence[str]) -> Iterable[tuple[int, Binding]]:
        """Several queries in one request. Each row comes with the position of its query."""
        union = " UNION ".join(f"{{ {{ {part} }} BIND({at} AS ?part) }}" for at, part in enumerate(parts))
        return [(int(row["part"]["value"]), row) for row in self._select(f"SELECT * {{ {union} }}")] if parts else []

    def _select(self, query: str, timeout: float | None = None) -> list[Binding]:
        reply: Any = self._service.ask("POST", {"query": query}, timeout=timeout)
        try:
            return [
                {name: {"type": node["type"], "value": node["value"]} | node for name, node in row.items()}
                for row in reply["results"]["bindings"]
            ]
        except (LookupError, TypeError, AttributeError) as error:
            raise UnreachableError("its reply is not a SPARQL result") from error


def _literal(text: str, language: str | None = None) -> str:
    # Some engines expand \u escapes before they parse, so no backslash of the text's own is sent at all.
    plain = "".join(letter if letter.isprintable() and letter != "\\" else " " for letter in text)
    return str(Literal(plain, language=language))


def _states_facts(iri: str) -> bool:
    return iri not in NAMING and (
        iri.startswith(WIKIDATA_DIRECT) or not iri.startswith((WIKIDATA, "http://wikiba.se/"))
    )
