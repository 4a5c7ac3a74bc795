"""Convert a Llama-style chat model to an ONNX graph whose matrix products run on 8-bit integers.

A few of such a model's activations are a thousand times larger than the rest, so rounding them as they are gives
nonsense. Every input of a product is therefore rotated first, which spreads those few over all channels, and the
weights are rotated to match (the idea of QuaRot, Ashkboos et al. 2024). One tensor is in memory at a time.
"""

import json
import os
from math import gcd
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import onnx
import torch
from numpy.typing import NDArray
from onnx import TensorProto, helper
from rich.console import Console
from rich.progress import track
from scipy.fft import dct
from transformers import AutoConfig, AutoModel, AutoTokenizer

from cok_agent.errors import ModelError
from cok_agent.models.checkpoint import Checkpoint, Floats

FAMILIES = ("llama", "mistral", "qwen2", "qwen3", "smollm3")
MAX_CONTEXT = 32768
BLOCK = 128  # The one rotation that can't be folded into weights is done at run time, in blocks of this many channels.
CONTRIB = "com.microsoft"

_LARGE_CONSTANT = 1024  # Bytes.
_ALIGNMENT = 65536  # Of each large constant in its file, so that it can be memory-mapped.


def rotate(rows: Floats, block: int | None = None) -> Floats:
    """Apply a fixed orthogonal map to each row, or to each block of a row."""
    width = block or rows.shape[-1]
    signs = np.random.RandomState(0).choice(np.array([-1, 1], np.float32), width)
    rotated: Floats = dct(rows.reshape(-1, width) * signs, norm="ortho", overwrite_x=True, workers=-1)
    return rotated.reshape(rows.shape)


def round_rows(matrix: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each row as 8-bit integers, and its scale.

    Without VNNI, x86 multiplies neighbouring weights by inputs of up to 255 and adds the two in 16 bits. So that this
    never clips, each pair's sum is kept in range too.
    """
    sums = np.abs(matrix[:, 0::2] + matrix[:, 1::2]).max(axis=1)
    scales = np.max([sums, matrix.max(axis=1), -matrix.min(axis=1)], axis=0, initial=1e-12) / 127
    steps = matrix / scales[:, None]
    return np.rint(steps, out=steps).astype(np.int8), scales


class Graph:
    """ONNX nodes under construction. Large constants go straight to the weights file."""

    def __init__(self, weights: BinaryIO) -> None:
        self.weights = weights
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def constant(self, value: NDArray[Any]) -> str:
        name = f"constant{len(self.constants)}"
        if value.nbytes < _LARGE_CONSTANT:
            tensor = onnx.numpy_helper.from_array(value, name)
        else:
            kind = helper.np_dtype_to_tensor_dtype(value.dtype)
            tensor = TensorProto(name=name, dims=value.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
            offset = self.weights.seek(-self.weights.tell() % _ALIGNMENT, os.SEEK_CUR)
            self.weights.write(np.ascontiguousarray(value).data)
            for key, entry in {"location": "weights.bin", "offset": offset, "length": value.nbytes}.items():
                tensor.external_data.add(key=key, value=str(entry))
        self.constants.append(tensor)
        return name

    def add(self, op: str, *inputs: str | NDArray[Any], outputs: list[str] | None = None, **attributes: Any) -> str:
        """Append a node and return the name of its first output."""
        outputs = outputs or [f"{op}{len(self.nodes)}"]
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        self.nodes.append(helper.make_node(op, names, outputs, **attributes))
        return outputs[0]

    def reshape(self, x: str, *shape: int) -> str:
        return self.add("Reshape", x, np.array(shape, np.int64))

    def linear(self, x: str, *matrices: Floats) -> list[str]:
        """`x @ matrix.T` for each. Every token has its own scale, so its result doesn't depend on its neighbours."""
        peak = self.add("ReduceMax", self.add("Abs", x), np.array([-1], np.int64))
        peak = self.add("Max", peak, np.array(1e-12, np.float32))
        step, zero = np.array(1 / 127, np.float32), np.array(128, np.uint8)
        levels = self.add("QuantizeLinear", self.add("Div", x, peak), step, zero)
        results = []
        for matrix in matrices:
            rounded, scales = round_rows(matrix)
            product = self.add("MatMulIntegerToFloat", levels, rounded.T, step, scales, zero, domain=CONTRIB)
            results.append(self.add("Mul", product, peak))
        return results


class Transformer:
    """Writes a checkpoint's layers into a graph. The residual stream is rotated throughout."""

    def __init__(self, checkpoint: Checkpoint, config: Any, graph: Graph, context: int) -> None:
        self.checkpoint, self.config, self.graph = checkpoint, config, graph
        self.head_size = getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads
        # In spite of its name, this list has 1 for a layer with rotary positions. SmolLM3 has some without.
        self._is_rotary = getattr(config, "no_rope_layers", None) or [1] * config.num_hidden_layers
        with torch.device("meta"):
            rotary = type(AutoModel.from_config(config).rotary_emb)  # type: ignore[no-untyped-call]
        tables = rotary(config)(torch.zeros(1), torch.arange(context)[None])
        self.rotary = [graph.constant(table[0, :, : self.head_size // 2].numpy()) for table in tables]

    def embed(self, tokens: str) -> str:
        table = rotate(self.checkpoint["model.embed_tokens.weight"]).astype(np.float16)
        return self.graph.add("Cast", self.graph.add("Gather", table, tokens), to=TensorProto.FLOAT)

    def attend(self, x: str, layer: int) -> str:
        graph, weights, at = self.graph, self.checkpoint, f"model.layers.{layer}"
        query, key, value = (self._reading(f"{at}.self_attn.{part}_proj", f"{at}.input_layernorm") for part in "qkv")
        parts = graph.linear(self._normalize(x), query, key, rotate(value.T, self.head_size).T)
        for index, part in enumerate("qkv"):
            if (name := f"{at}.self_attn.{part}_proj.bias") in weights:
                bias = rotate(weights[name], self.head_size) if part == "v" else weights[name]
                parts[index] = graph.add("Add", parts[index], bias)
            if (name := f"{at}.self_attn.{part}_norm.weight") in weights:
                heads = self._normalize(graph.reshape(parts[index], 0, 0, -1, self.head_size), weights[name])
                parts[index] = graph.reshape(heads, 0, 0, -1)
        attended = graph.add(
            "GroupQueryAttention",
            *[*parts, f"past.{2 * layer}", f"past.{2 * layer + 1}", "last", "length", *self.rotary],
            outputs=[f"attended{layer}", f"present.{2 * layer}", f"present.{2 * layer + 1}"],
            domain=CONTRIB,
            num_heads=self.config.num_attention_heads,
            kv_num_heads=self.config.num_key_value_heads,
            do_rotary=self._is_rotary[layer],
        )
        return self._write(x, attended, f"{at}.self_attn.o_proj", self.head_size)

    def feed_forward(self, x: str, layer: int) -> str:
        graph, at = self.graph, f"model.layers.{layer}"
        matrices = (self._reading(f"{at}.mlp.{part}_proj", f"{at}.post_attention_layernorm") for part in ("gate", "up"))
        gate, up = graph.linear(self._normalize(x), *matrices)
        hidden = graph.add("Mul", graph.add("QuickGelu", gate, alpha=1.0, domain=CONTRIB), up)  # At alpha 1 it is SiLU.
        block = gcd(self.config.intermediate_size, BLOCK)
        hidden = graph.add("MatMul", graph.reshape(hidden, -1, block), rotate(np.eye(block, dtype=np.float32)))
        hidden = graph.reshape(hidden, 1, -1, self.config.intermediate_size)
        return self._write(x, hidden, f"{at}.mlp.down_proj", block)

    def predict(self, x: str) -> str:
        head = "lm_head" if "lm_head.weight" in self.checkpoint else "model.embed_tokens"
        return self.graph.linear(self._normalize(x), self._reading(head, "model.norm"))[0]

    def _normalize(self, x: str, gain: Floats | None = None) -> str:
        gain = np.ones(self.config.hidden_size, np.float32) if gain is None else gain
        return self.graph.add("SimplifiedLayerNormalization", x, gain, axis=-1, epsilon=self.config.rms_norm_eps)

    def _reading(self, linear: str, norm: str) -> Floats:
        """A matrix that reads the stream. It takes the norm's gain, as only a bare norm commutes with rotation."""
        matrix = self.checkpoint[f"{linear}.weight"]
        matrix *= self.checkpoint[f"{norm}.weight"]
        return rotate(matrix)

    def _write(self, stream: str, x: str, linear: str, block: int) -> str:
        """Add a layer's output to the stream, where `x` was rotated in blocks."""
        matrix = rotate(rotate(self.checkpoint[f"{linear}.weight"], block).T).T
        return self.graph.add("Add", stream, self.graph.linear(x, matrix)[0])


def convert(name: str, folder: Path) -> None:
    """Fill `folder` with all that `Decoder` and `ChatTemplate` read."""
    checkpoint = Checkpoint(name)
    config = AutoConfig.from_pretrained(checkpoint.folder)
    if not _is_supported(config):
        raise ModelError(
            f"{name} can't be embedded, as it is not an unquantised model of these types: {', '.join(FAMILIES)}. "
            "Run it in a model server and give that server's address."
        )
    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder)
    if not tokenizer.chat_template:
        raise ModelError(f"{name} has no chat template: name an instruction-tuned model.")
    checkpoint.download()

    # Within its window, sliding attention is plain attention.
    context = min(config.max_position_embeddings, getattr(config, "sliding_window", None) or MAX_CONTEXT, MAX_CONTEXT)
    with (folder / "weights.bin").open("wb") as weights:
        graph = Graph(weights)
        transformer = Transformer(checkpoint, config, graph, context)
        x = transformer.embed("tokens")
        for layer in track(range(config.num_hidden_layers), f"Preparing {name}", console=Console(stderr=True)):
            x = transformer.attend(x, layer)
            if layer == config.num_hidden_layers - 1:  # What follows is only needed where logits are wanted.
                x = graph.add("Gather", x, "wanted", axis=1)
            x = transformer.feed_forward(x, layer)
        graph.add("Identity", transformer.predict(x), outputs=["logits"])
    _save(graph, folder, 2 * config.num_hidden_layers, [1, config.num_key_value_heads, "room", transformer.head_size])
    _save_chat(tokenizer, config, checkpoint, context, folder)


def _is_supported(config: Any) -> bool:
    biased = config.model_type != "qwen2" and any(getattr(config, key, False) for key in ("attention_bias", "mlp_bias"))
    return config.model_type in FAMILIES and not biased and not hasattr(config, "quantization_config")


def _save_chat(tokenizer: Any, config: Any, checkpoint: Checkpoint, context: int, folder: Path) -> None:
    """What `ChatTemplate` reads."""
    tokenizer.backend_tokenizer.save(str(folder / "tokenizer.json"))
    ends = [config.eos_token_id, tokenizer.eos_token_id]
    if (path := checkpoint.folder / "generation_config.json").exists():
        ends.append(json.loads(path.read_text(encoding="utf-8")).get("eos_token_id"))
    details = {
        "context": context,
        "ends": np.hstack([end for end in ends if end is not None]).tolist(),
        "template": tokenizer.get_chat_template(),
        "special_tokens": tokenizer.special_tokens_map,
    }
    (folder / "chat.json").write_text(json.dumps(details), encoding="utf-8")


def _save(graph: Graph, folder: Path, caches: int, cache_shape: list[int | str]) -> None:
    declare = helper.make_tensor_value_info
    inputs = [
        declare("tokens", TensorProto.INT64, [1, "tokens"]),
        declare("wanted", TensorProto.INT64, ["wanted"]),
        declare("last", TensorProto.INT32, [1]),
        declare("length", TensorProto.INT32, []),
        *(declare(f"past.{index}", TensorProto.FLOAT, cache_shape) for index in range(caches)),
    ]
    outputs = [declare(name, TensorProto.FLOAT, None) for name in ["logits", *map("present.{}".format, range(caches))]]
    body = helper.make_graph(graph.nodes, "chat", inputs, outputs, graph.constants)
    operators = [helper.make_opsetid("", 21), helper.make_opsetid(CONTRIB, 1)]
    onnx.save(helper.make_model(body, opset_imports=operators, ir_version=10), folder / "model.onnx")
