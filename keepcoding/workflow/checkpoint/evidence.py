"""Derive what a commit records about each run. The raw output stays in the journal."""

import os
import re
from typing import Any

from keepcoding.domain.receipt import sha256
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import CommandRun, Finding, GateResult
from keepcoding.ecosystems.reports import Report, Result
from keepcoding.git.tree import Tree
from keepcoding.system.secrets.evidence_text import committable

_MAX_TESTS_LISTED = 1000
_TEST_PARAMETERS = re.compile(r"(::\w+)\[.*?(\](?=,| \(| and \d|\.( |$)|$)|…)")


def summary_of(run: CommandRun, report: Report | None, tree: Tree) -> str:
    """Return the lines of evidence that go between a command and its exit code."""
    lines = [f"output: sha256 {sha256(run.output.encode())}, kept in the author's journal"]
    if report:
        groups = {"failed": report.failed, "skipped": report.skipped, "passed": report.passed}
        lines.append(
            "tests: " + ", ".join(f"{len(each)} {status}" for status, each in reversed(groups.items()))
        )
        listed = [result for results in groups.values() for result in results][:_MAX_TESTS_LISTED]
        sources = tree.texts({result.file for result in listed})
        names = dict.fromkeys(f"{each.status} {_public_name(each, sources[each.file])}" for each in listed)
        lines += committable("\n".join(names), tree.repo.root).splitlines()
        if len(report.results) > len(listed):
            lines.append(f"and {len(report.results) - len(listed)} more")
    return "\n".join(lines)


def _public_name(result: Result, source: str) -> str:
    """Cut a test's name at the first word that its file lacks, because that word is data from the run."""
    unknown = (word for word in re.finditer(r"[^\W_]+", result.family) if source and word[0] not in source)
    name = result.family[: word.start()] + "…" if (word := next(unknown, None)) else result.family
    return one_line(result._replace(name=name).id, 300)


def committed_gates(gates: list[GateResult]) -> list[GateResult]:
    """Return the gates' results without what only makes sense, or is only safe, on this machine."""
    fields = {"code", "path", "severity", "fingerprint", "command"}
    return [
        gate.model_copy(
            update={
                "findings": [
                    Finding(**each.model_dump(include=fields), message=without_test_parameters(each.message))
                    for each in gate.findings
                ]
            }
        )
        for gate in gates
    ]


def without_test_parameters(message: str) -> str:
    """A parameter may be a row of the user's data."""
    return _TEST_PARAMETERS.sub(r"\1[…]", message)


def committed_attestation(run: CommandRun, root: str | os.PathLike[str]) -> dict[str, Any]:
    """Name a program outside the work tree by its file name alone. Its hash still identifies it."""
    attestation = dict(run.attestation)
    program = attestation.get("executablePath", "./")
    if not program.startswith("./"):
        attestation["executablePath"] = os.path.basename(program)
    return attestation | {"command": committable(attestation.get("command", ""), root)}
