"""Why a model's reply ended, in each provider's words."""

import logging
from typing import Literal

from langchain_core.messages import BaseMessage

Ending = Literal["complete", "cut_off", "declined"]

ENDING_KEYS = (
    "normalized_finish_reason",
    "finish_reason",
    "stop_reason",
    "done_reason",
    "stopReason",
    "status",
    "incomplete_details",
)
"""Where providers say so, in a message's `response_metadata`."""

WARNINGS: dict[Ending, str] = {
    "cut_off": "The answer was cut off.",
    "declined": "The model declined to answer, or its provider's filter stopped it.",
}

_OUT_OF_TOKENS = {"length", "model_length", "max_tokens", "max_output_tokens", "model_context_window_exceeded"}
_BROKEN_OFF = {"incomplete", "error", "failed", "abort", "cancelled", "malformed_function_call"}
_FILTERED = {
    *("content_filter", "content_filtered", "refusal", "guardrail_intervened"),
    *("safety", "recitation", "blocklist", "prohibited_content", "spii"),
}

_log = logging.getLogger(__name__)


def ending_of(message: BaseMessage) -> Ending:
    """A reply is `declined` if the model refused, or the provider's filter stopped it."""
    given = [message.response_metadata.get(key) for key in ENDING_KEYS]
    reasons = {str(one.get("reason") if isinstance(one, dict) else one).lower() for one in given}
    blocked = (message.response_metadata.get("prompt_feedback") or {}).get("block_reason")
    if reasons & _FILTERED or refusal_in(message) or blocked not in (None, 0, "BLOCK_REASON_UNSPECIFIED"):
        return "declined"
    return "cut_off" if reasons & (_OUT_OF_TOKENS | _BROKEN_OFF) else "complete"


def refusal_in(message: BaseMessage) -> str:
    """The words of a refusal, which OpenAI keeps apart from the text."""
    blocks = [block for block in message.content if isinstance(block, dict)]
    return "".join(str(part.get("refusal") or "") for part in [message.additional_kwargs, *blocks])


def warnings_for(ending: Ending) -> list[str]:
    if ending == "cut_off":
        _log.warning("The model's reply was cut off: allow it more tokens, or see its server's log.")
    return [WARNINGS[ending]] if ending in WARNINGS else []
