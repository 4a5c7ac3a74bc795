"""All the examples that there are to learn from."""

import random
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from tools.verifier import altered, generated, public, sourced
from tools.verifier.answering import answering
from tools.verifier.cases import Labelled, as_example, evidence_for
from tools.verifier.labels import Example, even_weight
from tools.verifier.twins import twins


class Share(NamedTuple):
    """How a public set is read, and how much of it is used."""

    read: Callable[[Path, str], Iterator[Labelled]]
    most: int = 3000
    """Of its sound claims, and of its flawed ones."""
    times: int = 1
    """How often a claim of the scarcer side may be repeated."""


PUBLIC = {
    "support/ragtruth_qa": Share(public.with_offsets, times=3),
    "support/ragtruth_summary": Share(public.with_offsets, times=3),
    "support/ragtruth_data2txt": Share(public.with_offsets, times=3),
    "support/bump": Share(public.with_offsets, times=2),
    "support/wice": Share(public.whole, times=2),
    "support/summedits": Share(public.edited, times=2),
    "support/infotabs": Share(public.whole),
    "faithfulness/refchecker": Share(public.edited),
    "attribution/quotesum": Share(public.all_sound),
    "training/infotabs": Share(public.premises, 4000),
    "training/factcg": Share(public.premises),
    "training/fool_me_twice": Share(public.premises),
    "training/begin": Share(public.premises, 600),
    "training/tabfact": Share(public.tables, 600),
    "training/redocred": Share(public.relations),
    "tasks/boolq": Share(public.yes_or_no, 600),
}
_RECORDS, _OFF_TOPIC = 700, 700


def make_examples(data: Path) -> Iterator[Example]:
    yield from _from_twins()
    yield from _examples("sourced", sourced.about_documents())
    for name in PUBLIC:
        yield from _from_public(data, name)
    yield from answering(data)


def _from_twins() -> Iterator[Example]:
    written = list(twins("pairs"))
    sound = _to_alter(written)
    yield from _examples("twins", written)
    yield from _examples("overstated", twins("overstated"))
    yield from _examples("generated", [*generated.records(_RECORDS), *generated.off_topic(written, _OFF_TOPIC)])
    yield from _examples("rewired", altered.rewired(sound))
    yield from _examples("turned round", altered.turned_round(sound))
    yield from _examples("listed", altered.listed(sound))


def _from_public(data: Path, name: str) -> Iterator[Example]:
    share = PUBLIC[name]
    claims = list({_identity(one): one for one in share.read(data, name)}.values())
    yield from _balanced(name, [one for one in claims if one.part == "train"], share)
    yield from _examples(name, [one for one in claims if one.part == "calibrate"])
    if name.startswith(("support/", "attribution/", "training/factcg")):  # These are most like real answers.
        sound = _to_alter(claims)
        yield from _examples("borrowed", altered.borrowed(sound))
        yield from _examples("cut short", altered.cut_short(sound[::3]))


def _identity(labelled: Labelled) -> tuple[str, ...]:
    return str(labelled.sources), labelled.claim.context, labelled.claim.statement


def _to_alter(claims: list[Labelled]) -> list[Labelled]:
    sound = (one for one in claims if one.part == "train" and "supported" in one.labels)
    return [one for one in sound if one.claim.form == "sentence"]


def _balanced(name: str, claims: list[Labelled], share: Share) -> Iterator[Example]:
    """A sample in which the sound and the flawed claims weigh about the same."""
    sides = ([one for one in claims if one.is_sound == side] for side in (True, False))
    scarce, common = sorted((random.Random(0).sample(side, min(len(side), share.most)) for side in sides), key=len)
    scarce = (scarce * share.times)[: len(common)]
    for side, other in ((scarce, common), (common, scarce)):
        in_order = sorted(side, key=_identity)  # Sources that repeat are read once.
        yield from _examples(name, in_order, even_weight(side, other))


def _examples(name: str, claims: Iterable[Labelled], weight: float = 1.0) -> Iterator[Example]:
    for labelled in claims:
        faults = [] if labelled.is_sound else labelled.faults
        yield as_example(name, labelled.part, evidence_for(labelled), labelled.labels, faults, weight)
