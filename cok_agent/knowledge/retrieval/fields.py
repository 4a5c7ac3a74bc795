"""Facts as the fields of their subjects' records, which is how the verifier reads them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import islice, product
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, Fact, FactPath
from cok_agent.knowledge.names import name_key, spaced
from cok_agent.knowledge.retrieval.gathering import Gathering
from cok_agent.knowledge.retrieval.linking import bare
from cok_agent.knowledge.retrieval.paths import end_of, names_a_level
from cok_agent.knowledge.retrieval.periods import time_of
from cok_agent.knowledge.retrieval.reading import Reading
from cok_agent.knowledge.retrieval.relations import plain, traits
from cok_agent.knowledge.retrieval.swaps import find_swaps, mirrored
from cok_agent.knowledge.vocabulary import written_date
from cok_agent.language.comparison import compare
from cok_agent.language.words import stems, tokenize

_CAPITALISED = re.compile(r" ([A-Z][a-z]+)")
_WITHIN_A_YEAR = re.compile(r"(?i)\b(?:in|during) (\d{4})\b")
_SWAPS = 2
_APART = 3  # More values of one relation share a field, so that a long list fits in the evidence.


class Field(NamedTuple):
    record: str
    text: str
    facts: FactPath
    """What to cite for it."""


class Found(NamedTuple):
    """What one source has for one claim."""

    fields: list[Field]
    exact: FactPath = ()
    """The facts that state the claim in the source's own words, if it is no more than that."""
    swaps: Sequence[tuple[str, Field]] = ()
    """The claim with the source's only value in place of its own, and that value. If one holds, the claim can't."""
    unjoined: Sequence[tuple[int, int]] = ()
    """Where the claim has a name that is in none of the fields."""
    mirrored: str = ""
    """The claim with its two names exchanged, if it starts from a fact's object. That must be the worse fit."""
    is_name: bool = False
    """Whether the claim is only the name of something that the source has."""


def find_fields(gathering: Gathering) -> Found:
    reading = gathering.reading
    implied = [path for path in gathering.implications if not names_a_level(path[0].predicate)]
    if exact := next((path for path in (*zip(gathering.joining), *implied) if _is_exact(reading, path)), None):
        return Found([], exact)
    swaps = [
        (text, _field(fact, reading, cited, [end_of(cited)] * (cited in implied)))
        for text, fact, cited in islice(find_swaps(gathering), _SWAPS)
    ]
    stated = _stating(gathering)
    rivals = [_field(fact, reading, (fact,)) for fact in gathering.rivals]
    fields = list({field[:2]: field for field in reversed(stated + rivals)}.values())[::-1]
    is_name = len(reading.names) == 1 and reading.names[0] in reading.meant and not (reading.words or reading.values)
    unjoined = _unjoined(reading, stated if reading.names[1:] else fields)
    return Found(fields, (), swaps, unjoined, mirrored(gathering), is_name)


def _unjoined(reading: Reading, fields: Sequence[Field]) -> list[tuple[int, int]]:
    """A name that the source knows must be whole in one field. Of any other, each capitalised word must be in one."""
    values = [set(stems(field.text)) for field in fields]
    ends = {end for field in fields for fact in field.facts for end in (fact.head, fact.tail)}
    # A word of a name that the claim has in full says nothing of another: "Orlen Airport is in Orlen".
    whole = {name.text for name in reading.names if name in reading.meant}
    texts = values + [set(stems(field.record)) for field in fields if field.record not in whole]
    spans = []
    for name in reading.names:
        if name not in reading.meant:
            words = (word for word in tokenize(reading.claim, name.start, name.end) if word.text.istitle())
            spans += [word[1:3] for word in words if word.is_content and not any(word.stem in text for text in texts)]
        elif reading.meant[name] not in ends and not any(text.issuperset(stems(bare(name.text))) for text in values):
            spans.append((name.start, name.end))
        elif more := _CAPITALISED.match(reading.claim, name.end):  # "Persona 5 Royal" is not Persona 5.
            spans += [more.span(1)] * (not any(text.issuperset(stems(more[1])) for text in texts))
    return spans


def _is_exact(reading: Reading, path: FactPath) -> bool:
    """Whether the claim is just a subject, one of the relation's names and an object, in any usual order."""
    fact, end = path[0], end_of(path)
    if fact.period or fact.qualifiers or reading.claim.rstrip().endswith("?") or time_of(reading.claim).is_future:
        return False
    subjects, objects = (
        [*entity.names, *(one.text for one, meant in reading.meant.items() if meant == entity and one.is_name)]
        for entity in (fact.head, end)
    )
    label, said = plain(fact.relation), plain(reading.claim)
    names = [label, *(name for name in map(plain, fact.predicate.aliases) if " " in name)]
    for subject, object in product(map(plain, subjects), map(plain, objects)):
        owned = (f"{label} of {subject}", f"{subject} 's {label}")
        starts = (*owned, *(f"{subject} {name}" for name in names))
        if said in (*(f"{start} {object}" for start in starts), *(f"{object} {end}" for end in owned)):
            return True
    return False


def _stating(gathering: Gathering) -> list[Field]:
    reading, groups = gathering.reading, defaultdict[object, dict[Entity, Fact]](dict)
    for fact in gathering.joining:
        told = _turned(fact, reading)
        groups[told.head, fact.predicate, fact.period, fact.qualifiers].setdefault(told.tail, fact)
    fields = []
    for facts in (list(group.values()) for group in groups.values()):
        for some in [facts] if len(facts) > _APART else [[fact] for fact in facts]:
            turned = [_turned(fact, reading) for fact in some]
            fields.append(_field(turned[0], reading, tuple(some), [fact.tail for fact in turned[1:]]))
    for path in gathering.implications:
        fields.append(_field(path[0], reading, path, [end_of(path)]))
    for path in gathering.chains:
        fields += [_field(fact, reading, path[: at + 1]) for at, fact in enumerate(path)]
    fields += [_field(fact, reading, (fact,)) for fact in gathering.derived]
    return fields


def _field(fact: Fact, reading: Reading, cited: FactPath, more: Sequence[Entity] = ()) -> Field:
    relation, value = fact.measure
    relation = " ".join(spaced(word) if word[0].islower() else word for word in relation.split())
    if re.fullmatch(r"\d{4}-(?:0[1-9]|1[0-2])-\d\d", value):
        value = written_date(value, 11)
    for claimed in reading.values if fact.value and fact.value.unit else ():  # The verifier can't convert units.
        if fact.value and claimed.unit not in (None, fact.value.unit) and compare(claimed, fact.value) == "same":
            value += f" ({reading.claim[claimed.start : claimed.end]})" * (claimed.bound == "exact")
    said = f" {plain(reading.claim)} "
    if not set(stems(relation)) <= set(stems(said)):  # The source's own alias, where the claim uses that.
        aliases = [alias for alias in fact.predicate.aliases if stems(alias) and f" {plain(alias)} " in said]
        relation += f" ({max(aliases, key=len)})" if aliases else ""
    values = ", ".join([_called(fact.tail, reading, value), *(_called(end, reading, end.label) for end in more)])
    remarks = "; ".join(filter(None, (_period(fact, reading.claim), fact.remarks)))
    text = f"{relation}: {values.removesuffix('.')}{f' ({remarks})' * bool(remarks)}."
    return Field(_called(fact.head, reading, fact.subject), text, cited)


def _turned(fact: Fact, reading: Reading) -> Fact:
    """A symmetric fact is told from the end that the claim starts with."""
    is_turned = "symmetric" in traits(fact.predicate) and reading.subjects[:1] == [fact.tail]
    return replace(fact, head=fact.tail, tail=fact.head) if is_turned else fact


def _called(entity: Entity, reading: Reading, label: str) -> str:
    """The label, with the alias or the adjective that the claim uses."""
    used = [mention.text for mention, meant in reading.meant.items() if meant == entity]
    used += [alias for alias in entity.aliases if stems(alias) and set(stems(alias)) <= set(stems(reading.claim))]
    used += filter(None, [reading.acronym_of(entity)])
    others = [name for name in used if not set(stems(name)) <= set(stems(label)) and name_key(name) != name_key(label)]
    return f"{label} ({others[0]})" if others else label


def _period(fact: Fact, claim: str) -> str:
    if fact.is_moment:
        return f"in {fact.period}"
    start, _, end = (time.removesuffix("-01-01").replace("0000", "") for time in fact.period.partition("/"))
    parts = [f"{'from' if end or not fact.has_begun else 'since'} {start}"] * bool(start)
    parts += ["formerly" if end == "?" else f"until {end}"] * bool(end)
    years = [year for year in _WITHIN_A_YEAR.findall(claim) if fact.holds_in(int(year)) and year not in fact.period]
    return " ".join(parts) + "".join(f", so also during {year}" for year in years)
