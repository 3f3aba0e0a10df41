"""Read which files a tool call writes, which command it runs, and whether it starts a phase."""

import os

from keepcoding.hooks.events import HookEvent, object_in, text_in
from keepcoding.hooks.json_parser import loads

TYPE_CHECKING = False
if TYPE_CHECKING:
    from keepcoding.hooks.events import Fields

# Names in lower case. They are not kept apart by host, since editors also run Claude Code's hooks.
_WRITERS = {
    *("write", "edit", "multiedit", "notebookedit", "write_file", "replace", "strreplace", "editnotebook"),
    *("create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
    *("edit_notebook_file", "editfiles", "createfile", "pre_write_code", "post_write_code", "afterfileedit"),
    *("create", "str_replace_editor"),
}
_DELETERS = {"delete", "delete_file", "deletefile"}
_PATCHERS = {"apply_patch", "patch"}
_SHELLS = {
    *("bash", "shell", "powershell", "run_shell_command", "run_in_terminal", "exec_command", "local_shell"),
    *("beforeshellexecution", "pre_run_command", "post_run_command"),
    *("monitor", "write_bash", "write_powershell"),
}
_PATH_KEYS = ("file_path", "filePath", "notebook_path", "path", "target_file", "target_notebook")
_STARTERS = ("start_phase", "prepare_parallel_phases", "start", "parallel")
_OUR_TOOLS_IN_CURSOR = ("mcp:start_phase", "mcp:prepare_parallel_phases", "mcp:run_operation")
_PROMPT_KEYS = ("prompt", "message", "text", "input")
_PATCH_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:")


class ToolCall:
    def __init__(self, event: HookEvent) -> None:
        payload = event.payload
        opencode = object_in(payload, "input")
        name = event.text("tool_name", "toolName", "mcp_tool_name") or text_in(opencode, "tool") or event.name
        self.name = name = name.lower()
        arguments = (
            object_in(object_in(payload, "tool_info"), "mcp_tool_arguments")
            or object_in(payload, "tool_input", "toolInput", "tool_info", "toolArgs")
            or _parsed(text_in(payload, "toolArgs", "tool_input"))
            or object_in(object_in(payload, "output"), "args")
            or object_in(opencode, "args")
            or payload
        )
        self.directory = os.path.join(
            event.directory, text_in(arguments, "workdir", "dir_path", "working_directory")
        )
        self.written: list[str] = []  # through a link, if the path is one
        self.removed: list[str] = []  # the link itself
        self.command = ""
        self.starts_phase = False
        # A subagent's task or a scheduled prompt would look like the user's.
        self.sends_chat_command = False

        patch = text_in(arguments, "command", "input", "patch", "patchText", "tool_input", "toolArgs")
        if name in _PATCHERS or (name in _WRITERS and patch.lstrip().startswith("*** Begin Patch")):
            self._read_patch(patch)  # Copilot CLI reports a patch as an `Edit`
        elif name in _WRITERS and arguments.get("command") != "view":
            self.written = _paths_in(arguments)
        elif name in _DELETERS:
            self.removed = _paths_in(arguments)
        elif name in _SHELLS:
            self.command = _command_in(arguments)
        elif (
            "keep_coding" in (name + event.text("mcp_server_name")).replace("-", "_")
            or name in _OUR_TOOLS_IN_CURSOR
        ):
            self._read_our_tool(name, arguments)
        else:
            self.sends_chat_command = _has_chat_command(arguments)

    def _read_patch(self, patch: str) -> None:
        for line in patch.split("\n"):
            header = line.strip()
            # An indented header counts, but a line of context that quotes one begins with exactly one space.
            if header.startswith(_PATCH_HEADERS) and not (line.startswith(" *") and self.written):
                kind, _, path = header.partition(":")
                if kind.endswith("Move to"):
                    self.removed += self.written[-1:]
                (self.removed if "Delete" in kind else self.written).append(path.strip())

    def _read_our_tool(self, name: str, arguments: "Fields") -> None:
        operation = text_in(arguments, "operation") or name
        self.starts_phase = operation.endswith(_STARTERS)
        self.directory = os.path.join(self.directory, text_in(arguments, "project_root"))


def _parsed(text: str) -> "Fields":
    """Parse arguments that a host sent as JSON text."""
    try:
        return object_in({"value": loads(text)}, "value") if text.startswith("{") else {}
    except (ValueError, RecursionError):
        return {}


def _has_chat_command(arguments: "Fields") -> bool:
    from keepcoding.hooks.prompts import chat_command

    return any(chat_command(text_in(arguments, key)) for key in _PROMPT_KEYS)


def _paths_in(arguments: "Fields") -> list[str]:
    paths = [text_in(arguments, key) for key in _PATH_KEYS]
    for key in ("replacements", "edits", "files"):
        items = arguments.get(key)
        for item in items if isinstance(items, list) else ():
            paths.append(text_in(item, *_PATH_KEYS) if isinstance(item, dict) else str(item))
    return list(dict.fromkeys(filter(None, paths)))


def _command_in(arguments: "Fields") -> str:
    words = arguments.get("command")
    if isinstance(words, list):
        return " ".join("'" + str(word).replace("'", "'\\''") + "'" for word in words)
    return text_in(arguments, "command", "cmd", "command_line", "input")
