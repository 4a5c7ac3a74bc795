"""A chat model that runs in this process, with no key, server or compiler."""

import json
import re
import threading
from collections.abc import Callable, Iterator
from contextvars import copy_context
from datetime import date
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment
from langchain_core.callbacks import CallbackManagerForLLMRun
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk, BaseMessage, HumanMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.outputs import ChatGeneration, ChatGenerationChunk, ChatResult
from pydantic import Field
from tokenizers import Tokenizer

from cok_agent.errors import InputError
from cok_agent.models.cache import once, prepared, reading
from cok_agent.models.cancelling import Cancelled
from cok_agent.models.decoder import Decoder
from cok_agent.models.prefixes import fixed_opening
from cok_agent.plain import plain_text

CHAT_MODEL = "HuggingFaceTB/SmolLM3-3B"
ROLES = {"human": "user", "ai": "assistant"}


class ChatTemplate:
    """Turns messages into a model's tokens."""

    def __init__(self, folder: Path) -> None:
        details = json.loads((folder / "chat.json").read_text(encoding="utf-8"))
        self.context: int = details["context"]
        self.ends = frozenset(details["ends"])
        self.tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self.tokenizer.no_truncation()
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        helpers = {"raise_exception": _refuse, "strftime_now": date.today().strftime, "enable_thinking": False}
        # Transformers' own block marks the assistant's words for training, and changes no text.
        source = re.sub(r"(\{%-?\s*)endgeneration\b", r"\1endwith", details["template"])
        source = re.sub(r"(\{%-?\s*)generation\b", r"\1with", source)
        self._template = jinja.from_string(source, details["special_tokens"] | helpers)
        controls = [token.content for token in self.tokenizer.get_added_tokens_decoder().values() if token.special]
        self._controls = re.compile("|".join(map(re.escape, controls)))

    def encode(self, messages: list[BaseMessage]) -> list[int]:
        """The prompt for the next reply. A last message from the assistant is the start of that reply."""
        turns = [
            {"role": ROLES.get(message.type) or getattr(message, "role", message.type), "content": self._plain(message)}
            for message in messages
        ]
        opening = turns.pop()["content"] if turns and turns[-1]["role"] == "assistant" else ""
        text = self._template.render(messages=turns, add_generation_prompt=True) + opening
        tokens: list[int] = self.tokenizer.encode(text, add_special_tokens=False).ids
        return tokens

    def count_opening(self, opening: list[BaseMessage], prompt: list[int]) -> int:
        """How many of the prompt's tokens come from its `opening` messages, whatever question follows them."""
        if not opening:
            return 0
        alone = self.encode([*opening, HumanMessage("")])
        return next((at for at, (ours, theirs) in enumerate(zip(alone, prompt, strict=False)) if ours != theirs), 0)

    def _plain(self, message: BaseMessage) -> str:
        """The text with control tokens broken up, so that a document can't end the user's turn and start another."""
        text = plain_text(message.text)
        return self._controls.sub(lambda control: f"{control[0][:1]} {control[0][1:]}", text)


def _refuse(reason: str) -> NoReturn:
    raise TemplateError(reason)


def prepare_chat_model(name: str) -> Path:
    """Download and convert the model, unless that has been done."""

    def build(folder: Path) -> None:
        from cok_agent.models.convert import convert

        convert(name, folder)

    return prepared(name, "chat2", build)


@once
def load_chat_model(name: str) -> tuple[ChatTemplate, Decoder]:
    folder = prepare_chat_model(name)
    with reading(folder):
        return ChatTemplate(folder), Decoder(folder)


class EmbeddedChatModel(BaseChatModel):
    """A model from the Hugging Face hub, a folder or a LoRA adapter, loaded on its first call and then shared.

    A call may pass `stop`, `temperature`, `max_tokens` and `seed`.
    """

    model: str = CHAT_MODEL
    temperature: float = Field(default=0, ge=0)
    max_tokens: int = Field(default=256, ge=1)

    @property
    def _llm_type(self) -> str:
        return "cok-embedded"

    @property
    def _identifying_params(self) -> dict[str, Any]:
        return {"model": self.model, "temperature": self.temperature, "max_tokens": self.max_tokens}

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **options: Any,
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._write(messages, stop, options))])

    def _stream(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: CallbackManagerForLLMRun | None = None,
        **options: Any,
    ) -> Iterator[ChatGenerationChunk]:
        """The model writes in a thread of its own, so that a slow reader never holds up other callers."""
        written: SimpleQueue[str | AIMessage | BaseException] = SimpleQueue()
        closed, sent = threading.Event(), 0

        def show(text: str) -> None:
            if closed.is_set():
                raise Cancelled
            written.put(text)

        def write() -> None:
            try:
                written.put(self._write(messages, stop, options, show))
            except BaseException as error:
                written.put(error)

        threading.Thread(target=copy_context().run, args=[write]).start()
        try:
            while isinstance(latest := written.get(), str):
                if len(latest) > sent:
                    yield ChatGenerationChunk(message=AIMessageChunk(content=latest[sent:]))
                    sent = len(latest)
        finally:
            closed.set()
        if isinstance(latest, BaseException):
            raise latest
        ending = latest.model_dump(include={"response_metadata", "usage_metadata"})
        yield ChatGenerationChunk(message=AIMessageChunk(content=latest.text[sent:], **ending))

    def _write(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None,
        options: dict[str, Any],
        show: Callable[[str], None] = lambda text: None,
    ) -> AIMessage:
        """The reply. After each token, `show` gets as much of it as no later token can change."""
        template, decoder = load_chat_model(self.model)
        prompt = template.encode(messages)
        if len(prompt) >= template.context:
            raise InputError(
                f"The prompt has {len(prompt):,} tokens and {self.model} reads {template.context:,}: "
                "shorten the question, use fewer chunks or name a larger model."
            )
        stops = re.compile("|".join(map(re.escape, filter(None, stop or []))) or "(?!)")
        unsettled = max(map(len, stop or [""]))  # These last characters may prove to be the start of a stop.

        def finished(reply: list[int]) -> bool:
            if reply[-1] in template.ends or stops.search(text := template.tokenizer.decode(reply)):
                return True
            text = text.rstrip("\ufffd")  # A character can span tokens.
            show(text[:-unsettled] if unsettled else text)
            return False

        limit = min(max(options.get("max_tokens") or self.max_tokens, 1), template.context - len(prompt))
        temperature = self.temperature if options.get("temperature") is None else options["temperature"]
        fixed = template.count_opening(fixed_opening(messages), prompt)
        reply, reused = decoder.generate(prompt, limit, finished, temperature, options.get("seed"), fixed)
        text = template.tokenizer.decode([token for token in reply if token not in template.ends])
        return AIMessage(
            stops.split(text, maxsplit=1)[0],
            response_metadata={"model_name": self.model, "finish_reason": "stop" if finished(reply) else "length"},
            usage_metadata=UsageMetadata(
                input_tokens=len(prompt),
                output_tokens=len(reply),
                total_tokens=len(prompt) + len(reply),
                input_token_details={"cache_read": reused},
            ),
        )
