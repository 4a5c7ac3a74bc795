"""Sentences, with facts that they state and facts that only have their names.

The files in restated/ are model-labelled. A case has a `text`, the `topic` that its pronouns stand for, and facts that
are `said` and `unsaid`, each as `subject | relation | object`.
"""

import random
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from cok_agent.report import Triple
from cok_agent.verification.restatement import restating_pair
from tools.verifier.cases import read_cases
from tools.verifier.labels import FLAWED, Example, Part, draw

_ASIDE, _TOGETHER = 0.04, 4  # Neighbouring cases may differ by a word, so they share a part.
_LONGEST_SENTENCE = 220  # Characters. Longer ones take time and teach no more.


def written() -> Iterator[Example]:
    for file in sorted(Path(__file__).with_name("restated").glob("*.toml")):
        for at, case in enumerate(tomllib.loads(file.read_text("utf-8"))["case"]):
            part: Part = "test" if draw([file.name, at // _TOGETHER]) < _ASIDE else "train"
            for side in ("said", "unsaid"):
                for fact in case[side]:
                    triple = Triple(*fact.split(" | "))
                    yield _example("restated", part, case["text"], case.get("topic", ""), triple, side == "said")


def public(data: Path) -> Iterator[Example]:
    """From each document of Re-DocRED, one fact of a sentence, and the same with a wrong end or turned round."""
    chance = random.Random(0)
    for document in read_cases(data, "training/redocred"):
        triples = {Triple(*fact["triple"]) for fact in document["facts"]}
        sentences = [re.sub(r" (?=[,.;:)]|'s)|(?<=\() ", "", text) for text in document["sentences"]]
        stated = [
            (text, Triple(*fact["triple"]))
            for fact in document["facts"]
            if len(fact["sentences"]) == 1 and len(text := sentences[fact["sentences"][0]]) <= _LONGEST_SENTENCE
            if fact["triple"][0] in text and fact["triple"][2] in text
        ]
        if not stated:
            continue
        text, true = chance.choice(stated)
        others = sorted({name for one in triples for name in (one.subject, one.object) if name in text})
        altered = [true._replace(subject=name) for name in others] + [true._replace(object=name) for name in others]
        false = [one for one in (*altered, Triple(*true[::-1])) if one not in triples and one.subject != one.object]
        if false:
            yield _example("training/redocred", "train", text, "", true, True)
            yield _example("training/redocred", "train", text, "", chance.choice(false), False)


def _example(name: str, part: Part, text: str, topic: str, fact: Triple, is_said: bool) -> Example:
    return Example(name, part, restating_pair(text, topic, fact), ("supported",) if is_said else FLAWED, None, 1.0)
