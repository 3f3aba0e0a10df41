"""Check the installation and the repository."""

import importlib

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.health import Check
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, NoInput, Reply, operation
from keepcoding.system import installation
from keepcoding.system.failures import explain

# Each of these packages has `health.checks(repo)`.
_AREAS = ("workflow.doctor", "execution", "semantic", "claims", "memory", "integrations")


class DoctorReply(Reply):
    healthy: bool
    checks: list[Check]

    @property
    def exit_code(self) -> int:
        problems = {check.name for check in self.checks if check.outcome == "problem"}
        return 4 if problems & {"journal", "disk"} else 1 if problems else 0


@operation()
def doctor(call: Call, request: NoInput) -> DoctorReply:
    """Check the installation, Git, the journal and the hooks, and say how to fix each problem."""
    repo, copy = Repository.at(call.directory), installation.describe()
    checks = [Check.ok("installation", f"{copy}.", f"To upgrade: {copy.upgrade}")]
    for area in _AREAS:
        try:
            checks += importlib.import_module(f"keepcoding.{area}.health").checks(repo)
        except (KeepCodingError, OSError) as failure:
            error = explain(failure)
            checks.append(Check.problem(area.partition(".")[0], error.message, error.hint))
    problems = [check for check in checks if check.outcome == "problem"]
    next_step = (
        problems[0].hint
        if problems
        else "Nothing stands in the way; `keep-coding status` shows where the work is."
    )
    return DoctorReply(healthy=not problems, checks=checks, next_step=next_step)
