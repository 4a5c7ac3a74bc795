"""OpenAI, and servers that speak its protocol."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import openai
import tenacity
from langchain_core.exceptions import ModelTimeoutError
from langchain_core.messages import AIMessageChunk
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai import ChatOpenAI
from pydantic import SecretStr

from cok_agent.errors import InputError
from cok_agent.models.failures import is_out_of_quota, model_errors, redact

ATTEMPTS = 4
LONGEST_PAUSE = 20

_UNNAMED = "default"  # What a server is sent that doesn't list its models. Those with just one take any name.
_LISTING_SECONDS = 10


def _is_transient(error: BaseException) -> bool:
    # A server that hung once will most likely hang again, and the user has waited long enough.
    lasting = isinstance(error, ModelTimeoutError) or is_out_of_quota(error)
    return getattr(error, "is_retryable", False) and not lasting


def _pause(state: tenacity.RetryCallState) -> float:
    response = getattr(state.outcome and state.outcome.exception(), "response", None)
    asked = "" if response is None else response.headers.get("retry-after", "")
    return min(int(asked) if asked.isdecimal() else tenacity.wait_random_exponential()(state), LONGEST_PAUSE)


_retried = tenacity.retry(
    retry=tenacity.retry_if_exception(_is_transient),
    wait=_pause,
    stop=tenacity.stop_after_attempt(ATTEMPTS),
    reraise=True,
)


class RemoteChatModel(ChatOpenAI):
    """Failures are cleaned inside the call, before callbacks and traces see them: some servers echo the key.

    A stream is tried again only until its first chunk, since what has been passed on can't be taken back.
    """

    _served: str | None = None

    def _generate(self, *args: Any, **options: Any) -> ChatResult:
        with model_errors():
            return _retried(super()._generate)(*args, **self._named(options))

    async def _agenerate(self, *args: Any, **options: Any) -> ChatResult:
        with model_errors():
            return await _retried(super()._agenerate)(*args, **await asyncio.to_thread(self._named, options))

    def _stream(self, *args: Any, **options: Any) -> Iterator[ChatGenerationChunk]:
        stream = super()._stream

        @_retried
        def begin() -> tuple[ChatGenerationChunk | None, Iterator[ChatGenerationChunk]]:
            chunks = stream(*args, **self._named(options))
            return next(chunks, None), chunks

        with model_errors():
            first, rest = begin()
            yield first or _as_chunk(self._generate(*args, **options | {"stream": False}))
            yield from rest

    async def _astream(self, *args: Any, **options: Any) -> AsyncIterator[ChatGenerationChunk]:
        stream = super()._astream

        @_retried
        async def begin() -> tuple[ChatGenerationChunk | None, AsyncIterator[ChatGenerationChunk]]:
            chunks = stream(*args, **await asyncio.to_thread(self._named, options))
            return await anext(chunks, None), chunks

        with model_errors():
            first, rest = await begin()
            yield first or _as_chunk(await self._agenerate(*args, **options | {"stream": False}))
            async for chunk in rest:
                yield chunk

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], *args: Any, **options: Any
    ) -> ChatGenerationChunk | None:
        """With the words of a refusal, which LangChain keeps only from a reply that comes whole."""
        converted = super()._convert_chunk_to_generation_chunk(chunk, *args, **options)
        choice = (chunk.get("choices") or [{}])[0]
        if converted and (refusal := (choice.get("delta") or {}).get("refusal")):
            converted.message.additional_kwargs["refusal"] = refusal
        return converted

    def _named(self, options: dict[str, Any]) -> dict[str, Any]:
        """The options with the name that the server knows, if the user gave none. vLLM accepts no other."""
        if self.model_name != _UNNAMED:
            return options
        self._served = self._served or self._listed_model()
        return {"model": self._served or _UNNAMED, **options}

    def _listed_model(self) -> str | None:
        """None if the server can't say just now: the call that follows will tell why."""
        names = []
        try:
            with suppress(openai.NotFoundError):
                names = [model.id for model in self.root_client.models.list(timeout=_LISTING_SECONDS)]
        except (openai.OpenAIError, AttributeError, TypeError, ValueError):
            return None
        if len(names) > 1 and _UNNAMED not in names:
            raise InputError(
                f"The server has several models ({', '.join(names)[:200]}): "
                "name one with --model, and give the address as --base-url."
            )
        return names[0] if len(names) == 1 else _UNNAMED


def _as_chunk(result: ChatResult) -> ChatGenerationChunk:
    """A whole reply, from a server that doesn't stream."""
    [reply] = result.generations
    message = AIMessageChunk(**reply.message.model_dump(exclude={"type"}))
    return ChatGenerationChunk(message=message, generation_info=reply.generation_info)


def connect(name: str | None, base_url: str | None, timeout: float) -> ChatOpenAI:
    """A client for the model `name`. A server that has just one model needs neither a name nor a key."""
    configured = os.environ.get("OPENAI_BASE_URL") or os.environ.get("OPENAI_API_BASE")
    base_url = base_url or configured
    if base_url and not re.match(r"https?://(\w|\[.+\])", base_url):
        raise InputError(f"{redact(base_url)!r} is not a server's address: write it as http://localhost:8080/v1.")
    with model_errors():
        for_openai = not base_url or _is_openai(base_url, configured)
        key = os.environ.get("OPENAI_API_KEY" if for_openai else "COK_MODEL_KEY", "").strip()
        if not base_url and not (key and name):
            raise InputError("OpenAI's models need a name, as in openai:gpt-4o-mini, and a key in OPENAI_API_KEY.")
        address, _, query = (base_url or "").partition("?")
        parameters = dict(parse_qsl(query))
        is_azure = "api-version" in parameters
        headers = {"api-key": key} if is_azure and key else {}
        model = RemoteChatModel(
            model=name or _UNNAMED,
            base_url=re.sub(r"/chat/completions/?$", "", address) or None,  # Azure's portal gives the whole address.
            default_query=parameters or None,
            default_headers=headers,
            api_key=SecretStr(key or "none"),
            timeout=timeout,
            max_retries=0,
            stream_usage=not is_azure,  # Its older versions refuse the option.
            require_finish_signal=True,  # Half a reply must not pass for a whole one.
        )
    if not for_openai:  # The clients take these from OPENAI_ variables, whatever they are given.
        for client in (model.root_client, model.root_async_client):
            client.organization = client.project = client.admin_api_key = None
            client._custom_headers = headers
    return model


def _is_openai(address: str, configured: str | None) -> bool:
    """Whether OpenAI's key belongs at this address."""
    server = urlsplit(address)
    if configured and server[:2] == urlsplit(configured)[:2]:
        return True
    return server.scheme == "https" and f".{server.hostname}".endswith(".api.openai.com")
