"""Claims from the model-labelled files in sourced/, against their source and against copies that have lost a line.

A case has a `source` or `triples` in numbered lines, and `texts` that it bears out. In a text, `<2,5 words>` marks the
words that need lines 2 and 5. Both sides have the same wording, so only the evidence tells them apart.
"""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from cok_agent.language.prose import Range
from cok_agent.report import Triple
from cok_agent.verification.restatement import restating_pair
from tools.verifier.cases import Labelled, claims_of
from tools.verifier.graph_twins import examples_of, judged, open_graph
from tools.verifier.labels import FLAWED, Example, Part, part_by

_LINE = re.compile(r"(?:(\d+): )?(.*)")
_MARK = re.compile(r"<(\d+(?:, ?\d+)*) ([^<>]+)>")


class Text(NamedTuple):
    words: str
    needs: dict[str, list[Range]]
    """For the number of each line, the words that need it."""


class Sourced(NamedTuple):
    lines: list[tuple[str, str]]
    """Each with its number, if it has one."""
    texts: list[Text]
    part: Part

    def without(self, number: str | None) -> str:
        return "\n".join(line for own, line in self.lines if own != number)


def about_documents() -> Iterator[Labelled]:
    for case in _cases("source"):
        for text in case.texts:
            for claim, _ in claims_of(text.words, "", []):
                yield Labelled([case.without(None)], claim, ("supported",), part=case.part)
            for number, needing in text.needs.items():
                for claim, faults in claims_of(text.words, "", needing):
                    if faults:
                        yield Labelled([case.without(number)], claim, ("unknown",), faults, part=case.part)


def about_graphs() -> Iterator[Example]:
    cases, chance = list(_cases("triples")), random.Random(0)
    others = [_triple(line) for case in cases for _, line in case.lines]
    for case in cases:
        yield from {one.pair: one for one in _about_graph(case, others, chance)}.values()


def _about_graph(case: Sourced, others: list[Triple], chance: random.Random) -> Iterator[Example]:
    triples = {number: _triple(line) for number, line in case.lines}
    facts = list(triples.values())
    yield from _against(facts, case.part, [(text, [], [triples[one] for one in text.needs]) for text in case.texts])
    for number, lost in triples.items():
        if not (needing := [text for text in case.texts if number in text.needs]):
            continue
        rest, wrong = [fact for fact in facts if fact != lost], _changed(lost, facts, others, chance)
        yield from _against(rest, case.part, [(text, text.needs[number], []) for text in needing])
        yield from _against([*rest, wrong], case.part, [(text, text.needs[number], [wrong]) for text in needing])
        # So that a stray fact is no sign of a flaw.
        yield from _against([*facts, wrong], case.part, [(text, [], []) for text in needing])


def _changed(fact: Triple, neighbours: list[Triple], others: list[Triple], chance: random.Random) -> Triple:
    """With another subject, relation or object."""
    alike = [other for other in others if other.relation == fact.relation]
    changes = [
        [fact._replace(subject=one.subject) for one in neighbours if one.subject != fact.object],
        [fact._replace(relation=one.relation) for one in neighbours + chance.sample(others, len(neighbours))],
        [fact._replace(object=one.object) for one in alike],
    ]
    new = ([one for one in kind if one not in neighbours] for kind in changes)
    return chance.choice(chance.choice([kind for kind in new if kind]))


def _against(facts: list[Triple], part: Part, texts: list[tuple[Text, list[Range], list[Triple]]]) -> Iterator[Example]:
    """Each text comes with its faults, and with facts that it restates if it has none, or else only seems to."""
    source = "\n".join(" | ".join(fact) for fact in facts)
    with open_graph(source) as knowledge:
        for text, faults, known in texts:
            claims = judged(text.words, faults, not faults, knowledge)
            yield from examples_of("graphs", part, claims, "unknown" if faults else "supported", source)
            ends = {(fact.subject, fact.object) for fact in known}
            for claim, found, _ in claims if faults or len(claims) == 1 else ():
                for field in found.fields:
                    if field.worded and [(one.subject, one.object) in ends for one in field.facts] == [True]:
                        pair = restating_pair(claim.statement, found.topic, field.worded)
                        yield Example("restated", part, pair, FLAWED if faults else ("supported",), None, 1.0)


def _cases(kind: str) -> Iterator[Sourced]:
    for file in sorted(Path(__file__).with_name("sourced").glob("*.toml")):
        for case in tomllib.loads(file.read_text("utf-8"))["case"]:
            if kind in case:
                lines = [_LINE.findall(line)[0] for line in case[kind].strip().splitlines()]
                yield Sourced(lines, [_read(text) for text in case["texts"]], part_by(case[kind]))


def _read(marked: str) -> Text:
    needs: dict[str, list[Range]] = {}
    for mark in _MARK.finditer(marked):
        start = len(_MARK.sub(r"\2", marked[: mark.start()]))
        for number in re.findall(r"\d+", mark[1]):
            needs.setdefault(number, []).append((start, start + len(mark[2])))
    return Text(_MARK.sub(r"\2", marked), needs)


def _triple(line: str) -> Triple:
    return Triple(*line.split(" | "))
