"""Check the Host, Origin, caller and body size of each request before one of our HTTP servers sees it."""

import asyncio
import contextlib
import hmac
import ipaddress
import json
import secrets
from collections.abc import Awaitable, Callable, Collection, Mapping, MutableMapping
from typing import Any, NamedTuple
from urllib.parse import parse_qs, urlsplit

from keepcoding.system.http.peers import is_same_user

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

ANY_HOST = "*"
MAX_BODY_BYTES = 1024 * 1024


class HttpRefusal(NamedTuple):
    status: int
    code: str
    message: str
    hint: str

    def as_json(self) -> dict[str, object]:
        return {"error": {"code": self.code, "message": self.message, "hint": self.hint}}


_WRONG_HOST = HttpRefusal(
    421, "host-not-allowed", "This server does not answer to that Host.", "Use the URL that it printed."
)
_WRONG_ORIGIN = HttpRefusal(
    403, "origin-not-allowed", "Pages from that Origin may not call this server.", "Call it directly."
)
_WRONG_TOKEN = HttpRefusal(
    401,
    "unauthorized",
    "The token is missing or wrong.",
    "Use the whole URL that the server printed, or send `Authorization: Bearer TOKEN`.",
)


def is_loopback(host: str) -> bool:
    """Return whether a name or address, without a port, can only mean this machine. It does no DNS lookup."""
    try:
        address = ipaddress.ip_address(host.removeprefix("[").removesuffix("]"))
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class HttpGuard:
    """ASGI middleware. It always allows a loopback name as Host, and the server's own pages as Origin.

    With a `token`, every request needs it, except those for `open_paths`. Without one, the guard generates
    a token for the server's URL, and also admits the processes of the user who runs the server.
    """

    def __init__(
        self,
        app: App,
        *,
        allowed_hosts: Collection[str] = (),
        token: str | None = None,
        open_paths: Collection[str] = (),
        max_body_bytes: int = MAX_BODY_BYTES,
        response_headers: Mapping[bytes, bytes] | None = None,
    ) -> None:
        self._app = app
        self._hosts = {_name_and_port(host)[0] or host.lower() for host in allowed_hosts}
        self._token = token or secrets.token_hex(24)
        self.generated_token = None if token else self._token
        self._open_paths = open_paths if token else ()
        self._max_body_bytes = max_body_bytes
        self._response_headers = [*(response_headers or {}).items()]
        self._too_large = HttpRefusal(
            413, "body-too-large", f"The body is over {max_body_bytes:,} bytes.", "Send less at a time."
        )

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] == "http":
            await self._handle(scope, receive, send)
        else:
            await send({"type": "websocket.close", "code": 1008})

    async def _handle(self, scope: Message, receive: Receive, send: Send) -> None:
        added_headers = list(self._response_headers)

        async def respond(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *added_headers]
            await send(message)

        if refusal := self._check_headers(scope):
            if refusal is self._too_large:
                await _discard_body(receive)
            await _refuse(refusal, respond)
            return
        if self._is_generated_token(_url_token(scope)):
            scope["query_string"] = b"&".join(
                pair for pair in scope["query_string"].split(b"&") if not pair.startswith(b"token=")
            )
            # A browser sends a cookie to every port of a host, so only a caller that needs one gets one.
            if not _is_from_owner(scope):
                cookie = f"{_cookie_name(scope)}={self._token}; Path=/; HttpOnly; SameSite=Strict"
                added_headers.append((b"set-cookie", cookie.encode()))
        await self._forward(scope, receive, respond)

    def _check_headers(self, scope: Message) -> HttpRefusal | None:
        hosts = _header_values(scope, b"host")
        if len(hosts) != 1 or not self._allows_host(hosts[0]):
            return _WRONG_HOST
        if not all(_is_own_origin(origin, hosts[0]) for origin in _header_values(scope, b"origin")):
            return _WRONG_ORIGIN
        if scope["path"] not in self._open_paths and not self._is_authorized(scope):
            return _WRONG_TOKEN
        for length in _header_values(scope, b"content-length"):
            if length.isdecimal() and (len(length) > 18 or int(length) > self._max_body_bytes):
                return self._too_large
        return None

    def _allows_host(self, host: str) -> bool:
        name, _ = _name_and_port(host)
        return bool(name) and (is_loopback(name) or name in self._hosts or ANY_HOST in self._hosts)

    def _is_authorized(self, scope: Message) -> bool:
        scheme, _, given = ", ".join(_header_values(scope, b"authorization")).partition(" ")
        if scheme.lower() == "bearer" and _is_same_text(given.strip(), self._token):
            return True
        if self.generated_token is None:
            return False
        cookies = [
            each.strip().partition("=") for each in ";".join(_header_values(scope, b"cookie")).split(";")
        ]
        tokens = [_url_token(scope), *(value for name, _, value in cookies if name == _cookie_name(scope))]
        return any(map(self._is_generated_token, tokens)) or _is_from_owner(scope)

    def _is_generated_token(self, given: str) -> bool:
        """Only a generated token is accepted in a URL or a cookie, which logs and histories may keep."""
        return self.generated_token is not None and _is_same_text(given, self.generated_token)

    async def _forward(self, scope: Message, receive: Receive, send: Send) -> None:
        """Read the whole body before the app acts on it, because a chunked body does not state its length."""
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] != "http.request":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > self._max_body_bytes:
                if more:
                    await _discard_body(receive)
                await _refuse(self._too_large, send)
                return
        unread: list[Message] = [{"type": "http.request", "body": bytes(body), "more_body": False}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)


async def _refuse(refusal: HttpRefusal, send: Send) -> None:
    body = json.dumps(refusal.as_json()).encode()
    headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
    if refusal is _WRONG_TOKEN:
        headers.append((b"www-authenticate", b"Bearer"))
    await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
    await send({"type": "http.response.body", "body": body})


def _header_values(scope: Message, name: bytes) -> list[str]:
    return [value.decode("latin-1") for key, value in scope["headers"] if key == name]


def _url_token(scope: Message) -> str:
    query: str = scope.get("query_string", b"").decode("latin-1")
    return parse_qs(query).get("token", [""])[0]


def _cookie_name(scope: Message) -> str:
    return f"keep-coding-{scope['server'][1]}"


def _is_from_owner(scope: Message) -> bool:
    return bool(scope.get("client")) and is_same_user(scope["client"], scope["server"])


def _is_same_text(header: str, token: str) -> bool:
    return hmac.compare_digest(header.encode("latin-1", "replace"), token.encode(errors="replace"))


def _is_own_origin(origin: str, host: str) -> bool:
    scheme, _, authority = origin.lower().partition("://")
    (name, port), (our_name, our_port) = _name_and_port(authority), _name_and_port(host)
    same_machine = name == our_name or (is_loopback(name) and is_loopback(our_name))
    return scheme in ("http", "https") and same_machine and port == our_port


def _name_and_port(authority: str) -> tuple[str, int | None]:
    """Split `host[:port]`. Anything else gives an empty name."""
    try:
        parts = urlsplit(f"//{authority}")
        if parts.netloc != authority or "@" in authority:
            return "", None
        return parts.hostname or "", parts.port
    except ValueError:
        return "", None


async def _discard_body(receive: Receive) -> None:
    """Read on for a moment, or a client that is still sending would see a reset instead of our answer."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(2):
            while (await receive()).get("more_body"):
                await asyncio.sleep(0)
