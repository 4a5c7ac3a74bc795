"""The local knowledge base."""

import json
import os
import re
import shutil
import sqlite3
import tempfile
import threading
import time
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cok_agent.errors import InputError, UnreachableError
from cok_agent.knowledge.copies import copy_of, forget_deleted
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.importing import Added, Progress, import_files, remove_files, writing
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.readers.rows import INVERSE, SAME_AS, SourceFile
from cok_agent.knowledge.schema import check_format, is_store, store_errors, term_id
from cok_agent.knowledge.vocabulary import described, qualified, qualifier_terms, unit_of
from cok_agent.models import EMBEDDER

if TYPE_CHECKING:
    from rdflib import Graph

    from cok_agent.knowledge.plausibility.scorer import Scorer

_NAMESAKES = 300
_RETRY_SECONDS = 30
_ANY = "(SELECT value FROM json_each(?))"
# Steps from one relation to the next through the index, so an entity's 100,000 edges are never read.
_RELATIONS = """WITH RECURSIVE step(p) AS (
    SELECT min(p) FROM facts WHERE {end} = ?1
    UNION ALL SELECT (SELECT min(p) FROM facts WHERE {end} = ?1 AND p > step.p) FROM step WHERE p NOTNULL
) SELECT p FROM step WHERE p NOTNULL"""

PathLike = str | os.PathLike[str]


class KnowledgeBase:
    """Facts in an indexed file. Safe to share between threads.

    `path` is a store, or a source file, which is imported into the cache once and again only after it changes.
    The object follows its file: all threads see a change from their next look-up on.
    An `rdflib.Graph` is copied, as it is now, into a store that lasts as long as this object.
    """

    def __init__(self, path: "PathLike | Graph", *, language: str = "en") -> None:
        if not isinstance(path, str | os.PathLike):
            folder = tempfile.mkdtemp(prefix="cok-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            graph, path = path, Path(folder, "graph")
            self.add(path, graph, language=language)
        given = Path(path).expanduser()
        self._file, self._language = given.absolute(), language.lower()
        self._is_copy = not is_store(given)
        if self._is_copy:
            forget_deleted()
        if not given.is_file():
            problem = "is a folder" if given.is_dir() else "does not exist"
            raise InputError(f"{given} {problem}: name a file of triples, or a store made by `cok kb add`.")
        self.name = given.name
        self._local = threading.local()
        self._scorer: tuple[str, Scorer | None] | None = None
        self._unreadable: tuple[object, float, str] = (None, 0.0, "")
        with store_errors(given):
            self._open(self._state())

    @staticmethod
    def add(
        store: PathLike,
        *sources: "PathLike | Graph",
        language: str = "en",
        properties: Iterable[str] = (),
        progress: Progress | None = None,
    ) -> Added:
        """Import source files and rdflib graphs into a store, which is made if need be. All of them go in, or none."""
        path = Path(store).expanduser()
        if path.is_dir() or (path.exists() and path.stat().st_size and not is_store(path)):
            raise InputError(f"{path} is not a store: name the store first, then the files to add to it.")
        with tempfile.TemporaryDirectory() as scratch:
            paths = [_as_file(source, Path(scratch, str(at))) for at, source in enumerate(sources)]
            files = [
                SourceFile(one, language.lower(), frozenset(properties), one.is_relative_to(scratch)) for one in paths
            ]
            with writing(path.resolve(), [file.path for file in files if not file.is_temporary]) as db:
                return import_files(db, files, path.resolve(), progress)

    @staticmethod
    def remove(store: PathLike, *files: PathLike) -> int:
        """Drop the facts that only these files gave, and return their number. A file's name will do if unique."""
        if not is_store(path := Path(store).expanduser()):
            raise InputError(f"{path} is not a store: name the store first, then the files to remove from it.")
        with writing(path.resolve()) as db:
            return remove_files(db, [Path(file).expanduser() for file in files], path.resolve())

    def train(
        self,
        validation: PathLike | None = None,
        *,
        device: str | None = None,
        embedder: str = EMBEDDER,
        progress: Callable[[str], None] = lambda message: None,
    ) -> float:
        """Learn plausibility and keep it in the store. Returns the cross-validated accuracy of its calibration."""
        from cok_agent.knowledge.plausibility.training import train

        return train(self, Path(validation) if validation else None, device, embedder, progress)

    @property
    def warnings(self) -> list[str]:
        """Rows that a source file lost, and training that is out of date."""
        found = [text for (text,) in self.query("SELECT warning FROM origins") if text and self._is_copy]
        return found + [f"{self.name} has changed since it was trained: run `cok kb train` again."] * self.is_stale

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
            if (state := self._state()) == self._unreadable[0] and time.monotonic() < self._unreadable[1]:
                raise UnreachableError(self._unreadable[2])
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
        db = sqlite3.connect(f"{path.as_uri()}?{mode}", uri=True, timeout=30, isolation_level=None)
        check_format(db, path)
        self._local.state, self._local.db = state, db

    def scorer(self) -> "Scorer | None":
        """The trained embeddings, unless there are none or the facts have changed since."""
        found = self.query("SELECT data FROM trained JOIN about USING (revision) WHERE name = 'run'")
        if not found:
            return None
        if self._scorer is None or self._scorer[0] != found[0][0]:
            from cok_agent.knowledge.plausibility.scorer import load_scorer

            self._scorer = found[0][0], load_scorer(self)
        return self._scorer[1]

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

    def search(self, name: str, limit: int) -> list[Entity]:
        words = " ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", name_key(name)))
        if not words:
            return []
        rows = self.query(
            """SELECT term FROM notes WHERE id IN (SELECT rowid FROM words WHERE words MATCH ? LIMIT 2000)
            GROUP BY term ORDER BY min(length(key)), min(kind) LIMIT ?""",
            words,
            limit,
        )
        loaded = self.load(term for (term,) in rows)
        return list(dict.fromkeys(loaded[term] for (term,) in rows))

    def subjects(self, limit: int) -> list[str]:
        """The names of a few entities with many facts, among the first few thousand."""
        sql = "SELECT s FROM (SELECT s, p FROM facts LIMIT 5000) GROUP BY s ORDER BY count(DISTINCT p) DESC LIMIT ?"
        ids = [id for (id,) in self.query(sql, limit)]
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
            rows += [
                (link, *row)
                for own, relation in product(_ids(link.entity), _ids(link.relation))
                for row in self.query(
                    f"""SELECT {far}, period, weight, name, credit FROM (
                        SELECT * FROM facts WHERE {near} = ? AND p = ? {f"AND {far} IN {_ANY}" * len(ends)} LIMIT ?
                    ) JOIN origins ON origins.id = origin ORDER BY weight DESC LIMIT ?""",
                    own,
                    relation,
                    *ends,
                    max(limit, 200),
                    limit,
                )
            ]
        others = self.load(row[1] for row in rows)
        terms = [qualifier_terms(row[2]) for row in rows]
        named = {
            term: entity
            for at in (0, 1)
            for term, entity in self._load_terms({term for own in terms for term in own[at::2]}, at == 0).items()
        }
        facts = (
            qualified(link, others[other], scope, named, weight=weight, origin=origin, credit=credit)
            for link, other, scope, weight, origin, credit in rows
        )
        return list(dict.fromkeys(facts))

    def load(self, ids: Iterable[int], *, as_relations: bool = False) -> dict[int, Entity]:
        """The entities with these ids. Those that `owl:sameAs` joins are one."""
        wanted = set(ids)
        found, new = dict[int, tuple[str, list[tuple[str, str]]]](), wanted
        while new:
            for number, term, kind, text in self.query(
                f"""SELECT terms.id, terms.text, kind, notes.text FROM terms LEFT JOIN notes ON term = terms.id
                WHERE terms.id IN {_ANY} ORDER BY terms.id, kind""",
                json.dumps(list(new)),
            ):
                found.setdefault(number, (term, []))[1].append((str(kind), text))
            new = {id for number in new & found.keys() for id in _twins(found[number][1])} - found.keys() - new
        loaded = {}
        for number in wanted & found.keys():
            group = [number]
            for member in group:
                group += [id for id in dict.fromkeys(_twins(found[member][1])) if id not in group and id in found]
            # The one with the best kind of name stands for them all.
            members = sorted((found[id] for id in group), key=lambda member: (member[1][0][0], member[0]))
            entity = self._entity(members[0][0], [note for _, notes in members for note in notes], as_relations)
            loaded[number] = replace(entity, twins=tuple(term for term, _ in members[1:])) if group[1:] else entity
        return loaded

    def _load_terms(self, terms: set[str], as_relations: bool = False) -> dict[str, Entity]:
        """A qualifier or a unit is in the table of terms only if the source names it."""
        loaded = self.load(map(term_id, terms), as_relations=as_relations)
        return {term: loaded.get(term_id(term)) or self._entity(term, [], as_relations) for term in terms}

    def _entity(self, term: str, notes: list[tuple[str, str]], is_relation: bool) -> Entity:
        if unit := unit_of(term):  # A dump may name a unit long after it uses it.
            return Entity(term, term[1:].replace(unit, self._load_terms({unit})[unit].label))
        if inverses := [term_id(text) for kind, text in notes if kind == INVERSE]:
            names = self.query(f"SELECT text FROM notes WHERE term IN {_ANY} AND key NOTNULL", json.dumps(inverses))
            notes = [note for note in notes if note[0] != INVERSE] + [(INVERSE, name) for (name,) in names]
        return described(term, notes, is_relation=is_relation)


def _ids(entity: Entity) -> list[int]:
    return [term_id(term) for term in (entity.id, *entity.twins)]


def _twins(notes: list[tuple[str, str]]) -> list[int]:
    return [term_id(text) for kind, text in notes if kind == SAME_AS]


def _as_file(source: "PathLike | Graph", scratch: Path) -> Path:
    """A graph is written out, so that it goes through the same reader as any RDF."""
    if isinstance(source, str | os.PathLike):
        if not (file := Path(source).expanduser()).is_file():
            raise InputError(f"{file} is not a file: name a file of triples.")
        return file
    from rdflib import Graph

    if not isinstance(source, Graph):
        raise InputError(f"A {type(source).__name__} is not a source of triples: give a path or an rdflib.Graph.")
    scratch.mkdir()
    file, syntax = (scratch / "graph.nq", "nquads") if source.context_aware else (scratch / "graph.nt", "nt")
    source.serialize(file, syntax, encoding="utf-8")
    return file
