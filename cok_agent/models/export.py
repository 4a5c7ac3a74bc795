"""Convert a hub model for ONNX Runtime. This runs once for a model, and is the only place that needs PyTorch."""

import json
import warnings
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cok_agent.models import MAX_TOKENS, revision_of
from cok_agent.models.deberta import Deberta, VerifierNetwork, is_deberta_v3
from cok_agent.models.quantise import quantise
from cok_agent.models.runtime import save_optimised
from cok_agent.models.stages import Stage

_EAGER: dict[str, Any] = {"attn_implementation": "eager"}
# Varied text, from which the quantiser learns which channels run large.
_SAMPLE = [
    (
        "The harbour at Lysne opened on 4 May 1911 and now handles about 2.3 million tonnes a year, mostly timber.",
        "Lysne's harbour did not open until after the war.",
    ),
    (
        "Preheat the oven to 180°C. If the dough feels dry, add water; you shouldn't need more than two spoons!",
        "Water helps when dough is dry.",
    ),
    ('"We were outplayed," Dr. Amara Osei told reporters (who had waited for hours).', "Why do cells divide?"),
    ("price: $40 | seats: 25 | support: e-mail only", "Patients may report headaches, nausea or poor sleep."),
]


class _Embedding(torch.nn.Module):
    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor) -> Any:
        features = {"input_ids": input_ids, "attention_mask": attention_mask}
        return torch.nn.functional.normalize(self.model(features)["sentence_embedding"])


class _Classification(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model

    def run(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor) -> Any:
        types = {"token_type_ids": token_type_ids} if getattr(self.model.config, "type_vocab_size", 0) > 1 else {}
        return self.model(input_ids=input_ids, attention_mask=attention_mask, **types)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor) -> Any:
        return self.run(input_ids, attention_mask, token_type_ids).logits.softmax(-1)


class _Scoring(_Classification):
    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor) -> Any:
        return self.run(input_ids, attention_mask, token_type_ids).logits


def load_pretrained(name: str) -> tuple[Any, Any]:
    """A classifier in float32, and its tokenizer."""
    revision = revision_of(name)
    model = AutoModelForSequenceClassification.from_pretrained(name, revision=revision, **_EAGER).float()
    return model, AutoTokenizer.from_pretrained(name, revision=revision)


def export_embedder(name: str, folder: Path) -> None:
    """Write a sentence-transformers model, with its pooling."""
    model: Any = SentenceTransformer(name, device="cpu", revision=revision_of(name), model_kwargs=_EAGER).float()
    _export(_Embedding(model), model.tokenizer, folder, {"max_tokens": model.max_seq_length})


def export_classifier(name: str, folder: Path) -> None:
    """Write a text-pair classifier that returns probabilities."""
    model, tokenizer = load_pretrained(name)
    labels = [model.config.id2label[index].lower() for index in range(model.config.num_labels)]
    config = {"max_tokens": min(tokenizer.model_max_length, MAX_TOKENS), "labels": labels}
    _export(Deberta(model) if is_deberta_v3(model.config) else _Classification(model), tokenizer, folder, config)


def load_network(stage: Stage, device: torch.device | str = "cpu") -> tuple[VerifierNetwork, Any]:
    """A classifier with the stage's adapter merged into it, and its tokenizer."""
    model, tokenizer = load_pretrained(stage.model)
    network = VerifierNetwork(model.to(device), stage).to(device)
    network.merge(load_file(stage.adapter, str(device)))
    return network, tokenizer


def export_verifier(stage: Stage, folder: Path) -> None:
    _export(*load_network(stage), folder, {"max_tokens": MAX_TOKENS})


def export_reranker(name: str, folder: Path) -> None:
    """Write a cross-encoder that returns one logit for a query and a passage."""
    model, tokenizer = load_pretrained(name)
    _export(_Scoring(model), tokenizer, folder, {"max_tokens": 320})


EXPORTERS = {"embedder": export_embedder, "classifier": export_classifier, "reranker": export_reranker}


def _export(module: torch.nn.Module, tokenizer: Any, folder: Path, config: dict[str, Any]) -> None:
    sample = tokenizer(*map(list, zip(*_SAMPLE, strict=True)), padding=True, return_tensors="pt")
    names = ["input_ids", "attention_mask", "token_type_ids"]
    inputs = (sample["input_ids"], sample["attention_mask"], torch.zeros_like(sample["input_ids"]))
    path = folder / "traced.onnx"
    quantise(module.eval(), inputs)
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # The tracer warns of every Python condition in the model's code.
        torch.onnx.export(
            module,
            inputs,
            path,
            input_names=names,
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
            opset_version=20,
            custom_opsets={"com.microsoft": 1},
            dynamo=False,
        )
    save_optimised(path, folder / "model.onnx")
    path.unlink()
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps({**config, "pad_id": tokenizer.pad_token_id}))
