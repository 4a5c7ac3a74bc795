"""Convert a hub model for ONNX Runtime. This runs once for a model, and is the only place that needs PyTorch."""

import json
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from cok_agent.models.quantise import quantise


class _Embedding(torch.nn.Module):
    def __init__(self, model: SentenceTransformer) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor) -> Any:
        features = {"input_ids": input_ids, "attention_mask": attention_mask}
        return torch.nn.functional.normalize(self.model(features)["sentence_embedding"])


class _Classification(torch.nn.Module):
    def __init__(self, model: torch.nn.Module, typed: bool) -> None:
        super().__init__()
        self.model, self.typed = model, typed

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor) -> Any:
        types = {"token_type_ids": token_type_ids} if self.typed else {}
        return self.model(input_ids=input_ids, attention_mask=attention_mask, **types).logits.softmax(-1)


def export_embedder(name: str, folder: Path) -> None:
    """Write a sentence-transformers model, with its pooling, and its table of token vectors."""
    model: Any = SentenceTransformer(name, device="cpu", model_kwargs={"attn_implementation": "eager"}).float()
    np.save(folder / "tokens.npy", model[0].auto_model.get_input_embeddings().weight.detach().numpy())
    _export(_Embedding(model), model.tokenizer, folder, {"max_tokens": model.max_seq_length})


def export_classifier(name: str, folder: Path) -> None:
    """Write a text-pair classifier that returns probabilities."""
    tokenizer: Any = AutoTokenizer.from_pretrained(name)
    model = AutoModelForSequenceClassification.from_pretrained(name, attn_implementation="eager").float()
    labels = [model.config.id2label[index].lower() for index in range(model.config.num_labels)]
    typed = getattr(model.config, "type_vocab_size", 0) > 1
    config = {"max_tokens": min(tokenizer.model_max_length, 512), "labels": labels}
    _export(_Classification(model, typed), tokenizer, folder, config)


def _export(module: torch.nn.Module, tokenizer: Any, folder: Path, config: dict[str, Any]) -> None:
    sample = tokenizer(["A first sample, the longer of two.", "A second."], padding=True, return_tensors="pt")
    names = ["input_ids", "attention_mask", "token_type_ids"]
    inputs = (sample["input_ids"], sample["attention_mask"], torch.zeros_like(sample["input_ids"]))
    path = folder / "model.onnx"
    with warnings.catch_warnings(), torch.no_grad():
        warnings.simplefilter("ignore")  # The tracer warns of every Python condition in the model's code.
        torch.onnx.export(
            module.eval(),
            inputs,
            path,
            input_names=names,
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in names},
            opset_version=20,
            dynamo=False,
        )
    onnx.save(quantise(onnx.load(path)), path, save_as_external_data=True, location="weights")
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text(json.dumps({**config, "pad_id": tokenizer.pad_token_id}))
