"""The shapes of OpenAI's chat completions."""

import json
import time
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from langchain_core.messages import UsageMetadata

from cok_agent.citation.markdown import render_markdown, without_notes
from cok_agent.errors import InputError
from cok_agent.report import Report

MODEL = "cok-agent"

_ROLES = {"system": "system", "developer": "system", "user": "user", "assistant": "assistant"}


def read_messages(fields: dict[str, Any]) -> list[tuple[str, str]]:
    """The request's roles and texts. Tool results, which a client could make up, are not passed on."""
    messages = fields.get("messages")
    if not (isinstance(messages, list) and all(isinstance(message, dict) for message in messages)):
        raise InputError('"messages" must be a list such as [{"role": "user", "content": "..."}].')
    if fields.get("n") not in (None, 1):
        raise InputError('This server writes one answer: leave out "n".')
    return [
        (role, without_notes(text) if role == "assistant" else text)
        for message in messages
        if (role := _ROLES.get(str(message.get("role")))) and (text := _text(message.get("content"))) is not None
    ]


def completion(report: Report, usage: Mapping[str, UsageMetadata]) -> dict[str, Any]:
    message = {"role": "assistant", "content": render_markdown(report)}
    choice = {"index": 0, "message": message, "finish_reason": "stop"}
    return {**_head("chat.completion"), "choices": [choice], "usage": _usage(usage), "report": report}


def completion_events(report: Report, usage: Mapping[str, UsageMetadata], fields: dict[str, Any]) -> Iterator[str]:
    """The answer as server-sent events. It comes in one piece, since no word is shown before it is checked."""
    head, delta = _head("chat.completion.chunk"), {"role": "assistant", "content": render_markdown(report)}
    yield event({**head, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]})
    yield event({**head, "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}], "report": report})
    if isinstance(options := fields.get("stream_options"), dict) and options.get("include_usage"):
        yield event({**head, "choices": [], "usage": _usage(usage)})
    yield "data: [DONE]\n\n"


def event(data: Mapping[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"


def _text(content: object) -> str | None:
    if content is None or isinstance(content, str):
        return content
    if isinstance(content, list) and all(
        isinstance(part, dict) and isinstance(part.get("text"), str) for part in content
    ):
        return "\n".join(part["text"] for part in content)
    raise InputError("Only text can be checked: send each message's content as a string or as text parts.")


def _head(kind: str) -> dict[str, Any]:
    return {"id": f"chatcmpl-{uuid.uuid4().hex}", "object": kind, "created": int(time.time()), "model": MODEL}


def _usage(by_model: Mapping[str, UsageMetadata]) -> dict[str, int]:
    read = sum(usage["input_tokens"] for usage in by_model.values())
    written = sum(usage["output_tokens"] for usage in by_model.values())
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
