"""Input past each limit, with the refusal that it must get. The tests and `scripts/bench limits` both run these."""

import http.client
import json
import os
import re
import select
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from keepcoding.claims import evidence, storage
from keepcoding.system.documents.limits import MAX_BYTES
from tests.clones import amend_commit, evidence_of, proof_file, receipt_of
from tests.limits.capped import ENDLESS, Call, hook_call, mcp_call, saving, sparse
from tests.projects import phase, plan

FILLING = MAX_BYTES - 100
TOO_LARGE = "larger than the limit of 4,194,304 bytes"
TOO_MANY = "more than 200,000 values"
TOO_DEEP = "more than 50 levels deep"
TOO_LONG = "more than 1,000 digits"
ALIAS_BOMB = "a0: &a0 [x, x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{level}: &a{level} [{', '.join([f'*a{level - 1}'] * 9)}]\n" for level in range(1, 12)
)


class Case(NamedTuple):
    prepare: Callable
    says: str
    code: int | None = 1  # None for a server, which goes on until it is stopped


def document(suffix, write, says):
    return Case(lambda stage: saving(stage, suffix, write()), says)


def scope(patterns, says):
    return document(".json", lambda: plan(phase(allowedScope=patterns())), says)


def sparse_file(name, *arguments):
    def prepare(stage):
        repo = stage.initialised()
        sparse(repo.root / name)
        return Call(repo, arguments)

    return prepare


def endless(*arguments):
    return lambda stage: Call(stage.initialised(), arguments, ENDLESS)


def idle_pipe(stage):
    repo = stage.initialised()
    os.mkfifo(repo.root / "plan.json")
    return Call(repo, ["plan", "save", "plan.json"])


def evaluation_bomb(stage):
    repo = stage.shop()
    repo.write({"eval.yaml": ALIAS_BOMB})
    return Call(repo, ["eval-corpus", "eval.yaml"])


def host_settings(host, name, write):
    def prepare(stage):
        repo = stage.shop()
        repo.write({name: write()})
        return Call(repo, ["install", host])

    return prepare


def endless_hook_payload(stage):
    repo = stage.initialised()
    return hook_call(repo, ENDLESS, afterwards=lambda: repo.cli("doctor").text)


def mcp_request(params):
    return lambda stage: mcp_call(stage.shop(), {"method": "ping", "params": params(), "id": 7})


def post_without_end(port, path):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:

        def until_answered():
            while not select.select([connection.sock], [], [], 0)[0]:
                yield b" " * 65536

        connection.request("POST", path, until_answered())
        with connection.getresponse() as response:
            return f"{response.status} {response.read().decode()}"


def endless_body(path, *arguments):
    def talk(process):
        try:
            return post_without_end(int(re.search(r"127\.0\.0\.1:(\d+)", process.stdout.readline())[1]), path)
        finally:
            process.terminate()

    def prepare(stage):
        repo = stage.shop()
        settings = [f"KEEP_CODING_ALLOWED_ROOTS={repo.root}", "KEEP_CODING_ALLOWED_COMMANDS_JSON=[]"]
        argv = [*settings, repo.PROGRAM, *arguments, "--port", "0"]
        return Call(repo, argv, program=Path("/usr/bin/env"), talk=talk)

    return prepare


def huge_in_head(pattern, *arguments):
    return lambda stage: Call(stage.with_huge_file(pattern, storage.MAX_BYTES), arguments)


def sparse_in_work_tree(find, *arguments):
    def prepare(stage):
        repo = stage.checkpointed()
        sparse(find(repo))
        return Call(repo, arguments)

    return prepare


def committed_receipt(write):
    def prepare(stage):
        repo = stage.checkpointed()
        receipt_of(repo, "cart").write_text(write())
        amend_commit(repo)
        return Call(repo, ["verify"])

    return prepare


def staged_evidence(stage):
    repo = stage.checkpointed()
    repo.write({".keep-coding/evidence/a.log": "fine\n"})
    repo.ok("claims", "append", "entity", "--id", "log", "--source-docs", "evidence/a.log#L1-L1")
    sparse(repo.root / ".keep-coding/evidence/a.log", evidence.MAX_BYTES + 1)
    repo.git("add", "-A")
    return Call(repo, ["claims", "check", "--staged"])


def blank_export(stage):
    return Call(stage.shop(), ["memory", "import", "-"], b"\n" * 6_000_000)


def claims_file(repo):
    repo.ok("claims", "init")
    return proof_file(repo, "claims.json")


CASES = {
    "plan: an 8 GiB file": Case(sparse_file("plan.json", "plan", "save", "plan.json"), TOO_LARGE),
    "plan: endless standard input": Case(endless("plan", "save", "-"), TOO_LARGE),
    "plan: an endless device": Case(endless("plan", "save", ENDLESS), TOO_LARGE),
    "plan: a pipe with no writer": Case(idle_pipe, "a pipe that nothing writes to", 3),
    "plan: deep JSON": document(".json", lambda: "[" * 100_000, TOO_DEEP),
    "plan: deep YAML": document(".yaml", lambda: "- " * (FILLING // 2), TOO_DEEP),
    "plan: deep TOML": document(".toml", lambda: "a = " + "[" * 100_000, TOO_DEEP),
    "plan: a deep TOML key": document(".toml", lambda: "a." * 100_000 + "a = 1", TOO_DEEP),
    "plan: many JSON values": document(".json", lambda: f"[{'{},' * (FILLING // 3)}]", TOO_MANY),
    "plan: many YAML values": document(".yaml", lambda: "- a\n" * (FILLING // 4), TOO_MANY),
    "plan: many TOML tables": document(
        ".toml", lambda: "".join(f"[k{number}{'.a' * 18}]\n" for number in range(80_000)), TOO_MANY
    ),
    "plan: a YAML alias bomb": document(".yaml", lambda: ALIAS_BOMB, TOO_MANY),
    "plan: YAML aliases of a long text": document(
        ".yaml", lambda: f"- &a {'x' * 20_000}\n" + "- *a\n" * 150_000, "more than 4,194,304 characters"
    ),
    "plan: a huge JSON number": document(".json", lambda: f"[{'9' * FILLING}]", TOO_LONG),
    "plan: a huge YAML number": document(".yaml", lambda: "a: 1" + ":1" * (FILLING // 2), TOO_LONG),
    "plan: a huge TOML number": document(".toml", lambda: "a = 0x" + "f" * FILLING, TOO_LONG),
    "plan: 2,001 phases": document(
        ".json", lambda: plan(*(phase(f"p{n}") for n in range(2001))), "at most 2000"
    ),
    "plan: 100,000 mistakes": document(".json", lambda: plan(nonGoals=[1] * 100_000), "over 1,000 problems"),
    "scope: braces that multiply": scope(lambda: ["{a,b}" * 100], "more than 200 patterns"),
    "scope: a huge range": scope(lambda: ["{1..99999999999999}"], "more than 200 patterns"),
    "scope: many stars": scope(lambda: ["*a" * 200], "at most 500 characters and 12 stars"),
    "scope: many ranges": scope(
        lambda: [f"{n}/{{1..200}}" for n in range(100_000)], "more than 2,000 patterns"
    ),
    "prompt: endless standard input": Case(endless("init"), TOO_LARGE),
    "task list: an 8 GiB file": Case(sparse_file("tasks.md", "plan", "import", "tasks.md"), TOO_LARGE),
    "policy: an 8 GiB file": Case(
        sparse_file(".git/keep-coding/policy.json", "policy", "show"), "limit of 1,048,576 bytes"
    ),
    "evaluation: a YAML alias bomb": Case(evaluation_bomb, TOO_MANY),
    "host settings: an 8 GiB file": Case(sparse_file(".mcp.json", "install", "claude"), "4,194,304 bytes"),
    "host settings: deep JSON": Case(
        host_settings("claude", ".mcp.json", lambda: '{"a":' * 100_000), TOO_DEEP
    ),
    "host settings: a deep TOML key": Case(
        host_settings("codex", ".codex/config.toml", lambda: "a." * 100_000 + "a = 1"), TOO_DEEP
    ),
    "hook: endless standard input": Case(endless_hook_payload, "larger than 67,108,864 bytes", 0),
    "memory hook: endless standard input": Case(endless("memory", "hook"), TOO_LARGE, 0),
    "MCP: endless standard input": Case(endless("mcp"), "larger than 16,777,216 bytes"),
    "MCP: a 40 MB message": Case(
        mcp_request(lambda: {"a": "x" * 40_000_000}), "larger than 16,777,216 bytes", 0
    ),
    "MCP: many values": Case(mcp_request(lambda: {"a": [[]] * 3_000_000}), TOO_MANY, 0),
    "MCP over HTTP: an endless body": Case(endless_body("/mcp", "mcp-http"), "over 1,048,576 bytes", None),
    "memory over HTTP: an endless body": Case(
        endless_body("/v1/episodes", "memory", "serve"), "over 2,097,152 bytes", None
    ),
    "memory import: an 8 GiB file": Case(sparse_file("m", "memory", "import", "m"), "1,073,741,824 bytes"),
    "memory import: an endless line": Case(endless("memory", "import", "-"), "limit of 8,388,608 bytes"),
    "memory import: many lines": Case(blank_export, "limit of 5,000,000 lines"),
    "claims: an 8 GiB graph": Case(sparse_in_work_tree(claims_file, "claims", "check"), "536,870,912 bytes"),
    "claims: a huge graph in HEAD": Case(
        huge_in_head("claim-parts/*.json", "claims", "check"), "536,870,912 bytes", 4
    ),
    "claims: huge staged evidence": Case(staged_evidence, "limit of 67,108,864 bytes"),
    "verify: a huge receipt": Case(huge_in_head("receipts/*.json", "verify"), "33,554,432 bytes"),
    "verify: a huge plan": Case(huge_in_head("plan-v*.json", "verify"), "33,554,432 bytes"),
    "verify: a huge graph": Case(huge_in_head("claim-parts/*.json", "verify"), "536,870,912 bytes", 4),
    "verify: a deep receipt": Case(committed_receipt(lambda: "[" * 100_000), TOO_DEEP),
    "verify: a receipt of many values": Case(
        committed_receipt(lambda: json.dumps([[]] * 7_000_000)), "more than 500,000 values"
    ),
    "verify: 8 GiB of evidence in the work tree": Case(
        sparse_in_work_tree(lambda repo: evidence_of(repo, "cart"), "verify"), "edited in the work tree"
    ),
    "verify: an 8 GiB graph in the work tree": Case(
        sparse_in_work_tree(claims_file, "verify"), "536,870,912 bytes"
    ),
    "adopt: huge evidence": Case(
        huge_in_head("claim-parts/*.json", "adopt", "--yes"), "536,870,912 bytes", 4
    ),
}
