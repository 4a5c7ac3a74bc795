"""Where a text answers a question, if it does, by an extractive question-answering model."""

from typing import NamedTuple

import numpy as np

from cok_agent.models.cache import once
from cok_agent.models.encoder import Encoder, converted

_CANDIDATES = 20
_LONGEST_ANSWER = 30  # Tokens.
_LONGEST_QUESTION = 600  # Characters, taken from the end. The text needs most of the model's window.


class Extract(NamedTuple):
    """A stretch of the text that may answer the question."""

    start: int
    end: int
    margin: float
    """Its log-odds against there being no answer."""


class Reader:
    def __init__(self, name: str) -> None:
        self._encoder = Encoder(converted(name, "reader"))

    def read(self, question: str, text: str) -> list[Extract]:
        """The best extracts, best first. Only what fits the model's window is read: about 250 words."""
        [encoding] = self._encoder.tokenize([(question[-_LONGEST_QUESTION:].strip(), text)])
        starts, ends = self._encoder.run([encoding])[0]
        inside = [at for at, side in enumerate(encoding.sequence_ids) if side == 1]
        if not inside:
            return []
        scores = starts[inside, None] + ends[None, inside]
        allowed = np.triu(np.tril(np.ones_like(scores, bool), _LONGEST_ANSWER))
        margins = np.where(allowed, scores - starts[0] - ends[0], -np.inf)
        best = zip(*np.unravel_index(np.argsort(-margins, axis=None)[:_CANDIDATES], margins.shape), strict=True)
        offsets = [encoding.offsets[at] for at in inside]
        return [Extract(offsets[a][0], offsets[b][1], float(margins[a, b])) for a, b in best if allowed[a, b]]


load_reader = once(Reader)
