"""Run the verifier in PyTorch, on a GPU. ONNX Runtime has its 8-bit products only for the CPU."""

from typing import Any

import torch

from cok_agent.errors import ModelError
from cok_agent.models import MAX_TOKENS
from cok_agent.models.cache import loading
from cok_agent.models.encoder import Encoder, Matrix, TextTokenizer
from cok_agent.models.export import load_network
from cok_agent.models.stages import Stage


class TorchEncoder(Encoder):
    batch_tokens, most_padding = 16_384, 4.0  # A GPU takes as long over one text as over many.

    def __init__(self, stage: Stage, device: torch.device) -> None:
        with loading(stage.model):
            self._network, tokenizer = load_network(stage, device)
        self._device, self.config = device, {"pad_id": tokenizer.pad_token_id}
        self.tokenizer = TextTokenizer(tokenizer.backend_tokenizer, MAX_TOKENS)

    @torch.inference_mode()
    def _infer(self, inputs: dict[str, Any]) -> Matrix:
        tensors = {name: torch.from_numpy(array).to(self._device) for name, array in inputs.items()}
        rows: Matrix = self._network(**tensors).cpu().numpy()
        return rows


def find_device(device: str) -> torch.device:
    try:
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError) as error:  # A build without CUDA raises the second.
        cause = str(error).partition("\n")[0].rstrip(".")
        raise ModelError(f"COK_DEVICE is {device!r}, which PyTorch can't use ({cause}).") from error
    return torch.device(device)
