"""What a question asks, as far as its small words show it."""

import re
from collections.abc import Sequence
from functools import partial
from itertools import pairwise

from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.retrieval.mentions import Mention
from cok_agent.knowledge.retrieval.relations import traits
from cok_agent.knowledge.retrieval.roles import names_a_deed, names_a_doer, rooted
from cok_agent.knowledge.retrieval.tallies import COMPARING
from cok_agent.language.questions import find_question_word
from cok_agent.language.values import find_values
from cok_agent.language.words import PREPOSITIONS, Word, tokenize, word_set

_COURTESIES = word_set(
    "hi hello hey please thanks thank tell know give name list describe explain identify information facts something "
    "anything everything all other many much kind sort type called currently current now today exactly one"
)
_AS_WHO = {"whom": "who", "whose": "who"}
_RELATIVE = word_set("that which where who whose")
_TIMES = word_set("year date day month")
_SORT_WITHIN = 3  # Words after the question word, as in "what kind of boat".
_COUNT = re.compile(r"(?i)\bhow many\b|\bnumber of\b|\bcount\b")
_LESSER = word_set("less least fewer fewest lower lowest smaller smallest earlier earliest first")


def is_false_title(mention: Mention) -> bool:
    """Whether an opening "Name" or "Hello" has been taken for the work of that title."""
    return mention.text.lower() in _COURTESIES and (not mention.start or mention.text.islower())


def _sort_asked_for(asks: str, rest: Sequence[Word]) -> Word | None:
    """The noun soon after "what", "which" or "how many"."""
    if not rest or not (asks in ("what", "which") or rest[0].folded == "many"):
        return None
    nouns = [
        word for word in rest[:_SORT_WITHIN] if word.folded not in _COURTESIES | {"of"} and not find_values(word.text)
    ]
    return nouns[0] if nouns and nouns[0].is_content else None


class Question:
    def __init__(self, text: str) -> None:
        self.text, self.words = text, tokenize(text)
        folded = [word.folded for word in self.words]
        at = find_question_word(self.words)
        rest = [] if at is None else self.words[at + 1 :]
        self.asks = "" if at is None else _AS_WHO.get(folded[at], folded[at])
        """The question word, if there is one."""
        self.sort = _sort_asked_for(self.asks, rest)
        """The noun in "which city", which the answer may be an example of."""
        if self.sort and self.sort.folded in _TIMES:
            self.asks = "when"
        self.sorts = {one for one, other in pairwise(self.words) if other.folded in _RELATIVE} | {self.sort}
        """With it, those such as "the company that", which need not name a relation."""
        self.main = text[: next((word.start for word in rest if word.folded in _RELATIVE), len(text))]
        """The words that give the tense of what is asked."""
        self.wants_less = bool(_LESSER.intersection(folded))
        is_plural = bool(self.sort and re.search(r"[^su]s$", self.sort.folded))
        self.wants_all = is_plural or bool({"all", "list", "every"}.intersection(folded))
        self.is_count = bool(_COUNT.search(text))
        is_graded = any(word.endswith(("er", "est")) for word in folded) and bool({"or", "of"} & set(folded))
        self.may_compare = is_graded or "first" in folded or bool(COMPARING.intersection(folded))

    def beside(self, mentions: Sequence[Mention]) -> list[Word]:
        """The words that may name a relation."""
        return [
            word
            for word in self.words
            if word.is_content
            and word.folded not in _COURTESIES
            and word.folded != self.asks
            and not any(one.covers(word) for one in mentions)
        ]

    def binds(self, word: Word) -> bool:
        """Whether the word leads away from what is named, as in "Euler's father" and "the father of Euler"."""
        return any(
            (one.folded, other) == ("'s", word) or (one, other.folded) == (word, "of")
            for one, other in pairwise(self.words)
        )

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
