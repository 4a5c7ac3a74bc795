"""A chat model's failures as one line, with no key in it."""

import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from langchain_core import exceptions

from cok_agent.errors import CokError, ModelError

_FAILURES: dict[type[Exception] | tuple[type[Exception], ...], tuple[str, str]] = {
    exceptions.ModelAuthenticationError: (
        "refused the key",
        "Check the provider's key, such as OPENAI_API_KEY, or COK_MODEL_KEY for a server named by its address.",
    ),
    exceptions.ModelPermissionDeniedError: ("refused access", "Check what the key may use."),
    exceptions.ModelNotFoundError: ("was not found", "Check its name, and the address, which usually ends in /v1."),
    exceptions.ModelRateLimitError: ("is over its rate limit", "Try again later, or with fewer calls at once."),
    (exceptions.ModelTimeoutError, httpx.TimeoutException): (
        "timed out",
        "Try again, or allow more seconds in COK_MODEL_TIMEOUT.",
    ),
    exceptions.ModelConnectionError: ("could not be reached", "Check the address, and that the server is running."),
    exceptions.IncompleteStreamError: ("broke off its reply", "Try again, or see the server's log."),
    exceptions.ModelAPIError: ("failed with a server error", "Try again, or see the server's log."),
    exceptions.ContextOverflowError: ("can't read a prompt this long", "Use fewer chunks or a larger model."),
    Exception: ("failed", "Check the model's name and settings."),
}
_LONGEST_DETAIL = 300  # Characters.
_SHORTEST_SECRET = 6  # Shorter values are switches and placeholders, and would blank out ordinary words.
_OUT_OF_QUOTA = ("has used up its quota", "Check the account's plan and billing.")


def is_out_of_quota(error: BaseException) -> bool:
    """OpenAI gives an empty account the status of a rate limit, though no wait will help."""
    return "insufficient_quota" in (getattr(error, "code", None), getattr(error, "type", None))


@contextmanager
def model_errors() -> Iterator[None]:
    """Raise any failure of a model call as a `ModelError` of one line, with no key in it or in its traceback."""
    try:
        yield
    except CokError:
        raise
    except Exception as error:
        known = next(words for kind, words in _FAILURES.items() if isinstance(error, kind))
        problem, remedy = _OUT_OF_QUOTA if is_out_of_quota(error) else known
        address = getattr(getattr(error, "request", None), "url", None)
        subject = f"The chat model at {redact(str(address))}" if address else "The chat model"
        if isinstance(error, exceptions.ModelAuthenticationError):  # Servers quote the key that they refuse.
            raise ModelError(f"{subject} {problem}. {remedy}") from None
        detail = brief(redact(str(error))) or type(error).__name__
        trace = "".join(traceback.format_exception(error))
        cause = error if redact(trace) == trace else None
        raise ModelError(f"{subject} {problem} ({detail}). {remedy}") from cause


def brief(message: str) -> str:
    """A library's message, cut to fit inside one of ours."""
    return " ".join(message.split())[:_LONGEST_DETAIL].rstrip(".")


def redact(text: str) -> str:
    """`text` without the environment's secrets, whatever looks like a key, or the password and query of any address."""
    secrets = [value.strip() for name, value in os.environ.items() if re.search("KEY|TOKEN|SECRET|PASSWORD", name)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    text = re.sub(r"(?<=Bearer )[^\s'\"]+|\bsk-[\w*-]{6,}", "***", text)
    text = re.sub(r"(?<=://)[^/\s]+@", "", text)
    return re.sub(r"(https?://[^\s?]+)\?\S+", r"\1", text)
