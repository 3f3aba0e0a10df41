"""The gates know no language, and an ecosystem's larger parts load only when they are needed."""

import re
import subprocess
import sys

import pytest

from keepcoding.ecosystems.registry import ECOSYSTEMS
from tests.support import CHECKOUT

ORDINARY_WORDS = {"c", "go", "other"}
TOOLS = "java kotlin typescript php npm npx pnpm yarn poetry tox conftest cmake meson ninja makefile gcc maven gradle"


def pattern_for_any_ecosystem():
    names = [each.name for each in ECOSYSTEMS]
    programs = [name for each in ECOSYSTEMS for programs in each.runner_table for name in programs.split()]
    words = {*names, *programs, *TOOLS.split()} - ORDINARY_WORDS
    rules = [each.paths for each in ECOSYSTEMS]
    suffixes = " ".join(text for paths in rules for text in (*paths.languages.values(), paths.other_suffixes))
    return re.compile(
        rf"(?i:(?<![a-z])({'|'.join(map(re.escape, words))})(?![a-z]))"
        rf"|\b(Go|C)\b(?! on)|go test|\"({'|'.join(names)})\"|ecosystems\.({'|'.join(names)})\b"
        rf"|\.({'|'.join(map(re.escape, suffixes.split()))})[\"`$]"
    )


@pytest.mark.parametrize(
    "line",
    [
        "# as under Mocha",
        "ignored.cmake_folders",
        'if family_of(path) == "go":',
        'path.endswith(".rs")',
        "from keepcoding.ecosystems.c import builds",
    ],
)
def test_the_pattern_finds_each_way_to_name_an_ecosystem(line):
    assert pattern_for_any_ecosystem().search(line)


def test_the_gates_name_no_language_or_runner():
    pattern = pattern_for_any_ecosystem()
    files = sorted((CHECKOUT / "keepcoding" / "gates").rglob("*.py"))
    lines = [f"{file.name}: {line}" for file in files for line in file.read_text("utf-8").splitlines()]
    assert files
    assert list(filter(pattern.search, lines)) == []


def test_every_runner_in_the_tables_loads():
    assert all(runner.name and runner.suffixes for each in ECOSYSTEMS for runner in each.runners)


def test_a_command_loads_only_its_own_runner():
    probe = (
        "import sys; from keepcoding.ecosystems.commands import TestRunner, recognise\n"
        "recognise('uv run pytest', None); print(*[each.name for each in TestRunner.__subclasses__()])\n"
        "assert 'tree_sitter' not in sys.modules"
    )
    finished = subprocess.run([sys.executable, "-c", probe], capture_output=True, text=True, check=True)
    assert finished.stdout.split() == ["pytest"]
