"""A sentence as clauses, each with the words that it needs in order to stand alone."""

import re
from typing import NamedTuple

from cok_agent.language.verbs import find_verb, is_verb
from cok_agent.language.words import AUXILIARIES, DETERMINERS, PREPOSITIONS, Word, count_words, tokenize, word_set

MAX_WORDS = 70
"""A longer clause is cut, so that it fits the entailment model beside its evidence."""

_LONGEST = 1000  # Characters. Text that runs on this long without a second clause is no sentence.
_JOINT = re.compile(
    r"""\([^()]*\)|"[^"]*"|“[^“”]*”|(?P<semicolon>;\s)"""
    r"""|(?P<comma>,)?\s(?P<joint>and|but|while|whereas|although|though|yet|which|who)\s"""
)
_OPENERS = DETERMINERS | word_set("he she it they we you there others many most")
_CONDITIONS = word_set("if unless when whenever once until whether either neither not n't never no between")
_FILLERS = word_set("also then later now still often currently")


class Clause(NamedTuple):
    start: int
    end: int
    subject: str = ""
    """What a clause such as "and is 410 metres long" speaks of."""


def split_clauses(text: str, start: int, end: int) -> list[Clause]:
    """The clauses of the sentence `text[start:end]`. Where a cut is in doubt, there is none."""
    clauses: list[Clause] = []
    subject = ""
    for joint in _JOINT.finditer(text, start, end):
        if joint.start() < start or not (joint["semicolon"] or joint["joint"]):
            continue
        if joint.start() - start > _LONGEST:
            break
        left = tokenize(text, start, joint.start())
        right = tokenize(text, joint.end(), min(end, joint.end() + 200))
        verb = 0 if subject else find_verb(left)
        if verb is None or len(right) < 2 or len(left) < verb + 2 or left[-1].folded == "that":
            continue
        following = _subject_after(joint, left, right, subject or text[left[0].start : left[verb].start].strip())
        if following is not None:
            clauses.append(Clause(start, joint.start(), subject))
            start, subject = joint.end(), following
    return [piece for clause in [*clauses, Clause(start, end, subject)] for piece in _shortened(text, clause)]


def _subject_after(joint: re.Match[str], left: list[Word], right: list[Word], subject: str) -> str | None:
    """What the words after the joint need in front of them, or None if they are no clause."""
    if joint["semicolon"]:
        return "" if find_verb(right) else None
    if joint["joint"] == "yet" and not joint["comma"]:
        return None
    first = 1 if right[0].folded in _FILLERS else 0
    opens_with_verb = is_verb(right, first)
    if joint["joint"] in ("which", "who"):
        is_last = "," not in joint.string[joint.end() : right[-1].end].replace(",0", "")
        return _closing_name(joint.string, left) if joint["comma"] and opens_with_verb and is_last else None
    # A condition or denial may reach across "and".
    if joint["joint"] == "and" and any(word.folded in _CONDITIONS for word in left):
        return None
    if opens_with_verb:
        return _shared_subject(subject, left, right[first:])
    verb = find_verb(right[:8])
    # In "..., and Wayne and was sold", the name closes a list and the verb is the first subject's.
    is_clause = verb and right[verb - 1].folded != "and" and "," not in joint.string[joint.end() : right[verb].start]
    if is_clause and (right[0].folded in _OPENERS or right[0].text.istitle()):
        closes_list = joint["joint"] == "and" and right[0].folded not in word_set("he she it they there")
        return "" if joint["comma"] or not closes_list else None
    return None


def _shared_subject(subject: str, left: list[Word], right: list[Word]) -> str | None:
    verb, after = right[0], right[1] if len(right) > 1 else right[0]
    if verb.folded in AUXILIARIES or verb.folded.endswith("s"):
        return _head(subject)
    # "grilled fish and baked potatoes" and "written and directed by" hold no second clause.
    takes_object = after.folded in DETERMINERS | PREPOSITIONS or not after.text.islower()
    if not takes_object or is_verb(left, len(left) - 1) or after.folded == "by":
        return None
    return _head(subject)


def _head(subject: str) -> str | None:
    """The subject without an opening phrase ("In 1911, Osei") or a closing one ("Osei, who")."""
    parts = [part for part in subject.rstrip(",").split(", ") if part.strip()]
    asides = PREPOSITIONS | word_set("who whose which while although when after before")
    return next((part for part in parts if part.split()[0].lower() not in asides), None)


def _closing_name(text: str, words: list[Word]) -> str | None:
    first = len(words)
    while first and words[first - 1].text[0].isupper():
        first -= 1
    return text[words[first].start : words[-1].end] if first < len(words) else None


def _shortened(text: str, clause: Clause) -> list[Clause]:
    return [Clause(*piece, clause.subject) for piece in cut_long(text, clause.start, clause.end, MAX_WORDS)]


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
