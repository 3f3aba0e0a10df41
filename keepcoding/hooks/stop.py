"""Decide whether an agent may stop, or must be sent back to unfinished work."""

from keepcoding.hooks.conversations import Conversation
from keepcoding.hooks.events import HookEvent
from keepcoding.system.clock import now_ms

MAX_REMINDERS = 5  # with no phase completed, and no prompt from the user, in between
NOT_FINISHED = "Keep Coding: the work is not finished."

_PLAN_EXPECTED = "unplanned"
_APOLOGIES = ("i apologize", "i apologise", "my mistake", "i was wrong", "i misunderstood", "sorry")
_SPENT = """
SELECT total(tokens), total(cost_usd), total(wall_clock_ms) FROM usage
WHERE project_id = :project AND (:phase IS NULL OR phase_id = :phase)
"""
_LIMITS = ", ".join(
    f"json_extract({{0}}, '$.budget.{key}')" for key in ("max_tokens", "max_cost_usd", "max_wall_clock_ms")
)
_PROJECT_LIMITS = f"SELECT {_LIMITS.format('contract')} FROM projects WHERE id = :project"
_PHASE_LIMITS = f"SELECT {_LIMITS.format('spec')} FROM phases WHERE project_id = :project AND id = :phase"
_COMPLETED = "SELECT count(*) FROM phases WHERE project_id = ? AND status = 'COMPLETED'"


def reminder(conversation: Conversation, event: HookEvent) -> str | None:
    """Return the message for an agent that may not stop yet, and count it in the conversation."""
    state = conversation.project.state
    is_interrupted = event.text("status") in ("aborted", "error") or event.text("permission_mode") == "plan"
    if is_interrupted or not state.agent_can_work:
        return None
    last_message = event.text("last_assistant_message", "prompt_response")[-4000:].lower()
    if state.status == "PLANNING":
        return _plan_reminder(conversation, last_message)
    if not conversation.owns or _is_over_budget(conversation):
        return None

    completed = conversation.project.journal.execute(_COMPLETED, (state.project_id,)).fetchone()[0]
    marker = f"{completed} {state.sequence}"
    if conversation.pushed_marker == marker:
        return None
    if not (conversation.pushed_marker or "").startswith(f"{completed} "):
        conversation.stop_count = 0
    if conversation.stop_count >= MAX_REMINDERS:
        return None
    conversation.pushed_marker = marker
    conversation.stop_count += 1

    lines = [f"{NOT_FINISHED} Next: {state.next_step}"]
    if any(apology in last_message for apology in _APOLOGIES):
        lines.append('If an assumption proved wrong: `keep-coding assume invalidate ID --cause "…"`.')
    lines.append('If you cannot go on, say so with `keep-coding block --reason "…"`, and then you may stop.')
    return "\n".join(lines)


def _plan_reminder(conversation: Conversation, last_message: str) -> str | None:
    """Remind the agent once, unless it asked a question. Before there is a plan, asking is often right."""
    if conversation.pushed_marker != _PLAN_EXPECTED or "?" in last_message[-500:]:
        return None
    conversation.pushed_marker = None
    return (
        f"{NOT_FINISHED} The project has no plan yet. Next: {conversation.project.state.next_step}\n"
        "If you need an answer from the user first, ask for it, and then you may stop."
    )


def expect_plan(conversation: Conversation) -> None:
    """Note that the project began during this conversation's turn, so it should write the plan."""
    conversation.pushed_marker = _PLAN_EXPECTED


def note_edit(conversation: Conversation) -> None:
    """Count an edit as progress, although it does not raise the sequence."""
    conversation.owns = True
    if conversation.pushed_marker:
        conversation.pushed_marker = conversation.pushed_marker.partition(" ")[0] + " edited"


def _is_over_budget(conversation: Conversation) -> bool:
    state, journal = conversation.project.state, conversation.project.journal
    readings = [(now_ms(), state.deadline_ms), (now_ms(), state.phase_deadline_ms)]
    unsaved = conversation.unsaved_tokens
    for phase in {None, state.phase_id}:
        names = {"project": state.project_id, "phase": phase}
        tokens, *others = journal.execute(_SPENT, names).fetchone()
        limits = journal.execute(_PHASE_LIMITS if phase else _PROJECT_LIMITS, names).fetchone()
        tokens += unsaved.get(phase, 0) if phase else sum(unsaved.values())
        readings += zip((tokens, *others), limits, strict=True)
    return any(limit is not None and round(reading, 8) > limit for reading, limit in readings)
