"""A DeBERTa-v3 classifier's forward pass, arranged for export: nearly the same numbers from far less work.

The stock pass scores every token against all 512 relative positions, where 74 bands of them do as well. It also
finishes every token in the last layer, though only the first is read.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding

from cok_agent.models import MAX_TOKENS
from cok_agent.models.hints import Hint
from cok_agent.models.stages import Stage

_SEPARATOR = 2  # The id of the token that ends the evidence.
_BANDS = 48  # Of distances, in each direction. Each is about an eighth wider than the one before.


def is_deberta_v3(config: Any) -> bool:
    return bool(
        config.model_type == "deberta-v2"
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
        and not config.type_vocab_size
    )


class _HalfEmbedding(torch.nn.Module):
    """A table of word vectors in 16 bits. In 32 it would be most of a converted model's size."""

    def __init__(self, table: torch.nn.Embedding) -> None:
        super().__init__()
        self.table = table.half()

    def forward(self, input_ids: Tensor) -> Any:
        return self.table(input_ids).float()


class Deberta(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model.eval()
        model.deberta.embeddings.word_embeddings = _HalfEmbedding(model.deberta.embeddings.word_embeddings)
        self.heads = model.config.num_attention_heads
        self.scale = (3 * model.config.hidden_size // self.heads) ** -0.5
        encoder = model.deberta.encoder
        with torch.no_grad():
            table, self.bands = _coarse_positions(encoder)
            projections = [(layer.attention.self.key_proj, layer.attention.self.query_proj) for layer in encoder.layer]
            self.positions = [
                [self._split(project(table[None])).transpose(2, 3) * self.scale for project in pair]
                for pair in projections
            ]

    def _split(self, states: Tensor) -> Tensor:
        width = self.model.config.hidden_size // self.heads
        return states.reshape(states.shape[0], -1, self.heads, width).transpose(1, 2)

    def run_layers(self, states: Tensor, attention_mask: Tensor, which: slice, wanted: Tensor | None = None) -> Tensor:
        """Pass all tokens through these layers, or only the `wanted` ones, which read the others as they came in."""
        batch, length = attention_mask.shape
        bands = self.bands[:length, :length].to(states.device).expand(batch, -1, -1)
        passing = states
        if wanted is not None:
            order = torch.arange(length, device=states.device) + MAX_TOKENS * ~wanted
            places = order.argsort(1)[:, : wanted.sum(1).max()]
            passing, bands = _rows(states, places), _rows(bands, places)
        count = self.positions[0][0].shape[-1]
        by_query = bands + count * _numbered(passing)[:, :, None]
        by_key = bands + count * _numbered(states)[:, None, :]
        padding = (attention_mask[:, None, :, None] - 1) * 1e9
        for layer, positions in zip(self.model.deberta.encoder.layer[which], self.positions[which], strict=True):
            position_keys, position_queries = positions
            attention = layer.attention.self
            keys, values = self._split(attention.key_proj(states)), self._split(attention.value_proj(states))
            queries = self._split(attention.query_proj(passing))
            bias = _look_up(queries @ position_keys, by_query) + _look_up(keys @ position_queries + padding, by_key)
            attended = _attend(queries, keys, values, bias.permute(0, 3, 1, 2), self.scale)
            passing = layer.attention.output(attended.transpose(1, 2).flatten(2), passing)
            passing = layer.output(layer.intermediate(passing), passing)
            states = passing if wanted is None else _put_back(passing, states, wanted)
        return states

    def pool(self, states: Tensor, attention_mask: Tensor) -> Any:
        """The last layer, of which only the first token is read."""
        return self.model.pooler(self.run_layers(states, attention_mask, slice(-1, None), _is_first(attention_mask)))

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Any:
        states = self.model.deberta.embeddings(input_ids=input_ids, mask=attention_mask)
        states = self.run_layers(states, attention_mask, slice(-1))
        return self.model.classifier(self.pool(states, attention_mask)).softmax(-1)


def _coarse_positions(encoder: Any) -> tuple[Tensor, Tensor]:
    """A vector for each band of distances, and the band of each two tokens. Far distances are much alike."""
    table = encoder.get_rel_embedding()
    span = len(table) // 2
    distances = torch.arange(-span, span, device=table.device)
    edges = torch.logspace(0, 1, _BANDS, base=span, device=table.device).round()
    signed = torch.bucketize(distances.abs(), edges, right=True) * distances.sign()
    distinct, bands = torch.unique(signed, return_inverse=True)
    means = torch.stack([table[signed == band].mean(0) for band in distinct])
    offsets = encoder.get_rel_pos(torch.zeros(1, MAX_TOKENS, 1, device=table.device))[0]
    return means, bands[(offsets + span).clamp(0, len(table) - 1)]


def _numbered(states: Tensor) -> Tensor:
    """A number for each token of a batch."""
    count, length = states.shape[:2]
    return torch.arange(count * length, device=states.device).reshape(count, length)


def _look_up(scores: Tensor, places: Tensor) -> Tensor:
    """Of the scores by head, token and band, those at the `places`. Taking all heads at once is three times as fast."""
    return embedding(places, scores.permute(0, 2, 3, 1).flatten(0, 2))


def _attend(queries: Tensor, keys: Tensor, values: Tensor, bias: Tensor, scale: float) -> Tensor:
    return (queries @ keys.transpose(2, 3) * scale + bias).softmax(-1) @ values


def _is_first(attention_mask: Tensor) -> Tensor:
    return attention_mask.cumsum(1) == 1


def _rows(matrices: Tensor, places: Tensor) -> Tensor:
    """Of each matrix of a batch, the rows at its own places."""
    count, height = matrices.shape[:2]
    starts = torch.arange(count, device=places.device)[:, None] * height
    return embedding(places + starts, matrices.flatten(0, 1))


def _put_back(passed: Tensor, states: Tensor, wanted: Tensor) -> Tensor:
    return torch.where(wanted[..., None], _rows(passed, wanted.long().cumsum(1) - 1), states)


class VerifierNetwork(Deberta):
    """The classifier with hints for token types, a fourth label, and a head for the words at fault."""

    def __init__(self, model: Any, stage: Stage) -> None:
        super().__init__(model)
        self.stage, width = stage, model.config.hidden_size
        self.hints = torch.nn.Embedding.from_pretrained(torch.zeros(len(Hint), width), freeze=False)  # type: ignore[no-untyped-call]
        self.no_claim = torch.nn.Linear(width, 1)
        self.faults = torch.nn.Sequential(torch.nn.Linear(width, 128), torch.nn.GELU(), torch.nn.Linear(128, 1))

    def forward(self, input_ids: Tensor, attention_mask: Tensor, token_type_ids: Tensor) -> Any:
        """For each pair, the logits of the labels and then of each token's fault, padded to one width."""
        trained, claim_only = self.stage.first_trained_layer, self.stage.first_claim_layer
        states = self.model.deberta.embeddings(input_ids=input_ids, mask=attention_mask)
        # The hints enter where training starts, so that no gradient has to pass through the layers below.
        states = self.run_layers(states, attention_mask, slice(trained)) + self.hints(token_type_ids)
        states = self.run_layers(states, attention_mask, slice(trained, claim_only))
        is_claim = ((input_ids == _SEPARATOR).long().cumsum(1) * attention_mask > 0) | _is_first(attention_mask)
        states = self.run_layers(states, attention_mask, slice(claim_only, -1), is_claim)
        pooled = self.pool(states, attention_mask)
        faults = torch.nn.functional.pad(self.faults(states)[..., 0], (0, MAX_TOKENS))[:, :MAX_TOKENS]
        return torch.cat([self.model.classifier(pooled), self.no_claim(pooled), faults], 1)

    def merge(self, adapter: dict[str, Tensor]) -> None:
        """Take the adapter's own layers, and add its low-rank changes to the model's."""
        with torch.no_grad():
            for name, tensor in adapter.items():
                layer, _, part = name.partition(".lora_")
                if not part:
                    self.get_parameter(name).copy_(tensor)
                elif part == "A":
                    self.get_parameter(f"{layer}.weight").add_(adapter[f"{layer}.lora_B"].float() @ tensor.float())
