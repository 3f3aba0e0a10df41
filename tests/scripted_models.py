"""A model on loopback that plays a script, and real agent hosts set up to talk to nothing else."""

import json
import os
import re
import shutil
import subprocess
import threading
import time
from dataclasses import dataclass, field
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

INPUT_TOKENS, OUTPUT_TOKENS = 1200, 40
PROGRAMS = {"claude": "claude", "codex": "codex", "geminicli": "gemini", "opencode": "opencode"}
PROGRAMS |= {"copilot": "copilot", "kilo": "kilo"}
_TOOLS = Path(__file__).resolve().parent.parent / ".tools" / "bin"


@dataclass
class Say:
    text: str = "Done."


@dataclass
class Write:
    path: object
    content: str


@dataclass
class Shell:
    command: str


@dataclass
class Mcp:
    tool: str
    arguments: dict = field(default_factory=dict)


@dataclass
class Fail:
    """An HTTP error in place of an answer."""

    status: int
    error: dict
    headers: dict = field(default_factory=dict)


class ScriptedModel:
    """Answers each request that offers tools with the next step, and says "Done." once the script is over.

    `requests[n]` is the body that step n answered, so what step n caused is first seen in `requests[n + 1]`.
    `input_tokens` maps a step's number to the size that the model reports for its prompt.
    """

    def __init__(self, host, script, input_tokens=None):
        self.requests = []
        self._script = list(script)
        self._input_tokens = input_tokens or {}
        self._host = host
        self._served = 0
        self._last_step = Say()
        self._lock = threading.Lock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.model = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def heard(self, number):
        return json.dumps(self.requests[number], ensure_ascii=False)

    def answer(self, request):
        with self._lock:
            self._served += 1
            step, tokens = Say(), INPUT_TOKENS
            if self._awaits_the_server(request):
                step, tokens = Shell("sleep 0.5"), 0
            elif self._served < 40 and _was_unsupported(request, f"call_{self._served - 1}"):
                time.sleep(1)  # Codex too connects in the background, but only a call shows it
                step, tokens = self._last_step, 0
            elif request.get("tools"):
                tokens = self._input_tokens.get(len(self.requests), tokens)
                self.requests.append(request)
                step = self._last_step = self._script.pop(0) if self._script else step
            return self.play(step, request, tokens)

    def play(self, step, request, tokens=INPUT_TOKENS):
        return step if isinstance(step, Fail) else _DIALECTS[self._host](step, request, self._served, tokens)

    def _awaits_the_server(self, request):
        """Claude Code connects to MCP in the background, and no real model would answer this soon."""
        needs_it = self._host == "claude" and any(isinstance(step, Mcp) for step in self._script)
        return (
            needs_it and self._served < 40 and request.get("tools") and not _our_tool("get_context", request)
        )


class RoutedModel(ScriptedModel):
    """Has a script for each of several agents, keyed by words of its prompt. A step may be a function."""

    def __init__(self, host, scripts):
        super().__init__(host, [])
        self.scripts = {words: list(steps) for words, steps in scripts.items()}

    def answer(self, request):
        heard = json.dumps(request)
        with self._lock:
            self._served += 1
            self.requests.append(request)
            script = next((steps for words, steps in self.scripts.items() if words in heard), [])
            step = script.pop(0) if script and request.get("tools") else Say()
        return self.play(step() if callable(step) else step, request)


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if "count" in self.path.lower():
            return self._send("application/json", json.dumps({"input_tokens": 10, "totalTokens": 10}))
        events = self.server.model.answer(request)
        if isinstance(events, Fail):
            body = json.dumps({"type": "error", "error": events.error})
            return self._send("application/json", body, events.status, events.headers)
        if ":generateContent" in self.path:
            return self._send("application/json", json.dumps(events[0]))
        frames = [
            (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
            for event in events
        ]
        return self._send("text/event-stream", "".join(frames))

    def _send(self, kind, body, status=200, headers=None):
        self.send_response(status)
        for name, value in {"Content-Type": kind, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _was_unsupported(request, call_id):
    outputs = (item.get("output") for item in request.get("input", ()) if item.get("call_id") == call_id)
    return any("unsupported call" in str(output) for output in outputs)


def _our_tool(name, request):
    """Its name in this host, which may announce it in a message and not in the list of tools."""
    found = re.search(rf"(mcp__[\w-]*)?keep_coding(__?|-){name}", json.dumps(request))
    return found and found[0]


def _anthropic(step, request, number, tokens):
    offered = [tool["name"] for tool in request.get("tools", [])]
    match step:
        case Write(path, content) if "write" in offered:
            call = "write", {"filePath": str(path), "content": content}
        case Write(path, content) if "create" in offered:
            call = "create", {"path": str(path), "file_text": content}
        case Write(path, content):
            call = "Write", {"file_path": str(path), "content": content}
        case Shell(command):
            call = "bash" if "bash" in offered else "Bash", {"command": command, "description": "Run it"}
        case Mcp(tool, arguments):
            call = _our_tool(tool, request), arguments
        case _:
            call = None
    if call:
        block = {"type": "tool_use", "id": f"toolu_{os.urandom(8).hex()}", "name": call[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call[1])}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": step.text}
    message = {
        "id": f"msg_{number}_{os.urandom(4).hex()}",
        "type": "message",
        "role": "assistant",
        "model": request.get("model"),
        "content": [],
        "usage": {"input_tokens": tokens, "output_tokens": min(tokens, 1)},
    }
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {
            "type": "message_delta",
            "delta": {"stop_reason": "tool_use" if call else "end_turn"},
            "usage": {"output_tokens": tokens and OUTPUT_TOKENS},
        },
        {"type": "message_stop"},
    ]


def _openai(step, request, number, tokens):
    call = {"type": "function_call", "call_id": f"call_{number}"}
    match step:
        case Write(path, content):
            added = "".join(f"+{line}\n" for line in content.splitlines())
            patch = f"*** Begin Patch\n*** Add File: {path}\n{added}*** End Patch\n"
            item = {**call, "type": "custom_tool_call", "name": "apply_patch", "input": patch}
        case Shell(command):
            item = {**call, "name": "exec_command", "arguments": json.dumps({"cmd": command})}
        case Mcp(tool, arguments):
            item = {**call, "namespace": "mcp__keep_coding", "name": tool, "arguments": json.dumps(arguments)}
        case _:
            text = {"type": "output_text", "text": step.text}
            item = {"type": "message", "role": "assistant", "content": [text]}
    output = tokens and OUTPUT_TOKENS  # a call that is repeated while the server starts costs nothing
    usage = {"input_tokens": tokens, "output_tokens": output, "total_tokens": tokens + output}
    return [
        {"type": "response.created", "response": {"id": f"resp_{number}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
    ]


def _gemini(step, request, number, tokens):
    match step:
        case Write(path, content):
            arguments = {"file_path": str(path), "content": content}
            part = {"functionCall": {"name": "write_file", "args": arguments}}
        case Shell(command):
            part = {"functionCall": {"name": "run_shell_command", "args": {"command": command}}}
        case Mcp(tool, arguments):
            part = {"functionCall": {"name": f"mcp_keep_coding_{tool}", "args": arguments}}
        case _:
            part = {"text": step.text}
    usage = {
        "promptTokenCount": tokens,
        "candidatesTokenCount": OUTPUT_TOKENS,
        "totalTokenCount": tokens + OUTPUT_TOKENS,
    }
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    return [{"candidates": [candidate], "usageMetadata": usage}]


_DIALECTS = dict.fromkeys(("claude", "opencode", "kilo", "copilot"), _anthropic) | {
    "codex": _openai,
    "geminicli": _gemini,
}


def pinned(program):
    """A program under .tools/bin, and never the developer's own copy. The test skips where it is absent."""
    found = shutil.which(program, path=_TOOLS)
    if found is None:
        pytest.skip(f"needs .tools/bin/{program}, which scripts/check-hosts installs")
    return found


def quiet_environment(home):
    """Nothing inherited but PATH: no real key, no real home, no telemetry, no update check."""
    switches = ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_AUTOUPDATER", "DISABLE_TELEMETRY"]
    features = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
    switches += [f"{host}_DISABLE_{name}" for host in ("OPENCODE", "KILO") for name in features]
    (home / "tmp").mkdir(exist_ok=True)
    return {
        "HOME": str(home),
        "TMPDIR": str(home / "tmp"),  # Codex sets up no sandbox for a home inside the temporary folder
        "PATH": os.environ["PATH"],
        "XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME", str(home / ".cache")),
        "KEEP_CODING_MEMORY_EMBEDDER": "none",
        "KEEP_CODING_DESKTOP_NOTIFICATIONS": "0",
        "KILO_TELEMETRY_LEVEL": "off",
        "npm_config_offline": "true",
        **dict.fromkeys(switches, "1"),
    }


def headless(host, url, home, root):
    """Write the host's settings into `home`; return its command, less the prompt, and its environment."""
    arguments, variables = _SET_UP[host](url, home, root)
    return [pinned(PROGRAMS[host]), *arguments], {**quiet_environment(home), **variables}


def run_host(host, model, home, root, prompt, *options, **variables):
    (program, *arguments), environment = headless(host, model.url, home, root)
    place = 1 if host in ("codex", "opencode", "kilo") else 0  # options follow the subcommand
    arguments[place:place] = map(str, options)
    finished = subprocess.run(
        [program, *arguments, prompt],
        cwd=root,
        env=environment | variables,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished


def _write_once(path, text):
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


def _claude(url, home, root):
    tools = ["Bash", "mcp__keep_coding", "mcp__plugin_keep-coding_keep_coding"]
    arguments = [
        "--allowedTools",
        *tools,
        "--permission-mode",
        "acceptEdits",
        "--output-format",
        "json",
        "-p",
    ]
    return arguments, {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "MCP_TIMEOUT": "120000"}


def _codex(url, home, root):
    _write_once(
        home / ".codex/config.toml",
        f"""model = "gpt-5.5"
model_provider = "scripted"
check_for_update_on_startup = false
model_auto_compact_token_limit = 100000
[analytics]
enabled = false
[features]
remote_plugin = false
[model_providers.scripted]
name = "scripted"
base_url = "{url}/v1"
env_key = "SCRIPTED_KEY"
wire_api = "responses"
[projects.{json.dumps(str(root))}]
trust_level = "trusted"
""",
    )
    arguments = ["exec", "--json", "-s", "workspace-write", "--dangerously-bypass-hook-trust"]
    return arguments, {"SCRIPTED_KEY": "dummy"}


def _gemini_cli(url, home, root):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    }
    _write_once(home / ".gemini/settings.json", json.dumps(settings))
    variables = {
        "GOOGLE_GEMINI_BASE_URL": url,
        "GEMINI_API_KEY": "dummy",
        "GEMINI_CLI_TRUST_WORKSPACE": "true",
    }
    return ["-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-o", "json", "-p"], variables


def _copilot(url, home, root):
    _write_once(home / ".copilot/config.json", json.dumps({"trustedFolders": [str(root)]}))
    variables = {
        "COPILOT_OFFLINE": "true",
        "COPILOT_PROVIDER_TYPE": "anthropic",
        "COPILOT_PROVIDER_BASE_URL": url,
        "COPILOT_PROVIDER_API_KEY": "dummy",
        "COPILOT_MODEL": "claude-sonnet-4.5",
        "GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP": "true",
    }
    return ["--allow-all", "--no-auto-update", "-p"], variables


def _opencode(url, home, root, name="opencode"):
    settings = {
        "model": "anthropic/claude-sonnet-4-5",
        "autoupdate": False,
        "share": "disabled",
        "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1", "apiKey": "dummy"}}},
    }
    _write_once(home / f".config/{name}/{name}.json", json.dumps(settings))
    return ["run", "--format", "json"], {}


_SET_UP = {"claude": _claude, "codex": _codex, "geminicli": _gemini_cli, "opencode": _opencode}
_SET_UP |= {"copilot": _copilot, "kilo": partial(_opencode, name="kilo")}
