"""Mending a query's typing slips."""

import re
from collections.abc import Callable
from itertools import islice

from cok_agent.language.spelling import one_slip_from
from cok_agent.language.words import Word, tokenize
from cok_agent.models import EMBEDDER
from cok_agent.models.lexicon import load_lexicon

_MOST_SLIPS = 5
_LONG_WORD = re.compile(r"[A-Za-z][a-z]{4,19}")  # Nearly every short word is one slip away from another.


def respelled(query: str, count: Callable[[list[str]], list[int]]) -> str:
    """The query with each unheard-of word replaced by the commonest one that is a slip away.

    `count` tells how often the documents have each of some words, in any form.
    """
    lexicon = load_lexicon(EMBEDDER)

    def likelihood(times: int, slip: Word) -> tuple[bool, int, bool]:
        """Many misspellings share the stem of a real word, so being a known word counts first."""
        return lexicon.knows(slip.text), times, slip.text == slip.stem

    long = [w for w in tokenize(query) if w.is_content and _LONG_WORD.fullmatch(w.text)]
    unknown = (w for w in long if not lexicon.knows(w.folded, w.stem) and not count([w.text])[0])
    for word in reversed(list(islice(unknown, _MOST_SLIPS))):
        slips = [s for s in tokenize(" ".join(dict.fromkeys(one_slip_from(word.folded)))) if s.is_content]
        found = [(times, slip) for times, slip in zip(count([s.text for s in slips]), slips, strict=True) if times]
        if found:
            _, meant = max(found, key=lambda pair: likelihood(*pair))
            query = query[: word.start + 1] + meant.text[1:] + query[word.end :]
    return query
