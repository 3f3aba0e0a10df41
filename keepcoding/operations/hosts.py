"""Install Keep Coding into the agent hosts, and uninstall it."""

import os
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.model import Model
from keepcoding.git.repository import Repository
from keepcoding.operations.catalogue import Call, Caller, Reply, operation
from keepcoding.system import hook_traces
from keepcoding.system.files import remove_if_present
from keepcoding.system.installation import absolute_argv

if TYPE_CHECKING:
    from keepcoding.integrations.installer import FileChange


class HostsInput(Model):
    hosts: list[str] = Field([], description="Such as claude, codex or geminicli; by default, those found.")
    dry_run: bool = Field(False, description="Show the plan, and change nothing.")


class InstallInput(HostsInput):
    memory: bool = Field(False, description="Also recall and remember facts on each prompt.")
    auto_init: bool = Field(False, description="Begin a project for a large request without being asked.")


class FilePlan(Model):
    path: str
    action: Literal["create", "update", "delete", "unchanged", "kept"]
    holds: list[str]


class HostsReply(Reply):
    hosts: list[str]
    dry_run: bool
    files: list[FilePlan]
    user_steps: list[str] = Field(default_factory=list)

    @property
    def changes_files(self) -> bool:
        return any(file.action not in ("unchanged", "kept") for file in self.files)


@operation()
def install(call: Call, request: InstallInput) -> HostsReply:
    """Add the hooks, the MCP server and the skill to agent hosts, for this repository."""
    from keepcoding.integrations import hosts, launcher
    from keepcoding.integrations.installer import Installer

    chosen = hosts.named(request.hosts)
    repo = Repository.at(call.directory)
    if call.allowed_commands is not None:
        raise RefusedError(
            "local-only",
            "Installing makes a host run commands, and may write outside the repository.",
            "Ask the operator to run `keep-coding install` on that machine.",
        )
    chosen = chosen or hosts.detect(repo.root)
    if not chosen:
        raise PrerequisiteError(
            "no-host",
            "No agent host was found on this machine or in this repository.",
            f"Name one, as in `keep-coding install claude`. The hosts: {', '.join(hosts.HOSTS)}.",
        )
    installer = Installer.of(repo)
    setup = hosts.Setup.here(memory=request.memory, auto_init=request.auto_init)
    changes = installer.plan_install(hosts.placements_of(chosen, setup))
    if not request.dry_run:
        installer.install(changes)
        if not setup.is_on_path:
            launcher.write()
    steps = [f"{host.title}: {step}" for host in chosen for step in host.user_steps]
    if request.memory:
        steps += [f"{host.title}: has no memory hook." for host in chosen if not host.has_memory_hook]
    if not setup.is_on_path:
        steps.append(f"`keep-coding` is not on PATH, so hosts start it through {launcher.path()}.")
    elif not launcher.is_on_path():
        steps.append(f"Add {os.path.dirname(absolute_argv()[0])} to PATH. Until then, the hooks do nothing.")
    steps.append(
        "Commit these files to share them. For a teammate without Keep Coding, the hooks do nothing."
    )
    return HostsReply(
        hosts=[host.name for host in chosen],
        dry_run=request.dry_run,
        files=_file_plans(changes),
        user_steps=steps,
        next_step="Run it again without --dry-run."
        if request.dry_run
        else "Write `@keep coding` in a prompt to begin. `keep-coding doctor` shows whether the hooks fire.",
    )


@operation(read_only=True)
def uninstall_plan(call: Call, request: HostsInput) -> HostsReply:
    """Show what the operator's `uninstall` would change."""
    return _uninstall(call, request.hosts, dry_run=True)


@operation(caller=Caller.OPERATOR)
def uninstall(call: Call, request: HostsInput) -> HostsReply:
    """Take Keep Coding out of the agent hosts, leaving their files as they were."""
    return _uninstall(call, request.hosts, dry_run=request.dry_run)


def _uninstall(call: Call, names: list[str], *, dry_run: bool) -> HostsReply:
    from keepcoding.integrations import hosts, launcher
    from keepcoding.integrations.installer import Installer

    chosen = hosts.named(names)
    repo = Repository.at(call.directory)
    installer = Installer.of(repo)
    installed = installer.installed()
    chosen = chosen or installed
    setup, staying = hosts.Setup(), [host for host in installed if host not in chosen]
    changes = installer.plan_uninstall(
        hosts.placements_of(chosen, setup), hosts.placements_of(staying, setup)
    )
    if not dry_run:
        installer.uninstall(changes)
        for host in chosen:
            remove_if_present(hook_traces.stamp_path(str(repo.state_dir), host.name))
    reply = HostsReply(hosts=[host.name for host in chosen], dry_run=dry_run, files=_file_plans(changes))
    # Any clone with committed hooks may use the launcher, and nothing records where those are.
    if reply.changes_files and not staying and launcher.path().exists():
        reply.user_steps.append(
            f"{launcher.path()} stays, because the hooks of your other repositories may start it. "
            "Delete it if none uses Keep Coding."
        )
    if not reply.changes_files:
        reply.next_step = "Keep Coding is not installed there. Remove a plugin with its host's own command."
    elif dry_run:
        reply.next_step = "The operator runs it again without --dry-run."
    else:
        reply.next_step = "Restart the host. The journal and the checkpoints are untouched."
    return reply


def _file_plans(changes: "list[FileChange]") -> list[FilePlan]:
    return [
        FilePlan(path=change.name, action=change.action, holds=[part.what for part in change.parts])
        for change in changes
    ]
