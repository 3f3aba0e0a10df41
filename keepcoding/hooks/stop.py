"""Decide whether an agent may stop, or must be sent back to unfinished work."""

from keepcoding.briefing import reader
from keepcoding.hooks.conversations import Conversation
from keepcoding.hooks.events import NOT_FINISHED, HookEvent, text_in
from keepcoding.hooks.projects import BoundProject
from keepcoding.hooks.transcripts import shows_plan_mode
from keepcoding.system.clock import now_ms

MAX_REMINDERS = 5  # with no phase completed, and no prompt from the user, in between

_PLAN_EXPECTED = "unplanned"
_WANTS_NO_WORK = "idle"  # with the sequence; it lasts until the agent does some work
_TURN_IS_LIMITED = "limited"  # it lasts until the user's next prompt
# A background command with one of these words never ends, so an agent cannot be waiting for it.
_ENDLESS = frozenset(
    ("dev", "serve", "server", "runserver", "http.server", "start", "watch", "--watch", "up")
)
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
    if event.text("status") in ("aborted", "error") or not state.agent_can_work:
        return None
    if conversation.pushed_marker in (f"{_WANTS_NO_WORK} {state.sequence}", _TURN_IS_LIMITED):
        return None
    if event.text("permission_mode") == "plan" or shows_plan_mode(event):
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
    if (project := conversation.project).root != project.location.root:
        lines.append(
            f"A checkpoint sees only {project.location.root}. Leave this worktree, and bring your edits."
        )
    if any(apology in last_message for apology in _APOLOGIES):
        lines.append('If an assumption proved wrong: `keep-coding assume invalidate ID --cause "…"`.')
    lines.append('If you cannot go on, say so with `keep-coding block --reason "…"`, and then you may stop.')
    lines.append("If the user asked you to stop, or only to plan, say so and stop.")
    return "\n".join(lines)


def is_waiting(project: BoundProject, event: HookEvent) -> bool:
    """Return whether the agent ends its turn to wait for background work, such as its own checkpoint."""
    if project.state.checkpointing and reader.checkpoint_is_live(project.location, project.state):
        return True
    return any(_ENDLESS.isdisjoint(command.split()) for command in _background_commands(event))


def _background_commands(event: HookEvent) -> list[str]:
    """Return the command of each task that Claude Code is still running. A subagent's is empty."""
    tasks = event.payload.get("background_tasks")
    listed = [task for task in tasks if isinstance(task, dict)] if isinstance(tasks, list) else []
    commands = (text_in(task, "command") for task in listed if task.get("status") in ("running", "pending"))
    return ["" if "keep-coding" in command else command for command in commands]


def note_prompt(conversation: Conversation, prompt: str) -> None:
    """Start counting reminders again, and remember whether the user wants the agent to stop."""
    from keepcoding.hooks import prompts

    conversation.stop_count = 0
    if conversation.pushed_marker == _PLAN_EXPECTED and prompt.endswith("?"):
        return
    if prompts.limits_the_turn(prompt):
        conversation.pushed_marker = _TURN_IS_LIMITED
    elif prompts.wants_no_work(prompt):
        expect_no_work(conversation)
    elif (conversation.pushed_marker or "").startswith((_WANTS_NO_WORK, _TURN_IS_LIMITED)):
        conversation.pushed_marker = None


def expect_no_work(conversation: Conversation) -> None:
    """Let the agent stop, unless it edits a file or changes the project first."""
    conversation.pushed_marker = f"{_WANTS_NO_WORK} {conversation.project.state.sequence}"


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
    if conversation.pushed_marker and conversation.pushed_marker != _TURN_IS_LIMITED:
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
