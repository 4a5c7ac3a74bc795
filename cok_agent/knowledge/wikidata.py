"""Wikidata, live."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta

from cok_agent.errors import UnreachableError
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.readers.rows import ALIAS, DESCRIPTION, LABEL, NOTES, Row
from cok_agent.knowledge.sparql import Sparql
from cok_agent.knowledge.vocabulary import described, qualified, qualifier_terms, unit_of
from cok_agent.knowledge.wikibase import CREDIT, entity_id, term
from cok_agent.knowledge.wikidata_api import WikidataApi

API = "https://www.wikidata.org/w/api.php"
QUERY_SERVICE = "https://query.wikidata.org/sparql"

_SEARCHES = 6
_NAMESAKES = 3
_FEW = 4


class Wikidata:
    """Wikidata through its API, which gives the facts about an item. Those that point to it come from `query_service`.

    `contact` is the operator's e-mail or web address (or `COK_WIKIDATA_CONTACT`), which Wikimedia requires. `url` (or
    `COK_WIKIDATA_URL`) names a mirror, and `query_url` (or `COK_WIKIDATA_QUERY_URL`) the mirror's query service, if
    it has one. `timeout` is seconds a request.
    """

    name = "Wikidata"

    def __init__(
        self,
        contact: str | None = None,
        *,
        language: str = "en",
        url: str | None = None,
        query_url: str | None = None,
        expiry: timedelta = timedelta(days=7),
        timeout: float = 10.0,
    ) -> None:
        contact = contact or os.environ.get("COK_WIKIDATA_CONTACT", "")
        url = url or os.environ.get("COK_WIKIDATA_URL") or API
        self._api = WikidataApi(url, contact, language, expiry.total_seconds(), timeout)
        query_url = query_url or os.environ.get("COK_WIKIDATA_QUERY_URL") or (QUERY_SERVICE if url == API else None)
        self.query_service = (
            Sparql(query_url, language=language, timeout=timeout, contact=contact) if query_url else None
        )
        if self.query_service:
            self.query_service.name = "Wikidata's query service"

    def __repr__(self) -> str:
        return "Wikidata()"

    def entities(self, names: Sequence[str], guesses: Sequence[str] = ()) -> dict[str, list[Entity]]:
        found = self._by_title(names) if len(names) > 2 else {}
        for name in [name for name in names if name_key(name) not in found][:_SEARCHES]:
            key = name_key(name)
            if named := [entity for entity in self.search(name, 7) if key in map(name_key, entity.names)]:
                found[key] = named[:_NAMESAKES]
        return found

    def _by_title(self, names: Sequence[str]) -> dict[str, list[Entity]]:
        """A search takes a request for each name, so many names are first tried as Wikipedia's titles."""
        with suppress(UnreachableError):  # A mirror may have no titles. If it is down, a search will say so.
            ids = self._api.titled(names)
            loaded = self._load({term(id) for id in ids.values()}, claims=True)
            items = {name_key(name): loaded[term(id)] for name, id in ids.items()}
            return {key: [item] for key, item in items.items() if not item.description.startswith("Wikimedia ")}
        return {}

    def search(self, name: str, limit: int) -> list[Entity]:
        return [
            described(
                term(hit["id"]), ((LABEL, hit["label"]), (ALIAS, hit["matched"]), (DESCRIPTION, hit["description"]))
            )
            for hit in self._api.search(name)[:limit]
        ]

    def links(self, entities: Sequence[Entity]) -> list[Link]:
        claims = self._claims(entities)
        relations = self._load({row[1] for rows in claims.values() for row in rows}, claims=False)
        return [
            Link(entity, relations[relation], True)
            for entity, rows in claims.items()
            for relation in dict.fromkeys(row[1] for row in rows)
        ]

    def facts(self, links: Sequence[Link], limit: int, among: Sequence[Entity] | None = None) -> list[Fact]:
        claims = self._claims([link.entity for link in links])
        ends = None if among is None else {entity.id for entity in among}
        chosen = []
        for link in links:
            rows = [row for row in claims.get(link.entity, ()) if link.outgoing and row[1] == link.relation.id]
            rows = [row for row in rows if ends is None or row[2] in ends]
            latest_first = sorted(rows, key=lambda row: (row[4], row[3]), reverse=True)
            chosen += [(link, row) for row in latest_first[:limit]]
        values = {row[2] for _, row in chosen}
        qualifiers = {term for _, row in chosen for term in qualifier_terms(row[3])}
        # A few values are fetched with their own facts, which saves a request if the question goes on from them.
        loaded = self._load(values | qualifiers, claims=len(values) <= _FEW and not qualifiers)
        return [
            qualified(link, loaded[row[2]], row[3], loaded, weight=row[4], origin=self.name, credit=CREDIT)
            for link, row in chosen
        ]

    def _claims(self, entities: Sequence[Entity]) -> dict[Entity, list[Row]]:
        ids = {entity: id for entity in entities if entity.id[0] == "<" and (id := entity_id(entity.id))}
        rows = self._api.rows(list(ids.values()), claims=True)
        return {entity: [row for row in rows[id] if row[1] not in NOTES] for entity, id in ids.items()}

    def _load(self, terms: Collection[str], *, claims: bool) -> dict[str, Entity]:
        ids = {text: entity_id(text) for text in sorted(terms)}
        rows = self._api.rows([id for id in ids.values() if id], claims=claims)
        loaded = {}
        for text, id in ids.items():
            found = rows[id] if id else []
            notes = [(row[1], row[2]) for row in found if row[1] in NOTES]
            if unit := unit_of(text):
                loaded[text] = Entity(text, text[1:].replace(unit, described(unit, notes).label))
            else:  # A redirect's rows are its target's, and so is the address to cite.
                loaded[text] = replace(described(found[0][0] if found else text, notes), id=text)
        return loaded
