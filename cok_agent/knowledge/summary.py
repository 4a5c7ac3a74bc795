"""What a store holds, in numbers. Counting reads every fact, so opening a store never does it."""

from collections import Counter
from typing import Literal, TypedDict

from cok_agent.knowledge.store import KnowledgeBase


class Summary(TypedDict):
    facts: int
    entities: int
    relations: dict[str, int]
    """The number of facts for each, the commonest first."""
    sources: list[str]
    trained: Literal["yes", "no", "out of date"]


def summarize(store: KnowledgeBase) -> Summary:
    counts = store.query("SELECT p, count(*) FROM facts GROUP BY p")
    loaded = store.load((relation for relation, _ in counts), as_relations=True)
    relations: Counter[str] = Counter()
    for relation, count in counts:
        relations[loaded[relation].label] += count
    [(entities,)] = store.query("SELECT count(*) FROM (SELECT s FROM facts UNION SELECT o FROM facts)")
    origins = store.query("SELECT DISTINCT name, credit FROM origins")
    return Summary(
        facts=len(store),
        entities=entities,
        relations=dict(relations.most_common()),
        sources=[f"{name} ({credit})" if credit else name for name, credit in origins],
        trained="out of date" if store.is_stale else "yes" if store.query("SELECT 1 FROM trained LIMIT 1") else "no",
    )
