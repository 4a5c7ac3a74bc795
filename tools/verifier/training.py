"""One pass of LoRA over the examples. It saves as it goes, and carries on from there after a stop."""

import random
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits
from torch.nn.utils.rnn import pad_sequence

from cok_agent.models import ENTAILER
from cok_agent.models.deberta import FIRST_TRAINED_LAYER, VerifierNetwork
from cok_agent.models.export import load_pretrained
from cok_agent.models.verifier import LABELS, MAX_TOKENS, Hint, Tokens
from tools.verifier.cases import FLAWED, SOUND, draw
from tools.verifier.examples import Example

RANK, STRENGTH = 16, 2
BATCH = 8
RATE, HEAD_RATE, HINT_RATE = 3e-4, 1e-3, 4e-3
WARM_UP, DECAY = 0.02, 0.5  # The shares of the pass over which the rate rises at first, and falls at last.
WITHOUT_HINTS = 0.1  # So that the verifier can't lean on them alone, and works as a plain entailer too.
FINE_LABEL = 0.4  # The weight of the exact label, against 1 for sound or flawed.
FAULT_WEIGHT = 2.0  # Words at fault are rare.
SAVE_EVERY = 25
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def train(examples: list[Example], checkpoint: Path, adapter: Path) -> None:
    torch.manual_seed(0)
    model, tokenizer = load_pretrained(ENTAILER)
    network = _trainable(model).to(DEVICE)
    weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    rates = {name: RATE if "lora_" in name else HINT_RATE if "hints" in name else HEAD_RATE for name in weights}
    optimiser = torch.optim.AdamW([{"params": [weight]} for weight in weights.values()], weight_decay=0.0)
    seen: set[float] = set()
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        network.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        seen = set(saved["seen"])
    batches = list(_batches([example for example in examples if example.key not in seen], tokenizer))
    total, losses, began = len(seen) + sum(map(len, batches)), [], time.monotonic()
    for step, batch in enumerate(batches, 1):
        done = len(seen) / total
        for group, rate in zip(optimiser.param_groups, rates.values(), strict=True):
            group["lr"] = rate * min(1, (done + BATCH / total) / WARM_UP, (1 - done) / DECAY)
        label_loss, fault_loss = _losses(network, batch)
        (label_loss + fault_loss).backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        seen.update(example.key for example, _ in batch)
        losses.append([label_loss.item(), fault_loss.item()])
        if step % SAVE_EVERY == 0 or step == len(batches):
            unfinished = checkpoint.with_suffix(".partial")
            torch.save({"weights": weights, "optimiser": optimiser.state_dict(), "seen": list(seen)}, unfinished)
            unfinished.replace(checkpoint)
            save_file(_adapter(weights), adapter)
            means = [round(mean, 3) for mean in torch.tensor(losses[-SAVE_EVERY:]).mean(0).tolist()]
            print(f"{len(seen)} of {total}, losses {means}, {(time.monotonic() - began) / 60:.1f} min", flush=True)


def _trainable(model: Any) -> VerifierNetwork:
    network = VerifierNetwork(model)
    layers = "|".join(map(str, range(FIRST_TRAINED_LAYER, model.config.num_hidden_layers)))
    targets = rf".*(?:layer\.(?:{layers})\..*(?:_proj|dense)|pooler\.dense)"
    inject_adapter_in_model(LoraConfig(r=RANK, lora_alpha=RANK * STRENGTH, target_modules=targets), network)
    for head in (network.hints, network.no_claim, network.faults):
        head.requires_grad_()
    torch.nn.init.zeros_(network.no_claim.weight)
    torch.nn.init.constant_(network.no_claim.bias, -3.0)
    torch.nn.init.constant_(network.faults[-1].bias, -1.5)
    return network.eval()  # One pass is too short to overfit, and dropout would only slow it.


def _adapter(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """The weights as `VerifierNetwork.merge` takes them."""
    return {
        name.removesuffix(".default.weight"): (weight.detach() * (STRENGTH if "lora_B" in name else 1)).half().cpu()
        for name, weight in weights.items()
    }


def _batches(examples: list[Example], tokenizer: Any) -> Iterator[list[tuple[Example, Tokens]]]:
    """In a fixed random order, with like lengths together so that little time goes on padding."""
    tokenizer.backend_tokenizer.enable_truncation(MAX_TOKENS)
    distinct = {example.key: example for example in examples}
    for start in range(0, len(distinct), 64 * BATCH):
        pool = [
            (distinct[key], _tokens(distinct[key], tokenizer)) for key in sorted(distinct)[start : start + 64 * BATCH]
        ]
        pool.sort(key=lambda read: len(read[1]))
        batches = [pool[first : first + BATCH] for first in range(0, len(pool), BATCH)]
        yield from random.Random(start).sample(batches, len(batches))


def _tokens(example: Example, tokenizer: Any) -> Tokens:
    pair = example.pair
    tokens = Tokens.of(pair, tokenizer.backend_tokenizer.encode(pair.premise, pair.hypothesis))
    if draw(example.key) < WITHOUT_HINTS:
        tokens.type_ids = [Hint.NONE if hint == Hint.SHARED else min(hint, Hint.CLAIM) for hint in tokens.type_ids]
    return tokens


def _losses(network: VerifierNetwork, batch: list[tuple[Example, Tokens]]) -> tuple[Tensor, Tensor]:
    """Of the labels, and of the words at fault."""
    columns = zip(
        *((tokens.ids, [1] * len(tokens), list(map(int, tokens.type_ids))) for _, tokens in batch), strict=True
    )
    rows = network(*(pad_sequence(list(map(torch.tensor, column)), batch_first=True).to(DEVICE) for column in columns))
    label_loss = fault_loss = rows.new_zeros(())
    for (example, tokens), row in zip(batch, rows, strict=True):
        chances = row[: len(LABELS)].log_softmax(0)
        side = SOUND if example.labels[0] in SOUND else FLAWED
        coarse, fine = (
            -chances[[LABELS.index(one) for one in labels]].logsumexp(0) for labels in (side, example.labels)
        )
        label_loss = label_loss + example.weight * (coarse + FINE_LABEL * (fine - coarse))
        judged = {at: place for at, place in tokens.places.items() if tokens.type_ids[at] != Hint.CONTEXT}
        if example.faults is not None and judged:
            wanted = [any(a < end and start < b for a, b in example.faults) for start, end in judged.values()]
            fault_loss = fault_loss + example.weight * binary_cross_entropy_with_logits(
                row[[len(LABELS) + at for at in judged]],
                row.new_tensor(wanted),
                pos_weight=row.new_tensor(FAULT_WEIGHT),
            )
    return label_loss / BATCH, fault_loss / BATCH
