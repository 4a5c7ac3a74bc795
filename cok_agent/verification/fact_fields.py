"""Facts as the fields of their subjects' records, which is how the verifier reads them."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import islice, product
from typing import NamedTuple

from cok_agent.knowledge.facts import Entity, Fact, FactPath
from cok_agent.knowledge.names import name_key, spaced, without_amount
from cok_agent.knowledge.retrieval.exclusion import find_swaps
from cok_agent.knowledge.retrieval.linked_claim import LinkedClaim
from cok_agent.knowledge.retrieval.linking import bare
from cok_agent.knowledge.retrieval.mentions import Mention
from cok_agent.knowledge.retrieval.periods import time_of
from cok_agent.knowledge.retrieval.relations import SURE, plain, traits
from cok_agent.knowledge.retrieval.subgraph import Subgraph
from cok_agent.knowledge.retrieval.tallies import magnitude
from cok_agent.knowledge.vocabulary import DAY, written_date
from cok_agent.language.comparison import compare
from cok_agent.language.countries import COUNTRIES, COUNTRY_NAMES
from cok_agent.language.polarity import is_flag_letter, say_flag
from cok_agent.language.values import find_values
from cok_agent.language.verbs import find_verb
from cok_agent.language.words import stems, tokenize
from cok_agent.report import Triple

_CAPITALISED = re.compile(r" ([A-Z][a-z]+)")
_APPOSING = re.compile(r"(?: [a-z]+)? of |, ")
_WITHIN_A_YEAR = re.compile(r"(?i)\b(?:in|during) (\d{4})\b")
# Being in a country is being on its continent, but the continent is not the thing's "country".
_LEVELS = ("city", "county", "state", "province", "region", "country", "country of origin")
_ISO_DAY = re.compile(r"\d{4}-(?:0[1-9]|1[0-2])-\d\d")
_TABLE_OF = re.compile(r"(?i)([a-z]+s)\.(?:csv|xlsx)$")
_SWAPS = 2


class FactField(NamedTuple):
    record: str
    text: str
    facts: FactPath
    """What to cite for it."""
    spans: tuple[tuple[int, int], ...] = ()
    """Where the claim has the names and values that it accounts for."""
    worded: Triple | None = None
    """The fact in the claim's own names and figures, if the claim has both of its ends and so may restate it."""
    is_central: bool = False
    """Whether one end is what the claim is about."""


class Found(NamedTuple):
    """What one source has for one claim."""

    fields: list[FactField]
    exact: FactPath = ()
    """The facts that state the claim in the source's own words, if it is no more than that."""
    swaps: Sequence[tuple[str, FactField]] = ()
    """The claim with the source's only value in place of its own, and that value. If one holds, the claim can't."""
    unjoined: Sequence[tuple[int, int]] = ()
    """Where the claim has a name or a count that is in none of the fields."""
    is_title: bool = False
    topic: str = ""
    """What the claim's pronouns stand for."""
    is_stray: bool = False
    """Whether it is an item that doesn't belong under its lead-in."""


def find_fields(subgraph: Subgraph) -> Found:
    linked = subgraph.linked
    implied = [path for path in subgraph.implications if path[0].relation not in _LEVELS]
    exact = next((path for path in subgraph.joining_paths + implied if _is_exact(linked, path)), None)
    if exact and not subgraph.is_stray:
        return Found([], exact)
    swaps = [
        (text, _field(fact, linked, cited, _end_of(cited) if cited in implied else None))
        for text, fact, cited in islice(find_swaps(subgraph), _SWAPS)
    ]
    stated = _stating(subgraph)
    # Shown only facts that are beside the claim, the verifier goes by what it knows of the name.
    shown = [fact for fact in subgraph.rivals if stated or linked.fit(fact.link) >= SURE]
    facts = [field.facts[0] for field in stated]
    if stated:
        shown += subgraph.setbacks(facts) + subgraph.counterparts(facts)
    shown += subgraph.paraphrased(facts)
    rivals = [_unjoining(fact, linked) for fact in shown]
    first_by_text = {(field.record, field.text): field for field in reversed(stated + rivals)}
    fields = list(reversed(first_by_text.values()))
    is_vetoed = subgraph.is_stray or not all(one.holds for one in subgraph.quantified)
    unjoined = _unjoined(linked, stated if len(linked.names) > 1 else fields)
    unjoined += [(0, len(linked.claim))] if is_vetoed else _unstated_numbers(linked, fields)
    topic = ", ".join(entity.label for entity in linked.topics)
    return Found(fields, (), swaps, unjoined, _is_title(linked), topic, subgraph.is_stray)


def _is_title(linked: LinkedClaim) -> bool:
    """Whether the claim only names something that the source has, or leads into a list: "Events at Regent Hall:"."""
    if len(linked.names) != 1 or linked.names[0] not in linked.meant or linked.values:
        return False
    only_presents = linked.claim.startswith("Here") and len(linked.words) == 1  # "Here are Tarn's details:"
    is_lead_in = linked.claim.endswith(":") and (only_presents or not find_verb(tokenize(linked.claim)[:-1]))
    return is_lead_in or not linked.words


def _unjoined(linked: LinkedClaim, fields: Sequence[FactField]) -> list[tuple[int, int]]:
    """A name that the source knows must be whole in one field. Of any other, each capitalised word must be in one."""
    values = [set(stems(field.text)) for field in fields]
    ends = {end for field in fields for fact in field.facts for end in (fact.head, fact.tail)}
    # A word of a name that the claim has in full says nothing of another: "Orlen Airport is in Orlen".
    whole = {name.text for name in linked.names if name in linked.meant}
    texts = values + [set(stems(field.record)) for field in fields if field.record not in whole]
    spans = []
    for name in linked.names:
        if _describes_neighbour(name, linked, ends):
            continue
        if name not in linked.meant:
            for word in tokenize(linked.claim, name.start, name.end):
                if word.text.istitle() and word.is_content and not any(word.stem in text for text in texts):
                    spans.append((word.start, word.end))
        elif linked.meant[name] not in ends and not any(
            text.issuperset(stems(bare(form))) for text in values for form in COUNTRY_NAMES.get(name.text, [name.text])
        ):
            spans.append((name.start, name.end))
        elif more := _CAPITALISED.match(linked.claim, name.end):  # "Persona 5 Royal" is not Persona 5.
            is_stated = any(text.issuperset(stems(more[1])) for text in texts)
            if not is_stated:
                spans.append(more.span(1))
    return spans


def _describes_neighbour(name: Mention, linked: LinkedClaim, ends: set[Entity]) -> bool:
    """Whether a name only says what or where the one beside it is, as its description does: "Republic of Karelia"."""
    forms = [
        " ".join(COUNTRIES.get(word.lower(), word) for word in name.text.split()),
        *COUNTRY_NAMES.get(name.text, []),
    ]
    for other, entity in linked.meant.items():
        between = linked.claim[min(name.end, other.end) : max(name.start, other.start)]
        is_beside = other != name and entity in ends and _APPOSING.fullmatch(between)
        if is_beside and any(set(stems(form)) <= set(stems(entity.description)) for form in forms):
            return True
    return False


def _unstated_numbers(linked: LinkedClaim, fields: Sequence[FactField]) -> list[tuple[int, int]]:
    """A number in words must be one that a fact gives, or be followed by that many names."""
    facts = [fact for field in fields for fact in field.facts]
    stated = [value for fact in facts for value in (fact.count, fact.value, *find_values(fact.object)[:1]) if value]
    return [
        (value.start, value.end)
        for value in linked.values
        if value.spelled and value.bound == "exact" and not value.unit and value.amount >= max(len(linked.names), 2)
        if stated and not any(compare(value, other) == "same" for other in stated)
    ]


def _is_exact(linked: LinkedClaim, path: FactPath) -> bool:
    """Whether the claim is just a subject, one of the relation's names and an object, in any usual order."""
    fact, end = path[0], _end_of(path)
    if fact.period or fact.qualifiers or linked.claim.rstrip().endswith("?") or time_of(linked.claim).is_future:
        return False
    subjects, objects = (
        [*entity.names, *(one.text for one in linked.mentions_of(entity) if one.is_name)] for entity in (fact.head, end)
    )
    label, said = plain(fact.relation), plain(linked.claim)
    names = [label, *(name for name in map(plain, fact.predicate.aliases) if " " in name)]
    for subject, object in product(map(plain, subjects), map(plain, objects)):
        owned = (f"{label} of {subject}", f"{subject} 's {label}")
        starts = (*owned, *(f"{subject} {name}" for name in names))
        if any(said == f"{start} {object}" for start in starts) or any(said == f"{object} {one}" for one in owned):
            return True
    return False


def _stating(subgraph: Subgraph) -> list[FactField]:
    linked = subgraph.linked
    # A step cites itself first, since the marker leads there, and then the steps that led to it.
    paths = subgraph.chains + subgraph.bridge
    fields = [_field(fact, linked, path[at::-1]) for path in paths for at, fact in enumerate(path)]
    fields += [_restatable(_turned(fact, subgraph), subgraph, (fact,)) for fact in subgraph.joining]
    fields += [_restatable(path[0], subgraph, path, _end_of(path)) for path in subgraph.implications]
    fields += [_unjoining(fact, linked) for fact in subgraph.descriptions]
    fields += [_unjoining(fact, linked) for fact, holds in subgraph.quantified if holds]
    others = subgraph.tallies + subgraph.row_extremes + subgraph.asked_about
    return fields + [_field(fact, linked, (fact,)) for fact in others]


def _unjoining(fact: Fact, linked: LinkedClaim) -> FactField:
    """A fact that the verifier should see, though it joins none of the claim's names to another."""
    return _field(fact, linked, (fact,))._replace(spans=())


def _restatable(fact: Fact, subgraph: Subgraph, cited: FactPath, implied: Entity | None = None) -> FactField:
    linked, ends = subgraph.linked, (fact.head, implied or fact.tail)
    subject, object = (next((one.text for one in linked.mentions_of(end) if one.is_name), end.label) for end in ends)
    if (counted := without_amount(object)) and object.removesuffix(counted) not in linked.claim:
        object = counted
    for start, end in linked.spans_of_value(fact)[:1]:
        object = linked.claim[start:end]
    object = _spelled_out(object, fact, linked)
    relation = "location" if implied and fact.relation in _LEVELS else fact.measure[0]
    if fact.has_ended:  # "Ada used to chair it" does not restate that she does.
        subject = f"At some time, {subject}"
    worded, is_central = Triple(subject, relation, object), any(end in subgraph.main for end in ends)
    return _field(fact, linked, cited, implied)._replace(worded=worded, is_central=is_central)


def _field(fact: Fact, linked: LinkedClaim, cited: FactPath, implied: Entity | None = None) -> FactField:
    """`implied` is a second value that follows from the fact's own: Switzerland, after Basel."""
    relation, value = fact.measure
    value = _spelled_out(value, fact, linked)
    if _ISO_DAY.fullmatch(value):
        value = written_date(value, DAY)
    values = _called(fact.tail, linked, value)
    if implied:
        values += f", {_called(implied, linked, implied.label)}"
    text = f"{_worded(relation, fact.predicate.aliases, linked.claim)}: {values.removesuffix('.')}"
    notes = (_period(fact, linked.claim), _tense(fact, linked.claim), _among(fact, linked), fact.remarks)
    remarks = "; ".join(filter(None, notes))
    spans = linked.spans_of(fact.head) + (linked.spans_of_value(fact) or linked.spans_of(implied or fact.tail))
    record = _called(fact.head, linked, fact.subject) + _kind_of_row(fact, linked)
    return FactField(record, f"{text} ({remarks})." if remarks else f"{text}.", cited, tuple(spans))


def _kind_of_row(fact: Fact, linked: LinkedClaim) -> str:
    """Often only a table's name says what its rows are: in flats.csv they are flats."""
    plural = _TABLE_OF.search(fact.origin)
    nouns = [word.folded for word in linked.words if plural and [word.stem] == stems(plural[1])]
    return f" ({nouns[0]})" if nouns else ""


def _among(fact: Fact, linked: LinkedClaim) -> str:
    """For "the longest of the three": how many were compared."""
    count = fact.count.amount if fact.count and fact.value else None
    return f"of {count:.0f}" if any(value.amount == count for value in linked.values) else ""


def _spelled_out(value: str, fact: Fact, linked: LinkedClaim) -> str:
    """A flag's Y or N as yes or no."""
    flag = linked.flag_of(fact) if is_flag_letter(value) else None
    return value if flag is None else say_flag(flag)


def _worded(relation: str, aliases: Sequence[str], claim: str) -> str:
    """The relation in words, with the source's own alias where the claim uses that."""
    words = " ".join(spaced(word) if word[0].islower() else word for word in relation.split())
    used = [alias for alias in aliases if f" {plain(alias)} " in f" {plain(claim)} "]
    new = [alias for alias in used if stems(alias) and plain(alias) not in plain(words)]
    return f"{words} ({max(new, key=len)})" if new else words


def _turned(fact: Fact, subgraph: Subgraph) -> Fact:
    """A symmetric fact is told from the end that has more such facts, or else from the one that opens the claim."""
    if "symmetric" not in traits(fact.predicate):
        return fact
    ends = [end for one in subgraph.joining if one.predicate == fact.predicate for end in (one.head, one.tail)]
    start = max(fact.head, fact.tail, key=lambda end: (ends.count(end), subgraph.linked.subjects[:1] == [end]))
    return replace(fact, head=fact.tail, tail=fact.head) if start == fact.tail else fact


def _called(entity: Entity, linked: LinkedClaim, label: str) -> str:
    """The label, with the alias or the adjective that the claim uses."""
    if label != label.lower() and "`" not in linked.claim:  # As in Ada_Voss, but not in a name from code.
        label = label.replace("_", " ")
    used = [mention.text for mention in linked.mentions_of(entity)]
    if acronym := linked.acronym_of(entity):
        used.append(acronym)
    others = [name for name in used if not set(stems(name)) <= set(stems(label)) and name_key(name) != name_key(label)]
    return f"{label} ({others[0]})" if others else label


def _period(fact: Fact, claim: str) -> str:
    if fact.is_moment:
        return f"in {fact.period}"
    start, _, end = (time.removesuffix("-01-01").replace("0000", "") for time in fact.period.partition("/"))
    parts = []
    if start:
        parts.append(f"from {start}" if end or not fact.has_begun else f"since {start}")
    if end:
        parts.append("formerly" if end == "?" else f"until {end}")
    years = [year for year in _WITHIN_A_YEAR.findall(claim) if fact.holds_in(int(year)) and year not in fact.period]
    return " ".join(parts) + "".join(f", so also during {year}" for year in years)


def _tense(fact: Fact, claim: str) -> str:
    """The verifier doesn't know what day it is."""
    today = date.today().timetuple()[:3]
    day = magnitude(fact.value) if fact.value and fact.is_dated else today
    if day > today or not fact.has_begun:
        return "in the future"
    return "in the past" if day < today[: len(day)] and time_of(claim).is_future else ""


def _end_of(path: FactPath) -> Entity:
    """Where a path from its first fact's subject leads."""
    end = path[0].head
    for fact in path:
        end = fact.tail if fact.head == end else fact.head
    return end
