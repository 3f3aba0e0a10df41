import json

from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.purposes import Purpose, is_about_tests, purpose_of_program
from keepcoding.ecosystems.scripts import Script


def test_a_program_is_judged_by_its_name_and_first_words():
    for purpose, commands in {
        Purpose.TESTS: [
            "nose2",
            "dotnet test a",
            "cmake --build b --target check",
            "out/smoke",
            "sbt -v clean test",
        ],
        Purpose.EXERCISES: ["out/app", "node -e require('./test/a')", ".venv/bin/checker", "anything --else"],
        Purpose.PREPARES: ["tsc", "mkdir install", "gcc a.c b.c install.c"],
        Purpose.INSTALLS: ["uv pip install a", "mvn -q -B clean install"],
        Purpose.INSPECTS: [
            "ls test",
            "tsc --noEmit",
            "golangci-lint run",
            "cargo fmt --check",
        ],
    }.items():
        for command in commands:
            assert purpose_of_program(command.split()) is purpose, command


def test_a_script_is_judged_by_its_name_and_then_by_what_it_starts(tree):
    scripts = {
        "check-types": "./test_types",
        "e2e": "a",
        "bundle": "a",
        "start": "a",
        "install": "npm run smoke",
    }
    makefile = "all: ; ./test_app\ninstall: ; ./test_app\napp: ; a\n"
    files = tree({"package.json": json.dumps({"scripts": {**scripts, "smoke": "b"}}), "Makefile": makefile})
    for command, purpose in {
        "npm run check-types": Purpose.INSPECTS,
        "npm run e2e": Purpose.TESTS,
        "make all": Purpose.TESTS,
        "make install": Purpose.INSTALLS,
        "npm run bundle": Purpose.PREPARES,
        "make app": Purpose.PREPARES,
        "npm run start": Purpose.EXERCISES,
        "npm run install": Purpose.TESTS,
    }.items():
        assert recognise(command, files).purpose is purpose, command


def test_a_script_among_the_tests_is_about_them_unless_it_is_about_style():
    assert is_about_tests(Script("tests/run.sh", "run.sh", ""))
    assert not is_about_tests(Script("tests/lint.sh", "lint.sh", ""))


def test_only_another_test_program_makes_a_report_incomplete(tree):
    files = tree({"package.json": '{"scripts": {"test": "mocha"}}', "check.py": "", "app.py": ""})
    for other, is_a_test in {
        "ruff; python app.py; cargo test --no-run": False,
        "A=1 ava": True,
        "./smoke": True,
        "python check.py": True,
    }.items():
        assert recognise(f"sh -c 'npm test; {other}'", files).has_unreported_tests is is_a_test, other
