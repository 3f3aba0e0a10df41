"""A change put straight before a gate. Git and the commands are real; with no journal, it takes a moment."""

import time
from dataclasses import replace

from keepcoding.domain.plan import Contract, Phase
from keepcoding.domain.records import Baseline
from keepcoding.domain.verdicts import CommandRun
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.reports import Report
from keepcoding.execution.executor import CommandExecutor
from keepcoding.gates import acceptance, test_integrity
from keepcoding.gates.candidate import Candidate
from keepcoding.gates.context import CheckpointRequest, GateContext, PhaseHistory
from keepcoding.gates.suites.running import SuiteRun
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import ignored_paths
from tests.projects import phase, plan

UNITTEST = "python -m unittest test_cart"
BROKEN = {"cart.py": "def discount(total):\n    return total\n"}
MENDED = {"cart.py": "def discount(total):\n    return total - 10\n"}
PASSES, NEEDS_THE_FIX = "assert discount", "assert discount(100) == 90"


def unittests(**bodies):
    """A file of tests of `discount`. A body may begin with a decorator and a semicolon."""
    lines = ["import unittest", "from cart import discount", "class Cart(unittest.TestCase):"]
    for name, body in bodies.items():
        decorator, body = body.split("; ", 1) if body.startswith("@") else ("", body)
        lines += [f"    {decorator}", f"    def test_{name}(self):", f"        {body}"]
    return "\n".join([*lines, ""])


CART = {**BROKEN, "test_cart.py": unittests(loads=PASSES, tenth=NEEDS_THE_FIX)}


class WatchedExecutor(CommandExecutor):
    def __init__(self, repo):
        super().__init__(repo)
        self.jobs = []

    @property
    def commands(self):
        return [job.command for job in self.jobs]

    def run(self, job):
        self.jobs.append(job)
        return super().run(job)


def context_of(repo, before, after, commands=(UNITTEST,), *, history=None, contract=None, **fields):
    """`before` are the files at `start`, and `after` what the phase wrote. `fields` are the phase's."""
    real = Repository.at(repo.root)

    def written(files):
        repo.write(files)
        repo.git("add", "-A")
        return repo.git("write-tree")

    base_tree = written(before)
    ignores = ".gitignore" in {**before, **after}
    started_ms = time.time_ns() // 1_000_000
    if ignores:
        time.sleep(0.02)  # file times are coarse
    tree = written(after)
    candidate = Candidate(
        repo=real,
        baseline=Baseline(head=None, snapshot=base_tree, taken_ms=started_ms, reflog_mark=""),
        **dict.fromkeys(("snapshot", "tree", "code_tree"), tree),
        **dict.fromkeys(("own_changes", "left_out", "vanished", "mixed"), ()),
        **dict.fromkeys(("dirty_submodules", "draft_files", "overwritten"), ()),
        branch=None,
        parent=None,
        base_tree=base_tree,
        changes=real.changes(base_tree, tree),
        earlier={},
        new_ignored=ignored_paths(real) if ignores else [],
        isolated=False,
    )
    request = CheckpointRequest(
        contract=Contract.parse(plan(**contract or {})["contract"], "contract"),
        phase=Phase.parse(
            phase(
                allowedScope=["**"],
                acceptanceCommands=list(commands),
                **{"verificationKind": "code", **fields},
            ),
            "phase",
        ),
        summary="Do the work",
        history=history or PhaseHistory(),
        baseline=candidate.baseline,
        repo=real,
        home=real,
    )
    return GateContext.create(request, candidate, WatchedExecutor(real), lambda message: None)


def set_history(context, history):
    context.request = replace(context.request, history=history)


def runs_of(*arguments, **options):
    return context_of(*arguments, **options).test_runs


def finished(command, **facts):
    usual = {"purpose": "acceptance", "exit_code": 0, "output": "", "started_at": "", "duration_ms": 0}
    return CommandRun(command=command, **usual | facts)


def suite_run(runs, text, results=None, problem=None, **facts):
    """The record of a run, for what only reads one."""
    report = None if results is None else Report(results)
    return SuiteRun(recognise(text, runs.new), finished(text, **facts), report, problem)


def integrity_of(context):
    """The findings of test integrity, once the commands have passed. Notes are left out."""
    accepted = acceptance.check(context)
    assert not accepted.findings, accepted.findings
    return [each for each in test_integrity.run(context).findings if each.severity != "note"]


def places(findings):
    return [(each.code, each.path) for each in findings]
