import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.policy import Policy
from tests.trials import CART, MENDED, UNITTEST, runs_of, unittests

SCRIPTS = {"build.sh": "echo built > out\n", "check.sh": "cat out\n", "bundle.sh": "exit 3\n"}


def test_a_command_runs_once_on_the_candidate_and_once_at_start(repo):
    runs = runs_of(repo, CART, MENDED)
    for _ in range(2):
        assert runs.on_candidate(UNITTEST, "acceptance").run.succeeded
        assert [test.name for test in runs.at_start(UNITTEST, "acceptance").report.failed] == [
            "Cart::test_tenth"
        ]
    assert runs.trial.runner.commands == [UNITTEST] * 2
    assert len(runs.everything_reported().passed) == 2
    assert len(runs.trial.runs) == 1


def test_a_run_that_was_stopped_is_not_remembered(repo):
    runs = runs_of(repo, {"check.sh": "sleep 60"}, {}, ["sh check.sh"], timeoutMs=20)
    assert [runs.at_start("sh check.sh", "acceptance").succeeded for _ in range(2)] == [False, False]
    assert len(runs.trial.runner.commands) == 2


def test_a_command_for_new_tests_had_nothing_to_run_at_start(repo):
    planned = f"{UNITTEST} test_new"
    runs = runs_of(repo, CART, {"test_new.py": unittests()}, [planned])
    assert runs.at_start("python -m unittest test_new", "acceptance") is None
    assert runs.fitted(f"{planned} -v", runs.old) == f"{UNITTEST} -v"
    assert runs.fitted(planned, runs.old) == UNITTEST
    assert runs.fitted(planned, runs.new) == planned
    assert runs.origins == {UNITTEST: planned}


def test_a_checkout_is_built_first_by_the_commands_that_come_before_a_test(repo):
    runs = runs_of(repo, SCRIPTS, {}, ["ruff check", "sh build.sh", "sh check.sh", "sh bundle.sh"])
    assert runs.elsewhere(runs.new.tree, [], "acceptance") == []
    built, checked = runs.elsewhere(runs.new.tree, ["sh build.sh", "sh check.sh"], "acceptance")
    assert (built.run.succeeded, checked.run.output) == (True, "built\n")
    assert runs.trial.runner.commands == ["sh build.sh", "sh check.sh"]
    assert not (repo.root / "out").exists()


def test_a_build_that_failed_speaks_for_the_tests_that_could_not_start(repo):
    runs = runs_of(repo, {**CART, **SCRIPTS}, {}, ["sh bundle.sh", "sh check.sh"])
    made = runs.elsewhere(
        runs.new.tree,
        ["sh check.sh", "./test_missing", f"{UNITTEST}.Cart.test_tenth", UNITTEST, "true"],
        "acceptance",
    )
    assert [each.run.exit_code for each in made] == [3, 3, 3, 1, 0]


def test_only_a_command_of_our_own_making_may_be_denied_quietly(repo):
    runs = runs_of(repo, SCRIPTS, {}, ["sh check.sh"])
    runs.trial.runner.policy = Policy(allowed_commands=[])
    assert runs.elsewhere(runs.new.tree, ["sh build.sh"], "acceptance")[0].run.exit_code == 127
    with pytest.raises(RefusedError, match="sh check"):
        runs.elsewhere(runs.new.tree, ["sh check.sh"], "acceptance")


def test_output_that_was_made_by_hand_is_built_anew(repo):
    """The policy denies the builds: that they are asked for is enough, and they take seconds."""
    before = {".gitignore": "dist/\ncmake/\n", "package.json": '{"scripts": {"build": "tsc"}}'}

    def builds_for(after, *texts):
        runs = runs_of(repo, before, after, ["true"])
        runs.trial.runner.policy = Policy(allowed_commands=[])
        runs.elsewhere(runs.new.tree, texts, "acceptance")
        return runs.trial.runner.commands[: -len(texts)]

    cmake = {"cmake/CMakeCache.txt": ""}
    assert builds_for(cmake, "./cmake/test") == ["cmake -S . -B cmake", "cmake --build cmake"]
    assert builds_for(cmake, "./test") == []
    assert builds_for(cmake, "cmake -B cmake") == builds_for(cmake, "cmake --preset a") == []
    assert builds_for({"dist/a.js": ""}, "./test") == ["npm run build"]


def test_a_checkout_gets_the_environment_that_poetry_keeps_for_the_work_tree(repo, tmp_path, monkeypatch):
    poetry = tmp_path / "poetry"
    poetry.write_text('#!/bin/sh\n[ "$1" = env ] && echo /shop-env || echo "in $VIRTUAL_ENV."\n')
    poetry.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=":")
    runs = runs_of(repo, {}, {}, ["poetry run pytest"])
    made = runs.elsewhere(runs.new.tree, ["poetry run pytest", "poetry run pytest -q"], "acceptance")
    assert [each.run.output for each in made] == ["in /shop-env.\n"] * 2
    assert len(runs.trial.runner.commands) == 3
