import json
import subprocess
import sys

import anyio
import pytest
from mcp import Client, StdioServerParameters

from keepcoding.git.repository import Repository
from keepcoding.memory.health import checks
from keepcoding.memory.settings import PREFIX
from tests.memory.sayings import fact
from tests.support import CHECKOUT


def teach(repo, company, at):
    words = f"Alice works at {company}"
    return repo.cli(
        "memory", "remember", words, "--fact", f"Person:Alice works_at Company:{company}", "--at", at
    )


@pytest.fixture
def configure(monkeypatch):
    def set_variables(**settings):
        for name, value in settings.items():
            monkeypatch.setenv(PREFIX + name.upper(), str(value))

    return set_variables


def test_remember_search_state_and_show_need_no_project_and_leave_the_work_tree_alone(repo):
    teach(repo, "Acme", "2020-01-01")
    taught = teach(repo, "Beta Labs", "2022-01-01").out
    assert "new    Alice works at Beta Labs  since 2022-01-01" in taught
    assert "ended  Alice works at Acme       2020-01-01 to 2022-01-01" in taught
    assert "Already remembered" in teach(repo, "Acme", "2020-01-01").out
    assert "adds no new fact" in teach(repo, "Beta Labs", "2023-01-01").out

    found = repo.cli("memory", "search", "where", "does", "Alice", "work").out
    assert " 1. Alice works at Beta Labs" in found and "STALE Alice works at Acme" in found
    assert "keyword only" in found
    [hit] = repo.ok("memory", "search", "alice", "--at", "2021-01-01", "--kind", "Fact")["hits"]
    assert "Alice works at Acme" in repo.cli("memory", "show", hit["episodeId"]).out
    assert repo.cli("memory", "search", "alice", "--context").out.startswith("<memory>")
    assert repo.cli("memory", "search", "zebra").out.startswith("Nothing found.")

    assert "Alice works at Beta Labs" in repo.cli("memory", "state", "alice").out
    assert "No fact holds" in repo.cli("memory", "state", "Acme").out
    assert len(repo.ok("memory", "state", "node-Person|Alice", "--history")["edges"]) == 2
    assert repo.git("status", "--porcelain", "--ignored") == ""


def test_text_and_facts_are_read_from_standard_input_and_from_files_as_people_save_them(repo):
    facts = json.dumps([fact("Zoë", "lives_in", "Oslo")], ensure_ascii=False)
    repo.write({"note.txt": "Zoë moved\r\n".encode("utf-16"), "facts.json": facts.encode("utf-8-sig")})
    from_files = repo.ok("memory", "remember", "--file", "note.txt", "--facts", "facts.json")
    piped = repo.ok("memory", "remember", "--facts", facts, stdin="Zoë moved\n")
    assert (from_files["relationshipsCreated"], piped["episodeId"]) == (1, from_files["episodeId"])


def test_remembered_text_cannot_drive_the_terminal(repo):
    episode = repo.ok("memory", "remember", "red \x1b[31m alert \udcff", "--fact", "T:\x1b[2J is T:x")[
        "episodeId"
    ]
    for arguments in (["search", "alert x"], ["show", episode], ["state", "x"]):
        assert "\\x1b" in (shown := repo.cli("memory", *arguments).out) and "\x1b" not in shown


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["remember", " "], 1, "must not be empty"),
        (["remember", "x" * 500_001], 1, "500000"),
        (["remember", "x", "--file", "x"], 2, "Both"),
        (["remember", "x", "--fact", "Alice works at Acme"], 2, "TYPE:NAME"),
        (["remember", "x", "--facts", "[{]"], 1, "JSON"),
        (
            ["remember", "x", "--facts", json.dumps(fact("a", "b", "c", 2021, 2020))],
            1,
            "later than validFrom",
        ),
        (["remember", "x", "--fact", "A|B:c is D:e"], 1, "cannot hold `|`"),
        (["remember", "x", "--at", "Tuesday"], 1, "ISO 8601"),
        (["remember", "x", "--at", "0001-01-01T00:00:00+05:00"], 1, "ISO 8601"),
        (["remember", "x", "--source-type", "gossip"], 1, "TOOL_OUTPUT"),
        (["search", "x", "-k", "0"], 1, "k: "),
        (["state", "Nobody"], 1, "no node Nobody"),
        (["show", "episode-0"], 1, "no episode"),
        (["promote", "fact-0"], 1, "no fact"),
        (["reindex"], 3, "no embedder"),
        (["export", "--format", "neo4j"], 2, "standard output"),
        (["import", "missing.jsonl"], 3, "missing.jsonl"),
        (["serve", "--host", "0.0.0.0"], 2, "token is required"),
        (["serve", "--port", "70000"], 2, "not a port"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_bad_input_is_refused_with_its_cause_and_changes_nothing(repo, arguments, code, cause):
    result = repo.cli("memory", *arguments, "--json")
    assert (result.code, cause in result.json["error"]["message"]) == (code, True), result.text
    assert not (repo.root / ".git/keep-coding").exists()


def test_a_failing_model_exits_4_names_the_episode_and_doctor_and_retry_follow_it_up(
    repo, configure, endpoint, with_model, with_embedder
):
    def warnings():
        return [check.hint for check in checks(Repository.at(repo.root)) if check.outcome == "warning"]

    configure(**with_model, **with_embedder, retries=0)
    endpoint.answers = [500, 500, {"facts": []}]
    failed = repo.cli("memory", "remember", "Alice joined Acme", "--json")
    assert (failed.code, failed.json["error"]["episodeId"][:8]) == (4, "episode-")
    assert warnings() == ["Run `keep-coding memory retry`."] * 2
    assert repo.cli("memory", "retry").code == 4
    assert "Extracted from 1 episode" in repo.cli("memory", "retry").out
    assert warnings() == []

    configure(embedding_model="another")
    assert warnings() == ["Run `keep-coding memory reindex`."]
    assert (repo.ok("memory", "reindex")["embedded"], warnings()) == (1, [])

    configure(timeout="soon")
    assert [check.outcome for check in checks(Repository.at(repo.root))] == ["problem"]


def test_export_and_import_move_a_memory_and_overwrite_nothing_unasked(repo, configure):
    teach(repo, "Acme", "2020-01-01")
    printed = repo.cli("memory", "export").out
    repo.ok("memory", "export", "memory.jsonl")
    assert repo.read("memory.jsonl") == printed
    assert repo.cli("memory", "export", "memory.jsonl").code == 1
    assert repo.cli("memory", "export", "memory.jsonl", "--force").code == 0
    assert "neo4j-admin" in repo.cli("memory", "export", "csv", "--format", "Neo4j").out
    assert "WORKS_AT" in repo.read("csv/facts.csv")

    configure(namespace="other")
    saved_on_windows = printed.replace("\n", "\r\n\r\n").encode("utf-16")
    assert "Imported 1 episode." in repo.cli("memory", "import", "-", stdin=saved_on_windows).out
    assert repo.cli("memory", "export").out == printed


CORE_INSTALL = """
import sys
sys.modules.update(dict.fromkeys("numpy onnxruntime tokenizers huggingface_hub instructor openai psycopg".split()))
sys.modules["opentelemetry.sdk"] = None
from keepcoding.__main__ import main
main()
"""


@pytest.mark.slow
def test_the_core_install_searches_by_keyword_and_names_the_extra_that_is_missing(repo, configure):
    def run(*arguments):
        command = [sys.executable, "-c", CORE_INSTALL, "memory", *arguments, "--json"]
        return subprocess.run(command, cwd=repo.root, capture_output=True, text=True).stdout

    configure(embedder="auto", model="m", model_url="http://localhost/v1")
    assert "needs the `memory` extra" in run("remember", "the cart rounds")
    found = json.loads(run("search", "cart"))
    assert (found["mode"], len(found["hits"])) == ("keyword", 1) and "`memory` extra" in found["notes"][0]
    configure(url="postgresql:///memory")
    assert "needs the `postgres` extra" in run("search", "cart")


@pytest.mark.slow
def test_an_agent_remembers_searches_reads_and_promotes_over_mcp(repo):
    async def converse():
        environment = {PREFIX + "EMBEDDER": "none"}
        server = StdioServerParameters(
            command=str(repo.PROGRAM), args=["mcp", "--tools", "all"], cwd=repo.root, env=environment
        )
        async with Client(server) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                assert not result.is_error, result
                return json.loads(result.content[0].text)

            await call("memory_remember", content="Alice joined", facts=[fact("Alice", "works_at", "Acme")])
            [hit] = (await call("memory_search", query="acme", kinds=["fact"]))["hits"]
            assert (await call("memory_state", node="Alice"))["edges"][0]["id"] == hit["id"]
            assert (await call("memory_promote", factId=hit["id"]))["claimId"].startswith("claim_")

    anyio.run(converse)


@pytest.mark.slow
def test_the_demonstration_meets_its_four_goals():
    finished = subprocess.run(
        [sys.executable, CHECKOUT / "scripts/memory_demo.py"], capture_output=True, text=True
    )
    verdicts = [line[:7] for line in finished.stdout.splitlines()[-4:]]
    assert (finished.returncode, verdicts) == (0, ["PASS G1", "PASS G2", "PASS G3", "PASS G4"]), (
        finished.stderr
    )
