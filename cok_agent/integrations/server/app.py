"""The server's routes."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from starlette.types import Scope

from cok_agent.errors import CokError
from cok_agent.integrations.records import read_record
from cok_agent.integrations.server.assistant import Assistant
from cok_agent.integrations.server.attending import Send, attend, stream
from cok_agent.integrations.server.completions import CompletionExchange
from cok_agent.integrations.server.failures import explain
from cok_agent.integrations.server.guard import Access, Guard, error_response, read_fields
from cok_agent.integrations.server.page import page_routes
from cok_agent.integrations.server.replying import MODEL, Exchange, reply_to
from cok_agent.integrations.server.responses import ResponseExchange


def create_app(assistant: Assistant, access: Access, closing: asyncio.Event) -> Starlette:
    """An ASGI app that keeps nothing between requests. Once `closing` is set, those in progress end with an error."""
    model = {"id": MODEL, "object": "model", "created": 0, "owned_by": MODEL}
    app = Starlette(
        routes=[
            *page_routes(),
            Route("/health", JSONResponse({"status": "ok"}), methods=["GET"]),
            Route("/v1/models", JSONResponse({"object": "list", "data": [model]}), methods=["GET"]),
            Route(f"/v1/models/{MODEL}", JSONResponse(model), methods=["GET"]),
            Route("/v1/chat/completions", partial(_converse, CompletionExchange), methods=["POST"]),
            Route("/v1/responses", partial(_converse, ResponseExchange), methods=["POST"]),
            Route("/v1/responses/resp_{rest:path}", _not_kept, methods=["GET", "POST", "DELETE"]),
            Route("/v1/check", _check, methods=["POST"]),
        ],
        middleware=[Middleware(Guard, access)],
        exception_handlers=dict.fromkeys([HTTPException, CokError, Exception], _failed),
    )
    app.router.default = _not_served
    app.state.assistant, app.state.closing = assistant, closing
    return app


async def _converse(protocol: Callable[[dict[str, Any]], Exchange], request: Request) -> Response:
    assistant: Assistant = request.app.state.assistant
    exchange = protocol(await read_fields(request))
    if not exchange.fields.get("stream"):
        return JSONResponse(exchange.whole(await attend(request, lambda: reply_to(exchange, assistant))))

    async def work(send: Send) -> None:
        await reply_to(exchange, assistant, send)

    return await stream(request, work, lambda error: exchange.failure(*explain(error, assistant.hider)))


async def _check(request: Request) -> Response:
    fields = await read_fields(request)
    report = await attend(request, lambda: asyncio.to_thread(request.app.state.assistant.check, read_record(fields)))
    return JSONResponse({"id": fields.get("id"), **report})


async def _not_kept(request: Request) -> Response:
    raise HTTPException(404, 'This server keeps no responses: keep the reply, and send its "output" back as "input".')


async def _not_served(scope: Scope, *channels: object) -> None:
    served = f"/v1/chat/completions, /v1/responses, /v1/check and /v1/models, whose one model is {MODEL}"
    raise HTTPException(404, f"This server has nothing at that path. It serves {served}.")


async def _failed(request: Request, error: Exception) -> Response:
    to_visitor = not request.url.path.startswith("/v1/")
    return error_response(*explain(error, request.app.state.assistant.hider, to_visitor=to_visitor))
