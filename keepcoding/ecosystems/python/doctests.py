"""Find the files whose doctests pytest runs, from a command's options and the project's settings."""

import re
import sys
from collections.abc import Collection
from functools import cache

from keepcoding.domain.paths import folders_above, join, name_of
from keepcoding.ecosystems.python.pytest_settings import PytestSettings, matches
from keepcoding.ecosystems.runner import Doctests, TestRunner, is_within
from keepcoding.ecosystems.source import editor_for
from keepcoding.git.tree import Tree

_MODULES, _TEXT_FILES = "--doctest-modules", "--doctest-glob"
_DEFAULT_NORECURSEDIRS = ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv"]
_IMPORT_IN_EXAMPLE = re.compile(r">>> (?:from|import) (\w+)")


class PytestDoctests(Doctests):
    def __init__(self, runner: TestRunner, arguments: list[str], files: Tree) -> None:
        self._files = files
        self._setting = cache(PytestSettings(files.entries, files.texts).words)
        self._arguments = runner.parse([*self._setting("addopts"), *arguments])

    @property
    def options(self) -> list[str]:
        patterns = [f"{_TEXT_FILES}={pattern}" for pattern in self._arguments.values(_TEXT_FILES)]
        return [_MODULES, *patterns] if self._arguments.has(_MODULES) else patterns

    def are_run(self, path: str) -> bool:
        if path.endswith(".py"):
            is_wanted = self._arguments.has(_MODULES) and name_of(path) not in ("__main__.py", "setup.py")
        else:
            is_wanted = matches(path, self._arguments.values(_TEXT_FILES))
        return is_wanted and (path in self._arguments.targets or self._is_collected(path))

    def affected_by(self, changed: Collection[str] | None) -> list[str]:
        tree = self._files.tree
        names = self._files.repo.grep("-lE", "^[[:blank:]]*>>> ", tree).split("\0")[:-1]
        paths = [name.removeprefix(f"{tree}:") for name in names]
        if changed is None:
            return paths
        texts = self._files.texts(paths) if any(path.endswith(".py") for path in changed) else {}
        return [path for path in paths if path in changed or (texts and _imports_code(path, texts[path]))]

    def _is_collected(self, path: str) -> bool:
        arguments = self._arguments
        roots = arguments.targets or self._setting("testpaths") or ["."]
        places = [path, *filter(None, folders_above(path))]
        skipped = self._setting("norecursedirs") or _DEFAULT_NORECURSEDIRS
        return (
            any(is_within(place, root) for root in roots for place in places)
            and not any(is_within(path, ignored) for ignored in arguments.values("--ignore"))
            and not any(matches(place, arguments.values("--ignore-glob")) for place in places)
            and not any(matches(folder, skipped) for folder in places[1:])
            and not any(
                self._is_ignored_by(join(each, "conftest.py"), places) for each in folders_above(path)
            )
        )

    def _is_ignored_by(self, conftest: str, places: list[str]) -> bool:
        """pytest imports a file that we name even if it is ignored, so to be safe every string here counts."""
        text = self._files.text(conftest)
        if "collect_ignore" not in text and "pytest_ignore_collect" not in text:
            return False
        patterns = [name.strip("/").removeprefix("./") for name in editor_for(conftest).string_literals(text)]
        return any(matches(place, patterns) for place in places)


def _imports_code(path: str, text: str) -> bool:
    """Return whether the examples may use code that their own module does not import, which the graph cannot see."""
    return not path.endswith(".py") or not sys.stdlib_module_names.issuperset(
        _IMPORT_IN_EXAMPLE.findall(text)
    )
