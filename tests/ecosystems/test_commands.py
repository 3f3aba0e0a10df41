import json

from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.older_trees import adapt_command
from keepcoding.ecosystems.purposes import Purpose

SCRIPTS = {
    "test": "eslint . && npm run unit",
    "unit": "cross-env A=1 jest -c unit.js",
    "build": "tsc",
    "loop": "npm run loop",
}
FILES = {
    "package.json": json.dumps({"scripts": {**SCRIPTS, "lint": "eslint .", "start": "node app.js"}}),
    "web/package.json": '{"scripts": {"test": "vitest run"}}',
    "broken/package.json": "{",
    "Makefile": b"PY ?= python3\nall: app\n\t./test_app\nboth: unit\n\tpython check.py\n"
    b"check: unit\nunit:\n\t@$(PY) -m pytest \\\n  tests\napp:\n\tcc a.c\n"
    b"install:\n\tcp app /bin\n",
    "ci.sh": "set -e\necho 'two\npytest lines'\ncd api; go test ./...\n",
    "run": "#!/bin/sh\ncargo +nightly test\n",
    "tests/test_a.py": "import unittest\nclass A:\n    def test_old(self): ...\nunittest.main()\n",
    "check.py": "",
    "a.test.js": "",
    "app.py": "",
}
RUNNERS = {
    "pytest": [
        "pytest",
        "A=1 .venv/bin/python3.12 -X dev -m pytest -q",
        "uv run --with pytest --frozen pytest",
        "poetry run python -m coverage run --source shop -m pytest",
        "timeout 60 env A=1 py.test",
        "make check",
        "sh -c 'ruff check && pytest'",
    ],
    "unittest": ["python -m unittest discover", "coverage run -m unittest", "python tests/test_a.py"],
    "jest": [
        "npm test",
        "npm t",
        "yarn unit",
        "yarn jest",
        "node --no-warnings node_modules/jest/bin/jest.js",
    ],
    "vitest": ["npx --yes vitest run", "pnpm exec vitest", "npm --prefix web test"],
    "node --test": ["node --import tsx --test", "c8 node --test"],
    "go test": ["go test -race ./...", "bash ci.sh"],
    "cargo test": ["cargo test -q", "./run"],
    "ctest": ["ctest --test-dir build"],
    None: [
        "pytest --collect-only",
        "cargo test --no-run",
        "npm run loop",
        "npm --prefix broken test",
        "a | b",
    ],
}
PURPOSES = {
    Purpose.TESTS: [
        "python check.py",
        "make",
        "./build/test_app",
        "mocha",
        "tape test/*.js",
        "python -m doctest cart.py",
        "mvn test",
        "meson test -C build",
        "ninja -C build test",
        "cmake --build b --target test",
    ],
    Purpose.EXERCISES: [
        "python app.py",
        "./a.out",
        "npm run start",
        "python -c 'from tests.test_a import *'",
    ],
    Purpose.PREPARES: ["npm run build", "make app", "gcc-12 -o test tests/a.c", "cmake -S . -B build"],
    Purpose.INSTALLS: ["npm ci", "pip install -e .", "uv sync", "make install"],
    Purpose.INSPECTS: [
        "npm run lint",
        "ruff check tests",
        "grep test a",
        "test -f a",
        "node --check test.js",
    ],
}


def test_a_runner_is_found_however_it_is_reached(tree):
    files = tree(FILES)
    for name, commands in RUNNERS.items():
        for command in commands:
            runner = recognise(command, files).runner
            assert (runner and runner.name) == name, command


def test_other_commands_are_told_apart_by_name(tree):
    files = tree(FILES)
    for purpose, commands in PURPOSES.items():
        for command in commands:
            assert recognise(command, files).purpose is purpose, command


def test_a_command_covers_only_the_files_that_it_surely_runs_whole(tree):
    files = tree(FILES)
    for command, covered, not_covered in [
        ("pytest -q -n 2 --tb short", "tests/test_a.py", "a.test.js"),
        ("pytest ./tests/ -x", "tests/unit/test_a.py", "tests_old/test_a.py"),
        ("pytest tests/test_*.py a.py::test_one", "tests/test_a.py", "a.py"),
        ("pytest -kfast", None, "tests/test_a.py"),
        ("make check", "tests/test_a.py", "test_b.py"),
        ("python -m unittest tests.test_a tests.test_b.One", "tests/test_a.py", "tests/test_b.py"),
        ("python -m unittest discover -s tests", "tests/test_a.py", "test_b.py"),
        ("python -m unittest -k fast", None, "test_b.py"),
        ("npm --prefix web test", "web/a.test.ts", "a.test.ts"),
        ("npm test -- -t fast", None, "a.test.js"),
        ("go test . ./cart/...", "cart/deep/a_test.go", "till/a_test.go"),
        ("go test -run=One ./...", None, "a_test.go"),
        ("cargo test -- --nocapture", "src/lib.rs", "a.py"),
        ("cargo test adds", None, "src/lib.rs"),
    ]:
        recognised = recognise(command, files)
        assert covered is None or recognised.covers(covered), command
        assert not recognised.covers(not_covered), command


def test_a_report_is_known_not_to_speak_for_a_script_that_tests_more(tree):
    files = tree(FILES)
    for command in ("make both", "sh -c 'pytest a; pytest b'", "sh -c 'jest && ./smoke_test'"):
        assert recognise(command, files).has_unreported_tests, command
    for command in ("make check", "npm test", "python tests/test_a.py", "bash ci.sh", "pytest"):
        assert not recognise(command, files).has_unreported_tests, command


def test_a_runner_is_started_again_with_its_setup_and_without_its_filters(tree):
    launch = recognise("A='b c' uv run pytest -c ci.ini -k fast --cov tests", tree(FILES)).launch
    assert launch.command_for(["x y.py"]) == "A='b c' uv run pytest -q -c ci.ini 'x y.py'"


def test_a_command_is_fitted_to_a_tree_without_the_new_tests(tree):
    older = tree(FILES)
    newer = tree(
        {
            "tests/test_new.py": "",
            "tests/test_fresh.c": "",
            "new/test_b.py": "",
            "verify.sh": "",
            "pytest.py": "",
            "test/b.test.js": "",
            "fast.py": "",
            "new/test_a.py": "",
        }
    )
    for command, expected in {
        "python -m pytest -k fast tests": "python -m pytest -k fast tests",
        "npm test": "npm test",
        "./build/test_a": "./build/test_a",
        "A=1 pytest tests/test_new.py tests/test_a.py": "A=1 pytest tests/test_a.py",
        "pytest tests/test_a.py::A::test_old tests/test_a.py::A::test_more": "pytest tests/test_a.py::A::test_old",
        "python -m unittest tests.test_a.A tests.test_new": "python -m unittest tests.test_a.A",
        "python -m unittest discover -s new": None,
        "pytest new": None,
        "cc tests/test_fresh.c": None,
        "./build/test_fresh": None,
        "sh verify.sh": None,
        "make missing": None,
        "go test ./...": None,
    }.items():
        assert adapt_command(command, newer, older) == expected, command


def test_a_script_is_followed_into_its_folder_with_its_settings(tree):
    files = tree({".ci/test_a.py": "unittest.main()", "app.py": ""})
    for command, folder, again in [
        (
            "sh -c 'cd; cd $HERE; echo web; cd .ci; A=1 B=c=d pytest'",
            ".ci",
            "cd .ci && A=1 B=c=d pytest -q a",
        ),
        ("A=1 B=1 sh -c 'cd web; cd ..; B=2 pytest'", "", "A=1 B=2 pytest -q a"),
        ("sh -c 'cd .ci; A=b=c python3 test_a.py'", ".ci", "cd .ci && A=b=c python3 -m unittest a"),
        ("sh -c '(cd web && ls); pytest > log'", "", "pytest -q a"),
        ("sh -c '(cd web && pytest)'", "web", "cd web && pytest -q a"),
        ("A=1 ./.ci/test_a.py", "", "A=1 python -m unittest a"),
        ("cd web && env -C api A=1 pytest", "web/api", "cd web && A=1 env -C api A=1 pytest -q a"),
        ("uv --directory=web run --group a pytest", "web", "uv --directory=web run --group a pytest -q a"),
        ("yarn vitest run", "", "yarn vitest run a"),
    ]:
        launch = recognise(command, files).launch
        assert (launch.folder, launch.command_for(["a"])) == (folder, again), command
    assert recognise("vitest run a", files).launch.targets == ["a"]
    assert recognise("sh -c 'jest; pytest'", files).runner.name == "jest"
    assert recognise("echo jest", files).launch is None
    assert [recognise(f"python {name}", files).defined for name in ("app.py", "gone.py")] == [True, False]


def test_words_that_lean_on_a_shell_or_build_too_are_not_used_again(tree):
    files = tree({})
    for command in ("sh -c 'A=$B pytest'", "sh -c '$(PYTHON) -m pytest'", "ctest --build-and-test . build"):
        assert not recognise(command, files).launch.is_reusable, command


def test_scripts_are_followed_only_so_far_and_never_in_a_circle(tree):
    files = tree({f"{number}.sh": f"sh {number + 1}.sh" for number in range(20)} | {"20.sh": "pytest"})
    assert (recognise("sh 0.sh", files).launch, recognise("sh 1.sh", files).runner.name) == (None, "pytest")
    assert len(recognise("npm run loop", tree(FILES)).scripts) == 1


def test_each_runners_spelling_of_a_new_test_is_known(tree):
    older = tree({**FILES, "cart/a_test.go": "", "src/lib.rs": "", "tests/old.rs": ""})
    newer = tree(
        dict.fromkeys(("till/a_test.go", "tests/new.rs", "test_top.py", "sample.py", "data/a.txt"), "")
    )
    for command, expected in {
        "go test ./cart/... ./till/...": "go test ./cart/...",
        "cargo test --test old": "cargo test --test old",
        "cargo test --test new": None,
        "pytest tests/test_a.py::A::test_old[1]": "pytest tests/test_a.py::A::test_old[1]",
        "pytest tests/test_a.py::B::test_old": None,
        "pytest tests/test_a.py test_top.py": "pytest tests/test_a.py",
        "pytest -k sample -m data tests": "pytest -k sample -m data tests",
        "python -m unittest tests.test_a.A.test_new": None,
        "python -m unittest test_top.A": None,
        "python -m unittest discover till": None,
        "make check test_top": "make check test_top",
        "./run test_top.py": None,
        "sh -c 'pytest' test_top.py tests/test_a.py": None,
        "mocha test_top.py": None,
        "test_top a": "test_top a",
    }.items():
        assert adapt_command(command, newer, older) == expected, command


def test_a_new_test_class_of_another_language_is_known_by_its_name(tree):
    older = tree({"src/test/java/shop/CartTest.java": ""})
    newer = tree({"src/test/java/shop/TillTest.java": ""})
    assert adapt_command("mvn test -Dtest=CartTest", newer, older) == "mvn test -Dtest=CartTest"
    assert adapt_command("gradle test --tests shop.TillTest", newer, older) is None


def test_an_unknown_runner_keeps_the_old_tests_that_it_names(tree):
    older = tree({"spec/a_spec.lua": "", "meson.build": "test('cart', cart)"})
    newer = tree({"spec/b_spec.lua": "", "meson.build": "test('cart', cart)\ntest('till', till)"})
    assert (
        adapt_command("busted -f d spec/a_spec.lua spec/b_spec.lua", newer, older)
        == "busted -f d spec/a_spec.lua"
    )
    assert adapt_command("busted meson.build spec/b_spec.lua", newer, older) is None
    assert adapt_command("wc spec/a_spec.lua spec/b_spec.lua", newer, older) is None
    assert adapt_command("busted spec/b_spec.lua", newer, older) is None
    assert adapt_command("meson test -C build cart", newer, older) == "meson test -C build cart"
    assert adapt_command("meson test -C build till", newer, older) is None


def test_a_runner_has_nothing_to_run_in_a_tree_without_tests_of_its_kind(tree):
    files = tree({"app.py": "", "a.test.js": ""})
    assert [adapt_command(command, files, files) for command in ("pytest", "jest")] == [None, "jest"]


def test_a_package_manager_passes_only_a_javascript_runner_through(tree):
    assert recognise("yarn jest", tree({})).runner.name == "jest"
    assert recognise("npm pytest", tree({})).runner is None
