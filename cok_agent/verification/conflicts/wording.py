"""Small changes of wording that change the meaning."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby, pairwise

from cok_agent.language.terms import CONDITIONS, Term
from cok_agent.language.words import NEGATIONS, stems, word_set
from cok_agent.verification.alignment import Alignment, Link, Place
from cok_agent.verification.conflicts.conflict import Conflict
from cok_agent.verification.library import Entry

_SOFTENERS = frozenset(
    stems("sometimes often potential possible suggest claim allege accuse suspect believe report say plan expect hope")
) | word_set("can should some")
_PROVISOS = word_set("if unless except")
_ABSOLUTES = word_set("all every only sole solely always fully entire entirely completely exclusively unanimously")
_OPPOSITES = [
    [frozenset(stems(side)) for side in pair.split("/")]
    for pair in (
        "rise increase grow climb raise gain expand up higher/fall decrease drop decline shrink reduce down lower",
        "more/less fewer",
        "before earlier precede/after later follow",
        "win/lose",
        "buy acquire/sell",
        "open/close shut",
        "born/die",
        "start begin/end finish stop",
        "approve accept allow permit/reject ban forbid prohibit",
        "import/export",
        "north/south",
        "east/west",
        "above/below",
        "largest biggest/smallest",
        "oldest/youngest",
        "highest maximum most/lowest minimum least",
        "first/last",
        "profit/loss",
    )
]


def negation(alignment: Alignment) -> Iterator[Conflict]:
    echoes = _echoes(alignment)
    if denied := [link for link in alignment.links if link.own and link.term.negated and link.places]:
        has_not = any(term.word.folded in NEGATIONS for term in alignment.claim.terms)
        # The denial must be of words that the evidence has together, or it is just a new remark.
        is_echoed = all(link in echoes for link in denied) and all(
            link.stated for link in alignment.links if link.term.negated and link.term.phrase == denied[0].term.phrase
        )
        if has_not and is_echoed and not any(_in_denial(place) for link in denied for place in link.places):
            yield Conflict("denial", denied, denied[0].places[0])
        return
    asserted = [link for link, places in echoes.items() if all(place.term.negated for place in places)]
    if asserted and not any(term.negated for term in alignment.claim.terms):
        yield Conflict("negation", asserted, echoes[asserted[0]][0])


def _in_denial(place: Place) -> bool:
    return any(term.negated for term in place.entry.passage.terms if term.phrase == place.term.phrase)


def dropped_hedge(alignment: Alignment) -> Iterator[Conflict]:
    """The claim repeats the words that a hedge governs, and has no hedge of its own."""
    if any(term.hedged or term.word.stem in _SOFTENERS for term in alignment.claim.terms):
        return
    hedged = [link for link in _echoes(alignment) if all(place.term.hedged for place in link.places)]
    if len(hedged) >= min(2, len(alignment.links) - 1) and any(_follows_hedge(link.places[0]) for link in hedged):
        yield Conflict("hedge", hedged)


def _follows_hedge(place: Place) -> bool:
    """Whether this is the first thing said after the hedge."""
    governed = [
        term for term in place.entry.passage.terms[: place.at] if term.hedged and term.phrase == place.term.phrase
    ]
    return bool(governed) and governed[0].word.folded not in CONDITIONS and not any(t.is_content for t in governed[1:])


def _echoes(alignment: Alignment) -> dict[Link, list[Place]]:
    """The places where the evidence has a word of the claim in the company of another. A lone match is chance."""
    company: dict[tuple[Entry, int], set[Link]] = defaultdict(set)
    for link in alignment.links:
        for place in link.places:
            company[place.entry, place.term.phrase].add(link)
    least = min(2, len(alignment.links) - 1)
    echoes = {
        link: [place for place in link.places if len(company[place.entry, place.term.phrase]) >= least]
        for link in alignment.links
    }
    return {link: places for link, places in echoes.items() if places and link.own}


def opposites(alignment: Alignment) -> Iterator[Conflict]:
    ours = {term.word.stem for term in alignment.claim.terms}
    for entry in alignment.evidence[:1]:
        theirs = {term.word.stem: at for at, term in enumerate(entry.passage.terms) if not term.name}
        for link in (link for link in alignment.links if not alignment.in_best(link)):
            for same, other in (sides for pair in _OPPOSITES for sides in (pair, pair[::-1])):
                if link.term.word.stem in same and same.isdisjoint(theirs) and (met := other & theirs.keys() - ours):
                    yield Conflict("opposite", [link], Place(entry, theirs[min(met)]))


def small_changes(alignment: Alignment) -> Iterator[Conflict]:
    if not alignment.is_near_copy:
        return
    best, changed = alignment.chosen[0], alignment.changed
    implied = [link for link in alignment.links if link.term.name and 0 < link.matches[best] < 1]
    phrases = [list(run) for _, run in groupby(alignment.links, lambda link: link.term.phrase)]
    is_list = len(phrases) > 2 and alignment.evidence[0].passage.terms[-1].phrase >= 2
    for phrase in phrases[1:] if is_list and all(len(phrase) <= 3 for phrase in phrases[1:]) else ():
        if all(link.own and not link.stated and link.resemblances[best] < 0.5 for link in phrase):
            yield Conflict("item", phrase)
    if _drops_condition(alignment):
        yield Conflict("condition", [])
    if sweeping := [link for link in changed if link.term.word.folded in _ABSOLUTES]:
        yield Conflict("overstated", sweeping)
    if not changed and (apart := _kept_apart(alignment)):
        yield Conflict("rearranged", apart)
    if changed or (implied and alignment.evidence[0].passage.antecedent):
        yield Conflict("reworded", changed or implied)


def additions(alignment: Alignment) -> Iterator[Conflict]:
    for _, run in groupby(alignment.links, lambda link: link.term.phrase):
        phrase = list(run)
        if 1 < len(phrase) < len(alignment.links) and all(link.own and not link.stated for link in phrase):
            yield Conflict("added", phrase)


def _kept_apart(alignment: Alignment) -> list[Link]:
    """Neighbours in the claim that the best passage has in different phrases."""
    best = alignment.evidence[0]
    homes = [{place.term.phrase for place in link.places if place.entry is best} for link in alignment.links]
    pairs = zip(pairwise(alignment.links), pairwise(homes), strict=True)
    return [
        b
        for (a, b), (ours, theirs) in pairs
        if a.term.phrase == b.term.phrase and ours and theirs and not ours & theirs
    ]


def _drops_condition(alignment: Alignment) -> bool:
    best, terms = alignment.evidence[0], alignment.evidence[0].passage.terms
    if any(term.hedged or term.word.folded in _PROVISOS | {"when"} for term in alignment.claim.terms):
        return False
    used = {place.at for link in alignment.links for place in link.places if place.entry is best}
    for at in (at for at in range(len(terms)) if _opens_proviso(terms, at)):
        proviso = {later for later in range(at, len(terms)) if terms[later].phrase == terms[at].phrase}
        is_beside = any(abs(terms[other].phrase - terms[at].phrase) <= 1 for other in used)
        if is_beside and used.isdisjoint(proviso) and not (at and terms[at - 1].word.folded in ("even", "as")):
            return True
    return False


def _opens_proviso(terms: list[Term], at: int) -> bool:
    """Whether the word is an "if", or starts a limit such as "for orders over $50"."""
    if terms[at].word.folded in ("for", "on"):
        limits = (term.value for term in terms[at + 3 : at + 5] if term.value and terms[at + 1].is_content)
        is_limit = any(value.bound not in ("exact", "about") for value in limits)
        return is_limit and terms[at + 1].word.folded.endswith("s")
    return terms[at].word.folded in _PROVISOS
