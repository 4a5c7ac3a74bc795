"""Graphs of facts, and what they say about a question, a triple or a sentence."""

from typing import TYPE_CHECKING

from cok_agent.knowledge.facts import Fact, Match
from cok_agent.knowledge.knowledge_base import KnowledgeBase
from cok_agent.knowledge.sources import KnowledgeSource, KnowledgeSources
from cok_agent.knowledge.view import Knowledge, open_knowledge
from cok_agent.lazy import importer

if TYPE_CHECKING:
    from cok_agent.knowledge.sparql import Sparql
    from cok_agent.knowledge.wikidata import Wikidata

__all__ = [
    "Fact",
    "Knowledge",
    "KnowledgeBase",
    "KnowledgeSource",
    "KnowledgeSources",
    "Match",
    "Sparql",
    "Wikidata",
    "open_knowledge",
]

# So that a local store never pays for an HTTP client.
__getattr__ = importer(__name__, {"sparql": ["Sparql"], "wikidata": ["Wikidata"]})
