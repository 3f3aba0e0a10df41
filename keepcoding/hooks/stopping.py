"""Send the agent back to unfinished work, or let it go."""

from keepcoding.hooks.conversations import Conversation
from keepcoding.hooks.events import Event
from keepcoding.system.clock import now_ms

MAX_PUSHES = 5  # with no phase completed, and no word from the user, in between
PUSH = "Keep Coding: the work is not finished."

_OWES_PLAN = "unplanned"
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


def push(conversation: Conversation, event: Event) -> str | None:
    """What to tell an agent that may not stop yet. The push is counted in the conversation."""
    standing = conversation.project.standing
    is_held = event.text("status") in ("aborted", "error") or event.text("permission_mode") == "plan"
    if is_held or not standing.agent_can_work:
        return None
    last_words = event.text("last_assistant_message", "prompt_response")[-4000:].lower()
    if standing.status == "PLANNING":
        return _push_to_plan(conversation, last_words)
    if not conversation.owns or _is_over_budget(conversation):
        return None

    completed = conversation.project.journal.execute(_COMPLETED, (standing.project_id,)).fetchone()[0]
    marker = f"{completed} {standing.sequence}"
    if conversation.pushed_marker == marker:
        return None
    if not (conversation.pushed_marker or "").startswith(f"{completed} "):
        conversation.stop_count = 0
    if conversation.stop_count >= MAX_PUSHES:
        return None
    conversation.pushed_marker = marker
    conversation.stop_count += 1

    lines = [f"{PUSH} Next: {standing.next_step}"]
    if any(apology in last_words for apology in _APOLOGIES):
        lines.append('If an assumption proved wrong: `keep-coding assume invalidate ID --cause "…"`.')
    lines.append('If you cannot go on, say so with `keep-coding block --reason "…"`, and then you may stop.')
    return "\n".join(lines)


def _push_to_plan(conversation: Conversation, last_words: str) -> str | None:
    """Once only, and never over a question: before there is a plan, asking the user is often right."""
    if conversation.pushed_marker != _OWES_PLAN or "?" in last_words[-500:]:
        return None
    conversation.pushed_marker = None
    return (
        f"{PUSH} The project has no plan yet. Next: {conversation.project.standing.next_step}\n"
        "If you need an answer from the user first, ask for it, and then you may stop."
    )


def note_beginning(conversation: Conversation) -> None:
    """The project began during this conversation's turn, so the plan is its to write."""
    conversation.pushed_marker = _OWES_PLAN


def note_edit(conversation: Conversation) -> None:
    """An edit is a change, though it raises no sequence."""
    conversation.owns = True
    if conversation.pushed_marker:
        conversation.pushed_marker = conversation.pushed_marker.partition(" ")[0] + " edited"


def _is_over_budget(conversation: Conversation) -> bool:
    standing, journal = conversation.project.standing, conversation.project.journal
    readings = [(now_ms(), standing.deadline_ms), (now_ms(), standing.phase_deadline_ms)]
    unsaved = conversation.unsaved_tokens
    for phase in {None, standing.phase_id}:
        names = {"project": standing.project_id, "phase": phase}
        tokens, *others = journal.execute(_SPENT, names).fetchone()
        limits = journal.execute(_PHASE_LIMITS if phase else _PROJECT_LIMITS, names).fetchone()
        tokens += unsaved.get(phase, 0) if phase else sum(unsaved.values())
        readings += zip((tokens, *others), limits, strict=True)
    return any(limit is not None and round(reading, 8) > limit for reading, limit in readings)
