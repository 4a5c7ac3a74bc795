"""The task that `cok kfc train` teaches, and the chat model that a trained adapter becomes.

Adapters have learnt these exact words: changing them needs a new `FORMAT`.
"""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langchain_core.messages.ai import add_usage

from cok_agent.errors import InputError
from cok_agent.models.embedded import EmbeddedChatModel

FORMAT = 1
RECIPE_FILE = "kfc.json"

INSTRUCTION = (
    "Answer from the references in three lines. Known Entities: those that the references cover. Unknown Entities: "
    "those that they lack. Answer: with the reference's number, as in [1], after each known entity and [?] after each "
    "unknown one."
)


def references(chunks: Sequence[str]) -> str:
    return "References:\n" + "".join(f"[{n}] {' '.join(chunk.split())}\n" for n, chunk in enumerate(chunks, 1))


def citing_prompt(chunks: Sequence[str], question: str) -> list[BaseMessage]:
    return [SystemMessage(INSTRUCTION), HumanMessage(f"{references(chunks)}Question: {question}")]


def correcting_prompt(prompt: Sequence[BaseMessage], draft: str) -> list[BaseMessage]:
    """`prompt`, with a badly cited reply to improve on."""
    return [*prompt[:-1], HumanMessage(f"{prompt[-1].text}\nA flawed reply:\n{draft.strip()}\nWrite a better one.")]


class CitingModel(EmbeddedChatModel):
    """A trained adapter. The graph gives it `citing_prompt` in place of exemplars."""

    second_pass: bool = False
    """Whether it has learnt to correct its own reply, as in Self-KFC."""

    @classmethod
    def load(cls, folder: Path) -> "CitingModel":
        try:
            recipe = json.loads((folder / RECIPE_FILE).read_bytes())
            version, method = recipe["format"], recipe["method"]
        except (ValueError, LookupError, TypeError):
            raise InputError(f"{folder / RECIPE_FILE} is damaged: train the adapter again.") from None
        if version != FORMAT:
            raise InputError(f"{folder} is an adapter of format {version}, not {FORMAT}: upgrade cok-agent.")
        if not (folder / "adapter_config.json").exists():
            raise InputError(f"The training of {folder} has not finished: run its cok kfc train command again.")
        return cls(model=str(folder), second_pass=method == "self-kfc")

    @property
    def _llm_type(self) -> str:
        return "cok-citing"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {**super()._identifying_params, "second_pass": self.second_pass}

    def _write(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None,
        options: dict[str, Any],
        show: Callable[[str], None] = lambda text: None,
    ) -> AIMessage:
        if not self.second_pass or messages[0].text != INSTRUCTION:
            return super()._write(messages, stop, options, show)
        draft = super()._write(messages, stop, options)
        reply = super()._write(correcting_prompt(messages, draft.text), stop, options, show)
        reply.usage_metadata = add_usage(draft.usage_metadata, reply.usage_metadata)
        return reply
