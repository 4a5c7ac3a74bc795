"""Requests to a knowledge service, each within a fixed time."""

import time
from collections.abc import Callable
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import httpx
import orjson

from cok_agent.errors import InputError, UnreachableError

USER_AGENT = f"cok-agent/0.1 python-httpx/{httpx.__version__}"
MAX_REPLY = 200_000_000

_ATTEMPTS = 3
_PASSING = (429, 500, 502, 503, 504)


class Service:
    def __init__(self, url: str, timeout: float, headers: dict[str, str]) -> None:
        try:
            address = httpx.URL(url)
        except httpx.InvalidURL as error:
            raise InputError(f"The knowledge source's address is not valid: {error}.") from error
        if address.scheme not in ("http", "https") or not address.host:
            raise InputError("A knowledge source's address must start with http:// or https:// and name a host.")
        self.public_url = str(address.copy_with(userinfo=b"", query=None))
        """The address without a password or key, for reports."""
        self.timeout = timeout
        self._url = address.copy_with(userinfo=b"")
        self._auth = (address.username, address.password) if address.userinfo else None
        self._headers = {"User-Agent": USER_AGENT, **headers}
        self._client: httpx.Client | None = None
        self._not_before = 0.0

    def ask(
        self,
        method: str,
        fields: dict[str, str],
        *,
        timeout: float | None = None,
        wait_turn: Callable[[float], None] = lambda deadline: None,
    ) -> Any:
        """The reply's JSON. A passing fault is tried again, no sooner than `Retry-After` says."""
        deadline = time.monotonic() + (timeout or self.timeout)
        cause = "it asked for a pause in requests"
        for attempt in range(_ATTEMPTS):
            if self._not_before > deadline:
                raise UnreachableError(f"{cause}; try again in {self._not_before - time.monotonic():.0f} seconds")
            time.sleep(max(0.0, self._not_before - time.monotonic()))
            wait_turn(deadline)
            pause = 0.2 * 2**attempt
            try:
                response, body = self._send(method, fields, deadline)
                if response.is_success:
                    reply = orjson.loads(body)
                    # MediaWiki refuses with HTTP 200 and an error. Only one with Retry-After will pass.
                    if not (isinstance(reply, dict) and "error" in reply and "Retry-After" in response.headers):
                        return reply
                cause = f"it answered HTTP {response.status_code}" if not response.is_success else "it is lagging"
                if not response.is_success and response.status_code not in _PASSING:
                    break
                pause = _seconds(response.headers.get("Retry-After", "")) or pause
            except httpx.TimeoutException as error:
                raise UnreachableError(f"it gave no answer within {timeout or self.timeout:g} seconds") from error
            except httpx.HTTPError as error:
                cause = "it refused the connection" if isinstance(error, httpx.ConnectError) else "its reply broke off"
            except orjson.JSONDecodeError:
                cause = "its reply is not JSON"
            self._not_before = time.monotonic() + pause
        raise UnreachableError(cause)

    def _send(self, method: str, fields: dict[str, str], deadline: float) -> tuple[httpx.Response, bytearray]:
        self._client = self._client or httpx.Client(headers=self._headers, auth=self._auth)
        url, data = (self._url.copy_merge_params(fields), None) if method == "GET" else (self._url, fields)
        body = bytearray()
        with self._client.stream(method, url, data=data, timeout=max(deadline - time.monotonic(), 0.01)) as response:
            for chunk in response.iter_bytes():
                body += chunk
                if time.monotonic() > deadline:  # The client's own time-out starts again with every byte.
                    raise httpx.ReadTimeout("too slow")
                if len(body) > MAX_REPLY:
                    raise UnreachableError(f"its reply is over {MAX_REPLY // 10**6} MB, which is the limit")
        return response, body


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    moment = parsedate_tz(retry_after)
    return max(0.0, mktime_tz(moment) - time.time()) if moment else 0.0
