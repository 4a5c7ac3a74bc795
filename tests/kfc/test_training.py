import json
from dataclasses import replace

import pytest
import torch

from cok_agent.cli import main
from cok_agent.errors import InputError
from cok_agent.kfc.instances import Instance, save_dataset
from cok_agent.models.chat import resolve_model
from cok_agent.models.embedded import EmbeddedChatModel
from tests.chat.models import save_tiny_model

pytest.importorskip("trl")
from cok_agent.kfc import training

INSTANCES = [
    Instance(name, name, "towers", [f"{name} built it."], "Who?", True, [name], [], f"{name} [1].", "It was me [2].")
    for name in ("Ada", "Bo", "Cy", "Di")
]


@pytest.fixture(scope="module")
def recipe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    save_tiny_model(folder)
    return training.Recipe(str(folder), batch_size=2, learning_rate=5e-3)


@pytest.fixture(autouse=True)
def quick(monkeypatch, tmp_path):
    monkeypatch.setattr(training, "DRAFT_TOKENS", 8)
    monkeypatch.setenv("COK_CACHE", str(tmp_path / "cache"))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # On matrices this small, threads only wait for each other.
    yield
    torch.set_num_threads(threads)


@pytest.mark.parametrize("method", ["sft", "dpo", "orpo", "simpo", "self-kfc"])
def test_the_loss_falls(method, recipe, tmp_path):
    instances = [*INSTANCES[:3], replace(INSTANCES[3], rejected=None)]
    losses = training.train(instances, replace(recipe, method=method), tmp_path / "adapter")
    assert len(losses) == 6
    assert sum(losses[-2:]) < 0.95 * sum(losses[:2])
    assert (tmp_path / "adapter" / "adapter_model.safetensors").exists()


@pytest.fixture
def trained_on(monkeypatch):
    """For each sequence that the supervised trainer sees, all its text and the text that bears loss."""
    seen, compute_loss = [], training.SFTTrainer.compute_loss

    def spy(trainer, model, inputs, *arguments, **options):
        tokens, labels = inputs["input_ids"][0], inputs["labels"][0]
        seen.append(tuple(map(trainer.processing_class.decode, (tokens, labels[labels >= 0]))))
        return compute_loss(trainer, model, inputs, *arguments, **options)

    monkeypatch.setattr(training.SFTTrainer, "compute_loss", spy)
    return seen


def test_self_kfc_shows_the_models_latest_reply_and_learns_only_the_gold_one(recipe, tmp_path, trained_on):
    training.train(INSTANCES[:1], replace(recipe, learning_rate=0.05), tmp_path / "adapter")
    drafts = [json.loads(path.read_bytes())["reply"] for path in sorted(tmp_path.glob("adapter/*/*/drafts.jsonl"))]
    assert len(drafts) == 3
    assert drafts[0] != drafts[2]
    for draft, (text, target) in zip(drafts, trained_on, strict=True):
        assert f"A flawed reply:\n{draft.strip()}\n" in text
        assert target == f"{INSTANCES[0].reply}<|end|>"


@pytest.mark.parametrize("method", ["sft", "self-kfc"])
def test_an_interrupted_run_goes_on_to_the_same_result(method, recipe, tmp_path, trained_on, monkeypatch):
    recipe = replace(recipe, method=method)
    whole = training.train(INSTANCES, recipe, tmp_path / "whole")
    trained_on.clear()
    spy = training.SFTTrainer.compute_loss

    def interrupted(*arguments, **options):
        if len(trained_on) == 6:
            raise KeyboardInterrupt
        return spy(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training.SFTTrainer, "compute_loss", interrupted)
        training.train(INSTANCES, recipe, tmp_path / "resumed")
    with pytest.raises(InputError, match="has not finished"):
        resolve_model(str(tmp_path / "resumed"))
    assert training.train(INSTANCES, recipe, tmp_path / "resumed") == pytest.approx(whole, rel=1e-3)
    assert len(trained_on) == 12
    with pytest.raises(InputError, match="other settings or data"):
        training.train(INSTANCES[:2], recipe, tmp_path / "resumed")


def test_a_reply_is_never_cut_off_to_fit(recipe, tmp_path):
    with pytest.raises(InputError, match="--max-length"):
        training.train(INSTANCES, replace(recipe, max_length=50), tmp_path / "adapter")


def test_the_command_trains_on_a_share_of_a_domain_and_the_adapter_corrects_itself(recipe, tmp_path, monkeypatch):
    save_dataset(tmp_path, {"train": [*INSTANCES, *(replace(one, domain="law") for one in INSTANCES)]}, {})
    options = ["--model", recipe.model, "--turns", "1", "--domain", "law", "--fraction", "0.5"]
    assert main(["kfc", "train", str(tmp_path), "--out", str(tmp_path / "adapter"), *options]) == 0
    assert json.loads((tmp_path / "adapter" / "kfc.json").read_text())["instances"] == 2

    calls, generate = [], EmbeddedChatModel._write

    def spy(model, messages, *arguments, **options):
        calls.append((messages, generate(model, messages, *arguments, **options)))
        return calls[-1][1]

    monkeypatch.setattr(EmbeddedChatModel, "_write", spy)
    reply = resolve_model(str(tmp_path / "adapter")).invoke(INSTANCES[0].prompt, max_tokens=5)
    (_, first), (second_prompt, second) = calls
    assert f"A flawed reply:\n{first.text.strip()}" in second_prompt[-1].text
    assert reply.text == second.text
