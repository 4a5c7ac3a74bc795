"""Wordings that no name of a relation covers, judged by the local models."""

import re
from dataclasses import dataclass
from functools import lru_cache

from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.matching.senses import IMPLIED, SAME, Meaning, meaning, senses_of
from cok_agent.knowledge.phrases import Phrase, read_phrase, verbalize
from cok_agent.models import Entailer

_SCORE = 0.8
_SORTS = (
    "product|company|business|organi[sz]ation|group|band|game|video game|film|movie|show|tv show|series|tv series|"
    "program|software|work|book|novel|song|album|brand|model|vehicle|person|place|city|country|language|network|team"
)
_LEADING_SORT = re.compile(rf"^(?:is |was |are |were )?(?:a |an |the )?(?:{_SORTS}) (?=\w+ \w|in$|from$)")
_TRAILING_SORT = re.compile(
    r"(.*\b(?:in|on|at|to|by|with|for|from|as|after|using)) (?:the |a |an )?(\w+(?: \w+)?)(?: of)?"
)


@dataclass(frozen=True)
class Models:
    embedder: str
    entailer: str | Entailer

    def similarity(self, text: str, others: list[str]) -> list[float]:
        """The cosine between a text and each of several others."""
        from cok_agent.models.embedder import load_embedder

        if not others:
            return []
        vectors = load_embedder(self.embedder).embed([text, *others])
        return [float(cosine) for cosine in vectors[1:] @ vectors[0]]

    def resemblance(self, phrase: Phrase, relation: Entity, value: str) -> float:
        """A score if a fact with this relation bears out the phrase, said of the fact's subject and object, else 0."""
        found, as_written = meaning(relation), read_phrase(phrase.text)
        is_turned = as_written.forward != phrase.forward
        if found.score(phrase.reversed()) or found.negated:
            return 0.0
        for plainer in _without_sorts(phrase.text, found):
            if found.score(plainer.reversed() if is_turned else plainer):
                return IMPLIED
        # Two relations that are both known, and not known as one, differ: "founded in" is not "based in".
        if (found.senses and senses_of(phrase)) or len(phrase.roots) > 4:
            return 0.0
        judge = _cached_follows if isinstance(self.entailer, str) else _follows
        return _SCORE * judge(self, phrase.text, is_turned, found, value or "Y")


def _without_sorts(text: str, found: Meaning) -> list[Phrase]:
    """The wording without a noun that only says what sort of thing an end is: "is a product made by"."""
    plainer = [_LEADING_SORT.sub("is ", text)]
    if parts := _TRAILING_SORT.fullmatch(plainer[0]):
        noun = read_phrase(parts[2])
        if re.fullmatch(_SORTS, parts[2]) or noun.roots <= read_phrase(found.label).roots:
            plainer.append(parts[1])
    return [read_phrase(wording) for wording in plainer if wording != text]


def _follows(models: Models, text: str, is_turned: bool, found: Meaning, object: str) -> bool:
    """Whether the wording and the relation entail each other, between parties with no names. A value stays.

    Entailment one way is not enough, since the model lets "approved by" entail "reviewed by".
    """
    from cok_agent.models.entailment import load_entailer

    known = [phrase for wordings in found.wordings.values() for phrase, score in wordings if score >= SAME]
    cosine, at = max(
        (cosine, at) for at, cosine in enumerate(models.similarity(text, [phrase.text for phrase in known]))
    )
    if cosine < 0.15:
        return False
    ends = (object, "X") if is_turned else ("X", object)
    claim, opposite = (f"{_said(one, text, other)}." for one, other in (ends, ends[::-1]))
    nearest = known[at]
    nearest_ends = ("X", object) if read_phrase(nearest.text).forward == nearest.forward else (object, "X")
    # The model is often blind to direction. It then has to be that of the nearest known wording.
    written = read_phrase(text)
    runs_alike = bool(written.slot) == bool(nearest.slot) and (written.forward != is_turned) == nearest.forward
    runs_alike = runs_alike or "symmetric" in found.traits or object != "Y"
    for premise in dict.fromkeys(
        (verbalize("X", found.label, object), verbalize(nearest_ends[0], nearest.text, nearest_ends[1]))
    ):
        pairs = [(f"{premise}.", claim), (claim, f"{premise}."), (f"{premise}.", opposite)]
        forth, back, backwards = (entails for entails, _ in load_entailer(models.entailer).entail(pairs))
        is_equivalent = min(forth, back) >= 0.94 or (cosine >= 0.6 and forth >= 0.75 and back >= 0.95)
        if is_equivalent and (runs_alike or backwards < 0.3):
            return True
    return False


def _said(subject: str, text: str, object: str) -> str:
    """A lone word that is not clearly a noun is read as a verb: "beat" is not "the beat of"."""
    is_verb = (
        " " not in text and read_phrase(text).forward and not re.search(r"(?:ion|ment|ity|[ae]nce|ship|ee)$", text)
    )
    return f"{subject} {text} {object}" if is_verb else verbalize(subject, text, object)


_cached_follows = lru_cache(maxsize=4096)(_follows)
