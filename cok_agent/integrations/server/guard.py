"""Who may call the server, with how much, and how many at once."""

import asyncio
import ipaddress
import secrets
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from cok_agent.errors import InputError
from cok_agent.integrations.records import parse_json
from cok_agent.limits import MAX_RECORD

_PUBLIC_PATHS = ("/", "/health")  # Neither shows any data, and the page must load before it can ask for the key.
_UPLOAD_SECONDS = 30
# What a container calls this machine. No public name ends in .internal, so no other site can take these.
_CONTAINER_HOSTS = ("host.docker.internal", "host.containers.internal")


@dataclass(frozen=True)
class Access:
    address: str = "127.0.0.1"
    """Where the server listens."""
    hosts: Collection[str] = ()
    """Other names by which it is reached, such as a proxy's."""
    key: str | None = field(default=None, repr=False)
    max_requests: int = 32
    """The most requests in progress at once."""

    def __post_init__(self) -> None:
        if not self.key and not all(map(_is_loopback, [self.address, *self.hosts])):
            raise InputError("A server that others can reach needs a key: set COK_API_KEY to a long random string.")
        if self.max_requests < 1:
            raise InputError(f"max_requests must be at least 1, not {self.max_requests}.")

    def knows(self, host: str) -> bool:
        """Whether a Host header is ours. Another site can point a name of its own at this machine, but not a number."""
        name = _host_name(f"//{host}")
        if not name:
            return False
        if _is_loopback(name) or name in {known.lower() for known in (self.address, *self.hosts, *_CONTAINER_HOSTS)}:
            return True
        return _as_number(name) is not None and not _is_loopback(self.address)

    def is_own_page(self, origin: str, host: str) -> bool:
        """A proxy may leave the port out of the Host header, or put our own address there."""
        by_proxy = _host_name(origin) in {known.lower() for known in self.hosts}
        return origin in (f"http://{host}", f"https://{host}") or bool(self.key and by_proxy)


class Guard:
    """ASGI middleware that turns away what `Access` doesn't allow, before any work is done."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access, self._in_progress = app, access, 0

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        if refusal := self._refusal(Headers(scope=scope), public=scope["path"] in _PUBLIC_PATHS):
            return await error_response(*refusal)(scope, receive, send)
        self._in_progress += 1
        try:
            await self._app(scope, receive, send)
        finally:
            self._in_progress -= 1

    def _refusal(self, headers: Headers, *, public: bool) -> tuple[int, str] | None:
        host, key = headers.get("host", ""), self._access.key
        if not self._access.knows(host):
            return 403, "This host name is not allowed: start the server with --allow-host NAME."
        if public:
            return None
        origin = headers.get("origin")
        if origin is not None and not self._access.is_own_page(origin, host):
            return 403, "Pages of other sites may not call this server. For a proxy's own name, add --allow-host NAME."
        offered = headers.get("authorization", "").partition(" ")[2].strip()
        if key and not secrets.compare_digest(offered.encode("latin-1"), key.encode()):
            return 401, "The key is missing or wrong: send the server's COK_API_KEY as a bearer token."
        if self._in_progress >= self._access.max_requests:
            return 429, "The server is busy: try again shortly."
        return None


async def read_fields(request: Request) -> dict[str, Any]:
    return parse_json((await read_body(request)).decode("utf-8-sig", "surrogateescape"))


async def read_body(request: Request) -> bytes:
    """The body, if it is within the limits of size and time."""
    too_large = HTTPException(413, f"The request is larger than the limit of {MAX_RECORD >> 20} MB: split it.")
    if int(request.headers.get("content-length", 0)) > MAX_RECORD:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(_UPLOAD_SECONDS):
            async for part in request.stream():
                body += part
                if len(body) > MAX_RECORD:
                    raise too_large
    except (TimeoutError, ClientDisconnect) as error:
        raise HTTPException(408, "The request's body did not arrive in time.") from error
    return bytes(body)


def error_body(status: int, message: str) -> dict[str, dict[str, object]]:
    """A failure in the shape that OpenAI's clients read."""
    return {"error": {"message": message, "type": "server_error" if status >= 500 else "invalid_request_error"}}


def error_response(status: int, message: str) -> JSONResponse:
    headers = {401: {"WWW-Authenticate": "Bearer"}, 429: {"Retry-After": "1"}, 502: {"X-Should-Retry": "false"}}
    return JSONResponse(error_body(status, message), status, headers.get(status))


def _host_name(address: str) -> str:
    try:
        return urlsplit(address).hostname or ""
    except ValueError:
        return ""


def _as_number(name: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(name)
    except ValueError:
        return None


def _is_loopback(name: str) -> bool:
    number = _as_number(name)
    return name == "localhost" if number is None else number.is_loopback
