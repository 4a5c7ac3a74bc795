"""Run the app until a signal ends it, and end the replies in progress with an error that clients can read."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from signal import SIGINT
from types import FrameType

import uvicorn

from cok_agent.integrations.server.app import create_app
from cok_agent.integrations.server.assistant import Assistant
from cok_agent.integrations.server.guard import Access

_GRACE = 7.0  # Seconds for replies to finish after SIGTERM. Docker kills a process after ten.
_FLUSH = 2  # Seconds more for the errors to be sent.
_THREADS_PER_REQUEST = 4


def serve(assistant: Assistant, access: Access, listener: socket.socket) -> None:
    _Server(assistant, access).run([listener])


class _Server(uvicorn.Server):
    def __init__(self, assistant: Assistant, access: Access) -> None:
        self._closing, self._grace = asyncio.Event(), _GRACE
        self._threads = ThreadPoolExecutor(_THREADS_PER_REQUEST * access.max_requests, "cok-request")
        config = uvicorn.Config(
            create_app(assistant, access, self._closing),
            log_level="warning",
            lifespan="off",
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=int(_GRACE) + _FLUSH,
        )
        super().__init__(config)

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        # The loop's own pool has a few threads for each core, which a few long checks would fill.
        asyncio.get_running_loop().set_default_executor(self._threads)
        await super().startup(sockets)

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if sig == SIGINT:  # Whoever presses Ctrl-C doesn't want to wait.
            self._grace = 0
        super().handle_exit(sig, frame)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        asyncio.get_running_loop().call_later(self._grace, self._closing.set)
        await super().shutdown(sockets)
