"""What a claim names: one entity for each mention, its values, and the words that are left."""

from collections.abc import Collection, Sequence
from difflib import SequenceMatcher
from functools import cached_property

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.retrieval.linking import bare, described_by, shortens
from cok_agent.knowledge.retrieval.mentions import Mention, find_mentions
from cok_agent.knowledge.retrieval.paths import outgoing
from cok_agent.knowledge.retrieval.relations import NAMED, Meanings, traits
from cok_agent.knowledge.retrieval.roles import possessed, runs_forward
from cok_agent.knowledge.vocabulary import WIKIDATA
from cok_agent.language.comparison import compare
from cok_agent.language.values import find_values
from cok_agent.language.words import Word, stems, tokenize

NEAR = 0.45
"""The least fit of a relation that a claim may be speaking of."""
_SUBJECTS = 12
_FEW = 5


class Reading:
    """`topics` are what the text has been about. They are subjects of the claim if it `leans` back on them."""

    def __init__(
        self,
        claim: str,
        context: str,
        topics: Sequence[Entity],
        leans: bool,
        source: RememberingSource,
        meanings: Meanings,
    ) -> None:
        self.claim, self.source, self.meanings = claim, source, meanings
        self.topics = list(topics) if leans else []
        self.mentions = find_mentions(claim, source, loosely=claim.islower())
        self.names = [mention for mention in self.mentions if mention.is_name]
        self.values = [
            value
            for value in find_values(claim)
            if not any(one.start <= value.start and value.end <= one.end and one.entities for one in self.mentions)
        ]
        self._content = [word for word in tokenize(claim) if word.is_content]
        self.words = [
            one for one in self._content if one.text[0].isalpha() and not any(name.covers(one) for name in self.names)
        ]
        """The words that may name a relation."""
        self._fits: dict[Entity, list[float]] = {}
        self.unsure: set[Entity] = set()
        """Those chosen among namesakes that the claim fits just as well."""
        self.meant = {one: meant for one in self.mentions if (meant := self._choose(one, topics, context))}
        self.rejected = {entity for one in self.mentions for entity in one.entities} - set(self.meant.values())
        named = [self.meant[mention] for mention in sorted(self.meant, key=lambda mention: not mention.is_name)]
        self.subjects = list(dict.fromkeys([*self.topics, *named]))[:_SUBJECTS]

    def fits(self, links: Sequence[Link]) -> dict[Link, list[float]]:
        """How well each of the `words` points to each link."""
        self._fits |= self.meanings.fits(
            self.words, [link.relation for link in links if link.relation not in self._fits]
        )
        return {link: self._fits[link.relation] for link in links}

    def fit(self, link: Link, without: Collection[Word] = ()) -> float:
        row = zip(self.words, self.fits([link])[link], strict=True)
        fits = sorted((fit for word, fit in row if word not in without), reverse=True)
        return sum(fits[:1]) + 0.1 * sum(fits[1:2])

    def word_for(self, link: Link) -> Word:
        row = self.fits([link])[link]
        return self.words[row.index(max(row))]

    def ranked(self, links: Sequence[Link]) -> list[Link]:
        """Those that the claim's words point to, the best first."""
        order = {entity: at for at, entity in enumerate(self.subjects)}
        near = [link for link in self.fits(links) if self.fit(link) >= NEAR]
        return sorted(
            near, key=lambda link: 0.3 * (not link.outgoing) + 0.02 * order.get(link.entity, 0) - self.fit(link)
        )

    def allows(self, fact: Fact, end: Entity | None = None) -> bool:
        """False where a fact only has the claim's names: it is of a namesake, runs the other way, or is of another
        relation than the one that the claim names. `end` is where a path that starts with the fact leads."""
        if fact.head in self.rejected or self.leads_away(fact.link):
            return False
        heads, tails = (
            [one for one in self.meant if self.meant[one] == entity] for entity in (fact.head, end or fact.tail)
        )
        if len(heads) != 1 or len(tails) != 1:
            return True
        first, second = sorted((*heads, *tails))
        if runs_forward(self.claim[first.end : second.start], fact.predicate) == (first in tails):
            return False
        between = [word for word in self.words if first.end <= word.start < second.start]
        if len(between) != 1 or first in tails or self.fit(fact.link) >= NAMED or len(self.meant) > 2:
            return True
        at = self.words.index(between[0])
        return not any(row[at] == 1 for row in self.fits(outgoing(self.source, [fact.head])).values())

    def leads_away(self, link: Link) -> bool:
        """Whether the claim is about another thing than the link's entity: "Euler's father was born in Basel"."""
        nouns = self.possessed if self.names and self.meant.get(self.names[0]) == link.entity else []
        about = stems(f"{link.entity.description} {link.entity.label}")
        if not nouns or any(noun.stem in about or "within" in traits(Entity("", noun.folded)) for noun in nouns):
            return False
        others = [word for word in self.words if word not in nouns]
        best = max((self.fit(one, without=others) for one in outgoing(self.source, [link.entity])), default=0)
        is_in_question = best >= NAMED or self.fit(link, without=nouns) >= NEAR
        return is_in_question and self.fit(link, without=others) < min(max(NEAR, best) - 0.1, NAMED)

    @cached_property
    def possessed(self) -> list[Word]:
        return [word for name in self.names[:1] for word in possessed(self.claim, *name[:2]) if word in self.words]

    def gives(self, fact: Fact) -> bool:
        """Whether the claim gives the fact's object or, for a yes or a no, its relation."""
        if stated := fact.value:
            return self.may_show(fact) and any(compare(value, stated) == "same" for value in self.values)
        if fact.object.lower() in ("true", "false", "yes", "no"):
            return any(word.stem in stems(fact.relation) for word in self.words)
        if fact.tail in self.subjects or (fact.tail in self.rejected and fact.tail.id[0] != '"'):
            return fact.tail in self.subjects
        return (
            any(self._says(bare(name), fact.head) for name in fact.tail.names) or self.acronym_of(fact.tail) is not None
        )

    def may_show(self, fact: Fact) -> bool:
        """Wikidata's plain numbers have lost their units, so 1.96 must not bear out "1.96 feet"."""
        if not fact.value or fact.value.unit or WIKIDATA not in fact.predicate.id:
            return True
        return not any(value.unit and value.amount == fact.value.amount for value in self.values)

    def acronym_of(self, entity: Entity) -> str | None:
        initials = (
            "".join(word.folded[0] for word in tokenize(entity.label) if word.is_content) if self._acronyms else ""
        )
        return self._acronyms.get(initials)

    @cached_property
    def _acronyms(self) -> dict[str, str]:
        linked = [mention for mention in self.mentions if mention.entities]
        capitals = [word for word in self._content if word.text[1:].isupper()]
        return {word.folded: word.text for word in capitals if not any(one.covers(word) for one in linked)}

    def _says(self, name: str, owner: Entity) -> bool:
        """Whether the claim has most of a name, and not just inside a longer one: "Tamil" for "Tamil language"."""
        words = [word for word in tokenize(name) if word.is_content]
        own, said = [word.stem for word in words], [word.stem for word in self._content]
        if len(own) > 3:
            return 3 * len(set(own) - set(said)) <= len(own)
        forms = [own, own[:-1]] if own[1:] and (words[-1].text.islower() or len(own) == 3) else [own]
        for form in filter(None, [*forms, own[::2] * (len(own) == 3)]):
            for at in (at for at in range(len(said)) if said[at : at + len(form)] == form):
                if self.claim.startswith(("+", "#"), self._content[at + len(form) - 1].end) != name.endswith(
                    ("+", "#")
                ):
                    continue
                within = [one for one in self.meant if one.covers(self._content[at])]
                taken = [set(stems(bare(one.text))) for one in within if one.is_name or self.meant[one] == owner]
                if not any(set(form) < other or (set(form) == other and form != own) for other in taken):
                    return True
        return False

    def _choose(self, mention: Mention, topics: Sequence[Entity], context: str) -> Entity | None:
        """The entity that was spoken of before, or else the namesake that the claim fits best."""
        for topic in topics if mention.is_name else ():
            is_part = not mention.entities and set(stems(mention.text)) < set(stems(topic.label))
            # A short answer is read together with its question, typing mistakes and all.
            is_asked = not mention.entities and mention.text in context and _is_alike(mention.text, topic.label)
            if is_part or is_asked or topic in mention.entities or shortens(mention.text, topic, self.source):
                return topic
        if len(mention.entities) < 2:
            return next(iter(mention.entities), None)
        merits = self._merits(mention, context)
        best = max(merits, key=merits.__getitem__)
        if list(merits.values()).count(merits[best]) > 1:
            self.unsure.add(best)
        return best

    def _merits(self, mention: Mention, context: str) -> dict[Entity, float]:
        others = [
            entity for other in self.mentions if other != mention for entity in other.entities[:_FEW]
        ] + self.topics
        links = outgoing(self.source, mention.entities)
        facts = [
            *self.source.facts(links, _FEW, others),
            *self.source.facts(outgoing(self.source, others), 30, mention.entities),
        ]
        if self.values:
            facts += [fact for fact in self.source.facts(self._dated(links), _FEW) if fact.value and self.gives(fact)]
        joins: dict[Entity, dict[Entity, float]] = {entity: {} for entity in mention.entities}
        fits = self.fits([fact.link for fact in facts])
        for fact in facts:
            merit = 1 + max(fits[fact.link], default=0)
            for near, far in ((fact.head, fact.tail), (fact.tail, fact.head)):
                if near in joins:
                    joins[near][far] = max(joins[near].get(far, 0), merit)
        # What the question or the words beside the name say of it outweighs what happens to be true of one.
        beside = [*tokenize(self.claim, 0, mention.start)[-1:], *tokenize(self.claim, mention.end)[:1]]
        said = " ".join([context, *(word.text for word in beside if word in self.words)])
        return {
            entity: sum(joins[entity].values())
            + 2.5 * described_by(entity, said)
            + 0.5 * described_by(entity, self.claim)
            for entity in mention.entities
        }

    def _dated(self, links: Sequence[Link]) -> Sequence[Link]:
        """The links worth reading for a value. A remote source takes requests for each."""
        return [link for link, fits in self.fits(links).items() if 1.0 in fits] if self.source.is_remote else links


def _is_alike(one: str, other: str) -> bool:
    return SequenceMatcher(None, one.lower(), other.lower()).ratio() > 0.9
