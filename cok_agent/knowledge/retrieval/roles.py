"""Which end of a relation a name is, where the small words around it leave no doubt.

The verifier is at its weakest here: every word of "Persona 5 developed Atlus" is in the fact that says the reverse.
"""

import re
from collections.abc import Sequence
from itertools import takewhile

from cok_agent.knowledge.facts import Entity
from cok_agent.knowledge.retrieval.relations import plain, readings, shares_root, traits
from cok_agent.language.words import Word, stems, tokenize

_DOER = re.compile(r" by$|(?:er|or|ist|ant)$")
_DOING = re.compile(r"(?:\w+[^s]s|\w+ed)$")
_IS_A = re.compile(r"(?:is|are|was|were)(?: an?)?(?: (?:kind|type|sort) of)?(?: an?)?")


def names_a_doer(relation: Entity) -> bool:
    """Whether the object is the one that acts, as with "developer" and "owned by"."""
    return bool(_DOER.search(relation.label))


def names_a_deed(relation: Entity) -> bool:
    """Whether the subject is the one that acts, as with "owns"."""
    return bool(_DOING.match(relation.label)) and "place" not in traits(relation)


def rooted(words: Sequence[Word], relation: Entity) -> bool:
    """Whether one of the words is a form of one in the relation's label."""
    return any(shares_root(word.stem, stem) for word in words for stem in stems(relation.label))


def runs_forward(wording: str, relation: Entity) -> bool | None:
    """Whether the name before these words is the relation's subject. None if they don't show it."""
    if "symmetric" in traits(relation) or not re.fullmatch(r"[\w ]+", wording):
        return None
    if traits(relation) & {"instance", "subclass"} and _IS_A.fullmatch(wording.strip()):
        return True
    words, label = tokenize(plain(wording)), plain(relation.label)
    if plain(wording) in (label, f"{label} of"):
        return True in readings(wording, relation)
    has_an_actor = names_a_doer(relation) or names_a_deed(relation)
    if not (has_an_actor and rooted(words[:1], relation)) or len(stems(relation.label)) > 1:
        return None
    rest = [word.folded for word in words[1:]]
    if rest == ["by"]:
        return names_a_doer(relation)
    # The name before "owner of" or "owns" is the one that acts.
    acts = rest == ["of"] if _DOER.search(words[0].folded) else not rest and len(tokenize(wording)) == 1
    return names_a_deed(relation) if acts else None


def possessed(claim: str, start: int, end: int) -> list[Word]:
    """The words that lead away from a name that opens a claim: "Euler's father" and "the firm that owns Atlus"."""
    before, after = tokenize(claim, 0, start), tokenize(claim, end)
    said = [word.folded for word in before if word.folded not in ("a", "an", "the")]
    if not said and after and after[0].folded == "'s":
        return list(takewhile(lambda word: word.is_content and word.text.islower(), after[1:4]))
    nouns = [word for word in before if word.is_content]
    small = [word for word in said if word not in (noun.folded for noun in nouns)]
    if not (nouns and before[0].folded in ("a", "an", "the")):
        return []
    if small in (["of"], ["to"]) and small == said[-1:]:
        return nouns
    return nouns[1:] if small in (["that"], ["which"], ["who"]) else []
