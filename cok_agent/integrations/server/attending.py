"""Do a request's work only for as long as its client waits, and keep a slow stream alive."""

import asyncio
import json
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import Any, TypeVar

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import StreamingResponse

from cok_agent.models.cancelling import cancellable

T = TypeVar("T")
Send = Callable[[str], None]
"""Takes the text of events, from any thread."""

_QUIET_SECONDS = 3
_HEADERS = {"Cache-Control": "no-store", "X-Accel-Buffering": "no"}


def event(data: Mapping[str, Any]) -> str:
    return f"data: {json.dumps(data)}\n\n"


def comment(text: str) -> str:
    """Clients skip it, but proxies see that the connection is alive."""
    return f": {text}\n\n"


async def attend(request: Request, work: Callable[[], Awaitable[T]]) -> T:
    """The result of `work`, unless the client leaves or the server closes first. The body must have been read."""

    async def stoppable() -> T:
        with cancellable():
            return await work()

    working = asyncio.create_task(stoppable())
    left = asyncio.ensure_future(request.receive())  # After the body, the only message is that of the client's leaving.
    closed = asyncio.create_task(request.app.state.closing.wait())
    tasks: list[asyncio.Future[Any]] = [working, left, closed]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
    if working in done:
        return working.result()
    if left in done:
        raise HTTPException(499, "The client has left.")
    raise HTTPException(503, "The server is shutting down: try again shortly.")


async def stream(
    request: Request, work: Callable[[Send], Awaitable[None]], failure: Callable[[Exception], str]
) -> StreamingResponse:
    """What `work` sends, as server-sent events. If it fails before any, this raises, so a status can still be sent."""
    loop, events = asyncio.get_running_loop(), asyncio.Queue[str | None]()

    def send(text: str | None) -> None:
        loop.call_soon_threadsafe(events.put_nowait, text)

    def finish(task: asyncio.Task[None]) -> None:
        if not task.cancelled():
            task.exception()  # Or asyncio would log it as unseen, where the client has left.
        send(None)

    async def following() -> str | None:
        try:
            async with asyncio.timeout(_QUIET_SECONDS):
                text = await events.get()
        except TimeoutError:
            return comment("Still working")
        if text is None:
            await working
        return text

    async def body(text: str | None) -> AsyncIterator[str]:
        try:
            while text is not None:
                yield text
                text = await following()
        except Exception as error:
            yield failure(error)
        finally:
            working.cancel()

    working = asyncio.create_task(attend(request, lambda: work(send)))
    working.add_done_callback(finish)
    return StreamingResponse(body(await following()), media_type="text/event-stream", headers=_HEADERS)
