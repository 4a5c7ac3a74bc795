"""The server's routes."""

import logging
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterable
from contextlib import aclosing
from importlib.resources import files

from langchain_core.callbacks import UsageMetadataCallbackHandler
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response, StreamingResponse
from starlette.routing import Route

from cok_agent.citation.html import render_page, render_report
from cok_agent.errors import CokError, InputError
from cok_agent.graph.wiring import Graph
from cok_agent.integrations.records import Record, parse_json, read_record
from cok_agent.integrations.server.completions import MODEL, completion, completion_events, event, read_messages
from cok_agent.integrations.server.guard import Access, Guard, error_body, error_response, read_body
from cok_agent.integrations.turns import stream_answer
from cok_agent.report import Report

logger = logging.getLogger(__name__)

_PAGE_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'", "X-Content-Type-Options": "nosniff"}
_STREAM_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


def create_app(graph: Graph, check: Callable[[Record], Report], access: Access) -> Starlette:
    """An ASGI app that keeps nothing between requests: clients send the conversation each time."""
    body, script = (files(__package__).joinpath(name).read_text(encoding="utf-8") for name in ("chat.html", "chat.js"))
    page = render_page(body, script)

    async def complete(request: Request) -> Response:
        fields, counter = parse_json(await read_body(request)), UsageMetadataCallbackHandler()
        turn = stream_answer(graph, read_messages(fields), read_record(fields).sources, {"callbacks": [counter]})
        if not fields.get("stream"):
            return JSONResponse(completion(await _finished(turn, request), counter.usage_metadata))
        return await _streamed(
            turn,
            # Clients skip comments, but proxies see that the connection is alive.
            lambda step: (
                [f": {step}\n\n"] if isinstance(step, str) else completion_events(step, counter.usage_metadata, fields)
            ),
        )

    async def chat(request: Request) -> Response:
        turn = stream_answer(graph, read_messages(parse_json(await read_body(request))))
        return await _streamed(turn, _page_events)

    async def checked(request: Request) -> Response:
        fields = parse_json(await read_body(request))
        report = await run_in_threadpool(check, read_record(fields))
        return JSONResponse({"id": fields.get("id"), **report})

    model = {"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}
    return Starlette(
        routes=[
            Route("/", HTMLResponse(page, headers=_PAGE_HEADERS), methods=["GET"]),
            Route("/health", JSONResponse({"status": "ok"}), methods=["GET"]),
            Route("/chat", chat, methods=["POST"]),
            Route("/v1/models", JSONResponse({"object": "list", "data": [model]}), methods=["GET"]),
            Route("/v1/chat/completions", complete, methods=["POST"]),
            Route("/v1/check", checked, methods=["POST"]),
        ],
        middleware=[Middleware(Guard, access)],
        exception_handlers=dict.fromkeys([HTTPException, CokError, Exception], _failed),
    )


def _page_events(step: str | Report) -> list[str]:
    return [event({"progress": step} if isinstance(step, str) else {"text": step["text"], "html": render_report(step)})]


async def _finished(turn: AsyncGenerator[str | Report, None], request: Request) -> Report:
    async with aclosing(turn):
        while isinstance(step := await anext(turn), str):
            if await request.is_disconnected():  # No further round is spent on a client that has given up.
                raise HTTPException(499, "The client has left.")
        return step


async def _streamed(
    turn: AsyncGenerator[str | Report, None], write: Callable[[str | Report], Iterable[str]]
) -> Response:
    first = await anext(turn)  # Bad input fails here, while a status can still be sent.

    async def events() -> AsyncIterator[str]:
        async with aclosing(turn):
            try:
                yield "".join(write(first))
                async for step in turn:
                    yield "".join(write(step))
            except Exception as error:
                if not isinstance(error, CokError):
                    logger.exception("A turn failed")
                yield event(error_body(*_failure(error)))

    return StreamingResponse(events(), media_type="text/event-stream", headers=_STREAM_HEADERS)


async def _failed(request: Request, error: Exception) -> Response:
    return error_response(*_failure(error))


def _failure(error: Exception) -> tuple[int, str]:
    if isinstance(error, HTTPException):
        return error.status_code, error.detail
    if isinstance(error, CokError):
        return 400 if isinstance(error, InputError) else 502, str(error)
    return 500, "The server failed: see its log."
