"""An index of passages by word and value, which finds the few that cover a claim."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from cok_agent.language.terms import Term
from cok_agent.language.values import Value, compare
from cok_agent.models import EMBEDDER
from cok_agent.models.encoder import Matrix
from cok_agent.models.lexicon import load_lexicon
from cok_agent.report import Quote, Source, headings_of
from cok_agent.verification.passages import Passage, split_passages
from cok_agent.verification.spellings import phrases, spellings

Key = str | Value

_MOST_PASSAGES = 6
_MOST_WORDS = 180
_NOTABLE = 0.2  # Unrelated words have cosines below this.


@dataclass(frozen=True, eq=False)
class Entry:
    """A passage, with what to quote for it: its own words, or the facts that it puts into words."""

    passage: Passage
    quotes: tuple[Quote, ...]
    source: int
    """Tells the sources apart, in an order that doesn't depend on how they were given."""


def read_entries(sources: Sequence[Source]) -> list[Entry]:
    return [
        Entry(passage, (Quote(source=source, start=passage.start, end=passage.end),), number)
        for number, source in enumerate(sorted(sources, key=lambda source: (source["text"], _title(source))))
        for passage in split_passages(source["text"], _title(source))
    ]


def _title(source: Source) -> str:
    return ", ".join(heading[:100] for heading in headings_of(source["title"], source["metadata"]))


class Library:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries
        self.lexicon = load_lexicon(EMBEDDER)
        self.sources = np.array([entry.source for entry in entries], dtype=int)
        self.keys = [_keys(entry.passage.terms) for entry in entries]
        """For each term of each passage, what it is filed under."""
        self.flags = [position for position, entry in enumerate(entries) if entry.passage.flag_terms]
        self._lengths = np.array([len(entry.passage.terms) for entry in entries])
        self._stated: dict[Key, list[int]] = defaultdict(list)
        self._implied: dict[Key, list[int]] = defaultdict(list)
        self._matching: dict[Value, list[Value]] = {}
        words: dict[str, None] = {}
        for position, entry in enumerate(entries):
            terms, context = entry.passage.terms, entry.passage.context
            for key in set[Key](phrases(terms)).union(*self.keys[position]):
                self._stated[key].append(position)
            for key in set[Key]().union(*_keys(context)):
                self._implied[key].append(position)
            words |= dict.fromkeys(term.word.folded for term in terms if term.is_content and not term.is_figure)
        self._values = [key for key in self._stated | self._implied if isinstance(key, Value)]
        self._words = list(words)
        self._vectors = self.lexicon.vectors(self._words)

    def having(self, key: str) -> list[int]:
        """The positions of the passages that have a stem or phrase."""
        return self._stated.get(key, [])

    def sought(self, term: Term, spelled: set[str]) -> set[Key]:
        """The keys that stand for a term of a claim: its spellings, and the values that bear its own out."""
        return {*spelled, *(self._values_like(term.value) if term.value else ())}

    def matches(self, sought: Collection[Key]) -> Matrix:
        """For each passage: 1 if it has one of the keys, 0.9 if its context has, and otherwise 0."""
        row = np.zeros(len(self.entries), np.float32)
        for strength, postings in ((0.9, self._implied), (1.0, self._stated)):
            row[[position for key in sought for position in postings.get(key, ())]] = strength
        return row

    def resemblances(self, vectors: Matrix) -> Matrix:
        """For each word and passage, the cosine to the passage's most similar word, where that is notable."""
        rows = np.zeros((len(vectors), len(self.entries)), np.float32)
        for row, cosines in zip(rows, vectors @ self._vectors.T, strict=True):
            close = np.flatnonzero(cosines > _NOTABLE)
            for index in close[np.argsort(cosines[close], kind="stable")][-8:]:
                row[self._stated[self._words[index]]] = cosines[index]
        return rows

    def weight(self, term: Term, row: Matrix) -> float:
        """How much finding the term says: more if it is rare in English and in these sources."""
        rarity = 1.0 if term.is_key else self.lexicon.rarity(term.word.folded)
        return (0.3 + rarity) / (1 + 0.25 * math.log(max(1, int(np.count_nonzero(row)))))

    def cover(self, terms: list[Term], strengths: Matrix, weights: Matrix, topic: list[Term]) -> list[int]:
        """The passages that between them hold most of the terms, in the order of what each adds.

        Of passages that fit equally, one that also has the `topic`'s names is taken.
        """
        content = [term for term in terms if term.is_content]
        pairs = np.zeros((len(content) - 1, len(self.entries)), np.float32)
        for row, key in zip(pairs, phrases(terms), strict=True):
            row[self.having(key)] = 1
        appeal = 0.25 * pairs.sum(0) + 0.1 * weights @ strengths - 0.002 * self._lengths
        for name in topic:
            appeal += 0.6 / len(topic) * (self.matches({name.word.stem}) > 0)
        # A name's words must be found together, and not one in this passage and one in that.
        in_name = [first.name and second.name and first.phrase == second.phrase for first, second in pairwise(content)]
        strengths = np.concatenate([strengths, pairs[in_name]])
        weights = np.concatenate([weights, np.full(sum(in_name), 0.4, np.float32)])
        chosen: list[int] = []
        covered = np.zeros_like(weights)
        room = min(_MOST_WORDS, 70 + 4 * len(content))
        while self.entries and len(chosen) < _MOST_PASSAGES:
            gains = weights @ np.maximum(strengths - covered[:, None], 0)
            useful = (gains > 0.35) & (self._lengths <= room) if chosen else gains > 0
            if not useful.any():
                break
            best = int(np.where(useful, gains + appeal, -np.inf).argmax())
            if not chosen:
                appeal = appeal / 2 + 0.2 * (self.sources == self.sources[best])
            appeal[max(0, best - 1) : best + 2] += 0.3
            chosen.append(best)
            covered, room = np.maximum(covered, strengths[:, best]), room - self._lengths[best]
        return chosen

    def _values_like(self, claimed: Value) -> list[Value]:
        claimed = claimed.anywhere()
        if claimed not in self._matching:
            year, *rest = claimed.date
            found = [value for value in self._values if compare(claimed, value) == "same"]
            if not found and year and any(rest) and any(value.date[0] == year for value in self._values):
                # An article gives its year once, and its dates without it.
                yearless = replace(claimed, date=(None, *claimed.date[1:]))
                found = [value for value in self._values_like(yearless) if not value.date[0]]
            self._matching[claimed] = found
        return self._matching[claimed]


def _keys(terms: list[Term]) -> list[set[Key]]:
    filed = zip(terms, spellings(terms, sought=False), strict=True)
    return [{*keys, term.value.anywhere()} if term.value else {*keys} for term, keys in filed]
