"""Graphs of facts, and what they say about a question, a triple or a sentence."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from cok_agent.knowledge.facts import Fact, Match
    from cok_agent.knowledge.sources import KnowledgeSource, open_knowledge
    from cok_agent.knowledge.sparql import Sparql
    from cok_agent.knowledge.store import KnowledgeBase
    from cok_agent.knowledge.view import Knowledge
    from cok_agent.knowledge.wikidata import Wikidata

__all__ = ["Fact", "Knowledge", "KnowledgeBase", "KnowledgeSource", "Match", "Sparql", "Wikidata", "open_knowledge"]

_HOMES = {
    "Fact": "facts",
    "Knowledge": "view",
    "KnowledgeBase": "store",
    "KnowledgeSource": "sources",
    "Match": "facts",
    "Sparql": "sparql",
    "Wikidata": "wikidata",
    "open_knowledge": "sources",
}


def __getattr__(name: str) -> object:
    """Import each name on first use, so that a local store never pays for an HTTP client."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
