"""Hide the other runs, the verifiers and the solutions from a run.

The rest of the machine stays visible, including the network, because an agent needs its model and its tools.
"""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import keepcoding
from keepcoding.domain.errors import PrerequisiteError
from keepcoding.evaluation.config import Config, resolve
from keepcoding.evaluation.corpus import Corpus, bundled_corpus
from keepcoding.evaluation.fields import expand
from keepcoding.evaluation.tasks import Origin
from keepcoding.execution.sandbox import find_bubblewrap
from keepcoding.system import locations, machine

_OWN_PROCESSES = ("--proc", "/proc", "--unshare-pid", "--die-with-parent", "--cap-drop", "ALL")


@dataclass(frozen=True)
class Isolation:
    bubblewrap: str | None = None
    hidden: frozenset[Path] = frozenset()
    visible: frozenset[Path] = frozenset()  # read-only, although they lie in a hidden folder
    verifier_scripts: frozenset[Path] = frozenset()  # hidden until the agent has finished

    def hiding(self, *paths: Path) -> "Isolation":
        return replace(self, hidden=self.hidden.union(paths))

    def for_verifier(self) -> "Isolation":
        scripts = self.verifier_scripts
        return replace(self, hidden=self.hidden - scripts, visible=self.visible | scripts)

    def wrap(self, argv: Sequence[str], cwd: Path, own_folder: Path) -> list[str]:
        if not self.bubblewrap:
            return list(argv)
        flags = ["--dev-bind", "/", "/", *_OWN_PROCESSES]
        if machine.user_id() == 0:
            flags += ["--cap-add", "CAP_SETFCAP"]  # or root's agent could not start a sandbox of its own
        for path in sorted(self.hidden | self.visible):  # a folder comes before what it holds
            is_masked = self._is_hidden(path.parent)
            if path in self.hidden and not is_masked:
                flags += ["--tmpfs", str(path)] if path.is_dir() else ["--ro-bind", "/dev/null", str(path)]
            elif path not in self.hidden and is_masked:
                flags += ["--ro-bind", str(path), str(path)]
        own = str(own_folder)
        return [self.bubblewrap, *flags, "--bind", own, own, "--chdir", str(cwd), "--", *argv]

    def _is_hidden(self, path: Path) -> bool:
        """Return whether a path is hidden. The rule of its nearest listed parent applies."""
        ruled = (each for each in (path, *path.parents) if each in self.hidden or each in self.visible)
        return next(ruled, None) in self.hidden


def plan_isolation(
    config: Config, folder: Path, corpus: Corpus, private: Iterable[Path], programs: Iterable[Path]
) -> Isolation:
    """Decide what to hide. `private` are extra paths to hide, and `programs` are the files that the arms run."""
    if config.sandbox == "none":
        return Isolation()
    bubblewrap, problem = find_bubblewrap()
    if not bubblewrap:
        if config.sandbox == "bubblewrap":
            message = f"The configuration asks for a sandbox, but {problem}."
            raise PrerequisiteError("missing-program", message, 'Fix that, or set `sandbox` to "auto".')
        return Isolation()

    sources = {bundled_corpus(), *(task.source for task in corpus.tasks)}
    answers = {*sources, *private}
    # A repository that tracks a task has its answers too, and so has the one that a task starts from.
    histories = {Path(found.common_dir) for path in sources if (found := _repository_of(path))}
    origins = [task.start.repository for task in corpus.tasks if isinstance(task.start, Origin)]
    histories |= {path for repository in origins for path in (repository.root, repository.common_dir)}

    ourselves = (Path(sys.prefix), Path(sys.base_prefix), Path(keepcoding.__file__).parent)
    needed = {path.resolve() for path in (*ourselves, *programs, *_environments_on_path())}
    needed = {path for path in needed if not any(path.is_relative_to(answer) for answer in answers)}
    hidden = answers | histories | {resolve(folder, place) for place in config.hidden}
    visible = needed | {resolve(folder, place) for place in config.visible}
    scripts = frozenset(_verifier_scripts(corpus, folder)) - needed
    return Isolation(bubblewrap, _existing(hidden | scripts), _existing(visible), scripts)


def _environments_on_path() -> Iterator[Path]:
    """Yield the virtual environments on PATH. One often lies inside a repository that a task hides."""
    for entry in map(Path, os.get_exec_path()):
        if entry.parent.name == "node_modules" or os.path.isfile(entry.parent / "pyvenv.cfg"):
            yield entry.parent


def _verifier_scripts(corpus: Corpus, folder: Path) -> Iterator[Path]:
    """Yield the files next to the configuration or the manifest that a verifier's arguments name."""
    for task in corpus.tasks:
        for word in (word for command in task.spec.verifier.commands for word in command[1:]):
            named = expand(word, {"configDir": str(folder)})
            if os.path.isabs(named) and os.path.isfile(named):
                path = Path(named).resolve()
                if path.is_relative_to(folder) or path.is_relative_to(task.source.parent):
                    yield path


def _repository_of(path: Path) -> locations.Location | None:
    return locations.find(str(path if path.is_dir() else path.parent))


def _existing(paths: Iterable[Path]) -> frozenset[Path]:
    return frozenset(path for path in paths if path.exists())
