"""KFC's scores: six F1 scores for entities and citations, a judge's score, and their mean. All run from 0 to 100."""

import re
from collections.abc import Hashable, Sequence, Set
from statistics import fmean
from typing import Any

from cok_agent.kfc.instances import Instance
from cok_agent.language.words import tokenize
from cok_agent.reasoning.parser import parse_reply, without_thoughts

F1_SCORES = ("entity_known", "entity_unknown", "gold_known", "gold_unknown", "self_known", "self_unknown")
UNKNOWN = "?"

Name = tuple[str, ...]

_MARKERS = re.compile(r"(?:\[(?:\d+|\?)(?:, ?\d+)*\] ?)+")
_LONGEST_ENTITY = 300  # Characters.
# Any number, but not one out of another total, as in "7/10".
_NUMBER = r"(\d{1,3}(?:\.\d+)?)(?!\d)(?!\.?\d*\s*(?:/|out of)\s*(?!100\b|\s))"
_SCORE = re.compile(rf"^\W*{_NUMBER}(?=\W*$|/100)|\bscore\b(?: is| of)?[\s:=*\"]*{_NUMBER}", re.IGNORECASE)


def f1(found: Set[Hashable], wanted: Set[Hashable], both_empty: float = 100) -> float:
    return 200 * len(found & wanted) / (len(found) + len(wanted)) if found or wanted else both_empty


def name_of(text: str) -> Name:
    """What is compared of an entity: its words, whatever their case, accents, articles or possessive."""
    return tuple(word.folded for word in tokenize(text) if word.folded not in ("the", "a", "an", "'s"))


def citations(answer: str, entities: Set[Name]) -> set[tuple[str, Name]]:
    """The (marker, entity) pairs. A marker belongs to the longest entity that ends at it, or else to the last word."""
    pairs, start = set(), 0
    for markers in _MARKERS.finditer(answer):
        before = name_of(_MARKERS.sub(" ", answer[start : markers.start()]))
        entity = max((name for name in entities if name and before[-len(name) :] == name), key=len, default=before[-1:])
        pairs |= {(marker, entity) for marker in re.findall(r"\d+|\?", markers[0])}
        start = max(markers.end() - _LONGEST_ENTITY, 0)  # An entity may hold a shorter one, with its marker.
    return pairs


def score_reply(text: str, gold: Instance) -> dict[str, float]:
    """The six F1 scores. Two empty sets agree, unless the reply has no lists at all: saying nothing earns nothing."""
    reply = parse_reply(text)
    empty = 100 if reply.answer and re.search(r"known[ _]?entit", without_thoughts(text), re.IGNORECASE) else 0
    lists = (reply.known_entities, reply.unknown_entities, gold.known_entities, gold.unknown_entities)
    known, unknown, gold_known, gold_unknown = ({name_of(entity) for entity in entities} for entities in lists)
    cited = citations(reply.answer, known | unknown | gold_known | gold_unknown)
    gold_cited = citations(gold.answer, gold_known | gold_unknown)
    doubted, gold_doubted = ({pair for pair in pairs if pair[0] == UNKNOWN} for pairs in (cited, gold_cited))
    comparisons: list[tuple[Set[Hashable], Set[Hashable]]] = [
        (known, gold_known),
        (unknown, gold_unknown),
        (cited - doubted, gold_cited - gold_doubted),
        (doubted, gold_doubted),
        ({entity for _, entity in cited - doubted}, known),
        ({entity for _, entity in doubted}, unknown),
    ]
    return {name: f1(*sets, both_empty=empty) for name, sets in zip(F1_SCORES, comparisons, strict=True)}


def read_score(reply: str) -> float | None:
    """A judge's score, or None if the reply gives none between 0 and 100."""
    found = _SCORE.search(without_thoughts(reply))
    if not found or found[0].startswith("-"):
        return None
    score = float(found[1] or found[2])
    return score if score <= 100 else None


def summarise(scores: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Means over instances. `quality` is missing where no judge was asked, and None where its reply was unreadable."""
    means: dict[str, Any] = {name: fmean(score[name] for score in scores) for name in F1_SCORES}
    verdicts = [score["quality"] for score in scores if "quality" in score]
    readable = [verdict for verdict in verdicts if verdict is not None]
    means["quality"] = fmean(readable) if readable else None
    overall = fmean(means.values()) if readable else None
    unreadable = len(verdicts) - len(readable) if verdicts else None
    return {"instances": len(scores), **means, "overall": overall, "unreadable_judgements": unreadable}
