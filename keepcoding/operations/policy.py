"""Read and change the execution policy. Only the operator changes it."""

import os
import re
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import Field

from keepcoding.agents.hosts import HEADLESS_HOSTS
from keepcoding.domain import globs
from keepcoding.domain.attestation import Attestation, PolicySource
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model, did_you_mean
from keepcoding.domain.policy import (
    Backend,
    Capability,
    Policy,
    RunnableCommand,
    VariableName,
    Word,
    is_among,
    is_path,
)
from keepcoding.domain.text import one_line
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, Caller, NoInput, Reply, operation

# What `policy revoke` takes entries out of.
_LISTS = (
    *("extra_executables", "allowed_executables", "allowed_commands", "extra_environment"),
    *("denied_environment", "writable_paths", "allowed_secrets", "allowed_weakenings"),
)
_TRY_AGAIN = "Run again whatever was refused."


class PolicyReply(Reply):
    source: PolicySource
    path: str = Field(description="Where the policy is kept, or would be.")
    policy: Policy
    programs: list[str] = Field(description="Every allowed program, by name or path.")
    backend: Backend
    capabilities: list[Capability]
    problem: str | None = Field(description="Why every run would be denied on this machine.")
    critic: str | None


class ChangeReply(Reply):
    path: str
    changed: bool
    message: str


class Allowance(Model):
    programs: list[Word] = Field([], description="Names, or paths.")
    commands: list[RunnableCommand] = Field([], description="For a policy that lists exact commands.")
    variables: list[VariableName] = Field([], description="Environment variables to pass; `*` is a wildcard.")
    writable_paths: list[Word] = Field([], description="Folders that a sandboxed command may write to.")


class Denial(Model):
    variables: list[VariableName] = Field(min_length=1, description="Variables to remove; `*` is a wildcard.")


class PolicyEntry(Model):
    entry: Word


class NotifyChoice(Model):
    command: RunnableCommand | None = Field(None, description="None removes the command.")


class CriticChoice(Model):
    command: RunnableCommand | None = Field(None, description="None removes the critic.")
    variables: list[VariableName] = Field([], description="Environment variables that only the critic gets.")


class LogRequest(Model):
    limit: Annotated[int, Field(ge=1, le=10_000)] = 20


class LogReply(Reply):
    path: str
    attestations: list[Attestation] = Field(description="The latest last.")


@operation(read_only=True)
def policy_show(call: Call, request: NoInput) -> PolicyReply:
    """Show what commands may run here, and under which limits."""
    from keepcoding.execution.policy_file import load_policy
    from keepcoding.execution.sandbox_policy import SandboxPolicy
    from keepcoding.gates.critic import configured_command

    policy, source, path = load_policy(Repository.at(call.directory))
    sandbox_policy = SandboxPolicy(policy)
    return PolicyReply(
        source=source,
        path=str(path),
        policy=policy,
        programs=policy.programs,
        backend=sandbox_policy.backend,
        capabilities=sandbox_policy.capabilities,
        problem=sandbox_policy.unmet_requirement,
        critic=configured_command(policy),
        next_step="The operator allows another program with `keep-coding policy allow PROGRAM`.",
    )


@operation(read_only=True)
def policy_log(call: Call, request: LogRequest) -> LogReply:
    """List the attestations of the latest runs and denials."""
    from keepcoding.execution import attestations

    repo = Repository.at(call.directory)
    return LogReply(
        path=str(attestations.log_path(repo)),
        attestations=attestations.latest(repo, request.limit),
        next_step="`keep-coding policy show` gives the rules.",
    )


@operation(caller=Caller.OPERATOR)
def policy_allow(call: Call, request: Allowance) -> ChangeReply:
    """Allow programs, exact commands, environment variables or writable folders."""
    entries = [*request.programs, *request.commands, *request.variables, *request.writable_paths]
    programs = [_as_listed(program, call) for program in request.programs]

    def allow(policy: Policy) -> dict[str, Any]:
        exact = policy.allowed_commands
        if (request.commands and exact is None) or (programs and not request.commands and exact is not None):
            raise _wrong_kind_of_list(exact is not None)
        new_commands = [command for command in request.commands if not is_among(command, exact or [])]
        new_programs = [program for program in programs if program not in policy.programs]
        return {
            **_adding(policy, "extra_executables", new_programs),
            **_adding(policy, "allowed_commands", new_commands),
            **_adding(policy, "extra_environment", request.variables),
            **_removing(policy, "denied_environment", request.variables),
            **_adding(policy, "writable_paths", request.writable_paths),
        }

    return _change(call, allow, f"The policy allows {', '.join(f'`{entry}`' for entry in entries)}.")


@operation(caller=Caller.OPERATOR)
def policy_deny(call: Call, request: Denial) -> ChangeReply:
    """Run commands without some environment variables, even where the project uses them."""

    def deny(policy: Policy) -> dict[str, Any]:
        return {
            **_adding(policy, "denied_environment", request.variables),
            **_removing(policy, "extra_environment", request.variables),
            **_removing(policy, "allowed_environment", request.variables),
        }

    return _change(
        call, deny, f"Commands run without {', '.join(f'`{name}`' for name in request.variables)}."
    )


@operation(caller=Caller.OPERATOR)
def policy_allow_secret(call: Call, request: PolicyEntry) -> ChangeReply:
    """Let the secrets gate pass one value, by its fingerprint, or every value in the files of a glob."""
    from keepcoding.system.secrets.scanner import find_secrets

    entry = request.entry
    if re.fullmatch(r"[0-9a-fA-F]{12}", entry):
        entry, what = entry.lower(), f"the value with the fingerprint {entry.lower()}"
    elif secrets := find_secrets(entry):
        raise RefusedError(
            "secret-given",
            "That is the secret itself, which must not be stored.",
            f"Give its fingerprint: keep-coding policy allow-secret {secrets[0].fingerprint}",
        )
    else:
        entry = _glob(entry)
        what = f"every value in `{entry}`"
    message = f"The secrets gate passes {what}."
    return _change(call, lambda policy: _adding(policy, "allowed_secrets", [entry]), message)


@operation(caller=Caller.OPERATOR)
def policy_allow_weakening(call: Call, request: PolicyEntry) -> ChangeReply:
    """Let amendments weaken a plan in one way without waiting for approval."""
    from keepcoding.domain.weakening import WEAKENING_KINDS

    kind = request.entry.lower()
    if kind not in WEAKENING_KINDS:
        raise RefusedError(
            "unknown-weakening",
            f"`{one_line(kind)}` is not a kind of weakening.{did_you_mean(kind, WEAKENING_KINDS)}",
            f"Choose from: {', '.join(WEAKENING_KINDS)}.",
        )
    message = f"Amendments of the kind `{kind}` need no approval."
    return _change(call, lambda policy: _adding(policy, "allowed_weakenings", [kind]), message)


@operation(caller=Caller.OPERATOR)
def policy_revoke(call: Call, request: PolicyEntry) -> ChangeReply:
    """Take back something that the policy allows."""
    entry = request.entry

    def revoke(policy: Policy) -> dict[str, Any]:
        lists = {name: getattr(policy, name) or [] for name in _LISTS}
        changes: dict[str, Any] = {
            name: [other for other in entries if other != entry]
            for name, entries in lists.items()
            if entry in entries
        }
        if policy.allowed_executables is None and entry in Policy().programs:
            changes["allowed_executables"] = [other for other in Policy().programs if other != entry]
            changes["allow_project_executables"] = policy.allows_project_programs
        if not changes:
            known = [*policy.programs, *(other for entries in lists.values() for other in entries)]
            raise RefusedError(
                "not-in-policy",
                f"The policy does not list `{one_line(entry)}`.{did_you_mean(entry, known)}",
                "`keep-coding policy show` lists what it allows.",
            )
        return changes

    next_step = "`keep-coding policy show` lists what is left."
    return _change(call, revoke, f"The policy no longer lists `{entry}`.", next_step)


@operation(caller=Caller.OPERATOR)
def policy_critic(call: Call, request: CriticChoice) -> ChangeReply:
    """Have a host review every change, or set the command for plans that ask for a critic."""
    named = (request.command or "").lower()
    if host := next((each for each in HEADLESS_HOSTS.values() if named in (each.name, each.program)), None):
        message = f"A fresh {host.title} reviews every checkpoint, and can refuse it."
        return _change(call, lambda _: {"critic_command": host.name}, message, "")
    changes = {"critic_command": request.command, "critic_environment": request.variables}
    if request.command is None:
        return _change(call, lambda _: changes, "No critic is set.", "A blocking critic now fails its gate.")
    next_step = 'Ask for it in a plan\'s contract: "critic": {"enabled": true, "blocking": true}'
    return _change(call, lambda _: changes, f"The critic is `{request.command}`.", next_step)


@operation(caller=Caller.OPERATOR)
def policy_notify(call: Call, request: NotifyChoice) -> ChangeReply:
    """Set the command that runs when the job waits for you, is blocked or is complete."""
    message = f"`{request.command}` runs for each notification." if request.command else "No command is set."
    next_step = "It gets KEEP_CODING_EVENT and KEEP_CODING_MESSAGE, and both as JSON on standard input."
    return _change(
        call, lambda _: {"notify_command": request.command}, message, next_step if request.command else ""
    )


def _change(
    call: Call, changes: Callable[[Policy], dict[str, Any]], message: str, next_step: str = _TRY_AGAIN
) -> ChangeReply:
    from keepcoding.execution.policy_file import change_policy

    path, changed = change_policy(
        Repository.at(call.directory), lambda policy: policy.model_copy(update=changes(policy))
    )
    return ChangeReply(path=str(path), changed=changed, message=message, next_step=next_step)


def _adding(policy: Policy, field: str, entries: list[str]) -> dict[str, list[str]]:
    return {field: list(dict.fromkeys([*(getattr(policy, field) or []), *entries]))} if entries else {}


def _removing(policy: Policy, field: str, entries: list[str]) -> dict[str, list[str]]:
    listed = getattr(policy, field) or []
    return {field: [each for each in listed if each not in entries]} if set(listed) & set(entries) else {}


def _as_listed(program: str, call: Call) -> str:
    """A relative path is kept from the root, where commands run, so that it holds in every worktree."""
    if not is_path(program):
        if re.search(r"\s|[*?]", program):
            raise RefusedError(
                "invalid-program",
                f"`{one_line(program)}` is not the name of a program.",
                "Give the program alone, such as `terraform`, with no arguments and no wildcards.",
            )
        return program
    root = Repository.at(call.directory).root
    from_here = call.directory.resolve() / program
    if program.startswith("~") or os.path.isabs(program) or not from_here.exists():
        return program
    return "./" + os.path.relpath(from_here, root).replace(os.sep, "/")


def _glob(pattern: str) -> str:
    normal = globs.normalise(pattern)
    try:
        re.compile(globs.as_regex([normal]))
    except Exception as error:  # wcmatch has errors of its own, and is slow to import
        raise RefusedError(
            "invalid-glob", f"`{one_line(pattern)}` is not a glob: {error}", "Simplify it."
        ) from None
    if normal.startswith("/") or ".." in normal.split("/"):
        raise RefusedError(
            "invalid-glob", f"`{one_line(pattern)}` leaves the repository.", "Give a glob from its root."
        )
    return normal


def _wrong_kind_of_list(has_exact_commands: bool) -> RefusedError:
    if has_exact_commands:
        message = "This policy lists exact commands, so allowing a program would change nothing."
        return RefusedError("exact-commands", message, "Use `keep-coding policy allow --command COMMAND`.")
    return RefusedError(
        "no-exact-commands",
        "This policy allows programs, and has no list of exact commands to add to.",
        "Allow the program, or first put `allowedCommands` in the policy, which denies all other commands.",
    )
