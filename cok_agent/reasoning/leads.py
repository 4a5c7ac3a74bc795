"""Where a text answers a question, according to the reader."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from langchain_core.documents import Document

from cok_agent.knowledge import Knowledge
from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import stems
from cok_agent.models.reader import load_reader
from cok_agent.reasoning.passages import select_passages
from cok_agent.reasoning.questions import form_of, split_question
from cok_agent.settings import Settings

NO_HINT = "not in the sources"

_WINDOW = 220  # Words that the reader takes in at once.
_WORTH_A_HINT = -7.0  # Even this unsure, the reader is right more often than a small chat model.


class Lead(NamedTuple):
    words: str = ""
    sentence: str = ""
    margin: float = -20.0
    """The reader's log-odds that there is an answer at all."""


def find_lead(part: str, text: str, reader: str) -> Lead:
    """The words of `text` that best answer `part`. The question's own words are no answer."""
    return _read(part, text[: 12 * _WINDOW], reader) if text else Lead()


def lead_in_documents(part: str, documents: Sequence[Document], settings: Settings) -> Lead:
    return find_lead(part, " ".join(select_passages(part, documents, _WINDOW, settings.embedder)), settings.reader)


def find_hints(question: str, documents: Sequence[Document], knowledge: Knowledge, settings: Settings) -> list[str]:
    """The likely answer to each part that asks for a name or a value."""
    parts, hints = split_question(question), []
    for part in (part for part in parts if form_of(part) == "fact"):
        if found := knowledge.answers(part):
            hints.append(", ".join(answer.entity.label for answer in found[:3]))
        elif (lead := lead_in_documents(part, documents, settings)).margin > (_WORTH_A_HINT if len(parts) == 1 else 0):
            hints.append(lead.words)
        elif len(parts) > 1 and lead.margin < _WORTH_A_HINT:
            hints.append(NO_HINT)
    return hints


@lru_cache(maxsize=256)  # Each round of a turn asks again. The key holds the text, so a hit reveals nothing.
def _read(part: str, text: str, reader: str) -> Lead:
    asked = set(stems(part))
    for start, end, margin in load_reader(reader).read(f"{part}?", text):
        if set(stems(text[start:end])) - asked:
            sentences = [text[a:b] for a, b in split_sentences(text) if a < end and start < b]
            return Lead(text[start:end], " ".join(sentences), margin)
    return Lead()
