"""The lock file that freezes a corpus folder: a hash of every file, and each task's starting commit."""

import json
from collections.abc import Mapping
from pathlib import Path

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import Model
from keepcoding.evaluation import formats
from keepcoding.evaluation.tasks import TASK_FILE, hashes, read_files
from keepcoding.system.files import write_atomically

LOCK_FILE = "corpus.lock.json"
_MAX_CHANGES_SHOWN = 10


class FrozenTask(Model):
    commit: str
    files: dict[str, str]


class Lock(formats.Versioned):
    tasks: dict[str, FrozenTask]  # by folder name


def task_folders(corpus: Path) -> list[Path]:
    return sorted(path.parent for path in corpus.glob(f"*/{TASK_FILE}"))


def frozen_commits(corpus: Path) -> dict[Path, str]:
    """Check that every file is unchanged since freezing, and return each task folder's starting commit."""
    lock = formats.read(Lock, corpus / LOCK_FILE, "corpus lock")
    frozen = {f"{name}/{path}": sha for name, task in lock.tasks.items() for path, sha in task.files.items()}
    present = {
        f"{name}/{path}": sha
        for name in {*lock.tasks, *(folder.name for folder in task_folders(corpus))}
        for path, sha in hashes(read_files(corpus / name)).items()
    }
    changes = [
        f"{path} was {'added' if path not in frozen else 'removed' if path not in present else 'changed'}"
        for path in sorted({*frozen, *present})
        if frozen.get(path) != present.get(path)
    ]
    if changes:
        raise corpus_changed(corpus, changes)
    return {corpus / name: task.commit for name, task in lock.tasks.items()}


def corpus_changed(corpus: Path, changes: list[str]) -> RefusedError:
    more = len(changes) - _MAX_CHANGES_SHOWN
    lines = [*changes[:_MAX_CHANGES_SHOWN], *([f"and {more} more"] if more > 0 else [])]
    return RefusedError(
        "corpus-changed",
        "\n  ".join([f"The corpus in {corpus} has changed since it was frozen:", *lines]),
        f"Restore it. If the change is meant, remove {LOCK_FILE} and run with --freeze.",
    )


def freeze(corpus: Path, commits: Mapping[Path, str]) -> Path:
    tasks = {
        folder.name: FrozenTask(commit=commits[folder], files=hashes(read_files(folder)))
        for folder in task_folders(corpus)
    }
    write_atomically(corpus / LOCK_FILE, f"{json.dumps(Lock(tasks=tasks).as_json(), indent=2)}\n".encode())
    return corpus / LOCK_FILE
