"""Asking several sources at once, so that one that is down or slow costs a bounded time and a warning."""

import contextvars
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cached_property
from typing import Any, TypeVar

from cok_agent.errors import UnreachableError
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.names import name_key
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.knowledge.store import Store

T = TypeVar("T")

PATIENCE = 30.0
"""Seconds that one turn waits, in all, for a source that is not a local store."""
_SCANNED = 100_000  # The most facts of a store that is read whole.


class RememberingSource:
    """A source that is asked nothing twice in one turn."""

    def __init__(self, source: KnowledgeSource) -> None:
        self.source, self.name = source, source.name
        self.is_remote = not isinstance(source, Store)
        self._met: dict[str, dict[Entity, None]] = {}  # The entities that have come up, in order, by `name_key`.
        self._links: dict[Entity, list[Link]] = {}
        self._facts: dict[tuple[Link, int, tuple[Entity, ...] | None], list[Fact]] = {}
        self._replies: dict[object, Any] = {}

    def followed_by(self, other: KnowledgeSource) -> "RememberingSource":
        """Another source with the same ids, which takes over the names found so far."""
        following = RememberingSource(other)
        following._met = self._met
        return following

    def _once(self, key: object, ask: Callable[[], T]) -> T:
        if key not in self._replies:
            self._replies[key] = ask()
        reply: T = self._replies[key]
        return reply

    def entities(self, names: Sequence[str], guesses: Sequence[str] = ()) -> Mapping[str, Sequence[Entity]]:
        if not self.is_remote:
            return self.source.entities(names, guesses)
        # A name that came up in this turn is the one meant, and needs no request.
        new = [name for name in dict.fromkeys(names) if name_key(name) not in self._met]
        found = dict(self._once(("entities", *new, None, *guesses), lambda: self.source.entities(new, guesses)))
        self._met |= {name_key(name): dict.fromkeys(found.get(name_key(name), ())) for name in new}
        return found | {key: list(met) for key in map(name_key, (*names, *guesses)) if (met := self._met.get(key))}

    def relations(self, names: Sequence[str]) -> list[Entity]:
        """The relations with one of these names. A service is not asked, since that would take a request."""
        return self.source.relations(names) if isinstance(self.source, Store) else []

    def all_relations(self) -> list[Entity]:
        store = self._small_store
        return self._once("all relations", store.all_relations) if store else []

    def facts_with(self, relation: Entity, limit: int) -> Sequence[Fact]:
        """The facts of the first `limit` subjects that have the relation."""
        if not (store := self._small_store):
            return []
        return self._once((relation, limit), lambda: store.facts(store.links_with(relation, limit), limit))

    @cached_property
    def _small_store(self) -> Store | None:
        """No index leads from a relation to its facts, so a service or a large store is not searched by relation."""
        return self.source if isinstance(self.source, Store) and len(self.source) <= _SCANNED else None

    def search(self, name: str, limit: int) -> Sequence[Entity]:
        return self._once(("search", name, limit), lambda: self.source.search(name, limit))

    def links(self, entities: Sequence[Entity]) -> Sequence[Link]:
        if new := [entity for entity in dict.fromkeys(entities) if entity not in self._links]:
            links = self.source.links(new)
            self._links |= {entity: [] for entity in new}
            for link in links:
                self._links[link.entity].append(link)
        return [link for entity in dict.fromkeys(entities) for link in self._links[entity]]

    def facts(self, links: Sequence[Link], limit: int, among: Sequence[Entity] | None = None) -> Sequence[Fact]:
        ends = None if among is None else tuple(among)
        if new := [link for link in dict.fromkeys(links) if (link, limit, ends) not in self._facts]:
            found = {link: self._facts.setdefault((link, limit, ends), []) for link in new}
            for fact in dict.fromkeys(self.source.facts(new, limit, among)):
                for link, far in ((fact.link, fact.tail), (fact.link_back, fact.head)):
                    if link in found and (ends is None or far in ends):
                        found[link].append(fact)
                    if self.is_remote and far.url:
                        self._met.setdefault(name_key(far.label), {})[far] = None
        return list(dict.fromkeys(fact for link in links for fact in self._facts[link, limit, ends]))


class Panel:
    """The sources of one turn. One that fails is left out for the rest of it."""

    def __init__(self, sources: Sequence[KnowledgeSource], patience: float = PATIENCE) -> None:
        self._patience = patience
        self._seconds_left = {RememberingSource(source): patience for source in sources}
        self.warnings: list[str] = []
        for source in list(self._seconds_left):
            try:
                if isinstance(source.source, Store):
                    self.warnings += source.source.warnings
            except UnreachableError as error:
                self._leave_out(source, str(error))

    @property
    def sources(self) -> list[KnowledgeSource]:
        return [source.source for source in self._seconds_left]

    def ask(self, work: Callable[[RememberingSource], T]) -> list[T]:
        """The results of the sources that answered, in their order."""
        sources, began = list(self._seconds_left), time.monotonic()
        remote = {source: _start(work, source) for source in sources if source.is_remote}
        results = {}
        for source in sorted(sources, key=lambda source: source.is_remote):  # Stores are read while services work.
            left = self._seconds_left.get(source, 0)
            try:
                if source in remote:
                    results[source], spent = remote[source].result(max(0, began + left - time.monotonic()))
                    self._seconds_left[source] = left - spent
                else:
                    results[source] = work(source)
            except (UnreachableError, TimeoutError) as error:
                self._leave_out(source, str(error) or f"it took over {self._patience:g} seconds")
        return [results[source] for source in sources if source in results]

    def _leave_out(self, source: RememberingSource, cause: str) -> None:
        if self._seconds_left.pop(source, None) is not None:
            self.warnings.append(f"{source.name} could not be used, so its facts are missing: {cause}.")


def _start(work: Callable[[RememberingSource], T], source: RememberingSource) -> "Future[tuple[T, float]]":
    """Run in a daemon thread. A pool's threads would keep the process alive for as long as a server hangs."""
    future: Future[tuple[T, float]] = Future()

    def run() -> None:
        began = time.monotonic()
        try:
            future.set_result((work(source), time.monotonic() - began))
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(run,), daemon=True).start()
    return future


@contextmanager
def traced(name: str, **inputs: object) -> Iterator[dict[str, object]]:
    """A child run in LangSmith, whose outputs the caller fills in. With tracing off, LangSmith is not even imported."""
    outputs: dict[str, object] = {}
    if "langsmith" in sys.modules or "true" in map(os.environ.get, ("LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2")):
        from langsmith import trace, utils

        if utils.tracing_is_enabled():
            with trace(name, "tool", inputs=inputs) as run:
                yield outputs
                run.end(outputs=outputs)
            return
    yield outputs
