"""Which files pytest takes doctests from, going by a command's options and the project's settings."""

import re
import shlex
import sys
from collections.abc import Collection
from functools import cached_property
from typing import Any

from keepcoding.domain.paths import folders_above, join, name_of
from keepcoding.ecosystems.commands import Launch
from keepcoding.ecosystems.runner import Arguments, is_within
from keepcoding.git.tree import Tree
from keepcoding.semantic.resolution.pytest_settings import FILES, matches
from keepcoding.semantic.resolution.resolver import settings, strings_in, table

PROMPT = ">>>"
_MODULES, _TEXT_FILES = "--doctest-modules", "--doctest-glob"
_NOT_ENTERED = ["*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv"]
_EXAMPLE = f"^[[:blank:]]*{PROMPT} "
_IGNORES = re.compile(r"collect_ignore|pytest_ignore_collect")
_STRING = re.compile(r"""["']([\w.*?/-]+)["']""")
_IMPORT = re.compile(rf"{PROMPT} (?:from|import) (\w+)")


class Doctests:
    """Of one tree."""

    def __init__(self, files: Tree) -> None:
        self._files = files

    def options_of(self, launch: Launch) -> list[str]:
        """Those that switch doctests on, whether the command or the settings give them."""
        arguments = self._arguments(launch)
        patterns = [f"{_TEXT_FILES}={pattern}" for pattern in arguments.values(_TEXT_FILES)]
        return [_MODULES, *patterns] if arguments.has([_MODULES]) else patterns

    def are_run(self, path: str, launch: Launch) -> bool:
        arguments = self._arguments(launch)
        if path.endswith(".py"):
            is_wanted = arguments.has([_MODULES]) and name_of(path) not in ("__main__.py", "setup.py")
        else:
            is_wanted = matches(path, arguments.values(_TEXT_FILES))
        return is_wanted and (path in arguments.targets or self._is_found(path, arguments))

    def swayed_by(self, reached: Collection[str] | None) -> list[str]:
        """The files whose examples could fail once these have changed. None stands for any file."""
        if reached is None:
            return self._holders
        python_changed = any(path.endswith(".py") for path in reached)
        texts = self._files.texts(self._holders)
        return [path for path in texts if path in reached or (python_changed and _strays(path, texts[path]))]

    @cached_property
    def _holders(self) -> list[str]:
        tree = self._files.tree
        names = self._files.repo.grep("-lE", _EXAMPLE, tree).split("\0")[:-1]
        return [name.removeprefix(f"{tree}:") for name in names]

    def _is_found(self, path: str, arguments: Arguments) -> bool:
        roots = arguments.targets or self._setting("testpaths") or ["."]
        places = [path, *filter(None, folders_above(path))]
        closed = self._setting("norecursedirs") or _NOT_ENTERED
        return (
            any(is_within(place, root) for root in roots for place in places)
            and not any(is_within(path, ignored) for ignored in arguments.values("--ignore"))
            and not any(matches(place, arguments.values("--ignore-glob")) for place in places)
            and not any(matches(folder, closed) for folder in places[1:])
            and not any(self._is_ignored_from(folder, places) for folder in folders_above(path))
        )

    def _is_ignored_from(self, folder: str, places: list[str]) -> bool:
        """pytest imports a file that is named, ignored or not; so any string of such a `conftest.py` counts."""
        text = self._files.text(join(folder, "conftest.py"))
        names = _STRING.findall(text) if _IGNORES.search(text) else []
        patterns = [name.strip("/").removeprefix("./") for name in names]
        return any(matches(place, patterns) for place in places)

    def _arguments(self, launch: Launch) -> Arguments:
        """With those of the settings. Only pytest, started at the root, has any that count."""
        if launch.runner.name != "pytest" or launch.folder:
            return Arguments([], [])
        return launch.runner.parse([*self._setting("addopts"), *launch.arguments])

    def _setting(self, name: str) -> list[str]:
        value = self._settings.get(name)
        try:
            return shlex.split(value, comments=True) if isinstance(value, str) else strings_in(value)
        except ValueError:  # pytest will complain
            return []

    @cached_property
    def _settings(self) -> dict[str, Any]:
        texts = self._files.texts(FILES)
        if not any("doctest" in text or "testpaths" in text for text in texts.values()):
            return {}
        return next(filter(None, (_section(name, text) for name, text in texts.items())), {})


def _section(name: str, text: str) -> dict[str, Any]:
    if name.endswith(".toml"):
        document = settings(text, ".toml")
        section = table((table(document.get("tool")) if name == "pyproject.toml" else document).get("pytest"))
        return table(section.get("ini_options")) or section
    import configparser

    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_string(text)
        return dict(parser["tool:pytest" if name == "setup.cfg" else "pytest"])
    except (configparser.Error, KeyError):
        return {}


def _strays(path: str, text: str) -> bool:
    """The examples may use code that their own module does not import, which the graph does not see."""
    return not path.endswith(".py") or not sys.stdlib_module_names.issuperset(_IMPORT.findall(text))
