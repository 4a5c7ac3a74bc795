"""Look-ups in a store's SQLite file."""

import json
import os
import re
import sqlite3
import threading
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from cok_agent.errors import InputError, UnreachableError
from cok_agent.knowledge.copies import copy_of, forget_deleted
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.readers.rows import INVERSE, SAME_AS
from cok_agent.knowledge.schema import check_format, is_store, store_errors, term_id
from cok_agent.knowledge.vocabulary import described, qualified, qualifiers_in, unit_of

_NAMESAKES = 300
_RETRY_SECONDS = 30
_LOCK_SECONDS = 30  # How long to wait for a writer.
_SEARCHED_NAMES, _SAMPLED_FACTS = 2000, 5000  # The most that are read, so that a large store answers as fast.
_WEIGHED = 200  # A link's heaviest facts are chosen among this many, so that a hub's are never all read.
_ANY = "(SELECT value FROM json_each(?))"
# Steps from one relation to the next through the index, so an entity's 100,000 edges are never read.
_RELATIONS = """WITH RECURSIVE step(p) AS (
    SELECT min(p) FROM facts WHERE {end} = ?1
    UNION ALL SELECT (SELECT min(p) FROM facts WHERE {end} = ?1 AND p > step.p) FROM step WHERE p NOTNULL
) SELECT p FROM step WHERE p NOTNULL"""

PathLike = str | os.PathLike[str]
_Notes = list[tuple[str, str]]
"""A term's notes, each a kind and a text."""


class Store:
    def __init__(self, path: PathLike, *, language: str = "en") -> None:
        given = Path(path).expanduser()
        self._file, self._language = given.absolute(), language.lower()
        self._is_copy = not is_store(given)
        if self._is_copy:
            forget_deleted()
        if not given.is_file():
            problem = "is a folder" if given.is_dir() else "does not exist"
            raise InputError(
                f"{given} {problem}: name a file of triples, a spreadsheet, or a store made by `cok kb add`."
            )
        self.name = given.name
        self._local = threading.local()
        self._unreadable: tuple[object, float, str] = (None, 0.0, "")  # The file's state, when to try again, and why.
        with store_errors(given):
            self._open(self._state())

    @property
    def warnings(self) -> list[str]:
        """Rows that a source file lost, and training that is out of date."""
        found = [text for (text,) in self.query("SELECT warning FROM origins") if text and self._is_copy]
        if self.is_stale:
            found.append(f"{self.name} has changed since it was trained: run `cok kb train` again.")
        return found

    def __len__(self) -> int:
        return int(self.query("SELECT facts FROM about")[0][0])

    def __repr__(self) -> str:
        return f"KnowledgeBase({self.name!r})"

    def query(self, sql: str, *parameters: object) -> list[Any]:
        return list(self.stream(sql, *parameters))

    def stream(self, sql: str, *parameters: object) -> Iterator[Any]:
        with store_errors(self.path):
            yield from self._connection().execute(sql, parameters)

    def _connection(self) -> sqlite3.Connection:
        """This thread's, to the file as it is now. A file that has gone or broken gives no facts, not its old ones."""
        try:
            state, (broken_state, retry_at, cause) = self._state(), self._unreadable
            if state == broken_state and time.monotonic() < retry_at:
                raise UnreachableError(cause)
            if state != getattr(self._local, "state", None):
                self._open(state)
        except OSError as error:
            forget_deleted()
            raise UnreachableError(f"{self.name} cannot be read ({error.strerror})") from error
        except InputError as error:
            cause = str(error).replace(str(self._file), self.name).rstrip(".")
            self._unreadable = state, time.monotonic() + _RETRY_SECONDS, cause
            raise UnreachableError(cause) from error
        db: sqlite3.Connection = self._local.db
        return db

    def _state(self) -> tuple[int, ...]:
        """What changes when a connection is out of date. None may cross a fork."""
        status = self._file.stat()
        return os.getpid(), status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _open(self, state: tuple[int, ...]) -> None:
        self.path = path = copy_of(self._file, self._language) if self._is_copy else self._file.resolve()
        # In a read-only folder SQLite cannot make its lock files.
        mode = "mode=rw" if os.access(path.parent, os.W_OK) else "immutable=1"
        self._local.state = self._local.db = None
        db = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=_LOCK_SECONDS, isolation_level=None)
        check_format(db, path)
        self._local.state, self._local.db = state, db

    @property
    def is_stale(self) -> bool:
        """Whether facts were added after training."""
        return bool(
            self.query("SELECT 1 FROM trained, about WHERE name = 'run' AND trained.revision != about.revision")
        )

    def entities(self, names: Sequence[str], guesses: Sequence[str] = ()) -> dict[str, list[Entity]]:
        keys = json.dumps(list({name_key(name) for name in (*names, *guesses)}))
        rows = self.query(
            f"""SELECT value, term FROM json_each(?) JOIN notes
            ON notes.id IN (SELECT id FROM notes WHERE key = value ORDER BY kind LIMIT {_NAMESAKES})
            WHERE EXISTS (SELECT 1 FROM facts WHERE s = term) OR EXISTS (SELECT 1 FROM facts WHERE o = term)
                OR EXISTS (SELECT 1 FROM notes AS own WHERE own.term = notes.term AND own.kind = {SAME_AS})
            ORDER BY kind""",
            keys,
        )
        loaded = self.load(term for _, term in rows)
        found = defaultdict(list)
        for key, entity in dict.fromkeys((key, loaded[term]) for key, term in rows):
            found[key].append(entity)
        return dict(found)

    def relations(self, names: Sequence[str]) -> list[Entity]:
        """No index lists the relations, so they are known by having a name and being at neither end of a fact."""
        rows = self.query(
            f"""SELECT term FROM notes WHERE key IN {_ANY} AND NOT EXISTS (SELECT 1 FROM facts WHERE s = term)
            AND NOT EXISTS (SELECT 1 FROM facts WHERE o = term) LIMIT {_NAMESAKES}""",
            json.dumps([name_key(name) for name in names]),
        )
        return list(self.load((term for (term,) in rows), as_relations=True).values())

    def all_relations(self) -> list[Entity]:
        """This and `links_with` read every fact."""
        return list(self.load((id for (id,) in self.query("SELECT DISTINCT p FROM facts")), as_relations=True).values())

    def links_with(self, relation: Entity, limit: int) -> list[Link]:
        rows = self.query(f"SELECT DISTINCT s FROM facts WHERE p IN {_ANY} LIMIT ?", json.dumps(_ids(relation)), limit)
        return [Link(entity, relation, True) for entity in self.load(id for (id,) in rows).values()]

    def search(self, name: str, limit: int) -> list[Entity]:
        words = " ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", name_key(name)))
        if not words:
            return []
        rows = self.query(
            """SELECT term FROM notes WHERE id IN (SELECT rowid FROM words WHERE words MATCH ? LIMIT ?)
            GROUP BY term ORDER BY min(length(key)), min(kind) LIMIT ?""",
            words,
            _SEARCHED_NAMES,
            limit,
        )
        loaded = self.load(term for (term,) in rows)
        return list(dict.fromkeys(loaded[term] for (term,) in rows))

    def subjects(self, limit: int) -> list[str]:
        """The names of a few entities with many facts, among the first few thousand."""
        sql = "SELECT s FROM (SELECT s, p FROM facts LIMIT ?) GROUP BY s ORDER BY count(DISTINCT p) DESC LIMIT ?"
        ids = [id for (id,) in self.query(sql, _SAMPLED_FACTS, limit)]
        loaded = self.load(ids)
        return list(dict.fromkeys(loaded[id].label for id in ids))

    def known_words(self, words: Sequence[str]) -> list[str]:
        """Those of some lower-case words that occur in a name."""
        sql = "SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM words WHERE words MATCH json_quote(value))"
        return [word for (word,) in self.query(sql, json.dumps(list(dict.fromkeys(words))))]

    def links(self, entities: Sequence[Entity]) -> list[Link]:
        rows = [
            (entity, relation, end == "s")
            for entity in entities
            for end in "so"
            for id in _ids(entity)
            for (relation,) in self.query(_RELATIONS.format(end=end), id)
        ]
        relations = self.load((relation for _, relation, _ in rows), as_relations=True)
        return list(dict.fromkeys(Link(entity, relations[relation], outgoing) for entity, relation, outgoing in rows))

    def facts(self, links: Sequence[Link], limit: int, among: Sequence[Entity] | None = None) -> list[Fact]:
        ends = [] if among is None else [json.dumps([id for entity in among for id in _ids(entity)])]
        rows: list[tuple[Any, ...]] = []
        for link in links:
            near, far = "so" if link.outgoing else "os"
            only_among = f"AND {far} IN {_ANY}" if ends else ""
            rows += [
                (link, *row)
                for own, relation in product(_ids(link.entity), _ids(link.relation))
                for row in self.query(
                    f"""SELECT {far}, period, weight, name, credit FROM (
                        SELECT * FROM facts WHERE {near} = ? AND p = ? {only_among} LIMIT ?
                    ) JOIN origins ON origins.id = origin ORDER BY weight DESC LIMIT ?""",
                    own,
                    relation,
                    *ends,
                    max(limit, _WEIGHED),
                    limit,
                )
            ]
        others = self.load(other for _, other, *_ in rows)
        pairs = [pair for _, _, scope, *_ in rows for pair in qualifiers_in(scope)]
        named = self._load_terms({relation for relation, _ in pairs}, as_relations=True)
        named |= self._load_terms({value for _, value in pairs})
        facts = (
            qualified(link, others[other], scope, named, weight=weight, origin=origin, credit=credit)
            for link, other, scope, weight, origin, credit in rows
        )
        return list(dict.fromkeys(facts))

    def load(self, ids: Iterable[int], *, as_relations: bool = False) -> dict[int, Entity]:
        """The entities with these ids. Those that `owl:sameAs` joins are one."""
        wanted = set(ids)
        found = self._read_with_twins(wanted)
        loaded = {}
        for number in wanted & found.keys():
            group = [number]
            for member in group:
                group += [id for id in dict.fromkeys(_twins(found[member][1])) if id not in group and id in found]
            # The one with the best kind of name stands for them all.
            members = sorted((found[id] for id in group), key=lambda member: (member[1][0][0], member[0]))
            entity = self._entity(members[0][0], [note for _, notes in members for note in notes], as_relations)
            loaded[number] = replace(entity, twins=tuple(term for term, _ in members[1:])) if len(group) > 1 else entity
        return loaded

    def _read_with_twins(self, ids: set[int]) -> dict[int, tuple[str, _Notes]]:
        """The term and the notes of each id, and of each that `owl:sameAs` leads to."""
        found: dict[int, tuple[str, _Notes]] = {}
        while ids:
            for number, term, kind, text in self.query(
                f"""SELECT terms.id, terms.text, kind, notes.text FROM terms LEFT JOIN notes ON term = terms.id
                WHERE terms.id IN {_ANY} ORDER BY terms.id, kind""",
                json.dumps(list(ids)),
            ):
                found.setdefault(number, (term, []))[1].append((str(kind), text))
            ids = {id for number in ids & found.keys() for id in _twins(found[number][1])} - found.keys() - ids
        return found

    def _load_terms(self, terms: set[str], as_relations: bool = False) -> dict[str, Entity]:
        """A qualifier or a unit is in the table of terms only if the source names it."""
        loaded = self.load(map(term_id, terms), as_relations=as_relations)
        return {term: loaded.get(term_id(term)) or self._entity(term, [], as_relations) for term in terms}

    def _entity(self, term: str, notes: _Notes, is_relation: bool) -> Entity:
        if unit := unit_of(term):  # A dump may name a unit long after it uses it.
            return Entity(term, term[1:].replace(unit, self._load_terms({unit})[unit].label))
        if term[0] == '"':  # Its note only repeats it.
            notes = [note for note in notes if note[1] != term[1:]]
        if inverses := [term_id(text) for kind, text in notes if kind == INVERSE]:
            names = self.query(f"SELECT text FROM notes WHERE term IN {_ANY} AND key NOTNULL", json.dumps(inverses))
            notes = [note for note in notes if note[0] != INVERSE] + [(INVERSE, name) for (name,) in names]
        return described(term, notes, is_relation=is_relation)


def _ids(entity: Entity) -> list[int]:
    return [term_id(term) for term in (entity.id, *entity.twins)]


def _twins(notes: _Notes) -> list[int]:
    return [term_id(text) for kind, text in notes if kind == SAME_AS]
