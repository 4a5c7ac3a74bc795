"""Wikidata, live."""

import os
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from cok_agent.errors import UnreachableError
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.readers.rows import ALIAS, DESCRIPTION, LABEL, NOTES
from cok_agent.knowledge.sparql import Sparql
from cok_agent.knowledge.vocabulary import described, qualified, qualifiers_in, unit_of
from cok_agent.knowledge.wikibase import CREDIT, entity_id, term
from cok_agent.knowledge.wikidata_api import HITS, WikidataApi

API = "https://www.wikidata.org/w/api.php"
QUERY_SERVICE = "https://query.wikidata.org/sparql"

_SEARCHES = 6
_SEARCHED_SINGLY = 2  # More names are first looked up together, by title.
_NAMESAKES = 3
_FEW = 4


class _Row(NamedTuple):
    subject: str
    relation: str
    value: str
    scope: str
    weight: float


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
        found = self._by_title(names) if len(names) > _SEARCHED_SINGLY else {}
        for name in [name for name in names if name_key(name) not in found][:_SEARCHES]:
            key = name_key(name)
            if named := [entity for entity in self.search(name, HITS) if key in map(name_key, entity.names)]:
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
        relations = self._load({row.relation for rows in claims.values() for row in rows}, claims=False)
        return [
            Link(entity, relations[relation], True)
            for entity, rows in claims.items()
            for relation in dict.fromkeys(row.relation for row in rows)
        ]

    def facts(self, links: Sequence[Link], limit: int, among: Sequence[Entity] | None = None) -> list[Fact]:
        claims = self._claims([link.entity for link in links])
        ends = None if among is None else {entity.id for entity in among}
        chosen = []
        for link in links:
            rows = [row for row in claims.get(link.entity, ()) if link.outgoing and row.relation == link.relation.id]
            rows = [row for row in rows if ends is None or row.value in ends]
            latest_first = sorted(rows, key=lambda row: (row.weight, row.scope), reverse=True)
            chosen += [(link, row) for row in latest_first[:limit]]
        values = {row.value for _, row in chosen}
        qualifiers = {term for _, row in chosen for pair in qualifiers_in(row.scope) for term in pair}
        # A few values are fetched with their own facts, which saves a request if the question goes on from them.
        loaded = self._load(values | qualifiers, claims=len(values) <= _FEW and not qualifiers)
        return [
            qualified(link, loaded[row.value], row.scope, loaded, weight=row.weight, origin=self.name, credit=CREDIT)
            for link, row in chosen
        ]

    def _claims(self, entities: Sequence[Entity]) -> dict[Entity, list[_Row]]:
        ids = {entity: id for entity in entities if entity.id[0] == "<" and (id := entity_id(entity.id))}
        rows = self._rows(list(ids.values()), claims=True)
        return {entity: [row for row in rows[id] if row.relation not in NOTES] for entity, id in ids.items()}

    def _load(self, terms: Collection[str], *, claims: bool) -> dict[str, Entity]:
        ids = {text: entity_id(text) for text in sorted(terms)}
        rows = self._rows([id for id in ids.values() if id], claims=claims)
        loaded = {}
        for text, id in ids.items():
            found = rows[id] if id else []
            notes = [(row.relation, row.value) for row in found if row.relation in NOTES]
            if unit := unit_of(text):
                loaded[text] = Entity(text, text[1:].replace(unit, described(unit, notes).label))
            else:  # A redirect's rows are its target's, and so is the address to cite.
                loaded[text] = replace(described(found[0].subject if found else text, notes), id=text)
        return loaded

    def _rows(self, ids: Sequence[str], *, claims: bool) -> dict[str, list[_Row]]:
        return {id: [_Row(*row) for row in rows] for id, rows in self._api.rows(ids, claims=claims).items()}
