"""What the fitted model sees of each claim, and of each of its words."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import get_args

import numpy as np

from cok_agent.models.encoder import Matrix
from cok_agent.verification.alignment import Alignment, Link
from cok_agent.verification.conflicts import Conflict, Kind
from cok_agent.verification.spellings import phrases

Signals = dict[str, float]


def word_signals(alignment: Alignment, link: Link, asked: frozenset[str]) -> Matrix:
    """How a word stands to the sources, followed by its vector if they lack it: some words are idle, some are not."""
    term, chosen = link.term, alignment.chosen
    rarity = alignment.library.lexicon.rarity(term.word.folded)
    novel, displaced = not link.found, link.found and not link.stated
    signals = [
        novel,
        displaced,
        link.stated and not alignment.in_best(link),
        novel * rarity,
        displaced * rarity,
        novel * link.resemblances.max(initial=0),
        (not link.stated) * link.resemblances[chosen].max(initial=0),
        novel * (term.word.stem in asked),
        novel * term.name,
        novel * term.is_figure,
        displaced * term.is_key,
    ]
    return np.concatenate([np.array(signals, np.float32), link.vector * (novel and not term.is_figure)])


def claim_signals(alignment: Alignment, conflicts: Sequence[Conflict], risks: Sequence[float]) -> Signals:
    """`risks` holds, for each link, the chance that its word is unsupported."""
    claim, library, chosen = alignment.claim, alignment.library, alignment.chosen
    links = [link for link in alignment.links if link.own]
    own_risks = [risk for link, risk in zip(alignment.links, risks, strict=True) if link.own]
    total = sum(link.weight for link in links) or 1
    novel = [link for link in links if not link.found]
    runs = (len(list(run)) for missing, run in groupby(links, lambda link: not link.stated) if missing)
    pairs = list(phrases([link.term for link in links]))
    kinds = [conflict.kind for conflict in conflicts]
    excess = sum(risk for link, risk in zip(links, own_risks, strict=True) if not link.stated)
    return {
        "words": math.log1p(len(links)),
        "in_best": sum(link.weight for link in links if alignment.in_best(link)) / total,
        "in_evidence": sum(link.weight for link in links if link.stated) / total,
        "novel_weight": math.log1p(sum(link.weight * (1 - link.resemblances.max(initial=0)) for link in novel)),
        "longest_gap": math.log1p(max(runs, default=0)),
        "known_pairs": (sum(bool(library.having(pair)) for pair in pairs) + 0.5) / (len(pairs) + 1),
        "passages": len(chosen),
        "mean_risk": sum(own_risks) / max(len(own_risks), 1),
        "top_risk": max(own_risks, default=0),
        "total_risk": math.log1p(excess),
        "keys": math.log1p(sum(link.term.is_key for link in links)),
        "heading": claim.form == "heading",
        "from_record": bool(library.flags),
        "list_item": claim.form == "item",
        **{kind: kind in kinds for kind in get_args(Kind)},
    }


def add_surroundings(signals: Sequence[Signals]) -> None:
    """Tell each claim of the others. Inventions come in runs, and each further claim is a further chance to err."""
    risks = [claim["mean_risk"] for claim in signals]
    mean = sum(risks) / max(len(risks), 1)
    for index, claim in enumerate(signals):
        neighbours = risks[max(0, index - 1) : index + 2]
        claim["claims"] = math.log(min(len(signals), 20))
        claim["answer_risk"] = mean
        claim["neighbour_risk"] = sum(neighbours) / len(neighbours)


def add_entailment(signals: Sequence[Signals], entailed: Sequence[float]) -> None:
    """Add what the entailment model said of each claim, and how much of the whole text it found wanting."""
    wanting = sum(math.expm1(claim["words"]) for claim, chance in zip(signals, entailed, strict=True) if chance < 0.1)
    for claim, chance in zip(signals, entailed, strict=True):
        claim["entailed"] = math.log((chance + 0.005) / (1.005 - chance)) / 5
        claim["unentailed_words"] = math.log1p(wanting / 10)
