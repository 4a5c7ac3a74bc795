"""The grammar of a relation's wording.

"Developer", "developed by", "develops" and "is the developer of" are one relation, read in two directions. A `Phrase`
is what remains of each when the grammar is taken out, so this works for relations that no list holds.
"""

import re
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import zip_longest
from typing import Literal

from cok_agent.knowledge.names import spaced
from cok_agent.language.verbs import IRREGULAR_PAST
from cok_agent.language.words import NEGATIONS, PREPOSITIONS, Word, tokenize, word_set

BE = word_set("am is are was were be been being 's 're")
HAVE = word_set("has have had having")
DO = word_set("do does did")
ARTICLES = word_set("a an the its his her their")
LINKING = PREPOSITIONS | word_set("after before against under over near above below behind beside inside outside")
SORTS = word_set(
    "type kind sort form class category style genre city town village district county province state region country"
)
"""Nouns for which "X is a type of Y" does not say that Y's type is X."""

_FILLERS = ARTICLES | word_set(
    "also originally initially officially mainly mostly primarily chiefly commonly usually typically generally often "
    "indeed actually really both and or that which who one ever then later directly sometimes specific particular "
    "partly"
)
_FORMERLY = word_set("formerly former previously once ex")
_CURRENTLY = word_set("currently current now presently still today")
_SAME_SLOT = {"at": "in", "on": "in", "within": "in", "inside": "in", "upon": "in", "into": "to", "onto": "to"}
_PLACES, _TIMES = word_set("place location site"), word_set("date year day")
_PLAINER = [
    (re.compile(pattern), plainer)
    for pattern, plainer in (
        (r"no longer", "formerly"),
        (r"cannot", "can not"),
        (r"^(never |not |)used to (?=\w+ \w+$|be |speak|play|own)", r"did \1"),
        (r"\b(?:serves?|acts?|functions?) as (?=.* of$)", "is "),
        (r"\b(?:served|acted|functioned) as (?=.* of$)", "was "),
        (r"^did first ", "did "),
        (r"^(?:is|are|was|were) (not |)able to (?=\w)", r"can \1"),
        (r"^(?:is|are) (?:best |well )?known for (?=\w+ing\b)", "does "),
        (r"\b(in|at|on|to|from) the (?:city|town|village|country|state|region|province|year)(?: of)?$", r"\1"),
    )
]
_SORT_OF = re.compile(
    rf"((?:^(?:is )?(?=type|kind|sort)|\b(?:an?|one) (?:specific |particular )?)(?:{'|'.join(sorted(SORTS))})) of$"
)
_DATED = re.compile(r" \(?(until|in) (\d{3,4})\)?$")
_BRITISH = re.compile(r"(?<=pract)i[sc]|(?<=....)is(?=e|ing|ation)|(?<=...)our(?!c|n|t|s.)|(?<=..)tre")
_AMERICAN = {"is": "iz", "ic": "iz", "our": "or", "tre": "ter"}

_IRREGULAR = IRREGULAR_PAST | word_set("death dying children")
# Alone, these say where or what the subject is, not what it did to the object.
_STATES = word_set("born based located situated headquartered buried educated")
_ONE_OF_MANY = word_set("member instance subclass kind type form symbol student citizen")
_DOERS = word_set("coach host judge guide pilot chair head captain cause heir rival")
_NO_DOERS = word_set(
    "headquarters headquarter quarter number order border color colour gender diameter perimeter power water chapter "
    "center matter continent event content patent current extent percent cover offer answer floor sector factor career"
)
_VERBS_IN_ER = word_set(
    "sponsor mentor deliver monitor author enter administer honor favor transfer render trigger alter anchor tutor "
    "mirror filter gather discover prefer refer consider conquer foster represent prevent invent grant assist"
)
_UNDERIVED = word_set("treatment country territory category")

Tense = Literal["present", "past", "former", ""]


@dataclass(frozen=True)
class Phrase:
    roots: frozenset[str]
    slot: str = ""
    """The preposition that leads to the other party, if it is not simply acted on or had."""
    forward: bool = True
    """Whether the subject is the one that acts or has. False for "developed by" and "part of"."""
    kind: Literal["place", "time", ""] = ""
    nominal: bool = False
    voice: Literal["active", "passive", ""] = ""
    """Known only before a preposition, where it tells "teaches at" from "was taught at"."""
    negated: bool = False
    tense: Tense = ""
    year: str = ""
    """When it is said to have held or, if the tense is "former", ended."""
    text: str = ""

    def reversed(self) -> "Phrase":
        return replace(self, forward=not self.forward)

    def asserted(self) -> "Phrase":
        return replace(self, negated=False)

    def said_with(self, verb: "Phrase") -> "Phrase":
        """This noun, with the tense and negation of the verb that goes with it."""
        return replace(self, negated=self.negated != verb.negated, tense=self.tense or verb.tense)

    def agrees(self, other: "Phrase") -> bool:
        """Whether the two name one relation, in whichever direction."""
        if self.roots != other.roots or (self.kind and other.kind and self.kind != other.kind):
            return False
        if {self.voice, other.voice} == {"active", "passive"}:
            return False
        # "Registration" is where one is "registered in", but "founded" is not "founded in".
        return self.slot == other.slot or any(
            noun.nominal and not noun.slot and verb.slot == "in" and not verb.nominal
            for noun, verb in ((self, other), (other, self))
        )


def is_past(word: Word) -> bool:
    return word.folded in IRREGULAR_PAST or (word.folded.endswith("ed") and not word.folded.endswith("eed"))


def is_verb(word: Word) -> bool:
    """Whether the word looks like a verb that can follow a subject."""
    return word.folded in BE | HAVE | DO or is_past(word) or bool(re.search(r"[^sui']s$", word.folded))


def _is_doer(word: Word) -> bool:
    singular = word.folded.removesuffix("s")
    if {word.folded, singular} & _NO_DOERS or (singular != word.folded and singular in _VERBS_IN_ER | _DOERS):
        return False
    return singular in _DOERS or bool(re.search(r"...(?:er|or|ist|ant|(?<!m)ent)$", singular))


def root(word: Word) -> str:
    """What a verb shares with its nouns: found for founded, founder and foundation.

    A stemmer goes too far here: it makes one word of author and authority, and of occupant and occupation.
    """
    if word.folded == "found":
        return "find"
    text = word.stem if word.folded in _IRREGULAR else word.folded
    text = re.sub(r"(?<=..[^sui'])s$", "", _BRITISH.sub(lambda found: _AMERICAN[found[0]], text))
    if text.endswith("ee") or text in _UNDERIVED:  # An employee is no employer.
        return text
    text = re.sub(r"(?<=..)(?<!e)ed$|(?<=...)ing$", "", text)
    text = re.sub(r"(?<=...)(?:(?:er|or){1,2}y?|ment|ion)$", "", text)
    return re.sub(r"(?<=...)ate?$|(?<=..)e$|(?<=(.))\1$", "", re.sub(r"(?<=..)(?:y|ie)$", "i", text))


@lru_cache(maxsize=1 << 14)
def read_phrase(wording: str) -> Phrase:
    text = " ".join(spaced(wording.strip()).lower().split())
    if dated := _DATED.search(text):
        text = text[: dated.start()] + " formerly" * (dated[1] == "until")
    for pattern, plainer in _PLAINER:
        text = pattern.sub(plainer, text)
    words = tokenize(_SORT_OF.sub(r"\1 in", text))
    kept = [word for word in words if word.folded not in _FILLERS | NEGATIONS | _FORMERLY | _CURRENTLY]
    # "First broadcast by" is "broadcast by", but the first owner is not the owner.
    pairs = zip_longest(kept, kept[1:])
    kept = [word for word, after in pairs if not (word.folded == "first" and after and is_past(after))]
    phrase = _core(kept)
    unsaid = NEGATIONS | DO | _FORMERLY | _CURRENTLY
    return replace(
        phrase,
        negated=sum(word.folded in NEGATIONS for word in words) % 2 == 1,
        tense=_tense({word.folded for word in words}, kept, phrase),
        year=dated[2] if dated else "",
        text=" ".join(word.text for word in tokenize(text) if word.folded not in unsaid),
    )


def _tense(said: set[str], words: list[Word], phrase: Phrase) -> Tense:
    if said & _FORMERLY:
        return "former"
    if said & (_CURRENTLY | {"is", "are", "does"}):
        return "present"
    if said & {"was", "were", "had", "did", "been"}:
        return "past"
    if words and is_past(words[0]):  # "Owned" is past, but "owned by" and "located in" have no tense.
        return "past" if phrase.forward and not phrase.slot else ""
    return "present" if words and is_verb(words[0]) else ""


def _core(words: list[Word]) -> Phrase:
    said = {word.folded for word in words}
    ending = words[-1].folded if words and words[-1].folded in LINKING else ""
    body = words[:-1] if ending else words
    content = [word for word in body if word.folded not in BE | HAVE | DO | PREPOSITIONS | {"can"}]
    if not content:
        verb = "can" if "can" in said else "have" if said & HAVE else "be" if said & BE and not ending else ""
        return Phrase(frozenset({verb}), _SAME_SLOT.get(ending, ending))

    kind: Literal["place", "time", ""] = ""
    if len(content) > 1 and not is_verb(content[0]) and ending in ("", "of"):
        for name, heads in (("place", _PLACES), ("time", _TIMES)):
            if len(rest := [word for word in content if word.folded not in heads]) == len(content) - 1:
                content, kind = rest, "place" if name == "place" else "time"
    roots = frozenset(map(root, content))
    last = content[-1]
    # In "country of origin" the first noun is the head, and in "original broadcaster" the last.
    head = next((body[at - 1] for at, word in enumerate(body) if at and word.folded == "of"), last)
    is_passive = is_past(last) and (bool(said & BE) or last.folded in _STATES)
    is_had = bool(said & HAVE) and not said & BE
    # "Is the capital of" turns a noun around, but "holds the post of" and "works in the field of" do not.
    has_own_verb = any(word.folded in LINKING - {"of"} for word in body) or (
        len(content) > 1 and not said & BE and is_verb(content[0])
    )
    is_inverted = ending == "of" and not is_past(last) and not is_had and not has_own_verb

    if kind:
        return Phrase(roots, "in", not is_inverted, kind)
    if ending == "by":
        return Phrase(roots, forward=False)
    if ending and (ending != "of" or is_past(last) or root(last) in ("consist", "di", "approv")):
        slot = "on" if (last.folded, ending) == ("based", "on") else _SAME_SLOT.get(ending, ending)
        if said & BE:
            return Phrase(roots, slot, nominal=not is_past(last), voice="passive" if is_past(last) else "")
        is_active = len(content) == 1 and (bool(said & DO) or (is_verb(last) and not is_past(last)))
        return Phrase(roots, slot, voice="active" if is_active else "")
    if is_passive:
        return Phrase(roots, "in")
    if _is_doer(head) and not said & (DO | {"can"}) and not (has_own_verb and ending):
        return Phrase(roots, forward=is_inverted)
    is_verbal = is_verb(last) or said & DO or last.folded.endswith("ing")
    return Phrase(roots, forward=not is_inverted, nominal=not is_verbal)


def verbalize(subject: str, relation: str, object: str, *, past: bool = False) -> str:
    """A triple as a plain English clause."""
    words = tokenize(relation.lower())
    if not words:
        return f"{subject} {relation} {object}"
    be = "was" if past else "is"
    first, last = words[0], words[-1]
    if first.folded == "not" and len(words) > 1:
        rest = relation[words[1].start :]
        return f"It is not true that {verbalize(subject, rest, object, past=past)}"
    is_active = is_verb(first) and not is_past(first) and first.folded not in _NO_DOERS and not is_past(last)
    if is_active or first.folded == "can" or (len(words) == 1 and is_past(first) and first.folded not in _STATES):
        return f"{subject} {relation} {object}"
    if last.folded in LINKING or first.folded in LINKING | _STATES:
        is_noun = last.folded == "of" and not is_past(words[max(len(words) - 2, 0)]) and first.folded != "capable"
        article = "" if first.folded == "part" else "a " if first.folded in _ONE_OF_MANY else "the "
        return f"{subject} {'was' if first.folded == 'born' else be} {article if is_noun else ''}{relation} {object}"
    return f"The {relation} of {subject} {be} {object}"
