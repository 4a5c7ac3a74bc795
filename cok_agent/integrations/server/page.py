"""The chat page, and the routes that only it calls. The conversation and its files stay in the browser."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from importlib.resources import files
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from cok_agent.citation.html import render_page, render_report
from cok_agent.citation.markdown import render_copy
from cok_agent.documents import chunk
from cok_agent.documents.loading import read_upload
from cok_agent.graph.inert import inert_report
from cok_agent.integrations.records import read_record
from cok_agent.integrations.server.assistant import Assistant
from cok_agent.integrations.server.attending import Send, attend, event, stream
from cok_agent.integrations.server.conversation import read_conversation
from cok_agent.integrations.server.failures import explain
from cok_agent.integrations.server.guard import error_body, read_body, read_fields
from cok_agent.limits import MAX_RECORD, MAX_SOURCES, refuse_past
from cok_agent.plain import plain
from cok_agent.report import Report

_HEADERS = {"Content-Security-Policy": "frame-ancestors 'none'", "X-Content-Type-Options": "nosniff"}
_LISTED_SOURCES = 12


def page_routes() -> list[Route]:
    parts = (files(__package__).joinpath(f"chat.{kind}").read_text(encoding="utf-8") for kind in ("html", "css", "js"))
    return [
        Route("/", HTMLResponse(render_page(*parts), headers=_HEADERS), methods=["GET"]),
        Route("/chat", _ask, methods=["POST"]),
        Route("/chat/about", _about, methods=["GET"]),
        Route("/chat/check", _check, methods=["POST"]),
        Route("/chat/file", _read_file, methods=["POST"]),
    ]


async def _about(request: Request) -> Response:
    assistant: Assistant = request.app.state.assistant
    names, examples = await asyncio.to_thread(lambda: (assistant.source_names(), assistant.examples()))
    about = {
        "sources": names[:_LISTED_SOURCES],
        "more": len(names[_LISTED_SOURCES:]),
        "examples": examples,
        "limits": {"bytes": MAX_RECORD, "characters": MAX_SOURCES},
    }
    return JSONResponse(plain(about), headers={"Cache-Control": "no-store"})


async def _ask(request: Request) -> Response:
    assistant: Assistant = request.app.state.assistant
    fields, name = await read_fields(request), _new_name()

    async def work(send: Send) -> Report:
        conversation = await asyncio.to_thread(read_conversation, fields.get("messages"))
        return await assistant.answer(
            conversation.messages,
            [*read_record(fields).sources, *conversation.sources],
            show=lambda step: send(event({"progress": step})),
            write=lambda report: send(event({"partial": render_report(report, name, finished=False)})),
        )

    return await _shown(request, name, work)


async def _check(request: Request) -> Response:
    record = read_record(await read_fields(request))

    def check() -> Report:
        return inert_report(request.app.state.assistant.check(record))  # As an answer is, since it can be copied too.

    return await _shown(request, _new_name(), lambda _: asyncio.to_thread(check))


async def _read_file(request: Request) -> Response:
    """A file's passages, in the form of a request's `sources`, and a warning for whatever was left out."""
    name, data = request.query_params.get("name", ""), await read_body(request)

    def read() -> dict[str, Any]:
        warnings: list[str] = []
        documents = read_upload(name, data, warnings.append)
        refuse_past(MAX_SOURCES, sum(len(one.page_content) for one in documents), f"file {name}", "send a part of it")
        sources = [{"text": one.page_content, "metadata": one.metadata} for one in chunk(documents)]
        return {"sources": sources, "warnings": warnings}

    return JSONResponse(plain(await attend(request, lambda: asyncio.to_thread(read))))


async def _shown(request: Request, name: str, work: Callable[[Send], Awaitable[Report]]) -> Response:
    async def finish(send: Send) -> None:
        report = await work(send)
        html = await asyncio.to_thread(render_report, report, name)
        send(event({"text": report["text"], "html": html, "copy": render_copy(report)}))

    def failure(error: Exception) -> str:
        return event(error_body(*explain(error, request.app.state.assistant.hider, to_visitor=True)))

    return await stream(request, finish, failure)


def _new_name() -> str:
    return f"r{secrets.token_hex(4)}"
