"""What the server does for a host: it asks the user in the host's form, and restores withheld variables."""

import json
import os
import subprocess
import sys

import pytest
from mcp import Client, StdioServerParameters, types

from keepcoding.system.process_environments import macos_entries
from tests.hooked import begin, journal
from tests.support import Repo

pytestmark = pytest.mark.anyio

# Starts the server as Codex does, with few variables, and makes one checkpoint through it.
HOST = """
import sys, anyio
from mcp import Client, StdioServerParameters
async def main():
    async with Client(StdioServerParameters(command=sys.argv[1], args=sys.argv[2:])) as client:
        print((await client.call_tool("checkpoint_phase", {"summary": "Ready"})).content[0].text)
anyio.run(main)
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


def started_by_a_host(repo, *options):
    return StdioServerParameters(
        command=str(Repo.PROGRAM), args=["mcp", *options], cwd=repo.root, env=dict(os.environ)
    )


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_only_an_explicit_choice_in_the_hosts_form_answers_a_request(repo, mode):
    forms = [
        types.ElicitResult(action="decline"),
        types.ElicitResult(action="accept", content={}),
        types.ElicitResult(action="accept", content={"answer": "reject", "note": "No"}),
        types.ElicitResult(action="accept", content={"answer": "approve"}),
    ]
    asked = []

    async def fill_in(context, params):
        asked.append(params.message)
        return forms[len(asked) - 1]

    async with Client(started_by_a_host(begin(repo)), elicitation_callback=fill_in, mode=mode) as client:
        for number in range(len(forms)):
            arguments = {"scope": [f"docs/{number}.md"], "reason": "To explain it"}
            result = await client.call_tool("run_operation", {"operation": "request", "arguments": arguments})
            await client.call_tool("get_context", {})
    assert [f"docs/{number}.md" in message for number, message in enumerate(asked)] == [True] * 4
    assert result.structured_content["operatorAnswers"][0]["answered"][0]["status"] == "approved"
    with journal(repo) as connection:
        answers = connection.execute("SELECT status, note FROM approvals ORDER BY rowid").fetchall()
    assert answers == [("pending", ""), ("pending", ""), ("rejected", "No"), ("approved", "")]


async def test_under_windsurf_each_call_names_its_repository(repo):
    async with Client(started_by_a_host(begin(repo), "--host", "windsurf")) as client:
        without = await client.call_tool("get_context", {})
        named = await client.call_tool("get_context", {"project_root": str(repo.root)})
    assert (without.structured_content["error"]["code"], named.is_error) == ("invalid-project-root", False)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not show another process's variables")
@pytest.mark.parametrize(("options", "passes"), [(["--host", "codex"], True), ([], False)])
def test_a_checkpoint_sees_the_hosts_variables_but_no_credential(repo, options, passes):
    check = "import os, src.app\nassert src.app.STATE == os.environ['SHOP_STATE']\n"
    check += "assert 'DEPLOY' not in str(os.environ)\n"
    begin(repo, start=False).commit({"check.py": check})
    repo.ok("start")
    repo.write({"src/app.py": "STATE = 'ready'\n"})
    variables = {**os.environ, "SHOP_STATE": "ready", "DEPLOY_TOKEN": "not-for-tests"}
    host = [sys.executable, "-c", HOST, Repo.PROGRAM, "mcp", *options]
    reply = subprocess.run(host, cwd=repo.root, env=variables, capture_output=True, text=True).stdout
    assert (json.loads(reply)["passed"], "KeyError: 'SHOP_STATE'" in reply) == (passes, not passes)


def test_the_macos_record_of_a_process_is_parsed():
    record = (2).to_bytes(
        4, sys.byteorder
    ) + b"/bin/codex\0\0\0codex\0A=argument\0HOME=/h\0B=\0\0ptr_munge=1\0"
    assert macos_entries(record) == [b"HOME=/h", b"B="]
