"""Set up the claim graph in a repository, and repair it after a merge."""

from typing import TYPE_CHECKING

from pydantic import Field

from keepcoding.claims import commands
from keepcoding.domain.model import Model
from keepcoding.operations.catalogue import Call, Caller, NoInput, Reply, operation

if TYPE_CHECKING:
    from keepcoding.claims.change_plan import ChangePlan


class ClaimsInitInput(Model):
    force: bool = Field(False, description="Refresh SCHEMA.md and the skills. Records are never touched.")
    integrate: list[str] = Field([], description="The adapters of agent hosts, or `all`.")
    at_root: bool = Field(False, description="Put or move the graph where GraphKeeper looks for it.")
    dry_run: bool = Field(False, description="Only say what would be done.")


class RemovalInput(Model):
    adapter: str = Field(description="The adapter of an agent host, or `all`.")
    dry_run: bool = Field(False, description="Only say what would be done.")


class SettleInput(Model):
    keep: str = Field(description="Of two claims that supersede the same one, the one that is right.")


class SetupAction(Model):
    action: str
    path: str
    reason: str


class SetupReply(Reply):
    dry_run: bool
    actions: list[SetupAction]
    warnings: list[str]


class ResolveReply(Reply):
    files: list[str]


class SettleReply(Reply):
    active: str


# These two write hooks and a host's instructions, which no remote caller should.
@operation(caller=Caller.OPERATOR)
def claims_init(call: Call, request: ClaimsInitInput) -> SetupReply:
    """Create whatever is missing of the claim graph, its skill, its hook and its merge driver."""
    from keepcoding.claims.init import plan_init
    from keepcoding.integrations import claim_skill

    adapters = claim_skill.adapters_named(request.integrate)
    changes = plan_init(str(call.directory), force=request.force, at_root=request.at_root)
    claim_skill.plan_install(changes, adapters, request.force)
    next_step = "Commit these files. Record a finding with `keep-coding claims capture -- COMMAND`."
    return _apply(changes, request.dry_run, next_step)


@operation(caller=Caller.OPERATOR)
def claims_integrate_remove(call: Call, request: RemovalInput) -> SetupReply:
    """Take the claim graph's block and skill out of an agent host's files."""
    from keepcoding.claims.init import changes_in
    from keepcoding.integrations import claim_skill

    changes = changes_in(str(call.directory))
    claim_skill.plan_removal(changes, claim_skill.adapters_named([request.adapter]))
    return _apply(changes, request.dry_run, "Commit the change. The graph itself is as it was.")


@operation()
def claims_resolve(call: Call, request: NoInput) -> ResolveReply:
    """Resolve a merge conflict in the claim graph by keeping the records of both branches."""
    from keepcoding.claims.merging import resolve

    files = resolve(commands.repository(str(call.directory)))
    return ResolveReply(files=files, next_step="Commit, or continue the rebase." if files else "")


@operation()
def claims_settle(call: Call, request: SettleInput) -> SettleReply:
    """Decide between two claims that supersede the same one. The other stays in the history."""
    from keepcoding.claims.merging import settle

    active, more = settle(commands.repository(str(call.directory)), request.keep)
    return SettleReply(active=active, next_step=f"Run {more}." if more else "Commit, or continue the rebase.")


def _apply(changes: "ChangePlan", dry_run: bool, next_step: str) -> SetupReply:
    if not dry_run:
        changes.perform()
    return SetupReply(
        dry_run=dry_run,
        actions=[
            SetupAction(action=each.action, path=each.path, reason=each.reason) for each in changes.planned
        ],
        warnings=changes.warnings,
        next_step="Run it again without --dry-run." if dry_run else next_step,
    )
