"""The environment variables, described. A test fails when the source names one that is missing here."""

from keepcoding.memory import graphstore
from keepcoding.memory.settings import MemorySettings, variable

_OF_MCP_HTTP = (
    *("ALLOWED_ROOTS", "ALLOWED_COMMANDS_JSON", "ALLOWED_HOSTS", "BEARER_TOKEN"),
    *("HTTP_HOST", "HTTP_PORT", "HTTP_PATH", "MAX_BODY_BYTES"),
)

VARIABLES = {
    "KEEP_CODING_STATE_DIR": "Where untracked state lives, in place of `<git common dir>/keep-coding`.",
    "KEEP_CODING_EXECUTION_POLICY_PATH": "The absolute path of the [policy](policy.md#the-file).",
    "KEEP_CODING_CRITIC_COMMAND": "The [critic](policy.md#the-critic), where the policy names none.",
    "KEEP_CODING_PLAYBOOK_PATH": "The [playbook's file](playbook.md#the-file).",
    "KEEP_CODING_AUTO_INIT": "With `1`, a large request begins a project [unasked](hosts.md).",
    "KEEP_CODING_DESKTOP_NOTIFICATIONS": "With `0`, no desktop [notification](hosts.md#be-told) is shown.",
    "KEEP_CODING_TREE_SITTER_ASSET_DIR": "Another folder of [queries](impact.md).",
    "KEEP_CODING_DASHBOARD_PORT": "The port of [`dashboard`](#dashboard), where `--port` names none.",
    "KEEP_CODING_DEBUG": "When set, a bug of ours shows its traceback.",
    "KEEP_CODING_JUNIT": "In front of a command, the path of its [JUnit report](test-integrity.md).",
    "NO_COLOR": "When set, output has no colour.",
    **{f"KEEP_CODING_{name}": "A setting of [`mcp-http`](mcp.md#http)." for name in _OF_MCP_HTTP},
    **{variable(name): "A setting of [memory](memory.md)." for name in MemorySettings.model_fields},
    **{
        name: f"GraphStore's name for `{variable(setting)}`."
        for name, setting in graphstore.SETTING_OF.items()
    },
    "KEEP_CODING_EXECUTION": "Set to `1` for every [command that is run](policy.md#how-a-command-runs).",
    **{
        f"KEEP_CODING_{name}": "Set for the operator's [notification command](hosts.md#be-told)."
        for name in ("EVENT", "MESSAGE", "ROOT")
    },
    **{
        f"KEEP_CODING_EVAL{name}": "Set for the commands of an [evaluation](evaluation.md)."
        for name in ("", "_TASK_ID", "_REPO", "_ARM", "_REPETITION")
    },
}
# These pass between our own processes, and may change in any release.
INTERNAL = {
    f"KEEP_CODING_{name}"
    for name in ("AGENT_SESSION", "HOOK", "REPORT", "SESSIONS", "THOROUGH", "TITLE", "TRACE_ROOT", "TREES")
}
