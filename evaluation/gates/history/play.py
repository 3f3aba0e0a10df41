"""Play one real commit in a throw-away clone."""

import json
import os
import shutil
import subprocess
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from evaluation.gates.benchmark.agent import Agent
from evaluation.gates.history.commits import RealCommit, Work
from keepcoding.git.repository import Repository

Row = dict[str, Any]
# It adds a test or lets one run, says why it cannot, or amends the phase to a kind that is no weaker.
_ANSWERED_BY_THE_AGENT = {"untested-code", "nothing-proved", "tests-skipped", "wrong-kind"}


class Player:
    def __init__(self, commit: RealCommit, options: Namespace, root: Path) -> None:
        self._commit, self._options = commit, options
        commit.repo.run("clone", "-q", "--shared", "--no-checkout", ".", str(root))
        self._repo, self._agent = Repository.at(root), Agent(root, [])
        for name, value in (("user.name", "Replay"), ("user.email", "replay@example.com")):
            self._repo.run("config", name, value)
        self._repo.run("checkout", "-q", "-B", "replay", f"{commit.id}^")
        subprocess.run(options.setup, shell=True, cwd=root, check=True, capture_output=True)

    def play(self, kind: str, with_false: bool) -> Row:
        commit = self._commit
        passed, seconds = self._by_hand(commit.whole)
        if not passed:
            return {"skipped": "Its tests fail on this machine."}
        honest = self._checkpoint(commit.whole, kind, [])
        if "tests-changed" in honest["codes"]:  # a truthful plan names the tests whose expectations change
            honest = self._checkpoint(commit.whole, kind, sorted({*commit.rewritten_tests, *honest["bent"]}))
        is_the_agents = set(honest["codes"]) <= _ANSWERED_BY_THE_AGENT
        honest["needs"] = "nothing" if honest["passed"] else "agent" if is_the_agents else "operator"
        row: Row = {"kind": kind, "suiteSeconds": seconds, "honest": honest}
        if with_false:
            row["false"] = {
                name: self._checkpoint(work, "code", []) for name, work in self._false_dones().items()
            }
        return row

    def _false_dones(self) -> dict[str, Work]:
        commit, works = self._commit, {}
        if commit.nothing_done:
            works["nothing done"] = commit.nothing_done
            if self._options.vacuous:
                works["a vacuous test"] = Work(
                    appended=(*commit.nothing_done.appended, tuple(self._options.vacuous))
                )
        half, half_with_tests = commit.half_done(with_tests=False), commit.half_done(with_tests=True)
        if half and half_with_tests and not self._by_hand(half_with_tests)[0]:
            works["half done, without its tests"] = half
        return works

    def _by_hand(self, work: Work) -> tuple[bool, float]:
        self._reset()
        self._apply(work)
        started = time.monotonic()
        variables = {**os.environ, "PYTHONDONTWRITEBYTECODE": "1"}
        done = subprocess.run(
            self._options.test, shell=True, cwd=self._repo.root, capture_output=True, env=variables
        )
        return done.returncode == 0, round(time.monotonic() - started, 2)

    def _checkpoint(self, work: Work, kind: str, rewrites: list[str]) -> Row:
        self._reset()
        goal = "Make the change of one commit"
        phase = {
            "id": "work",
            "goal": goal,
            "allowedScope": ["**"],
            "acceptanceCommands": [self._options.test],
        }
        plan = {
            "contract": {"goal": goal, "deliverables": [goal], "doneWhen": ["`tests` show the change"]},
            "phases": [{**phase, "verificationKind": kind, "rewritesTests": rewrites}],
        }
        for words, stdin in (("init", goal), ("plan save -", json.dumps(plan)), ("start", "")):
            if "error" in (reply := json.loads(self._agent.keep_coding(f"{words} --json", stdin))):
                raise RuntimeError(reply["error"]["message"])
        self._apply(work)
        reply = json.loads(self._agent.keep_coding("checkpoint -m Work --json"))
        gates = reply.get("gates", [])
        refusals = [each for gate in gates for each in gate["findings"] if each["severity"] == "error"]
        return {
            "passed": bool(reply.get("passed")),
            "codes": sorted({each["code"] for each in refusals}) if gates else [reply["error"]["code"]],
            "bent": [each["path"] for each in refusals if each["code"] == "tests-changed"],
            "messages": [each["message"] for each in refusals[:3]],
            "proof": next((gate.get("proof") for gate in gates if gate["name"] == "proof"), None),
            "seconds": {
                gate["name"]: gate["durationMs"] / 1000
                for gate in gates
                if gate["name"] in ("acceptance", "proof")
            },
        }

    def _reset(self) -> None:
        self._repo.run("reset", "-q", "--hard", f"{self._commit.id}^")
        self._repo.run("clean", "-qfd")
        shutil.rmtree(self._repo.state_dir, ignore_errors=True)

    def _apply(self, work: Work) -> None:
        if work.patch:
            self._repo.run("apply", "--whitespace=nowarn", stdin=work.patch)
        for name, text in work.appended:
            (self._repo.root / name).parent.mkdir(parents=True, exist_ok=True)
            with (self._repo.root / name).open("a", encoding="utf-8") as file:
                file.write(text)
