"""Whether a list's items belong under its lead-in or question.

"The Hull depot has: Hare (Toyota)" says that Hare is at Hull, though the item by itself speaks only of its make.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.retrieval.mentions import Mention
from cok_agent.knowledge.retrieval.paths import implied, outgoing
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.language.degrees import COMPARING
from cok_agent.language.words import NEGATIONS, tokenize, word_set

_AFTER_ITEM = re.compile(r"""["”]?(?:$|[,:]| [-–—(]|[–—]| (?:by|with|from) )""")
_CONTRASTING = NEGATIONS | COMPARING | word_set("other outside except besides unlike compare compared compares versus")
_FEW = 5


@dataclass(frozen=True)
class LeadIn:
    text: str
    things: Sequence[Entity]
    """What it names. Each item must be joined to one of them."""

    @classmethod
    def of(cls, text: str, things: Sequence[Entity]) -> "LeadIn | None":
        """None if the items may as well be what the things are not joined to."""
        is_contrast = any(word.folded in _CONTRASTING for word in tokenize(text))
        return cls(text, things) if things and not is_contrast else None

    def admits(self, entities: Sequence[Entity], source: RememberingSource) -> bool:
        """Whether a fact or a sound path joins one of an item's entities to one of the things."""
        if not set(entities).isdisjoint(self.things):
            return True
        links = outgoing(source, entities)
        facts = [*source.facts(links, _FEW, self.things), *source.facts(outgoing(source, self.things), _FEW, entities)]
        if usable(facts, self.text):
            return True
        # It takes a remote source many requests to follow every link.
        facts = [] if source.is_remote else usable(source.facts(links, _FEW), self.text)
        return any(end in self.things for fact in facts for end, _ in implied(source, fact))


def find_item(claim: str, mentions: Sequence[Mention]) -> Mention | None:
    """The name that opens an item or a table's row, where only details follow it."""
    for name in mentions[:1]:
        opens = claim[: name.start].strip('"“ ').lower() in ("", "the")
        if name.is_name and opens and _AFTER_ITEM.match(claim, name.end):
            return name
    return None
