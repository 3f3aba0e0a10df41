"""What holds for every command, whoever wrote it."""

import functools
import io
import os
import re
import shlex
import sys
from unittest import mock

import pytest
import typer

from keepcoding import __version__
from keepcoding.__main__ import run
from keepcoding.cli import app
from scripts.release.commands import all_commands, example_of, is_group
from tests.projects import started
from tests.support import Repo

NAMES = [name for name, command in all_commands().items() if not is_group(command)]
# A hook answers its host, and must not get in the way even when it is called wrongly.
HOOKS = {"hook", "memory hook"}
NEED_NO_REPOSITORY = {
    *HOOKS,
    *("plan schema", "playbook suggest", "playbook forget", "claims init", "claims integrate remove"),
    *("mcp", "mcp-http", "eval-corpus"),
}
FILES = {
    **dict.fromkeys(("plan.json", "amendment.json", "request.md", "memory.jsonl"), "{}"),
    "specs/001-discounts/tasks.md": "- [ ] T001 Add discounts in shop/cart.py\n",
}


@pytest.fixture(autouse=True, scope="module")
def commands_built_once():
    with (
        mock.patch.object(app, "build", functools.cache(app.build)),
        mock.patch.object(typer.main, "get_command", functools.cache(typer.main.get_command)),
    ):
        yield


@pytest.fixture
def nowhere(tmp_path):
    """A folder that is in no repository."""
    folder = Repo(tmp_path / "nowhere")
    folder.write(FILES)
    return folder


def example(name, *more):
    """The words of a command's own example, with more options and without what the shell would handle."""
    words = shlex.split(re.split(" [<>|] ", example_of(all_commands()[name]))[0])[1:]
    end = words.index("--") if "--" in words else len(words)
    return [*words[:end], *(word for word in more if word not in words), *words[end:]]


def error_of(result):
    assert result.out.count("\n") == 1 and "error" in result.json, result.text
    error = result.json["error"]
    assert error["message"] and error["hint"]
    return result.code, error["code"]


def test_every_command_is_listed_for_a_quick_start():
    assert {name.split()[0] for name in NAMES} == {name for names in app.MODULES.values() for name in names}


def test_help_has_an_example_of_the_command_itself(nowhere):
    for name in all_commands():
        result = nowhere.cli(*name.split(), "--help")
        assert result.code == 0, name
        assert f"Example: keep-coding {name}" in " ".join(result.out.split()), name
        assert "\x1b" not in result.out, name
        assert not re.search(r"<(bool|str|int|float|list)|\[\[|\{[a-z]+\}", result.out), name


@pytest.mark.parametrize("words", ["--version --json", "--json --version", "claims --version --json"])
def test_the_version_comes_as_json_too(nowhere, words):
    result = nowhere.cli(*words.split())
    assert (result.code, result.json) == (0, {"version": __version__})


def test_json_may_come_before_the_command(shop):
    assert started(shop).cli("--json", "status").json["activePhase"] == "cart"
    assert error_of(shop.cli("--json", "claims", "query")) == (2, "GK002")


def test_an_unknown_flag_is_one_json_error(nowhere):
    names = sorted(set(NAMES) - HOOKS)
    found = {name: error_of(nowhere.cli(*example(name, "--json", "--no-such-flag"))) for name in names}
    assert found == {name: (2, "GK002" if name.startswith("claims ") else "usage") for name in names}


def test_an_unknown_command_is_one_json_error(nowhere):
    assert error_of(nowhere.cli("finish", "--json")) == (2, "usage")


@pytest.mark.parametrize("way", ["here", "-C before", "-C after"])
def test_outside_a_repository_each_example_is_one_json_error(nowhere, repo, way):
    """With -C it runs from inside a repository, so a command that ignored -C would answer otherwise."""
    moved = ["-C", nowhere.root]
    calls = {
        "here": lambda name: nowhere.cli(*example(name, "--json", "--yes")),
        "-C before": lambda name: repo.cli(*moved, *example(name, "--json", "--yes")),
        "-C after": lambda name: repo.cli(*example(name, "--json", "--yes", *moved)),
    }
    names = sorted(set(NAMES) - NEED_NO_REPOSITORY)
    found = {name: error_of(calls[way](name)) for name in names}
    assert found == {
        name: (4, "GK004") if name.startswith("claims ") else (3, "not-a-repository") for name in names
    }
    assert set(os.listdir(nowhere.root)) == {name.split("/")[0] for name in FILES}


def test_directories_add_up_as_in_git(shop, nowhere):
    started(shop)
    for words in (["-C", "..", "status", "-C", "repo/shop"], ["status", "-C", "..", "-C", "repo"]):
        assert nowhere.ok(*words)["activePhase"] == "cart"


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize(
    ("variables", "is_coloured"), [({}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False)]
)
def test_a_terminal_gets_colour_unless_it_is_declined(shop, monkeypatch, variables, is_coloured):
    started(shop)
    monkeypatch.chdir(shop.root)
    monkeypatch.delenv("NO_COLOR", raising=False)
    for name, value in {"TERM": "xterm", **variables}.items():
        monkeypatch.setenv(name, value)
    for words in (["plan", "show"], ["start", "no-such-phase"], ["policy", "show"]):
        with mock.patch.multiple(sys, stdout=(terminal := Terminal()), stderr=terminal):
            run(words)
        assert ("\x1b[1m" in terminal.getvalue()) == is_coloured, words
        assert "\x1b" not in shop.cli(*words).text


def test_an_operator_command_asks_only_on_a_terminal(shop):
    started(shop)
    assert error_of(shop.cli("pause", "--json", stdin="y\n")) == (2, "confirmation-needed")
    for answer, exit_code, is_paused in (("n", 1, False), ("y", 0, True)):
        with mock.patch.object(sys, "stdin", Terminal(f"{answer}\n")):
            assert run(["-C", str(shop.root), "pause"]) == exit_code
        assert shop.ok("status")["paused"] is is_paused
