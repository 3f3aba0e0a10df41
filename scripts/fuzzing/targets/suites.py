"""What the gates read: commands, the scripts behind them, tests, their reports and their output."""

import os
import re
import shlex
import tempfile
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import cast

from keepcoding.domain.command_line import format_command, parse_command
from keepcoding.domain.command_rules import checks_nothing, why_it_cannot_fail
from keepcoding.domain.paths import resolve
from keepcoding.domain.text import decode
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.detection import suites_in, workspace_cycle
from keepcoding.ecosystems.python.syntax import PythonSyntax
from keepcoding.ecosystems.registry import ECOSYSTEMS, ecosystem_of
from keepcoding.ecosystems.reports import Report, UnreadableReportError
from keepcoding.ecosystems.runner import RunOutput
from keepcoding.ecosystems.runner_settings import SHARED_FILES, restore_runner_settings
from keepcoding.ecosystems.source import SourceEditor, UnreadableSourceError
from keepcoding.gates import excerpts
from keepcoding.gates.team_rules import parse_rules
from keepcoding.git.repository import FILE_MODE, Entry, Repository
from keepcoding.git.tree import Tree
from keepcoding.system.secrets.evidence_text import clean_output
from scripts.fuzzing.target import joined, parts_of, target


class _Files(Tree):
    """A tree in memory, since a Git process for each input would leave time for very few."""

    def __init__(self, contents: dict[str, str]) -> None:
        super().__init__(cast(Repository, SimpleNamespace(root=Path(os.devnull))), "")
        self._contents = contents
        self.entries = {path: Entry(FILE_MODE, "") for path in contents}

    def under(self, folder: str) -> Tree:
        if not folder:
            return self
        inside = (path for path in self._contents if path.startswith(f"{folder}/"))
        part = _Files({path.removeprefix(f"{folder}/"): self._contents[path] for path in inside})
        part.folder, part.whole = resolve(self.folder, folder), self.whole
        return part

    def texts(self, paths: Iterable[str]) -> dict[str, str]:
        return {path: self._contents.get(path, "") for path in paths}


_PROJECT = _Files(
    {
        "tests/test_cart.py": "def test_a(): ...",
        "test/cart.test.js": "import test from 'node:test'; test('a', () => {})",
        "go.mod": "module shop",
        "cart/cart_test.go": "func TestA(t *testing.T) {}",
        "src/lib.rs": "",
        "src/cart.rs": "",
    }
)


_WORKSPACE = {
    "package.json": '{"workspaces": ["p/*"]}',
    "p/a/package.json": '{"name": "a", "scripts": {"test": "node --test"}}',
    "p/a/a.test.js": "",
    "p/a/test_a.py": "",
}
_WORKSPACE_FILES = (
    *_WORKSPACE,
    "pnpm-workspace.yaml",
    "pyproject.toml",
    "Cargo.toml",
    "pom.xml",
    "tox.ini",
    "justfile",
)


@target(
    "CI=1 uv run --with x python -m pytest -q -k 'a or b' tests/*.py",
    'sh -c "cd a; npx jest --config=b || exit 1"',
    "timeout 5 cargo +nightly test -p a -- --skip b",
    "node --import tsx --test test/**/*.js",
    "python -m unittest discover -s tests",
    "go test -run A ./...",
    "python -c 'import sys; print(1)'",
)
def command_lines(data: bytes) -> None:
    """A command that is accepted means the same when written out again, and every rule can judge it."""
    text = data.decode(errors="replace")
    try:
        line = parse_command(text)
    except ValueError:
        return
    assert parse_command(format_command(*line)) == line
    why_it_cannot_fail(line.argv)
    checks_nothing(text)
    _follow(text, _PROJECT)


@target(
    joined(
        "make test",
        "PY ?= python\n.PHONY: test\nall test:: build lint ; echo a\n\t@cd a && $(PY) -m pytest \\\n -q\n"
        "# c\n\nbuild: ${PY}\n\t-$(MAKE) -C . lint\ninclude x.mk\n",
    ),
    joined("npm run test -- -t a", '{"scripts": {"pretest": "tsc", "test": "A=1 vitest run && yarn e2e"}}'),
    joined("./run.sh", "#!/usr/bin/env bash\nset -e\ncd tests; python check.py | tee log\nunittest.main()\n"),
)
def build_scripts(data: bytes) -> None:
    """Any Makefile, package.json or shell script can be followed to the runner that it starts."""
    command, text = parts_of(data, 2)
    _follow(command, _Files(dict.fromkeys(("Makefile", "package.json", "run.sh", "tests/check.py"), text)))


@target(
    joined(
        "package.json",
        "npm test -w a",
        '{"workspaces": ["p/*", "!p/c"], "scripts": {"test": "turbo run test"}}',
    ),
    joined("pnpm-workspace.yaml", "pnpm --filter ...a test", "packages: ['p/*']\n"),
    joined(
        "p/a/package.json",
        "pnpm -r test",
        '{"name": "a", "dependencies": {"a": "*"}, "scripts": {"test": "jest"}}',
    ),
    joined("pyproject.toml", "uv run --package a pytest", '[tool.uv.workspace]\nmembers = ["p/*"]\n'),
    joined("Cargo.toml", "cargo test -p a", '[workspace]\nmembers = ["p/*"]\n'),
    joined("pom.xml", "mvn -pl p/a test", "<project><modules><module>p/a</module></modules></project>"),
    joined("tox.ini", "tox -e py", "[testenv]\ncommands = pytest {posargs}\n"),
    joined("justfile", "just test", "test: lint\n    cd p/a && pytest\n"),
)
def workspaces(data: bytes) -> None:
    """Whatever a workspace's manifest says, each suite that is found lies in a folder of the tree."""
    name, command, text = parts_of(data, 3)
    if name in _WORKSPACE_FILES:
        files = _Files({**_WORKSPACE, name: text})
        assert all(not suite.folder or files.holds(suite.folder) for suite in suites_in(files))
        workspace_cycle(files)
        _follow(command, files)


@target(
    'protected = ["db/**"]\nchecks = ["ruff check", {run = "npm test", cwd = "web"}]\napprovePlan = true\n'
)
def team_rules(data: bytes) -> None:
    """A team's rules that are accepted can be stored and read again."""
    rules = parse_rules(decode(data))
    assert type(rules).model_validate_json(rules.model_dump_json()) == rules


def _follow(text: str, files: Tree) -> None:
    command = recognise(text, files)
    command.covers("tests/test_cart.py")
    command.covers("test/cart.test.js")
    if command.launch and command.launch.is_reusable:
        assert shlex.split(command.launch.command_for(["a b"]))[-1] == "a b"


@target(
    '<?xml version="1.0" encoding="utf-8"?><testsuite><testcase classname="tests.test_cart.A" name="test_a[1]"'
    ' file="tests/test_cart.py"><failure message="[XPASS]"/></testcase><testcase name="a.b"/></testsuite>',
    '[["/w/test/cart.test.js", "", "passed"], ["tests.test_cart", "A::b", "failed", "why"]]',
    '{"testResults": [{"name": "/w/a.js", "status": "failed", "assertionResults":'
    ' [{"ancestorTitles": ["a"], "title": "b", "status": "passed", "failureMessages": []}]}]}',
    '=== RUN   TestA\n--- PASS: TestA (0.00s)\n{"Output": "PASS\\n"}\nok  \tshop/cart\t0.1s\n',
    "     Running unittests src/lib.rs (target/a)\nrunning 2 tests\ntest cart::a ... ok\ntest b (line 1) ... FAILED\n"
    "failures:\n    b (line 1)\ntest result: FAILED. 1 passed\n",
    '{"examples": [{"id": "./a_spec.rb[1:1]", "full_description": "a", "status": "pending"}], "messages":'
    ' ["While loading ./b_spec.rb"], "summary": {"errors_outside_of_examples_count": 2}}',
    "1/1 Test #1: cart .......***Failed    0.01 sec\n",
    "TAP version 13\n# adds\nok 1 a\nnot ok 2 - b # TODO c\n    ok 1 inner\n1..2\n",
)
def runner_reports(data: bytes) -> None:
    """Every runner's reader gives results, or says that the report is unreadable."""
    with tempfile.TemporaryDirectory() as folder:
        for name in (
            "junit.xml",
            "report.json",
            "node.json",
            "unittest.json",
            "mocha-report-1",
            "rspec.json",
        ):
            Path(folder, name).write_bytes(data)
        for runner in (runner for ecosystem in ECOSYSTEMS for runner in ecosystem.runners):
            with suppress(UnreadableReportError):
                report = Report(
                    runner.results_of(
                        RunOutput(Path(folder), data, _PROJECT, written=[Path(folder, "junit.xml")])
                    )
                    or []
                )
                for result in report.results:
                    assert report.statuses_of(result) == {result.status}
                    assert result.own_name in result.id


@target(
    joined("test_a.py", "import a\n\nclass T:\n    @mark.slow\n    def test_a(self):\n        a.b = 1\n"),
    joined("a.test.js", "describe('a', () => {\n  it.only('b', { timeout: 1 }, async (t) => {\n  })\n})\n"),
    joined("a_test.go", "func TestA(t *testing.T) {\n}\n"),
    joined(
        "a.rs", '#[cfg(test)]\nmod tests {\n#[test]\n#[ignore = "x"]\nfn a() { r#"}"#; /* } */ \'}\'; }\n}\n'
    ),
    joined("test.c", 'int main(void) {\n  if (a) return 1; // }\n  assert("}"); /* b */\n  return 0;\n}\n'),
    joined("pyproject.toml", '[tool.pytest.ini_options]\naddopts = "-q"\n[project]\nname = "a"\n'),
    joined("setup.cfg", "[tool:pytest]\naddopts = -q\n[flake8]\n"),
    joined("package.json", '{"jest": {"bail": 1}, "scripts": {"test": "jest"}}'),
)
def suite_sources(data: bytes) -> None:
    """Making tests fail keeps them the same tests, and a file never differs from itself."""
    name, text = parts_of(data, 2)
    if name in SHARED_FILES:
        assert restore_runner_settings(name, text, text, ["test"]) is None or "nan" in text.lower()
        restore_runner_settings(name, text, "", ["test"])
        restore_runner_settings(name, "", text, ["test"])
    editor = _editor(name)
    editor.only_adds_tests(text, text)
    editor.side_effects(text)
    editor.runner_patches(text)
    editor.count_focused_tests(text)
    editor.stub_functions(text)
    editor.fail_program(text)
    assert editor.restore_inline_tests(text, text) is None
    with suppress(UnreadableSourceError):
        assert editor.fail_each_test(text).names <= set(
            editor.list_tests(text)
        ) or editor.uses_test_framework(text)


def _editor(name: str) -> SourceEditor:
    """Return the editor itself, without its worker process, so that the fuzzer sees its exceptions."""
    ecosystem = ecosystem_of("a.py" if name.endswith(".md") else name)
    return (
        ecosystem.load_class(ecosystem.source.editor)(name) if ecosystem.source.editor else SourceEditor(name)
    )


@target(
    joined("a.py", 'class A:\n    """\n    >>> é\n    1\n    """\n', "class A:\n    @b\n    def c(): ...\n"),
    joined("a.py", 'def f():\n    ">>> f()"\n', 'def f(): "Prose."; return 1\n'),
    joined(
        "a.rs", "//! ```\n//! a()\n//! ```\n/// ```\n/// b()\n/// ```\npub fn b() {}\n", "#[c]\nfn b() {}\n"
    ),
    joined("a.md", ">>> 1\n1\n", ">>> 1\n2\n"),
)
def doctest_examples(data: bytes) -> None:
    """A file never differs from itself, and Python that gets its examples back is still Python."""
    name, old, new = (decode(part.encode(errors="replace")) for part in parts_of(data, 3))
    editor = _editor(name)
    assert editor.restore_examples(old, old) is None
    with suppress(UnreadableSourceError):
        restored = editor.restore_examples(old, new)
        if restored is not None and name.endswith(".py") and _compiles(old) and _compiles(new):
            assert _compiles(restored)


def _compiles(text: str) -> bool:
    return PythonSyntax().compiles(text.encode())


@target(
    "\x1b[31mE   AssertionError\x1b[0m\r\n\x1b]0;title\x07 10%\r100%\n/w/a.py:3: in 0.12s\npassword = 'x1'\n=====\n"
)
def command_output(data: bytes) -> None:
    """Evidence holds no control character, and an excerpt stays short."""
    text = clean_output(data, "/w")
    assert not re.search(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", text)
    for earlier in (None, text[: len(text) // 2]):
        assert len(excerpts.excerpt(text, earlier)) <= excerpts.MAX_CHARACTERS + 100
