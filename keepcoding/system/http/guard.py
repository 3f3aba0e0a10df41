"""What every HTTP door checks before it reads a request: Host, Origin, bearer token and body size."""

import asyncio
import contextlib
import hmac
import ipaddress
import json
from collections.abc import Awaitable, Callable, Collection, MutableMapping
from typing import Any, NamedTuple
from urllib.parse import urlsplit

Message = MutableMapping[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]
App = Callable[[Message, Receive, Send], Awaitable[None]]

ANY_HOST = "*"
MAX_BODY_BYTES = 1024 * 1024


class Refusal(NamedTuple):
    status: int
    code: str
    message: str
    hint: str

    def as_json(self) -> dict[str, object]:
        return {"error": {"code": self.code, "message": self.message, "hint": self.hint}}


_WRONG_HOST = Refusal(
    421, "host-not-allowed", "This server does not answer to that Host.", "Use the URL that it printed."
)
_WRONG_ORIGIN = Refusal(
    403, "origin-not-allowed", "Pages from that Origin may not call this server.", "Call it directly."
)
_WRONG_TOKEN = Refusal(
    401, "unauthorized", "The bearer token is missing or wrong.", "Send `Authorization: Bearer TOKEN`."
)


def is_loopback(host: str) -> bool:
    """Whether a name or address, without a port, can only mean this machine. Nothing is looked up."""
    try:
        address = ipaddress.ip_address(host.removeprefix("[").removesuffix("]"))
    except ValueError:
        return host.lower().removesuffix(".") == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class HttpGuard:
    """ASGI middleware. Loopback names are always allowed as Host, and the server's own pages as Origin.

    `open_paths` need no token; the other checks still apply to them.
    """

    def __init__(
        self,
        app: App,
        *,
        allowed_hosts: Collection[str] = (),
        allowed_origins: Collection[str] = (),
        token: str | None = None,
        open_paths: Collection[str] = (),
        most_body_bytes: int = MAX_BODY_BYTES,
        render: Callable[[Refusal], object] = Refusal.as_json,
    ) -> None:
        self._app = app
        self._hosts = {_name_and_port(host)[0] or host.lower() for host in allowed_hosts}
        self._origins = {origin.lower().rstrip("/") for origin in allowed_origins}
        self._token = token
        self._open_paths = open_paths
        self._most_body_bytes = most_body_bytes
        self._render = render
        self._too_large = Refusal(
            413, "body-too-large", f"The body is over {most_body_bytes:,} bytes.", "Send less at a time."
        )

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await self._app(scope, receive, send)
        elif scope["type"] != "http":
            await send({"type": "websocket.close", "code": 1008})
        elif refusal := self._check_headers(scope):
            if refusal is self._too_large:
                await _discard_body(receive)
            await self._refuse(refusal, send)
        else:
            await self._pass_on(scope, receive, send)

    def _check_headers(self, scope: Message) -> Refusal | None:
        def values(name: bytes) -> list[str]:
            return [value.decode("latin-1") for key, value in scope["headers"] if key == name]

        hosts = values(b"host")
        if len(hosts) != 1 or not self._allows_host(hosts[0]):
            return _WRONG_HOST
        if not all(self._allows_origin(origin, hosts[0]) for origin in values(b"origin")):
            return _WRONG_ORIGIN
        if scope["path"] not in self._open_paths and not self._accepts(values(b"authorization")):
            return _WRONG_TOKEN
        for length in values(b"content-length"):
            if length.isdecimal() and (len(length) > 18 or int(length) > self._most_body_bytes):
                return self._too_large
        return None

    def _allows_host(self, host: str) -> bool:
        name, _ = _name_and_port(host)
        return bool(name) and (is_loopback(name) or name in self._hosts or ANY_HOST in self._hosts)

    def _allows_origin(self, origin: str, host: str) -> bool:
        scheme, _, authority = origin.lower().partition("://")
        if origin.lower() in self._origins:
            return True
        (name, port), (our_name, our_port) = _name_and_port(authority), _name_and_port(host)
        same_machine = name == our_name or (is_loopback(name) and is_loopback(our_name))
        return scheme in ("http", "https") and same_machine and port == our_port

    def _accepts(self, authorizations: list[str]) -> bool:
        if self._token is None:
            return True
        scheme, _, given = authorizations[0].partition(" ") if len(authorizations) == 1 else ("", "", "")
        matches = hmac.compare_digest(given.strip().encode("latin-1"), self._token.encode(errors="replace"))
        return matches and scheme.lower() == "bearer" and bool(self._token)

    async def _pass_on(self, scope: Message, receive: Receive, send: Send) -> None:
        """A chunked body states no length, so it is read here, before the app can act on a part of it."""
        body, more = bytearray(), True
        while more:
            message = await receive()
            if message["type"] != "http.request":
                return
            body += message.get("body", b"")
            more = message.get("more_body", False)
            if len(body) > self._most_body_bytes:
                if more:
                    await _discard_body(receive)
                await self._refuse(self._too_large, send)
                return
        unread: list[Message] = [{"type": "http.request", "body": bytes(body), "more_body": False}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        await self._app(scope, replay, send)

    async def _refuse(self, refusal: Refusal, send: Send) -> None:
        body = json.dumps(self._render(refusal)).encode()
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(body))]
        if refusal is _WRONG_TOKEN:
            headers.append((b"www-authenticate", b"Bearer"))
        await send({"type": "http.response.start", "status": refusal.status, "headers": headers})
        await send({"type": "http.response.body", "body": body})


def _name_and_port(authority: str) -> tuple[str, int | None]:
    """The name is empty for anything but a plain `host[:port]`."""
    try:
        parts = urlsplit(f"//{authority}")
        if parts.netloc != authority or "@" in authority:
            return "", None
        return parts.hostname or "", parts.port
    except ValueError:
        return "", None


async def _discard_body(receive: Receive) -> None:
    """For a moment only. A client that is still sending would see a reset connection, and not our answer."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(2):
            while (await receive()).get("more_body"):
                await asyncio.sleep(0)
