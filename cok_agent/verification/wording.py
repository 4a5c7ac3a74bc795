"""A triple as a sentence."""

from cok_agent.language.verbs import is_participle, is_verb
from cok_agent.language.words import AUXILIARIES, CAMEL_HUMP, PREPOSITIONS, tokenize
from cok_agent.report import Triple


def triple_sentence(triple: Triple) -> str:
    """Read the relation as a verb ("designed"), a passive ("designed by") or an attribute ("place of birth")."""
    subject, relation, object_ = (part.strip() for part in triple)
    relation = CAMEL_HUMP.sub(" ", relation).lower()
    words = tokenize(f"it {relation}")
    if len(words) == 1 or any(word.folded in AUXILIARIES for word in words):
        return f"{subject} {relation} {object_}."
    leads_on = words[-1].folded in PREPOSITIONS
    if (
        words[-1].folded == "by"
        or (leads_on and not is_verb(words, 1))
        or words[1].folded in ("born", "located", "based")
    ):
        return f"{subject} {'was' if words[1].folded == 'born' else 'is'} {relation} {object_}."
    if leads_on or is_participle(words[-1]) or is_verb(words, 1):
        return f"{subject} {relation} {object_}."
    return f"{subject}'s {relation} is {object_}."
