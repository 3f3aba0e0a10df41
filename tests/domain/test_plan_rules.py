import pytest

from keepcoding.domain import globs
from keepcoding.domain.command_line import parse_command
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.plan import MAX_PHASES
from keepcoding.domain.plan_rules import parse_plan, plan_warnings, scope_problem
from tests.projects import phase, plan


def problems(document):
    with pytest.raises(RefusedError) as refused:
        parse_plan(document)
    return {each["place"]: each["message"] for each in refused.value.details["problems"]}


def test_every_problem_is_reported_at_once_with_its_place():
    found = problems(
        plan(
            phase("aa", dependencies=["bb"], allowedScopes=["x"]),
            phase("bb", dependencies=["cc"], acceptanceCommands=["pytest && ruff check"]),
            phase("cc", dependencies=["aa", "dd"], allowedScope=["src/**", "../other"]),
            phase("cc", maxAttempts=True),
            phase("Bad Id"),
            phase("self", dependencies=["self"]),
            goal="short",
            selectiveTests={"commandTemplate": "pytest", "fullSuiteCommands": ["true"]},
        )
    )
    expected = {
        "contract.goal": "at least 10",
        "contract.selectiveTests.commandTemplate": "{tests}",
        "contract.selectiveTests.fullSuiteCommands[0]": "cannot fail",
        "phases[0].allowedScopes": "Did you mean `allowedScope`?",
        "phases[0].dependencies": "aa -> bb -> cc -> aa",
        "phases[1].acceptanceCommands[0]": "List each command by itself",
        "phases[2].allowedScope[1]": "leaves the repository",
        "phases[2].dependencies[1]": "Unknown phase `dd`",
        "phases[3].id": "already phases[2]",
        "phases[3].maxAttempts": "should be a number",
        "phases[4].id": "lower-case",
        "phases[5].dependencies": "self -> self",
    }
    assert found.keys() == expected.keys()
    assert [place for place, words in expected.items() if words not in found[place]] == []


@pytest.mark.parametrize(
    "document", [None, [], "text", {"contract": 1, "phases": [1, None, {"dependencies": 3}]}]
)
def test_a_document_of_the_wrong_shape_is_refused(document):
    assert problems(document)


@pytest.mark.parametrize(
    "command",
    [
        *(
            "true",
            ":",
            "/bin/true",
            "echo ok",
            "exit 0",
            "env A=1 true",
            "CI=1 echo",
            "sh -c 'pytest || true'",
        ),
        *("bash -c 'pytest; exit 0'", "sh -c ''", "pytest --collect-only", "ruff check --exit-zero"),
        *(
            "pytest | tee log",
            "pytest > log",
            "pytest || true",
            "a; b",
            "a\nb",
            "a &",
            "echo $(date)",
            "pytest $DIR",
        ),
        *("cd src", "source .venv/bin/activate", "A=1", "pytest 'unclosed", "a\0b"),
    ],
)
def test_a_command_that_cannot_fail_or_needs_a_shell_is_refused(command):
    assert list(problems(plan(phase(acceptanceCommands=[command])))) == ["phases[0].acceptanceCommands[0]"]


@pytest.mark.parametrize(
    ("command", "settings", "argv"),
    [
        ("CI=1 A='b c' pytest -k 'a or b' X=1", {"CI": "1", "A": "b c"}, ["pytest", "-k", "a or b", "X=1"]),
        ('python -c "import a; assert a.b > 1"', {}, ["python", "-c", "import a; assert a.b > 1"]),
        ("sh -c 'set -e; make; echo done'", {}, ["sh", "-c", "set -e; make; echo done"]),
        ("sh -c 'make && echo done'", {}, ["sh", "-c", "make && echo done"]),
        (r"grep -q a\|b$ file", {}, ["grep", "-q", "a|b$", "file"]),
    ],
)
def test_quoted_shell_syntax_is_only_text(command, settings, argv):
    assert parse_plan(plan(phase(acceptanceCommands=[command])))
    assert parse_command(command) == (settings, argv, "")


@pytest.mark.parametrize(
    "scope",
    [
        "/etc/**",
        "~/x",
        "C:\\x",
        "..\\x",
        "a/../../b",
        "{src,..}/x",
        ".git/**",
        ".keep-coding",
        "!a",
        "{1..999}",
        "*a" * 13,
    ],
)
def test_a_scope_that_leaves_the_repository_or_is_absurd_is_refused(scope):
    assert list(problems(plan(phase(allowedScope=[scope])))) == ["phases[0].allowedScope[0]"]


def test_a_goal_may_be_short_in_a_dense_script():
    assert parse_plan(plan(goal="割引を追加")).contract.goal == "割引を追加"


def test_weak_checks_get_a_warning():
    commands = {
        "aa": ["python -c pass"],
        "bb": ["python run.py"],
        "cc": ["pytest", "pytest"],
        "dd": ["npm test"],
    }
    warnings = plan_warnings(
        parse_plan(
            plan(
                *(
                    phase(name, acceptanceCommands=each, verificationKind="code")
                    for name, each in commands.items()
                )
            )
        )
    )
    assert [warning.split(":")[0] for warning in warnings] == ["aa", "bb", "cc"]


@pytest.mark.parametrize(
    ("fields", "warning"),
    [
        ({"acceptanceCommands": ["python run.py", "pytest"]}, None),
        ({"acceptanceCommands": ["python run.py"], "verificationKind": "non-code"}, None),
        ({"acceptanceCommands": ["pytest", "pytest --version"]}, "checks nothing"),
        ({"goal": "Make it better"}, "ambiguous"),
    ],
)
def test_a_warning_is_given_only_where_it_is_due(fields, warning):
    assert [warning in each for each in plan_warnings(parse_plan(plan(phase(**fields))))] == [True] * bool(
        warning
    )


@pytest.mark.parametrize(
    ("allowed", "refused"),
    [
        ("a" * 500, "a" * 501),
        ("*a" * 12, "*a" * 13),
        (".github/**", ".GIT/**"),
        ("keep-coding", ".Keep-Coding/"),
    ],
)
def test_the_edges_of_what_a_scope_may_be(allowed, refused):
    assert (scope_problem(allowed), bool(scope_problem(refused))) == (None, True)


def test_a_scope_is_stored_in_its_normal_form():
    (stored,) = parse_plan(plan(phase(allowedScope=["./shop/"], rewritesTests=[r"tests\a.py"]))).phases
    assert (stored.allowed_scope, stored.rewrites_tests) == (["shop/**"], ["tests/a.py"])


def test_a_scopes_patterns_are_counted_with_braces_expanded():
    full = [f"p{number}/{{1..200}}" for number in range(globs.MAX_PATTERNS // 200)]
    assert parse_plan(plan(phase(allowedScope=full)))
    assert list(problems(plan(phase(allowedScope=[*full, "more"])))) == ["phases[0].allowedScope"]


def test_names_are_compared_without_the_space_around_them():
    assert parse_plan(plan(phase(" aa "), phase("bb", dependencies=["aa "])))
    assert "cycle" in problems(plan(phase(" aa ", dependencies=["aa"])))["phases[0].dependencies"]


def test_a_value_of_the_wrong_kind_is_reported_once():
    nameless = {key: value for key, value in phase().items() if key != "id"}
    assert problems(plan(phase(acceptanceCommands=[1, " "], pattern=1), nameless, nameless)) == {
        "phases[0].acceptanceCommands[0]": "Input should be a valid string",
        "phases[0].acceptanceCommands[1]": "String should have at least 1 character",
        "phases[0].pattern": "Unknown key.",
        "phases[1].id": "This key is required.",
        "phases[2].id": "This key is required.",
    }


def test_only_the_first_twenty_unknown_phases_get_a_suggestion():
    found = problems(plan(phase(dependencies=["card"] * 21)))
    assert ["Did you mean `cart`?" in each for each in found.values()] == [True] * 20 + [False]


@pytest.mark.parametrize(
    ("count", "place"), [(MAX_PHASES, "phases[0].dependencies[0]"), (MAX_PHASES + 1, "phases")]
)
def test_the_rules_hold_for_the_longest_plan_and_a_longer_one_is_refused_for_its_length(count, place):
    phases = [
        phase("first", dependencies=["absent"]),
        *(phase(f"p{n}", acceptanceCommands=["a"]) for n in range(1, count)),
    ]
    assert list(problems(plan(*phases))) == [place]


def test_a_flood_of_broken_rules_is_not_counted_to_its_end():
    with pytest.raises(RefusedError, match="has over 1,000 problems"):
        parse_plan(plan(phase(dependencies=["absent"] * 1001)))


def test_a_template_must_be_able_to_fail_too():
    found = problems(plan(selectiveTests={"commandTemplate": "echo {tests}"}))
    assert "cannot fail" in found["contract.selectiveTests.commandTemplate"]
