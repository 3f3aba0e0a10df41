"""Start an agent once, watch it, and leave none of its processes behind."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from keepcoding.agents.hosts import HEADLESS_HOSTS, USAGE_FILE, Access, HeadlessHost, HostLaunch
from keepcoding.agents.output_log import MAX_OUTPUT_BYTES, OutputLog, masked
from keepcoding.agents.reply import AgentReply, read_reply
from keepcoding.domain.errors import PrerequisiteError
from keepcoding.domain.spending import duration
from keepcoding.domain.text import decode, one_line
from keepcoding.system.processes import run_process

_ERROR_LINES = 3
# Hosts start commands in process groups of their own. Once our end of a pipe closes, even by SIGKILL, this
# script ends each process that inherited the agent's mark. It finds none on a system without /proc.
_SWEEPER = """read _; for round in 1 2 3; do
  found=$(grep -lsF "$1" /proc/[0-9]*/environ); [ -n "$found" ] || exit 0
  for file in $found; do
    folder=${file%/environ}; read name < "$folder/comm"
    [ "$name" = git ] && signal=TERM || signal=KILL  # SIGKILL would leave Git's lock files behind
    kill -$signal "${folder#/proc/}"
  done
done"""


@dataclass(frozen=True)
class Agent:
    """A host with the user's further arguments, or else any command."""

    host_name: str | None
    words: list[str]
    variables: dict[str, str] = field(default_factory=dict)

    @property
    def host(self) -> HeadlessHost | None:
        return HEADLESS_HOSTS.get(self.host_name or "")

    @property
    def title(self) -> str:
        return self.host.title if self.host else "The agent"

    def command(self, access: Access) -> HostLaunch:
        if self.host is None:
            return HostLaunch(self.words, None, self.variables)
        launch = self.host.launch(access)
        return replace(launch, arguments=[self.host.program, *launch.arguments, *self.words])

    def require_installed(self) -> None:
        program = self.command(Access()).arguments[0]
        if not shutil.which(program):
            message = f"The agent's program `{one_line(program)}` was not found, or is not executable."
            raise PrerequisiteError("missing-program", message, "Install it, or name another agent.")


@dataclass(frozen=True)
class AgentTask:
    step: str  # plan, work, finish or review
    prompt: str
    folder: Path
    access: Access
    phase: str = ""
    variables: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class AgentRun:
    reply: AgentReply
    ending: str = ""  # how it failed, as in "exited 1"; empty if it did not
    error: str = ""  # its own words for that, masked

    def describe(self, agent: Agent) -> str:
        words = one_line(self.error, 400).rstrip(".")
        return f"{agent.title} {self.ending}{words and ': '}{words}."


def run_agent(
    agent: Agent,
    task: AgentTask,
    log_path: Path,
    *,
    idle_seconds: float,
    watch: Callable[[str], None],
    timeout_ms: int = 8 * 3600 * 1000,
    spent: Callable[[AgentReply], None] = lambda reply: None,
) -> AgentRun:
    """`watch` gets the latest line twice a second. It may raise, which ends the agent. `spent` is always called."""
    launch, log, output = agent.command(task.access), OutputLog(log_path), bytearray()

    def on_output(chunk: bytes) -> None:
        log.streams[0].add(chunk)
        output.extend(chunk[: MAX_OUTPUT_BYTES - len(output)])

    def while_running(_seconds: float, _line: str) -> None:
        log.flush()
        watch(log.latest_line)
        if time.monotonic() - log.last_news > idle_seconds:
            raise TimeoutError

    with _swept() as mark:
        usage_file = log_path.with_suffix(".usage")
        argv = [str(usage_file) if word == USAGE_FILE else word for word in launch.arguments]
        try:
            finished = run_process(
                [shutil.which(argv[0]) or argv[0], *argv[1:]],
                cwd=task.folder,
                env={**_environment(task), **launch.variables, "KEEP_CODING_AGENT_ID": mark},
                timeout_ms=timeout_ms,
                max_output_bytes=MAX_OUTPUT_BYTES,
                stdin=task.prompt.encode(errors="replace"),
                separate_errors=True,
                while_running=while_running,
                listeners=(on_output, log.streams[1].add),
            )
            ending = {
                "timeout": f"was ended after {duration(timeout_ms)}",
                "output-limit": f"printed more than {MAX_OUTPUT_BYTES >> 20} MB and was ended",
                None: f"exited {finished.exit_code}" if finished.exit_code else "",
            }[finished.stopped]
            last_words = (
                "" if finished.stopped else decode((finished.errors.strip() or finished.output)[-65536:])
            )
        except TimeoutError:
            ending = f"was stuck, with no new output for {duration(idle_seconds * 1000)}, and was ended"
            last_words = log.latest_line
        except OSError as error:
            if os.path.basename(error.filename or "") != os.path.basename(argv[0]):
                raise
            message = f"The agent `{one_line(argv[0])}` cannot be started: {error.strerror}."
            hint = "A script must be executable, and its #! line must name an installed program."
            raise PrerequisiteError("missing-program", message, hint) from None
        finally:
            log.flush(is_last=True)
            report = usage_file.read_bytes().replace(b"\n", b" ") if usage_file.exists() else b""
            usage_file.unlink(missing_ok=True)
            reply = read_reply(decode(bytes(output) + (report and b"\n" + report)))
            spent(reply)
    if not ending and not (agent.host and reply.error):
        return AgentRun(reply)
    said = reply.error or " ".join(masked(last_words).strip().splitlines()[-_ERROR_LINES:])
    return AgentRun(reply, ending or "failed", masked(said)[-2000:])


def _environment(task: AgentTask) -> dict[str, str]:
    inherited = {**os.environ, **task.variables}
    ours = os.path.dirname(sys.executable)  # so that `keep-coding` is always found
    return {
        **inherited,
        "PATH": os.pathsep.join([*os.get_exec_path(inherited), ours]),
        "PWD": str(task.folder),
        "KEEP_CODING_PHASE": task.phase,
        "KEEP_CODING_STEP": task.step,
    }


@contextmanager
def _swept() -> Iterator[str]:
    """Yield a random mark. The processes that have it in their environment end with this block."""
    mark = os.urandom(16).hex()
    if sys.platform != "linux":
        yield mark
        return
    command, quiet = ["/bin/sh", "-c", _SWEEPER, "sweeper", mark], subprocess.DEVNULL
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True):
        yield mark
