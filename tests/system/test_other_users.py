import json
import os
import socket
import stat
import subprocess
from contextlib import contextmanager

import httpx
import pytest

from keepcoding.system.http import peers
from tests.projects import FILES

NOBODY = 65534
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as a second user")


@contextmanager
def as_nobody():
    """A socket belongs to the effective user of the process that creates it."""
    os.seteuid(NOBODY)
    try:
        yield
    finally:
        os.seteuid(0)


@contextmanager
def serving(repo, *words):
    settings = {"KEEP_CODING_ALLOWED_ROOTS": str(repo.root), "KEEP_CODING_ALLOWED_COMMANDS_JSON": "[]"}
    command = [repo.PROGRAM, *words, "--port", "0", "--json"]
    with subprocess.Popen(
        command, cwd=repo.root, env=os.environ | settings, stdout=subprocess.PIPE
    ) as server:
        try:
            yield json.loads(server.stdout.readline())
        finally:
            server.terminate()


@as_root
@pytest.mark.parametrize(
    ("words", "path"),
    [(["dashboard"], "/live.json"), (["memory", "serve"], "/openapi.json"), (["mcp-http"], "/healthz")],
)
def test_a_server_answers_its_owner_and_whoever_has_the_token(shop, words, path):
    with (
        serving(shop, *words) as printed,
        httpx.Client(trust_env=False, headers={"Connection": "close"}) as client,
    ):
        url, token = printed["baseUrl"].removesuffix("/mcp") + path, printed["token"]
        assert printed["url"].endswith(f"?token={token}")
        assert client.get(url).status_code == client.get(f"{url}?token={token}").status_code == 200
        assert not client.cookies
        with as_nobody():
            assert client.get(url).status_code == client.get(f"{url}?token=wrong").status_code == 401
            assert client.get(url, headers={"Authorization": f"Bearer {token}"}).status_code == 200
            first_page = client.get(f"{url}?token={token}")
            assert first_page.status_code == 200 and token not in first_page.text
            assert client.get(url).status_code == 200  # by the cookie


@as_root
@pytest.mark.parametrize(
    ("listen", "connect"), [("127.0.0.1",) * 2, ("::1",) * 2, ("127.0.0.1", "::ffff:127.0.0.1")]
)
def test_the_owner_of_a_connection_is_told_apart(listen, connect):
    def family(host):
        return socket.AF_INET6 if ":" in host else socket.AF_INET

    try:
        listener = socket.create_server((listen, 0), family=family(listen))
        own = socket.socket(family(connect))
    except OSError:
        pytest.skip("this machine has no IPv6")
    with as_nobody():
        other = socket.socket(family(connect))
    with listener, own, other:
        for client, expected in ((own, True), (other, False)):
            client.connect((connect, listener.getsockname()[1]))
            accepted, address = listener.accept()
            with accepted:
                assert peers.is_same_user(address[:2], accepted.getsockname()[:2]) is expected
                client.close()
                assert not peers.is_same_user(address[:2], accepted.getsockname()[:2])


def test_lsof_finds_an_own_connection_and_no_other(monkeypatch):
    if not any(os.access(f"{folder}/lsof", os.X_OK) for folder in os.get_exec_path()):
        pytest.skip("needs lsof")
    monkeypatch.setattr("sys.platform", "darwin")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        server = listener.getsockname()
        with socket.create_connection(server) as client:
            address = client.getsockname()
            assert peers.is_same_user(address, server)
        assert not peers.is_same_user(address, server)


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize(
    "words",
    [
        ["init"],
        ["index"],
        ["memory", "remember", "Carts hold prices"],
        ["policy", "allow", "jq2", "--yes"],
        ["install", "claude"],
    ],
)
def test_whichever_command_makes_the_state_folder_makes_it_private(repo, tmp_path, monkeypatch, words):
    repo.commit(FILES)
    monkeypatch.setenv("KEEP_CODING_STATE_DIR", str(tmp_path / "state/shop"))
    repo.ok(*words, stdin="Add discounts to the cart")
    assert mode_of(tmp_path / "state/shop") == 0o700


def test_an_open_state_folder_is_closed_and_a_shared_one_is_refused(shop, tmp_path, monkeypatch):
    shop.ok("init", stdin="Add discounts to the cart")
    state = shop.root / ".git/keep-coding"
    state.chmod(0o755)
    assert shop.spawn("status").code == 0 and mode_of(state) == 0o700

    shared = tmp_path / "shared"
    shared.mkdir()
    shared.chmod(0o1777)
    monkeypatch.setenv("KEEP_CODING_STATE_DIR", str(shared))
    refused = shop.cli("init", stdin="Add discounts to the cart")
    assert (refused.code, mode_of(shared)) == (2, 0o1777) and "shared with other users" in refused.err
