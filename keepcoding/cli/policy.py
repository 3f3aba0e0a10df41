"""`policy`: show the execution policy and its attestations, and let the operator change it."""

import textwrap
from typing import Annotated

import typer

from keepcoding.cli.invocation import Invocation, command, group
from keepcoding.cli.screen import Cell, Screen
from keepcoding.domain.attestation import Attestation
from keepcoding.domain.errors import UsageError
from keepcoding.domain.policy import Policy
from keepcoding.domain.spending import duration
from keepcoding.domain.text import one_line
from keepcoding.operations import policy as operations

commands = typer.Typer()
_policy = group(
    commands, "policy", "Show or change what commands may run.", example="policy show", panel="Operator"
)

_SOURCES = {
    "default": "The default policy. Changes would be kept in ",
    "repository": "This repository's policy: ",
    "environment": "The policy that KEEP_CODING_EXECUTION_POLICY_PATH names: ",
}


@command(_policy, "show", example="policy show --json")
def show(invocation: Invocation) -> None:
    """Show what commands may run here, and under which limits."""
    invocation.run(operations.policy_show, _render_policy)


@command(_policy, "log", example="policy log --limit 5")
def log(
    invocation: Invocation,
    limit: Annotated[int, typer.Option("--limit", "-n", min=1, max=10_000, help="How many to list.")] = 20,
) -> None:
    """List the attestations of the latest runs and denials."""
    invocation.run(operations.policy_log, _render_log, limit=limit)


@command(_policy, "allow", example="policy allow terraform")
def allow(
    invocation: Invocation,
    programs: Annotated[
        list[str] | None, typer.Argument(metavar="[PROGRAM]...", help="A program's name, or its path.")
    ] = None,
    exact: Annotated[
        list[str] | None, typer.Option("--command", help="A whole command, for a policy that lists them.")
    ] = None,
    variables: Annotated[
        list[str] | None, typer.Option("--env", metavar="NAME", help="Pass this environment variable.")
    ] = None,
    folders: Annotated[
        list[str] | None, typer.Option("--write", metavar="DIR", help="Let the sandbox write there.")
    ] = None,
) -> None:
    """Allow a program, an exact command, an environment variable or a writable folder. (Operator)"""
    entries = [entry for given in (programs, exact, variables, folders) for entry in given or ()]
    if not entries:
        raise UsageError("usage", "Name what to allow.", "For example: keep-coding policy allow terraform")
    invocation.confirm(f"Allow {', '.join(entries)} for every command that an agent asks to run here?")
    invocation.run(
        operations.policy_allow,
        _render_change,
        programs=programs,
        commands=exact,
        variables=variables,
        writable_paths=folders,
    )


@command(_policy, "deny", example="policy deny --env DATABASE_URL")
def deny(
    invocation: Invocation,
    variables: Annotated[
        list[str], typer.Option("--env", metavar="NAME", help="Remove this environment variable.")
    ],
) -> None:
    """Run commands without an environment variable, even where the project uses it. (Operator)"""
    invocation.run(operations.policy_deny, _render_change, variables=variables)


@command(_policy, "allow-secret", example="policy allow-secret 'tests/fixtures/**'")
def allow_secret(
    invocation: Invocation, entry: Annotated[str, typer.Argument(metavar="FINGERPRINT|GLOB")]
) -> None:
    """Let the secrets gate pass one value, or every value in some files. (Operator)"""
    invocation.run(operations.policy_allow_secret, _render_change, entry=entry)


@command(_policy, "allow-weakening", example="policy allow-weakening scope")
def allow_weakening(invocation: Invocation, kind: Annotated[str, typer.Argument(metavar="KIND")]) -> None:
    """Let amendments weaken a plan in one way without waiting for approval. (Operator)"""
    invocation.run(operations.policy_allow_weakening, _render_change, entry=kind)


@command(_policy, "revoke", example="policy revoke terraform")
def revoke(
    invocation: Invocation,
    entry: Annotated[str, typer.Argument(metavar="ENTRY", help="As `policy show` lists it.")],
) -> None:
    """Take back something that the policy allows. (Operator)"""
    invocation.run(operations.policy_revoke, _render_change, entry=entry)


@command(_policy, "critic", example="policy critic claude")
def critic(
    invocation: Invocation,
    reviewer: Annotated[str | None, typer.Argument(metavar="[HOST|COMMAND]")] = None,
    variables: Annotated[
        list[str] | None, typer.Option("--env", metavar="NAME", help="Pass this variable to the critic only.")
    ] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Have no critic.")] = False,
) -> None:
    """Have a host review every change, or set the command for plans that ask for a critic. (Operator)"""
    if remove == (reviewer is not None):
        raise UsageError("usage", "Give a command, or --remove.", "See `keep-coding policy critic --help`.")
    invocation.run(operations.policy_critic, _render_change, command=reviewer, variables=variables)


@command(_policy, "notify", example="policy notify ~/bin/tell-me")
def notify(
    invocation: Invocation,
    notifier: Annotated[str | None, typer.Argument(metavar="[COMMAND]")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Run no command.")] = False,
) -> None:
    """Set the command that runs when the job waits for you, is blocked or is complete. (Operator)"""
    if remove == (notifier is not None):
        raise UsageError("usage", "Give a command, or --remove.", "See `keep-coding policy notify --help`.")
    invocation.run(operations.policy_notify, _render_change, command=notifier)


def _render_change(screen: Screen, reply: operations.ChangeReply) -> None:
    screen.line(reply.message, (f" Saved in {reply.path}" if reply.changed else " Nothing changed.", "faint"))


def _render_policy(screen: Screen, reply: operations.PolicyReply) -> None:
    policy = reply.policy
    time_limit = f"at most {duration(policy.max_timeout_ms)}" if policy.max_timeout_ms else "the plan's"
    rows = {
        **_what_may_run(policy),
        "Environment": _environment(policy),
        "Back end": f"{reply.backend}: {', '.join(reply.capabilities)}",
        "Network": "denied" if policy.network_rule == "deny" else "allowed",
        "Writes": _writes(policy),
        "Limits": f"time: {time_limit}; output: {policy.max_output_bytes:,} bytes",
        "Critic": reply.critic or "none",
        **({"Notifies with": policy.notify_command} if policy.notify_command else {}),
        "Allowed secrets": ", ".join(policy.allowed_secrets),
        "Allowed weakenings": ", ".join(policy.allowed_weakenings),
    }
    screen.line(_SOURCES[reply.source], reply.path)
    screen.table(
        [
            [("" if number else label, "strong"), line]
            for label, text in rows.items()
            for number, line in enumerate(textwrap.wrap(text, 90, break_on_hyphens=False))
        ]
    )
    if reply.problem:
        screen.line(("Every run is denied: ", "bad"), f"{reply.problem}.")


def _what_may_run(policy: Policy) -> dict[str, str]:
    if policy.allowed_commands is not None:
        return {"Commands": "only " + (", ".join(f"`{each}`" for each in policy.allowed_commands) or "none")}
    own = "allowed" if policy.allows_project_programs else "only if listed"
    return {
        "Programs": " ".join(
            Policy().programs if policy.allowed_executables is None else policy.allowed_executables
        )
        or "none",
        "Also allowed": " ".join(policy.extra_executables),
        "Project's own": own,
    }


def _environment(policy: Policy) -> str:
    listed = policy.allowed_environment
    base = (
        "all but credentials and test-runner switches" if listed is None else " ".join(["only PATH", *listed])
    )
    extra = {
        "also": policy.extra_environment,
        "never": policy.denied_environment,
        "fixed:": list(policy.fixed_environment),
    }
    return "; ".join([base, *(" ".join([label, *names]) for label, names in extra.items() if names)])


def _writes(policy: Policy) -> str:
    rule = "none in the project" if policy.project_writes == "deny" else "the phase's scope"
    if policy.project_writes == "phase" and policy.allowed_write_scopes is not None:
        rule += f", within {' '.join(policy.allowed_write_scopes) or 'nothing'}"
    return f"{rule}; also {' '.join(policy.writable_paths)}" if policy.writable_paths else rule


def _render_log(screen: Screen, reply: operations.LogReply) -> None:
    if not reply.attestations:
        screen.line("No command has been run or denied here yet.")
    screen.table(
        [
            [
                (each.started_at, "faint"),
                each.purpose,
                _outcome(each),
                each.backend,
                one_line(each.command, 80),
            ]
            for each in reply.attestations
        ],
        indent="",
    )


def _outcome(attestation: Attestation) -> Cell:
    if attestation.outcome != "ran":
        return (attestation.outcome, "bad")
    if attestation.timed_out or attestation.output_limit_exceeded:
        return ("timed out" if attestation.timed_out else "too much output", "bad")
    return (f"exit {attestation.exit_code}", "bad" if attestation.exit_code else "good")
