"""Reading a question: which of its sentences ask, with which word, and for what separate things."""

import re
from collections.abc import Sequence

from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import QUESTION_WORDS, Word, stems

_WH = f"(?:{'|'.join(sorted(QUESTION_WORDS))})"
_OPENER = rf"(?:(?:(?:in|on|at|for|by|to|from|since|with) )?{_WH}|is|are|was|were|does|did|do|can|has|have|will)\b"
_REQUEST = r"(?:name|list|give|tell|state|say|describe|explain|summari[sz]e|compare)\b"
_ASKS = re.compile(rf"(?i)\W*(?:(?:and|also|please),? )?(?:{_OPENER}|{_REQUEST})")
_ASKING = re.compile(rf"(?i)\b{_WH}s?\b|\?")  # "What's" is often typed "whats".
_AND = re.compile(
    # Without a subject of its own, "and was" only goes on with a clause: "Who led it and was killed?"
    rf"[,;]? (?:and|but|also|and also) (?=(?:(?:in|on|at|for|by|to|from|since|with) )?{_WH}\b"
    r"|(?:is|are|was|were|does|did|do|can|has|will) (?:it|he|she|they|there)\b)"
    rf"|, (?:and|but) (?={_OPENER})|; "
)
_COMMA = re.compile(rf", (?={_WH} (?:much|many|long|is|are|was|were|does|did|do|\w+ed)\b)")
_TWO_OPENERS = re.compile(rf"(?i)({_WH}) and ({_WH}) (.+)")
_LAST_OPENER = re.compile(rf"(?i)({_WH}) (.+?),? and ((?:\w{{2,4}} )?{_WH})")
_NOUNS = r"[a-z]+(?: [a-z]+)?(?:, (?:the )?[a-z]+(?: [a-z]+)?){0,4},? and (?:the )?[a-z]+(?: [a-z]+)?"
_ATTRIBUTES = re.compile(
    rf"(?i:(?:what|who) (?:is|are|was|were)|give me|tell me) (?:the|[^,]{{1,60}}['’]s) ({_NOUNS})(?= of |$)"
)

# "Can you" is a courtesy only before a request. "Can you use it offline?" asks just that.
_POLITE = re.compile(
    rf"(?i)^(?:(?:can|could|would) you (?=please|remind|show|{_REQUEST})|do you know )?(?:please,? )?"
    rf"(?:(?:tell me|remind me|show me|say|explain),? (?={_WH}\b))?|,? please\b"
)
_OF_THE_ASKER = re.compile(r"(?i)(?:i|we|my|our)\b")
_IF_SO = re.compile(rf"(?i)\bif (?:so|yes),? (?:\w{{2,4}} )?{_WH}\b")
_SUMMARY = re.compile(r"(?i)\b(?:summari[sz]e|sum up|tl;?dr|(?:summary|overview|gist|recap|(?:key|main) points) of)\b")

MOST_PARTS = 8
_LONGEST_SENTENCE = 500  # Characters. A longer sentence mostly asks at its end.


def is_question(text: str) -> bool:
    """Whether it has a question word or a question mark."""
    return bool(_ASKING.search(text))


def asks_for_summary(question: str) -> bool:
    return bool(_SUMMARY.search(question))


def asks_beyond_yes(question: str) -> bool:
    """As "Has it won a prize, and if so which?" does."""
    return bool(_IF_SO.search(question))


def find_question_word(words: Sequence[Word]) -> int | None:
    """The position of the first, such as "who" or "how"."""
    return next((at for at, word in enumerate(words) if word.folded in QUESTION_WORDS), None)


def main_question(question: str) -> str:
    """The last sentence with a question mark, or else the last that asks. It comes without its closing mark."""
    asking = _asking_sentences(question) or [""]
    return _bare(next((sentence for sentence in reversed(asking) if sentence.endswith("?")), asking[-1]))


def with_situation(question: str, longest: int) -> str:
    """The main question, after as much as fits of what the asker says about themselves. That may change the answer."""
    whole = main_question(question) + "?"
    for start, end in reversed(split_sentences(question)):
        sentence = " ".join(question[start:end].split())
        is_told = _OF_THE_ASKER.match(sentence) and not sentence.endswith("?") and _bare(sentence) not in whole
        if is_told and len(sentence) + len(whole) < longest:
            whole = f"{sentence} {whole}"
    return whole


def split_question(question: str, most: int = MOST_PARTS) -> list[str]:
    """The first parts, each as a question without its closing mark."""
    parts = [part for sentence in _asking_sentences(question) for part in _split_sentence(_bare(sentence))]
    # A bare "When?" after another part has no words to hold against the answer.
    return ([part for part in parts if stems(part)] or list(filter(None, parts[:1])))[:most]


def _asking_sentences(question: str) -> list[str]:
    """Those that only set the scene are left out."""
    sentences = [" ".join(question[start:end].split()) for start, end in split_sentences(question)]
    return [sentence for sentence in sentences if sentence.endswith("?") or _ASKS.match(sentence)] or sentences[-1:]


def _bare(sentence: str) -> str:
    return _POLITE.sub("", sentence[-_LONGEST_SENTENCE:]).rstrip("?!. ")


def _split_sentence(sentence: str) -> list[str]:
    if both := _TWO_OPENERS.fullmatch(sentence):
        return [f"{both[1]} {both[3]}", f"{both[2]} {both[3]}"]
    if both := _LAST_OPENER.fullmatch(sentence):
        return [f"{both[1]} {both[2]}", f"{both[3]} {both[2]}"]
    clauses = _AND.split(sentence)
    if not _ASKS.match(sentence) or any(len(clause.split()) < 2 for clause in clauses[:-1]):
        return [sentence]
    if len(clauses) > 1:  # Only in such a list does ", who" open a question rather than a relative clause.
        clauses = [piece for clause in clauses[:-1] for piece in _COMMA.split(clause)] + clauses[-1:]
    return [part for clause in clauses for part in _split_attributes(clause)]


def _split_attributes(clause: str) -> list[str]:
    """Turn "What are the price and weight of X" into a question for each."""
    if not (listed := _ATTRIBUTES.match(clause)):
        return [clause]
    nouns = re.split(r",? and (?:the )?|, (?:the )?", listed[1])
    return [clause[: listed.start(1)] + noun + clause[listed.end(1) :] for noun in nouns]
