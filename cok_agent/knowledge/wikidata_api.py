"""Wikidata's Action API: batched, cached on disk, and within the published rate limits."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

import orjson

from cok_agent.errors import UnreachableError
from cok_agent.knowledge.readers.rows import Row
from cok_agent.knowledge.web import Service, user_agent
from cok_agent.knowledge.wikibase import entity_rows
from cok_agent.models.cache import cache_folder

HITS = 7
_BATCH = 50
_LONGEST_SEARCH = 250  # Characters.
_NAMES = "labels|aliases|descriptions"
_PER_MINUTE = 200
_AT_ONCE = threading.BoundedSemaphore(3)
_TABLES = """
CREATE TABLE IF NOT EXISTS replies(key TEXT PRIMARY KEY, time REAL, value BLOB);
CREATE INDEX IF NOT EXISTS replies_by_time ON replies(time);
CREATE TABLE IF NOT EXISTS requests(url TEXT, time REAL);
"""


class WikidataApi:
    def __init__(self, url: str, contact: str, language: str, expiry: float, timeout: float) -> None:
        self._service = Service(url, timeout, {"User-Agent": user_agent(contact)})
        self._language, self._languages, self._expiry = language, f"{language}|mul", expiry
        self._scope = f"{self._service.public_url} {language} "

    def search(self, name: str) -> list[dict[str, str]]:
        """Items with a label or alias that starts so, the best known first: `id`, `label`, `matched`, `description`."""
        key = f"search {name.casefold()}"
        if (hits := self._recall([key]).get(key)) is None:
            fields = {"search": name[:_LONGEST_SEARCH], "language": self._language, "uselang": self._language}
            with self._call("wbsearchentities", {**fields, "limit": str(HITS)}) as reply:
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

    def titled(self, names: Sequence[str]) -> dict[str, str]:
        """The item whose Wikipedia article has each name, if any. One request serves 50, and brings their facts."""
        cached = self._recall([f"title {name}" for name in names])
        found = {key.removeprefix("title "): id for key, id in cached.items()}
        site = f"{self._language}wiki"
        if batch := [name for name in names if name not in found and "|" not in name][:_BATCH]:
            fields = {"sites": site, "sitefilter": site, "titles": "|".join(batch), "languages": self._languages}
            with self._call("wbgetentities", {**fields, "props": f"{_NAMES}|claims|sitelinks"}) as reply:
                items = [item for item in reply["entities"].values() if "missing" not in item]
                ids = {item["sitelinks"][site]["title"]: item["id"] for item in items}
                self._keep({f"claims {item['id']}": list(entity_rows(item, self._language)) for item in items})
            self._keep({f"title {name}": ids.get(name, "") for name in batch})
            found |= ids
        return {name: id for name in names if (id := found.get(name))}

    def rows(self, ids: Sequence[str], *, claims: bool) -> dict[str, list[Row]]:
        """Each entity's names, and its facts if asked. A redirect gives its target's, and a missing one has none."""
        forms, props = (["claims"], f"{_NAMES}|claims") if claims else (["names", "claims"], _NAMES)
        cached = self._recall([f"{form} {id}" for form in forms for id in ids])
        found = {key.split()[1]: rows for key, rows in cached.items()}
        missing = [id for id in dict.fromkeys(ids) if id not in found]
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            fields = {"ids": "|".join(batch), "props": props, "languages": self._languages}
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
        url = self._service.public_url
        with self._cache() as db:
            db.execute("DELETE FROM requests WHERE time < ?", (time.time() - 60,))
            sql = "SELECT time FROM requests WHERE url = ? ORDER BY time DESC LIMIT 1 OFFSET ?"
            oldest = db.execute(sql, (url, _PER_MINUTE - 1)).fetchone()
            wait = max(0.0, oldest[0] + 60 - time.time()) if oldest else 0.0
            if wait and time.monotonic() + wait > deadline:
                raise UnreachableError(f"its limit of {_PER_MINUTE} requests a minute is used up")
            db.execute("INSERT INTO requests VALUES (?, ?)", (url, time.time() + wait))
        time.sleep(wait)

    @contextmanager
    def _cache(self) -> Iterator[sqlite3.Connection]:
        path = cache_folder() / "knowledge" / "wikidata-2.db"
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if not path.exists():  # It shows what the user has asked about.
                path.touch(0o600)
                path.with_stem("wikidata-1").unlink(missing_ok=True)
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
