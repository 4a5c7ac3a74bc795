"""Time the embedded chat model against the same model on transformers in float32, side by side.

`python -m tools.speed.asking DATA` gives the speed per token, and the speed table gives that of a whole question.
"""

import sys
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from transformers import AutoModelForCausalLM

from cok_agent import KnowledgeBase, create_cok_graph
from cok_agent.evaluation.cases import load_cases, sample
from cok_agent.evaluation.tables import table
from cok_agent.models.embedded import CHAT_MODEL, EmbeddedChatModel, load_chat_model
from tools.speed import Timing, seconds

PROMPT_TOKENS, NEW_TOKENS, QUESTIONS = 256, 24, 3


class Float32Model(EmbeddedChatModel):
    """Gets the very prompts that the embedded model gets."""

    network: Any

    def _generate(self, messages: list[BaseMessage], *_: Any, **__: Any) -> ChatResult:
        template, _decoder = load_chat_model(self.model)
        prompt = torch.tensor([template.encode(messages)])
        tokens = self.network.generate(
            prompt, attention_mask=torch.ones_like(prompt), max_new_tokens=self.max_tokens, do_sample=False
        )
        text = template.tokenizer.decode(tokens[0, prompt.shape[1] :].tolist())
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text))])


@cache
def float32() -> Any:
    return AutoModelForCausalLM.from_pretrained(CHAT_MODEL, dtype=torch.float32)


def row(work: str, float32: float, embedded: float) -> dict[str, Any]:
    return {"work": work, "float32": float32, "embedded": embedded, "ratio": float32 / embedded}


@torch.no_grad()
def kernels(data: Path) -> list[dict[str, Any]]:
    """Raw speed, with no prefix reused and nothing guessed ahead, and how alike the predictions are."""
    template, decoder = load_chat_model(CHAT_MODEL)
    network, prefix = float32(), decoder.rewind([])
    text = " ".join(source for case in load_cases(data / "qa/squad2.jsonl")[:2] for source in case.sources)
    tokens = template.encode([HumanMessage("Tell me some history."), AIMessage(text)])
    prompt, rest = tokens[:PROMPT_TOKENS], tokens[PROMPT_TOKENS:][:NEW_TOKENS]
    expected = network(torch.tensor([prompt])).logits[0].log_softmax(-1)
    found = torch.tensor(prefix.read(prompt, len(prompt))).log_softmax(-1)
    divergence, alike = (expected.exp() * (expected - found)).sum(-1), expected.argmax(-1) == found.argmax(-1)
    print(f"Mean KL divergence {divergence.mean():.3f}; the same next token at {alike.float().mean():.0%} of places.")

    prefix.tokens.clear()
    outputs = []
    theirs = seconds(lambda: outputs.append(network(torch.tensor([prompt]), logits_to_keep=1)))
    ours = seconds(prefix.read, prompt)
    step = partial(network, cache=outputs[0].cache)
    steps = [(seconds(step, torch.tensor([[token]])), seconds(prefix.read, [token])) for token in rest]
    return [
        row("ms per prompt token", 1000 * theirs / len(prompt), 1000 * ours / len(prompt)),
        row("ms per new token", *(1000 * np.median(steps, axis=0))),
    ]


def warm_ask(data: Path, count: int = QUESTIONS) -> Timing:
    """Seconds for a question through the whole graph. The models take turns, so both meet the same load."""
    models = [EmbeddedChatModel(), Float32Model(network=float32())]
    knowledge = [KnowledgeBase(data / "kb/wiki27k.ttl")]
    graphs = [create_cok_graph(model, knowledge=knowledge) for model in models]
    warm_up, *cases = sample(load_cases(data / "qa/wiki27k.jsonl"), count + 1, seed=7)
    graphs[0].invoke({"messages": [("user", warm_up.question)]})
    timings = [[seconds(graph.invoke, {"messages": [("user", case.question)]}) for graph in graphs] for case in cases]
    return Timing(*np.mean(timings, axis=0))


if __name__ == "__main__":
    print(table(kernels(Path(sys.argv[1])), decimals=1))
