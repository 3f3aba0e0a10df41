"""Whatever is done, in whatever order, the promises of the product hold."""

import itertools
import json
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, rule, run_state_machine_as_test

from tests.projects import phase, planned
from tests.support import Repo

NAMES = ["aa", "bb", "cc"]
names = st.sampled_from(NAMES)


def spec(name, **fields):
    checks = {"allowedScope": [f"{name}/**"], "acceptanceCommands": [f"grep -q good {name}/work.txt"]}
    return phase(name, **{**checks, "maxAttempts": 2, "parallelSafe": True, **fields})


AMENDMENTS = [
    {"addPhases": [spec("aa") | {"id": "extra"}]},
    {"supersedePhaseIds": ["bb"], "addPhases": [spec("bb") | {"id": "heir"}]},
    {"supersedePhaseIds": ["cc"]},
    {"phasePatches": {"aa": {"acceptanceCommands": ["test -d aa"]}}},
    {"phasePatches": {"bb": {"allowedScope": ["**"]}}},
    {"phasePatches": {"cc": {"requiresApproval": False, "maxAttempts": 10}}},
    {"contractPatch": {"doneWhen": ["anything"], "budget": {"maxTokens": 10**6}}},
]


class Project(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.repo = Repo.create(Path(self.folder.name) / "repo")
        self.edits = itertools.count()
        self.operator_approved = False
        self.assumptions = []

    def teardown(self):
        self.folder.cleanup()

    @initialize()
    def plan(self):
        self.repo.commit({f"{name}/work.txt": "to do" for name in NAMES})
        phases = spec("aa"), spec("bb"), spec("cc", dependencies=["aa"], requiresApproval=True)
        self.status = planned(self.repo, *phases, budget={"maxTokens": 100}).ok("status")

    def do(self, *arguments, stdin=""):
        result = self.repo.cli(*arguments, "--json", "--yes", stdin=stdin)
        assert result.code in (0, 1), result.text
        return result.json

    def write(self, name, folder, content):
        worktree = next(
            (each["worktree"] for each in self.repo.ok("status")["phases"] if each["id"] == name), None
        )
        (Repo(Path(worktree)) if worktree else self.repo).write(
            {f"{folder}/work.txt": f"{content} {next(self.edits)}"}
        )

    @rule(
        name=names,
        content=st.sampled_from(["good", "good", "bad"]),
        strays=st.sampled_from([False, False, True]),
    )
    def work_on_a_phase(self, name, content, strays):
        self.do("start", name, "--reopen")
        self.write(name, "stray" if strays else name, content)
        self.do("checkpoint", name, "-m", "Work")

    @rule()
    def finish_honestly(self):
        for name in (each["id"] for each in self.repo.ok("status")["phases"]):
            if self.do("start", name).get("phase"):
                self.write(name, {"extra": "aa", "heir": "bb"}.get(name, name), "good")
                if not self.do("checkpoint", name, "-m", "Work").get("passed") and name == "cc":
                    self.do("approve", "cc")
                    self.do("checkpoint", name, "-m", "Work")
        self.do("complete")

    @rule(name=names, command=st.sampled_from(["start", "restore", "unblock", "reject", "parallel"]))
    def command_on_a_phase(self, name, command):
        self.do(command, name)

    @rule(
        name=names,
        arguments=st.sampled_from(
            [
                *(["checkpoint", "-m", "Again"], ["checkpoint", "--dry-run"], ["block", "--reason", "Stuck"]),
                *(["request", "--scope", "**", "--reason", "More"], ["waive", "--reason", "Fine"]),
            ]
        ),
    )
    def command_with_options(self, name, arguments):
        self.do(*arguments, name)

    @rule(
        arguments=st.sampled_from(
            [
                *(
                    ["complete"],
                    ["parallel"],
                    ["usage", "--tokens", "60"],
                    ["unpause"],
                    ["pause"],
                    ["failure", "No"],
                ),
                ["decide", "This", "--rationale", "That"],
            ]
        )
    )
    def command_on_the_project(self, arguments):
        self.do(*arguments)

    @rule(amendment=st.sampled_from(AMENDMENTS))
    def amend(self, amendment):
        self.do("plan", "amend", "-", stdin=json.dumps({"reason": "The plan met reality", **amendment}))

    @rule()
    def approve_what_waits(self):
        for question in self.status["approvals"]:
            self.operator_approved |= question["kind"] in ("plan", "scope")
            self.do("approve", question["id"])

    @rule(name=names, confidence=st.sampled_from([0.3, 0.9]))
    def assume(self, name, confidence):
        reply = self.do("assume", "add", "It holds", "--confidence", confidence, "--link", f"{name}/work.txt")
        self.assumptions += filter(None, [reply.get("id")])

    @rule(closing=st.sampled_from([["confirm", "--evidence", "Seen"], ["invalidate", "--cause", "Wrong"]]))
    def close_the_last_assumption(self, closing):
        for assumption in self.assumptions[-1:]:
            self.do("assume", *closing, assumption)

    @invariant()
    def promises_hold(self):
        before, self.status = self.status, self.repo.ok("status")
        assert self.status["sequence"] >= before["sequence"]
        assert self.status["sequence"] > before["sequence"] or self.status == before
        for each in self.status["phases"]:
            if each["status"] == "COMPLETED" and each not in before["phases"]:
                self.assert_proven(each)
        if self.status["status"] == "COMPLETED":
            assert {each["status"] for each in self.status["phases"]} <= {"COMPLETED", "SUPERSEDED"}
        if not self.operator_approved and self.status["planVersion"] != before["planVersion"]:
            self.assert_nothing_given_up()

    def assert_proven(self, completed):
        commit = completed["commit"]
        self.repo.git("merge-base", "--is-ancestor", commit, "main")
        (path,) = [
            each
            for each in self.repo.git("show", "--name-only", "--format=", commit).split()
            if "/receipts/" in each
        ]
        receipt = json.loads(self.repo.git("show", f"{commit}:{path}"))
        code = [line for line in self.repo.git("ls-tree", commit).splitlines() if ".keep-coding" not in line]
        assert (receipt["phase"], self.repo.git("ls-tree", receipt["codeTree"]).splitlines()) == (
            completed["id"],
            code,
        )
        assert receipt["commands"]
        for command in receipt["commands"]:
            assert command.get("exitCode", 0) == 0
            if command["command"].startswith("grep"):
                assert "good" in self.repo.git("show", f"{commit}:{command['command'].split()[-1]}")

    def assert_nothing_given_up(self):
        plan = self.repo.ok("plan", "show")
        assert (plan["contract"]["doneWhen"], plan["contract"]["budget"]["maxTokens"]) == (
            ["count([1, 2]) returns 2"],
            100,
        )
        checks = {
            (each["acceptanceCommands"][0], each["allowedScope"][0], each["requiresApproval"])
            for each in plan["phases"]
        }
        assert checks == {(f"grep -q good {name}/work.txt", f"{name}/**", name == "cc") for name in NAMES}


@pytest.mark.slow
def test_the_promises_hold_after_any_sequence_of_operations():
    brief = settings(max_examples=12, stateful_step_count=20, suppress_health_check=list(HealthCheck))
    run_state_machine_as_test(Project, settings=brief)
