"""Turn what a user calls a chat model into one, and its failures into one line."""

import os
import re
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from langchain_core import exceptions
from langchain_core.language_models import BaseChatModel

from cok_agent.errors import CokError, InputError, MissingExtraError, ModelError

TIMEOUT = 120.0

_FAILURES = {
    exceptions.ModelAuthenticationError: ("refused the key", "Check the provider's key, such as OPENAI_API_KEY."),
    exceptions.ModelPermissionDeniedError: ("refused access", "Check what the key may use."),
    exceptions.ModelNotFoundError: ("was not found", "Check its name, and the address, which usually ends in /v1."),
    exceptions.ModelRateLimitError: (
        "is over its rate limit or quota",
        "Try again later, or with fewer calls at once.",
    ),
    exceptions.ModelTimeoutError: ("timed out", "Try again, or allow more seconds in COK_MODEL_TIMEOUT."),
    exceptions.ModelConnectionError: ("could not be reached", "Check the address, and that the server is running."),
    exceptions.ModelAPIError: ("failed with a server error", "Try again, or see the server's log."),
    exceptions.ContextOverflowError: ("can't read a prompt this long", "Use fewer chunks or a larger model."),
    Exception: ("failed", "Check the model's name and settings."),
}


def resolve_model(model: BaseChatModel | str | None, *, base_url: str | None = None) -> BaseChatModel:
    """The chat model that `model` stands for. Nothing is loaded or contacted until it is called.

    A string is `provider:name`, the address of an OpenAI-compatible server, or a Hugging Face model or folder to run in
    this process. With `base_url`, it is the name that the server there knows. `None` is the default embedded model.
    """
    if model is not None and not isinstance(model, str):
        return model
    if model and re.match(r"https?://", model) and not base_url:
        model, base_url = None, model
    provider, _, name = (model or "").partition(":")
    if base_url or provider == "openai":
        from cok_agent.models.remote import connect

        return connect(name if provider == "openai" else model, base_url, _timeout())
    if not model or Path(model).is_dir() or re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        from cok_agent.models.citing import RECIPE_FILE, CitingModel
        from cok_agent.models.embedded import CHAT_MODEL, EmbeddedChatModel

        if model and Path(model, RECIPE_FILE).exists():
            return CitingModel.load(Path(model))
        return EmbeddedChatModel(model=model or CHAT_MODEL)
    if not name:
        raise InputError(
            f"{model!r} is not a model. Give provider:name (openai:gpt-4o-mini), a Hugging Face name "
            "(HuggingFaceTB/SmolLM2-360M-Instruct), a folder that exists, or a server's address."
        )
    return _from_provider(provider, name)


def _from_provider(provider: str, name: str) -> BaseChatModel:
    try:
        from langchain.chat_models import init_chat_model
    except ImportError as error:
        raise MissingExtraError(f"The provider {provider!r}", "agents") from error
    timeout = _timeout()
    try:
        return init_chat_model(name, model_provider=provider, timeout=timeout)
    except Exception as error:
        cause = " ".join(redact(str(error)).partition("Supported model providers")[0].split())[:300]
        remedy = "For a model on your own server, add --base-url."
        raise InputError(f"Cannot use {provider}:{name}. {cause.rstrip('.')}. {remedy}") from None


def _timeout() -> float:
    seconds = os.environ.get("COK_MODEL_TIMEOUT") or str(TIMEOUT)
    if not re.fullmatch(r"\d*\.?\d+", seconds) or not float(seconds):
        raise InputError(f"COK_MODEL_TIMEOUT must be a number of seconds above 0, not {seconds!r}.")
    return float(seconds)


@contextmanager
def model_errors() -> Iterator[None]:
    """Raise any failure of a model call as a `ModelError` of one line, with no key in it or in its traceback."""
    try:
        yield
    except CokError:
        raise
    except Exception as error:
        problem, remedy = next(words for kind, words in _FAILURES.items() if isinstance(error, kind))
        address = getattr(getattr(error, "request", None), "url", None)
        subject = f"The chat model at {redact(str(address))}" if address else "The chat model"
        if isinstance(error, exceptions.ModelAuthenticationError):  # Servers quote the key that they refuse.
            raise ModelError(f"{subject} {problem}. {remedy}") from None
        detail = " ".join(redact(str(error)).split())[:300].rstrip(".") or type(error).__name__
        trace = "".join(traceback.format_exception(error))
        raise ModelError(f"{subject} {problem} ({detail}). {remedy}") from (error if redact(trace) == trace else None)


def redact(text: str) -> str:
    """`text` without the environment's secrets, whatever looks like a key, or the password and query of any address."""
    secrets = [value.strip() for name, value in os.environ.items() if re.search("KEY|TOKEN|SECRET|PASSWORD", name)]
    for secret in sorted(secrets, key=len, reverse=True):
        if len(secret) >= 6:  # Shorter ones are switches and placeholders, and would blank out ordinary words.
            text = text.replace(secret, "***")
    text = re.sub(r"(?<=Bearer )[^\s'\"]+|\bsk-[\w*-]{6,}", "***", text)
    text = re.sub(r"(?<=://)[^/\s]+@", "", text)
    return re.sub(r"(https?://[^\s?]+)\?\S+", r"\1", text)
