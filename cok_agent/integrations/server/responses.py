"""The shapes of OpenAI's Responses API."""

import time
import uuid
from typing import Any

from cok_agent.errors import InputError
from cok_agent.integrations.server.attending import event
from cok_agent.integrations.server.conversation import Conversation, read_conversation
from cok_agent.integrations.server.guard import error_body
from cok_agent.integrations.server.replying import MODEL, ServedReply, require_text

_INCOMPLETE = {"cut_off": {"reason": "max_output_tokens"}, "declined": {"reason": "content_filter"}}


class ResponseExchange:
    def __init__(self, fields: dict[str, Any]) -> None:
        self.fields = fields
        self._id, self._created, self._events = uuid.uuid4().hex, int(time.time()), 0
        self._place = {"item_id": f"msg_{self._id}", "output_index": 0, "content_index": 0}

    def conversation(self) -> Conversation:
        if stored := [key for key in ("previous_response_id", "conversation") if self.fields.get(key)]:
            raise InputError(f'This server keeps nothing: in place of "{stored[0]}", send the messages as "input".')
        text = self.fields.get("text")
        form = text.get("format") if isinstance(text, dict) else None
        require_text("text.format", form, self.fields.get("tool_choice"))
        items, instructions = self.fields.get("input"), self.fields.get("instructions")
        if isinstance(items, str):
            items = [{"role": "user", "content": items}]
        if instructions and isinstance(items, list):
            items = [{"role": "system", "content": instructions}, *items]
        return read_conversation(items, "input")

    def whole(self, reply: ServedReply) -> dict[str, Any]:
        usage = {
            "input_tokens": reply.input_tokens,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": reply.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": reply.input_tokens + reply.output_tokens,
        }
        details = _INCOMPLETE.get(reply.ending)
        status = "incomplete" if details else "completed"
        output = [self._message(status, _part(reply.text))]
        return self._response(status, incomplete_details=details, output=output, usage=usage, report=reply.report)

    def delta(self, text: str) -> str:
        return self._opening() + self._event("response.output_text.delta", **self._place, delta=text, logprobs=[])

    def ending(self, reply: ServedReply) -> str:
        part, response = _part(reply.text), self.whole(reply)
        return (
            self._opening()
            + self._event("response.output_text.done", **self._place, text=reply.text, logprobs=[])
            + self._event("response.content_part.done", **self._place, part=part)
            + self._event("response.output_item.done", output_index=0, item=response["output"][0])
            + self._event(f"response.{response['status']}", response=response)
        )

    def failure(self, status: int, message: str) -> str:
        error = {"code": "server_error" if status >= 500 else "invalid_prompt", "message": message}
        # Some clients read the error's fields from the event itself, and some from its "error".
        raised = self._event("error", **error, param=None, error=error_body(status, message)["error"] | error)
        return raised + self._event("response.failed", response=self._response("failed", error=error))

    def _opening(self) -> str:
        if self._events:
            return ""
        return (
            self._event("response.created", response=self._response("in_progress"))
            + self._event("response.in_progress", response=self._response("in_progress"))
            + self._event("response.output_item.added", output_index=0, item=self._message("in_progress"))
            + self._event("response.content_part.added", **self._place, part=_part(""))
        )

    def _event(self, kind: str, **fields: Any) -> str:
        self._events += 1
        return f"event: {kind}\n" + event({"type": kind, "sequence_number": self._events - 1, **fields})

    def _response(self, status: str, **fields: Any) -> dict[str, Any]:
        return {
            "id": f"resp_{self._id}",
            "object": "response",
            "created_at": self._created,
            "model": MODEL,
            "status": status,
            "error": None,
            "incomplete_details": None,
            "output": [],
            "store": False,
            "tools": [],
            "tool_choice": "none",
            "parallel_tool_calls": False,
            **fields,
        }

    def _message(self, status: str, *parts: dict[str, Any]) -> dict[str, Any]:
        return {"id": f"msg_{self._id}", "type": "message", "role": "assistant", "status": status, "content": parts}


def _part(text: str) -> dict[str, Any]:
    return {"type": "output_text", "text": text, "annotations": []}
