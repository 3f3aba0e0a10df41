"""What a hook does at each moment of a conversation."""

import os

from keepcoding.hooks import dialects, turns
from keepcoding.hooks.events import Event
from keepcoding.hooks.projects import Project, Projects
from keepcoding.system import locations
from keepcoding.system.time_limit import TimeLimit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.hooks.conversations import Conversation

MAX_INJECTED = 8900  # hosts cut or divert what is longer
_SECONDS_TO_INITIALISE = 55


class Response:
    """One hook's work. It replies before it records, so that a locked journal cannot undo a denial."""

    def __init__(self, event: Event, projects: Projects, limit: TimeLimit, auto_init: bool) -> None:
        self.exit_code = 0
        self._event = event
        self._dialect = dialects.DIALECTS[event.host]
        self._projects = projects
        self._limit = limit
        self._auto_init = auto_init or os.environ.get("KEEP_CODING_AUTO_INIT") == "1"

    def give(self) -> None:
        event = self._event
        here = self._projects.holding(event.directory)
        if here and here.standing.paused:
            self._keep_up(here)
        elif event.moment in (dialects.BEFORE_TOOL, dialects.AFTER_TOOL):
            self._on_tool(here)
        elif project := here or (self._activate() if event.moment == dialects.PROMPT else None):
            conversation = self._conversation(project, has_just_begun=here is None)
            self._on_turn(conversation)
            conversation.save()

    def _on_tool(self, here: Project | None) -> None:
        from keepcoding.hooks.before_tool import Verdict
        from keepcoding.hooks.tool_calls import ToolCall

        verdict = Verdict(ToolCall(self._event), self._projects, here)
        if verdict.refusal and self._event.moment == dialects.BEFORE_TOOL:
            self.exit_code = self._dialect.deny(verdict.refusal)
        edited, started = (None, None) if verdict.refusal else (verdict.edited, verdict.started)
        if (project := edited or started or here) is None:
            return
        turns.agent_acted(project)
        conversation = self._conversation(project, is_working=bool(edited))
        if edited:
            from keepcoding.hooks.stopping import note_edit

            note_edit(conversation)
        elif started and not self._would_lose_the_race(conversation):
            conversation.owns = True
        if not conversation.seen_sequence:
            self._brief(conversation)
        conversation.save()

    def _would_lose_the_race(self, conversation: "Conversation") -> bool:
        """A `start` takes nothing from another conversation that has a phase running in this work tree."""
        is_running = self._event.moment == dialects.BEFORE_TOOL and conversation.project.standing.phase_id
        return bool(is_running) and conversation.belongs_to_another(conversation.name)

    def _on_turn(self, conversation: "Conversation") -> None:
        event = self._event
        if event.moment == dialects.START:
            conversation.seen_sequence = 0
            if event.name != "PostCompact":  # which takes no context; a start event follows it
                self._brief(conversation)
        elif event.moment == dialects.PROMPT:
            from keepcoding.hooks.stopping import PUSH

            if PUSH not in event.prompt:  # some hosts send our own push back as a prompt
                conversation.stop_count = 0
                turns.user_prompted(conversation.project)
            self._brief(conversation)
        elif event.moment == dialects.COMPACTION:
            # Gemini announces one before every request, whether or not it then compacts.
            if event.name != "PreCompress" or event.text("trigger") == "manual":
                conversation.seen_sequence = 0
        elif event.moment == dialects.STOP:
            from keepcoding.hooks.stopping import push

            if reason := push(conversation, event):
                conversation.save()  # first: a push that is not counted could repeat for ever
                self._dialect.send_back(reason)
            turns.agent_stopped(conversation.project)

    def _activate(self) -> Project | None:
        from keepcoding.hooks import activation

        prompt = self._event.prompt
        request = activation.asked_request(prompt)
        if request is None:
            if not activation.is_large(prompt) or not locations.find(self._event.directory):
                return None
            if not self._auto_init:
                self._inject(activation.SUGGESTION)
                return None
        self._limit.restart(_SECONDS_TO_INITIALISE)
        if problem := activation.initialise(self._event.directory, prompt if request is None else request):
            self._inject(problem)
        self._projects.forget()
        return None if problem else self._projects.active(self._event.directory)

    def _conversation(
        self, project: Project, *, is_working: bool = False, has_just_begun: bool = False
    ) -> "Conversation":
        """This conversation, with its new tokens counted. A subagent's transcript has a row of its own."""
        from keepcoding.hooks.conversations import Conversation
        from keepcoding.hooks.transcripts import tally_new_tokens

        event = self._event
        name, transcript = event.conversation, event.text("transcript_path", "transcriptPath")
        if subagents := event.text("agent_transcript_path"):
            name, transcript = f"{name}/{event.text('agent_id')[:100]!a}", subagents
        conversation = Conversation(project, name)
        # A project that was there before the turn would have been met at its start or its prompt.
        met_mid_turn = conversation.is_new and event.moment not in (dialects.START, dialects.PROMPT)
        if project.standing.status == "PLANNING" and (has_just_begun or met_mid_turn):
            from keepcoding.hooks.stopping import note_beginning

            note_beginning(conversation)
        tally = tally_new_tokens(conversation, event, transcript)
        if tally.tokens and (is_working or not conversation.belongs_to_another(event.conversation)):
            conversation.unsaved_tokens = tally.tokens
        if tally.was_compacted:
            conversation.seen_sequence = 0
        return conversation

    def _keep_up(self, project: Project) -> None:
        """Read on during a pause, or what is spent in it would be charged afterwards."""
        conversation = self._conversation(project)
        if self._event.moment == dialects.START:
            conversation.seen_sequence = 0
        conversation.save()

    def _brief(self, conversation: "Conversation") -> None:
        if self._event.moment not in self._dialect.hears_at:
            return
        from keepcoding.briefing import reader

        project = conversation.project
        since = conversation.seen_sequence if self._dialect.remembers else 0
        brief = reader.brief(project.journal, project.standing, since or None)
        if not brief["unchanged"]:
            context = _fitted(str(brief["context"]), project.standing.next_step)
            self._inject(
                f"Keep Coding: what changed since your last brief.\n\n{context}" if since else context
            )
        conversation.seen_sequence = project.standing.sequence

    def _inject(self, text: str) -> None:
        if self._event.moment in self._dialect.hears_at:
            self._dialect.inject(self._event.name, text)


def _fitted(context: str, next_step: str) -> str:
    if len(context) <= MAX_INJECTED:
        return context
    ending = f"\n… The rest is in `keep-coding context`.\n\nNext: {next_step[:1000]}"
    return context[: MAX_INJECTED - len(ending)].rpartition("\n")[0] + ending
