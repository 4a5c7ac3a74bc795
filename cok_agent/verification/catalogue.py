"""Which passages of long sources are worth reading closely for a claim.

A library of everything would cost time and memory for each word of the sources times each word of the answer. It would
also have nearly any word somewhere, so that no invention would stand out.
"""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cok_agent.language.words import stems
from cok_agent.verification.claims import Claim
from cok_agent.verification.library import Entry, Library

READ_WHOLE = 400
"""Sources of up to this many passages are one library."""
_GROUP = 10  # Neighbouring claims share a library, since they mostly draw on the same passages.
_CANDIDATES = 200
_LEAST_FIT = 0.4  # Of the best passage's. One that fits less shares a word by chance.
_PICKS = 6
_COVERED = 0.5  # What a word still counts for once a pick has it, so that the next picks bring the other words.


class Catalogue:
    def __init__(self, entries: Sequence[Entry]) -> None:
        self.entries = entries

    def libraries(self, claims: Sequence[Claim]) -> list[Library]:
        """For each claim, the library in which to seek its evidence."""
        if len(self.entries) <= READ_WHOLE:
            return [self._whole] * len(claims)
        groups = (claims[start : start + _GROUP] for start in range(0, len(claims), _GROUP))
        return [library for group in groups for library in [self._library(group)] * len(group)]

    @cached_property
    def _whole(self) -> Library:
        return Library(self.entries)

    @cached_property
    def _holders(self) -> dict[str, list[int]]:
        holders = defaultdict(list)
        for position, entry in enumerate(self.entries):
            for stem in entry.passage.stems:
                holders[stem].append(position)
        return dict(holders)

    def _library(self, claims: Sequence[Claim]) -> Library:
        picks = {position for claim in claims for position in self._picks(claim)}
        # With their neighbours, which often go on with the same matter.
        positions = {near for at in picks for near in (at - 1, at, at + 1) if 0 <= near < len(self.entries)}
        return Library([self.entries[position] for position in sorted(positions)])

    def _picks(self, claim: Claim) -> list[int]:
        """The passages that between them have most of the claim's words, the rare ones above all."""
        sought = {name.word.stem: 0.5 for name in claim.topic} | dict.fromkeys(stems(claim.statement), 1.0)
        sought = {stem: weight for stem, weight in sought.items() if stem in self._holders}
        if not sought:
            return []
        has = np.zeros((len(sought), len(self.entries)), np.float32)
        for row, stem in zip(has, sought, strict=True):
            row[self._holders[stem]] = 1
        weights = np.array([weight * self._rarity(stem) for stem, weight in sought.items()], np.float32)
        fits = weights @ has
        candidates = np.argsort(-fits, kind="stable")[:_CANDIDATES]
        candidates = candidates[fits[candidates] >= _LEAST_FIT * fits.max()]
        has = has[:, candidates]
        picks: list[int] = []
        while len(picks) < _PICKS and (gains := weights @ has).any():
            best = int(gains.argmax())
            picks.append(int(candidates[best]))
            weights[has[:, best] > 0] *= _COVERED
            has[:, best] = 0
        return picks

    def _rarity(self, stem: str) -> float:
        return math.log1p(len(self.entries) / len(self._holders[stem]))
