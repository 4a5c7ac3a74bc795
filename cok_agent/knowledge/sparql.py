"""Any SPARQL 1.1 endpoint."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import partial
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
    qualified,
    speaks,
)
from cok_agent.knowledge.web import Service, user_agent

_NAMES = " ".join(f"<{iri}>" for iri, kind in NAMING.items() if kind != DESCRIPTION)
_WIKIDATA_HOST = re.compile(r"https?://(?:[\w-]+\.)*wikidata\.org(?:[/:?]|$)", re.I)
_GUESSES, _MATCHES = 150, 500
_ROWS = 5_000
"""The most that one query asks for. Servers commonly cut a result at 10,000 without a word."""
_IRIS = 400
_SCAN_SECONDS = 3.0

Binding = dict[str, dict[str, str]]


class Sparql:
    """A graph behind an endpoint. Its entities need labels, such as `rdfs:label`.

    A user name and password in `url` are sent as basic authentication. `timeout` is seconds a query.
    `contact` goes in the User-Agent. Wikidata's endpoint needs one, and also takes it from `COK_WIKIDATA_CONTACT`.
    """

    def __init__(
        self,
        url: str,
        *,
        language: str = "en",
        headers: dict[str, str] | None = None,
        timeout: float = 10.0,
        contact: str = "",
    ) -> None:
        try:
            self._language = str(Literal("", language=language).language)
        except ValueError as error:
            raise InputError(f"{language!r} is not a language tag: give one such as en or de.") from error
        own = {"Accept": "application/sparql-results+json"}
        if _WIKIDATA_HOST.match(url) and "user-agent" not in map(str.lower, headers or {}):
            own["User-Agent"] = user_agent(contact or os.environ.get("COK_WIKIDATA_CONTACT", ""))
        elif contact:
            own["User-Agent"] = user_agent(contact)
        self._service = Service(url, timeout, own | (headers or {}))
        self.name = self._service.public_url
        self._can_scan = True
        self._spoken = f'!isLiteral(?x) || LANG(?x) IN ("", "mul") || LANGMATCHES(LANG(?x), "{self._language}")'

    def __repr__(self) -> str:
        return f"Sparql({self.name!r})"

    def entities(self, names: Sequence[str], guesses: Sequence[str] = ()) -> dict[str, list[Entity]]:
        wanted = [*names, *sorted(dict.fromkeys(guesses), key=len)[:_GUESSES]]
        # An endpoint's index finds only exact literals, so the usual spellings of each name are sent.
        spellings = {text for name in wanted for text in (name, name.lower(), name.title(), name.capitalize())}
        literals = [_literal(text, tag) for text in sorted(spellings) for tag in (None, self._language, "mul")]
        rows = self._select(
            f"SELECT DISTINCT ?e ?name {{ VALUES ?name {{ {' '.join(literals)} }} ?e ?p ?name "
            f"FILTER(?p IN ({_NAMES.replace(' ', ', ')})) }} LIMIT {_MATCHES}"
        )
        pairs = [(name_key(row["name"]["value"]), term) for row in rows if (term := self._term(row["e"]))]
        loaded = self._load({term for _, term in pairs})
        found = defaultdict(list)
        # One that has the name as its label comes first, and then the shortest IRI, which is mostly the oldest.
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
        named = {entity.id: entity for entity in entities if entity.id[0] == "<"}
        found = [
            (named[id], term, outgoing)
            for outgoing in (True, False)
            for id, row in self._for_each(list(named), partial(_relations_query, outgoing), lambda row: _iri(row["e"]))
            if (term := self._term(row["p"])) and _states_facts(term[1:-1])
        ]
        relations = self._load({term for _, term, _ in found}, as_relations=True)
        return [Link(entity, relations[term], outgoing) for entity, term, outgoing in dict.fromkeys(found)]

    def facts(self, links: Sequence[Link], limit: int, among: Sequence[Entity] | None = None) -> list[Fact]:
        ends = [end.id for end in among or () if end.id[0] == "<"]
        if among is not None and not ends:
            return []
        found = []
        for outgoing in (True, False):
            pairs = {f"({link.entity.id} {link.relation.id})": link for link in links if link.outgoing == outgoing}
            counts: Counter[str] = Counter()
            query = partial(self._ends_query, outgoing, ends)
            for pair, row in self._for_each(list(pairs), query, lambda row: f"({_iri(row['e'])} {_iri(row['p'])})"):
                term = self._term(row["x"], from_wikidata=WIKIDATA in pair.split()[1])
                if term and counts[pair] < limit:
                    counts[pair] += 1
                    found.append((pairs[pair], term))
        others = self._load({term for _, term in found})
        return list(dict.fromkeys(qualified(link, others[term], "", {}, origin=self.name) for link, term in found))

    def _ends_query(self, outgoing: bool, ends: Sequence[str], pairs: str) -> str:
        among = f"VALUES ?x {{ {' '.join(ends)} }}" if ends else ""
        pattern = f"?e ?p ?x FILTER({self._spoken})" if outgoing else "?x ?p ?e"
        return f"SELECT ?e ?p ?x {{ VALUES (?e ?p) {{ {pairs} }} {among} {pattern} }} LIMIT {_ROWS}"

    def _for_each(
        self, values: list[str], query: Callable[[str], str], owner: Callable[[Binding], str]
    ) -> list[tuple[str, Binding]]:
        """The rows for each of `values`. Where a hub uses up the limit, the others are asked for again without it."""
        found = []
        while values:
            asked, values = values[:_IRIS], values[_IRIS:]
            rows = [(value, row) for row in self._select(query(" ".join(asked))) if (value := owner(row)) in asked]
            sizes: Counter[str] = Counter()
            for value, row in rows:
                sizes[value] += int(row["n"]["value"]) if "n" in row else 1
            if sizes.total() >= _ROWS:
                [(hub, _)] = sizes.most_common(1)
                rows = [(value, row) for value, row in rows if value == hub]
                values += [value for value in asked if value != hub]
            found += rows
        return found

    def _load(self, terms: Collection[str], *, as_relations: bool = False) -> dict[str, Entity]:
        # Wikidata labels a property's entity, not the predicate that stands for it.
        owners = {term.replace(WIKIDATA_DIRECT, WIKIDATA_ENTITY): term for term in terms}
        owners |= {term: term for term in terms}
        iris = sorted(term for term in owners if term[0] == "<")
        predicates = ", ".join(f"<{iri}>" for iri in ([*NAMING, RDF_TYPE] if as_relations else NAMING))
        pattern = f"?e ?p ?x FILTER(?p IN ({predicates}) && ({self._spoken}))"
        if as_relations:
            inverse = f"{{ ?e <{INVERSE_OF}> ?other }} UNION {{ ?other <{INVERSE_OF}> ?e }}"
            pattern = f"{{ {pattern} }} UNION {{ {inverse} OPTIONAL {{ ?other <{RDFS}label> ?x }} }}"
        notes: dict[str, list[tuple[str, str]]] = defaultdict(list)
        for iri, row in self._for_each(
            iris, lambda values: f"SELECT * {{ VALUES ?e {{ {values} }} {pattern} }}", lambda row: _iri(row["e"])
        ):
            if note := self._note(row):
                notes[owners[iri]].append(note)
        return {term: described(term, sorted(notes[term]), is_relation=as_relations) for term in terms}

    def _note(self, row: Binding) -> tuple[str, str] | None:
        """The kind and the text of what a row of `_load` says: an inverse's name, a trait or a name."""
        node = row.get("x")
        if "other" in row:
            return INVERSE, node["value"] if node else described(_iri(row["other"]), ()).label
        if node and node["value"] in TRAITS:
            return TRAIT, TRAITS[node["value"]]
        if node and (kind := NAMING.get(row["p"]["value"])):
            return naming(kind, node.get("xml:lang"), self._language) or "", node["value"]
        return None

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

    def _select(self, query: str, timeout: float | None = None) -> list[Binding]:
        reply: Any = self._service.ask("POST", {"query": query}, timeout=timeout)
        try:
            return [
                {name: {"type": node["type"], "value": node["value"]} | node for name, node in row.items()}
                for row in reply["results"]["bindings"]
            ]
        except (LookupError, TypeError, AttributeError) as error:
            raise UnreachableError("its reply is not a SPARQL result") from error


def _relations_query(outgoing: bool, entities: str) -> str:
    edges = f"SELECT ?e ?p {{ VALUES ?e {{ {entities} }} {'?e ?p ?x' if outgoing else '?x ?p ?e'} }} LIMIT {_ROWS}"
    return f"SELECT ?e ?p (COUNT(*) AS ?n) {{ {edges} }} GROUP BY ?e ?p"


def _iri(node: dict[str, str]) -> str:
    return f"<{node['value']}>"


def _literal(text: str, language: str | None = None) -> str:
    # Some engines expand \u escapes before they parse, so no backslash of the text's own is sent at all.
    plain = "".join(letter if letter.isprintable() and letter != "\\" else " " for letter in text)
    return str(Literal(plain, language=language))


def _states_facts(iri: str) -> bool:
    return iri not in NAMING and (
        iri.startswith(WIKIDATA_DIRECT) or not iri.startswith((WIKIDATA, "http://wikiba.se/"))
    )
