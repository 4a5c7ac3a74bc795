"""llama.cpp's server, running the embedded chat model in 8 bits."""

import json
import shutil
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import gguf
import httpx
import numpy as np
from safetensors import safe_open
from transformers import AutoConfig, AutoTokenizer

from cok_agent.models.cache import prepared
from cok_agent.models.checkpoint import fetch
from cok_agent.models.embedded import CHAT_MODEL
from cok_agent.models.runtime import CORES

_EIGHT_BITS = gguf.GGMLQuantizationType.Q8_0


def model_file() -> Path:
    return prepared(CHAT_MODEL, "gguf", lambda folder: _convert(folder / "model.gguf")) / "model.gguf"


@contextmanager
def llama_server() -> Iterator[httpx.Client]:
    """A client of a server that has loaded the model."""
    if not (program := shutil.which("llama-server")):
        raise SystemExit("This row needs llama-server on the PATH. conda-forge's llama.cpp package has it.")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --threads {CORES} --ctx-size 4096 --parallel 1 --no-warmup --log-disable"
    with (
        subprocess.Popen([program, "--model", model_file(), *options.split()]) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=None) as client,
    ):
        try:
            while not _is_up(client):
                if process.poll() is not None:
                    raise SystemExit(f"llama-server ended with status {process.returncode}.")
                time.sleep(0.1)
            yield client
        finally:
            process.terminate()


def _is_up(client: httpx.Client) -> bool:
    with suppress(httpx.TransportError):
        return client.get("/health").is_success
    return False


def _convert(target: Path) -> None:
    folder = fetch(CHAT_MODEL, "*.json", "*.jinja", "model*.safetensors")
    config = AutoConfig.from_pretrained(folder)
    if config.model_type != "smollm3":
        raise SystemExit(f"Only SmolLM3's layout is converted, and {CHAT_MODEL} is of the type {config.model_type}.")
    writer, head_size = gguf.GGUFWriter(target, "smollm3"), config.hidden_size // config.num_attention_heads
    _describe_network(writer, config, head_size)
    _describe_tokenizer(writer, AutoTokenizer.from_pretrained(folder))
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.SMOLLM3, config.num_hidden_layers)
    for file in folder.glob("model*.safetensors"):
        with safe_open(file, "pt") as tensors:
            for key in tensors.offset_keys():
                name, weight = names.get_name(key, [".weight"]), tensors.get_tensor(key).float().numpy()
                if key.endswith(("q_proj.weight", "k_proj.weight")):
                    weight = weight[_paired_rows(len(weight), head_size)]
                if weight.ndim == 1:
                    writer.add_tensor(name, weight)
                else:
                    writer.add_tensor(name, gguf.quantize(weight, _EIGHT_BITS), raw_dtype=_EIGHT_BITS)
    for step in (writer.write_header_to_file, writer.write_kv_data_to_file, writer.write_tensors_to_file, writer.close):
        step()


def _paired_rows(count: int, head_size: int) -> Any:
    """Transformers rotates row i of a head with row i + half. llama.cpp wants those two side by side."""
    return np.arange(count).reshape(-1, 2, head_size // 2).transpose(0, 2, 1).ravel()


def _describe_network(writer: gguf.GGUFWriter, config: Any, head_size: int) -> None:
    writer.add_block_count(config.num_hidden_layers)
    writer.add_embedding_length(config.hidden_size)
    writer.add_feed_forward_length(config.intermediate_size)
    writer.add_layer_norm_rms_eps(config.rms_norm_eps)
    writer.add_head_count(config.num_attention_heads)
    writer.add_head_count_kv(config.num_key_value_heads)
    writer.add_context_length(config.max_position_embeddings)
    writer.add_rope_dimension_count(head_size)
    writer.add_rope_freq_base(config.rope_parameters["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, tokenizer: Any) -> None:
    numbers = range(len(tokenizer))
    # An added token must stay whole: the model reasons at length if it sees "</think>" in pieces.
    added = tokenizer.added_tokens_decoder
    kinds = {number: "CONTROL" if token.special else "USER_DEFINED" for number, token in added.items()}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("llama-bpe")
    writer.add_token_list(tokenizer.convert_ids_to_tokens(list(numbers)))
    writer.add_token_types([gguf.TokenType[kinds.get(number, "NORMAL")] for number in numbers])
    writer.add_token_merges(list(map(" ".join, json.loads(tokenizer.backend_tokenizer.to_str())["model"]["merges"])))
    writer.add_eos_token_id(tokenizer.eos_token_id)
    writer.add_add_bos_token(False)
    writer.add_chat_template(tokenizer.chat_template)
