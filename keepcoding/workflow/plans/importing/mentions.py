"""Find the paths and check commands that a task's text mentions."""

import re
from collections.abc import Iterable

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.command_rules import checks_nothing, is_a_real_check, why_it_cannot_fail
from keepcoding.domain.plan_rules import scope_problem

_WORD = re.compile(r"[\w.@*\[\]:~/\\-]+")
_HAS_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{0,7}$")
_NOT_A_PATH = re.compile(r":|^[@/]|^[\w-]+\.(?:com|org|net|io|dev|js)/|^[A-Z]\w+\.js$")
_CODE_SPAN = re.compile(r"`([^`\n]{1,500})`")
_RUNNERS = frozenset(
    """python python3 pytest tox nox uv poetry ruff mypy npm pnpm yarn bun npx node deno cargo go make ctest
    dotnet mvn gradle ./gradlew""".split()  # noqa: SIM905
)


class Mentions:
    def __init__(self, files: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        self._folders: set[str] = set()
        for path in files:
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)
            self._folders.update(path[: slash.start()] for slash in re.finditer("/", path))

    def scope(self, text: str) -> list[str]:
        paths = filter(None, map(self._path, dict.fromkeys(_WORD.findall(text.replace("**:", " ")))))
        return [path for path in dict.fromkeys(paths) if not scope_problem(path)]

    def _path(self, word: str) -> str | None:
        """Return the path that a word names, if it clearly is one. `valid/invalid` and `Node.js` are not."""
        word = re.sub(r"^\*\*(?!/)|(?<!/)\*\*$|(?:::.*|:\d+)$", "", word.rstrip(".:")).replace("\\", "/")
        word = word.removeprefix("./")
        if _NOT_A_PATH.search(word) or not any(map(str.isalnum, word)):
            return None
        if "/" not in word:
            same_name = self._by_name.get(word, []) if "." in word else []
            return word if word in same_name else same_name[0] if len(same_name) == 1 else None
        if word.endswith("/") or word in self._folders:
            return word.rstrip("/") + "/**"
        return word if _HAS_SUFFIX.search(word) or word.rpartition("/")[0] in self._folders else None


def checks_in(text: str) -> list[str]:
    """Return the code spans that start with a known program and run a test, lint, type or build check."""
    return [span for span in dict.fromkeys(map(str.strip, _CODE_SPAN.findall(text))) if _is_a_check(span)]


def _is_a_check(command: str) -> bool:
    try:
        argv = parse_command(command).argv
    except ValueError:
        return False
    installs = {"install", "add", "init"}.intersection(argv)
    return (
        argv[0] in _RUNNERS
        and is_a_real_check(command)
        and not (installs or checks_nothing(command) or why_it_cannot_fail(argv))
    )
