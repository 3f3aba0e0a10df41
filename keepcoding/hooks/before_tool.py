"""Judge a tool call before it runs."""

import os

from keepcoding.hooks import fence
from keepcoding.hooks.projects import BoundProject, ProjectFinder
from keepcoding.hooks.tool_calls import ToolCall
from keepcoding.system import locations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.hooks.removals import Removal

_MAX_PATHS_CHECKED = 20
# Outside a project, only a command with one of these in it can call us, name a protected file or discard work.
_KEYWORDS = ("keep", "settings", "hooks.json", "config.", "policy", "state.db", "git", "rm ")
_UNQUOTED = str.maketrans("", "", "'\"\\")
_ONLY_THE_USER_ANSWERS = (
    "Keep Coding: only the user gives the operator's answers, and only a host calls the hooks. Tell the user "
    "what you need and why, and wait for their reply."
)


class ToolVerdict:
    def __init__(self, call: ToolCall, projects: ProjectFinder, here: BoundProject | None) -> None:
        self.edited: BoundProject | None = None  # set if the call edits a file of a running phase
        self.started = projects.active(call.directory) if call.starts_phase else None
        self._projects = projects
        self._here = here
        self.refusal = self._judge_edits(call) or self._judge_command(call)

    def _judge_edits(self, call: ToolCall) -> str | None:
        for paths, follow_link in ((call.written, True), (call.removed, False)):
            for path in paths:
                for real in fence.real_paths(call.directory, path, follow_link=follow_link):
                    refusal, project = fence.judge(real, self._projects, self._here)
                    if refusal:
                        return refusal
                    self.edited = project or self.edited
        return None

    def _judge_command(self, call: ToolCall) -> str | None:
        if call.sends_chat_command and self._here:
            return _ONLY_THE_USER_ANSWERS
        unquoted = call.command.translate(_UNQUOTED).lower()
        policy = os.path.basename(os.environ.get("KEEP_CODING_EXECUTION_POLICY_PATH", "")).lower()
        if not (unquoted and (self._here or any(word and word in unquoted for word in (*_KEYWORDS, policy)))):
            return None
        from keepcoding.hooks.shell_commands import ScriptEffects

        script = ScriptEffects(call.command, call.directory)
        for ours in script.calls:
            project = self._projects.active(ours.directory)
            if ours.operator_command and (project or self._here):
                return (
                    f"Keep Coding: `keep-coding {ours.operator_command[:60]}` is the operator's command, "
                    "and an agent does not run it. Tell the user what you need and why; they write "
                    "`@keep coding COMMAND` in the chat, or run it in a terminal. If you "
                    'cannot go on, say so with `keep-coding block --reason "…"`.'
                )
            if ours.acts_as_a_host and (project or self._here):
                return _ONLY_THE_USER_ANSWERS
            if ours.starts_phase:
                self.started = project
        if script.sends_chat_command and self._here:
            return _ONLY_THE_USER_ANSWERS
        if script.changed_setting and self._here:
            return (
                f"Keep Coding: only the operator sets {script.changed_setting}. Run the command without it."
            )
        for path in script.changed_files:
            for real in fence.real_paths(call.directory, path):
                project = self._projects.active(real) or self._here
                if project and (reason := fence.protection_reason(real, project)):
                    return fence.protected_refusal(real, project, reason)
        return next(filter(None, map(self._judge_removal, script.removals)), None)

    def _judge_removal(self, removal: "Removal") -> str | None:
        from keepcoding.hooks import destructive

        found = map(self._projects.active, (removal.directory, *removal.named[:_MAX_PATHS_CHECKED]))
        for project in dict.fromkeys(filter(None, found)):
            # Git commands in a host's worktree or a nested repository do not reach the project's files.
            own = locations.find(removal.directory)
            reaches_it = removal.deleted is not None or (own and own.root == project.location.root)
            if reaches_it and (refusal := destructive.refusal(removal, project)):
                return refusal
        return None
