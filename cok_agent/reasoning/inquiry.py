"""One turn's question and sources, with what has been worked out about them so far."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from langchain_core.documents import Document

from cok_agent.knowledge import Knowledge
from cok_agent.language.answers import frame_answer
from cok_agent.language.sentences import split_sentences
from cok_agent.language.values import find_values
from cok_agent.language.words import stems
from cok_agent.models.reader import load_reader
from cok_agent.reasoning.passages import Sentence, select_blocks, select_passages, sentences_of
from cok_agent.reasoning.questions import ruled_out
from cok_agent.settings import Settings
from cok_agent.verification.claims import Claim
from cok_agent.verification.grounds import Grounds
from cok_agent.verification.sources import as_sources

HOPELESS = -10.0
"""Below this margin the documents hold no answer. One that joins two of them is often below 0 and still right."""
POOR_FIT = 0.15
"""Below this `fit`, the words are no answer to the question."""

SYSTEM_MESSAGE = "system-message"
"""Its id as a source."""

_WINDOW = 220  # Words that the reader takes in at once.


class Lead(NamedTuple):
    """Where a text answers a question, according to the reader."""

    words: str = ""
    sentence: str = ""
    margin: float = -20.0
    """The reader's log-odds that there is an answer at all."""


class Inquiry:
    """It cannot be checkpointed, but it can be made again from the state."""

    def __init__(
        self, question: str, documents: Sequence[Document], knowledge: Knowledge, settings: Settings, system: str = ""
    ) -> None:
        self.question, self.knowledge, self.settings = question, knowledge, settings
        told = [Document(system, id=SYSTEM_MESSAGE, metadata={"title": "System message"})] if system.strip() else []
        self.grounds = Grounds(as_sources([*documents, *told]), knowledge, question, settings)
        self._documents, self._system = documents, told
        self._leads: dict[str, Lead] = {}

    @cached_property
    def sentences(self) -> list[Sentence]:
        return list(sentences_of(self._documents))

    @cached_property
    def readable(self) -> list[Sentence]:
        """Those, and the system message's, which the model is shown elsewhere."""
        return list(sentences_of([*self._documents, *self._system])) if self._system else self.sentences

    @cached_property
    def vocabulary(self) -> set[str]:
        """The stems of the documents."""
        return set().union(*(sentence.stems | sentence.topic for sentence in self.readable))

    def passages(self, query: str, most_words: int) -> list[str]:
        return select_passages(query, self.sentences, most_words, self.settings.embedder)

    def as_written(self, query: str, most_words: int) -> list[str]:
        return select_blocks(query, self._documents, most_words, self.settings.embedder)

    def lead(self, part: str) -> Lead:
        """The documents' best answer to a part of the question."""
        if part not in self._leads:
            passages = select_passages(part, self.readable, _WINDOW, self.settings.embedder)
            self._leads[part] = self.read(part, " ".join(passages))
        return self._leads[part]

    def read(self, part: str, text: str) -> Lead:
        """The words of `text` that best answer `part`. The question's own words are no answer."""
        asked, text = set(stems(part)), text[: 12 * _WINDOW]
        # The reader takes any quantity for any measure: a weight for a price, minutes for a distance.
        unfit = ruled_out(part)
        misfits = [v for v in find_values(text) if v.unit and v.unit.dimension in unfit] if unfit else []
        for start, end, margin in load_reader(self.settings.reader).read(f"{part}?", text) if text else []:
            if set(stems(text[start:end])) - asked and not any(v.start < end and start < v.end for v in misfits):
                sentences = [text[a:b] for a, b in split_sentences(text) if a < end and start < b]
                return Lead(text[start:end].strip(), " ".join(sentences), margin)
        return Lead()

    def fit(self, part: str, words: str) -> float:
        """How well the sources support `part` with `words` put in its gap, from 0 to 1."""
        if not words:
            return 0.0
        return self.grounds.judge([Claim(words, 0, *frame_answer(f"{part}?", words), form="answer")])[0].score
