"""Claims about small graphs and tables, each with the facts that the product itself finds for it.

The files in graphs/ are model-labelled. A case has a `table` as CSV, or `triples` as in pairs/graphs-*.toml, and lines
as twins.py describes.
"""

import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from cok_agent.errors import InputError
from cok_agent.knowledge import Knowledge, KnowledgeBase
from cok_agent.knowledge.names import spaced
from cok_agent.language.degrees import has_superlative
from cok_agent.language.prose import Range
from cok_agent.language.words import stems
from cok_agent.models.verifier import LABELS
from cok_agent.verification.claims import Claim
from cok_agent.verification.evidence import Evidence, find_evidence
from cok_agent.verification.exact import Literals, find_vetoed
from cok_agent.verification.fact_fields import Found, find_fields
from cok_agent.verification.facts import as_candidates
from tools.verifier.cases import Case, as_example, claims_of
from tools.verifier.labels import SOUND, Example, Part, draw, part_by
from tools.verifier.twins import versions

_OF_THE_VETOED = 0.2  # The share that is kept. Exact checks settle these, so they only teach which words are at fault.
_CUT_SHORT = 0.2  # The share of sound claims that are also given without their last clause.


Judged = list[tuple[Claim, Found, list[Range]]]


def graph_twins() -> Iterator[Example]:
    folder = Path(__file__).parent
    for file in sorted([*folder.glob("graphs/*.toml"), *folder.glob("pairs/graphs-*.toml")]):
        for case in tomllib.loads(file.read_text("utf-8"))["case"]:
            try:
                yield from {one.pair: one for one in _from_case(case)}.values()  # Twins share their first sentences.
            except InputError as error:
                print(f"A case of {file.name} is left out: {error}")


def _from_case(case: Case) -> Iterator[Example]:
    source = case.get("table") or case.get("triples") or case["source"]
    # The cases in pairs/ are twins for documents too, and keep the part that they have there.
    part = part_by([source.strip()] if "source" in case else source)
    twins = (twin for listed in LABELS for line in case.get(listed, ()) for twin in versions(line, listed))
    with open_graph(source, is_table="table" in case) as knowledge:
        for label, text, faults in twins:
            yield from examples_of("graphs", part, judged(text, faults, label in SOUND, knowledge), label, source)


@contextmanager
def open_graph(source: str, *, is_table: bool = False) -> Iterator[Knowledge]:
    with tempfile.TemporaryDirectory() as scratch:
        file, store = Path(scratch, "table.csv" if is_table else "triples.tsv"), Path(scratch, "store")
        file.write_text(source if is_table else "subject\trelation\tobject\n" + source.replace(" | ", "\t"), "utf-8")
        KnowledgeBase.add(store, file)
        yield Knowledge([KnowledgeBase(store)])


def examples_of(name: str, part: Part, claims: Judged, label: str, source: str) -> Iterator[Example]:
    for claim, found, wrong in claims:
        if not _teaches(evidence := _evidence(claim, found), label in SOUND, source):
            continue
        labels = SOUND if label in SOUND and claim.form == "heading" else (label,)
        yield as_example(name, part, evidence, labels, wrong)
        if labels == ("supported",):
            yield from (as_example(name, part, evidence.of(one), labels, []) for one in _cut_short(claim))
            for severed in _severed(found):
                yield as_example("severed", part, _evidence(claim, severed), ("unknown",), None)


def judged(text: str, faults: list[Range], is_sound: bool, knowledge: Knowledge) -> Judged:
    """Every claim of a sound twin, or the first of a flawed one that has a fault, with the words at fault."""
    claims = list(claims_of(text, "", faults))
    by_claim = knowledge.evidence([(claim.statement, claim.context) for claim, _ in claims], "", find_fields)
    every = [(claim, found, wrong) for (claim, wrong), [found] in zip(claims, by_claim, strict=True)]
    if is_sound:
        return every
    last = [(claim, found, [(0, len(claim.statement))]) for claim, found, _ in every[-1:]]
    return [one for one in every if one[2]][:1] or last


def _evidence(claim: Claim, found: Found) -> Evidence:
    unjoined = (term for term in claim.own_terms if any(a <= term.word.start < b for a, b in found.unjoined))
    return replace(find_evidence(claim, as_candidates(found.fields)), unjoined=frozenset(unjoined))


def _severed(found: Found) -> Iterator[Found]:
    """Without the only fact that joins two groups of facts. Every name is still there, which hides the gap."""
    for lost in (field for field in found.fields if field.worded and len(field.facts) == 1):
        kept = [field for field in found.fields if lost.facts[0] not in field.facts]
        edges = [{fact.head, fact.tail} for field in kept for fact in field.facts]
        head, tail = lost.facts[0].head, lost.facts[0].tail
        reached = {head}
        for edge in edges * len(edges):
            reached |= edge if edge & reached else set()
        if len(reached) > 1 and tail not in reached and any(tail in edge for edge in edges):
            yield found._replace(fields=kept)


def _cut_short(claim: Claim) -> Iterator[Claim]:
    """As the check asks of what is left of a flawed claim."""
    opening = claim.text.rpartition(", ")[0]
    if len(opening.split()) > 4 and not claim.after and draw(claim.text) < _CUT_SHORT:
        yield replace(claim, text=f"{opening}.")


def _teaches(evidence: Evidence, is_sound: bool, source: str) -> bool:
    """Not if a sound claim's facts were missed, as it would teach that a claim holds without them."""
    if not evidence.chosen:
        return False
    is_vetoed = bool(find_vetoed(evidence, Literals([])))
    if not is_sound:
        return not is_vetoed or draw(evidence.claim.text) < _OF_THE_VETOED
    absent = [term.word for term in evidence.absent]
    is_unranked = has_superlative(absent) and "in the graph" not in evidence.premise
    # A table's first heading only says what its rows are, and is in no fact.
    known = set(stems(spaced(source))).difference(stems(source.partition(",")[0]) if " | " not in source else ())
    return not (is_vetoed or is_unranked or known.intersection(word.stem for word in absent))
