"""How a question's words bear on the entities that it mentions."""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.retrieval.mentions import Mention
from cok_agent.knowledge.retrieval.relations import traits
from cok_agent.knowledge.retrieval.roles import names_a_deed, names_a_doer, rooted
from cok_agent.language.question_reading import COURTESIES, QuestionReading
from cok_agent.language.words import PREPOSITIONS, Word


def is_false_title(mention: Mention) -> bool:
    """Whether an opening "Name" or "Hello" has been taken for the work of that title."""
    return mention.text.lower() in COURTESIES and (not mention.start or mention.text.islower())


class Question(QuestionReading):
    def beside(self, mentions: Sequence[Mention]) -> list[Word]:
        """The words that may name a relation."""
        return [
            word
            for word in self.words
            if word.is_content
            and word.folded not in COURTESIES
            and word.folded != self.asks
            and not any(one.covers(word) for one in mentions)
        ]

    def neighbours(self, mention: Mention) -> tuple[list[Word], list[Word]]:
        """The words before a mention, the nearest first, and those after it."""
        before = [word for word in self.words if word.end <= mention.start and word.folded not in ("the", "a", "an")]
        return before[::-1], [word for word in self.words if word.start >= mention.end]

    def is_subject(self, mention: Mention, relation: Entity) -> bool | None:
        """Whether the question makes the mention this relation's subject or its object. None if it doesn't show."""
        if "symmetric" in traits(relation):
            return None
        before, after = self.neighbours(mention)
        label, last = relation.label, before[0].folded if before else ""
        is_doer, is_deed = names_a_doer(relation), names_a_deed(relation)
        has_root = partial(rooted, relation=relation)
        if last == "of" or (after and after[0].folded == "'s"):  # "The owner of Atlus"
            return not label.endswith(" of") if has_root(before[1:3] + after[1:3]) and not is_deed else None
        if last in PREPOSITIONS and not has_root(after):  # "Born in Basel"
            leads_here = label.endswith(f" {last}") or (is_doer if last == "by" else "place" in traits(relation))
            return False if leads_here and has_root(before[1:3]) else None
        if has_root(before[:1]):  # "Who owns Atlus?"
            return is_doer if is_doer or is_deed else None
        if has_root(after):  # "What does Sega own?", but "Where was Euler born?"
            if any(has_root([one]) and other.folded == "of" for one, other in pairwise(after)):
                return label.endswith(" of")
            return not (is_doer and last in ("do", "does", "did", "has", "have", "that", "which"))
        return None
