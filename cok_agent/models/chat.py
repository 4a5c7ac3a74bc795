"""Turn what a user calls a chat model into one."""

import os
import re
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from cok_agent.errors import InputError, MissingExtraError
from cok_agent.models.failures import brief, redact

TIMEOUT = 120.0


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
    limit: Any = {"timeout": _timeout()}
    if provider == "ollama":  # It would accept the usual option, and ignore it.
        limit = {"client_kwargs": limit}
    try:
        model: BaseChatModel = init_chat_model(name, model_provider=provider, **limit)
    except Exception as error:
        cause = brief(redact(str(error)).partition("Supported model providers")[0])
        remedy = "For a model on your own server, add --base-url."
        raise InputError(f"Cannot use {provider}:{name}. {cause}. {remedy}") from None
    return model


def _timeout() -> float:
    seconds = os.environ.get("COK_MODEL_TIMEOUT") or str(TIMEOUT)
    if not re.fullmatch(r"\d*\.?\d+", seconds) or not float(seconds):
        raise InputError(f"COK_MODEL_TIMEOUT must be a number of seconds above 0, not {seconds!r}.")
    return float(seconds)
