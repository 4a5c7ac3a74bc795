"""Sentence boundaries, as offsets."""

import re

from cok_agent.language.prose import find_inline_code
from cok_agent.language.words import STOP_WORDS, count_words, tokenize, word_set

_TITLES = word_set("mr mrs ms dr prof sen rep gov gen lt col sgt capt rev hon mt ft vs v e.g i.e cf approx fig vol pp")
# These can also close a sentence, which a following "The" or "It" gives away.
_ABBREVIATIONS = word_set("st jr sr inc ltd co corp bros ave blvd rd etc a.m p.m al dept univ ph.d")
_BEFORE_NUMBERS = word_set("no ca jan feb mar apr jun jul aug sep sept oct nov dec p art sec")

_BOUNDARY = re.compile(
    r"""(?<![.!?])[.!?]++["'”’)*_]*+(?:\[\d{1,3}\])*+(?=\s|$|(?<=[a-z]{2}\.)(?:[A-Z][a-z]++[ ,]|\d [A-Z]))"""
    r"|[。！？]++|\n"
)
_LAST_WORD = re.compile(r"[\w.]*$")
_NEXT_WORD = re.compile(r"[^\w\n]{0,20}(\w*)(\.?)")
_LOOK_AHEAD = 20  # Characters of the next line, enough to show how it opens.
SHORTEST_WRAPPED = 40
"""Characters. A shorter line was broken on purpose."""


def split_sentences(text: str) -> list[tuple[int, int]]:
    """The start and end of each sentence, without the space around it.

    A line break ends a sentence, unless the line was wrapped in the middle of one.
    """
    code = {at for start, end in find_inline_code(text) for at in range(start, end)}
    cuts = [
        match.end() for match in _BOUNDARY.finditer(text) if match.start() not in code and _ends_sentence(text, match)
    ]
    ranges = (trim(text, start, end) for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
    return [(start, end) for start, end in ranges if start < end]


def trim(text: str, start: int, end: int) -> tuple[int, int]:
    """The range without the white space at its ends."""
    part = text[start:end]
    start += len(part) - len(part.lstrip())
    return start, start + len(part.strip())


def cut_long(text: str, start: int, end: int, limit: int) -> list[tuple[int, int]]:
    """The range in pieces of at most `limit` words, cut at punctuation where there is some."""
    if end - start <= limit or count_words(text[start:end]) <= limit:
        return [(start, end)]
    words, first, pieces = tokenize(text, start, end), 0, []
    while len(words) - first > limit:
        late = range(first + limit, first + limit // 2, -1)
        first = next((index for index in late if text[words[index - 1].end] in ",;:.，"), first + limit)
        pieces.append((start, words[first - 1].end))
        start = words[first].start
    return [*pieces, (start, end)]


def _ends_sentence(text: str, boundary: re.Match[str]) -> bool:
    before = text[max(0, boundary.start() - SHORTEST_WRAPPED) : boundary.start()]
    if boundary[0] == "\n":
        return not _is_wrapped(before, text[boundary.end() : boundary.end() + _LOOK_AHEAD])
    last_word, next_word = _LAST_WORD.search(before), _NEXT_WORD.match(text, boundary.end())
    assert last_word and next_word  # Both patterns match the empty string.
    last, following = last_word[0].lower(), next_word[1]
    if boundary[0] != ".":
        return not (following[:1].islower() and boundary[0][0] in ".!?")
    if text[boundary.end() : boundary.end() + 1].isalpha() and following.lower() not in STOP_WORDS:
        return False  # With no space after it, the stop is more likely part of a name such as httpx.Client.
    if last in _TITLES or (last in _BEFORE_NUMBERS and following[:1].isdigit()):
        return False
    if last in _ABBREVIATIONS or re.fullmatch(r"(?:[a-z]\.)*[a-z]", last):
        return following.istitle() and following.lower() in STOP_WORDS and not next_word[2]
    return True


def _is_wrapped(before: str, after: str) -> bool:
    if len(before) < SHORTEST_WRAPPED or "\n" in before:
        return False
    if not after.strip(" \t")[:1].isalnum() or re.match(r"\s*\w+[.):]\s", after):
        return False
    last = before.split()[-1] if before.strip() else ""
    return last in STOP_WORDS or last.endswith(",") or (last[-1:].isalnum() and after.lstrip()[0].islower())
