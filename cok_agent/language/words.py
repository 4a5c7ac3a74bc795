"""Words, their stems, and the closed classes of English that the checks rely on."""

import math
import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

import Stemmer


def word_set(words: str) -> frozenset[str]:
    """The words of a list written with spaces between them."""
    return frozenset(words.split())


AUXILIARIES = word_set(
    "am is are was were be been being has have had having do does did will would shall should can could may might must"
)
PREPOSITIONS = word_set(
    "about across along among amongst around as at between by during for from in including into like of off on onto "
    "per since than through throughout to toward towards until upon via with within"
)
DETERMINERS = word_set("a an the this that these those each any some such another its his her their our your my")
PRONOUNS = word_set(
    "i me we us you he him she it they them itself himself herself themselves yourself who whom whose which what"
)
QUESTION_WORDS = word_set("who whom whose what which when where why how")
NEGATIONS = word_set("no not never none neither nor cannot without nobody nothing nowhere n't")
STOP_WORDS = (
    AUXILIARIES
    | PREPOSITIONS
    | DETERMINERS
    | PRONOUNS
    | NEGATIONS
    | word_set(
        "and or but so if then also too very just there here when where why how while whereas although though because "
        "however additionally furthermore moreover therefore thus hence both either whether well yet etc "
        "'s 're 've 'll 'd 'm"
    )
)

# The stemmer strips endings, so it cannot tell that these are forms of one word.
_IRREGULAR = """
    become became, begin began begun, break broke broken, bring brought, build built, buy bought, catch caught,
    child children, choose chose chosen, come came, die died dies dying death dead, draw drew drawn, drink drank,
    drive drove driven, eat ate eaten, fall fell fallen, feel felt, fight fought, fly flew flown, foot feet,
    freeze froze frozen, get got gotten, give gave given, go went gone goes, grow grew grown, hear heard,
    hide hid hidden, hold held, keep kept, know knew known, lead led, leave left, lend lent, lose lost, make made,
    man men, mean meant, meet met, pay paid, person people, ride rode ridden, rise rose risen, run ran, say said,
    see saw seen, seek sought, sell sold, send sent, shoot shot, show shown, sing sang sung, sink sank sunk, sit sat,
    sleep slept, speak spoke spoken, spend spent, stand stood, steal stole stolen, strike struck, take took taken,
    teach taught, tell told, think thought, throw threw thrown, tooth teeth, wear wore worn, win won, woman women,
    write wrote written, birth born
"""
_BASE_FORMS = {form: forms.split()[0] for forms in _IRREGULAR.split(",") for form in forms.split()}
_POINTING = word_set("he she it they him his her its their them this these those both")
_CONTRACTED = {"ca": "can", "wo": "will", "sha": "shall"}
CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|_")
"""Where the words of "birthPlace" or "birth_place" meet."""

# Scripts without spaces are read a character at a time.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_LETTER = rf"(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f\u0900-\u0963])"
_WORD = re.compile(
    r"[a-zA-Z]++(?=[ ,])|"  # Most words, at a third of the cost of the full pattern.
    rf"(?:[A-Z]\.){{2,}}|\d+(?:[.,]\d+){{0,6}}|{_LETTER}+?(?=n['’]t\b)|n['’]t\b|{_LETTER}+\d*"
    rf"|(?<=\w)['’](?:s|re|ve|ll|d|m)\b|[{_UNSPACED}]"
)


class Word(NamedTuple):
    text: str
    start: int
    end: int
    stem: str
    folded: str
    is_content: bool = True
    """Whether the word says something by itself. "US" and "WHO" do."""


def fold(text: str) -> str:
    """The text without case or accents."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.replace("’", "'").casefold())
    return "".join(letter for letter in letters if not "\u0300" <= letter <= "\u036f")


@lru_cache(maxsize=1 << 16)
def _forms(text: str) -> tuple[str, str, bool]:
    folded = fold(text) if text[0].isdigit() else fold(text).replace(".", "")
    if text.islower():
        folded = _CONTRACTED.get(folded, folded)
    # A stemmer is cheap to make and not safe to share between threads.
    stem = Stemmer.Stemmer("english", 0).stemWord(_BASE_FORMS.get(folded, folded))
    return stem, folded, folded not in STOP_WORDS or (len(text) > 1 and text.isupper())


def tokenize(text: str, start: int = 0, end: int | None = None) -> list[Word]:
    """The words of `text[start:end]`, with offsets into `text`."""
    found = _WORD.finditer(text, start, len(text) if end is None else end)
    return [Word(match[0], match.start(), match.end(), *_forms(match[0])) for match in found]


def stems(text: str) -> list[str]:
    """The stems of the content words, in order."""
    return [stem for stem, _, is_content in map(_forms, _WORD.findall(text)) if is_content]


def points_back(sentence: str) -> bool:
    """Whether a sentence opens with a pronoun, and so leans on an earlier one."""
    return any(word.folded in _POINTING for word in tokenize(sentence[:40])[:4])


def count_words(text: str) -> int:
    return len(_WORD.findall(text))


def inverse_frequency(texts: int, holders: int) -> float:
    """What a word counts for in a ranking of so many texts, of which so many have it."""
    return math.log1p(texts / holders)
