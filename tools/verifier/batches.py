"""Examples as tensors, in batches of like length."""

import random
from collections.abc import Sequence
from typing import NamedTuple

import torch
from tokenizers import Tokenizer
from torch import Tensor

from cok_agent.models.hints import Hint
from cok_agent.models.verifier import LABELS, Tokens
from tools.verifier.labels import FLAWED, SOUND, Example, draw

SIZE = 8
WITHOUT_HINTS = 0.1  # So that the verifier can't lean on them alone, and works as a plain entailer too.
_POOL = 48 * SIZE  # Examples that are sorted by length together, so that little time goes on padding.


class Batch(NamedTuple):
    ids: Tensor
    mask: Tensor
    hints: Tensor
    coarse: Tensor
    """For each label, whether it is on the right side: sound or flawed."""
    fine: Tensor
    """For each label, whether it may be the very one."""
    is_fault: Tensor
    is_judged: Tensor
    """For each token, whether we know if it is at fault."""
    weights: Tensor


def group(examples: Sequence[Example]) -> list[list[Example]]:
    """In a fixed random order, so that a run can carry on after the batches that it has seen."""
    chance = random.Random(0)
    shuffled, groups = chance.sample(examples, len(examples)), []
    for start in range(0, len(shuffled), _POOL):
        pool = sorted(shuffled[start : start + _POOL], key=lambda one: len(one.pair.premise + one.pair.hypothesis))
        alike = [pool[first : first + SIZE] for first in range(0, len(pool), SIZE)]
        groups += chance.sample(alike, len(alike))
    return groups


def as_batch(examples: Sequence[Example], tokenizer: Tokenizer, device: str) -> Batch:
    read = [Tokens.of(one.pair, tokenizer.encode(one.pair.premise, one.pair.hypothesis)) for one in examples]
    ids, mask, hints, is_fault, is_judged = torch.zeros(5, len(examples), max(map(len, read)), dtype=torch.long)
    for row, (example, tokens) in enumerate(zip(examples, read, strict=True)):
        types = tokens.type_ids
        if draw(example.pair.hypothesis) < WITHOUT_HINTS:
            types = [Hint.NONE if hint == Hint.SHARED else min(hint, Hint.CLAIM) for hint in types]
        ids[row, : len(tokens)], hints[row, : len(tokens)] = torch.tensor(tokens.ids), torch.tensor(types)
        mask[row, : len(tokens)] = 1
        for at, (start, end) in tokens.places.items() if example.faults is not None else ():
            is_judged[row, at] = types[at] != Hint.CONTEXT
            is_fault[row, at] = any(first < end and start < last for first, last in example.faults or ())
    coarse = _among([SOUND if one.is_sound else FLAWED for one in examples])
    fine, weights = _among([one.labels for one in examples]), torch.tensor([one.weight for one in examples])
    return Batch(*(column.to(device) for column in (ids, mask, hints, coarse, fine, is_fault, is_judged, weights)))


def _among(choices: list[tuple[str, ...]]) -> Tensor:
    return torch.tensor([[label in chosen for label in LABELS] for chosen in choices])
