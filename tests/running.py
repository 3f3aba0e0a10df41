"""Run commands through the real runner, under a policy that the test writes."""

import json
import os

from keepcoding.execution.executor import CommandExecutor, Job
from keepcoding.git.repository import Repository

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


def policy_path(repo):
    return repo.root / ".git/keep-coding/policy.json"


def set_policy(repo, **fields):
    policy_path(repo).parent.mkdir(exist_ok=True)
    policy_path(repo).write_text(json.dumps({"version": 1, **fields}))


def run(repo, command, *, workdir=None, purpose="acceptance", timeout_ms=120_000, executor=None, **options):
    executor = executor or CommandExecutor(Repository.at(repo.root))
    return executor.run(Job(command, purpose, workdir or repo.root, EMPTY_TREE, timeout_ms, **options))


def attested(repo):
    log = repo.root / ".git/keep-coding/attestations.jsonl"
    return [json.loads(line) for line in log.read_text().splitlines()]


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def put_on_path(monkeypatch, folder, name, body):
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    return script(folder / name, body)
