"""Find the paths and check commands that a task's text mentions."""

import re
from collections.abc import Iterable, Iterator

from keepcoding.domain.command_line import parse_command
from keepcoding.domain.command_rules import checks_nothing, is_a_real_check, why_it_cannot_fail
from keepcoding.domain.plan_rules import scope_problem
from keepcoding.ecosystems.paths import is_source, is_test_file

_WORD = re.compile(r"(?:[\w.@*\[\]:~/\\-]|(?<=/)\([\w.-]+\)(?=/)|(?<=[/.])\{[\w./,-]+\})+")
_HAS_SUFFIX = re.compile(r"\.[a-z][a-z0-9]{0,7}$")
_NOT_A_PATH = re.compile(r":|^[@/\[]|^\d+/$|^[\w-]+\.(?:com|org|net|io|dev|js)/|^[A-Z]\w+\.js$")
_FILE_NAME = re.compile(r"[\w.-]*\w\.(?:md|toml|json|ya?ml|cfg|ini|html|css|sql|txt)")
_ROOT_FILE = re.compile(r"[\w.-]*(?:\.\w+|file)")
_FILE_LINE = re.compile(
    r"^[^\w\n]*+(?:create|modify|delete|remove|test|new|edit|update|files?)\**:\**\s*(`[^\s`]+`.*|\S+\.\w+.*)",
    re.IGNORECASE | re.MULTILINE,
)
_TEST_FOLDER = re.compile(r"(?:.*?/)??(?:tests?|__tests__|spec)/")
_TEST_NAME = re.compile(r"(?:^test_|(?:[._](?:test|spec)|Tests?)\.\w+$)")
_RUN_LINE = re.compile(
    r"^[^\w\n]*+(?:run|verify|command)\**:\**\s*`?([^`\n]{1,500})", re.IGNORECASE | re.MULTILINE
)
_CODE_SPAN = re.compile(r"`([^`\n]{1,500})`")
_RUNNERS = frozenset(
    """python python3 pytest tox nox uv poetry ruff mypy npm pnpm yarn bun npx node deno cargo go make ctest
    dotnet mvn ./mvnw gradle ./gradlew vitest jest tsc eslint bundle rspec just swift flutter dart mix phpunit
    """.split()  # noqa: SIM905
)
# They may have `test` among their arguments, but they run no check.
_NOT_RUNNERS = frozenset(
    ("git", "gh", "grep", "rg", "cat", "ls", "find", "rm", "mv", "cp", "mkdir", "chmod", "curl")
)
_MAX_TEST_PATTERNS = 8
_MAX_BLOCK_LINES = 10


class Mentions:
    def __init__(self, files: Iterable[str]) -> None:
        self._by_name: dict[str, list[str]] = {}
        self._folders: set[str] = set()
        sources, tests = set(), set()
        for path in files:
            folder, slash, _ = path.partition("/")
            if is_test_file(path):
                tests.add(_test_pattern(path))
            elif is_source(path) and not folder.startswith("."):
                sources.add(f"{folder}/**" if slash else f"*.{path.rpartition('.')[2]}")
            self._by_name.setdefault(path.rpartition("/")[2], []).append(path)
            self._folders.update(path[: each.start()] for each in re.finditer("/", path))
        # Where the repository keeps its code and its tests, as scope patterns.
        self.source_scope = sorted(each for each in sources if not scope_problem(each))
        if len(tests) > _MAX_TEST_PATTERNS:
            tests = {each if each.startswith("**/") else f"**/{each.split('/')[-2]}/**" for each in tests}
        self.test_scope = sorted(each for each in tests if not scope_problem(each)) or ["tests/**"]

    def scope(self, text: str) -> list[str]:
        paths = filter(None, map(self._path, dict.fromkeys(_WORD.findall(text.replace("**:", " ")))))
        return [path for path in dict.fromkeys(paths) if not scope_problem(path)]

    def listed(self, text: str) -> list[str]:
        """Return the paths on lines such as "Create: `Dockerfile`", which say what the task changes."""
        paths = []
        for line in _FILE_LINE.findall(text):
            named = line.split()[0].strip("`,")
            is_new_at_root = _ROOT_FILE.fullmatch(named) and named not in self._by_name
            is_at_root = is_new_at_root or named in self._by_name.get(named, ())
            paths += [named] * bool(is_at_root) + [each for each in self.scope(line) if each != f"**/{named}"]
        return [path for path in paths if not scope_problem(path)]

    def _path(self, word: str) -> str | None:
        """Return the path that a word names, if it clearly is one. `valid/invalid` and `Node.js` are not."""
        word = re.sub(r"^\*\*(?!/)|(?<!/)\*\*$|(?:::.*|:L?\d[\d,-]*)$", "", word.rstrip(".:")).replace(
            "\\", "/"
        )
        word = word.removeprefix("./")
        if _NOT_A_PATH.search(word) or not any(map(str.isalnum, word)):
            return None
        if "/" not in word:
            same_name = self._by_name.get(word, []) if "." in word else []
            if word in same_name or len(same_name) == 1:
                return word if word in same_name else same_name[0]
            return f"**/{word}" if same_name or _FILE_NAME.fullmatch(word) or is_source(word) else None
        if word.endswith("/") or word in self._folders:
            return word.rstrip("/") + "/**"
        return word if _HAS_SUFFIX.search(word) or word.rpartition("/")[0] in self._folders else None


def is_test_path(path: str) -> bool:
    return is_test_file(path) or bool(_TEST_FOLDER.match(path))


def _test_pattern(path: str) -> str:
    if folder := _TEST_FOLDER.match(path):
        return f"{folder[0]}**"
    name = _TEST_NAME.search(path.rpartition("/")[2])
    if name is None:
        return f"**/{path.rpartition('/')[2]}"
    return "**/test_*" if name[0] == "test_" else f"**/*{name[0]}"


def checks_in(text: str, code_blocks: Iterable[str] = ()) -> list[str]:
    """Return the commands that run a test, lint, type or build check, from `Run:` lines, code spans and code blocks."""
    found = [
        command for command in _commands_in(_RUN_LINE.findall(text)) if _is_a_check(command, any_program=True)
    ]
    short_blocks = (block for block in code_blocks if block.count("\n") <= _MAX_BLOCK_LINES)
    found += filter(_is_a_check, _commands_in([*_CODE_SPAN.findall(text), *short_blocks]))
    return list(dict.fromkeys(found))


def _commands_in(scripts: Iterable[str]) -> Iterator[str]:
    """Yield the scripts' commands one by one, each with the `cd` that comes before it."""
    for script in scripts:
        prefix = ""
        for line in re.split(r"\n| && ", script):
            command = line.strip().removeprefix("$ ").partition(" #")[0].strip()
            if command.startswith("cd "):
                prefix = f"{command} && "
            else:
                yield prefix + command


def _is_a_check(command: str, *, any_program: bool = False) -> bool:
    try:
        argv = parse_command(command).argv
    except ValueError:
        return False
    is_runner = argv[0] in _RUNNERS or (any_program and _is_a_program(argv))
    return (
        is_runner
        and is_a_real_check(command)
        and not {"install", "add", "init", "--watch", "test:watch", "dev", "=", "..."}.intersection(argv)
        and not (checks_nothing(command) or why_it_cannot_fail(argv))
    )


def _is_a_program(argv: list[str]) -> bool:
    """Tell `bash tests/run.sh` from prose such as "all the tests"."""
    return argv[0] not in _NOT_RUNNERS and any("/" in word or word.startswith("-") for word in argv)
