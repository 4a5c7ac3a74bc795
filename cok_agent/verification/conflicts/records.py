"""What a record's true, false and null fields say, and what a timetable says of each day."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from cok_agent.verification.alignment import Alignment, Link, Place
from cok_agent.verification.conflicts.conflict import Conflict
from cok_agent.verification.spellings import spellings

_DAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_DAY = rf"({'|'.join(_DAYS)})s?"
_RUN_OF_DAYS = re.compile(rf"{_DAY}(?:(?: to | through | until | thru | ?[-–] ?){_DAY})?")
_NAMED_RUNS = {"weekday": range(5), "weekend": range(5, 7), "daily|every ?day|(?:seven|7) days": range(7)}
_EXCEPTION = re.compile(
    r"\b(?:except|extended|vary|varying|varies|most|different|closed|later|earlier|longer|shorter)\b"
)


def fields(alignment: Alignment) -> Iterator[Conflict]:
    """A field is false or null and the claim asserts it, or it is true and the claim denies it."""
    denies = any(term.negated for term in alignment.claim.terms)
    found: dict[Link, list[Conflict | None]] = defaultdict(list)
    for links, place in _named_flags(alignment):
        link, conflict = links[-1], None
        if place.term.hedged:
            conflict = Conflict("blank", links) if link.matches.sum() <= 1 else None
        elif (place.term.negated and not denies) or (link.term.negated and not place.term.negated):
            conflict = Conflict("field", links, place)
        found[link].append(conflict)
    return (conflicts[0] for conflicts in found.values() if conflicts[0] and all(conflicts))


def _named_flags(alignment: Alignment) -> Iterator[tuple[list[Link], Place]]:
    """The fields whose keys the claim names, each with the words that name it."""
    library, terms = alignment.library, alignment.claim.terms
    if not library.flags:
        return
    sought = spellings(terms, sought=True)
    # "State Street" is no kind of parking.
    proper = [b for a, b in pairwise(terms) if a.name and b.name and alignment.claim.statement[a.word.end] == " "]
    for position in library.flags:
        entry = library.entries[position]
        theirs = entry.passage.terms
        key = [at for at in range(len(theirs) - entry.passage.flag_terms, len(theirs)) if theirs[at].is_content]
        links = [link for link in alignment.links if link.matches[position] and link.term not in proper]
        named = {at: link for at in key for link in links if sought[link.at] & library.keys[position][at]}
        weights = {at: 1 / max(1, len(library.having(theirs[at].word.stem))) for at in key}
        if named and key[-1] in named and sum(weights[at] for at in named) > sum(weights.values()) / 2:
            yield list(named.values()), Place(entry, key[-1])


def timetable(alignment: Alignment) -> Iterator[Conflict]:
    """A claim gives hours for some days, and the sources list other hours for one of them."""
    times = [link for link in alignment.links if link.term.value and link.term.value.kind == "time"]
    statement = alignment.claim.statement.lower()
    if len(times) < 2 or _EXCEPTION.search(statement):
        return
    for day in _days(statement):
        listed = [position for position in alignment.library.having(_DAYS[day]) if _times(alignment, position)]
        if listed and not any(_times(alignment, at) <= sum(link.matches[at] == 1 for link in times) for at in listed):
            first, last = times[0].at, times[-1].at
            links = [link for link in alignment.links if first <= link.at <= last or link.term.word.stem in _DAYS]
            yield Conflict("days", links, Place(alignment.library.entries[listed[0]], 0))
            return


def _days(statement: str) -> list[int]:
    days = {day for words, run in _NAMED_RUNS.items() if re.search(words, statement) for day in run}
    for first, last in _RUN_OF_DAYS.findall(statement):
        start, stop = _DAYS.index(first), _DAYS.index(last or first)
        days |= {(start + step) % 7 for step in range((stop - start) % 7 + 1)}
    return sorted(days)


def _times(alignment: Alignment, position: int) -> int:
    """How many times of day a passage has, if it is about one day alone."""
    terms = alignment.library.entries[position].passage.terms
    is_one_day = sum(term.word.stem in _DAYS for term in terms) == 1
    return is_one_day * sum(term.value.kind == "time" for term in terms if term.value)
