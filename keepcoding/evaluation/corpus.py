"""Gather the tasks that a configuration names: a corpus, the user's own tasks, and the choice among them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field

from keepcoding.domain.errors import PrerequisiteError, RefusedError
from keepcoding.domain.model import did_you_mean
from keepcoding.evaluation import formats, lock
from keepcoding.evaluation.config import Config, resolve
from keepcoding.evaluation.fields import Repetitions
from keepcoding.evaluation.tasks import TASK_FILE, Task, TaskSpec, task_in_folder, task_in_manifest
from keepcoding.evaluation.worktrees import Seed
from keepcoding.system.resources import bundled

DEFAULT_REPETITIONS = 3


class Manifest(formats.Versioned):
    name: str = ""
    description: str = ""
    repetitions: Repetitions = DEFAULT_REPETITIONS
    tasks: list[TaskSpec] = Field(min_length=1)


@dataclass(frozen=True)
class Corpus:
    path: Path
    tasks: list[Task]
    repetitions: int = DEFAULT_REPETITIONS
    frozen_commits: dict[Path, str] = field(default_factory=dict)

    def select(self, ids: Sequence[str]) -> list[Task]:
        """Return the named tasks in the corpus's order, or all tasks if none is named."""
        known = [task.id for task in self.tasks]
        if unknown := [name for name in dict.fromkeys(ids) if name not in known]:
            raise RefusedError(
                "unknown-task",
                " ".join(f"Unknown task `{name}`.{did_you_mean(name, known)}" for name in unknown[:10]),
                "List the tasks with --list.",
            )
        return [task for task in self.tasks if task.id in ids or not ids]

    def seeds(self, tasks: Sequence[Task], scratch: Path) -> dict[str, Seed]:
        """Rebuild the starting commit of each task, which must be the one that was frozen."""
        seeds = {}
        for task in tasks:
            seed = seeds[task.id] = Seed(scratch / f"seed-{task.id}", task.start)
            frozen = self.frozen_commits.get(task.source, seed.commit)
            if seed.commit != frozen:
                raise lock.corpus_changed(
                    self.path, [f"{task.id} starts from {seed.commit}, not from {frozen}"]
                )
        return seeds


def bundled_corpus() -> Path:
    return bundled("evaluation") / "corpus"


def load_corpus(config: Config, folder: Path, *, may_be_unfrozen: bool = False) -> Corpus:
    path = resolve(folder, config.corpus_file) if config.corpus_file else bundled_corpus()
    corpus = _in_folder(path, may_be_unfrozen) if path.is_dir() else _in_manifest(path)
    corpus.tasks.extend(task_in_folder(resolve(folder, extra)) for extra in config.extra_tasks)
    # An id names a folder of results, and some file systems ignore case.
    name, uses = Counter(task.id.lower() for task in corpus.tasks).most_common(1)[0]
    if uses > 1:
        raise RefusedError("duplicate-task", f"{uses} tasks have the id `{name}`.", "Give each its own id.")
    return corpus


def _in_manifest(path: Path) -> Corpus:
    manifest = formats.read(Manifest, path, "corpus manifest")
    return Corpus(path, [task_in_manifest(spec, path) for spec in manifest.tasks], manifest.repetitions)


def _in_folder(path: Path, may_be_unfrozen: bool) -> Corpus:
    frozen = (path / lock.LOCK_FILE).exists()
    if not frozen and path == bundled_corpus() and not may_be_unfrozen:
        raise lock.corpus_changed(path, [f"{lock.LOCK_FILE} was removed"])
    commits = lock.frozen_commits(path) if frozen else {}
    if not (folders := lock.task_folders(path)):
        raise PrerequisiteError(
            "empty-corpus",
            f"No folder in {path} holds a {TASK_FILE}.",
            "Point `corpusFile` at a manifest, or at the folder above the task folders.",
        )
    return Corpus(path, [task_in_folder(folder) for folder in folders], frozen_commits=commits)
