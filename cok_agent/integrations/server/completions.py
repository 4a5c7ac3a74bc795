"""The shapes of OpenAI's chat completions."""

import time
import uuid
from typing import Any

from cok_agent.errors import InputError
from cok_agent.integrations.server.attending import event
from cok_agent.integrations.server.conversation import Conversation, read_conversation
from cok_agent.integrations.server.guard import error_body
from cok_agent.integrations.server.replying import MODEL, ServedReply, require_text

_FINISH_REASONS = {"complete": "stop", "cut_off": "length", "declined": "content_filter"}


class CompletionExchange:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": MODEL}
        self._role = {"role": "assistant"}  # Only the first chunk has it: some clients join whatever is repeated.

    def conversation(self) -> Conversation:
        if self.fields.get("n") not in (None, 1):
            raise InputError('This server writes one answer: leave out "n".')
        require_text("response_format", self.fields.get("response_format"), self.fields.get("tool_choice"))
        return read_conversation(self.fields.get("messages"))

    def whole(self, reply: ServedReply) -> dict[str, Any]:
        message = {"role": "assistant", "content": reply.text}
        choice = {"index": 0, "message": message, "finish_reason": _FINISH_REASONS[reply.ending]}
        body = {"object": "chat.completion", "choices": [choice], "usage": _usage(reply), "report": reply.report}
        return {**self._head, **body}

    def delta(self, text: str) -> str:
        delta, self._role = {**self._role, "content": text}, {}
        return self._chunk(choices=[{"index": 0, "delta": delta, "finish_reason": None}])

    def ending(self, reply: ServedReply) -> str:
        choice = {"index": 0, "delta": {}, "finish_reason": _FINISH_REASONS[reply.ending]}
        events = self._chunk(choices=[choice], report=reply.report)
        if isinstance(options := self.fields.get("stream_options"), dict) and options.get("include_usage"):
            events += self._chunk(choices=[], usage=_usage(reply))
        return events + "data: [DONE]\n\n"

    def failure(self, status: int, message: str) -> str:
        return event(error_body(status, message))

    def _chunk(self, **fields: Any) -> str:
        return event({**self._head, "object": "chat.completion.chunk", **fields})


def _usage(reply: ServedReply) -> dict[str, int]:
    read, written = reply.input_tokens, reply.output_tokens
    return {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
