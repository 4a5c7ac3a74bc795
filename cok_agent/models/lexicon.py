"""Single words as vectors, read from an embedder's token table without running the network."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer

from cok_agent.models.cache import once
from cok_agent.models.encoder import Matrix, converted

_FIRST_WORD = 2000  # A BERT vocabulary lists symbols first, and then words by falling frequency.


class Lexicon:
    def __init__(self, name: str) -> None:
        folder = converted(name, "embedder")
        self._table: Matrix = np.asarray(np.load(folder / "tokens.npy", mmap_mode="r"))
        self._centre = self._table[_FIRST_WORD::16].mean(0)
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_padding()
        self._vocabulary = self._tokenizer.get_vocab()

    def knows(self, *forms: str) -> bool:
        """Whether some form of a word, in lower case, is among the 20,000 or so commonest in English."""
        return any(form in self._vocabulary for form in forms)

    def rarity(self, word: str) -> float:
        """From 0 for "the" to 1 for a word that the vocabulary lacks."""
        rank = self._vocabulary.get(word, len(self._vocabulary)) - _FIRST_WORD
        return float(np.log1p(max(rank, 0) / 20) / np.log1p((len(self._vocabulary) - _FIRST_WORD) / 20))

    def vectors(self, words: Sequence[str]) -> Matrix:
        """One row of length 1 for each lower-case word."""
        rows = self._table[[self._vocabulary.get(word, 0) for word in words]] - self._centre
        for row, word in zip(rows, words, strict=True):
            if word not in self._vocabulary and (ids := self._tokenizer.encode(word, add_special_tokens=False).ids):
                row[:] = self._table[ids].mean(0) - self._centre
        unit: Matrix = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return unit


load_lexicon = once(Lexicon)
