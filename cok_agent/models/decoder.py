"""Generate tokens with a converted model, reusing earlier prompts and guessing ahead where the reply copies."""

import math
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from cok_agent.models.cancelling import stop_if_cancelled
from cok_agent.models.prefixes import PrefixFiles
from cok_agent.models.runtime import open_session

STRIDE = 256  # Prompt tokens in one pass. Attention's scratch memory grows with it.
GROWTH = 512  # A prefix's memory grows by this many tokens at a time.
PREFIXES = 3  # One each for the prompts that rewrite a follow-up, answer from documents and answer from facts.
KEPT = 4096  # The most tokens that they hold together, unless one prompt alone is longer.
LEAST_SHARED = 64  # Fewer tokens in common are only the template's opening: that is another kind of prompt.
# How many tokens to guess after a repeat of 0, 1, 2... tokens. Checking five costs about half a step more than none.
GUESSES = (0, 1, 3, 3, 5, 5, 5, 5, 11)


def guess(tokens: Sequence[int]) -> list[int]:
    """What followed the latest, longest earlier occurrence of the text's ending (prompt-lookup decoding)."""
    text = np.asarray(tokens)
    ends, repeat = np.arange(len(text) - 1), 0
    while repeat < min(len(GUESSES), len(text)) - 1:
        longer = ends[(ends >= repeat) & (text[ends - repeat] == text[-1 - repeat])]
        if not longer.size:
            break
        ends, repeat = longer, repeat + 1
    return list(tokens[ends[-1] + 1 :][: GUESSES[repeat]]) if repeat else []


def choose(logits: NDArray[np.float32], temperature: float, random: np.random.Generator) -> int:
    if temperature > 0:  # The largest value after adding Gumbel noise is a sample from the softmax.
        return int(np.argmax(logits / temperature + random.gumbel(size=len(logits))))
    return int(np.argmax(logits))


class Prefix:
    """Tokens that the model has read, with their keys and values."""

    def __init__(self, session: onnxruntime.InferenceSession) -> None:
        self.session, self.binding = session, session.io_binding()
        self.tokens: list[int] = []
        shapes = [value.shape for value in session.get_inputs() if value.name.startswith("past.")]
        self.caches = [np.zeros((1, heads, 0, size), np.float32) for _, heads, _, size in shapes]

    @property
    def room(self) -> int:
        return int(self.caches[0].shape[2])

    def shared(self, tokens: Sequence[int]) -> int:
        differing = (index for index, (ours, theirs) in enumerate(zip(self.tokens, tokens)) if ours != theirs)  # noqa: B905
        return next(differing, min(len(self.tokens), len(tokens)))

    def reserve(self, length: int) -> None:
        if (missing := length - self.room) <= 0:
            return
        added = math.ceil(missing / GROWTH) * GROWTH
        for index, cache in enumerate(self.caches):
            self.caches[index] = cache = np.pad(cache, [(0, 0), (0, 0), (0, added), (0, 0)])
            # One buffer as both input and output makes attention append in place.
            buffer = ("cpu", 0, np.float32, cache.shape, cache.ctypes.data)
            self.binding.bind_input(f"past.{index}", *buffer)
            self.binding.bind_output(f"present.{index}", *buffer)

    def read(self, tokens: Sequence[int], wanted: int = 1) -> NDArray[np.float32]:
        """Append `tokens`, and return the logits after each of the last `wanted` of them."""
        stop_if_cancelled()
        length = len(self.tokens) + len(tokens)
        self.reserve(length)
        inputs = {
            "tokens": np.array([tokens], np.int64),
            "wanted": np.arange(-wanted, 0, dtype=np.int64),
            "last": np.array([length - 1], np.int32),
            "length": np.array(length, np.int32),
        }
        for name, value in inputs.items():
            self.binding.bind_cpu_input(name, value)
        self.binding.bind_output("logits")
        self.session.run_with_iobinding(self.binding)
        self.tokens += tokens
        logits: NDArray[np.float32] = self.binding.get_outputs()[-1].numpy()[0]
        return logits


class Decoder:
    """One loaded model. Threads take turns, since a single call already fills the cores."""

    def __init__(self, folder: Path) -> None:
        session = open_session(folder / "model.onnx", plan_memory=False)  # Every step has another shape.
        self._prefixes = [Prefix(session) for _ in range(PREFIXES)]  # The least recently used comes first.
        self._files, self._lock = PrefixFiles(folder), threading.Lock()

    def generate(
        self,
        prompt: list[int],
        limit: int,
        finished: Callable[[list[int]], bool],
        temperature: float = 0,
        seed: int | None = None,
        fixed: int = 0,
    ) -> tuple[list[int], int]:
        """Up to `limit` new tokens, until `finished` says so, and how many of the prompt's had been read before.

        The first `fixed` tokens are kept on disk.
        """
        random = np.random.default_rng(seed)
        reply: list[int] = []
        with self._lock:
            prefix = self.rewind(prompt[:-1])
            prefix.reserve(len(prompt))
            reused = self._read_opening(prefix, prompt[:fixed])
            while len(unread := prompt[len(prefix.tokens) :]) > STRIDE:
                prefix.read(unread[:STRIDE])
            while True:
                guessed = guess(prompt + reply)[: limit - len(reply) - 1]
                predictions = prefix.read(unread + guessed, len(guessed) + 1)
                # A guess counts only while it is what the model chooses anyway, so it never changes the reply.
                for logits, expected in zip(predictions, [*guessed, None], strict=True):
                    reply.append(choose(logits, temperature, random))
                    if finished(reply) or len(reply) == limit:
                        return reply, reused
                    if reply[-1] != expected:
                        break
                del prefix.tokens[len(prompt) + len(reply) - 1 :]
                unread = reply[-1:]

    def _read_opening(self, prefix: Prefix, opening: list[int]) -> int:
        """Bring the prefix up to the end of the opening. Gives how many of its tokens did not have to be read."""
        if len(prefix.tokens) >= len(opening):
            return len(prefix.tokens)
        if self._files.load(opening, prefix.caches):
            prefix.tokens = opening
            return len(opening)
        prefix.tokens = []  # A damaged file may have left part of itself behind.
        for start in range(0, len(opening), STRIDE):
            prefix.read(opening[start : start + STRIDE])
        self._files.save(opening, prefix.caches)
        return 0

    def rewind(self, prompt: list[int]) -> Prefix:
        """The prefix that shares most with `prompt`, cut back to the shared part."""
        prefix = max(self._prefixes, key=lambda candidate: candidate.shared(prompt))
        if prefix.shared(prompt) < LEAST_SHARED:
            prefix = self._prefixes[0]
        self._prefixes.remove(prefix)
        if max(len(prompt), prefix.room) + sum(other.room for other in self._prefixes) > KEPT:
            self._prefixes = [Prefix(other.session) for other in self._prefixes]
        self._prefixes.append(prefix)
        del prefix.tokens[prefix.shared(prompt) :]
        return prefix
