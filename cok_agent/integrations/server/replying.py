"""One turn for an OpenAI client, whichever of the two protocols it speaks."""

import asyncio
from typing import Any, NamedTuple, Protocol

from langchain_core.callbacks import UsageMetadataCallbackHandler

from cok_agent.citation.markdown import render_answer, render_markdown
from cok_agent.errors import InputError
from cok_agent.integrations.records import read_record
from cok_agent.integrations.server import webui
from cok_agent.integrations.server.assistant import Assistant
from cok_agent.integrations.server.attending import Send, comment
from cok_agent.integrations.server.conversation import Conversation
from cok_agent.reasoning.endings import WARNINGS, Ending
from cok_agent.report import Report

MODEL = "cok-agent"


class ServedReply(NamedTuple):
    text: str
    report: Report | None = None
    input_tokens: int = 0
    output_tokens: int = 0

    @property
    def ending(self) -> Ending:
        warnings = self.report["warnings"] if self.report else []
        return next((ending for ending, warning in WARNINGS.items() if warning in warnings), "complete")


class Exchange(Protocol):
    """One request and its reply, in a protocol's shapes. All but `whole` write server-sent events."""

    fields: dict[str, Any]

    def conversation(self) -> Conversation: ...

    def whole(self, reply: ServedReply) -> dict[str, Any]: ...

    def delta(self, text: str) -> str: ...

    def ending(self, reply: ServedReply) -> str: ...

    def failure(self, status: int, message: str) -> str: ...


def require_text(key: str, form: object, tool_choice: object) -> None:
    """Refuse a request whose client would fail on prose. `form` is the format that it asks for under `key`."""
    if form and not (isinstance(form, dict) and form.get("type") == "text"):
        raise InputError(f'This server answers in text, not JSON: leave out "{key}", and see the reply\'s "report".')
    match tool_choice:
        case None | "auto" | "none" | {"mode": "auto"} | {"allowed_tools": {"mode": "auto"}}:
            return
    raise InputError('This server answers in text, and calls no tools: leave out "tool_choice".')


async def reply_to(exchange: Exchange, assistant: Assistant, send: Send | None = None) -> ServedReply:
    """With `send`, each sentence goes out once it is checked, and the list of sources last."""
    conversation, counter = await asyncio.to_thread(exchange.conversation), UsageMetadataCallbackHandler()
    number, sent = webui.numbering(conversation.sources), 0

    def show(step: str) -> None:
        if send:
            send(comment(step))

    def extend(text: str) -> None:
        nonlocal sent
        if send and len(text) > sent:
            send(exchange.delta(text[sent:]))
            sent = len(text)

    def write(report: Report) -> None:
        extend(render_answer(report, number))

    if conversation.messages and (chore := webui.do_chore(conversation.messages[-1][1])):
        reply = ServedReply(chore)
    else:
        sources = [*read_record(exchange.fields).sources, *conversation.sources]
        report = await assistant.answer(conversation.messages, sources, show, write if send else None, [counter])
        report = {**report, "warnings": [*report["warnings"], *conversation.warnings]}
        usage = counter.usage_metadata.values()
        read, written = sum(one["input_tokens"] for one in usage), sum(one["output_tokens"] for one in usage)
        reply = ServedReply(render_markdown(report, number), report, read, written)
    if send:
        extend(reply.text)
        send(exchange.ending(reply))
    return reply
