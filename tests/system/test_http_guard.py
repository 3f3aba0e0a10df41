import asyncio

import pytest

from keepcoding.system.http.guard import ANY_HOST, HttpGuard, is_loopback


async def echo(scope, receive, send):
    body = (await receive())["body"]
    await send({"type": "http.response.start", "status": 200, "headers": []})
    await send({"type": "http.response.body", "body": body + (await receive())["type"].encode()})


def exchange(*headers, chunks=(b"",), path="/", kind="http", complete=True, **options):
    """The messages that the guard sends for one request."""
    pairs = [tuple(part.strip().encode("latin-1") for part in header.split(":", 1)) for header in headers]
    incoming = [{"type": "http.request", "body": chunk, "more_body": True} for chunk in chunks]
    incoming[-1]["more_body"] = not complete
    sent = []

    async def receive():
        return incoming.pop(0) if incoming else {"type": "http.disconnect"}

    async def send(message):
        sent.append(message)

    guard = HttpGuard(echo, **options)
    if guard.generated_token:
        pairs.append((b"authorization", f"Bearer {guard.generated_token}".encode()))
    asyncio.run(
        guard({"type": kind, "path": path, "headers": pairs, "server": ("127.0.0.1", 9)}, receive, send)
    )
    return sent


def status(*headers, **options):
    return exchange(*headers, **options)[0]["status"]


def test_what_is_loopback():
    assert all(
        map(
            is_loopback,
            ["localhost", "LOCALHOST.", "127.0.0.1", "127.8.8.8", "::1", "[::1]", "::ffff:127.0.0.1"],
        )
    )
    assert not any(
        map(is_loopback, ["", "0.0.0.0", "::", "192.0.2.1", "localhost.example", "127.0.0.1.example"])
    )


@pytest.mark.parametrize(
    ("host", "expected"),
    [
        *((host, 200) for host in ("localhost:80", "127.0.0.1", "[::1]:9", "Team.Example:8080")),
        *(
            (host, 421)
            for host in ("evil.example", "", "localhost:x", "evil.example@localhost", "localhost/x", "[")
        ),
    ],
)
def test_host(host, expected):
    assert status(f"host: {host}", allowed_hosts=["team.example"]) == expected


def test_there_must_be_exactly_one_host():
    assert status(allowed_hosts=[ANY_HOST]) == status("host: localhost", "host: evil.example") == 421
    assert status("host: any.example", allowed_hosts=[ANY_HOST]) == 200


@pytest.mark.parametrize(
    ("origin", "expected"),
    [
        *((origin, 200) for origin in ("http://127.0.0.1:9", "http://localhost:9")),
        *(
            (origin, 403)
            for origin in ("null", "", "http://localhost:10", "http://evil.example:9", "ftp://localhost:9")
        ),
    ],
)
def test_origin(origin, expected):
    assert status("host: 127.0.0.1:9", f"origin: {origin}") == expected


def test_token():
    def presenting(*values, token="s3cret", **options):
        return status(
            "host: localhost", *(f"authorization: {each}" for each in values), token=token, **options
        )

    assert presenting("Bearer s3cret") == presenting("bearer  s3cret") == presenting(open_paths=["/"]) == 200
    assert {
        presenting(),
        presenting("Bearer s3cre"),
        presenting("Basic s3cret"),
        presenting("Bearer \xe9"),
    } == {401}
    assert presenting("Bearer s3cret", "Bearer x") == presenting("Bearer ", token="") == 401


def test_the_body_limit_holds_whether_or_not_the_length_is_stated():
    limit = {"max_body_bytes": 4}
    assert status("host: localhost", "content-length: 5", **limit) == 413
    assert status("host: localhost", "content-length: " + "9" * 5000, **limit) == 413
    assert status("host: localhost", chunks=[b"abc", b"de"], **limit) == 413
    assert exchange("host: localhost", chunks=[b"ab", b"cd"], **limit)[1]["body"] == b"abcdhttp.disconnect"


def test_half_a_request_and_a_websocket_never_reach_the_app():
    assert exchange("host: localhost", chunks=[b"ab"], complete=False) == []
    assert exchange("host: localhost", kind="websocket") == [{"type": "websocket.close", "code": 1008}]
