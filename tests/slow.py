"""Replies for a model server that a test can hold up half-way."""

import threading

from tests.loopback import Stopped
from tests.scripted import reply, sample_reply

SLOW = "Describe the Orlen Bridge."
STOPPED = {"length": "When was the Orlen Bridge opened?", "content_filter": "Since when is the Orlen Bridge open?"}
FIRST, REST = "The Orlen Bridge opened in 1931.", " Its steel arch spans 212 metres."


class SlowModel:
    """It answers about the sample, but stalls in the second sentence of its answer to `SLOW`."""

    def __init__(self):
        self.stalled, self.go_on = threading.Event(), threading.Event()

    def __call__(self, prompt):
        if SLOW in prompt[-len(SLOW) - 200 :]:
            return self._pieces(self.go_on)
        for reason, question in STOPPED.items():
            if question in prompt:
                return Stopped(reply(f"{FIRST} It was", "Orlen Bridge, opened in, 1931", explanation=FIRST), reason)
        said = sample_reply(prompt)
        # With a sentence each, the two claims' verdicts are far from the line.
        return said.replace("minutes and costs", "minutes. The Heron X2 costs") if isinstance(said, str) else said

    def _pieces(self, go_on):
        whole = reply(FIRST + REST, "Orlen Bridge, opened in, 1931", explanation=FIRST)
        before, _, after = whole.rpartition("spans")
        yield before
        self.stalled.set()
        go_on.wait(60)
        yield "spans" + after
