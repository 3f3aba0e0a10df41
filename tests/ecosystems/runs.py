"""Helpers for the tests of the runners."""

from keepcoding.domain.policy import Policy
from keepcoding.domain.verdicts import CommandRun
from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.gates.suites.running import run_with_report

RUNNERS = {runner.name.split()[0]: runner for ecosystem in ECOSYSTEMS for runner in ecosystem.runners}


def finished(command, output=""):
    facts = {"purpose": "acceptance", "exit_code": 0, "started_at": "", "duration_ms": 0}
    return CommandRun(command=command, output=output, raw_stdout=output.encode(), **facts)


def printing(command, output, files):
    return run_with_report(
        command, files, Policy(), lambda **_: finished(command, output), root=files.repo.root
    )


def statuses(suite_run):
    return {result.id: result.status for result in suite_run.report.results}
