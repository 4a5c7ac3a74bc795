"""What a claim names: one entity for each mention, its values, and the words that are left."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property
from heapq import nlargest
from itertools import groupby, product

from cok_agent.knowledge.asking import RememberingSource
from cok_agent.knowledge.facts import Entity, Fact, Link
from cok_agent.knowledge.names import without_amount
from cok_agent.knowledge.retrieval.linking import bare, described_by, familiar, shortens
from cok_agent.knowledge.retrieval.mentions import Mention, Names, capitalised_runs
from cok_agent.knowledge.retrieval.paths import outgoing
from cok_agent.knowledge.retrieval.periods import usable
from cok_agent.knowledge.retrieval.relations import NAMED, Meanings, said_in, traits
from cok_agent.knowledge.retrieval.roles import possessed, runs_forward
from cok_agent.knowledge.retrieval.tallies import LISTED
from cok_agent.knowledge.vocabulary import WIKIDATA
from cok_agent.language.acronyms import initials_of
from cok_agent.language.comparison import compare, is_within
from cok_agent.language.polarity import are_flags, is_flag_letter, read_flag
from cok_agent.language.prose import Range
from cok_agent.language.values import Value, find_values
from cok_agent.language.words import CAMEL_HUMP, Word, stems, tokenize

NEAR = 0.45
"""The least fit of a relation that a claim may be speaking of."""
_SAID_BESIDE, _SAID_ANYWHERE = 2.5, 0.5  # What a word that describes a namesake counts for, against 1 for a fact.
_BACKWARDS, _LATER = 0.3, 0.02  # What a link loses for leading in, and for each subject before its own.
_SECOND_WORD = 0.1  # What the second-best word adds to a link's fit, as a share of its own.
_MARGIN = 0.1  # How much worse a link may fit a possessed noun and still be what the noun means.
_SHORT_NAME = 3  # Words.
_LEFT_OUT = 1 / 3  # The share of a longer name that may be missing. The rest may come in any order.
_SUBJECTS = LISTED + 1
_SAMPLED_CELLS = 200
_FREE_TEXT = re.compile(r"(?i)(?:note|comment|remark)s?")
_FEW, _NAMESAKES, _VALUES, _REMOTE_LINKS = 5, 30, 30, 3


class LinkedClaim:
    """`topics` are what the text has been about. They are subjects of the claim if it `leans` back on them."""

    def __init__(
        self,
        claim: str,
        context: str,
        mentions: Sequence[Mention],
        asked: Names,
        topics: Sequence[Entity],
        leans: bool,
        source: RememberingSource,
        meanings: Meanings,
    ) -> None:
        self.claim, self.context, self.source, self.meanings = claim, context, source, meanings
        self._most = _FEW if source.is_remote else _VALUES
        self.topics = list(topics) if leans else []
        self.mentions = mentions
        self.asked = [entities[0] for entities in asked.values()]
        """What the question names."""
        self.names = [mention for mention in self.mentions if mention.is_name]
        titles = [one for one in self.mentions if one.entities and (one.is_name or " " in one.text)]
        self.values = [
            one for one in find_values(claim) if not any(name.contains(one.start, one.end) for name in titles)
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
        # Of several namesakes that a question leaves open, a claim is about one.
        first_by_label = {one.label: one for one in reversed(self.topics) if one not in self.rejected}
        self.topics = list(reversed(first_by_label.values()))
        named = [self.meant[mention] for mention in sorted(self.meant, key=lambda mention: not mention.is_name)]
        self.subjects = list(dict.fromkeys([*self.topics, *named]))[:_SUBJECTS]

    @cached_property
    def figures(self) -> dict[str, Value]:
        """The claim's values, by their text."""
        return {self.claim[value.start : value.end]: value for value in self.values}

    @cached_property
    def wording(self) -> list[Word]:
        """All its words but those of the source's names. "Not Before Dawn" neither denies nor compares."""
        names = [name for name in self.names if name in self.meant]
        return [word for word in tokenize(self.claim) if not any(name.covers(word) for name in names)]

    @cached_property
    def _titles(self) -> set[str]:
        return {self.claim[start:end] for start, end in capitalised_runs(self.claim, tokenize(self.claim))}

    def mentions_of(self, entity: Entity) -> list[Mention]:
        return [mention for mention, meant in self.meant.items() if meant == entity]

    def spans_of(self, entity: Entity) -> list[Range]:
        """Where the claim names the entity or, failing that, has the longest run of its label's words."""
        if mentions := self.mentions_of(entity):
            return [(one.start, one.end) for one in mentions]
        own = set(stems(entity.label))
        names = [one for one in self.names if not own.issuperset(stems(one.text))]
        runs = groupby(self._content, lambda word: word.stem in own and not any(one.covers(word) for one in names))
        longest = max((list(run) for is_own, run in runs if is_own), key=len, default=[])
        return [(longest[0].start, longest[-1].end)] if longest else []

    def spans_of_value(self, fact: Fact) -> list[Range]:
        """Where the claim gives the fact's date or quantity, or a bound for it. A part of a timestamp will do."""
        if not (stated := fact.value):
            return []
        forms = find_values(fact.object) if stated.kind == "date" and "T" in fact.object else [stated]
        same = [one for one in self.values if any(compare(one, form) == "same" for form in forms)]
        within = [one for one in self.values if one.unit and stated.unit and is_within(one, stated)]
        return [(one.start, one.end) for one in same or within]

    def fits(self, links: Sequence[Link]) -> dict[Link, list[float]]:
        """How well each of the `words` points to each link."""
        new = [link.relation for link in links if link.relation not in self._fits]
        self._fits |= self.meanings.fits(self.words, new)
        return {link: self._fits[link.relation] for link in links}

    def fit(self, link: Link, without: Collection[Word] = ()) -> float:
        row = zip(self.words, self.fits([link])[link], strict=True)
        best, second = nlargest(2, [0.0, 0.0, *(fit for word, fit in row if word not in without)])
        return best + _SECOND_WORD * second

    def likeliest(self, links: Sequence[Link], most: int) -> list[Link]:
        """The best fitting first, however poorly they fit. A word such as "longer" only hints at its relation."""
        return nlargest(most, self.fits(links), key=self.fit)

    def word_for(self, link: Link) -> Word:
        row = self.fits([link])[link]
        return self.words[row.index(max(row))]

    def ranked(self, links: Sequence[Link]) -> list[Link]:
        """Those that the claim's words point to, the best first."""
        order = {entity: at for at, entity in enumerate(self.subjects)}
        near = [link for link in self.fits(links) if self.fit(link) >= NEAR]
        losses = {link: (0 if link.outgoing else _BACKWARDS) + _LATER * order.get(link.entity, 0) for link in near}
        return sorted(near, key=lambda link: losses[link] - self.fit(link))

    def unexplained(self, facts: Sequence[Fact], least_fit: float = NAMED) -> list[Word]:
        """The claim's words that are in neither the relations nor the objects of these facts."""
        fits = self.fits([fact.link for fact in facts]).values()
        objects = {stem for fact in facts for stem in stems(fact.object)}
        words = enumerate(self.words)
        return [word for at, word in words if word.stem not in objects and all(row[at] < least_fit for row in fits)]

    def facts_of(self, link: Link) -> list[Fact]:
        """Those that hold at the time that the claim speaks of."""
        return usable(self.source.facts([link], self._most), self.claim)

    def claimed_of(self, subjects: Sequence[Entity]) -> list[Fact]:
        """The facts of these subjects whose objects the claim gives."""
        links = outgoing(self.source, subjects)
        facts = list(self.source.facts(links, _VALUES, self.subjects))
        if self.source.is_remote:  # It takes a request to learn the names of any other values.
            links = self.ranked(links)[:_REMOTE_LINKS] if self.unexplained(facts) or self.values else []
        facts += filter(self.gives, self.source.facts(links, self._most))
        facts = [fact for fact in usable(list(dict.fromkeys(facts)), self.claim) if fact.head != fact.tail]
        return [fact for fact in facts if not fact.is_moment or not fact.value or fact in self.facts_of(fact.link)]

    def allows(self, fact: Fact, end: Entity | None = None) -> bool:
        """False for a namesake's fact, and for one that plainly runs the other way. `end` is where its path leads."""
        if fact.head in self.rejected:
            return False
        heads, tails = self.mentions_of(fact.head), self.mentions_of(end or fact.tail)
        if len(heads) != 1 or len(tails) != 1:
            return True
        first, second = sorted((*heads, *tails))
        is_forward = runs_forward(self.claim[first.end : second.start], fact.predicate)
        return is_forward is None or is_forward == (first not in tails)

    def leads_away(self, link: Link) -> bool:
        """Whether the claim is about another thing than the link's entity: "Euler's father was born in Basel"."""
        nouns = self.possessed if self.names and self.meant.get(self.names[0]) == link.entity else []
        about = stems(f"{link.entity.description} {link.entity.label}")
        if not nouns or any(noun.stem in about or "within" in traits(Entity("", noun.folded)) for noun in nouns):
            return False
        others = [word for word in self.words if word not in nouns]
        best = max((self.fit(one, without=others) for one in outgoing(self.source, [link.entity])), default=0)
        is_in_question = best >= NAMED or self.fit(link, without=nouns) >= NEAR
        return is_in_question and self.fit(link, without=others) < min(max(NEAR, best) - _MARGIN, NAMED)

    @cached_property
    def possessed(self) -> list[Word]:
        """The words that lead away from the first name: "father" in "Euler's father"."""
        if not self.names:
            return []
        return [word for word in possessed(self.claim, self.names[0].start, self.names[0].end) if word in self.words]

    def gives(self, fact: Fact) -> bool:
        """Whether the claim gives the fact's object or, for a yes or a no, its relation."""
        if fact.value:
            return self.may_show(fact) and bool(self.spans_of_value(fact))
        if self.flag_of(fact) is not None:
            return not said_in(self.claim).isdisjoint(stems(fact.relation))
        if fact.tail in self.subjects:
            return True
        if fact.tail in self.rejected and fact.tail.id[0] != '"':  # Mere text has no namesakes.
            return False
        # "Cancelled" is enough for the event status "event cancelled".
        names = [bare(name).removeprefix(f"{fact.relation.partition(' ')[0]} ") for name in fact.tail.names]
        names += [part for rest in map(without_amount, names) if rest for part in (rest, rest.split()[-1])]
        if _FREE_TEXT.fullmatch(fact.relation):  # A claim takes only a part of a note.
            names += [word.text for word in tokenize(fact.object) if word.stem in {one.stem for one in self.words}]
        is_shortened = any(familiar(name) != name and familiar(name) in self._titles for name in names)
        # A coined word picks its value out by itself: "EliteBook" for "HP EliteBook 840".
        coined = [name.text for name in self.names if name not in self.meant and CAMEL_HUMP.search(name.text)]
        is_shortened |= not set(fact.object.split()).isdisjoint(coined)
        return is_shortened or any(self._says(name, fact.head) for name in names) or bool(self.acronym_of(fact.tail))

    def flag_of(self, fact: Fact) -> bool | None:
        """The yes or no that is the fact's object. What a lone letter means, only the rest of its column shows."""
        if not is_flag_letter(fact.object):
            return read_flag(fact.object)
        cells = [one.object for one in self.source.facts_with(fact.predicate, _SAMPLED_CELLS)]
        return read_flag(fact.object, letters=bool(cells) and are_flags(fact.relation, cells))

    def may_show(self, fact: Fact) -> bool:
        """Wikidata's plain numbers have lost their units, so 1.96 must not bear out "1.96 feet"."""
        if not fact.value or fact.value.unit or WIKIDATA not in fact.predicate.id:
            return True
        return not any(value.unit and value.amount == fact.value.amount for value in self.values)

    def acronym_of(self, entity: Entity) -> str | None:
        """The entity's initials, if the claim has them and they name nothing else."""
        initials = initials_of(entity.label)
        uses = [word for word in self._content if word.text == initials]
        is_free = any(not any(one.covers(word) for one in self.meant) for word in uses)
        return initials if len(initials) > 1 and is_free else None

    def _says(self, name: str, owner: Entity) -> bool:
        """Whether the claim has most of a name, and not just inside a longer one: "Tamil" for "Tamil language"."""
        words = [word for word in tokenize(name) if word.is_content]
        own, said = [word.stem for word in words], [word.stem for word in self._content]
        if len(own) > _SHORT_NAME:
            return len(set(own) - set(said)) / len(own) <= _LEFT_OUT
        # "Brazilians in Japan" among Japan's peoples, and "the grounds of Tarn Abbey" for Tarn Abbey Grounds.
        if set(own) <= set(said) and (len(own) == _SHORT_NAME or set() < set(stems(owner.label)) < set(own)):
            return not any(set(own) < set(stems(bare(name.text))) for name in self.names)
        is_noun = bool(words) and words[-1].text.islower()
        forms = [own]
        if len(own) == _SHORT_NAME:
            forms += [own[:-1], [own[0], own[-1]]]
        elif is_noun and len(own) > 1:
            forms.append(own[:-1])
        for form, at in product(forms, range(len(said))):
            if not form or said[at : at + len(form)] != form:
                continue
            first, last = self._content[at], self._content[at + len(form) - 1]
            has_its_sign = self.claim.startswith(("+", "#"), last.end) == name.endswith(("+", "#"))  # C is not C++.
            around = [one for one in self.meant if one.covers(first) and (one.is_name or self.meant[one] == owner)]
            names = [set(stems(bare(one.text))) for one in around]
            is_another_name = set(form) in names and form != own and not is_noun
            if has_its_sign and not is_another_name and not any(set(form) < longer for longer in names):
                return True
        return False

    def _choose(self, mention: Mention, topics: Sequence[Entity], context: str) -> Entity | None:
        """The entity that was spoken of before, or else the namesake that the claim fits best."""
        known = [topic for topic in topics if mention.is_name and self._may_name(mention, topic)]
        if len(entities := known or mention.entities) < 2:
            return next(iter(entities), None)
        merits = self._merits(mention._replace(entities=tuple(entities)), context)
        best = max(merits, key=merits.__getitem__)
        if list(merits.values()).count(merits[best]) > 1:
            self.unsure.add(best)
        return best

    def _may_name(self, mention: Mention, topic: Entity) -> bool:
        is_part = not mention.entities and set(stems(mention.text)) < set(stems(topic.label))
        return is_part or topic in mention.entities or shortens(mention.text, topic, self.source)

    def _merits(self, mention: Mention, context: str) -> dict[Entity, float]:
        """How well each namesake fits: by what is said of it, and by the facts that join it to the rest."""
        facts = self._telling_facts(mention)
        joins: dict[Entity, dict[Entity, float]] = defaultdict(dict)
        fits = self.fits([fact.link for fact in facts])
        for fact in facts:
            for near, far in ((fact.head, fact.tail), (fact.tail, fact.head)):
                joins[near][far] = max(joins[near].get(far, 0), 1 + max(fits[fact.link], default=0))
        # What the question or the words beside the name say of it outweighs what happens to be true of one.
        beside = [*tokenize(self.claim, 0, mention.start)[-1:], *tokenize(self.claim, mention.end)[:1]]
        said = " ".join([context, *(word.text for word in beside if word in self.words)])
        return {
            entity: sum(joins[entity].values())
            + _SAID_BESIDE * described_by(entity, said)
            + _SAID_ANYWHERE * described_by(entity, self.claim)
            for entity in mention.entities
        }

    def _telling_facts(self, mention: Mention) -> list[Fact]:
        """The facts that join any of the namesakes to another name, a topic or a value of the claim."""
        others = [one for other in self.mentions if other.start != mention.start for one in other.entities[:_FEW]]
        others += self.topics
        links = outgoing(self.source, mention.entities)
        facts = [*self.source.facts(links, _FEW, others)]
        facts += self.source.facts(outgoing(self.source, others), _NAMESAKES, mention.entities)
        if self.source.is_remote:  # It takes requests to read a link's values.
            links = [link for link, fits in self.fits(links).items() if 1.0 in fits]
        if self.values:
            facts += [fact for fact in self.source.facts(links, _FEW) if fact.value and self.gives(fact)]
        return facts
