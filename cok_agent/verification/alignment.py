"""A claim laid against its evidence, term by term."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cok_agent.language.terms import Term
from cok_agent.models.encoder import Matrix
from cok_agent.verification.claims import Claim
from cok_agent.verification.library import Entry, Library
from cok_agent.verification.spellings import spellings


class Place(NamedTuple):
    """A term of the evidence."""

    entry: Entry
    at: int

    @property
    def term(self) -> Term:
        return self.entry.passage.terms[self.at]


@dataclass(eq=False)
class Link:
    """A content term of the claim, and where the sources have it."""

    term: Term
    at: int
    """The term's position among all the claim's terms."""
    own: bool
    weight: float
    vector: Matrix
    matches: Matrix
    """For each passage of the library, how surely it has the term."""
    resemblances: Matrix
    places: list[Place]
    """Where the evidence has the term itself, and not just in its context."""
    stated: bool
    """Whether the evidence or its context has the term."""

    @cached_property
    def found(self) -> bool:
        """Whether any source has the term."""
        return bool(self.matches.any())


@dataclass
class Alignment:
    claim: Claim
    library: Library
    chosen: list[int]
    """The evidence, best first, as positions in the library."""
    links: list[Link]

    @property
    def evidence(self) -> list[Entry]:
        return [self.library.entries[position] for position in self.chosen]

    @property
    def premise(self) -> str:
        """The evidence as one text, in reading order, with as much of its context as the claim draws on."""
        drawn_on = {
            position
            for link in self.links
            for position in self.chosen
            if 0 < link.matches[position] < 1 and (link.term.is_key or not link.places)
        }
        parts: list[str] = []
        heading = ""
        for position in sorted(self.chosen):
            entry = self.library.entries[position]
            passage = entry.passage
            earlier = passage.antecedent.text if position in drawn_on and passage.antecedent else ""
            # Once one heading is shown, a passage from under another needs its own.
            if drawn_on and passage.heading != heading and not (earlier or passage.text).startswith(passage.heading):
                heading = passage.heading
                parts.append(f"{heading}:")
            if earlier and earlier not in parts:
                parts.append(earlier)
            text = self._respelled(entry)
            parts.append(text if text[-1:] in '.!?:"”' else f"{text}.")
        return " ".join(parts)

    def _respelled(self, entry: Entry) -> str:
        """The passage with values written as the claim writes them. The model can't see that 21:45 is 9:45 pm."""
        text = entry.passage.text
        figures = [link for link in self.links if link.term.is_figure]
        written = {link.term.word.text for link in figures}
        swaps = {
            place.term.word: link.term.word.text
            for link in figures
            for place in link.places
            if place.entry is entry and place.term.word.text not in written and _is_alike(link.term, place.term)
        }
        for word in sorted(swaps, key=lambda word: -word.start):
            text = text[: word.start] + swaps[word] + text[word.end :]
        return text

    @cached_property
    def is_verbatim(self) -> bool:
        """Whether the claim repeats a passage word for word, from the start of a phrase to the end of one."""
        ours = [term.word.folded for term in self.claim.terms]
        for entry in self.evidence:
            terms = entry.passage.terms
            theirs = [term.word.folded for term in terms]
            if theirs == ours or (theirs[: len(ours)] == ours and len(ours) > 3 and self._ends_plainly(terms)):
                return not entry.passage.text.endswith("?")
        return False

    def _ends_plainly(self, terms: list[Term]) -> bool:
        last, *rest = terms[len(self.claim.terms) - 1 :]
        return rest[0].phrase > last.phrase and not any(term.negated or term.hedged for term in rest)

    def in_best(self, link: Link) -> bool:
        """Whether the best passage or its context has the term."""
        return bool(self.chosen and link.matches[self.chosen[0]])

    @cached_property
    def changed(self) -> list[Link]:
        """The claim's own terms that its best passage lacks."""
        return [link for link in self.links if link.own and not self.in_best(link)]

    @property
    def is_near_copy(self) -> bool:
        """Whether one passage has all but a word or two. Then overlap says nothing: the meaning turns on the rest."""
        return bool(self.chosen) and len(self.changed) <= min(2, len(self.links) / 2)

    def share(self, *, without: frozenset[Link] = frozenset()) -> float:
        """The part of the claim, by weight, that the evidence states."""
        links = [link for link in self.links if link not in without]
        return sum(link.weight for link in links if link.stated) / sum(link.weight for link in links) if links else 1.0


def _is_alike(ours: Term, theirs: Term) -> bool:
    """Whether one value can stand in for the other without losing a unit or a bound."""
    if ours.value is None or theirs.value is None:
        return False
    return ours.value.bound == "exact" and bool(ours.value.unit) == bool(theirs.value.unit)


def _second_opinions(content: list[tuple[int, Term]], matches: Matrix, weights: Matrix, chosen: list[int]) -> list[int]:
    """The passage that best fits the claim without one of its values, if it fits better than those with the value."""
    extra: list[int] = []
    overall = weights @ matches
    for (_, term), row, weight in zip(content, matches, weights, strict=True):
        if term.is_figure and row[chosen].any():
            fit = overall - weight * row
            if fit.max() > fit[row > 0].max() + 0.3 and (best := int(fit.argmax())) not in chosen + extra:
                extra.append(best)
    return extra[:1]


def align(claim: Claim, library: Library) -> Alignment:
    keys = list(map(library.sought, claim.terms, spellings(claim.terms, sought=True)))
    content = [(at, term) for at, term in enumerate(claim.terms) if term.is_content]
    if not content:
        return Alignment(claim, library, [], [])
    matches = np.stack([library.matches(keys[at]) for at, _ in content])
    vectors = library.lexicon.vectors([term.word.folded for _, term in content])
    resemblances = library.resemblances(vectors) * np.array([[not term.is_figure] for _, term in content])
    owned = [claim.owns(term) or claim.is_short_answer for _, term in content]
    weights = [library.weight(term, row) for (_, term), row in zip(content, matches, strict=True)]
    pull = np.array([weight if own else weight / 2 for weight, own in zip(weights, owned, strict=True)], np.float32)
    chosen = library.cover(
        claim.terms, np.maximum(matches, 0.9 * resemblances * (resemblances > 0.4)), pull, claim.topic
    )
    chosen += _second_opinions(content, matches, pull, chosen)
    links = []
    for row, (at, term) in enumerate(content):
        places = [
            Place(library.entries[position], index)
            for position in chosen
            if matches[row, position] == 1
            for index, theirs in enumerate(library.keys[position])
            if not keys[at].isdisjoint(theirs)
        ]
        stated = bool(matches[row, chosen].any())
        links.append(
            Link(term, at, owned[row], weights[row], vectors[row], matches[row], resemblances[row], places, stated)
        )
    _note_opening_name(links[0], library)
    return Alignment(claim, library, chosen, links)


def _note_opening_name(first: Link, library: Library) -> None:
    """A sentence's first word is a name after all if it is no common word, or if the evidence has it as one."""
    word = first.term.word
    if first.at == 0 and word.text.istitle() and not first.term.value and first.places:
        first.term.name |= not library.lexicon.knows(word.stem, word.folded) or any(p.term.name for p in first.places)
