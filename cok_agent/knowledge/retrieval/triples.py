"""A triple whose relation is one of the graph's own names for it, which needs no verifier."""

import re
from collections.abc import Sequence

from cok_agent.knowledge.facts import Fact, Match
from cok_agent.knowledge.names import name_key, sole_value, spaced
from cok_agent.knowledge.retrieval.exclusion import CITED, excluding
from cok_agent.knowledge.retrieval.linking import is_called, link_entity
from cok_agent.knowledge.retrieval.paths import outgoing
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.knowledge.retrieval.relations import readings
from cok_agent.knowledge.retrieval.roles import runs_forward
from cok_agent.knowledge.sources import KnowledgeSource
from cok_agent.language.comparison import compare
from cok_agent.report import Triple

_VALUES = 50
_DATED = re.compile(r" (?:(?:until|in|from) \d{3,4}|formerly)$")


def best(matches: Sequence[Match]) -> Match:
    """A statement beats an exclusion, and both beat silence."""
    ranks = ("unknown", "contradicted", "supported")
    return max(matches, key=lambda match: (ranks.index(match.verdict), match.score), default=Match())


def match_names(triple: Triple, source: KnowledgeSource, context: str) -> Match:
    """What the source says under a label or an alias. A date may follow it, as in "mayor until 2017"."""
    subject, wording, object = triple
    forward = _from_subject(subject, wording, object, source, context, is_forward=True)
    if forward.facts or sole_value(object):
        return forward
    return _from_subject(object, wording, subject, source, context, is_forward=False)


def match_labels(triple: Triple, source: KnowledgeSource) -> Match:
    """The paper's check: the same three labels."""
    subject, relation, object = map(name_key, (triple.subject, spaced(triple.relation), triple.object))
    found = source.entities([triple.subject, triple.object])
    heads = [entity for entity in found.get(subject, ()) if name_key(entity.label) == subject]
    links = [one for one in outgoing(source, heads) if name_key(one.relation.label) == relation]
    facts = [*source.facts(links, _VALUES), *source.facts(links, 1, found.get(object, ()))]
    stated = (fact for fact in usable(facts, "") if name_key(fact.object) == object)
    return next((Match("supported", 1.0, (fact,)) for fact in stated), Match())


def _from_subject(
    subject: str, wording: str, object: str, source: KnowledgeSource, context: str, *, is_forward: bool
) -> Match:
    heads, dated = link_entity(subject, source, context), _DATED.search(wording)
    name = wording[: dated.start()] if dated else wording
    links = [
        one
        for one in outgoing(source, heads)
        if is_forward in (readings(name, one.relation) or [runs_forward(name, one.relation)])
    ]
    values = list(source.facts(links, _VALUES))
    if shown := [fact for fact in values if fact.triple[1:] == (wording, object) and is_forward and not fact.caveats]:
        return Match("supported", 1.0, (shown[0],))  # The fact as a model is shown it.
    # Whether a fact held at another date is for the verifier to say.
    stated = [fact for fact in usable(values, wording) if not dated and _ends_at(fact, object)]
    tails = link_entity(object, source, context) if links and not stated and not sole_value(object) else []
    if tails and not dated:
        stated = usable(source.facts(links, 1, tails), wording)
    if stated:
        return Match("supported", 1.0, (stated[0],))
    by_link = (excluding(source, source.facts([one], _VALUES), wording, object, tails) for one in links)
    rivals = [facts for facts in by_link if facts]
    # A namesake of whom nothing is said may be the one meant.
    if rivals and {facts[0].head for facts in rivals} == set(heads):
        return Match("contradicted", 0.0, tuple(rivals[0][:CITED]))
    return Match()


def _ends_at(fact: Fact, object: str) -> bool:
    if (claimed := sole_value(object)) and fact.value and object != fact.object:
        return compare(claimed, fact.value) == "same" and (bool(fact.value.unit) or not claimed.unit)
    return is_called(fact.tail, object)
