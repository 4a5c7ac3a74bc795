"""Examples of whether a text answers a question. The files in questions/ have the form of those in pairs/."""

import tomllib
from collections.abc import Iterator
from pathlib import Path

from cok_agent.language.sentences import split_sentences
from cok_agent.language.words import stems
from cok_agent.models.verifier import Pair
from tools.verifier.cases import part_of, read_cases
from tools.verifier.labels import FLAWED, Example, Part, draw
from tools.verifier.twins import versions

QUESTIONS = "questions"
"""How the names of these sets begin."""


def answering(data: Path) -> Iterator[Example]:
    for file in sorted(Path(__file__).with_name(QUESTIONS).glob("*.toml")):
        kind = file.stem.partition("-")[0]
        for case in tomllib.loads(file.read_text("utf-8"))["case"]:
            part: Part = "calibrate" if draw(case["source"]) < 0.08 else "train"
            for listed in ("supported", "unknown"):
                for label, question, _ in (one for line in case.get(listed, ()) for one in versions(line, listed)):
                    yield _example(kind, part, case["source"], question, label == "supported")
    for case in read_cases(data, "qa/squad2"):
        if sentence := likeliest_sentence(case):
            yield _example("squad2", part_of(case), sentence, case["question"], case["answerable"])


def likeliest_sentence(case: dict) -> str:
    """The sentence most like the question. If there is an answer, it must hold that."""
    asked = set(stems(case["question"]))
    sentences = [" ".join(text[a:b].split()) for text in case["sources"] for a, b in split_sentences(text)]
    fitting = [one for one in sentences if not case["answerable"] or any(gold in one for gold in case["answers"])]
    return max(fitting, key=lambda one: len(asked.intersection(stems(one))), default="")


def _example(kind: str, part: Part, text: str, question: str, is_answered: bool) -> Example:
    labels = ("supported",) if is_answered else FLAWED
    return Example(f"{QUESTIONS}/{kind}", part, Pair.asking(text, question), labels, None, 1.0)
