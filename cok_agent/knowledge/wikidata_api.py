"""Wikidata's Action API: batched, cached on disk, and within the published rate limits."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import orjson

from cok_agent.errors import InputError, UnreachableError
from cok_agent.knowledge.readers.rows import Row
from cok_agent.knowledge.web import USER_AGENT, Service
from cok_agent.knowledge.wikibase import entity_rows
from cok_agent.models.cache import cache_folder

_BATCH = 50
_PER_MINUTE, _PER_MINUTE_UNNAMED = 200, 10
_AT_ONCE = threading.BoundedSemaphore(3)
_TABLES = """
CREATE TABLE IF NOT EXISTS replies(key TEXT PRIMARY KEY, time REAL, value BLOB);
CREATE INDEX IF NOT EXISTS replies_by_time ON replies(time);
CREATE TABLE IF NOT EXISTS requests(url TEXT, time REAL);
"""


class WikidataApi:
    def __init__(self, url: str, contact: str, language: str, expiry: float, timeout: float) -> None:
        if not (contact.isascii() and contact.isprintable()):
            raise InputError("The Wikidata contact must be an e-mail or web address, on one line and in ASCII.")
        agent = USER_AGENT.replace(" ", f" ({contact}) ") if contact else USER_AGENT
        self._service = Service(url, timeout, {"User-Agent": agent})
        self._language, self._expiry, self._has_contact = language, expiry, bool(contact)
        self._scope = f"{self._service.public_url} {language} "

    def search(self, name: str) -> list[dict[str, str]]:
        """Items with a label or alias that starts so, the best known first: `id`, `label`, `matched`, `description`."""
        key = f"search {name.casefold()}"
        if (hits := self._recall([key]).get(key)) is None:
            fields = {"search": name[:250], "language": self._language, "uselang": self._language, "limit": "7"}
            with self._call("wbsearchentities", fields) as reply:
                hits = [
                    {
                        "id": hit["id"],
                        "label": hit.get("label") or hit["match"]["text"],
                        "matched": hit["match"]["text"],
                        "description": hit.get("description", ""),
                    }
                    for hit in reply["search"]
                    if not hit.get("description", "").startswith("Wikimedia ")
                ]
            self._keep({key: hits})
        return list(hits)

    def rows(self, ids: Sequence[str], *, claims: bool) -> dict[str, list[Row]]:
        """Each entity's names, and its facts if asked. A redirect gives its target's, and a missing one has none."""
        forms = ["claims"] if claims else ["names", "claims"]
        cached = self._recall([f"{form} {id}" for form in forms for id in ids])
        found = {key.split()[1]: rows for key, rows in cached.items()}
        missing = [id for id in dict.fromkeys(ids) if id not in found]
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            props = "labels|aliases|descriptions" + "|claims" * claims
            fields = {"ids": "|".join(batch), "props": props, "languages": f"{self._language}|mul"}
            with self._call("wbgetentities", fields) as reply:
                fetched = {id: list(entity_rows(reply["entities"][id], self._language)) for id in batch}
            self._keep({f"{forms[0]} {id}": rows for id, rows in fetched.items()})
            found |= fetched
        return found

    @contextmanager
    def _call(self, action: str, fields: dict[str, str]) -> Iterator[Any]:
        with _AT_ONCE:
            reply = self._service.ask("GET", {"action": action, "format": "json", **fields}, wait_turn=self._wait_turn)
        try:
            if "error" in reply:
                raise UnreachableError(f"it answered with the error {str(reply['error']['code'])[:80]}")
            yield reply
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise UnreachableError("its reply is not in the form of Wikidata's API") from error

    def _wait_turn(self, deadline: float) -> None:
        """Keep to the limit per minute. The count is on disk, because the limit covers all of a user's processes."""
        limit, url = _PER_MINUTE if self._has_contact else _PER_MINUTE_UNNAMED, self._service.public_url
        with self._cache() as db:
            db.execute("DELETE FROM requests WHERE time < ?", (time.time() - 60,))
            sql = "SELECT time FROM requests WHERE url = ? ORDER BY time DESC LIMIT 1 OFFSET ?"
            oldest = db.execute(sql, (url, limit - 1)).fetchone()
            wait = max(0.0, oldest[0] + 60 - time.time()) if oldest else 0.0
            if wait and time.monotonic() + wait > deadline:
                remedy = (
                    "" if self._has_contact else f"; set COK_WIKIDATA_CONTACT to your e-mail address for {_PER_MINUTE}"
                )
                raise UnreachableError(f"its limit of {limit} requests a minute is used up{remedy}")
            db.execute("INSERT INTO requests VALUES (?, ?)", (url, time.time() + wait))
        time.sleep(wait)

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection]:
        path = cache_folder() / "knowledge" / "wikidata-1.db"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path, timeout=10)) as db, db:
                db.executescript(_TABLES)
                yield db
        except (sqlite3.DatabaseError, OSError) as error:
            raise UnreachableError(f"its cache {path} cannot be used ({error})") from error

    def _recall(self, keys: Sequence[str]) -> dict[str, Any]:
        sql = """SELECT wanted.value, replies.value FROM json_each(?) AS wanted
            JOIN replies ON replies.key = ? || wanted.value WHERE time > ?"""
        with self._cache() as db:
            rows = db.execute(sql, (orjson.dumps(keys).decode(), self._scope, time.time() - self._expiry)).fetchall()
        return {key: orjson.loads(value) for key, value in rows}

    def _keep(self, values: Mapping[str, object]) -> None:
        with self._cache() as db:
            db.execute("DELETE FROM replies WHERE time < ?", (time.time() - self._expiry,))
            rows = [(self._scope + key, time.time(), orjson.dumps(value)) for key, value in values.items()]
            db.executemany("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", rows)
