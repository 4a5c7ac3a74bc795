"""The local knowledge base: a store that can be added to, corrected and trained."""

import os
import shutil
import tempfile
import weakref
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from cok_agent.errors import InputError
from cok_agent.knowledge.importing import Added, Progress, import_files, remove_files, writing
from cok_agent.knowledge.readers.rows import SourceFile
from cok_agent.knowledge.schema import is_store
from cok_agent.knowledge.store import PathLike, Store
from cok_agent.models import EMBEDDER

if TYPE_CHECKING:
    from rdflib import Graph

    from cok_agent.knowledge.plausibility.scorer import Scorer


class KnowledgeBase(Store):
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
        super().__init__(path, language=language)
        self._scorer: tuple[str, Scorer | None] | None = None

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

    def summary(self) -> dict[str, Any]:
        """What the store holds. Counting reads every fact, so opening a store never does it."""
        counts = dict(self.query("SELECT p, count(*) FROM facts GROUP BY p"))
        relations: Counter[str] = Counter()
        for id, relation in self.load(counts, as_relations=True).items():
            relations[relation.label] += counts[id]
        origins = self.query("SELECT DISTINCT name, credit FROM origins")
        trained = "yes" if self.query("SELECT 1 FROM trained LIMIT 1") else "no"
        return {
            "facts": len(self),
            "entities": self.query("SELECT count(*) FROM (SELECT s FROM facts UNION SELECT o FROM facts)")[0][0],
            "relations": dict(relations.most_common()),
            "sources": [f"{name} ({credit})" if credit else name for name, credit in origins],
            "trained": "out of date" if self.is_stale else trained,
        }

    def scorer(self) -> "Scorer | None":
        """The trained embeddings, unless there are none or the facts have changed since."""
        found = self.query("SELECT data FROM trained JOIN about USING (revision) WHERE name = 'run'")
        if not found:
            return None
        if self._scorer is None or self._scorer[0] != found[0][0]:
            from cok_agent.knowledge.plausibility.scorer import load_scorer

            self._scorer = found[0][0], load_scorer(self)
        return self._scorer[1]


def _as_file(source: "PathLike | Graph", scratch: Path) -> Path:
    """A graph is written out, so that it goes through the same reader as any RDF."""
    if isinstance(source, str | os.PathLike):
        if not (file := Path(source).expanduser()).is_file():
            raise InputError(f"{file} is not a file: name a file of triples or a spreadsheet.")
        return file
    from rdflib import Graph

    if not isinstance(source, Graph):
        raise InputError(f"A {type(source).__name__} is not a source of triples: give a path or an rdflib.Graph.")
    scratch.mkdir()
    file, syntax = (scratch / "graph.nq", "nquads") if source.context_aware else (scratch / "graph.nt", "nt")
    source.serialize(file, syntax, encoding="utf-8")
    return file
