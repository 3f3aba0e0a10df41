"""Offer the 31 tools of the original Keep Coding, with their names and arguments, on top of our operations."""

from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import Field, SkipValidation

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model
from keepcoding.domain.plan import Contract, Count, Phase
from keepcoding.domain.text import one_line
from keepcoding.mcp_server.adapter import AnyOperation, adapted
from keepcoding.mcp_server.command_calls import as_tool_calls
from keepcoding.operations import (
    assumptions,
    files,
    impact,
    notes,
    phases,
    plans,
    playbook,
    project,
    reading,
    recovery,
)
from keepcoding.operations.catalogue import Call, NoInput, Reply, operation
from keepcoding.operations.pr_description import pr_description

# A plan is validated by its operation, which reports every problem at once. Here it is only described.
_Phases = list[SkipValidation[Phase]]


class SavePlanInput(Model):
    contract: SkipValidation[Contract] = Field(
        description="{goal, deliverables[], doneWhen[], selectiveTests?: {commandTemplate, fullSuiteCommands[]}}"
    )
    phases: _Phases = Field(
        description="Each {id, goal, dependencies?[], allowedScope[], acceptanceCommands[], rewritesTests?[]}. "
        "The operation plan_schema has every field."
    )


@operation()
def save_plan(call: Call, request: SavePlanInput) -> plans.PlanChangeReply:
    """Validate and store the plan: a contract, and small phases that each have a scope and real checks."""
    return plans.plan_save(call, plan={"contract": request.contract, "phases": request.phases})


class AmendPlanInput(Model):
    reason: str
    add_phases: _Phases = Field([])
    supersede_phase_ids: list[str] = Field([])
    contract_patch: dict[str, Any] | None = None
    phase_patches: dict[str, Any] = Field({}, description="Fields to replace in unfinished phases, by id.")
    base_version: int | None = Field(None, description="The plan version that this was written against.")


@operation()
def amend_plan(call: Call, request: AmendPlanInput) -> plans.PlanChangeReply:
    """Change the plan. A change that weakens it waits for the operator."""
    return plans.plan_amend(call, amendment=dict(request))


class ContextInput(Model):
    since_sequence: Count | None = Field(None, description="Send only what changed after this sequence.")
    max_chars: int = Field(12_000, ge=1000, le=30_000)
    include_snapshot: bool = Field(False, description="Add the status of every phase.")
    usage_tokens: Count | None = Field(None, description="Tokens to charge, where no hook counts them.")


class ContextReply(reading.BriefReply):
    snapshot: reading.StatusReply | None = Field(None, exclude_if=lambda snapshot: snapshot is None)


@operation(read_only=True)
def get_context(call: Call, request: ContextInput) -> ContextReply:
    """The brief: where the project stands, and the next step."""
    if request.usage_tokens:
        notes.usage(call, tokens=request.usage_tokens)
    since = request.since_sequence
    brief = reading.context(call) if since is None else reading.poll(call, sequence=since)
    brief.context = brief.context and as_tool_calls(brief.context)
    if brief.context and len(brief.context) > request.max_chars:
        ending = "\n…\n\n" + brief.context.rpartition("\n\n")[2][:700]  # the next step comes last
        brief.context = brief.context[: request.max_chars - len(ending)] + ending
        brief.estimated_tokens = (len(brief.context) + 3) // 4
    return ContextReply(**dict(brief), snapshot=reading.status(call) if request.include_snapshot else None)


class CompletedReply(project.CompleteReply):
    pr_description: str | None = None


@operation()
def complete_project(call: Call, request: NoInput) -> CompletedReply:
    """Run the full suite on the final tree, commit that evidence, and finish the project."""
    reply = CompletedReply(**dict(project.complete(call)))
    if reply.passed:
        with suppress(Exception):  # the project is complete, even if its description fails
            reply.pr_description = pr_description(call).markdown
    return reply


class AnswerInput(Model):
    approval_id: str
    approved: bool
    note: str = ""


@operation(read_only=True)
def resolve_approval(call: Call, request: AnswerInput) -> Reply:
    """Changes nothing: only the operator answers a request. This tells you what to ask them."""
    command = f"keep-coding {'approve' if request.approved else 'reject'} {one_line(request.approval_id, 80)}"
    raise RefusedError(
        "operator-only",
        "An agent cannot answer a request for approval. Nothing was changed.",
        f"Ask the operator to decide; they run `{command}` in a terminal, or write it in the chat after an `@`.",
    )


class SpendingInput(Model):
    scope: Literal["project", "phase"]
    scope_id: str = Field("", description="The phase's id, where the scope is a phase.")
    tokens: Count | None = None
    estimated_tokens: Count | None = Field(None, description="Counts where `tokens` is not known.")
    wall_clock_ms: Count | None = None
    cost_usd: Annotated[float, Field(ge=0)] | None = None


@operation()
def record_budget_usage(call: Call, request: SpendingInput) -> notes.UsageReply:
    """Add to what a phase or the project has spent."""
    return notes.usage(
        call,
        tokens=request.tokens or request.estimated_tokens or 0,
        cost_usd=request.cost_usd,
        wall_clock_ms=request.wall_clock_ms,
        phase=(request.scope == "phase" and request.scope_id) or None,
        whole_project=request.scope == "project",
    )


class ImpactInput(Model):
    target: str = Field(description="A path, `PATH::Qualified.name`, or a node id.")
    max_depth: int = Field(
        4, ge=1, le=8, description="How far to explain; `files` and `tests` are never cut."
    )


@operation(read_only=True)
def get_impact(call: Call, request: ImpactInput) -> impact.ImpactReply:
    """Find the files and tests that depend on a file or symbol, nearest first, each with its reason."""
    reply = impact.impact(call, target=request.target, limit=100)
    reply.explained = [each for each in reply.explained if each.distance <= request.max_depth]
    return reply


TOOLS: list[AnyOperation] = [
    adapted(project.init, "initialize_project", without=["prompt_file"]),
    save_plan,
    amend_plan,
    get_context,
    adapted(reading.status, "get_status"),
    adapted(phases.start, "start_phase", phase="phase_id"),
    adapted(phases.checkpoint, "checkpoint_phase", phase="phase_id"),
    complete_project,
    adapted(recovery.restore, "restore_phase_baseline", phase="phase_id"),
    adapted(recovery.parallel, "prepare_parallel_phases", phases="phase_ids"),
    adapted(
        phases.checkpoint,
        "checkpoint_parallel_phase",
        summary="Run the gates in a parallel phase's worktree and, if all pass, land it on the branch.",
        phase="phase_id",
    ),
    adapted(
        phases.request,
        "request_approval",
        summary="Ask the operator a question. The phase waits for the answer.",
        without=["scope", "reason"],
        phase="phase_id",
        question="prompt",
    ),
    resolve_approval,
    record_budget_usage,
    adapted(notes.decide, "record_decision", phase="phase_id"),
    adapted(notes.failure, "record_failure", phase="phase_id"),
    adapted(assumptions.assume_add, "record_assumption", phase="phase_id"),
    adapted(assumptions.assume_link, "link_assumption", id="assumption_id", links="node_ids"),
    adapted(assumptions.assume_confirm, "confirm_assumption", id="assumption_id"),
    adapted(assumptions.assume_invalidate, "invalidate_assumption", id="assumption_id", cause="root_cause"),
    adapted(
        assumptions.assume_expand,
        "expand_correction_scope",
        id="correction_id",
        links="additional_node_ids",
        reason="justification",
    ),
    get_impact,
    adapted(impact.expand_graph, "expand_graph", nodes="node_ids"),
    adapted(impact.digest, "get_file_digest", path="file_path"),
    files.list_files,
    files.read_file,
    files.search_code,
    files.get_diff,
    files.apply_patch,
    adapted(playbook.playbook_suggest, "suggest_phases"),
    adapted(playbook.playbook_remember, "remember_phase_template", phase="phase_id"),
]

# Those tools cover these operations in full, so they need no tool of their own.
COVERED = {
    *("init", "plan_save", "plan_amend", "context", "poll", "status", "start", "checkpoint", "complete"),
    *("usage", "decide", "failure", "impact", "digest", "restore", "parallel"),
    *("assume_add", "assume_link", "assume_confirm", "assume_invalidate", "assume_expand"),
    *("playbook_suggest", "playbook_remember"),
}
