"""Wikidata, live."""

import os
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import timedelta

from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.readers.rows import ALIAS, DESCRIPTION, LABEL, NOTES, Row
from cok_agent.knowledge.vocabulary import described, unit_of
from cok_agent.knowledge.wikibase import CREDIT, entity_id, term
from cok_agent.knowledge.wikidata_api import WikidataApi

API = "https://www.wikidata.org/w/api.php"

_SEARCHES = 2
_NAMESAKES = 3
_FEW = 4


class Wikidata:
    """Wikidata through its API, which gives the facts about an item but not those that point to it.

    `contact` is the operator's e-mail or web address (or `COK_WIKIDATA_CONTACT`). With one, Wikimedia allows 200
    requests a minute instead of 10. `url` (or `COK_WIKIDATA_URL`) names a mirror. `timeout` is seconds a request.
    """

    name = "Wikidata"

    def __init__(
        self,
        contact: str | None = None,
        *,
        language: str = "en",
        url: str | None = None,
        expiry: timedelta = timedelta(days=7),
        timeout: float = 10.0,
    ) -> None:
        contact = contact or os.environ.get("COK_WIKIDATA_CONTACT", "")
        url = url or os.environ.get("COK_WIKIDATA_URL") or API
        self._api = WikidataApi(url, contact, language, expiry.total_seconds(), timeout)

    def __repr__(self) -> str:
        return "Wikidata()"

    def entities(self, names: Sequence[str], guesses: Sequence[str] = ()) -> dict[str, list[Entity]]:
        found = {}
        for name in names[:_SEARCHES]:
            key = name_key(name)
            if named := [entity for entity in self.search(name, 7) if key in map(name_key, entity.names)]:
                found[key] = named[:_NAMESAKES]
        return found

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
        # A few values are fetched with their own facts, which saves a request if the question goes on from them.
        loaded = self._load(values, claims=len(values) <= _FEW)
        return [
            Fact(link.entity, link.relation, loaded[row[2]], row[3], row[4], self.name, CREDIT) for link, row in chosen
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
