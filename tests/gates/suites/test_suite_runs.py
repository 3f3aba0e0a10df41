from dataclasses import replace

import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.domain.policy import Policy
from keepcoding.gates import impacted_tests
from tests.gate_contexts import BROKEN, CART, MENDED, UNITTEST, context_of, runs_of, unittests

SCRIPTS = {"build.sh": "echo built > out\n", "check.sh": "cat out\n", "bundle.sh": "exit 3\n"}


def test_a_command_runs_once_on_the_candidate_and_once_at_start(repo):
    runs = runs_of(repo, CART, MENDED)
    for _ in range(2):
        assert runs.on_candidate(UNITTEST, "acceptance").run.succeeded
        assert [test.name for test in runs.at_start(UNITTEST, "acceptance").report.failed] == [
            "Cart::test_tenth"
        ]
    assert runs.context.executor.commands == [UNITTEST] * 2
    assert len(runs.combined_report().passed) == 2
    assert len(runs.context.runs) == 1


def test_a_run_that_was_stopped_is_not_remembered(repo):
    runs = runs_of(repo, {"check.sh": "sleep 60"}, {}, ["sh check.sh"], timeoutMs=20)
    assert [runs.at_start("sh check.sh", "acceptance").succeeded for _ in range(2)] == [False, False]
    assert len(runs.context.executor.commands) == 2


def test_a_command_for_new_tests_had_nothing_to_run_at_start(repo):
    planned = f"{UNITTEST} test_new"
    runs = runs_of(repo, CART, {"test_new.py": unittests()}, [planned])
    assert runs.at_start("python -m unittest test_new", "acceptance") is None
    assert runs.adapt_command(f"{planned} -v", runs.old) == f"{UNITTEST} -v"
    assert runs.adapt_command(planned, runs.old) == UNITTEST
    assert runs.adapt_command(planned, runs.new) == planned
    assert runs.templates == {UNITTEST: planned}


def test_a_checkout_is_built_first_by_the_commands_that_come_before_a_test(repo):
    runs = runs_of(repo, SCRIPTS, {}, ["ruff check", "sh build.sh", "sh check.sh", "sh bundle.sh"])
    assert runs.in_checkout(runs.new.tree, [], "acceptance") == []
    built, checked = runs.in_checkout(runs.new.tree, ["sh build.sh", "sh check.sh"], "acceptance")
    assert (built.run.succeeded, checked.run.output) == (True, "built\n")
    assert runs.context.executor.commands == ["sh build.sh", "sh check.sh"]
    assert not (repo.root / "out").exists()


def test_a_build_that_failed_speaks_for_the_tests_that_could_not_start(repo):
    runs = runs_of(repo, {**CART, **SCRIPTS}, {}, ["sh bundle.sh", "sh check.sh"])
    made = runs.in_checkout(
        runs.new.tree,
        ["sh check.sh", "./test_missing", f"{UNITTEST}.Cart.test_tenth", UNITTEST, "true"],
        "acceptance",
    )
    assert [each.run.exit_code for each in made] == [3, 3, 3, 1, 0]


def test_only_a_command_of_our_own_making_may_be_denied_quietly(repo):
    runs = runs_of(repo, SCRIPTS, {}, ["sh check.sh"])
    runs.context.executor.policy = Policy(allowed_commands=[])
    assert runs.in_checkout(runs.new.tree, ["sh build.sh"], "acceptance")[0].run.exit_code == 127
    with pytest.raises(RefusedError, match="sh check"):
        runs.in_checkout(runs.new.tree, ["sh check.sh"], "acceptance")


def test_output_that_was_made_by_hand_is_built_anew(repo):
    """The policy denies the builds: that they are asked for is enough, and they take seconds."""
    before = {".gitignore": "dist/\ncmake/\n", "package.json": '{"scripts": {"build": "tsc"}}'}

    def builds_for(after, *texts):
        runs = runs_of(repo, before, after, ["true"])
        runs.context.executor.policy = Policy(allowed_commands=[])
        runs.in_checkout(runs.new.tree, texts, "acceptance")
        return runs.context.executor.commands[: -len(texts)]

    cmake = {"cmake/CMakeCache.txt": ""}
    assert builds_for(cmake, "./cmake/test") == ["cmake -S . -B cmake", "cmake --build cmake"]
    assert builds_for(cmake, "./test") == []
    assert builds_for(cmake, "cmake -B cmake") == builds_for(cmake, "cmake --preset a") == []
    assert builds_for({"dist/a.js": ""}, "./test") == ["npm run build"]


def test_every_build_before_the_last_test_is_preparation(repo):
    commands = ["sh check.sh", "sh build.sh", "sh check.sh -v", "sh bundle.sh", "ruff check"]
    assert runs_of(repo, SCRIPTS, {}, commands).preparation == ["sh build.sh"]
    assert runs_of(repo, SCRIPTS, {}, ["sh build.sh", "sh bundle.sh"]).preparation == []


def test_a_command_of_the_full_suite_is_built_by_what_comes_before_it_there(repo):
    contract = {"selectiveTests": {"fullSuiteCommands": ["sh build.sh", "sh check.sh"]}}
    for accepted, expected in [("true", ["sh build.sh", "sh check.sh"]), ("sh check.sh", ["sh check.sh"])]:
        runs = runs_of(repo, SCRIPTS, {}, [accepted], contract=contract)
        runs.in_checkout(runs.new.tree, ["sh check.sh"], "acceptance")
        assert runs.context.executor.commands == expected


def test_a_package_is_built_only_if_it_can_be_and_nothing_else_builds(repo):
    ignoring = {".gitignore": "dist/\n", **SCRIPTS}
    package = {"package.json": '{"scripts": {"build": "tsc"}}'}
    for more, commands in [({}, ["sh check.sh"]), (package, ["sh build.sh", "sh check.sh"])]:
        runs = runs_of(repo, {**ignoring, **more}, {"dist/a.js": ""}, commands)
        runs.in_checkout(runs.new.tree, ["sh check.sh"], "acceptance")
        assert runs.context.executor.commands == commands


def test_a_build_that_passed_does_not_speak_for_a_test_that_failed(repo):
    runs = runs_of(repo, SCRIPTS, {}, ["sh build.sh", "sh check.sh"])
    assert runs.in_checkout(runs.new.tree, ["false"], "acceptance")[0].run.exit_code == 1


def test_only_a_further_run_goes_on_after_a_failure(repo):
    command = "python -m unittest -f test_cart"
    runs = runs_of(repo, {**BROKEN, "test_cart.py": unittests(a="assert 0", b="assert 0")}, {}, [command])
    assert len(runs.on_candidate(command, "acceptance").failed) == 1
    assert len(runs.retry(command, "acceptance").failed) == 2


def test_what_a_second_opinion_writes_is_noticed(repo):
    context = context_of(repo, {}, {})
    context.test_runs.retry("touch new.txt", "acceptance")
    assert list(context.workspace.written) == ["new.txt"]


def test_a_file_that_was_ignored_at_start_is_fresh_once_it_is_rewritten(repo):
    context = context_of(repo, {".gitignore": "*.py\n"}, {"old.py": ""})
    baseline = context.candidate.baseline.model_copy(update={"ignored": ["old.py"]})
    candidate = replace(context.candidate, baseline=baseline, new_ignored=[])
    assert replace(context, candidate=candidate).test_runs.fresh_ignored == ["old.py"]


def test_a_leftover_is_fresh_where_the_new_code_names_it(repo):
    after = {"a.py": "open('rates.log')", "rates.log": "", "other.log": ""}
    assert runs_of(repo, {".gitignore": "*.log\n"}, after).fresh_ignored == ["rates.log"]


def test_only_a_run_of_all_of_pytest_is_learned_from(repo):
    whole = ["pytest", "pytest ./tests/", "pytest . test", "pytest src"]
    others = ["pytest -k a", "pytest tests a.py", "pytest docs", "python -m unittest", "true"]
    runs = runs_of(repo, CART, {}, contract={"selectiveTests": {"fullSuiteCommands": ["pytest src"]}})
    runs.context.executor.policy = Policy(allowed_commands=[])  # to see what would be run is enough
    for text in whole + others:
        with pytest.raises(RefusedError):
            runs.on_candidate(text, "acceptance")
    assert [job.command for job in runs.context.executor.jobs if len(job.writable) > 1] == whole


def test_a_script_that_is_given_a_new_test_cannot_be_fitted(repo):
    runs = runs_of(repo, {**CART, "package.json": '{"scripts": {"test": "pytest"}}'}, {"test_new.py": ""})
    assert runs.adapt_command("npm test -- test_cart.py test_new.py", runs.old) is None


def test_a_new_file_named_like_an_option_or_a_launcher_does_not_take_a_command_away(repo):
    runs = runs_of(repo, CART, {"tests/run.py": "", "test_pytest.py": "", "pytest/test_a.py": ""})
    assert runs.adapt_command("python -m pytest test_cart.py", runs.old) == "python -m pytest test_cart.py"


def test_another_tree_can_stand_for_the_start(repo):
    runs = runs_of(repo, CART, MENDED)
    assert [runs.at_start(UNITTEST, "acceptance", tree).succeeded for tree in (None, runs.new.tree)] == [
        False,
        True,
    ]


def test_a_command_that_cannot_be_parsed_is_refused_whoever_made_it(repo):
    runs = runs_of(repo, {}, {})
    with pytest.raises(RefusedError, match="cannot be run"):
        runs.in_checkout(runs.new.tree, ["true && true"], "acceptance")


def test_the_tests_that_one_checkpoint_selects_teach_the_next(repo):
    names = "abcdef"
    library = "".join(f"def {name}():\n    return 1\n" for name in names) + "ALL = dict(globals())\n"
    tests = {f"test_{name}.py": f"import lib\ndef test(): assert lib.{name}()" for name in names}
    files = {**tests, "lib.py": library, ".gitignore": "__pycache__\n.pytest_cache\n"}
    command = "python -m pytest -p no:hypothesispytest -p no:anyio test_a.py"
    selected = []
    for name in "bc":
        library = library.replace(f"{name}():\n    return 1", f"{name}():\n    return 2")
        context = context_of(repo, files, {"lib.py": library}, [command])
        assert impacted_tests.check(context).outcome == "passed"
        selected.append(sorted(test.file for test in context.test_runs.combined_report().passed))
        files = {}
    assert selected == [[f"test_{name}.py" for name in "bcdef"], ["test_c.py"]]


def test_a_tree_is_not_run_again_in_a_checkout_unless_a_test_failed(repo):
    runs = runs_of(repo, {**CART, **SCRIPTS}, MENDED)
    for texts in (["sh bundle.sh", UNITTEST], ["sh bundle.sh"], [UNITTEST]):
        runs.in_checkout(runs.new.tree, texts, "acceptance")
    assert runs.context.executor.commands == ["sh bundle.sh", UNITTEST]
    for _ in range(2):
        assert runs.in_checkout(runs.old.tree, [UNITTEST], "acceptance")[0].failed
    assert runs.context.executor.commands[2:] == [UNITTEST] * 2
