"""OpenAI, and servers that speak its protocol."""

import os
import re
from typing import Any

import tenacity
from langchain_core.exceptions import ModelTimeoutError
from langchain_core.outputs import ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from cok_agent.errors import InputError
from cok_agent.models.chat import model_errors, redact

ATTEMPTS = 4
LONGEST_PAUSE = 20


def _passing(error: BaseException) -> bool:
    # A server that hung once will most likely hang again, and the user has waited long enough.
    return getattr(error, "is_retryable", False) and not isinstance(error, ModelTimeoutError)


def _pause(state: tenacity.RetryCallState) -> float:
    response = getattr(state.outcome and state.outcome.exception(), "response", None)
    asked = "" if response is None else response.headers.get("retry-after", "")
    return min(int(asked) if asked.isdecimal() else tenacity.wait_random_exponential()(state), LONGEST_PAUSE)


_retried = tenacity.retry(
    retry=tenacity.retry_if_exception(_passing), wait=_pause, stop=tenacity.stop_after_attempt(ATTEMPTS), reraise=True
)


class RemoteChatModel(ChatOpenAI):
    """Failures are cleaned inside the call, before callbacks and traces see them: some servers echo the key."""

    def _generate(self, *args: Any, **options: Any) -> ChatResult:
        with model_errors():
            return _retried(super()._generate)(*args, **options)

    async def _agenerate(self, *args: Any, **options: Any) -> ChatResult:
        with model_errors():
            return await _retried(super()._agenerate)(*args, **options)


def connect(name: str | None, base_url: str | None, timeout: float) -> ChatOpenAI:
    """A client for the model `name`. A server that has just one model needs neither a name nor a key."""
    base_url = base_url or os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE")
    key = os.environ.get("OPENAI_API_KEY", "").strip()
    if base_url and not re.match(r"https?://(\w|\[.+\])", base_url):
        raise InputError(f"{redact(base_url)!r} is not a server's address: write it as http://localhost:8080/v1.")
    if not base_url and not (key and name):
        raise InputError("OpenAI's models need a name, as in openai:gpt-4o-mini, and a key in OPENAI_API_KEY.")
    with model_errors():
        return RemoteChatModel(
            model=name or "default",
            base_url=base_url,
            api_key=SecretStr(key or "none"),
            timeout=timeout,
            max_retries=0,
            disable_streaming=True,  # A draft is never shown, and a reply that comes whole can be tried again.
        )
