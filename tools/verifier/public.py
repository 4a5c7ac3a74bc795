"""Claims from public data sets. docs/credits.md names their authors and licences."""

import json
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import Path

from cok_agent.language.prose import Range
from cok_agent.report import Triple
from cok_agent.verification.claims import Claim
from cok_agent.verification.wording import triple_sentence
from tools.verifier.cases import Case, Labelled, as_fact, claims_of, part_of, read_cases
from tools.verifier.labels import FLAWED, SOUND

_LABELS = {"supported": ("supported",), "unsupported": FLAWED, "unknown": FLAWED, "contradicted": ("contradicted",)}


def with_offsets(data: Path, name: str) -> Iterator[Labelled]:
    """From answers whose faulty words are marked."""
    for case in read_cases(data, name):
        yield from _by_faults(case, case["unsupported"])


def all_sound(data: Path, name: str) -> Iterator[Labelled]:
    """From answers that were written from their sources."""
    for case in read_cases(data, name):
        yield from _by_faults(case, [])


def whole(data: Path, name: str) -> Iterator[Labelled]:
    """From answers of one sentence."""
    for case in read_cases(data, name):
        labels = ("supported",) if case["supported"] else FLAWED
        question = case.get("question") or ""
        read = [claim for claim, _ in claims_of(case["answer"], question, [])]
        claim = read[0] if len(read) == 1 else Claim(case["answer"])
        yield Labelled(case["sources"], claim, labels, question=question, part=part_of(case))


def edited(data: Path, name: str) -> Iterator[Labelled]:
    """From answers that are edits of a sound one. The edit shows which sentence is at fault."""
    groups: dict[str, list[Case]] = defaultdict(list)
    for case in map(_as_answer, read_cases(data, name)):
        groups[json.dumps(case["sources"])].append(case)
    for cases in groups.values():
        sound = [case["answer"] for case in cases if case["supported"]]
        for case in cases:
            if case["supported"]:
                yield from _by_faults(case, [])
            elif sound:
                changed = set.intersection(*(_changed(answer, case["answer"]) for answer in sound))
                flawed = [one for one in _by_faults(case, sorted(changed)) if not one.is_sound]
                yield from flawed if len(flawed) == 1 else ()


def _as_answer(case: Case) -> Case:
    if "triples" not in case:
        return case
    sources = [triple_sentence(Triple(*triple)) for triple in case["triples"]]
    return {"sources": sources, "answer": case["explanation"], "supported": case["faithful"], "part": part_of(case)}


def _changed(original: str, edit: str) -> set[Range]:
    words = list(re.finditer(r"\S+", edit))
    steps = SequenceMatcher(None, original.split(), [word[0] for word in words], autojunk=False).get_opcodes()
    return {word.span() for step, _, _, start, end in steps if step != "equal" for word in words[start:end]}


def _by_faults(case: Case, faults: list[Range]) -> Iterator[Labelled]:
    question = case.get("question") or ""
    for claim, found in claims_of(case["answer"], question, faults):
        if claim.form not in ("yes", "no"):
            labels = FLAWED if found else SOUND
            yield Labelled(case["sources"], claim, labels, found, question, case.get("part") or part_of(case))


def premises(data: Path, name: str) -> Iterator[Labelled]:
    """From rows of evidence, claim and label. Records that a case set aside uses are left out."""
    aside = {case["sources"][0] for case in read_cases(data, "support/infotabs") if part_of(case) != "train"}
    for row in read_cases(data, name):
        if row["evidence"] not in aside:
            titled = re.sub(r"\A([^\n.|]{1,80})\n", r"# \1\n\n", row["evidence"])
            yield Labelled([titled], Claim(row["claim"]), _LABELS[row["label"]])


def tables(data: Path, name: str) -> Iterator[Labelled]:
    """From rows whose evidence is a table with bars between its cells."""
    for row in read_cases(data, name):
        header, *rows = row["evidence"].splitlines()
        table = "\n".join(f"| {line} |" for line in [header, re.sub(r"[^|]+", " --- ", header), *rows])
        yield Labelled([table], Claim(row["claim"]), _LABELS[row["label"]])


def yes_or_no(data: Path, name: str) -> Iterator[Labelled]:
    """What a question proposes, against the passage that settles it."""
    for row in read_cases(data, name):
        question = row["question"].capitalize() + "?"
        for claim, _ in claims_of("Yes", question, []):
            labels = ("supported",) if row["answer"] == "true" else FLAWED
            yield Labelled([f"# {row['title']}\n\n{row['passage']}"], claim, labels, question=question)


def relations(data: Path, name: str) -> Iterator[Labelled]:
    """Triples as claims, against the sentences that state them and against a graph of their neighbours."""
    chance = random.Random(0)
    for document in read_cases(data, name):
        triples = [Triple(*fact["triple"]) for fact in document["facts"]]
        stated = [fact for fact in document["facts"] if len(fact["sentences"]) == 1]
        if len(triples) < 6 or not stated:
            continue
        fact = chance.choice(stated)
        true = Triple(*fact["triple"])
        other = chance.choice(triples)
        false = chance.choice([true._replace(object=other.object), true._replace(relation=other.relation), true[::-1]])
        if false in triples or false[0] == false[2]:
            continue
        if chance.random() < 0.5:
            text = re.sub(r" (?=[,.;:)]|'s)|(?<=\() ", "", document["sentences"][fact["sentences"][0]])
            sources: list = [f"# {document['title']}\n\n{text}"]
        else:
            graph = sorted({true, other, *chance.sample(triples, 4)})
            sources = [as_fact(*one) for one in graph]
        yield Labelled(sources, Claim(triple_sentence(true)), ("supported",))
        yield Labelled(sources, Claim(triple_sentence(Triple(*false))), FLAWED)
