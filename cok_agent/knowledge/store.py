"""The local knowledge base."""

import hashlib
import json
import os
import re
import shutil
import sqlite3
import tempfile
import threading
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cok_agent.errors import InputError
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.importing import Added, Progress, import_files, writing
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.readers.rows import INVERSE, SourceFile
from cok_agent.knowledge.schema import FORMAT, check_format, is_store, store_errors, term_id
from cok_agent.knowledge.vocabulary import described, unit_of
from cok_agent.models import EMBEDDER
from cok_agent.models.cache import cache_folder

if TYPE_CHECKING:
    from rdflib import Graph

    from cok_agent.knowledge.plausibility.scorer import Scorer

_NAMESAKES = 30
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
    An `rdflib.Graph` is copied, as it is now, into a store that lasts as long as this object.
    """

    def __init__(self, path: "PathLike | Graph", *, language: str = "en") -> None:
        if not isinstance(path, str | os.PathLike):
            folder = tempfile.mkdtemp(prefix="cok-")
            weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
            graph, path = path, Path(folder, "graph")
            self.add(path, graph, language=language)
        given = Path(path).expanduser()
        if not given.is_file():
            problem = "is a folder" if given.is_dir() else "does not exist"
            raise InputError(f"{given} {problem}: name a file of triples, or a store made by `cok kb add`.")
        self.name = given.name
        self._source = None if is_store(given) else (given.resolve(), language.lower())
        self.path = _imported(*self._source) if self._source else given.resolve()
        self._local = threading.local()
        self._scorer: tuple[str, Scorer | None] | None = None
        self.query("SELECT 1")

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
            files = [SourceFile(one, language.lower(), frozenset(properties)) for one in paths]
            with writing(path.resolve()) as db:
                return import_files(db, files, progress)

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
        found = [text for (text,) in self.query("SELECT warning FROM origins") if text and self._source]
        return found + [f"{self.name} has changed since it was trained: run `cok kb train` again."] * self.is_stale

    def __len__(self) -> int:
        return int(self.query("SELECT facts FROM about")[0][0])

    def __repr__(self) -> str:
        return f"KnowledgeBase({self.name!r})"

    def query(self, sql: str, *parameters: object) -> list[Any]:
        return list(self.stream(sql, *parameters))

    def stream(self, sql: str, *parameters: object) -> Iterator[Any]:
        with store_errors(self.path):
            if not hasattr(self._local, "db"):
                self._local.db = self._connect()
            yield from self._local.db.execute(sql, parameters)

    def _connect(self) -> sqlite3.Connection:
        if self._source and not self.path.exists():  # The file changed, and its newer import replaced this one.
            self.path = _imported(*self._source)
        # In a read-only folder SQLite cannot make its lock files, and nothing can change the store.
        mode = "mode=rw" if os.access(self.path.parent, os.W_OK) else "immutable=1"
        db = sqlite3.connect(f"{self.path.as_uri()}?{mode}", uri=True, timeout=30, isolation_level=None)
        check_format(db, self.path)
        return db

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
            ORDER BY kind""",
            keys,
        )
        loaded = self.load(term for _, term in rows)
        found = defaultdict(list)
        for key, term in dict.fromkeys(rows):
            found[key].append(loaded[term])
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
        return [loaded[term] for (term,) in rows]

    def links(self, entities: Sequence[Entity]) -> list[Link]:
        rows = [
            (entity, relation, end == "s")
            for entity in entities
            for end in "so"
            for (relation,) in self.query(_RELATIONS.format(end=end), term_id(entity.id))
        ]
        relations = self.load((relation for _, relation, _ in rows), as_relations=True)
        return [Link(entity, relations[relation], outgoing) for entity, relation, outgoing in rows]

    def facts(self, links: Sequence[Link], limit: int, among: Sequence[Entity] | None = None) -> list[Fact]:
        ends = [] if among is None else [json.dumps([term_id(entity.id) for entity in among])]
        rows: list[tuple[Any, ...]] = []
        for link in links:
            near, far = "so" if link.outgoing else "os"
            rows += [
                (link, *row)
                for row in self.query(
                    f"""SELECT {far}, period, weight, name, credit FROM (
                        SELECT * FROM facts WHERE {near} = ? AND p = ? {f"AND {far} IN {_ANY}" * len(ends)} LIMIT ?
                    ) JOIN origins ON origins.id = origin ORDER BY weight DESC LIMIT ?""",
                    term_id(link.entity.id),
                    term_id(link.relation.id),
                    *ends,
                    max(limit, 200),
                    limit,
                )
            ]
        others = self.load(row[1] for row in rows)
        facts = []
        for link, other, period, weight, origin, credit in rows:
            head, tail = (link.entity, others[other]) if link.outgoing else (others[other], link.entity)
            facts.append(Fact(head, link.relation, tail, period, weight, origin, credit))
        return facts

    def load(self, ids: Iterable[int], *, as_relations: bool = False) -> dict[int, Entity]:
        """The entities with these ids."""
        if not (wanted := list(set(ids))):
            return {}
        notes: dict[tuple[int, str], list[tuple[str, str]]] = defaultdict(list)
        for number, term, kind, text in self.query(
            f"""SELECT terms.id, terms.text, kind, notes.text FROM terms LEFT JOIN notes ON term = terms.id
            WHERE terms.id IN {_ANY} ORDER BY terms.id, kind""",
            json.dumps(wanted),
        ):
            notes[number, term].append((str(kind), text))
        return {number: self._entity(term, found, as_relations) for (number, term), found in notes.items()}

    def _entity(self, term: str, notes: list[tuple[str, str]], is_relation: bool) -> Entity:
        if unit := unit_of(term):  # A dump may name a unit long after it uses it.
            label = self.load([term_id(unit)]).get(term_id(unit), described(unit, ())).label
            return Entity(term, term[1:].replace(unit, label))
        if inverses := [term_id(text) for kind, text in notes if kind == INVERSE]:
            names = self.query(f"SELECT text FROM notes WHERE term IN {_ANY} AND key NOTNULL", json.dumps(inverses))
            notes = [note for note in notes if note[0] != INVERSE] + [(INVERSE, name) for (name,) in names]
        return described(term, notes, is_relation=is_relation)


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


def _imported(file: Path, language: str) -> Path:
    """The cached store for a source file."""
    status = file.stat()
    place, state = (
        hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
        for identity in (
            (str(file.resolve()), language),
            (FORMAT, status.st_size, status.st_mtime_ns, status.st_ctime_ns),
        )
    )
    store = cache_folder() / "knowledge" / f"{place}-{state}.db"
    if not store.exists():
        with writing(store) as db:
            if not db.execute("SELECT 1 FROM origins").fetchone():  # Another process may have just done it.
                import_files(db, [SourceFile(file, language)])
        for outdated in store.parent.glob(f"{place}-*"):
            if not outdated.name.startswith(store.name):
                outdated.unlink(missing_ok=True)
    return store
