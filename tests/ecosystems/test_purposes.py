from keepcoding.ecosystems.purposes import Purpose, count_test_programs, is_about_tests, purpose_of
from keepcoding.ecosystems.scripts import Script


def test_a_program_is_judged_by_its_name_and_first_words():
    for purpose, commands in {
        Purpose.TESTS: ["tox", "dotnet test a", "cmake --build b --target check", "out/smoke"],
        Purpose.EXERCISES: ["out/app", "node -e require('./test/a')"],
        Purpose.PREPARES: ["tsc", "mkdir install", "gcc a.c b.c install.c"],
        Purpose.INSTALLS: ["uv pip install a"],
        Purpose.INSPECTS: [
            "ls test",
            "tsc --noEmit",
            ".venv/bin/checker",
            "python -c print()",
            "python -V import.test",
            "a -c import.test",
        ],
    }.items():
        for command in commands:
            assert purpose_of(command.split(), []) is purpose, command


def test_a_script_is_judged_by_its_name_and_then_by_what_it_starts():
    for program, name, text, purpose in [
        ("npm", "check-types", "./test_types", Purpose.INSPECTS),
        ("npm", "e2e", "a", Purpose.TESTS),
        ("make", "all", "./test_app", Purpose.TESTS),
        ("make", "install", "./test_app", Purpose.INSTALLS),
        ("npm", "bundle", "a", Purpose.PREPARES),
        ("make", "app", "a", Purpose.PREPARES),
        ("npm", "start", "a", Purpose.EXERCISES),
    ]:
        assert purpose_of([program, name], [Script("file", name, text)]) is purpose, name
    assert (
        purpose_of(["npm", "install"], [Script("", "install", "a"), Script("", "smoke", "b")])
        is Purpose.TESTS
    )


def test_a_script_among_the_tests_is_about_them_unless_it_is_about_style():
    assert is_about_tests(Script("tests/run.sh", "run.sh", ""))
    assert not is_about_tests(Script("tests/lint.sh", "lint.sh", ""))


def test_a_script_that_only_enters_another_is_not_counted_as_a_test_program():
    outer = Script(
        "ci.sh", "ci.sh", "npm test; go test; cargo test; make --target test; A=1 mocha; ./smoke; ruff"
    )
    interpreted = [Script("check.py", "check.py", ""), Script("app.py", "app.py", "")]
    assert count_test_programs([outer, *interpreted]) == 3
