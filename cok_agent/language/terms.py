"""Text as terms: words and whole values, each knowing whether it is a name, denied or hedged."""

import re
from dataclasses import dataclass
from itertools import groupby, pairwise

from cok_agent.language.values import Value, find_values
from cok_agent.language.words import NEGATIONS, Word, fold, stems, tokenize, word_set

_DENIALS = frozenset(stems("lack fail unable avoid refuse deny exclude except unavailable instead rather false"))
CONDITIONS = word_set("unknown unclear whether if unless would")
_HEDGES = CONDITIONS | word_set(
    "may might could possibly perhaps probably likely maybe reportedly allegedly alleged supposedly rumoured rumored "
    "unconfirmed"
)
_INTENTIONS = frozenset(stems("plan hope expect intend aim propose want seek try attempt consider threaten promise"))
_CONTRASTS = word_set("but while whereas although though however because yet which who when so")
_PHRASE_WORDS = _CONTRASTS | word_set("and or nor")
_WHOLE_WEEK = re.compile(r"(?:seven|7) days (?:a|of the|per) week|24/7")
_PHRASE_MARK = re.compile(r"[,;:()|–—，、]|\s-\s|[.!?]\s")


@dataclass(slots=True, eq=False)
class Term:
    word: Word
    value: Value | None = None
    phrase: int = 0
    """Counts up at each comma, bracket and conjunction."""
    name: bool = False
    negated: bool = False
    hedged: bool = False
    is_figure: bool = False
    """Whether the term is a value that needs a source. "One reviewer" and "COVID-19" are just words."""

    @property
    def is_content(self) -> bool:
        return self.value is not None or self.word.is_content

    @property
    def is_key(self) -> bool:
        """Whether the term is a name or a value: the things that a marker follows."""
        return self.name or self.is_figure


def read_terms(text: str) -> list[Term]:
    """The terms of one sentence, with offsets into it."""
    terms: list[Term] = []
    position = 0
    for value in find_values(text):
        terms += map(Term, tokenize(text, position, value.start))
        written = text[value.start : value.end]
        word = Word(written, value.start, value.end, fold(written), fold(written))
        terms.append(Term(word, value, is_figure=not _is_idiom(text, value)))
        position = value.end
    terms += map(Term, tokenize(text, position))
    openers = [0] if terms else []
    for index, (before, term) in enumerate(pairwise(terms), 1):
        gap = text[before.word.end : term.word.start]
        term.phrase = before.phrase + bool(term.word.folded in _PHRASE_WORDS or _PHRASE_MARK.search(gap))
        term.name = _is_capitalised(term)
        if any(mark in gap for mark in ':"“|\n'):
            openers.append(index)
    for index in openers:  # Here any word has a capital, so it takes a second to make a name.
        term, following = terms[index], terms[index + 1 : index + 2]
        joins_name = any(other.name and other.phrase == term.phrase for other in following)
        is_plain = term.word.text.istitle() and not (joins_name and not term.word.folded.endswith("ing"))
        term.name = _is_capitalised(term) and not is_plain
    _mark_scopes(terms)
    return terms


def _is_idiom(text: str, value: Value) -> bool:
    before = text[max(0, value.start - 8) : value.start]
    is_small_word = value.spelled and value.unit is None and value.amount <= 3
    is_scale = before.endswith("out of ") and value.amount in (5, 10)
    return is_small_word or is_scale or bool(re.search("[A-Z]{4}-$", before) or _WHOLE_WEEK.match(text, value.start))


def _is_capitalised(term: Term) -> bool:
    return term.value is None and term.word.is_content and term.word.text != term.word.text.lower()


def _mark_scopes(terms: list[Term]) -> None:
    """A denial or hedge covers the rest of its phrase. A denial also covers a list that ends in "or"."""
    last_or = max((term.phrase for term in terms if term.word.folded in ("or", "nor")), default=-1)
    denied_to = hedged_to = -1
    for index, term in enumerate(terms):
        word = term.word
        after = terms[index + 1].word.folded if index + 1 < len(terms) else ""
        if word.folded in _CONTRASTS:
            denied_to = -1
        if term.name:
            pass
        elif (word.folded in NEGATIONS and after not in ("only", "just")) or word.stem in _DENIALS:
            is_bound = after in ("more", "less", "fewer") or (
                index == 0 and word.folded == "no" and _next_phrase(terms)
            )
            denied_to = denied_to if is_bound else max(term.phrase, last_or)
        elif word.folded in _HEDGES or (
            word.stem in _INTENTIONS and (after == "to" or (word.stem == "consid" and after.endswith("ing")))
        ):
            hedged_to = term.phrase
        term.negated, term.hedged = term.phrase <= denied_to, term.phrase <= hedged_to


def _next_phrase(terms: list[Term]) -> bool:
    return len(terms) > 1 and terms[1].phrase > 0


def find_names(terms: list[Term]) -> list[list[Term]]:
    """Each run of capitalised words."""
    return [list(run) for (is_name, _), run in groupby(terms, lambda term: (term.name, term.phrase)) if is_name]
