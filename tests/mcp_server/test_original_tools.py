"""Every tool of the original, called by its name with its arguments."""

import anyio
from mcp import Client

from keepcoding.mcp_server import original_tools, server
from keepcoding.mcp_server.access_limits import AccessLimits
from tests.hooked import FILES, phase, plan
from tests.support import Repo

PATCH = "--- a/src/app.py\n+++ b/src/app.py\n@@ -1 +1 @@\n-STATE = 'new'\n+STATE = 'ready'\n"


def test_a_job_with_all_31(repo, tmp_path):
    repo.commit({**FILES, "src/use.py": "import app\n", "src/other.py": "X = 1\n"})
    called = set()

    async def job():
        async with Client(server.build(AccessLimits(tmp_path), all_tools=True)) as client:
            schemas = {tool.name: tool.input_schema for tool in (await client.list_tools()).tools}

            async def call(tool, fails=False, **arguments):
                called.add(tool)
                assert set(arguments) <= set(schemas[tool]["properties"]), tool
                result = await client.call_tool(tool, {"project_root": str(repo.root), **arguments})
                assert result.is_error == fails, result.content[0].text
                return result.structured_content

            for part in (planning, reading, working, assuming, side_by_side):
                await part(call, repo)

    anyio.run(job)
    assert called == {tool.name for tool in original_tools.TOOLS}
    assert len(called) == 31


async def planning(call, repo):
    assert (await call("initialize_project", prompt="Make the app ready"))["status"] == "PLANNING"
    await call(
        "save_plan", **plan(nonGoals=[], constraints=["A rule. " * 200], invariants=[], playbookOptIn=True)
    )
    later = [
        phase(
            name,
            allowedScope=[f"{name}/**"],
            dependencies=["build"],
            parallelSafe=True,
            verificationKind="non-code",
        )
        for name in ("docs", "site")
    ]
    amended = await call(
        "amend_plan",
        reason="The pages must change too",
        add_phases=later,
        supersede_phase_ids=[],
        contract_patch=None,
    )
    assert (amended["phases"], amended["applied"]) == (["build", "docs", "site"], False)
    repo.ok("approve", amended["id"], "--yes")


async def reading(call, repo):
    brief = await call("get_context", max_chars=1000, include_snapshot=True, usage_tokens=5)
    assert (len(brief["context"]), brief["snapshot"]["status"]) == (1000, "ACTIVE")
    assert 'start_phase {"phase_id": "build"}' in brief["context"]
    assert await call("get_context", since_sequence=brief["sequence"]) == {
        "unchanged": True,
        "sequence": brief["sequence"],
    }
    assert (await call("get_status"))["phases"][0]["id"] == "build"
    assert "src/use.py" in (await call("get_impact", target="src/app.py", max_depth=1))["files"]
    assert (
        "file:src/use.py"
        in (await call("expand_graph", terms=[], node_ids=["file:src/app.py"], limit=9))["nodes"]
    )
    assert (await call("get_file_digest", file_path="src/use.py"))["imports"] == ["app"]
    assert (await call("list_files", max_files=1))["files"] == ["check.py"]
    assert (await call("read_file", file_path="check.py", start_line=1, end_line=1))[
        "content"
    ] == "1: import sys"
    assert (await call("search_code", query="guide", max_results=5))["matches"][0]["path"] == "docs/guide.md"


async def working(call, repo):
    await call("start_phase", phase_id="build")
    await call("apply_patch", phase_id="build", patch=PATCH)
    assert "+STATE = 'ready'" in (await call("get_diff", max_chars=1000))["diff"]
    await call("restore_phase_baseline", phase_id="build")
    assert repo.read("src/app.py") == FILES["src/app.py"]
    await call("start_phase", phase_id="build")

    asked = await call("request_approval", phase_id="build", prompt="May the state be text?")
    refused = await call(
        "resolve_approval", fails=True, approval_id=asked["id"], approved=True, note="Surely"
    )
    assert f"keep-coding approve {asked['id']}" in refused["error"]["hint"]
    assert repo.ok("status")["status"] == "AWAITING_APPROVAL"
    repo.ok("approve", asked["id"], "--yes")

    await call("record_budget_usage", scope="project", scope_id="any", estimated_tokens=10)
    spent = await call(
        "record_budget_usage", scope="phase", scope_id="build", tokens=100, wall_clock_ms=1, cost_usd=0.5
    )
    assert (spent["tokens"], spent["costUsd"]) == (115, 0.5)
    await call(
        "record_decision",
        phase_id=None,
        title="Use text",
        rationale="It reads well",
        alternatives=["An enum"],
    )
    assert (await call("record_failure", phase_id="build", summary="An enum broke it", fingerprint="enum"))[
        "count"
    ] == 1


async def assuming(call, repo):
    alternatives = [{"interpretation": "A number", "whyRejected": "The check reads text"}]
    right, wrong = [
        await call(
            "record_assumption",
            phase_id="build",
            statement=statement,
            confidence=0.9,
            alternatives=alternatives,
        )
        for statement in ("The state is text", "The state is upper case")
    ]
    assert (await call("confirm_assumption", assumption_id=right["id"], evidence="check.py"))[
        "status"
    ] == "confirmed"
    await call("link_assumption", assumption_id=wrong["id"], node_ids=["file:src/app.py"])
    correction = await call(
        "invalidate_assumption", assumption_id=wrong["id"], root_cause="It is lower case", max_hops=2
    )
    assert set(correction["radius"]["files"]) == {"src/app.py", "src/use.py"}
    widened = await call(
        "expand_correction_scope",
        correction_id=correction["correctionId"],
        additional_node_ids=["file:src/other.py"],
        justification="It repeats the state",
    )
    assert "src/other.py" in widened["radius"]["files"]
    await call("apply_patch", phase_id="build", patch=PATCH)
    assert (await call("checkpoint_phase", phase_id="build", summary="Make it ready"))["passed"]
    await call("remember_phase_template", phase_id="build")
    assert (await call("suggest_phases", query="set the state to ready"))["suggestions"]


async def side_by_side(call, repo):
    for tree in (await call("prepare_parallel_phases", phase_ids=["docs", "site"]))["worktrees"]:
        Repo(repo.root / tree["path"]).write({f"{tree['phase']}/ready.md": "It is ready.\n"})
        landed = await call(
            "checkpoint_parallel_phase", phase_id=tree["phase"], summary="Say that it is ready"
        )
        assert landed["passed"], landed
    completed = await call("complete_project")
    assert (completed["status"], repo.read("site/ready.md")) == ("COMPLETED", "It is ready.\n")
    assert "Make the app ready" in completed["prDescription"]
