"""One pass of LoRA over the examples. It saves as it goes, and carries on from there after a stop."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from peft import LoraConfig, inject_adapter_in_model
from safetensors.torch import load_file, save_file
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from cok_agent.models import MAX_TOKENS
from cok_agent.models.deberta import VerifierNetwork
from cok_agent.models.export import load_pretrained
from cok_agent.models.stages import Stage
from cok_agent.models.verifier import LABELS
from tools.verifier.batches import Batch, as_batch, group
from tools.verifier.labels import Example

RANK, STRENGTH = 16, 2
RATE, HEAD_RATE, HINT_RATE = 2e-4, 5e-4, 4e-3
WARM_UP, DECAY = 0.02, 0.5  # The shares of the pass over which the rate rises at first, and falls at last.
FINE_LABEL = 0.4  # The weight of the exact label, against the rest of 1 for sound or flawed.
FAULT_WEIGHT = 2.0  # Words at fault are rare.
SAVE_EVERY = 25
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
# Products in 16 bits are over twice as fast where the processor has them, and far slower where it doesn't.
HAS_BFLOAT16 = DEVICE == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def train(stage: Stage, examples: Sequence[Example], checkpoint: Path, start: Stage | None) -> None:
    """Write the stage's adapter. The pass starts from the present adapter of `start`, or else afresh."""
    torch.manual_seed(0)
    model, tokenizer = load_pretrained(stage.model)
    tokenizer.backend_tokenizer.enable_truncation(MAX_TOKENS)
    network = _trainable(model.to(DEVICE), stage).to(DEVICE)
    weights = {name: weight for name, weight in network.named_parameters() if weight.requires_grad}
    if start:
        adapter = load_file(start.adapter)
        network.load_state_dict({name: adapter[_saved(name)] / _strength(name) for name in weights}, strict=False)
    optimiser = torch.optim.AdamW([{"params": [weight]} for weight in weights.values()], weight_decay=0.0)
    done = 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, map_location=DEVICE)
        network.load_state_dict(saved["weights"], strict=False)
        optimiser.load_state_dict(saved["optimiser"])
        done = saved["step"]
    groups, losses = group(examples), []
    for step, taken in enumerate(groups[done:], done + 1):
        pace = min(1, step / len(groups) / WARM_UP, (1 - (step - 1) / len(groups)) / DECAY)
        for options, name in zip(optimiser.param_groups, weights, strict=True):
            options["lr"] = pace * _rate(name)
        loss = _losses(network, as_batch(taken, tokenizer.backend_tokenizer, DEVICE))
        loss.sum().backward()
        torch.nn.utils.clip_grad_norm_(weights.values(), 1.0)
        optimiser.step()
        optimiser.zero_grad()
        losses.append(loss.detach())
        if step % SAVE_EVERY == 0 or step == len(groups):
            unfinished = checkpoint.with_suffix(".partial")
            torch.save({"weights": weights, "optimiser": optimiser.state_dict(), "step": step}, unfinished)
            unfinished.replace(checkpoint)
            labels, words = torch.stack(losses[-SAVE_EVERY:]).mean(0).tolist()
            print(f"Step {step} of {len(groups)}. Losses: labels {labels:.3f}, words {words:.3f}.", flush=True)
    adapter = {_saved(name): (weight.detach() * _strength(name)).half().cpu() for name, weight in weights.items()}
    save_file(adapter, stage.adapter)


def _saved(name: str) -> str:
    """A weight's name as `VerifierNetwork.merge` knows it."""
    return name.removesuffix(".default.weight")


def _strength(name: str) -> int:
    return STRENGTH if "lora_B" in name else 1


def _trainable(model: Any, stage: Stage) -> VerifierNetwork:
    network = VerifierNetwork(model, stage)
    layers = "|".join(map(str, range(stage.first_trained_layer, model.config.num_hidden_layers)))
    targets = rf".*(?:layer\.(?:{layers})\..*(?:_proj|dense)|pooler\.dense)"
    inject_adapter_in_model(LoraConfig(r=RANK, lora_alpha=RANK * STRENGTH, target_modules=targets), network)
    for head in (network.hints, network.no_claim, network.faults, model.classifier):
        head.requires_grad_()
    model.classifier.weight.data /= 2  # It is far too sure on real text, and the first steps would go on that.
    torch.nn.init.zeros_(network.no_claim.weight)
    torch.nn.init.constant_(network.no_claim.bias, -3.0)
    torch.nn.init.constant_(network.faults[-1].bias, -1.5)
    return network.eval()  # One pass is too short to overfit, and dropout would only slow it.


def _rate(name: str) -> float:
    if "lora_" in name:
        return RATE
    return HINT_RATE if "hints" in name else HEAD_RATE


def _losses(network: VerifierNetwork, batch: Batch) -> Tensor:
    """Of the labels, and of the words at fault."""
    with torch.autocast(DEVICE, torch.bfloat16, enabled=HAS_BFLOAT16):
        rows = network(batch.ids, batch.mask, batch.hints).float()
    chances, faults = rows[:, : len(LABELS)].log_softmax(1), rows[:, len(LABELS) :][:, : batch.ids.shape[1]]
    coarse, fine = (-chances.masked_fill(~right, -torch.inf).logsumexp(1) for right in (batch.coarse, batch.fine))
    by_token = binary_cross_entropy_with_logits(
        faults, batch.is_fault.float(), pos_weight=rows.new_tensor(FAULT_WEIGHT), reduction="none"
    )
    fault_loss = (by_token * batch.is_judged).sum(1) / batch.is_judged.sum(1).clamp(1)
    return (torch.stack([torch.lerp(coarse, fine, FINE_LABEL), fault_loss]) * batch.weights).mean(1)
