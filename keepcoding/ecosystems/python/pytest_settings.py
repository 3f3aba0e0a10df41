"""Read a project's pytest settings as pytest does."""

import shlex
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

from keepcoding.domain.paths import name_of
from keepcoding.ecosystems.settings import parse_settings, strings_in, table, value_at

# Each file with its section, in the order in which pytest looks for them.
SECTIONS = {
    **dict.fromkeys(("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini"), "pytest"),
    "pyproject.toml": "tool.pytest",
    "tox.ini": "pytest",
    "setup.cfg": "tool:pytest",
}
FILES = tuple(SECTIONS)
_MAX_WORD = 4096  # `shlex` takes quadratic time over a longer word, and no path or option is that long.


class PytestSettings:
    """The settings that apply when pytest starts at the root. `read` returns the texts of files by path."""

    def __init__(self, paths: Mapping[str, object], read: Callable[[list[str]], dict[str, str]]) -> None:
        self._texts = read([name for name in FILES if name in paths])

    def words(self, name: str) -> list[str]:
        """Return the value of a setting that pytest splits into words, such as `addopts`."""
        if not any(name in text for text in self._texts.values()):  # Parsing is slow, and seldom needed.
            return []
        value = self._section.get(name)
        if not isinstance(value, str):
            return strings_in(value)
        try:
            return shlex.split(" ".join(word for word in value.split() if len(word) <= _MAX_WORD))
        except ValueError:  # pytest will report it.
            return []

    def collects(self, path: str) -> bool:
        """Return whether `python_files` marks this file as a test file."""
        is_module = path.endswith(".py") and name_of(path) not in ("conftest.py", "__init__.py")
        return is_module and matches(path, self._file_patterns)

    @cached_property
    def _file_patterns(self) -> list[str]:
        # A project with `*.py` relies on `testpaths` to keep its library out.
        return ["test*/*.py" if each == "*.py" else each for each in self.words("python_files")]

    @cached_property
    def _section(self) -> dict[str, Any]:
        """Only the first file with settings counts. A file that is named after pytest counts even if empty."""
        for name in filter(self._texts.__contains__, FILES):
            section = value_at(parse_settings(self._texts[name], name), SECTIONS[name].split("."))
            if section is not None or "pytest" in name:
                return table(table(section).get("ini_options", section))
        return {}


def matches(path: str, patterns: Iterable[str]) -> bool:
    """Match as pytest does: a pattern without a slash applies to the file's name alone."""
    return any(
        fnmatchcase(f"/{path}", f"*/{each}") if "/" in each else fnmatchcase(name_of(path), each)
        for each in patterns
    )
