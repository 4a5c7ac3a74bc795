"""A claim's terms, cut after each name and value: the places where markers go."""

from collections.abc import Sequence

from cok_agent.language.prose import Range
from cok_agent.language.terms import Term
from cok_agent.language.values import Value
from cok_agent.language.verbs import is_verb
from cok_agent.language.words import DETERMINERS, word_set

_NAME_JOINERS = word_set("of the de del la van von da al 's")
_OPEN_ENDS = word_set("more less fewer older younger later earlier above below over under higher lower newer")
_MEASURES = word_set("long wide high tall deep thick old away")


def key_stretches(terms: Sequence[Term], titles: Sequence[Range] = ()) -> list[list[Term]]:
    """The terms, cut after each name or value but never inside a title. The last stretch may end without one."""
    stretches: list[list[Term]] = [[]]
    held_until = 0
    for index, term in enumerate(terms):
        stretches[-1].append(term)
        held_until = max(held_until, index + _words_of_value(terms, index))
        is_open = any(earlier.is_key for earlier in stretches[-1])
        is_in_title = any(start <= term.word.start and term.word.end < end for start, end in titles)
        if is_open and index >= held_until and not is_in_title and not _goes_on(terms, index):
            stretches.append([])
    return [stretch for stretch in stretches if stretch]


def _is_count(value: Value) -> bool:
    return value.kind == "number" and not value.unit and not any(value.date)


def _words_of_value(terms: Sequence[Term], at: int) -> int:
    """How many more terms it takes to finish a value: "9–4", "1 in 10", "12 or older", "10 working days"."""
    value, following = terms[at].value, terms[at + 1 : at + 3]
    if value is None or not following:
        return 0
    first, last = following[0], following[-1]
    if first.value and first.word.start == value.end + 1:
        return 1
    if first.word.folded == "or" and last.word.folded in _OPEN_ENDS:
        return 2
    if (first.word.folded, last.word.folded) == ("out", "of"):
        return 3
    if _is_count(value) and first.word.folded in ("in", "of") and last.value and not any(last.value.date):
        return 2
    are_words = all(term.is_content and not term.value and term.phrase == terms[at].phrase for term in following)
    if _is_count(value) and are_words and last.word.folded.endswith("s") and not first.word.folded.endswith("s"):
        return 0 if is_verb([terms[at].word, *(term.word for term in terms[at + 1 : at + 4])], len(following)) else 2
    is_adjective = value.unit and "-" in terms[at].word.text  # "A two-year warranty"
    return int(bool(is_adjective) and first.is_content and first.phrase == terms[at].phrase)


def _goes_on(terms: Sequence[Term], at: int) -> bool:
    """Whether a name or value runs on into the next term: "Bank of Orlen", "4 crowns", "the Kessel ferry"."""
    if at + 1 == len(terms):
        return False
    last, following = terms[at], terms[at + 1]
    if following.phrase != last.phrase:
        return last.name and following.name and len(following.word.folded) == 2  # "Washington, D.C."
    if len(following.word.text) == 1 and following.word.text.isupper() and last.name:  # An initial, "A" too.
        return True
    if following.word.start == last.word.end and following.word.folded != "'s":
        return True
    if following.is_key:
        return (
            last.name
            or not last.is_content
            or len(last.word.text) == 1
            or (following.name and not (last.value and last.value.unit))
        )
    if following.word.folded in _NAME_JOINERS and (last.name or not last.is_content):
        rest = [term for term in terms[at + 2 : at + 4] if term.word.folded != "the"]
        return bool(rest) and rest[0].name
    if not following.is_content or is_verb([last.word, *(term.word for term in terms[at + 1 : at + 3])], 1):
        return False
    if last.value:
        return _is_count(last.value) or following.word.folded in _MEASURES
    return last.name and at > 0 and terms[at - 1].word.folded in DETERMINERS
