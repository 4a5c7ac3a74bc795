"""Following "he", "it" and "the company" through a text."""

from collections.abc import Callable, Iterator, Sequence

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact
from cok_agent.knowledge.retrieval.gathering import Gathering
from cok_agent.knowledge.retrieval.mentions import Mention, likely_names
from cok_agent.knowledge.retrieval.paths import outgoing
from cok_agent.knowledge.retrieval.reading import Reading
from cok_agent.knowledge.retrieval.relations import Meanings, traits
from cok_agent.knowledge.retrieval.roles import names_a_doer
from cok_agent.language.verbs import find_verb
from cok_agent.language.words import stems, tokenize, word_set

_PRONOUNS = word_set("he she it they him her them his its their there")
_DEFINITE = word_set("the this that")


def gather(
    claims: Sequence[tuple[str, str]],
    question: str,
    asked_about: Callable[[], list[Entity]],
    source: RememberingSource,
    meanings: Meanings,
) -> Iterator[Gathering]:
    """Go through a text's claims, each with its context. It starts out being about what the question is."""
    if source.is_remote and claims[1:]:  # A few large requests in place of many small ones.
        found = source.entities([name for claim, _ in claims for name in likely_names(claim)])
        source.links([entity for entities in found.values() for entity in entities])
    topics: list[Entity] | None = None
    earlier: list[Fact] = []
    for claim, context in claims:
        leans = _leans_back(claim)
        if topics is None and (leans or not source.is_remote):
            topics = asked_about()
        spoken_of = [*(topics or ()), *_described(claim, earlier, source, meanings)]
        gathering = Gathering(Reading(claim, f"{question} {context}", spoken_of, leans, source, meanings))
        topics, earlier = _topics_after(gathering, topics or [], leans), gathering.joining or earlier
        yield gathering


def _leans_back(claim: str) -> bool:
    """Whether a claim may speak of something that it doesn't name: by a pronoun, as "the company", or as an item."""
    words = tokenize(claim)
    if any(word.folded in _PRONOUNS and not word.text.isupper() for word in words):
        return True
    return bool(_definite_nouns(claim)) or ":" in claim[:40] or not find_verb(words)


def _definite_nouns(claim: str) -> set[str]:
    """The stems of "the company" and "this war" near the start, but not of "the owner of"."""
    words = tokenize(claim)[:7]
    return {
        noun.stem
        for article, noun, after in zip(words, words[1:], words[2:], strict=False)
        if article.folded in _DEFINITE and noun.text.islower() and after.folded != "of"
    }


def _described(claim: str, earlier: Sequence[Fact], source: RememberingSource, meanings: Meanings) -> list[Entity]:
    """What the last claim brought up, if this one speaks of "there", or of "the tenant" and only one thing fits."""
    nouns, facts = _definite_nouns(claim), [fact for fact in earlier if not fact.value]
    if "there" in (word.folded for word in tokenize(claim)[1:]):
        return [fact.tail for fact in facts if "place" in traits(fact.predicate)]
    fitting = {fact.tail for fact in facts if nouns.intersection(stems(f"{fact.relation} {fact.object}"))}
    if nouns and not fitting and not source.is_remote:
        links = outgoing(source, [end for fact in facts for end in (fact.head, fact.tail)])
        fitting = {link.entity for link in links if nouns.intersection(stems(link.relation.label))}
    if nouns and not fitting:  # "The studio" may be the developer.
        words = [word for word in tokenize(claim) if word.stem in nouns]
        fits = meanings.fits(words, [fact.predicate for fact in facts])
        fitting = {fact.tail for fact in facts if names_a_doer(fact.predicate) and max(fits[fact.predicate]) >= 0.4}
    return list(fitting) if len(fitting) == 1 else []


def _topics_after(gathering: Gathering, topics: list[Entity], leans: bool) -> list[Entity]:
    """What the text is about once this claim is made. Where that is in doubt, it is nothing."""
    claim, names = gathering.reading.claim, gathering.reading.names
    heads = [fact.head for fact in gathering.joining]
    if not names:
        return topics if leans and topics else heads[:1]
    first, last = names[0], names[-1]
    before, after = _around(claim, first)
    if not before and after[:1] != ["'s"]:
        is_item = not find_verb(tokenize(claim)) and gathering.speaks_of(topics)
        return topics if is_item else _entity(gathering, first)
    if leans and topics and (gathering.speaks_of(topics) or not heads):
        return topics
    if before[-1:] == ["of"] or after[:1] == ["'s"] or {"that", "which"} & set(before[1:]):  # "The owner of X is Y."
        is_named = last != first and _around(claim, last)[0][-1] in ("is", "was")
        return _entity(gathering, last) if is_named else []
    return [max(heads, key=heads.count)] if heads else _entity(gathering, first)


def _around(claim: str, mention: Mention) -> tuple[list[str], list[str]]:
    before, after = tokenize(claim, 0, mention.start), tokenize(claim, mention.end)
    return [word.folded for word in before if word.folded != "the"], [word.folded for word in after]


def _entity(gathering: Gathering, mention: Mention) -> list[Entity]:
    return [gathering.reading.meant[mention]] if mention in gathering.reading.meant else []
