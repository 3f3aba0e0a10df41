"""Sound input of any size, up to its limit. The tests and `scripts/bench limits` both run these."""

import json
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import tomlkit
import yaml

from keepcoding.domain import globs
from keepcoding.domain.plan import MAX_PHASES
from keepcoding.domain.receipt import as_file, digest_of, sha256
from keepcoding.hooks.fast_path import MAX_INPUT_BYTES
from keepcoding.mcp_server.standard_input import MAX_MESSAGE_BYTES
from keepcoding.memory import export_format
from keepcoding.memory.inputs import MAX_CONTENT_CHARACTERS
from keepcoding.operations.project import MAX_PROMPT_CHARACTERS
from keepcoding.system.documents.limits import MAX_VALUES
from keepcoding.workflow.plans.importing.markdown import MAX_LINES
from tests.clones import amend_commit, clone_of, evidence_of, receipt_of
from tests.limits.capped import Call, hook_call, mcp_call, saving
from tests.projects import GOOD_CART, passes, phase, plan, planned, started


class Case(NamedTuple):
    prepare: Callable  # takes the stage and a size
    size: int
    unit: str
    says: str


def prose(characters):
    sentences = (f"Shelf {number} holds the lamps. " for number in range(characters // 20))
    return "".join(sentences)[:characters]


def chain(count):
    return [phase(f"p{n}", dependencies=[f"p{n - 1}"] if n else []) for n in range(count)]


def plan_as(suffix, dump):
    return lambda stage, count: saving(stage, suffix, dump(plan(*chain(count))))


def as_toml(document):
    tables = [f"[[phases]]\n{tomlkit.dumps(each)}" for each in document["phases"]]
    return "".join([tomlkit.dumps({"contract": document["contract"]}), *tables])


def prompt(stage, characters):
    return Call(stage.shop(), ["init"], prose(characters).encode())


def task_list(stage, lines):
    repo = stage.initialised()
    rows = (f"- [ ] Write shop/part{n}.py" if n % 20 else f"## Phase {n}: Part {n}" for n in range(lines))
    repo.write({"tasks.md": "\n".join(rows)})
    return Call(repo, ["plan", "import", "tasks.md"])


def scope_of(count, folder="shop"):
    return [f"{folder}/part{number}_*.py" for number in range(count)]


def checkpoint_in_scope(stage, patterns):
    repo = started(stage.shop(), phase(allowedScope=scope_of(patterns)))
    repo.write({f"shop/part{number}_a.py": "A = 1\n" for number in range(0, patterns, 10)})
    return Call(repo, ["checkpoint", "-m", "Write the parts"])


def replaced_scope(stage, patterns):
    repo = started(stage.shop(), phase(allowedScope=scope_of(patterns)))
    narrower = [pattern.replace("*", "a") for pattern in scope_of(patterns)]
    amendment = {"reason": "The names are known now", "phasePatches": {"cart": {"allowedScope": narrower}}}
    return Call(repo, ["plan", "amend", "-"], json.dumps(amendment).encode())


def side_by_side(stage, patterns):
    pair = [phase(name, allowedScope=scope_of(patterns, name), parallelSafe=True) for name in ("aa", "bb")]
    return Call(planned(stage.shop(), *pair), ["parallel"])


def hook_payload(stage, size):
    repo = started(stage.shop())
    write = {"file_path": str(repo.root / "README.md"), "content": "x" * (size - 1000)}
    payload = {"cwd": str(repo.root), "tool_name": "Write", "tool_input": write}
    return hook_call(repo, json.dumps(payload).encode())


def mcp_message(stage, size):
    padded = {"method": "ping", "params": {"_meta": {"padding": "x" * (size - 200)}}, "id": 7}
    return mcp_call(stage.shop(), padded)


def host_settings(stage, values):
    repo = stage.shop()
    allowed = [f"Read({number})" for number in range(values - 100)]
    repo.write({".claude/settings.json": json.dumps({"permissions": {"allow": allowed}}, indent=1)})
    return Call(repo, ["install", "claude"])


def episode(stage, characters):
    return Call(stage.shop(), ["memory", "remember", "-"], prose(characters).encode())


def export_lines(episodes, characters=100):
    yield {"format": export_format.FORMAT, "version": export_format.VERSION}
    company = {"type": "Company", "name": "Acme"}
    yield {
        "kind": "node",
        "recordedAt": "2020-01-01T00:00:00Z",
        "node": company,
        "since": "2020-01-01T00:00:00Z",
    }
    for number in range(episodes):
        time, name = f"2021-01-01T00:00:00.{number:06}Z", f"episode-{number:016x}"
        person = {"type": "Person", "name": f"Worker {number}"}
        said = {
            "content": f"Worker {number}: {prose(characters)}",
            "sourceType": "DOCUMENT",
            "timestamp": time,
        }
        rest = {"thread": None, "pending": None, "fingerprint": name}
        fact = {
            "subject": person,
            "predicate": "WORKS_AT",
            "object": company,
            "validFrom": time,
            "validTo": None,
        }
        yield {"kind": "episode", "recordedAt": time, "id": name, **said, **rest}
        yield {"kind": "node", "recordedAt": time, "node": person, "since": time}
        yield {"kind": "statement", "recordedAt": time, "episodeId": name, **fact}
    yield {"kind": "end", "lines": 3 * episodes + 1}


def memory_export(stage, episodes):
    text = "\n".join(map(json.dumps, export_lines(episodes)))
    return Call(stage.shop(), ["memory", "import", "-"], text.encode())


@cache
def with_receipts(stage, count):
    """Real checkpoints would take minutes, so the first one's proof is repeated for every later phase."""
    repo = started(stage.shop(), *chain(count))
    repo.write({"shop/cart.py": GOOD_CART})
    passes(repo)
    path = receipt_of(repo, "p0")
    receipt, part = json.loads(path.read_text()), evidence_of(repo, "p0")
    originals = json.dumps([receipt, part.read_text()])
    for number in range(1, count):
        renamed = originals.replace("-p0-", f"-p{number}-").replace(
            receipt["claimIds"][0], f"claim_{number:08x}"
        )
        later, claims = json.loads(renamed)
        part.with_name(f"{later['runId']}.json").write_text(claims)
        previous = {"path": f"receipts/{path.name}", "sha256": sha256(path.read_bytes())}
        later |= {"id": f"{number:012x}", "number": number + 1, "phase": f"p{number}", "previous": previous}
        later |= {
            "baseCodeTree": receipt["codeTree"],
            "changedFiles": {},
            "claimsHash": sha256(claims.encode()),
        }
        path = path.with_name(f"{number + 1:04}-p{number}-{later['id']}.json")
        path.write_bytes(as_file({**later, "digest": digest_of(later)}))
    amend_commit(repo)
    return repo


def in_clone(*arguments):
    return lambda stage, count: Call(clone_of(with_receipts(stage, count), stage.new_folder()), arguments)


CASES = {
    "plan save, JSON": Case(plan_as(".json", json.dumps), MAX_PHASES, "phases", "Saved plan"),
    "plan save, YAML": Case(plan_as(".yaml", yaml.safe_dump), MAX_PHASES, "phases", "Saved plan"),
    "plan save, TOML": Case(plan_as(".toml", as_toml), MAX_PHASES, "phases", "Saved plan"),
    "init": Case(prompt, MAX_PROMPT_CHARACTERS, "characters", "plan save"),
    "plan import": Case(task_list, MAX_LINES, "lines", "phases"),
    "checkpoint": Case(checkpoint_in_scope, globs.MAX_PATTERNS, "scope patterns", "Passed cart"),
    "plan amend": Case(replaced_scope, globs.MAX_PATTERNS, "scope patterns", "version 2"),
    "parallel": Case(side_by_side, globs.MAX_PATTERNS, "scope patterns", "bb"),
    "hook": Case(hook_payload, MAX_INPUT_BYTES, "bytes", "may change only"),
    "MCP message": Case(mcp_message, MAX_MESSAGE_BYTES, "bytes", '"id":7,"result"'),
    "install, host settings": Case(host_settings, MAX_VALUES, "values", ".claude/settings.json"),
    "memory remember": Case(episode, MAX_CONTENT_CHARACTERS, "characters", "episode-"),
    "memory import": Case(memory_export, 3000, "episodes", "Imported"),
    "verify": Case(in_clone("verify"), 1000, "receipts", "consistent"),
    "adopt": Case(in_clone("adopt", "--yes"), 1000, "receipts", "Adopted"),
}
