"""The keys under which a term is filed or sought. Two terms match if they share one."""

from collections.abc import Iterator
from itertools import pairwise

from cok_agent.language.abbreviations import OTHER_NAMES
from cok_agent.language.terms import Term, find_names
from cok_agent.language.values import MONTHS

_PEOPLES = ("ian", "ean", "ese", "ish", "ican", "aeli", "stani")


def spellings(terms: list[Term], *, sought: bool) -> list[set[str]]:
    """The keys of each term: of a claim if `sought`, and otherwise of a passage.

    A long form matches a short one and the reverse, but never another long one: "Orlen Bridge" and "Oslo Bank" are
    both "OB". So the two carry different prefixes, which change places between seeking and filing.
    """
    long, short = ("<", ">") if sought else (">", "<")
    keys: dict[Term, set[str]] = {term: set() for term in terms}
    for term, own in keys.items():
        if not term.is_figure:
            own |= {term.word.stem, term.word.folded, f"{short}+{term.word.folded}"}
        if sought:
            own |= OTHER_NAMES.get(term.word.text.replace(".", ""), set())
        elif term.value and term.value.date[1]:
            own |= {month for month, number in MONTHS.items() if number == term.value.date[1]}
    for first, second in pairwise(terms):
        if second.word.start - first.word.end <= 1 and first.is_content and second.is_content:
            joined = {f"{long}+{first.word.folded}{second.word.folded}"}  # "Wi-Fi", "WiFi"
            if first.word.folded == "chief":  # "chief executive", "CEO"
                joined.add(f"{long}c{second.word.folded[0]}o")
            keys[first] |= joined
            keys[second] |= joined
    for name in find_names([term for term in terms if term.word.folded not in ("of", "for")]):
        initials = long + "".join(term.word.folded[0] for term in name[:12])
        for term in name:
            keys[term].update(_name_keys(term, long, short), [initials] if len(name) > 1 else [])
            if sought and term is not name[0]:  # A surname has no stem: "Vargas" is not "Varga".
                keys[term] -= {term.word.stem} - {term.word.folded}
    return list(keys.values())


def _name_keys(term: Term, long: str, short: str) -> Iterator[str]:
    folded = term.word.folded
    if (singular := term.word.text.removesuffix("s")).isupper():
        folded = folded[: len(singular)]
        yield from (short + form for form in {folded, *OTHER_NAMES.get(folded.upper(), ())})
    for ending in ("", *_PEOPLES):  # "Canadian", "Canada"
        if folded.endswith(ending) and len(root := folded.removesuffix(ending).rstrip("aeiouy")) >= 3:
            yield f"{long if ending else short}~{root}"


def phrases(terms: list[Term]) -> Iterator[str]:
    """A key for each two content words in a row."""
    return (f"{first.word.stem} {second.word.stem}" for first, second in pairwise(t for t in terms if t.is_content))
