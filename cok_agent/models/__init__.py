"""The local models. Importing this package loads none of them."""

from collections.abc import Sequence
from typing import Protocol

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
RERANKER = "cross-encoder/ms-marco-MiniLM-L6-v2"
ENTAILER = "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli"
LARGE_ENTAILER = "MoritzLaurer/DeBERTa-v3-large-mnli-fever-anli-ling-wanli"
MAX_TOKENS = 512
"""The most that an entailment model reads at once."""

# The default models are pinned, so that a push to the hub can't change a verdict.
_REVISIONS = {
    EMBEDDER: "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    RERANKER: "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    ENTAILER: "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    LARGE_ENTAILER: "b3546ea6b0346eb6f8d5d68b13c7dc6d0376b3d7",
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": "31b70e2e869a7173562077fd711b654946d38674",
    "HuggingFaceTB/SmolLM3-3B": "fcdab600285a1a9288ed2b08a38e2499bb9cca79",
}


def revision_of(name: str) -> str | None:
    """The hub commit that a default model is held to. Any other model has none."""
    return _REVISIONS.get(name)


class Entailer(Protocol):
    """Anything that can tell whether one text follows from another."""

    def entail(self, pairs: Sequence[tuple[str, str]]) -> Sequence[tuple[float, float]]:
        """For each (premise, hypothesis), the probabilities of entailment and of contradiction."""
        ...
