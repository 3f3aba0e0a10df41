"""Judge a tool call before it runs."""

import os

from keepcoding.hooks import fence
from keepcoding.hooks.projects import BoundProject, ProjectFinder
from keepcoding.hooks.tool_calls import ToolCall

# A command with none of these in it can neither call us nor name a file that we protect.
_KEYWORDS = ("keep", "settings", "hooks.json", "config.toml", "policy", "state.db")
_UNQUOTED = str.maketrans("", "", "'\"\\")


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
        unquoted = call.command.translate(_UNQUOTED).lower()
        policy = os.path.basename(os.environ.get("KEEP_CODING_EXECUTION_POLICY_PATH", "")).lower()
        if not any(sign and sign in unquoted for sign in (*_KEYWORDS, policy)):
            return None
        from keepcoding.hooks.shell_commands import ScriptEffects

        script = ScriptEffects(call.command, call.directory)
        for ours in script.calls:
            project = self._projects.active(ours.directory)
            if ours.operator_command and (project or self._here):
                return (
                    f"Keep Coding: `keep-coding {ours.operator_command[:60]}` is the operator's command, "
                    "and an agent does not run it. Tell the user what you need and why; they run it in a "
                    'terminal. If you cannot go on, say so with `keep-coding block --reason "…"`.'
                )
            if ours.starts_phase:
                self.started = project
        if script.changed_setting and self._here:
            return (
                f"Keep Coding: only the operator sets {script.changed_setting}. Run the command without it."
            )
        for path in script.changed_files:
            for real in fence.real_paths(call.directory, path):
                project = self._projects.active(real) or self._here
                if project and (reason := fence.protection_reason(real, project)):
                    return fence.protected_refusal(real, project, reason)
        return None
