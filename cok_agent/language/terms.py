"""Text as terms: words and whole values, each knowing whether it is a name."""

import re
from dataclasses import dataclass
from itertools import pairwise

from cok_agent.language.values import Value, find_values
from cok_agent.language.words import Word, fold, tokenize, word_set

PHRASE_WORDS = word_set("and or nor but while whereas although though however because yet which who when so")
_WHOLE_WEEK = re.compile(r"(?:seven|7) days (?:a|of the|per) week|24/7")
_PHRASE_MARK = re.compile(r"[,;:()|–—，、]|\s-\s")
_LARGEST_IDIOM = 3  # "One of" and "the two" are often no counts.
_SCALES = (5, 10)  # As in "4 out of 5".
_BEFORE_SCALE = re.compile(r"(?:out of |\b\d(?:\.\d)?/)$")
_LOOK_BACK = 8  # Characters: enough for "out of ".


@dataclass(slots=True, eq=False)
class Term:
    word: Word
    value: Value | None = None
    phrase: int = 0
    """Counts up at each comma, bracket and conjunction."""
    name: bool = False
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
    _mark_phrases_and_names(text, terms)
    return terms


def _mark_phrases_and_names(text: str, terms: list[Term]) -> None:
    openers = [0] if terms else []
    for index, (before, term) in enumerate(pairwise(terms), 1):
        gap = text[before.word.end : term.word.start]
        opens_phrase = term.word.folded in PHRASE_WORDS or _PHRASE_MARK.search(gap)
        term.phrase = before.phrase + 1 if opens_phrase else before.phrase
        term.name = _is_capitalised(term)
        if any(mark in gap for mark in ':"“|\n'):
            openers.append(index)
    for index in openers:  # Here any word has a capital, so it takes a second to make a name.
        term = terms[index]
        name_follows = index + 1 < len(terms) and terms[index + 1].name and terms[index + 1].phrase == term.phrase
        joins_name = name_follows and not term.word.folded.endswith("ing")
        term.name = _is_capitalised(term) and (joins_name or not term.word.text.istitle())


def _is_idiom(text: str, value: Value) -> bool:
    before = text[max(0, value.start - _LOOK_BACK) : value.start]
    is_small_word = value.spelled and value.unit is None and value.amount <= _LARGEST_IDIOM
    is_scale = bool(_BEFORE_SCALE.search(before)) and value.amount in _SCALES and value.unit is None
    return is_small_word or is_scale or bool(re.search("[A-Z]{4}-$", before) or _WHOLE_WEEK.match(text, value.start))


def _is_capitalised(term: Term) -> bool:
    return term.value is None and term.word.is_content and term.word.text != term.word.text.lower()
