"""How common a word is in English, read from an embedder's vocabulary."""

import math

from tokenizers import Tokenizer

from cok_agent.models.cache import once, reading
from cok_agent.models.encoder import converted

_FIRST_WORD = 2000  # A BERT vocabulary lists symbols first, and then words by falling frequency.
_RANK_SCALE = 20  # Rarity grows with the logarithm of the rank, counted in steps of this many words.


class Lexicon:
    def __init__(self, name: str) -> None:
        folder = converted(name, "embedder")
        with reading(folder):
            self._vocabulary = Tokenizer.from_file(str(folder / "tokenizer.json")).get_vocab()

    def knows(self, *forms: str) -> bool:
        """Whether some form of a word, in lower case, is among the 20,000 or so commonest in English."""
        return any(form in self._vocabulary for form in forms)

    def rarity(self, word: str) -> float:
        """From 0 for "the" to 1 for a word that the vocabulary lacks."""
        rank = self._vocabulary.get(word, len(self._vocabulary)) - _FIRST_WORD
        words = len(self._vocabulary) - _FIRST_WORD
        return math.log1p(max(rank, 0) / _RANK_SCALE) / math.log1p(words / _RANK_SCALE)


load_lexicon = once(Lexicon)
