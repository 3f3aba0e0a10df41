"""Handle each kind of hook event."""

import os

from keepcoding.hooks import dialects, turns
from keepcoding.hooks.events import NOT_FINISHED, HookEvent
from keepcoding.hooks.projects import BoundProject, ProjectFinder
from keepcoding.system import locations
from keepcoding.system.time_limit import TimeLimit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.hooks.before_tool import ToolVerdict
    from keepcoding.hooks.conversations import Conversation
    from keepcoding.hooks.tool_calls import ToolCall

MAX_INJECTED = 8900  # hosts cut or divert what is longer
_OPERATION_SECONDS = 590  # for a prompt that begins a project, or approves a checkpoint
_FOR_SUBAGENTS = (
    "You are a subagent. Stay inside this phase's scope, and leave its checkpoint to the main agent.\n\n"
)


class HookHandler:
    """Handles one event. It replies before it saves, so that a locked journal cannot undo a denial."""

    def __init__(self, event: HookEvent, projects: ProjectFinder, limit: TimeLimit, auto_init: bool) -> None:
        self.exit_code = 0
        self.has_denied = False
        self._notice = ""  # the result of a chat command, which goes in front of the brief
        self._event = event
        self._dialect = dialects.DIALECTS[event.host]
        self._projects = projects
        self._limit = limit
        self._auto_init = auto_init or os.environ.get("KEEP_CODING_AUTO_INIT") == "1"

    def handle(self) -> None:
        event = self._event
        here = self._projects.find(event.directory)
        if os.environ.get("KEEP_CODING_STEP"):
            self._under_run(here)
            return
        is_users_prompt = event.kind == dialects.PROMPT and self._is_from_the_user()
        if is_users_prompt and self._run_chat_command(here):
            return
        if here and here.state.paused:
            self._on_paused(here)
        elif event.kind in (dialects.BEFORE_TOOL, dialects.AFTER_TOOL):
            self._on_tool(here)
        elif project := here or (self._activate() if is_users_prompt else None):
            conversation = self._conversation(project, has_just_begun=here is None)
            if is_users_prompt and here:
                self._on_users_prompt(conversation)
            self._on_turn(conversation)
            conversation.save()

    def _under_run(self, here: BoundProject | None) -> None:
        """`run` briefs its agents, counts their tokens and decides when they stop, so only the fence is left."""
        if self._event.kind == dialects.BEFORE_TOOL:
            self._judge_tool(here)

    def _is_from_the_user(self) -> bool:
        """Hosts also send a subagent's task, a background task's result and our own reminder as prompts."""
        prompt = self._event.prompt
        return not (
            self._event.subagent or prompt.startswith("<task-notification>") or NOT_FINISHED in prompt
        )

    def _run_chat_command(self, here: BoundProject | None) -> bool:
        """Run a prompt such as `@keep coding approve`, and return whether the prompt was one."""
        if not self._event.prompt.startswith("@"):
            return False
        from keepcoding.hooks.prompts import chat_command

        command = chat_command(self._event.prompt)
        # With no project, "@keep coding reject invalid addresses" is a request for one.
        if command is None or (here is None and len(command[1].split()) > 1):
            return False
        from keepcoding.hooks import chat

        self._limit.restart(_OPERATION_SECONDS)
        if here:
            turns.user_prompted(here)
        self._notice = chat.run_command(here.location.root if here else self._event.directory, *command)
        self._projects.clear_cache()
        if project := self._projects.active(self._event.directory):
            conversation = self._conversation(project)
            self._on_users_prompt(conversation)
            self._brief(conversation)
            if self._event.kind not in self._dialect.accepts_context_at:
                conversation.seen_sequence = 0  # so that it is briefed at the next event that can do so
            conversation.save()
        if self._notice:
            self._inject("")
        return True

    def _judge_tool(self, here: BoundProject | None) -> "tuple[ToolCall, ToolVerdict]":
        from keepcoding.hooks.before_tool import ToolVerdict
        from keepcoding.hooks.tool_calls import ToolCall

        call, has_run = ToolCall(self._event), self._event.kind == dialects.AFTER_TOOL
        if has_run and not call.starts_phase and "keep" not in call.command:
            call.command = ""  # judging it would only cost time
        verdict = ToolVerdict(call, self._projects, here)
        if verdict.refusal and not has_run:
            self.has_denied, self.exit_code = True, self._dialect.deny(verdict.refusal)
        return call, verdict

    def _on_tool(self, here: BoundProject | None) -> None:
        call, verdict = self._judge_tool(here)
        edited, started = (None, None) if verdict.refusal else (verdict.edited, verdict.started)
        if (project := edited or started or here) is None:
            return
        turns.agent_acted(project)
        conversation = self._conversation(project, is_working=bool(edited))
        plans = os.environ.get("GEMINI_PLANS_DIR")  # Gemini CLI writes there in plan mode
        if edited:
            from keepcoding.hooks.stop import note_edit

            note_edit(conversation)
        elif started and not self._another_runs_the_phase(project):
            conversation.owns = True
        elif call.name == "enter_plan_mode" or (
            plans and any(each.startswith(plans) for each in call.written)
        ):
            from keepcoding.hooks.stop import expect_no_work

            expect_no_work(conversation)
        if not (conversation.seen_sequence or self.has_denied or self._event.subagent):
            self._brief(conversation)
        conversation.save()

    def _another_runs_the_phase(self, project: BoundProject) -> bool:
        """Return whether another conversation has a phase running here. A `start` must not take that over."""
        is_running = self._event.kind == dialects.BEFORE_TOOL and project.state.phase_id
        return bool(is_running) and project.is_owned_by_others(self._event.conversation)

    def _on_users_prompt(self, conversation: "Conversation") -> None:
        from keepcoding.hooks.stop import note_prompt

        note_prompt(conversation, self._event.prompt)
        turns.user_prompted(conversation.project)

    def _on_turn(self, conversation: "Conversation") -> None:
        event, project = self._event, conversation.project
        if event.subagent or event.kind == dialects.SUBAGENT_START:
            if event.kind == dialects.SUBAGENT_START or not self._dialect.keeps_context:
                self._inject(_FOR_SUBAGENTS + _brief_text(project, 0))
        elif event.kind == dialects.START:
            conversation.seen_sequence = 0
            if event.name != "PostCompact":  # which takes no context; a start event follows it
                self._brief(conversation)
        elif event.kind == dialects.PROMPT:
            self._brief(conversation)
        elif event.kind == dialects.COMPACTION:
            # Gemini announces one before every request, whether or not it then compacts.
            if event.name != "PreCompress" or event.text("trigger") == "manual":
                conversation.seen_sequence = 0
        elif event.kind == dialects.STOP:
            self._on_stop(conversation)

    def _on_stop(self, conversation: "Conversation") -> None:
        from keepcoding.hooks.stop import is_waiting, reminder

        if is_waiting(conversation.project, self._event):
            return  # the turn goes on, so what changes meanwhile is not the user's
        if self._dialect.can_send_back and (reason := reminder(conversation, self._event)):
            conversation.save()  # first, because an uncounted reminder could repeat for ever
            self._dialect.send_back(reason)
        else:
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
        self._limit.restart(_OPERATION_SECONDS)
        if problem := activation.initialise(self._event.directory, prompt if request is None else request):
            self._inject(problem)
        self._projects.clear_cache()
        return None if problem else self._projects.active(self._event.directory)

    def _conversation(
        self, project: BoundProject, *, is_working: bool = False, has_just_begun: bool = False
    ) -> "Conversation":
        """Return this conversation, with its new tokens and those of its subagents counted."""
        from keepcoding.hooks.conversations import Conversation
        from keepcoding.hooks.transcripts import count_new_tokens, subagent_transcripts, transcript_of

        event = self._event
        conversation = Conversation(project, event.conversation)
        # A project that was there before the turn would have been met at its start or its prompt.
        met_mid_turn = conversation.is_new and event.kind not in (dialects.START, dialects.PROMPT)
        if project.state.status == "PLANNING" and (has_just_begun or met_mid_turn):
            from keepcoding.hooks.stop import expect_plan

            expect_plan(conversation)
        counter = count_new_tokens(conversation, event, transcript_of(event))
        subagents = subagent_transcripts(event)
        is_charged = (counter.tokens or subagents) and (
            is_working or not project.is_owned_by_others(event.conversation)
        )
        conversation.unsaved_tokens = counter.tokens if is_charged else {}
        for name, path in subagents.items():  # each transcript has a row of its own
            row = Conversation(project, f"{event.conversation}/{name!a}")
            tokens = count_new_tokens(row, event, path, is_fresh=not conversation.is_new).tokens
            row.unsaved_tokens = tokens if is_charged else {}
            row.save()
        if counter.was_compacted:
            conversation.seen_sequence = 0
        if event.kind in (dialects.START, dialects.PROMPT, dialects.STOP):
            for other in conversation.latest_others():
                _charge_late_replies(other)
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
        since = conversation.seen_sequence if self._dialect.keeps_context else 0
        if text := _brief_text(conversation.project, since):
            self._inject(f"Keep Coding: what changed since your last brief.\n\n{text}" if since else text)
        conversation.seen_sequence = conversation.project.state.sequence

    def _inject(self, text: str) -> None:
        notice, self._notice = self._notice, ""
        if self._event.kind in self._dialect.accepts_context_at:
            self._dialect.inject(self._event.name, f"{notice}\n\n{text}".strip() if notice else text)


def _charge_late_replies(conversation: "Conversation") -> None:
    """A host may write a session's last reply after its last hook, so only another conversation can count it."""
    from keepcoding.hooks.transcripts import count_late_tokens

    counter = count_late_tokens(conversation)
    if counter.tokens and not conversation.project.is_owned_by_others(conversation.name.partition("/'")[0]):
        conversation.unsaved_tokens = counter.tokens
    if counter.was_compacted:
        conversation.seen_sequence = 0
    conversation.save()


def _brief_text(project: BoundProject, since: int) -> str:
    """Return the sections that changed after a sequence, cut to the length that hosts accept."""
    from keepcoding.briefing import reader

    context = str(reader.brief(project.journal, project.state, since or None).get("context", ""))
    if len(context) <= MAX_INJECTED:
        return context
    ending = f"\n… The rest is in `keep-coding context`.\n\nNext: {project.state.next_step[:1000]}"
    return context[: MAX_INJECTED - len(ending)].rpartition("\n")[0] + ending
