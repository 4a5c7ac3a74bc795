"""What a question asks, as far as its small words show it."""

import re
from collections.abc import Sequence
from itertools import pairwise

from cok_agent.language.degrees import COMPARING, LESSER
from cok_agent.language.questions import find_question_word
from cok_agent.language.values import find_values
from cok_agent.language.words import Word, tokenize, word_set

COURTESIES = word_set(
    "hi hello hey please thanks thank tell know give name list describe explain identify information facts something "
    "anything everything all other many much kind sort type called currently current now today exactly one"
)
_AS_WHO = {"whom": "who", "whose": "who"}
_RELATIVE = word_set("that which where who whose")
_TIMES = word_set("year date day month")
_SORT_WITHIN = 3  # Words after the question word, as in "what kind of boat".
_COUNT = re.compile(r"(?i)\bhow many\b|\bnumber of\b|\bcount\b")


def _sort_asked_for(asks: str, rest: Sequence[Word]) -> Word | None:
    """The noun soon after "what", "which" or "how many"."""
    if not rest or not (asks in ("what", "which") or rest[0].folded == "many"):
        return None
    nouns = [
        word for word in rest[:_SORT_WITHIN] if word.folded not in COURTESIES | {"of"} and not find_values(word.text)
    ]
    return nouns[0] if nouns and nouns[0].is_content else None


class QuestionReading:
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
        self.wants_less = bool(LESSER.intersection(folded))
        is_plural = bool(self.sort and re.search(r"[^su]s$", self.sort.folded))
        self.wants_all = is_plural or bool({"all", "list", "every"}.intersection(folded))
        self.is_count = bool(_COUNT.search(text))
        is_graded = any(word.endswith(("er", "est")) for word in folded) and bool({"or", "of"} & set(folded))
        self.may_compare = is_graded or "first" in folded or bool(COMPARING.intersection(folded))

    def binds(self, word: Word) -> bool:
        """Whether the word leads away from what is named, as in "Euler's father" and "the father of Euler"."""
        return any(
            (one.folded, other) == ("'s", word) or (one, other.folded) == (word, "of")
            for one, other in pairwise(self.words)
        )
