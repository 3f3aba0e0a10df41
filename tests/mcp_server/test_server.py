import json
import os
from contextlib import asynccontextmanager

import anyio
import pytest
from mcp import Client, StdioServerParameters

from keepcoding.mcp_server import replies, server, tools
from keepcoding.mcp_server.access_limits import AccessLimits
from keepcoding.operations import files
from keepcoding.operations.catalogue import Call, Caller, NoInput, Reply, all_operations, operation
from tests.hooked import FILES, begin, phase, plan
from tests.support import Repo

pytestmark = pytest.mark.anyio

SLOW_CHECK = """
import os, pathlib, sys, time
pathlib.Path(sys.argv[1]).write_text(str(os.getpid()))
time.sleep(600)
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connected(repo, **options):
    async with Client(server.build(AccessLimits(repo.root), **options)) as client:
        yield client


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert json.loads(result.content[0].text) == result.structured_content
    assert result.is_error == (set(result.structured_content) == {"error"})
    return result.structured_content


async def test_the_default_list_is_small_and_says_what_is_read_only(repo):
    async with connected(repo) as client:
        listed = await client.list_tools()
    assert len(listed.tools) <= 8
    assert len(json.dumps(listed.model_dump(mode="json", by_alias=True, exclude_none=True))) <= 6000
    assert all("project_root" in tool.input_schema["properties"] for tool in listed.tools)
    read_only = {tool.name for tool in listed.tools if tool.annotations.read_only_hint}
    assert read_only == {"get_context", "describe_operations"}


async def test_the_default_tools_reach_every_agent_operation_and_no_other(repo):
    async with connected(repo) as client:
        described = (await answer(client, "describe_operations"))["operations"]
        for name, each in all_operations().items():
            arguments = {"no_such_key": 1}
            error = (await answer(client, "run_operation", operation=name, arguments=arguments))["error"]
            if each.caller is Caller.AGENT:
                assert (error["code"], name in described) == ("invalid-input", True), name
                schema = (await answer(client, "describe_operations", operation=name))["arguments"]
                assert "$ref" not in json.dumps(schema)
                assert set(schema["properties"]) <= set(each.input.model_fields)
            else:
                assert (error["code"], name in described) == ("operator-only", False), name


async def test_all_tools_hold_each_agent_operation_and_no_other(repo):
    offered = tools.offered(all_tools=True)
    async with connected(repo, all_tools=True) as client:
        listed = {tool.name: tool for tool in (await client.list_tools()).tools}
    for name, each in all_operations().items():
        assert (name in listed or name in tools.original_tools.COVERED) == (each.caller is Caller.AGENT), name
    assert all(tool.annotations.read_only_hint == offered[name].read_only for name, tool in listed.items())
    assert "allowedScope" in listed["save_plan"].input_schema["properties"]["phases"]["items"]["required"]


async def test_a_new_operation_needs_no_work_here(repo, monkeypatch):
    @operation(read_only=True)
    def divide(call: Call, request: NoInput) -> Reply:
        """Has a bug."""
        return Reply(next_step=str(1 / 0))

    monkeypatch.setattr(files, "divide", divide, raising=False)
    monkeypatch.setattr("tempfile.tempdir", str(repo.root))
    async with connected(repo) as client:
        assert "divide" in (await client.list_tools()).tools[-1].description
        assert (await answer(client, "run_operation", operation="divide"))["error"][
            "code"
        ] == "internal-error"
    assert "divide" in tools.offered(all_tools=True)


async def test_a_job_over_standard_streams(repo):
    repo.commit(FILES)
    program = StdioServerParameters(
        command=str(Repo.PROGRAM), args=["mcp"], cwd=repo.root, env=dict(os.environ)
    )
    steps = []

    async def on_progress(progress, total, message):
        steps.append((progress, message))

    async with Client(program) as client:
        assert (await answer(client, "get_context"))["error"]["code"] == "no-project"
        await answer(client, "initialize_project", prompt="Make the app ready")
        assert "`start_phase {" in (await answer(client, "save_plan", **plan()))["nextStep"]
        await answer(client, "start_phase", project_root=str(repo.root / "src"))
        assert "`checkpoint_phase {" in (await answer(client, "get_context"))["context"]
        repo.write({"src/app.py": "STATE = 'almost'\n"})
        assert (await answer(client, "checkpoint_phase", summary="Too early"))["passed"] is False
        repo.write({"src/app.py": "STATE = 'ready'\n"})
        result = await client.call_tool(
            "checkpoint_phase", {"summary": "Ready"}, progress_callback=on_progress
        )
        assert result.structured_content["commit"] == repo.git("rev-parse", "HEAD")
        assert (await answer(client, "complete_project"))["status"] == "COMPLETED"
    assert [progress for progress, _ in steps] == list(range(1, len(steps) + 1))
    assert any("check.py" in message for _, message in steps)


async def test_a_cancelled_checkpoint_stops_its_command_and_costs_nothing(repo, tmp_path):
    marker = tmp_path / "pid"
    repo.commit({"slow.py": SLOW_CHECK})
    begin(repo, phase(acceptanceCommands=[f"python slow.py {marker}"]))
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    head = repo.git("rev-parse", "HEAD")
    program = StdioServerParameters(
        command=str(Repo.PROGRAM), args=["mcp"], cwd=repo.root, env=dict(os.environ)
    )
    async with Client(program) as client:
        with anyio.fail_after(120):
            async with anyio.create_task_group() as calls:
                calls.start_soon(client.call_tool, "checkpoint_phase", {"summary": "Ready"})
                while not (marker.exists() and marker.read_text()):
                    await anyio.sleep(0.05)
                assert "gates are running" in (await answer(client, "get_context"))["context"]
                calls.cancel_scope.cancel()
            while "gates are running" in (await answer(client, "get_context"))["context"]:
                await anyio.sleep(0.05)
    with pytest.raises(ProcessLookupError):
        os.kill(int(marker.read_text()), 0)
    state = repo.ok("status")["phases"][0]
    assert (state["status"], state["attempts"], repo.git("rev-parse", "HEAD")) == ("IN_PROGRESS", 0, head)


async def test_wrong_calls_say_what_to_do(repo):
    begin(repo)
    async with connected(repo) as client:
        for tool, arguments, code, words in [
            ("start_fase", {}, "unknown-tool", "start_phase"),
            ("run_operation", {"operation": "decid"}, "unknown-operation", "decide"),
            ("run_operation", {"operation": "block", "arguments": {"call": 1}}, "invalid-input", "reason"),
            ("start_phase", {"phase_id": 7}, "invalid-input", "phase"),
            ("save_plan", {"contract": {}, "phases": [{"ids": "a"}]}, "invalid-plan", "phases[0].ids"),
            ("initialize_project", {"prompt": "x", "prompt_file": "/x"}, "invalid-input", "Unknown key"),
            ("get_context", {"project_root": 7}, "invalid-project-root", "absolute"),
            ("get_context", {"project_root": "missing"}, "not-a-repository", "missing"),
        ]:
            error = (await answer(client, tool, **arguments))["error"]
            assert (error["code"], words in error["message"], bool(error["hint"])) == (code, True, True), (
                error
            )
        shown = await answer(client, "run_operation", operation="keep-coding plan show")
        assert shown["phases"][0]["id"] == "build"


@pytest.mark.parametrize(
    "big",
    [
        "x" * 500_000,
        ["path/of/a/file"] * 50_000,
        [{"text": "y" * 900}] * 900,
        dict.fromkeys(map(str, range(99_999))),
    ],
    ids=lambda big: type(big).__name__,
)
def test_a_reply_is_bounded_and_keeps_its_shape(big):
    result = replies.result({"big": big, "passed": False, "nextStep": "Go on.", "name": "\udc80"})
    assert replies.MAX_CHARACTERS // 20 < len(result.content[0].text) <= replies.MAX_CHARACTERS
    shown = json.loads(result.model_dump_json(by_alias=True))["structuredContent"]
    assert (shown["truncated"], shown["nextStep"], type(shown["big"])) == (True, "Go on.", type(big))
