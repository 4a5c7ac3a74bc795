"""Turn an encoder's linear layers into ones that export as 8-bit products.

ONNX Runtime's dynamic quantiser gives a whole batch one scale, so a text's result depends on its neighbours and a
single outlier blunts the rest. Here each token has its own scale, and channels that run large are evened out first.
Doing it before the export also means that the float weights are never copied.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from scipy.linalg import hadamard
from torch import Tensor
from torch.nn import Buffer, Linear, Module

_BLOCK = 64
_ZERO = 128  # The byte that stands for it.
_TINY = 1e-12


@torch.no_grad()
def quantise(network: Module, sample: Sequence[Tensor]) -> None:
    """Replace each linear layer that runs on every token. `sample` is a typical input."""
    for name, peaks in _channel_peaks(network, sample).items():
        layer: Any = network.get_submodule(name)
        network.set_submodule(name, _Quantised(layer, peaks))


def _channel_peaks(network: Module, sample: Sequence[Tensor]) -> dict[str, Tensor]:
    peaks = {}

    def record(name: str, layer: Module, inputs: tuple[Tensor]) -> None:
        if inputs[0].dim() == 3:
            peaks[name] = inputs[0].abs().amax((0, 1))

    layers = [(name, layer) for name, layer in network.named_modules() if isinstance(layer, Linear)]
    hooks = [layer.register_forward_pre_hook(partial(record, name)) for name, layer in layers]
    network(*sample)
    for hook in hooks:
        hook.remove()
    return peaks


class _Quantised(Module):
    def __init__(self, layer: Linear, peaks: Tensor) -> None:
        super().__init__()
        self.evening = Buffer(peaks.clamp(peaks.median().clamp(_TINY)) ** -0.5)
        self.bias = Buffer(torch.zeros(layer.out_features) if layer.bias is None else layer.bias.detach().clone())
        # A feed-forward layer's output has spikes in any channel. Rotating blocks of channels spreads them out.
        self.is_rotated = layer.in_features > layer.out_features and layer.in_features % _BLOCK == 0
        signs = torch.randint(2, (_BLOCK, 1), generator=torch.Generator().manual_seed(0)) * 2 - 1
        self.rotation = Buffer(signs * torch.tensor(hadamard(_BLOCK)) / _BLOCK**0.5)
        matrix = self._rotate((layer.weight / self.evening)[None])[0].T
        # AVX2 adds neighbouring products in 16 bits. Two weights whose sum stays within 128 can never overflow there.
        pairs = matrix[:-1:2] + matrix[1::2]
        self.scales = Buffer(torch.cat([matrix, pairs]).abs().amax(0).clamp(_TINY) / 127)
        self.weights = Buffer((matrix / self.scales).round().to(torch.int8).contiguous())

    def _rotate(self, states: Tensor) -> Tensor:
        if not self.is_rotated:
            return states
        return (states.reshape(-1, _BLOCK) @ self.rotation).reshape(states.shape)

    def forward(self, states: Tensor) -> Any:
        rows = self._rotate(states * self.evening).flatten(0, 1)
        steps = rows.abs().amax(1).clamp(_TINY) / 127
        zeros = torch.full_like(steps, _ZERO, dtype=torch.uint8)
        product = _IntegerProduct.apply(rows, steps, zeros, self.weights, self.scales)  # type: ignore[no-untyped-call]
        return (product * steps[:, None]).reshape(*states.shape[:2], len(self.bias)) + self.bias


class _IntegerProduct(torch.autograd.Function):
    """An operator of ONNX Runtime's. The exporter needs only the shape of its result."""

    @staticmethod
    def forward(context: Any, rows: Tensor, steps: Tensor, zeros: Tensor, weights: Tensor, scales: Tensor) -> Tensor:
        return rows.new_zeros(len(rows), weights.shape[1])

    @staticmethod
    def symbolic(graph: Any, rows: Any, steps: Any, zeros: Any, weights: Any, scales: Any) -> Any:
        one, zero = (graph.op("Constant", value_t=value) for value in (torch.tensor(1.0), torch.tensor(_ZERO).byte()))
        in_bytes = graph.op("QuantizeLinear", rows, steps, zeros, axis_i=0)
        product = graph.op("com.microsoft::MatMulIntegerToFloat", in_bytes, weights, one, scales, zero)
        return product.setType(rows.type().with_sizes([None, weights.type().sizes()[1]]))
