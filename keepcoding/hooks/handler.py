"""Handle each kind of hook event."""

import os

from keepcoding.hooks import dialects, turns
from keepcoding.hooks.events import HookEvent
from keepcoding.hooks.projects import BoundProject, ProjectFinder
from keepcoding.system import locations
from keepcoding.system.time_limit import TimeLimit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.hooks.conversations import Conversation

MAX_INJECTED = 8900  # hosts cut or divert what is longer
_INIT_SECONDS = 55


class HookHandler:
    """Handles one event. It replies before it saves, so that a locked journal cannot undo a denial."""

    def __init__(self, event: HookEvent, projects: ProjectFinder, limit: TimeLimit, auto_init: bool) -> None:
        self.exit_code = 0
        self._event = event
        self._dialect = dialects.DIALECTS[event.host]
        self._projects = projects
        self._limit = limit
        self._auto_init = auto_init or os.environ.get("KEEP_CODING_AUTO_INIT") == "1"

    def handle(self) -> None:
        event = self._event
        here = self._projects.find(event.directory)
        if here and here.state.paused:
            self._on_paused(here)
        elif event.kind in (dialects.BEFORE_TOOL, dialects.AFTER_TOOL):
            self._on_tool(here)
        elif project := here or (self._activate() if event.kind == dialects.PROMPT else None):
            conversation = self._conversation(project, has_just_begun=here is None)
            self._on_turn(conversation)
            conversation.save()

    def _on_tool(self, here: BoundProject | None) -> None:
        from keepcoding.hooks.before_tool import ToolVerdict
        from keepcoding.hooks.tool_calls import ToolCall

        verdict = ToolVerdict(ToolCall(self._event), self._projects, here)
        if verdict.refusal and self._event.kind == dialects.BEFORE_TOOL:
            self.exit_code = self._dialect.deny(verdict.refusal)
        edited, started = (None, None) if verdict.refusal else (verdict.edited, verdict.started)
        if (project := edited or started or here) is None:
            return
        turns.agent_acted(project)
        conversation = self._conversation(project, is_working=bool(edited))
        if edited:
            from keepcoding.hooks.stop import note_edit

            note_edit(conversation)
        elif started and not self._another_runs_the_phase(conversation):
            conversation.owns = True
        if not conversation.seen_sequence:
            self._brief(conversation)
        conversation.save()

    def _another_runs_the_phase(self, conversation: "Conversation") -> bool:
        """Return whether another conversation has a phase running here. A `start` must not take that over."""
        is_running = self._event.kind == dialects.BEFORE_TOOL and conversation.project.state.phase_id
        return bool(is_running) and conversation.is_owned_by_others(conversation.name)

    def _on_turn(self, conversation: "Conversation") -> None:
        event = self._event
        if event.kind == dialects.START:
            conversation.seen_sequence = 0
            if event.name != "PostCompact":  # which takes no context; a start event follows it
                self._brief(conversation)
        elif event.kind == dialects.PROMPT:
            from keepcoding.hooks.stop import NOT_FINISHED

            if NOT_FINISHED not in event.prompt:  # some hosts send our own reminder back as a prompt
                conversation.stop_count = 0
                turns.user_prompted(conversation.project)
            self._brief(conversation)
        elif event.kind == dialects.COMPACTION:
            # Gemini announces one before every request, whether or not it then compacts.
            if event.name != "PreCompress" or event.text("trigger") == "manual":
                conversation.seen_sequence = 0
        elif event.kind == dialects.STOP:
            from keepcoding.hooks.stop import reminder

            if reason := reminder(conversation, event):
                conversation.save()  # first, because an uncounted reminder could repeat for ever
                self._dialect.send_back(reason)
            turns.agent_stopped(conversation.project)

    def _activate(self) -> BoundProject | None:
        from keepcoding.hooks import activation

        prompt = self._event.prompt
        request = activation.marked_request(prompt)
        if request is None:
            if not activation.is_large(prompt) or not locations.find(self._event.directory):
                return None
            if not self._auto_init:
                self._inject(activation.SUGGESTION)
                return None
        self._limit.restart(_INIT_SECONDS)
        if problem := activation.initialise(self._event.directory, prompt if request is None else request):
            self._inject(problem)
        self._projects.clear_cache()
        return None if problem else self._projects.active(self._event.directory)

    def _conversation(
        self, project: BoundProject, *, is_working: bool = False, has_just_begun: bool = False
    ) -> "Conversation":
        """Return this conversation, with its new tokens counted. A subagent's transcript has a row of its own."""
        from keepcoding.hooks.conversations import Conversation
        from keepcoding.hooks.transcripts import count_new_tokens

        event = self._event
        name, transcript = event.conversation, event.text("transcript_path", "transcriptPath")
        if subagents := event.text("agent_transcript_path"):
            name, transcript = f"{name}/{event.text('agent_id')[:100]!a}", subagents
        conversation = Conversation(project, name)
        # A project that was there before the turn would have been met at its start or its prompt.
        met_mid_turn = conversation.is_new and event.kind not in (dialects.START, dialects.PROMPT)
        if project.state.status == "PLANNING" and (has_just_begun or met_mid_turn):
            from keepcoding.hooks.stop import expect_plan

            expect_plan(conversation)
        counter = count_new_tokens(conversation, event, transcript)
        if counter.tokens and (is_working or not conversation.is_owned_by_others(event.conversation)):
            conversation.unsaved_tokens = counter.tokens
        if counter.was_compacted:
            conversation.seen_sequence = 0
        return conversation

    def _on_paused(self, project: BoundProject) -> None:
        """Keep reading the transcript, so that tokens spent during the pause are not charged later."""
        conversation = self._conversation(project)
        if self._event.kind == dialects.START:
            conversation.seen_sequence = 0
        conversation.save()

    def _brief(self, conversation: "Conversation") -> None:
        if self._event.kind not in self._dialect.accepts_context_at:
            return
        from keepcoding.briefing import reader

        project = conversation.project
        since = conversation.seen_sequence if self._dialect.keeps_context else 0
        brief = reader.brief(project.journal, project.state, since or None)
        if not brief["unchanged"]:
            context = _truncated(str(brief["context"]), project.state.next_step)
            self._inject(
                f"Keep Coding: what changed since your last brief.\n\n{context}" if since else context
            )
        conversation.seen_sequence = project.state.sequence

    def _inject(self, text: str) -> None:
        if self._event.kind in self._dialect.accepts_context_at:
            self._dialect.inject(self._event.name, text)


def _truncated(context: str, next_step: str) -> str:
    if len(context) <= MAX_INJECTED:
        return context
    ending = f"\n… The rest is in `keep-coding context`.\n\nNext: {next_step[:1000]}"
    return context[: MAX_INJECTED - len(ending)].rpartition("\n")[0] + ending
