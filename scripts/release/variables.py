"""The environment variables, described. A test fails when the source names one that is missing here."""

from keepcoding.memory import graphstore
from keepcoding.memory.settings import MemorySettings, variable
from scripts.release import fields

_OF_MCP_HTTP = {
    "ALLOWED_ROOTS": "folders, separated as in `PATH`. After links are resolved, the repository must be inside one.",
    "ALLOWED_COMMANDS_JSON": 'the exact commands that may run, such as `["pytest -q", "pytest -q {tests}"]`.',
    "ALLOWED_HOSTS": "`Host` names, with commas; required for `0.0.0.0` and `::`. Any other but loopback gets 421.",
    "BEARER_TOKEN": "required off loopback. Once it is set, a caller without it gets 401, except on `/healthz`.",
    "HTTP_HOST": "the address, by default `127.0.0.1`, where `--host` names none.",
    "HTTP_PORT": "the port, by default `PORT` or 8787, where `--port` names none. 0 is any free one.",
    "HTTP_PATH": "the path, by default `/mcp`.",
    "MAX_BODY_BYTES": "the largest request, by default 1048576. A larger one gets 413.",
}

VARIABLES = {
    "KEEP_CODING_STATE_DIR": "Where untracked state lives, in place of `<git common dir>/keep-coding`.",
    "KEEP_CODING_EXECUTION_POLICY_PATH": "The absolute path of the [policy](policy.md#the-file).",
    "KEEP_CODING_CRITIC_COMMAND": "The [critic](policy.md#the-critic), where the policy names none.",
    "KEEP_CODING_PLAYBOOK_PATH": "The [playbook's file](playbook.md).",
    "KEEP_CODING_AUTO_INIT": "With `1`, a large request begins a project [unasked](hosts.md).",
    "KEEP_CODING_DESKTOP_NOTIFICATIONS": "With `0`, no desktop [notification](hosts.md#be-told) is shown.",
    "KEEP_CODING_TREE_SITTER_ASSET_DIR": "A folder with unchanged copies of the parser queries in `queries/`.",
    "KEEP_CODING_DASHBOARD_PORT": "The port of [`dashboard`](#dashboard), where `--port` names none.",
    "KEEP_CODING_DEBUG": "When set, a bug of ours shows its traceback.",
    "KEEP_CODING_JUNIT": "In front of a command, the path of its [JUnit report](test-integrity.md).",
    "NO_COLOR": "When set, output has no colour.",
    **{
        f"KEEP_CODING_{name}": f"For [`mcp-http`](mcp.md#http): {text}" for name, text in _OF_MCP_HTTP.items()
    },
    **{variable(name): text for name, text in fields.meanings(MemorySettings).items()},
    **{
        name: f"GraphStore's name for `{variable(setting)}`."
        for name, setting in graphstore.SETTING_OF.items()
    },
    "KEEP_CODING_PHASE": "Set for each agent that `run` starts: the phase's id, or empty outside a phase.",
    "KEEP_CODING_STEP": "Set for each agent that `run` starts: `plan`, `work`, `finish` or `review`.",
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
    for name in (
        "AGENT_ID",
        "AGENT_SESSION",
        "HOOK",
        "REPORT",
        "SESSIONS",
        "THOROUGH",
        "TITLE",
        "TRACE_ROOT",
        "TREES",
    )
}
