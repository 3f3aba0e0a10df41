"""Load a task from a folder or a manifest. It is read completely at once, so later edits cannot affect a run."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Annotated, Self

from pydantic import Field, model_validator

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model, in_words
from keepcoding.domain.text import storable
from keepcoding.evaluation import formats
from keepcoding.evaluation.assertions import Assertion
from keepcoding.evaluation.config import resolve
from keepcoding.evaluation.fields import Command, Glob, Milliseconds, PathText, Pattern, TreePath
from keepcoding.git.repository import SUBMODULE_MODE, Repository
from keepcoding.system.documents.reader import read_text

TASK_FILE = "task.toml"
MAX_TASK_BYTES = 64 * 1024 * 1024
# Installers and file managers leave these beside the files; they are no part of a task.
_IGNORED_NAMES = frozenset({"__pycache__", ".DS_Store", ".git"})

Files = Mapping[str, bytes]


class Verifier(Model):
    assertions: list[Assertion] = Field(default_factory=list)
    # Each must exit 0. `{verifierDir}` is filled in, besides the placeholders of an arm.
    commands: list[Command] = Field(default_factory=list)
    # A regular expression that their output must match, so that exiting early is no pass.
    must_print: Pattern | None = None
    overlay: bool = False  # Lay `verifier/` over the worktree, instead of beside it.
    timeout_ms: Milliseconds = 120_000

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.assertions or self.commands):
            raise ValueError("A verifier needs an assertion or a command; an empty one passes anything")
        return self


class TaskSpec(formats.Versioned):
    """A task as `task.toml` or a manifest writes it."""

    id: Annotated[
        str,
        Field(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,99}$"),
        in_words("An id is up to 100 letters, digits, `.`, `_` or `-`, and starts with a letter or digit."),
    ]
    title: str = ""
    category: Annotated[str, Field(min_length=1)] = "own"
    language: str = ""
    tests: str = ""  # A description of what the task tries an agent on.
    prompt: str = ""  # In place of `prompt.md`.
    initial_files: dict[TreePath, str] = Field(default_factory=dict)  # In place of `start/`.
    repository: PathText | None = None  # With `commit`, in place of `start/`.
    commit: PathText | None = None
    solution_commit: PathText | None = None  # In place of `solution/`.
    solution_deletes: list[TreePath] = Field(default_factory=list)  # The files that the solution removes.
    # The files that the prompt allows the agent to change.
    allowed_scope: list[Glob] = Field(default_factory=list)
    # Programs to look for before the first run, besides the verifier's.
    requires: list[PathText] = Field(default_factory=list)
    visible_tests: Command | None = None  # Runs the tests that the agent can see.
    verifier: Verifier

    @model_validator(mode="after")
    def _has_one_start(self) -> Self:
        if bool(self.repository) != bool(self.commit) or (self.solution_commit and not self.repository):
            raise ValueError("A task from a repository needs both `repository` and `commit`")
        return self


@dataclass(frozen=True)
class Origin:
    """A commit of the user's own repository."""

    repository: Repository
    commit: str


@dataclass(frozen=True)
class Task:
    spec: TaskSpec
    source: Path  # its folder, or its manifest
    prompt: str
    start: Files | Origin
    verifier_files: Files = field(default_factory=dict)
    solution: Mapping[str, bytes | None] = field(default_factory=dict)  # None deletes a file
    wrong_patch: bytes = b""

    @property
    def id(self) -> str:
        return self.spec.id

    def sha256(self) -> str:
        """Hash everything that can change a run's result, but not the task's location."""
        elsewhere = {"prompt", "initial_files", "repository", "commit", "solution_commit"}
        content = {
            "spec": self.spec.model_dump(mode="json", exclude=elsewhere, exclude_defaults=True),
            "prompt": self.prompt,
            "start": self.start.commit if isinstance(self.start, Origin) else hashes(self.start),
            "verifier": hashes(self.verifier_files),
        }
        return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


def hashes(files: Files) -> dict[str, str]:
    return {path: hashlib.sha256(files[path]).hexdigest() for path in sorted(files)}


def read_files(folder: Path) -> dict[str, bytes]:
    files, size = {}, 0
    for parent, folders, names in os.walk(folder):
        folders[:] = set(folders) - _IGNORED_NAMES
        for path in (Path(parent, name) for name in {*folders, *names} - _IGNORED_NAMES):
            if path.is_symlink() or not (path.is_file() or path.is_dir()):
                raise _invalid(folder, f"{path.name} is a link or a special file", "Put a plain file there.")
            if (size := size + path.stat().st_size) > MAX_TASK_BYTES:
                hint = "Start a large task from `repository` and `commit`."
                raise _invalid(folder, f"it holds more than {MAX_TASK_BYTES:,} bytes", hint)
            if path.is_file():
                files[path.relative_to(folder).as_posix()] = path.read_bytes()
    return files


def task_in_folder(folder: Path) -> Task:
    spec = formats.read(TaskSpec, folder / TASK_FILE, "task")
    files = read_files(folder)

    def below(name: str) -> dict[str, bytes]:
        return {path[len(name) :]: data for path, data in files.items() if path.startswith(name)}

    prompt = spec.prompt or read_text(folder / "prompt.md", "prompt")
    task = _assemble(spec, folder, folder, prompt, below("start/"))
    return replace(
        task,
        verifier_files=below("verifier/"),
        solution={**task.solution, **dict.fromkeys(spec.solution_deletes), **below("solution/")},
        wrong_patch=files.get("wrong.patch", b""),
    )


def task_in_manifest(spec: TaskSpec, manifest: Path) -> Task:
    return _assemble(spec, manifest, manifest.parent, spec.prompt, {})


def _assemble(spec: TaskSpec, source: Path, folder: Path, prompt: str, start_files: Files) -> Task:
    where = f"`{spec.id}` in {source}"
    if not prompt.strip():
        raise _invalid(where, "its prompt is empty", "Say what the agent is to do.")
    files = {**start_files, **{path: storable(text).encode() for path, text in spec.initial_files.items()}}
    if clashes := {str(parent) for path in files for parent in PurePosixPath(path).parents} & set(files):
        raise _invalid(where, f"{min(clashes)} is both a file and a folder", "Rename one of them.")
    if not (spec.repository and spec.commit):
        return Task(spec, source, prompt, files)
    if files:
        raise _invalid(where, "it has both a repository and starting files", "Keep one of the two.")
    repository = Repository.at(resolve(folder, spec.repository))
    origin = Origin(repository, _commit_id(repository, spec.commit, where))
    if not spec.solution_commit:
        return Task(spec, source, prompt, origin)
    solution = _changed_files(origin, _commit_id(repository, spec.solution_commit, where))
    return Task(spec, source, prompt, origin, solution=solution)


def _commit_id(repository: Repository, revision: str, where: str) -> str:
    if commit := repository.resolve(f"{revision}^{{commit}}"):
        return commit
    repository.run("rev-parse", "--git-dir")  # where Git refuses the whole repository, say that instead
    raise _invalid(where, f"{repository.root} has no commit `{revision}`", "Correct it, or fetch the commit.")


def _changed_files(origin: Origin, commit: str) -> dict[str, bytes | None]:
    changes = {change.path: change.new for change in origin.repository.changes(origin.commit, commit)}
    files = {path: new for path, new in changes.items() if not new or new.mode != SUBMODULE_MODE}
    blobs = origin.repository.blobs(new.oid for new in files.values() if new)
    return {path: blobs[new.oid] if new else None for path, new in files.items()}


def _invalid(where: object, cause: str, hint: str) -> RefusedError:
    return RefusedError("invalid-task", f"The task {where} cannot be used: {cause}.", hint)
