"""A DeBERTa-v3 classifier's forward pass, arranged for export: the same numbers from less work.

The stock pass scores every token against all 512 relative positions, and finishes every token in the last layer
though only the first is read.
"""

from typing import Any

import torch


def is_deberta_v3(config: Any) -> bool:
    return bool(
        config.model_type == "deberta-v2"
        and getattr(config, "share_att_key", False)
        and set(config.pos_att_type) == {"c2p", "p2c"}
        and not getattr(config, "conv_kernel_size", 0)
        and not config.type_vocab_size
    )


class Deberta(torch.nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model.eval()
        self.heads = model.config.num_attention_heads
        encoder = model.deberta.encoder
        with torch.no_grad():
            table = encoder.get_rel_embedding()[None]
            offsets = encoder.get_rel_pos(torch.zeros(1, 512, 1))[0]
            self.buckets = (offsets + table.shape[1] // 2).clamp(0, table.shape[1] - 1)
            projections = [(layer.attention.self.key_proj, layer.attention.self.query_proj) for layer in encoder.layer]
            self.positions = [[self._split(project(table))[0].contiguous() for project in pair] for pair in projections]

    def _split(self, states: torch.Tensor) -> torch.Tensor:
        width = self.model.config.hidden_size // self.heads
        return states.reshape(states.shape[0], -1, self.heads, width).transpose(1, 2)

    def forward(self, input_ids: torch.Tensor, attention_mask: torch.Tensor, token_type_ids: torch.Tensor) -> Any:
        states = self.model.deberta.embeddings(input_ids=input_ids, mask=attention_mask)
        batch, length = input_ids.shape
        buckets = self.buckets[:length, :length]
        low, high = buckets.min(), buckets.max() + 1
        by_query = (buckets - low).expand(batch, self.heads, -1, -1)
        by_key = by_query.transpose(2, 3)
        padding = (attention_mask[:, None, None, :] - 1) * 1e9
        layers = self.model.deberta.encoder.layer
        for layer, (position_keys, position_queries) in zip(layers, self.positions, strict=True):
            attention = layer.attention.self
            keys, values = self._split(attention.key_proj(states)), self._split(attention.value_proj(states))
            if layer is layers[-1]:
                states, by_query, by_key = states[:, :1], by_query[:, :, :1], by_key[..., :1]
            queries = self._split(attention.query_proj(states))
            scores = queries @ keys.transpose(2, 3)
            scores += (queries @ position_keys[:, low:high].transpose(1, 2)).gather(3, by_query)
            scores += (keys @ position_queries[:, low:high].transpose(1, 2)).gather(3, by_key).transpose(2, 3)
            weights = (scores * (3 * position_keys.shape[-1]) ** -0.5 + padding).softmax(-1)
            states = layer.attention.output((weights @ values).transpose(1, 2).flatten(2), states)
            states = layer.output(layer.intermediate(states), states)
        return self.model.classifier(self.model.pooler(states)).softmax(-1)
