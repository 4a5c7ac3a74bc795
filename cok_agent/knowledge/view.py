"""What the checks and the graph ask of the knowledge sources."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from cok_agent.errors import InputError, UnreachableError
from cok_agent.knowledge.asking import PATIENCE, Panel, RememberingSource, traced
from cok_agent.knowledge.facts import Fact, Match
from cok_agent.knowledge.matching import choosing
from cok_agent.knowledge.matching.judging import Judge, best
from cok_agent.knowledge.matching.linking import Party
from cok_agent.knowledge.matching.resemblance import Models
from cok_agent.knowledge.matching.statements import distinct, find_statements
from cok_agent.knowledge.names import name_key, spaced
from cok_agent.knowledge.phrases import read_phrase
from cok_agent.knowledge.retrieval import choosing as chooser
from cok_agent.knowledge.retrieval.questions import Answer, Search
from cok_agent.knowledge.retrieval.relations import Meanings
from cok_agent.knowledge.retrieval.spelling import respelled
from cok_agent.knowledge.sources import KnowledgeSource, KnowledgeSources
from cok_agent.knowledge.store import KnowledgeBase
from cok_agent.models import EMBEDDER, ENTAILER, Entailer
from cok_agent.report import Triple

_LONGEST = 2000
"""Characters of a question or claim that are read. No sentence that a graph could state is longer."""


class Knowledge:
    """One turn's view of zero or more sources. Making one costs nothing."""

    def __init__(
        self,
        sources: KnowledgeSources = None,
        embedder: str = EMBEDDER,
        entailer: str | Entailer = ENTAILER,
        *,
        patience: float = PATIENCE,
    ) -> None:
        listed: list[Any] = list(sources) if isinstance(sources, list | tuple) else [] if sources is None else [sources]
        self._sources: list[KnowledgeSource] = listed
        for source in listed:
            if not isinstance(source, KnowledgeBase | KnowledgeSource):
                raise InputError(
                    f"{source!r} is not a knowledge source: pass KnowledgeBase(path), Wikidata() or Sparql(url)."
                )
        self._models = Models(embedder, entailer)
        self._meanings = Meanings(embedder)
        self._searched: dict[tuple[str, RememberingSource], list[Search]] = {}
        self._panel = Panel(listed, patience)

    def __bool__(self) -> bool:
        return bool(self._sources)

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
            lambda source: [
                one for search in self._searches(question, source) for one in chooser.for_question(search, limit)
            ],
        )

    def facts_about(self, name: str, limit: int) -> list[Fact]:
        """Facts about whatever has this name or, failing that, a name with these words in it."""
        return self._choose("knowledge.facts_about", name, limit, lambda source: chooser.for_name(name, source, limit))

    def answers(self, question: str) -> list[Answer]:
        """What the sources give as the answer, where a path accounts for every word of the question."""

        def work(source: RememberingSource) -> list[Answer]:
            return [answer for search in self._searches(question, source) for answer in search.answers()]

        return list(chain.from_iterable(self._panel.ask(work))) if len(question) <= _LONGEST else []

    def addresses(self, question: str, triples: Sequence[Triple], said: str = "") -> bool:
        """Whether these facts, or the claims `said` that they bear out, speak to what the question asks."""
        return chooser.addresses(question, triples, said, self._meanings)

    def _searches(self, question: str, source: RememberingSource) -> list[Search]:
        """Wikidata's API knows only an item's own facts, so what it leaves open goes to the query service."""
        if (question, source) not in self._searched:
            stores = [source.source] if isinstance(source.source, KnowledgeBase) else []
            searches = [Search(respelled(question[:_LONGEST], stores), source, self._meanings)]
            if (service := getattr(source.source, "query_service", None)) and not searches[0].best():
                try:
                    searches.append(Search(searches[0].question.text, source.followed_by(service), self._meanings))
                except UnreachableError as error:
                    self.warnings.append(f"{service.name} could not be used, so its facts are missing: {error}.")
            self._searched[question, source] = searches[-1:] if searches[-1].best() else searches[:1]
        return self._searched[question, source]

    def corrections(self, triple: Triple, limit: int) -> list[Fact]:
        """What the sources say in place of a triple that failed."""

        def work(source: KnowledgeSource) -> list[choosing.Ranked]:
            subject, object = Party(triple[0], source), Party(triple[2], source)
            return choosing.for_triple(
                subject, read_phrase(triple[1]), object, self._judge(source), self._models.similarity
            )

        return self._choose("knowledge.corrections", str(triple), limit, work)

    def match(self, triple: Triple, context: str = "") -> Match:
        """Whether a source states the triple, in whatever words. `context` tells namesakes apart."""

        def work(source: KnowledgeSource) -> Match:
            subject, object = Party(triple[0], source, context), Party(triple[2], source, context)
            return self._judge(source).claim(subject, read_phrase(triple[1]), object)

        return self._match("knowledge.match", triple, work)

    def match_exactly(self, triple: Triple) -> Match:
        """The paper's check: the same three labels, or else only a plausibility."""
        subject, relation, object = name_key(triple[0]), name_key(spaced(triple[1])), name_key(triple[2])

        def work(source: KnowledgeSource) -> Match:
            found = source.entities([triple[0], triple[2]])
            heads = [entity for entity in found.get(subject, ()) if name_key(entity.label) == subject]
            links = [
                link for link in source.links(heads) if link.outgoing and name_key(link.relation.label) == relation
            ]
            facts = [*source.facts(links, 50), *source.facts(links, 1, found.get(object, ()))]
            return next(
                (
                    Match("supported", 1.0, (fact,))
                    for fact in facts
                    if name_key(fact.object) == object and not fact.has_ended
                ),
                Match(),
            )

        return self._match("knowledge.match_exactly", triple, work)

    def statements(self, claim: str, context: str = "", earlier: str = "") -> list[Match]:
        """The facts and paths that a sentence states or goes against, in its order.

        `earlier` is the sentence or question before it, which shows what an opening pronoun stands for.
        """
        if not self or len(claim) > _LONGEST:
            return []
        with traced("knowledge.statements", claim=claim) as outputs:
            found = self._panel.ask(
                lambda source: find_statements(claim, self._judge(source), context, earlier[-_LONGEST:])
            )
            matches = distinct(list(chain.from_iterable(found)))
            outputs["matches"] = [_shown(match) for match in matches]
        return matches

    def _judge(self, source: KnowledgeSource) -> Judge:
        return Judge(source, self._models.resemblance)

    def _choose(
        self, name: str, about: str, limit: int, work: Callable[[KnowledgeSource], list[choosing.Ranked]]
    ) -> list[Fact]:
        if not self or limit < 1:
            return []
        with traced(name, about=about, limit=limit) as outputs:
            facts = choosing.flatten(chain.from_iterable(self._panel.ask(work)), limit)
            outputs["facts"] = [str(fact.triple) for fact in facts]
        return facts

    def _match(self, name: str, triple: Triple, work: Callable[[KnowledgeSource], Match]) -> Match:
        if not self or not all(part.strip() for part in triple) or sum(map(len, triple)) > _LONGEST:
            return Match()
        with traced(name, triple=list(triple)) as outputs:
            match = replace(best(self._panel.ask(work)), plausibility=self._plausibility(triple))
            outputs |= _shown(match)
        return match

    def _plausibility(self, triple: Triple) -> float | None:
        scorers = [store.scorer() for store in self._panel.stores]
        scores = [scorer.score(triple) for scorer in scorers if scorer]
        return max((score for score in scores if score is not None), default=None)


def _shown(match: Match) -> dict[str, object]:
    facts = [str(fact.triple) for fact in match.facts]
    return {"verdict": match.verdict, "wording": match.wording, "facts": facts, "plausibility": match.plausibility}
