"""Check the policy and the sandbox for `doctor`."""

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.health import Check
from keepcoding.execution.policy_file import load_policy
from keepcoding.execution.sandbox import find_bubblewrap
from keepcoding.execution.sandbox_policy import SandboxPolicy
from keepcoding.git.repository import Repository


def checks(repo: Repository) -> list[Check]:
    try:
        policy, source, path = load_policy(repo)
    except KeepCodingError as error:
        return [Check.problem("policy", error.message, error.hint)]
    in_force = "The default policy" if source == "default" else str(path)
    return [
        Check.ok("policy", f"{in_force} is in force."),
        _sandbox(SandboxPolicy(policy)),
    ]


def _sandbox(sandbox_policy: SandboxPolicy) -> Check:
    if sandbox_policy.unmet_requirement:
        return Check.problem(
            "sandbox",
            f"The policy denies every run: {sandbox_policy.unmet_requirement}.",
            "Install bubblewrap, or change the policy.",
        )
    if sandbox_policy.backend == "bubblewrap":
        return Check.ok("sandbox", "Commands run in bubblewrap.")
    bubblewrap = find_bubblewrap()
    more = "the policy does not ask for bubblewrap" if bubblewrap.path else bubblewrap.problem
    return Check.ok("sandbox", f"Commands run as audited processes; {more}.")
