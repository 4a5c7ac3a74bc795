"""A question and its short answer as one statement."""

import re
from itertools import pairwise, takewhile

from cok_agent.language.questions import find_question_word, main_question
from cok_agent.language.verbs import is_participle
from cok_agent.language.words import AUXILIARIES, DETERMINERS, PREPOSITIONS, QUESTION_WORDS, Word, tokenize, word_set

_DO = word_set("do does did")
_MODALS = word_set("can could may might must shall should will would")
_STRANDED = PREPOSITIONS | word_set("after over under against")
# What comes before the question itself, in "I am new here, can I park?" and "If it rains, is the tour on?"
_SCENE = re.compile(r"(?i)(?!wh[^e]|where|how)([^,]{2,200}), (?:so |but )?(?=\w+ (?:you|your|we|our|it|the)\b)")
_CONDITION = re.compile(r"(?i)(?:if|when|once|as)\b")
_LONGEST_GREETING = 2  # Words. A longer opening sets the scene.
_SHORTEST_QUESTION = 3  # Words: a verb, its subject and what is asked of it.
_PERSONS = word_set("i you he she it we they there")
_ADDRESSED = {"i": "you", "my": "your", "me": "you"}
_AGREEING = {
    r"^i\b": "you",
    r"^my\b": "your",
    r"\bam you\b": "are you",
    r"\bwas you\b": "were you",
    r"\byou(?: am|['’]m)\b|^im\b": "you are",
}
_LINKS = {"when": "in", "where": "in", "why": "because", "how": "by"}


def as_statement(question: str) -> str | None:
    """What "yes" would assert, or None if the question takes no yes or no."""
    question = _addressed(main_question(question))
    if (scene := _SCENE.match(question)) and (proposal := as_statement(question[scene.end() :])):
        condition = scene[1] if _CONDITION.match(scene[1]) else f"if {scene[1]}"
        return f"{condition}, {proposal}" if len(scene[1].split()) > _LONGEST_GREETING else proposal
    words = tokenize(question)
    if len(words) < _SHORTEST_QUESTION or words[0].folded not in AUXILIARIES:
        return None
    rest = [word for word in words[1:] if word.folded != "n't"]
    return re.sub(r"^it is true that ", "", _uninverted(question, words[0], rest))


def _addressed(question: str) -> str:
    """The question with its asker as "you", which is how an answer and most sources put it. "Charles I" is a name."""
    for before, word in reversed(list(pairwise(tokenize(question)))):
        is_name = (before.start and before.text.istitle()) or word.text in ("My", "Me", "MY", "ME")
        if word.folded in _ADDRESSED and not is_name and not question.startswith((".e", "/"), word.end):
            question = question[: word.start] + _ADDRESSED[word.folded] + question[word.end :]
    for ours, theirs in _AGREEING.items():
        question = re.sub(ours, theirs, question, flags=re.IGNORECASE)
    return question


def frame_answer(question: str, answer: str) -> tuple[str, str]:
    """The words that go before and after a short answer to make it a statement."""
    question = main_question(question)
    words = tokenize(question)
    if (at := find_question_word(words)) is None:
        return f"{question}: ", ""
    asking, rest = words[at], words[at + 1 :]
    if at > 1 and not (rest and rest[0].folded in AUXILIARIES):  # "The bridge was designed by whom?"
        last = next(word for word in reversed(words) if word.folded in QUESTION_WORDS)
        return question[: last.start], re.sub(r"^ (?:many|much|year)\b", "", question[last.end :])
    verb = next((i for i, word in enumerate(rest) if word.folded in AUXILIARIES or is_participle(word)), None)
    if asking.folded == "who" and verb != 0:
        verb = None
    topic = [word.text for word in rest[: verb or 0] if word.folded not in ("many", "much")]
    counted = " ".join(topic) if rest and rest[0].folded == "many" else ""
    tail = f" {counted}" if counted and counted.lower() not in answer.lower() else ""
    if verb is None and asking.folded == "which" and len(rest) > 2:  # "Which rivers feed the lake?"
        return "", question[rest[0].end :]
    if verb is None or verb + 1 == len(rest):
        return "", question[asking.end :].removeprefix(" many")
    is_denied = rest[verb + 1].folded == "n't"
    if _asks_for_subject(rest[verb:]) and not (is_denied and asking.folded in _LINKS and not counted):
        return "", f"{tail} {question[rest[verb].start :]}"
    if is_denied:  # There is no telling where the "not" belongs.
        return f"{question}: ", ""
    link = _link(words, at, topic, answer)
    if asking.folded == "how" and len(topic) == 1 and rest[verb].folded not in _DO and not counted:
        tail = "" if topic[0] in answer else f" {topic[0]}"  # "410 metres long"
    statement = _uninverted(question, rest[verb], rest[verb + 1 :], closed=False)
    opening = question[: asking.start] if at > 1 else ""
    return f"{opening}{statement} {link}".rstrip() + " ", tail


def _asks_for_subject(predicate: list[Word]) -> bool:
    """Whether no subject follows a question's verb: "…was built in 1932", "…doesn't pay rent"."""
    verb, following, *rest = predicate
    if following.folded in ("n't", "not"):
        return not rest or (rest[0].text.islower() and rest[0].folded not in _PERSONS | DETERMINERS - {"a", "an"})
    return verb.folded not in AUXILIARIES or is_participle(following) or following.folded in PREPOSITIONS


def _link(words: list[Word], at: int, topic: list[str], answer: str) -> str:
    """The word that leads to the answer, as "in" does for "when". The question word is `words[at]`."""
    if words[-1].folded in _STRANDED or answer.split()[0].lower() in PREPOSITIONS | {"because"}:
        return ""
    if at == 1 and words[0].folded in PREPOSITIONS:
        return words[0].folded
    if topic == ["year"]:
        return _LINKS["when"]
    return "" if topic else _LINKS.get(words[at].folded, "")


def _uninverted(question: str, auxiliary: Word, rest: list[Word], *, closed: bool = True) -> str:
    """Put the auxiliary back behind the subject. In a `closed` question, some words must follow it."""
    if auxiliary.folded in _DO:
        statement = question[rest[0].start :]
        if auxiliary.folded == "does" and rest[0].folded in _PERSONS:
            return f"{rest[0].text} does{question[rest[0].end :]}"
        return statement.replace(" have ", " has ", 1) if auxiliary.folded == "does" else statement
    if rest[0].folded in _PERSONS:
        return f"{rest[0].text} {auxiliary.folded}{question[rest[0].end :]}"
    if closed and auxiliary.folded in _MODALS and (verb := _bare_verb(rest)):
        return f"{question[rest[0].start : verb.start]}{auxiliary.folded} {question[verb.start :]}"
    cut = next((word for word in reversed(rest[1:]) if is_participle(word)), None)
    if not closed and cut and any(w.is_content and w.folded not in _STRANDED for w in rest if w.start > cut.start):
        cut = None
    if cut is None and closed:
        cut = next((word for before, word in pairwise(rest) if _ends_subject(before, word)), rest[-1])
    if cut is None and rest[-1].folded in _STRANDED:
        cut = rest[-1]
    position = cut.start if cut else len(question)
    return f"{question[rest[0].start : position].rstrip()} {auxiliary.folded} {question[position:]}".rstrip()


def _bare_verb(words: list[Word]) -> Word | None:
    """The verb that a modal belongs to: "pay" in "the firm pay for lunch". It mostly ends the first run of nouns."""
    run = list(takewhile(lambda word: word.is_content or word.folded == "'s", words[1:]))
    following = words[len(run) + 1 :]
    if following and following[0].folded in ("be", "have"):
        return following[0]
    return next((word for word in reversed(run) if word.text.islower() and not word.folded.endswith("s")), None)


def _ends_subject(before: Word, word: Word) -> bool:
    if before.folded in DETERMINERS | PREPOSITIONS | {"and", "both"} or word.folded in ("of", "and", "'s"):
        return False
    return word.folded in DETERMINERS | PREPOSITIONS or (before.text[0].isupper() and not word.text[0].isupper())
