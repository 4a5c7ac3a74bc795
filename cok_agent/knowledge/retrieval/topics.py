"""Following "he", "it" and "the company" through a text."""

import re
from collections.abc import Callable, Iterator, Sequence

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact
from cok_agent.knowledge.retrieval.linked_claim import LinkedClaim
from cok_agent.knowledge.retrieval.lists import LeadIn, find_item
from cok_agent.knowledge.retrieval.mentions import Mention, Names, find_mentions, likely_names
from cok_agent.knowledge.retrieval.paths import outgoing
from cok_agent.knowledge.retrieval.relations import Meanings, traits
from cok_agent.knowledge.retrieval.roles import names_a_doer
from cok_agent.knowledge.retrieval.search import Search
from cok_agent.knowledge.retrieval.subgraph import Subgraph
from cok_agent.language.question_reading import QuestionReading
from cok_agent.language.verbs import find_verb
from cok_agent.language.words import stems, tokenize, word_set

_PRONOUNS = word_set("he she it they him her them his its their there here")
_FOR_PEOPLE, _FOR_THINGS = word_set("he she him her his"), word_set("it its there here")
# "Starring Ada Voss, it follows…"
_PRONOUN_AFTER_OPENING = re.compile(r"[^,]+, (?:he|she|it|they)\b")
_DEFINITE = re.compile(r"\b(?i:the|this|that) ((?:(?:current|present) )?[a-z]+)\b( of\b)?")
_OPENING_WORDS = 7
_LONGEST_LABEL = 40  # Characters before the colon of an item such as "Born: 1707".
_AKIN = 0.4  # The least fit of a noun that stands for a relation's object.


def find_subgraphs(
    claims: Sequence[tuple[str, str]],
    source: RememberingSource,
    meanings: Meanings,
    question: str = "",
    search: Callable[[], Search] | None = None,
) -> Iterator[Subgraph]:
    """Go through a text's claims, each with its context. It starts out being about what the question is."""
    if source.is_remote and len(claims) > 1:  # A few large requests in place of many small ones.
        found = source.entities([name for claim, _ in claims for name in likely_names(claim)])
        source.links([entity for entities in found.values() for entity in entities])
    asked: Names = {}
    topics: list[Entity] = []
    earlier: list[Fact] = []
    if question and search and claims and (not source.is_remote or _leans_back(claims[0][0])):
        asked, topics = search().linked(), search().topics()
    theme = topics
    lead_in: LeadIn | None = None
    is_listing = True  # Whether nothing but items has come since the lead-in, or since the question.
    for at, (claim, context) in enumerate(claims):
        mentions = find_mentions(claim, source, asked, loosely=claim.islower())
        is_item = bool(find_item(claim, mentions)) or (at == 0 and _fills_the_gap(claim, mentions, question))
        if is_item and is_listing and question and not lead_in:
            lead_in = _as_lead_in(question, asked, topics, source, meanings)
        is_under = is_listing or (lead_in and lead_in.linked.claim != question and lead_in.linked.claim in context)
        listed_under = lead_in if is_item and is_under else None
        if listed_under and listed_under.subjects:
            topics = list(listed_under.subjects)
        # "Tickets cost £25" has no name, so it goes on with the concert before it.
        goes_on = bool(topics) and not any(mention.is_name for mention in mentions)
        leans = goes_on or (_leans_back(claim) and not _is_named_cell(claim, mentions))
        if theme and topics != theme and _excludes(claim, topics, source) and not _excludes(claim, theme, source):
            topics = theme
        if claim.startswith(("It ", "It'", "It’", "Its ")) and earlier and not outgoing(source, topics):
            topics = [earlier[0].head]  # Nothing is known of a mere value, such as a flat's landlord.
        spoken_of = [*topics, *_described(claim, earlier, source, meanings)]
        linked = LinkedClaim(claim, f"{question} {context}", mentions, asked, spoken_of, leans, source, meanings)
        subgraph = Subgraph(linked, listed_under)
        topics, earlier = _topics_after(subgraph, topics, leans), subgraph.joining or earlier
        theme, is_listing = theme or topics, bool(listed_under) or claim.endswith(":")
        if claim.endswith(":"):
            lead_in = LeadIn(linked, _spoken_of(linked, topics))
        elif _is_heading(claim, claims[at + 1 : at + 2]):
            lead_in, is_listing = LeadIn(linked, []), False
        yield subgraph


def _is_heading(claim: str, following: Sequence[tuple[str, str]]) -> bool:
    return claim[-1:].isalnum() and any(context.startswith(claim) for _, context in following)


def _fills_the_gap(claim: str, mentions: Sequence[Mention], question: str) -> bool:
    """Whether a claim is one name before the question's words, as the first item of an answer becomes."""
    names = [mention for mention in mentions if mention.is_name]
    return len(names) == 1 and names[0].start == 0 and set() < set(stems(claim[names[0].end :])) <= set(stems(question))


def _as_lead_in(
    question: str, asked: Names, topics: Sequence[Entity], source: RememberingSource, meanings: Meanings
) -> LeadIn:
    """Only a question that asks for a list says that each item is joined to its topics."""
    linked = LinkedClaim(question, "", find_mentions(question, source, asked), asked, [], False, source, meanings)
    return LeadIn(linked, _with_names(topics, linked) if QuestionReading(question).wants_all else [])


def _spoken_of(linked: LinkedClaim, topics: Sequence[Entity]) -> list[Entity]:
    """The topics that a claim names or has a pronoun for."""
    has_pronoun = any(word.folded in _PRONOUNS - {"here", "there"} for word in linked.wording)
    return _with_names([topic for topic in topics if has_pronoun or topic in linked.meant.values()], linked)


def _with_names(topics: Sequence[Entity], linked: LinkedClaim) -> list[Entity]:
    """An item of "Hull or York" need be joined only to one."""
    named = [linked.meant[name] for name in linked.names if name in linked.meant]
    return list(dict.fromkeys([*topics, *named])) if topics else []


def _excludes(claim: str, topics: Sequence[Entity], source: RememberingSource) -> bool:
    """Whether the claim's pronouns can't stand for the topics: a person is no "it", and a place no "she"."""
    said = {word.folded for word in tokenize(claim)}
    kinds = {kind for link in outgoing(source, topics) for kind in traits(link.relation)}
    if "personal" in kinds:
        return bool(said & _FOR_THINGS and not said & _FOR_PEOPLE)
    return "within" in kinds and bool(said & _FOR_PEOPLE and not said & _FOR_THINGS)


def _leans_back(claim: str) -> bool:
    """Whether a claim may speak of something that it doesn't name: by a pronoun, as "the company", or as an item."""
    words = tokenize(claim)
    if any(word.folded in _PRONOUNS and not word.text.isupper() for word in words):
        return True
    return bool(_definite_nouns(claim)) or ":" in claim[:_LONGEST_LABEL] or not find_verb(words)


def _is_named_cell(claim: str, mentions: Sequence[Mention]) -> bool:
    """Whether a table's cell has its own subject, in the heading of its row: "Tarn, Length: 38 km"."""
    row = claim.rpartition(": ")[0].rpartition(", ")[0]
    return any(mention.is_name and mention.entities and mention.text == row for mention in mentions)


def _definite_nouns(claim: str) -> set[str]:
    """The stems of "the company" and "the current tenant" near the start, but not of "the owner of"."""
    return {
        stem
        for nouns, after in _DEFINITE.findall(" ".join(claim.split()[:_OPENING_WORDS]))
        for stem in stems(nouns)
        if not after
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
        fitting = {fact.tail for fact in facts if names_a_doer(fact.predicate) and max(fits[fact.predicate]) >= _AKIN}
    return list(fitting) if len(fitting) == 1 else []


def _topics_after(subgraph: Subgraph, topics: list[Entity], leans: bool) -> list[Entity]:
    """What the text is about once this claim is made. Where that is in doubt, it is nothing."""
    claim, names = subgraph.linked.claim, subgraph.linked.names
    heads = [fact.head for fact in subgraph.joining]
    if not names and claim.endswith(":") and subgraph.linked.meant:  # "The German suppliers are:"
        meant, source = subgraph.linked.meant.values(), subgraph.linked.source
        return [one for one in meant if not (one.label.islower() and outgoing(source, [one]))] or topics
    if not names:
        return topics if leans and topics else heads[:1]
    first, last = names[0], names[-1]
    before, after = _around(claim, first)
    if claim.endswith(":") and len(names) == 1 and after[:1] == ["'s"]:  # "Here are Tarn's details:"
        return _entity(subgraph, first)
    if not before and after[:1] != ["'s"]:
        is_fragment = not (find_verb(tokenize(claim)) or claim.endswith(":"))
        is_value = first in subgraph.linked.meant and not outgoing(subgraph.linked.source, _entity(subgraph, first))
        is_item = is_fragment and (
            subgraph.speaks_of(topics) or _is_in_label(claim, first) or bool(topics and is_value)
        )
        return topics if is_item or _PRONOUN_AFTER_OPENING.match(claim) else _entity(subgraph, first)
    if leans and topics and (subgraph.speaks_of(topics) or not heads):
        return topics
    if before[-1:] == ["of"] or after[:1] == ["'s"] or {"that", "which"} & set(before[1:]):  # "The owner of X is Y."
        is_named = last != first and _around(claim, last)[0][-1] in ("is", "was")
        return _entity(subgraph, last) if is_named else []
    return [max(heads, key=heads.count)] if heads else _entity(subgraph, first)


def _is_in_label(claim: str, mention: Mention) -> bool:
    """Whether a name is only the first word of an item's label: "Working language: Amharic"."""
    return bool(re.match(r" [a-z][^:]*:", claim[mention.end : _LONGEST_LABEL]))


def _around(claim: str, mention: Mention) -> tuple[list[str], list[str]]:
    before, after = tokenize(claim, 0, mention.start), tokenize(claim, mention.end)
    return [word.folded for word in before if word.folded != "the"], [word.folded for word in after]


def _entity(subgraph: Subgraph, mention: Mention) -> list[Entity]:
    return [subgraph.linked.meant[mention]] if mention in subgraph.linked.meant else []
