import json
import os
import subprocess
from contextlib import contextmanager

import anyio
import httpx
import pytest
from mcp import Client

from keepcoding.mcp_server.http import HttpSettings
from tests.hooked import CHECK, begin, phase
from tests.scripted_models import pinned, quiet_environment
from tests.support import CHECKOUT, Repo

INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "t", "version": "1"},
    },
}


def variables(root, **more):
    settings = {
        "ALLOWED_ROOTS": str(root),
        "ALLOWED_COMMANDS_JSON": json.dumps([CHECK]),
        "HTTP_PORT": "0",
        **more,
    }
    return {f"KEEP_CODING_{name}": value for name, value in settings.items()}


@contextmanager
def serving(root, *options, **more):
    command = [Repo.PROGRAM, "mcp-http", "--json", *options]
    with subprocess.Popen(
        command, env={**os.environ, **variables(root, **more)}, stdout=subprocess.PIPE
    ) as process:
        try:
            yield json.loads(process.stdout.readline())["url"]
        finally:
            process.terminate()
    assert process.returncode == 0


def call(url, tool, root, **arguments):
    async def one_call():
        async with Client(url) as client:
            return await client.call_tool(tool, {"project_root": root and str(root), **arguments})

    return anyio.run(one_call).structured_content


def test_the_door_checks_host_origin_token_and_size(repo):
    settings = {"BEARER_TOKEN": "dummy", "MAX_BODY_BYTES": "2000", "ALLOWED_HOSTS": "a.test, b.test:80"}
    with serving(repo.root, HTTP_PATH="/rpc", **settings) as url, httpx.Client(trust_env=False) as client:

        def status(body=INITIALIZE, **headers):
            usual = {"Accept": "application/json, text/event-stream", "Authorization": "Bearer dummy"}
            return client.post(url, json=body, headers={**usual, **headers}).status_code

        assert url.startswith("http://127.0.0.1:") and url.endswith("/rpc")
        assert (status(), status(Host="b.test")) == (200, 200)
        assert (status(Authorization="Bearer wrong"), status(Authorization="")) == (401, 401)
        assert (status(Host="other.test"), status(Origin="http://other.test")) == (421, 403)
        assert (status({**INITIALIZE, "padding": "x" * 2000}), status("not a message")) == (413, 400)
        assert client.get(url.replace("/rpc", "/healthz")).json()["status"] == "ok"


def test_only_the_allowed_roots_and_commands_are_reached(tmp_path):
    inside, outside = Repo.create(tmp_path / "served/repo"), begin(Repo.create(tmp_path / "served-too"))
    (tmp_path / "served/link").symlink_to(outside.root)
    (tmp_path / "alias").symlink_to(tmp_path / "served")
    ran = tmp_path / "ran"
    inside.commit({"touch.py": f"open({str(ran)!r}, 'w')", "src/test_app.py": "import app\n"})
    selective = {"commandTemplate": "python touch.py {tests}", "fullSuiteCommands": ["python touch.py"]}
    begin(inside, phase(), selectiveTests=selective)
    inside.write({"src/app.py": "STATE = 'ready'\n"})

    roots = os.pathsep.join([str(tmp_path / "alias"), str(outside.root / "src")])
    with serving(roots, "--tools", "all") as url:
        assert call(url, "get_status", inside.root)["activePhase"] == "build"
        for root in (
            outside.root,
            tmp_path / "served/link",
            tmp_path / "served/../served-too",
            outside.root / "src",
        ):
            assert call(url, "get_status", root)["error"]["code"] == "root-not-allowed", root
        for root in (None, "served/repo"):
            assert call(url, "get_status", root)["error"]["code"] == "invalid-project-root"

        assert call(url, "install", inside.root, hosts=["claude"])["error"]["code"] == "local-only"
        for tool, arguments in [
            ("checkpoint_phase", {"summary": "Ready"}),
            ("index", {"learn": "python touch.py"}),
            ("claims_capture", {"command": "python touch.py"}),
        ]:
            assert call(url, tool, inside.root, **arguments)["error"]["code"] == "policy-denied", tool
    assert not ran.exists()


def test_with_no_list_of_commands_only_those_of_an_approved_plan_run(repo):
    begin(repo, phase())
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    plan = {key: value for key, value in repo.ok("plan", "show").items() if key in ("contract", "phases")}
    with serving(repo.root, "--tools", "all", ALLOWED_COMMANDS_JSON="") as url:
        refused = call(url, "checkpoint_phase", repo.root, summary="Ready")["error"]
        assert refused["code"] == "policy-denied" and "operator approved" in refused["message"]

        held = call(url, "save_plan", repo.root, **plan)
        assert not held["applied"] and CHECK in repo.cli("log").out + repo.cli("status", "--json").out
        assert call(url, "checkpoint_phase", repo.root, summary="Ready")["error"]["code"] == "policy-denied"
        repo.ok("approve", held["id"], "--yes")

        patch = {"build": {"acceptanceCommands": [CHECK, "python other.py"]}}
        amendment = {"reason": "Check some more", "phasePatches": patch}
        assert not call(url, "amend_plan", repo.root, **amendment)["applied"]
        assert (
            call(url, "claims_capture", repo.root, command="python other.py")["error"]["code"]
            == "policy-denied"
        )
        assert call(url, "checkpoint_phase", repo.root, summary="Ready")["passed"]


@pytest.mark.parametrize(
    ("wrong", "named"),
    [
        ({"ALLOWED_ROOTS": ""}, "ALLOWED_ROOTS"),
        ({"ALLOWED_ROOTS": "missing"}, "ALLOWED_ROOTS"),
        ({"ALLOWED_COMMANDS_JSON": '"pytest"'}, "ALLOWED_COMMANDS_JSON"),
        ({"HTTP_HOST": "0.0.0.0", "ALLOWED_HOSTS": "a.test"}, "BEARER_TOKEN"),
        ({"HTTP_HOST": "0.0.0.0", "BEARER_TOKEN": "dummy"}, "ALLOWED_HOSTS"),
        ({"HTTP_PORT": "http"}, "HTTP_PORT"),
        ({"HTTP_PATH": "/{x}"}, "HTTP_PATH"),
        ({"MAX_BODY_BYTES": "0"}, "MAX_BODY_BYTES"),
    ],
)
def test_a_wrong_setting_is_named_before_anything_listens(repo, monkeypatch, wrong, named):
    monkeypatch.setattr("keepcoding.system.http.serving.bind", lambda *_: pytest.fail("it tried to listen"))
    for name, value in variables(repo.root, **wrong).items():
        monkeypatch.setenv(name, value)
    result = repo.cli("mcp-http")
    assert (result.code, f"KEEP_CODING_{named}" in result.err) == (2, True)


def test_the_defaults(repo):
    required = variables(repo.root, HTTP_PORT="")
    settings = HttpSettings.read(required, None, None)
    assert (settings.host, settings.port, settings.path, settings.token) == ("127.0.0.1", 8787, "/mcp", None)
    assert settings.max_body_bytes == 1024 * 1024
    assert HttpSettings.read({**required, "PORT": "9000"}, None, None).port == 9000
    assert HttpSettings.read({**required, "PORT": "9000"}, "::1", 0).allowed_hosts == ("[::1]",)


def run_checker(program, home, cwd, *arguments):
    environment = quiet_environment(home)
    environment["PATH"] = f"{CHECKOUT / '.tools/node/bin'}{os.pathsep}{environment['PATH']}"
    command = [pinned(program), *map(str, arguments)]
    finished = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


@pytest.mark.slow
def test_the_inspector_lists_and_calls(repo, isolated_home):
    pinned("mcp-inspector")
    begin(repo)
    over_stdio = ("--cli", Repo.PROGRAM, "mcp", "--method", "tools/call", "--tool-name", "get_context")
    reply = run_checker(
        "mcp-inspector", isolated_home, repo.root, *over_stdio, "--tool-arg", f"project_root={repo.root}"
    )
    assert "Make the app ready" in json.loads(reply)["structuredContent"]["context"]
    with serving(repo.root, "--tools", "all", BEARER_TOKEN="dummy") as url:
        over_http = ("--cli", url, "--transport", "http", "--header", "Authorization: Bearer dummy")
        listed = run_checker("mcp-inspector", isolated_home, repo.root, *over_http, "--method", "tools/list")
    assert "apply_patch" in {tool["name"] for tool in json.loads(listed)["tools"]}


@pytest.mark.slow
def test_the_conformance_scenarios_pass(repo, isolated_home):
    pinned("conformance")
    with serving(repo.root) as url:
        for scenario in ("server-initialize", "ping", "tools-list", "dns-rebinding-protection"):
            report = run_checker(
                "conformance", isolated_home, isolated_home, "server", "--url", url, "--scenario", scenario
            )
            assert ", 0 failed" in report, report
