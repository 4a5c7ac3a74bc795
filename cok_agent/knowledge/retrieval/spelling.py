"""Mending a question's typing mistakes from the words that the stores know."""

from collections.abc import Iterator, Sequence
from string import ascii_lowercase

from cok_agent.knowledge.store import KnowledgeBase
from cok_agent.language.words import tokenize
from cok_agent.models import EMBEDDER

_LENGTHS = range(5, 20)
_MOST_WORDS = 3


def respelled(text: str, stores: Sequence[KnowledgeBase]) -> str:
    """The text with each word that neither English nor a store has replaced by a store's word one slip away."""
    from cok_agent.models.lexicon import load_lexicon

    words = [word for word in tokenize(text) if word.is_content]
    strange = [
        at
        for at, word in enumerate(words if stores else ())
        if len(word.text) in _LENGTHS and word.folded.isascii() and word.folded.isalpha()
        if not any(store.known_words([word.folded]) for store in stores)
        if not load_lexicon(EMBEDDER).knows(word.folded, word.stem, word.folded.removesuffix("s"))
    ]
    for at in reversed(strange[:_MOST_WORDS]):
        word, beside = words[at], [other.folded for other in words[max(at - 1, 0) : at] + words[at + 1 : at + 2]]
        found = [(store, known) for store in stores for known in store.known_words(list(_slips(word.folded)))]
        fitting = [known for store, known in found[:20] if any(store.search(f"{known} {other}", 1) for other in beside)]
        if mended := fitting or [known for _, known in found]:
            text = text[: word.start] + (mended[0].title() if word.text.istitle() else mended[0]) + text[word.end :]
    return text


def _slips(word: str) -> Iterator[str]:
    """The words one slip away, the likeliest kind first. People seldom get the first letter wrong."""
    cuts = [(word[:at], word[at:]) for at in range(1, len(word) + 1)]
    yield from (left + right[1] + right[0] + right[2:] for left, right in cuts if right[1:])
    yield from (left + letter + right for left, right in cuts for letter in ascii_lowercase)
    yield from (left + right[1:] for left, right in cuts if right)
    yield from (left + letter + right[1:] for left, right in cuts if right for letter in ascii_lowercase)
