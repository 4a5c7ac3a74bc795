"""Claims from the model-labelled files in pairs/ and overstated/.

Each line is a small answer, of which the last claim is judged. `{{sound|flawed}}` makes it two twins, and the list that
it stands in gives the flawed twin's label. In answers-*.toml a line is a question and its answer; in graphs-*.toml the
source is a graph, one `subject | relation | object` a line.
"""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from cok_agent.language.prose import Range
from cok_agent.models.verifier import LABELS
from cok_agent.statements import Statement
from tools.verifier.cases import Labelled, as_fact, claims_of
from tools.verifier.labels import Part, part_by

_CHOICE = re.compile(r"\{\{([^|]*?)\|([^|]*?)\}\}(?!\})")


def twins(folder: str) -> Iterator[Labelled]:
    for file in sorted(Path(__file__).with_name(folder).glob("*.toml")):
        for case in tomllib.loads(file.read_text("utf-8"))["case"]:
            texts = [text.strip() for text in case.get("sources") or [case["source"]]]
            sources = _facts(texts[0]) if file.name.startswith("graphs") else texts
            part = part_by(texts)
            for listed in LABELS:
                for line in case.get(listed, ()):
                    for label, text, faults in versions(line, listed):
                        yield from _labelled(sources, text, label, faults, part, file.name.startswith("answers"))


def _facts(graph: str) -> list[Statement]:
    return [as_fact(*line.split(" | ")) for line in graph.splitlines()]


def versions(line: str, label: str) -> Iterator[tuple[str, str, list[Range]]]:
    """Each twin's label, text and faulty words."""
    text, faults = "", []
    for index, piece in enumerate(_CHOICE.split(line)):  # Plain text, sound side, flawed side, plain text, …
        if index % 3 == 2:
            faults.append((len(text), len(text) + len(piece)))
        text += "" if index % 3 == 1 else piece
    if faults:
        yield "supported", _CHOICE.sub(r"\1", line), []
    yield label, text, faults


def _labelled(sources: list, text: str, label: str, faults: list[Range], part: Part, asks: bool) -> Iterator[Labelled]:
    question = text[: text.rindex("? ") + 2] if asks else ""
    faults = [(start - len(question), end - len(question)) for start, end in faults if start >= len(question)]
    for claim, found in list(claims_of(text[len(question) :], question, faults))[-1:]:
        if claim.form == "no":  # The verifier judges what the question proposes.
            label = {"supported": "contradicted", "contradicted": "supported"}.get(label, label)
        if label in ("unknown", "contradicted"):
            # A dropped condition, or a fault in the context, leaves the whole claim in doubt.
            found = found if found and claim.form not in ("yes", "no") else [(0, len(claim.statement))]
        else:
            found = []
        yield Labelled(sources, claim, (label,), found, question, part)
