"""Put markers on a gold answer by rule, with the cite node's own rules for finding entities and placing markers."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby

from cok_agent.citation.entities import find_entities
from cok_agent.citation.markers import label, marker_position
from cok_agent.citation.spans import spans_over
from cok_agent.citation.stretches import key_stretches
from cok_agent.language.prose import Range, find_unbreakable
from cok_agent.language.terms import read_terms
from cok_agent.language.words import stems, tokenize
from cok_agent.report import Report


def occurs(entity: str, text: str) -> bool:
    return bool(find_entities(" ".join(text.split()), [entity]))


def names_in(text: str) -> list[str]:
    """The names and values, as the cite node would mark them."""
    keys = ([term.word for term in stretch if term.is_key] for stretch in key_stretches(read_terms(text)))
    return [text[words[0].start : words[-1].end] for words in keys if words]


def lacking(question: str, chunks: Sequence[str]) -> list[str]:
    """What the question speaks of and the chunks never do: its names if any, or else its runs of other words."""
    present = set(stems(" ".join(chunks)))
    names = [name for name in names_in(question) if not present.issuperset(stems(name))]
    runs = groupby(tokenize(question), lambda word: word.is_content and word.stem not in present)
    absent = [list(words) for is_absent, words in runs if is_absent]
    return list(dict.fromkeys(names or [question[words[0].start : words[-1].end] for words in absent]))


def annotate(report: Report, chunks: Sequence[str], known: Sequence[str], unknown: Sequence[str]) -> str:
    """The report's answer with a chunk's number after each known entity, and `[?]` after each unknown one."""
    answer = report["answer"]
    position = partial(marker_position, answer, unbreakable=find_unbreakable(answer))
    markers = {
        position(place[1]): None if entity in unknown else _number(entity, place, chunks, report)
        for place, entity in find_entities(answer, [*known, *unknown])
    }
    for at in sorted(markers, reverse=True):
        answer = f"{answer[:at]} {label(markers[at])}{answer[at:]}"
    return answer


def _number(entity: str, place: Range, chunks: Sequence[str], report: Report) -> int:
    """Of the chunks that name the entity, the one that the check found to state the words at `place`, or the first."""
    stating = [
        report["references"][evidence["reference"] - 1]["source"]
        for span in spans_over(report, *place)
        for evidence in span["evidence"]
    ]
    return 1 + next(n for n in [*stating, *range(len(chunks))] if n is not None and occurs(entity, chunks[n]))
