"""What the server answers and checks with: a model, and sources that follow their files."""

import asyncio
import logging
import threading
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from langchain_core.callbacks import Callbacks
from langchain_core.documents import Document
from langchain_core.language_models import BaseChatModel

from cok_agent.citation.paths import PathHider
from cok_agent.documents import DocumentIndex
from cok_agent.documents.corpus import Corpus
from cok_agent.errors import InputError
from cok_agent.graph import create_cok_graph
from cok_agent.graph.wiring import Graph
from cok_agent.integrations.records import Record, check_record
from cok_agent.integrations.turns import Messages, Show, Write, aanswer
from cok_agent.knowledge import KnowledgeBase, KnowledgeSource
from cok_agent.report import Report, headings_of
from cok_agent.settings import Settings

logger = logging.getLogger(__name__)

_EXAMPLES = 3
_SKIMMED = 12  # Documents without a title whose headings are read.


class _Edition(NamedTuple):
    """The documents as they were at one time. A request keeps to one edition from start to end."""

    paths: list[str]
    corpus: Corpus | None
    graph: Graph


class Assistant:
    """Reports leave it without this machine's folders in them.

    `corpus` was opened from `paths`. `examples` are questions to offer a visitor.
    """

    def __init__(
        self,
        model: BaseChatModel,
        settings: Settings,
        corpus: Corpus | None,
        paths: Sequence[str],
        knowledge: Sequence[KnowledgeSource],
        examples: Sequence[str] = (),
    ) -> None:
        self._model, self._settings, self._knowledge = model, settings, knowledge
        self._paths, self._examples = paths, examples
        self._embedder = corpus.embedder if corpus else None
        self._edition, self._lock = self._edition_of(list(paths), corpus), threading.Lock()
        self.hider = PathHider(paths)

    async def answer(
        self,
        messages: Messages,
        sources: Sequence[str | Document],
        show: Show = lambda step: None,
        write: Write | None = None,
        callbacks: Callbacks = None,
    ) -> Report:
        def pass_on(report: Report) -> None:
            if write:
                write(self._public(report, sources))

        edition = await asyncio.to_thread(self._current)
        report = await aanswer(edition.graph, messages, sources, show, pass_on if write else None, callbacks)
        return self._public(self._noting_losses(report, edition), sources)

    def check(self, record: Record) -> Report:
        edition = self._current()
        report = check_record(record, corpus=edition.corpus, knowledge=self._knowledge, settings=self._settings)
        return self._public(self._noting_losses(report, edition), record.sources)

    def source_names(self) -> list[str]:
        corpus = self._current().corpus
        titles = corpus.titles() if corpus else {}
        documents = [title or self.hider.name(name) for name, title in titles.items()]
        return documents + [self.hider.name(source.name) for source in self._knowledge]

    def examples(self) -> list[str]:
        if self._examples:
            return list(self._examples)
        corpus = self._current().corpus
        topics = _topics(corpus) if corpus else []
        stores = [source for source in self._knowledge if isinstance(source, KnowledgeBase)]
        topics += [subject for store in stores for subject in store.subjects(_EXAMPLES)]
        return [f"Tell me about {topic}." for topic in dict.fromkeys(topics)][:_EXAMPLES]

    def _noting_losses(self, report: Report, edition: _Edition) -> Report:
        """Documents that are gone are not the same as documents that say nothing."""
        if not self._paths or (edition.corpus is not None and len(edition.paths) == len(self._paths)):
            return report
        warning = "Some of the server's documents are missing or unreadable, so they were not consulted."
        return {**report, "warnings": [*report["warnings"], warning]}

    def _public(self, report: Report, sent: Sequence[str | Document]) -> Report:
        documents = [source for source in sent if isinstance(source, Document)]
        own = {value for one in documents for value in (one.id, *one.metadata.values()) if isinstance(value, str)}
        return self.hider.in_report(report, keep=own)

    def _current(self) -> _Edition:
        """Requests that arrive during a change wait for it, so none is answered from what has been corrected."""
        with self._lock:
            paths, corpus, _ = self._edition
            present = [path for path in self._paths if Path(path).exists()]
            for path in paths:
                if path not in present:
                    logger.warning("%s no longer exists. Answering without it until it is back.", path)
            # With no corpus, the paths could not be read last time, and are tried again.
            if present != paths or (corpus.is_stale() if corpus else present):
                self._edition = self._edition_of(present, self._reopened(present))
            return self._edition

    def _reopened(self, paths: list[str]) -> Corpus | None:
        try:
            return Corpus.open(paths, self._embedder)  # Even with no paths, it has the cache forget what was deleted.
        except InputError as error:
            if paths:
                logger.warning("Answering without documents. %s", error)
            return None

    def _edition_of(self, paths: list[str], corpus: Corpus | None) -> _Edition:
        k, reranker = max(1, self._settings.chunks), self._settings.reranker
        retriever = DocumentIndex(corpus=corpus, k=k, reranker=reranker) if corpus else None
        graph = create_cok_graph(self._model, retriever=retriever, knowledge=self._knowledge, settings=self._settings)
        return _Edition(paths, corpus, graph)


def _topics(corpus: Corpus) -> list[str]:
    """The documents' titles, then first headings. A file's name, such as "notes" or "final_v2", is no topic."""
    titles = corpus.titles()
    topics = [title for title in titles.values() if title]
    for name in islice((name for name, title in titles.items() if not title), _SKIMMED):
        headings = (heading for chunk in corpus.whole(name) for heading in headings_of(None, chunk.metadata))
        topics += islice(headings, 1)
    return topics
