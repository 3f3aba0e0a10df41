"""The operator's execution policy says what may run, with what, and for how long."""

import json
import re
import shlex
from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from keepcoding.domain.command_line import TESTS_PLACEHOLDER, parse_command
from keepcoding.domain.model import Model, in_words
from keepcoding.domain.plan import Amount, AnyCase, Command
from keepcoding.domain.programs import WELL_KNOWN_PROGRAMS
from keepcoding.domain.receipt import sha256
from keepcoding.domain.shell import program_name

POLICY_VERSION = 1


class ApprovedCommands(tuple[str, ...]):
    """A server's allowed commands, where it has no fixed list and takes those of the plans that were approved."""


Backend = Literal["process", "bubblewrap"]
Network = Literal["inherit", "deny"]
Capability = Literal[
    "shell-free",
    "environment-sanitized",
    "timeout-enforced",
    "output-bounded",
    "write-audited",
    "filesystem-confined",
    "network-denied",
    "process-isolated",
]
SANDBOX_CAPABILITIES: tuple[Capability, ...] = ("filesystem-confined", "network-denied", "process-isolated")


def _joined(value: object) -> object:
    is_argument_list = isinstance(value, list) and all(isinstance(word, str) for word in value)
    return shlex.join(value) if is_argument_list else value  # type: ignore[arg-type]


def _runnable(command: str) -> str:
    parse_command(command)
    return command


RunnableCommand = Annotated[Command, BeforeValidator(_joined), AfterValidator(_runnable)]
Word = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=4096, pattern=r"^[^\x00]+$"),
    in_words("It may not be empty or hold a NUL character."),
]
VariableName = Annotated[
    str, StringConstraints(pattern=r"^[^=\x00]+$"), in_words("Give the variable's name alone, with no `=`.")
]
VariableValue = Annotated[
    str, StringConstraints(pattern=r"^[^\x00]*$"), in_words("It may not hold a NUL character.")
]


class Policy(Model):
    """The comments on the fields also appear in docs/reference.md."""

    version: Literal[1] = 1
    # Names or paths; by default the well-known tools that `policy show` lists. A name also covers its versions, such
    # as `python3.12`.
    allowed_executables: list[Word] | None = None
    extra_executables: list[Word] = []  # Further programs, which `policy allow` adds.
    # If set, only these run. Each is a string or an argument list; a `commandTemplate` is listed with its `{tests}`.
    allowed_commands: list[RunnableCommand] | None = None
    # Allows any program in the work tree or its virtual environment. True unless `allowedExecutables` is set.
    allow_project_executables: bool | None = None
    # If false, a checkpoint that a Git hook could reject is refused, and `post-commit` is skipped.
    allow_git_hooks: bool = True
    # If set, only `PATH` and these are inherited. `HOME`, unless listed, and the temporary folder are throw-away.
    allowed_environment: list[VariableName] | None = None
    extra_environment: list[VariableName] = []  # Variables that `policy allow --env` passes.
    denied_environment: list[VariableName] = []  # Variables that `policy deny --env` removes.
    fixed_environment: dict[VariableName, VariableValue] = {}  # Variables that are always set.
    # `process`, `bubblewrap`, or `auto`, which is bubblewrap when another field calls for it.
    sandbox: Annotated[Literal["auto", "process", "bubblewrap"], AnyCase] = "auto"
    # `inherit`, or `deny`, which needs bubblewrap and is the default with `"sandbox": "bubblewrap"`.
    network: Annotated[Network | None, AnyCase] = None
    # `phase` lets commands write within the phase's scope, and `deny` nowhere in the project.
    project_writes: Annotated[Literal["phase", "deny"], AnyCase] = "phase"
    allowed_write_scopes: list[Word] | None = None  # Globs that narrow the phase's scope for commands.
    writable_paths: list[Word] = []  # Further folders that the sandbox may write to, such as `~/.cargo`.
    # A run is denied unless its back end has all of these. Both back ends have `shell-free`, `output-bounded`,
    # `environment-sanitized`, `timeout-enforced` and `write-audited`. Only bubblewrap has
    # `filesystem-confined`, `process-isolated` and `network-denied`.
    required_capabilities: list[Annotated[Capability, AnyCase]] = []
    max_timeout_ms: Amount | None = None  # A ceiling on the plan's `timeoutMs`.
    max_output_bytes: Amount = 16 * 1024 * 1024  # A command that prints more is stopped, and fails.
    critic_command: RunnableCommand | None = None  # `policy critic` sets it.
    critic_timeout_ms: Amount = 120_000  # A critic that takes longer has failed.
    critic_environment: list[VariableName] = []  # Variables that only the critic gets.
    critic_network: Annotated[Network | None, AnyCase] = None  # By default the same as `network`.
    notify_command: RunnableCommand | None = None  # `policy notify` sets it.
    allowed_secrets: list[Word] = []  # What `policy allow-secret` adds.
    allowed_weakenings: list[Word] = []  # What `policy allow-weakening` adds.

    @property
    def digest(self) -> str:
        return sha256(
            json.dumps(self.model_dump(mode="json", exclude_defaults=True), sort_keys=True).encode()
        )

    @property
    def programs(self) -> list[str]:
        """Return the names and paths of the allowed programs."""
        listed = WELL_KNOWN_PROGRAMS if self.allowed_executables is None else self.allowed_executables
        return [*listed, *self.extra_executables]

    @property
    def program_names(self) -> set[str]:
        return {program_name(entry) for entry in self.programs if not is_path(entry)}

    @property
    def allows_project_programs(self) -> bool:
        """By default this is false once the operator lists the programs, since they mean only those."""
        if self.allow_project_executables is None:
            return self.allowed_executables is None
        return self.allow_project_executables

    @property
    def network_rule(self) -> Network:
        implied = self.sandbox == "bubblewrap" or "network-denied" in self.required_capabilities
        return self.network or ("deny" if implied else "inherit")

    @property
    def needed_capabilities(self) -> list[Capability]:
        """Return the required capabilities, and those that the other settings imply."""
        needed = list(self.required_capabilities)
        if self.sandbox == "bubblewrap":
            needed.append("filesystem-confined")
        if self.network_rule == "deny":
            needed.append("network-denied")
        return list(dict.fromkeys(needed))

    @property
    def limits_writes(self) -> bool:
        return self.project_writes == "deny" or self.allowed_write_scopes is not None

    @property
    def prefers_sandbox(self) -> bool:
        needs_it = any(capability in SANDBOX_CAPABILITIES for capability in self.needed_capabilities)
        return self.sandbox != "process" and (needs_it or self.project_writes == "deny")

    def for_critic(self) -> "Policy":
        """Return the policy for the critic, which may need a credential and the network that tests should not have."""
        changes: dict[str, object] = {
            "extra_environment": [*self.extra_environment, *self.critic_environment]
        }
        if self.critic_network:
            changes["network"] = self.critic_network
        return self.model_copy(update=changes)


def is_path(program: str) -> bool:
    return bool(re.search(r"[/\\]", program))


def is_among(command: str, listed: Sequence[str]) -> bool:
    """Return whether the command is listed, however its words are spaced or quoted."""
    return _words(command) in map(_words, listed)


def fits(command: str, template: str) -> bool:
    """Return whether the command is the template with only test names, and no options, in place of `{tests}`."""
    pattern = re.escape("\0".join(_words(template)))
    tests = r"[^-\0][^\0]*(?:\0[^-\0][^\0]*)*"
    return bool(
        re.fullmatch(pattern.replace(re.escape(TESTS_PLACEHOLDER), tests), "\0".join(_words(command)))
    )


def _words(command: str) -> list[str]:
    try:
        return shlex.split(command)
    except ValueError:
        return [command]
