"""Fetch a chat model or a LoRA adapter, and read its weights one tensor at a time."""

import json
from pathlib import Path

import numpy as np
import torch
from huggingface_hub import snapshot_download
from numpy.typing import NDArray
from safetensors import safe_open

from cok_agent.errors import ModelError
from cok_agent.models import revision_of

Floats = NDArray[np.float32]


def fetch(name: str, *patterns: str) -> Path:
    """The folder with the model's top-level files that match, downloaded if `name` is not a folder."""
    if Path(name).is_dir():
        return Path(name)
    return Path(
        snapshot_download(name, revision=revision_of(name), allow_patterns=list(patterns), ignore_patterns="*/*")
    )


class Checkpoint:
    """A model in the Hugging Face layout. An adapter reads as its base model with the adapter merged in."""

    def __init__(self, name: str) -> None:
        self.name, self._adapter = name, None
        self.folder = fetch(name, "*.json", "*.jinja")
        if (path := self.folder / "adapter_config.json").exists():
            lora = json.loads(path.read_text(encoding="utf-8"))
            extras = ("use_dora", "rank_pattern", "alpha_pattern", "modules_to_save", "trainable_token_indices")
            if lora["peft_type"] != "LORA" or lora.get("bias", "none") != "none" or any(map(lora.get, extras)):
                raise ModelError(f"{name} is not a plain LoRA adapter: merge it into its base model first.")
            self._adapter = fetch(name, "*.safetensors") / "adapter_model.safetensors"
            self._strength = lora["lora_alpha"] / (lora["r"] ** 0.5 if lora.get("use_rslora") else lora["r"])
            self.name = lora["base_model_name_or_path"]
            self.folder = fetch(self.name, "*.json", "*.jinja")
        self._homes: dict[str, Path] = {}

    def download(self) -> None:
        """Get the weights, which is the slow part and so comes after the caller has seen the configuration."""
        files = sorted(fetch(self.name, "model*.safetensors").glob("model*.safetensors"))
        if not files:
            raise ModelError(f"{self.name} has no weights in the safetensors format: name another model.")
        for file in [*files, *filter(None, [self._adapter])]:
            with safe_open(file, "pt") as tensors:
                self._homes.update(dict.fromkeys(tensors.keys(), file))

    def __contains__(self, key: str) -> bool:
        return key in self._homes

    def __getitem__(self, key: str) -> Floats:
        # Opened anew each time, so that the pages read so far don't stay mapped.
        with safe_open(self._homes[key], "pt") as tensors:
            weight: Floats = tensors.get_tensor(key).to(torch.float32, copy=True).numpy()
        lora = f"base_model.model.{key.removesuffix('.weight')}.lora_"
        if f"{lora}A.weight" in self:
            weight += self._strength * self[f"{lora}B.weight"] @ self[f"{lora}A.weight"]
        return weight
