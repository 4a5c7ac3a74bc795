"""KFC's lists: the entities that the sources cover, and those that they lack."""

import re
from collections.abc import Iterable, Iterator, Sequence

from cok_agent.citation.marks import Mark
from cok_agent.citation.stretches import key_stretches
from cok_agent.language.prose import Range
from cok_agent.language.terms import read_terms
from cok_agent.verification.claims import AnswerReading


def find_entities(
    text: str, entities: Iterable[str], start: int = 0, end: int | None = None
) -> list[tuple[Range, str]]:
    """Where each entity occurs as whole words, in any case. Of two that overlap, the longer wins."""
    names = sorted({entity for entity in entities if entity.strip()}, key=lambda name: (-len(name), name))
    if not names:
        return []
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(f'({re.escape(name.strip())})' for name in names)})(?!\w)", re.I)
    matches = pattern.finditer(text, start, len(text) if end is None else end)
    return [(match.span(), names[(match.lastindex or 1) - 1]) for match in matches]


def mark_refusals(reading: AnswerReading, unknown: Sequence[str]) -> Iterator[Mark]:
    """A refusal makes no claim, but an unknown entity that it names carries `[?]`."""
    for refusal in reading.refusals:
        found = find_entities(reading.prose.text, unknown, *refusal)
        names = [span for span, entity in found if not entity.islower()]
        words = [span for span, entity in found if entity.islower()]
        if words and not names:  # Plain words say what was asked only together, so one marker follows them all.
            names = [(words[0][0], words[-1][1])]
        yield from (Mark(start, end, end, "unknown", 0.0, []) for start, end in names)


def name_entities(text: str, marks: Iterable[Mark]) -> list[str]:
    """The names and values under these marks."""
    names = []
    for mark in marks:
        words = text[mark.start : mark.end]
        opens_sentence = not text[max(0, mark.start - 3) : mark.start].strip()[-1:].isalnum()
        # A capital shows a name only in mid-sentence, so all but a sentence's opening phrase get a word in front.
        if not (opens_sentence and mark.at - mark.start > len(words.split()[0])):
            words = f"a {words}"
        for stretch in key_stretches(read_terms(words)):
            if first := next((term for term in stretch if term.is_key), None):
                names.append(words[first.word.start : stretch[-1].word.end])
    return list(dict.fromkeys(names))
