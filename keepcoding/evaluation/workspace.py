"""The temporary folder of one run, and how commands are run in it."""

import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from keepcoding.domain.errors import OperationalError
from keepcoding.domain.text import one_line
from keepcoding.evaluation.fields import expand
from keepcoding.evaluation.isolation import Isolation
from keepcoding.evaluation.tasks import Task
from keepcoding.evaluation.worktrees import Seed, Worktree
from keepcoding.system import machine
from keepcoding.system.processes import ProcessResult, run_process

MAX_OUTPUT_BYTES = 16 * 1024 * 1024
# Each of these would lead a run to the caller's repository, or to state that outlives the run.
_NEVER_INHERITED = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"),
    *("KEEP_CODING_STATE_DIR", "CLAUDE_PROJECT_DIR", "OLDPWD"),
)


class StoppedError(Exception):
    """The evaluation is stopping, so the current run is discarded."""


class CannotStartError(OperationalError):
    def __init__(self, program: str, cause: str) -> None:
        super().__init__("cannot-start", f"`{program}` could not be started: {cause}", "Fix it and resume.")


def search_path() -> str:
    """Return PATH with our own folder appended, so that `keep-coding` is always found."""
    return os.pathsep.join([os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)])


def fixed_placeholders(config_folder: Path) -> dict[str, str]:
    return {"configDir": str(config_folder), "python": sys.executable}


@dataclass
class RunWorkspace:
    folder: Path
    worktree: Worktree
    placeholders: dict[str, str]
    environment: dict[str, str]
    isolation: Isolation
    stop: threading.Event

    def run(
        self,
        command: Sequence[str],
        timeout_ms: int,
        *,
        stdin: bytes | None = None,
        environment: Mapping[str, str] | None = None,
        separate_errors: bool = False,
    ) -> ProcessResult:
        argv = [expand(word, self.placeholders) for word in command]
        try:
            finished = run_process(
                self.isolation.wrap(argv, self.worktree.root, self.folder),
                cwd=self.worktree.root,
                env=environment or self.environment,
                timeout_ms=timeout_ms,
                max_output_bytes=MAX_OUTPUT_BYTES,
                stdin=stdin,
                separate_errors=separate_errors,
                stop_at_limit=False,
                while_running=self._stop_if_asked,
            )
        except OSError as error:
            raise CannotStartError(command[0], f"{error.strerror}.") from None
        output = finished.output + finished.errors
        if self.isolation.bubblewrap and finished.exit_code == 1 and output.startswith(b"bwrap: "):
            cause = one_line(output.decode(errors="replace"))
            raise CannotStartError(command[0], f"{cause}. If the sandbox hides it, name it in `visible`.")
        return finished

    def _stop_if_asked(self, seconds: float, latest_line: str) -> None:
        if self.stop.is_set():
            raise StoppedError


@dataclass
class WorkspaceFactory:
    """Creates the workspace of each run, from what all runs of an evaluation share."""

    scratch: Path
    config_folder: Path
    seeds: Mapping[str, Seed]
    isolation: Isolation
    stop: threading.Event = field(default_factory=threading.Event)

    @contextmanager
    def workspace(self, task: Task) -> Iterator[RunWorkspace]:
        """Create a workspace whose path reveals neither the task nor the arm, and delete it afterwards."""
        with _temporary(self.scratch, "run-") as folder, _temporary(self.scratch, "record-") as private:
            worktree = Worktree(self.seeds[task.id], folder / "repo", private)
            for name in ("home", "tmp"):
                (folder / name).mkdir()
            placeholders = {
                **fixed_placeholders(self.config_folder),
                "repo": str(worktree.root),
                "homeDir": str(folder / "home"),
                "promptFile": str(folder / "prompt.md"),
            }
            environment = {
                **{name: value for name, value in os.environ.items() if name not in _NEVER_INHERITED},
                "PATH": search_path(),
                "PWD": str(worktree.root),
                "TMPDIR": str(folder / "tmp"),
                "KEEP_CODING_PLAYBOOK_PATH": str(folder / "playbook.db"),
                "KEEP_CODING_DESKTOP_NOTIFICATIONS": "0",
                "KEEP_CODING_EVAL": "1",
                "KEEP_CODING_EVAL_TASK_ID": task.id,
                "KEEP_CODING_EVAL_REPO": str(worktree.root),
            }
            yield RunWorkspace(folder, worktree, placeholders, environment, self.isolation, self.stop)


def scratch_root() -> Path:
    """Return the one folder for all of this user's evaluations. Hiding it hides them from each other."""
    user = machine.user_id()
    root = Path(tempfile.gettempdir()).resolve() / f"keep-coding-evaluation-{user}"
    root.mkdir(mode=0o700, exist_ok=True)
    if root.is_symlink() or user not in (None, root.stat().st_uid):
        raise OperationalError(
            "scratch-not-ours", f"{root} is a link, or another user's.", "Set TMPDIR to a folder of your own."
        )
    return root


@contextmanager
def scratch_folder(name: str) -> Iterator[Path]:
    with _temporary(scratch_root(), f"{name}.") as folder:
        yield folder


def remove_leftovers(scratch: Path) -> None:
    """Remove the other scratch folders of this name, which an evaluation leaves when it is killed."""
    for leftover in set(scratch.parent.glob(f"{scratch.stem}.*")) - {scratch}:
        shutil.rmtree(leftover, ignore_errors=True)


@contextmanager
def _temporary(parent: Path, prefix: str) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=prefix, dir=parent, ignore_cleanup_errors=True) as folder:
        yield Path(folder)
