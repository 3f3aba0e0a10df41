"""Start each of our servers on loopback, in a throw-away repository, and run schemathesis against it."""

import json
import math
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import httpx

from keepcoding.dashboard.site import PAGES
from scripts.fuzzing.target import last_release

_PROGRAMS = Path(sys.executable).parent
_REQUESTS_A_SECOND = 20  # roughly; a count, unlike a time, gives a busy machine the same search
_DASHBOARD_QUERY = ("page", "before", "version", "asOf", "phase", "q", "show", "target", "topic")
_MCP_HEADERS = {"Accept": "application/json, text/event-stream", "MCP-Protocol-Version": "2025-06-18"}
# We write the schemas of the dashboard and of MCP here, so only their statuses can be checked.
_BY_STATUS = (
    *("--checks", "not_a_server_error,status_code_conformance"),
    *("--phases", "fuzzing", "--mode", "positive"),
)


@dataclass
class Api:
    url: str
    schema: dict[str, Any]
    options: tuple[str, ...]
    headers: dict[str, str] = field(default_factory=dict)


@contextmanager
def memory_api(shop: Path) -> Iterator[Api]:
    """`memory serve` answers as its published schema says, and never with a 500."""
    with _serving(shop, "memory", "serve") as url:
        # A schema cannot say all that is refused, such as a validTo before its validFrom.
        options = ("--checks", "all", "--exclude-checks", "positive_data_acceptance")
        yield Api(url, _client().get(f"{url}/openapi.json").json(), options)


@contextmanager
def dashboard(shop: Path) -> Iterator[Api]:
    """No address of the dashboard gives a 500, as HTML or as JSON."""
    with _serving(shop, "dashboard") as url:
        yield Api(url, _openapi(_dashboard_paths(url), "200", "400", "404"), _BY_STATUS)


def _dashboard_paths(url: str) -> dict[str, Any]:
    with _client() as client:
        events = client.get(f"{url}/timeline.json").json()["events"]
        claims = client.get(f"{url}/knowledge.json").json()["claims"]
    ids = {
        "/phases/{id}": ["discount", "bill", "tax"],
        "/requirements/{id}": ["1"],
        "/attempts/{id}": [str(each["attempt"]) for each in events if each["attempt"]],
        "/claims/{id}": [each["id"] for each in claims],
        "/runs/{id}": [each["producedBy"] for each in claims],
    }
    query = [
        _parameter(name, "query", ["1", "2", "bill", "shop/cart.py::total"]) for name in _DASHBOARD_QUERY
    ]
    paths = {}
    for page in PAGES:
        own = [_parameter("id", "path", ids[page])] if "{id}" in page else []
        for path in (page, "/index.json" if page == "/" else f"{page}.json"):
            paths[path] = {"get": {"parameters": own + query}}
    return paths


@contextmanager
def mcp_http(shop: Path) -> Iterator[Api]:
    """No call of a tool, made from its own input schema, meets a bug of ours. No command may run."""
    limits = {"KEEP_CODING_ALLOWED_ROOTS": str(shop), "KEEP_CODING_ALLOWED_COMMANDS_JSON": "[]"}
    with _serving(shop, "mcp-http", "--tools", "all", **limits) as url:
        headers, tools = _open_session(url)
        origin, _, path = url.rpartition("/")
        # OpenAPI has one POST for each path, so the fragment, which is never sent, tells the tools apart.
        paths = {f"/{path}#{tool['name']}": {"post": {"requestBody": _call_of(tool, shop)}} for tool in tools}
        yield Api(origin, _openapi(paths, "200"), _BY_STATUS, headers)


SERVERS: dict[str, Callable[[Path], Any]] = {
    each.__name__: each for each in (memory_api, dashboard, mcp_http)
}


def fuzz(name: str, folder: Path, seconds: float) -> int:
    """Returns the number of requests that were generated."""
    with _shop() as shop, SERVERS[name](shop) as api:
        (folder / "openapi.json").write_text(json.dumps(api.schema))
        command = [str(_PROGRAMS / "schemathesis"), "run", "openapi.json", "--url", api.url, *api.options]
        examples = math.ceil(seconds * _REQUESTS_A_SECOND / len(api.schema["paths"]))
        command += ["--max-examples", str(examples), "--suppress-health-check", "too_slow"]
        command += ["--max-redirects", "0", "--no-color"]
        command += ["--request-timeout", "120", "--max-response-time", "120"]  # speed is for scripts/bench
        command += [word for pair in api.headers.items() for word in ("--header", ": ".join(pair))]
        environment = {**os.environ, "no_proxy": "*"}
        finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        report = finished.stdout + finished.stderr
        (folder / "report.log").write_text(report)
        if finished.returncode:
            (folder / "findings" / "schemathesis.txt").write_text(f"schemathesis objected\n\n{report}")
        # Over MCP a bug of ours is a 200, but it leaves its traceback in the temporary folder.
        for traceback in map(Path.read_text, shop.parent.glob("keep-coding-bug-*.log")):
            kind = re.findall(r"(?m)^[\w.]+(?=:|$)", traceback)[-1]
            (folder / "findings" / f"{kind}.txt").write_text(f"{kind} in the server\n\n{traceback}")
    generated = re.search(r"(\d+) generated", report)
    return int(generated[1]) if generated else 0


@contextmanager
def _shop() -> Iterator[Path]:
    """The last release's project, which has one of everything."""
    with tempfile.TemporaryDirectory() as scratch:
        subprocess.run(["tar", "-xf", last_release(), "--no-same-owner", "-m", "-C", scratch], check=True)
        yield Path(scratch).resolve() / "shop"


@contextmanager
def _serving(shop: Path, *words: str, **variables: str) -> Iterator[str]:
    """The server sees none of this machine's settings, and so no model and no other database."""
    environment = {
        **dict.fromkeys(("HOME", "TMPDIR"), str(shop.parent)),
        "PATH": os.environ["PATH"],
        "GIT_CONFIG_NOSYSTEM": "1",
        "KEEP_CODING_MEMORY_EMBEDDER": "none",
        **variables,
    }
    command = [str(_PROGRAMS / "keep-coding"), *words, "--port", "0", "--json"]
    with subprocess.Popen(command, cwd=shop, env=environment, stdout=subprocess.PIPE) as server:
        try:
            assert server.stdout
            yield json.loads(server.stdout.readline())["baseUrl"]
        finally:
            server.terminate()


def _client() -> httpx.Client:
    return httpx.Client(trust_env=False, timeout=60)


def _parameter(name: str, place: str, real_values: list[str]) -> dict[str, Any]:
    schema = {"anyOf": [{"enum": real_values}, {"type": "string"}]}
    return {"name": name, "in": place, "required": place == "path", "schema": schema}


def _openapi(paths: dict[str, Any], *statuses: str) -> dict[str, Any]:
    for methods in paths.values():
        for operation in methods.values():
            operation["responses"] = {status: {"description": status} for status in statuses}
    return {"openapi": "3.1.0", "info": {"title": "Keep Coding", "version": "0"}, "paths": paths}


def _open_session(url: str) -> tuple[dict[str, str], list[dict[str, Any]]]:
    """The headers that keep to the session, and the tools."""
    hello = {
        "protocolVersion": _MCP_HEADERS["MCP-Protocol-Version"],
        "capabilities": {},
        "clientInfo": {"name": "fuzz", "version": "0"},
    }
    with _client() as client:

        def send(headers: dict[str, str], **message: object) -> httpx.Response:
            return client.post(url, headers=headers, json={"jsonrpc": "2.0", **message}).raise_for_status()

        opened = send(_MCP_HEADERS, id=1, method="initialize", params=hello)
        headers = {**_MCP_HEADERS, "Mcp-Session-Id": opened.headers["mcp-session-id"]}
        send(headers, method="notifications/initialized")
        listed = send(headers, id=2, method="tools/list")
    return headers, json.loads(listed.text.partition("data:")[2])["result"]["tools"]


def _call_of(tool: dict[str, Any], shop: Path) -> dict[str, Any]:
    arguments = tool["inputSchema"]
    arguments["properties"]["project_root"] = {"const": str(shop)}
    call = _object(name={"const": tool["name"]}, arguments=arguments)
    message = _object(jsonrpc={"const": "2.0"}, id={"const": 3}, method={"const": "tools/call"}, params=call)
    return {"required": True, "content": {"application/json": {"schema": message}}}


def _object(**properties: object) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": [*properties],
        "additionalProperties": False,
    }
