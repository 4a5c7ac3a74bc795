"""The training mix. Each claim gets its evidence and hints from the product's own code."""

import pickle
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from cok_agent.language.prose import Range
from cok_agent.models.verifier import Pair
from cok_agent.statements import Statement
from cok_agent.verification.candidates import Candidate, SourceIndex
from cok_agent.verification.evidence import Evidence, find_evidence
from cok_agent.verification.pairs import make_pair
from cok_agent.verification.sources import as_sources
from tools.verifier import generated, public
from tools.verifier.cases import Labelled, Part, draw
from tools.verifier.twins import twins

# For each public set: its reader, and the most sound and flawed claims to train on. Two cores allow no more.
PUBLIC = {
    "support/ragtruth_qa": (public.with_offsets, 740, 400),
    "support/ragtruth_summary": (public.with_offsets, 520, 210),
    "support/ragtruth_data2txt": (public.with_offsets, 660, 500),
    "support/bump": (public.with_offsets, 260, 260),
    "support/wice": (public.whole, 150, 200),
    "support/summedits": (public.edited, 240, 150),
    "support/infotabs": (public.whole, 0, 0),
    "faithfulness/refchecker": (public.edited, 110, 70),
    "attribution/quotesum": (public.all_sound, 160, 0),
    "training/infotabs": (public.premises, 600, 600),
    "training/factcg": (public.premises, 80, 80),
    "training/fool_me_twice": (public.premises, 120, 120),
    "training/begin": (public.premises, 60, 60),
    "training/redocred": (public.relations, 170, 170),
}
_TO_CALIBRATE = 60  # The most sound claims of a set, and the most flawed ones.
_RECORDS, _OFF_TOPIC = 170, 260
_MOST_WEIGHT = 2.0


class Example(NamedTuple):
    name: str
    """Of its data set."""
    key: float
    """Identifies the claim, and puts the examples in a fixed order that looks random."""
    part: Part
    pair: Pair
    labels: tuple[str, ...]
    faults: list[Range] | None
    """In the hypothesis."""
    weight: float


def write_examples(data: Path, file: Path) -> None:
    written = list(twins())
    made = [*generated.records(_RECORDS), *generated.off_topic(written, _OFF_TOPIC)]
    examples = [*_examples("twins", written), *_examples("generated", made)]
    for name, (read, *most) in PUBLIC.items():
        claims = list(read(data, name))
        examples += _balanced(name, [one for one in claims if one.part == "train"], *most, times=2)
        examples += _balanced(name, [one for one in claims if one.part == "calibrate"], _TO_CALIBRATE, _TO_CALIBRATE)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(pickle.dumps(examples))


def read_examples(file: Path, part: Part) -> list[Example]:
    return [example for example in pickle.loads(file.read_bytes()) if example.part == part]


def evidence_for(labelled: Labelled) -> Evidence:
    if any(isinstance(source, Statement) for source in labelled.sources):
        candidates = [Candidate(fact, place=(-1, position)) for position, fact in enumerate(labelled.sources)]
    else:
        candidates = SourceIndex(as_sources(labelled.sources)).candidates(labelled.claim)
    return find_evidence(labelled.claim, candidates, labelled.question)


def _balanced(
    name: str, claims: list[Labelled], most_sound: int, most_flawed: int, times: int = 1
) -> Iterator[Example]:
    """A sample in which the sound and the flawed claims weigh the same. Scarce ones are taken up to `times` times."""
    distinct = [labelled for _, labelled in sorted({_key(labelled): labelled for labelled in claims}.items())]
    sound, flawed = ([one for one in distinct if one.is_sound == side] for side in (True, False))
    sound, flawed = (sound * times)[:most_sound], (flawed * times)[:most_flawed]
    for group in (sound, flawed):
        weight = min((len(sound) + len(flawed)) / (2 * max(len(group), 1)), _MOST_WEIGHT) if flawed else 1.0
        yield from _examples(name, sorted(group, key=lambda one: str(one.sources)), weight)  # Sources are cached.


def _key(labelled: Labelled) -> float:
    return draw([str(labelled.sources), labelled.claim.context, labelled.claim.statement])


def _examples(name: str, claims: Iterable[Labelled], weight: float = 1.0) -> Iterator[Example]:
    taken: set[float] = set()
    for labelled in claims:
        key = draw(_key(labelled))
        key = draw([key, "again"]) if key in taken else key
        taken.add(key)
        pair = make_pair(evidence_for(labelled))
        shift = len(pair.hypothesis) - len(labelled.claim.statement)
        faults = [] if labelled.is_sound else labelled.faults and [(a + shift, b + shift) for a, b in labelled.faults]
        yield Example(name, key, labelled.part, pair, labelled.labels, faults, weight)
