"""What the checks and the graph ask of the knowledge sources."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any

from cok_agent.errors import InputError, UnreachableError
from cok_agent.knowledge.asking import PATIENCE, Panel, RememberingSource, T, traced
from cok_agent.knowledge.facts import Fact, Match
from cok_agent.knowledge.knowledge_base import KnowledgeBase
from cok_agent.knowledge.retrieval import choosing
from cok_agent.knowledge.retrieval.relations import Meanings
from cok_agent.knowledge.retrieval.search import Answer, Search
from cok_agent.knowledge.retrieval.subgraph import Subgraph
from cok_agent.knowledge.retrieval.topics import find_subgraphs
from cok_agent.knowledge.retrieval.triples import best, match_labels, match_names
from cok_agent.knowledge.sources import KnowledgeSource, KnowledgeSources
from cok_agent.models import EMBEDDER
from cok_agent.report import Triple

_LONGEST = 2000
"""Characters of a question or claim that are read. No sentence that a graph could state is longer."""


class Knowledge:
    """One turn's view of zero or more sources. Making one costs nothing."""

    def __init__(
        self, sources: KnowledgeSources = None, embedder: str = EMBEDDER, *, patience: float = PATIENCE
    ) -> None:
        listed: list[Any] = list(sources) if isinstance(sources, list | tuple) else [sources] * (sources is not None)
        for source in listed:
            if not isinstance(source, KnowledgeBase | KnowledgeSource):
                raise InputError(
                    f"{source!r} is not a knowledge source: pass KnowledgeBase(path), Wikidata() or Sparql(url)."
                )
        self._has_sources = bool(listed)
        self._meanings = Meanings(embedder)
        self._searches: dict[tuple[str, RememberingSource], Search] = {}
        self._panel = Panel(listed, patience)

    def __bool__(self) -> bool:
        return self._has_sources

    @property
    def warnings(self) -> list[str]:
        """What could not be checked, and why."""
        return self._panel.warnings

    def facts_for(self, question: str, limit: int) -> list[Fact]:
        """The few facts that bear on a question, best first, with the steps of a path next to each other."""
        return self._choose(
            "knowledge.facts_for",
            question,
            limit,
            lambda source: choosing.for_question(self._search(question, source), limit),
        )

    def facts_about(self, name: str, limit: int) -> list[Fact]:
        """Facts about whatever has this name or, failing that, a name with these words in it."""
        return self._choose("knowledge.facts_about", name, limit, lambda source: choosing.for_name(name, source, limit))

    def answers(self, question: str) -> list[Answer]:
        """What the sources give as the answer, where a path accounts for every word of the question."""
        if len(question) > _LONGEST:
            return []
        return list(chain.from_iterable(self._panel.ask(lambda source: self._search(question, source).answers())))

    def likely_answers(self, question: str) -> list[Answer]:
        """Where the path leads that fits the question best, even if it leaves a word over."""
        found = self._panel.ask(lambda source: self._search(question, source).likely_answers())
        return list(chain.from_iterable(found))

    def corrections(self, claim: Triple | str, limit: int) -> list[Fact]:
        """What the sources say in place of a triple or a sentence that failed."""
        text = (claim if isinstance(claim, str) else " ".join(claim))[:_LONGEST]

        def work(source: RememberingSource) -> list[choosing.RankedPath]:
            [subgraph] = find_subgraphs([(text, "")], source, self._meanings)
            return choosing.for_claim(subgraph)

        return self._choose("knowledge.corrections", text, limit, work)

    def evidence(
        self, claims: Sequence[tuple[str, str]], question: str, read: Callable[[Subgraph], T]
    ) -> list[list[T]]:
        """For each claim of a text, given with its context, what `read` makes of its subgraph in each source.

        A subgraph looks its facts up as they are needed, so it is read within its source's time limit.
        """
        claims = [(claim if len(claim) <= _LONGEST else "", context) for claim, context in claims]
        question, facts = question[:_LONGEST], list[str]()

        def work(source: RememberingSource) -> list[T]:
            search = partial(self._search, question, source)
            subgraphs = list(find_subgraphs(claims, source, self._meanings, question, search))
            facts.extend(str(fact.triple) for subgraph in subgraphs for fact in subgraph.joining)
            return list(map(read, subgraphs))

        with traced("knowledge.evidence", claims=[claim for claim, _ in claims]) as outputs:
            by_source, outputs["facts"] = self._panel.ask(work), facts
        return [[one[at] for one in by_source] for at in range(len(claims))]

    def match(self, triple: Triple, context: str = "") -> Match:
        """What the sources say of a triple under their own names for its relation. `context` tells namesakes apart."""
        return self._match("knowledge.match", triple, lambda source: match_names(triple, source, context))

    def match_exactly(self, triple: Triple) -> Match:
        """The paper's check: the same three labels, or else only a plausibility."""
        return self._match("knowledge.match_exactly", triple, lambda source: match_labels(triple, source))

    def _search(self, question: str, source: RememberingSource) -> Search:
        """Wikidata's API knows only an item's own facts, so what it leaves open goes to the query service."""
        if (question, source) not in self._searches:
            search = Search(question[:_LONGEST], source, self._meanings)
            service = getattr(source.source, "query_service", None)
            if service and search.routes and not search.best():
                try:
                    wider = Search(search.question.text, source.followed_by(service), self._meanings)
                    search = wider if wider.best() else search
                except UnreachableError as error:
                    self.warnings.append(f"{service.name} could not be used, so its facts are missing: {error}.")
            self._searches[question, source] = search
        return self._searches[question, source]

    def _choose(
        self, name: str, about: str, limit: int, work: Callable[[RememberingSource], list[choosing.RankedPath]]
    ) -> list[Fact]:
        if not self or limit < 1:
            return []
        with traced(name, about=about, limit=limit) as outputs:
            facts = choosing.flatten(chain.from_iterable(self._panel.ask(work)), limit)
            outputs["facts"] = [str(fact.triple) for fact in facts]
        return facts

    def _match(self, name: str, triple: Triple, work: Callable[[RememberingSource], Match]) -> Match:
        if not self or not all(part.strip() for part in triple) or sum(map(len, triple)) > _LONGEST:
            return Match()
        with traced(name, triple=list(triple)) as outputs:
            match = replace(best(self._panel.ask(work)), plausibility=self._plausibility(triple))
            facts = [str(fact.triple) for fact in match.facts]
            outputs |= {"verdict": match.verdict, "facts": facts, "plausibility": match.plausibility}
        return match

    def _plausibility(self, triple: Triple) -> float | None:
        scorers = [store.scorer() for store in self._panel.sources if isinstance(store, KnowledgeBase)]
        scores = [scorer.score(triple) for scorer in scorers if scorer]
        return max((score for score in scores if score is not None), default=None)


def open_knowledge(spec: str) -> KnowledgeSource:
    """The source that a `--kb` option names: `wikidata`, a SPARQL address, a store or a source file."""
    if spec.lower() == "wikidata":
        from cok_agent.knowledge.wikidata import Wikidata

        return Wikidata()
    if spec.lower().startswith(("http://", "https://")):
        from cok_agent.knowledge.sparql import Sparql

        return Sparql(spec)
    return KnowledgeBase(spec)
