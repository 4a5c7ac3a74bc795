"""The one protocol that every knowledge source follows."""

from collections.abc import Mapping, Sequence
from typing import Protocol, runtime_checkable

from cok_agent.knowledge.facts import Entity, Fact, Link


@runtime_checkable
class KnowledgeSource(Protocol):
    """Look-ups by name and by edge. Each raises `UnreachableError` if the source is down or too slow."""

    @property
    def name(self) -> str:
        """What warnings call the source."""
        ...

    def entities(self, names: Sequence[str], guesses: Sequence[str] = ()) -> Mapping[str, Sequence[Entity]]:
        """The entities whose label or alias is one of these, by `name_key`, the best known first.

        `guesses` are stretches of text that are probably no name. A source may skip them if look-ups are costly.
        """
        ...

    def search(self, name: str, limit: int) -> Sequence[Entity]:
        """Entities with a name that holds all these words."""
        ...

    def links(self, entities: Sequence[Entity]) -> Sequence[Link]:
        """The relations that these entities take part in. A source may know only the outgoing ones."""
        ...

    def facts(self, links: Sequence[Link], limit: int, among: Sequence[Entity] | None = None) -> Sequence[Fact]:
        """Up to `limit` facts for each link, or only those whose other end is `among` these entities."""
        ...


KnowledgeSources = Sequence[KnowledgeSource] | KnowledgeSource | None
"""What a `knowledge` argument takes."""
