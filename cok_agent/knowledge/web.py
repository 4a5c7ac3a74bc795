"""Requests to a knowledge service, each within a fixed time."""

import os
import re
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
_FIRST_PAUSE = 0.2  # Seconds. It doubles with each attempt.
_REDIRECTS = 5
_REFUSAL_READ, _REFUSAL_SHOWN = 4000, 200  # Bytes with their markup, and characters without it.
_SHORTEST_SECRET = 4  # Characters. Hiding shorter ones would garble ordinary words.
_TRANSIENT = (429, 500, 502, 503, 504)


def user_agent(contact: str) -> str:
    """Wikimedia asks for the operator's address in it, and all but refuses requests without one."""
    if not contact.strip():
        raise InputError(
            "Wikidata needs your e-mail or web address as a contact: set COK_WIKIDATA_CONTACT, or pass `contact`."
        )
    if not (contact.isascii() and contact.isprintable()):
        raise InputError("The contact must be an e-mail or web address, on one line and in ASCII.")
    return USER_AGENT.replace(" ", f" ({contact.strip()}) ")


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
        self._clients: dict[int, httpx.Client] = {}  # By process, since a connection must not cross a fork.
        self._not_before = 0.0

    def ask(
        self,
        method: str,
        fields: dict[str, str],
        *,
        timeout: float | None = None,
        wait_turn: Callable[[float], None] = lambda deadline: None,
    ) -> Any:
        """The reply's JSON. A transient fault is tried again, no sooner than `Retry-After` says."""
        deadline = time.monotonic() + (timeout or self.timeout)
        cause = "it asked for a pause in requests"
        for attempt in range(_ATTEMPTS):
            if self._not_before > deadline:
                raise UnreachableError(f"{cause}; try again in {self._not_before - time.monotonic():.0f} seconds")
            time.sleep(max(0.0, self._not_before - time.monotonic()))
            wait_turn(deadline)
            pause = _FIRST_PAUSE * 2**attempt
            try:
                response, body = self._send(method, fields, deadline)
                if response.status_code == httpx.codes.PARTIAL_CONTENT or "X-SQL-State" in response.headers:
                    raise UnreachableError("it ran out of time and sent only part of its answer")
                if response.is_success:
                    reply = orjson.loads(body)
                    # MediaWiki refuses with HTTP 200 and an error. Only one with Retry-After will pass.
                    if not (isinstance(reply, dict) and "error" in reply and "Retry-After" in response.headers):
                        return reply
                cause = "it is lagging" if response.is_success else self._refusal(response, body)
                if not response.is_success and response.status_code not in _TRANSIENT:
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
        """Redirects are followed here, since the client would drop a POST's query. Only the named host gets keys."""
        client = self._clients.get(os.getpid()) or self._clients.setdefault(os.getpid(), httpx.Client())
        url, data = (self._url.copy_merge_params(fields), None) if method == "GET" else (self._url, fields)
        for _ in range(_REDIRECTS):
            is_as_secure = url.scheme in (self._url.scheme, "https")
            is_own = url.host == self._url.host and url.port == self._url.port and is_as_secure
            headers = {key: text for key, text in self._headers.items() if is_own or key in ("Accept", "User-Agent")}
            auth, left = self._auth if is_own else None, max(deadline - time.monotonic(), 0.01)
            with client.stream(method, url, data=data, headers=headers, auth=auth, timeout=left) as response:
                if not response.next_request:
                    return response, _body(response, deadline)
                url = response.next_request.url
        raise UnreachableError(f"it redirected over {_REDIRECTS} times")

    def _refusal(self, response: httpx.Response, body: bytearray) -> str:
        """The status with the start of the server's own words, less any key that they repeat."""
        words = body[:_REFUSAL_READ].decode(errors="replace")
        sent = [*(self._auth or ()), *self._url.params.values(), *self._headers.values()]
        for secret in {part for text in sent for part in (text, *text.split()[-1:]) if len(part) >= _SHORTEST_SECRET}:
            words = words.replace(secret, "…")
        words = "".join(filter(str.isprintable, " ".join(re.sub(r"<[^>]*>", " ", words).split())))[:_REFUSAL_SHOWN]
        return f"it answered HTTP {response.status_code}" + (f" ({words})" if words else "")


def _body(response: httpx.Response, deadline: float) -> bytearray:
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if time.monotonic() > deadline:  # The client's own time-out starts again with every byte.
            raise httpx.ReadTimeout("too slow")
        if len(body) > MAX_REPLY:
            raise UnreachableError(f"its reply is over {MAX_REPLY // 10**6} MB, which is the limit")
    return body


def _seconds(retry_after: str) -> float:
    if retry_after.isdecimal():
        return float(retry_after)
    moment = parsedate_tz(retry_after)
    return max(0.0, mktime_tz(moment) - time.time()) if moment else 0.0
