"""How each runner is asked for a report, and how its answer is read."""

import json
import os
import random

import pytest

from keepcoding.ecosystems.registry import ECOSYSTEMS
from keepcoding.ecosystems.reports import NOT_BUILT, UNEXPECTED_PASS, Result, UnreadableReportError
from keepcoding.ecosystems.runner import ReportRequest, RunOutput, is_within

RUNNERS = {runner.name.split()[0]: runner for ecosystem in ECOSYSTEMS for runner in ecosystem.runners}


@pytest.fixture
def ask(tmp_path):
    """The arguments and the variables, with `~` for the report's folder."""

    def asking(name, arguments="", *, direct=True, thorough=False, **variables):
        answer = RUNNERS[name].ask(ReportRequest(arguments.split(), direct, variables, tmp_path, thorough))
        if answer is None:
            return None
        texts = {key: value.replace(str(tmp_path), "~") for key, value in answer.variables.items()}
        return " ".join(answer.arguments).replace(str(tmp_path), "~"), texts

    return asking


@pytest.fixture
def read(tmp_path, tree):
    def reading(name, files, *, output="", **reports):
        for stem, content in reports.items():
            text = content if isinstance(content, str) else json.dumps(content)
            (tmp_path / stem.replace("_", ".")).write_text(text)
        return RUNNERS[name].read(RunOutput(tmp_path, output, tree(files)))

    return reading


def test_pytest_is_asked_by_its_last_options_or_else_by_a_variable(ask):
    ours = "--junitxml=~/junit.xml --override-ini=junit_family=xunit1"
    assert ask("pytest", "--junitxml=a -- b") == (f"--junitxml=a {ours} -- b", {})
    assert ask("pytest", "-x", thorough=True)[0] == f"-x {ours} --continue-on-collection-errors --maxfail=0"
    assert ask("pytest", direct=False, PYTEST_ADDOPTS="-v")[1] == {"PYTEST_ADDOPTS": f"{ours} -v"}
    assert ask("pytest", "-p no:junitxml") is None


def test_unittest_goes_on_after_a_failure_only_when_thorough(ask, tmp_path):
    variables = {"PYTHONPATH": f"~{os.pathsep}src", "KEEP_CODING_REPORT": "~/unittest.json"}
    assert ask("unittest", "-f a", PYTHONPATH="src") == ("-f a", variables)
    assert ask("unittest", "-f a", thorough=True)[0] == "a"
    assert (tmp_path / "sitecustomize.py").exists()


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("jest", ["--json", "--outputFile=~/report.json"]),
        ("vitest", ["--reporter=default", "--reporter=json", "--outputFile.json=~/report.json"]),
    ],
)
def test_jest_and_vitest_get_their_options_from_a_preloaded_script(ask, name, options):
    def added(*arguments, **how):
        return json.loads(ask(name, *arguments, **how)[1]["KEEP_CODING_REPORT"])

    assert ask(name)[1]["NODE_OPTIONS"] == '--require "~/add_options.cjs"'
    assert added("-i") == added("--bail", thorough=True) == [name, options]
    assert added(thorough=True) == [name, [*options, "--bail=0"]]
    assert ask(name, "-i --outputFile=a") is None


def test_mocha_leaves_a_report_for_each_start(read, tmp_path):
    assert read("mocha", {}) is None
    for name in "ab":
        (tmp_path / f"mocha-report-{name}").write_text(json.dumps([[f"/w/test/{name}.js", name, "passed"]]))
    assert [each.id for each in read("mocha", {"test/a.js": "", "test/b.js": ""})] == [
        "test/a.js::a",
        "test/b.js::b",
    ]
    (tmp_path / "mocha-report-c").touch()
    with pytest.raises(UnreadableReportError, match="cut short"):
        read("mocha", {})


def test_node_keeps_a_reporter_for_people_beside_ours(ask):
    ours = "--test-reporter=file://~/node_reporter.mjs --test-reporter-destination=stderr"
    to_stdout, own = "--test-reporter-destination=stdout", "--test-reporter tap --test-reporter-destination a"
    assert ask("node", "--test") == (f"{ours} --test-reporter=spec {to_stdout} --test", {})
    assert ask("node", "--test-reporter=tap")[0] == f"{ours} {to_stdout} --test-reporter=tap"
    assert ask("node", own, direct=False) == (own, {"NODE_OPTIONS": '"{}" "{}"'.format(*ours.split())})


def test_the_runners_that_only_print_are_kept_from_being_quiet(ask):
    assert ask("go", GOFLAGS="-race")[1] == {"GOFLAGS": "-v -count=1 -race"}
    assert ask("cargo", "-q a") == ask("cargo", "a", direct=False) == ("a", {"CARGO_TERM_QUIET": "false"})
    assert ask("cargo", "-- a", thorough=True)[0] == "--no-fail-fast -- a"
    assert (ask("cargo", "-v a")[0], ask("cargo", "-v a", direct=False)[0]) == ("a", "-v a")
    assert ask("cargo", "--no-fail-fast", thorough=True)[0] == "--no-fail-fast"
    assert (ask("cargo", "-- --format terse")[0], ask("cargo", "-- --format=terse")[0]) == (
        "-- --format pretty",
        "--",
    )
    assert ask("cargo", "-- --format terse", direct=False) is ask("go", "-v=false", direct=False) is None
    assert ask("go", "-v=false ./a")[0] == "./a"
    assert ask("ctest", "-Q -V") == ask("ctest", "-V", direct=False) == ("-V", {})
    assert ask("ctest", "-Q", direct=False) is ask("cargo", "-q", direct=False) is None


def test_each_runner_knows_only_its_own_commands():
    def claims(command):
        program, *words = command.split()
        found = {name: runner.arguments_in(program, words) for name, runner in RUNNERS.items()}
        return {name: " ".join(own) for name, own in found.items() if own is not None}

    assert claims("cargo +nightly t a") == {"cargo": "a"}
    assert claims("go test a") == {"go": "a"}
    assert claims("vitest run a") == {"vitest": "run a"}
    for command in ("cargo", "cargo build", "go vet", "vitest list a", "node a.js", "deno test --test"):
        assert claims(command) == {}


# Each runner's options that narrow, that set up, and others. One that ends in `=` takes a value.
OPTIONS = {
    "pytest": (
        "-k= -m= --deselect= --ignore= --ignore-glob= --lf --last-failed --sw",
        "-c= -o= --rootdir=",
        "--junitxml= -W= -n= -r= --tb= --maxfail= --timeout=",
    ),
    "unittest": ("-k= -p=", "", "-s= --start-directory= -t= --top-level-directory= --durations="),
    "jest": ("-t= --changedSince= -o --onlyChanged", "-c= --env=", "-w= --maxWorkers= --testTimeout="),
    "vitest": (
        "-t= --shard= --changed",
        "-c= --environment= --globals",
        "--reporter= --pool= --testTimeout=",
    ),
    "node": (
        "--test-shard= --test-only",
        "--env-file= --experimental-strip-types",
        "--test-reporter= --test-reporter-destination= --test-concurrency= --test-timeout=",
    ),
    "go": ("-run= -skip= -short", "-tags= -mod=", "-count= -timeout= -p= -parallel= -coverprofile= -bench="),
    "cargo": (
        "--exclude= --lib",
        "--manifest-path= --all-features",
        "-j= --jobs= --test-threads= --target= --color=",
    ),
    "ctest": ("-R= --label-exclude=", "--test-dir=", "-j= --parallel= --timeout= --output-junit="),
}


def test_an_options_value_is_never_taken_for_a_target():
    for name, (narrowing, setup, others) in OPTIONS.items():
        runner = RUNNERS[name]
        for option in f"{narrowing} {setup} {others}".split():
            program, *words = f"{runner.name} {option.replace('=', ' value')} target".split()
            parsed = runner.parse(runner.arguments_in(program, words))
            assert parsed.targets == ["target"], option
            assert parsed.has(runner.narrowing) == (option in narrowing.split()), option
            assert parsed.has(runner.setup) == (option in setup.split()), option


def test_a_value_is_found_however_it_is_attached():
    assert RUNNERS["pytest"].parse(["-ka", "-k", "b", "--ignore=c=d", "-m", "e", "-k"]).values(
        "-k", "--ignore"
    ) == [
        "a",
        "b",
        "c=d",
        "",
    ]
    assert RUNNERS["pytest"].parse(["-cci.ini"]).options == [("-c", ["-c", "ci.ini"])]
    assert RUNNERS["go"].parse(["-parallel=2"]).options == [("-parallel", ["-parallel=2"])]


def test_what_each_runner_surely_covers():
    for name, arguments, covered, not_covered in [
        ("unittest", "", "a/test_a.py", "a.test.js"),
        ("unittest", "discover ./tests", "tests/test_a.py", "test_a.py"),
        ("unittest", "./test_a.py", "test_a.py", "test_b.py"),
        ("unittest", "discover tests *.py", "tests/test_a.py", "test_a.py"),
        ("vitest", "run", "a.test.ts", "a.py"),
        ("vitest", "run web", "web/a.test.ts", "run/a.test.ts"),
        ("vitest", "web", "web/a.test.ts", "a.test.ts"),
        ("go", "", "a_test.go", "cart/a_test.go"),
        ("go", "./cart", "cart/a_test.go", "cart/deep/a_test.go"),
        ("go", "./...", "cart/deep/a_test.go", "a.py"),
        ("cargo", "--lib", None, "src/lib.rs"),
    ]:
        assert covered is None or RUNNERS[name].covers(arguments.split(), covered), arguments
        assert not RUNNERS[name].covers(arguments.split(), not_covered), arguments
    assert is_within("a/b/c.js", "a/**/*.js")
    assert not is_within("a/b/c.js", "a/*.js")


def test_tests_are_named_in_each_runners_own_way(tree):
    tests = ["b/a_test.go", "a/b_test.go", "a/a_test.go", "d/a_test.go", "c/a_test.go"]
    assert RUNNERS["go"].targets_for(tests) == ["./a", "./b", "./c", "./d"]
    assert RUNNERS["unittest"].whole_suite(tree({"tests/__init__.py": ""})) == []
    assert RUNNERS["unittest"].whole_suite(tree({"test/test_a.py": ""})) == ["discover", "-s", "test"]


def test_a_jest_file_that_failed_with_no_failing_test_is_a_failure(read):
    def suite(file, status, *tests):
        results = [{"ancestorTitles": ["", "cart"], "title": each, "status": each} for each in tests]
        return {"name": f"/checkout/{file}", "status": status, "assertionResults": results}

    suites = [suite("a/a.js", "passed", "passed", "todo"), suite("b.js", "failed", "passed")]
    suites.append(suite("unknown/c.js", "failed", "passed", "failed"))
    suites[2]["assertionResults"][1]["failureMessages"] = ["Error: Expect test to fail"]
    assert read("jest", {"a/a.js": "", "a.js": "", "b.js": ""}, report_json={"testResults": suites}) == [
        Result("a/a.js", "cart > passed", "passed"),
        Result("a/a.js", "cart > todo", "skipped"),
        Result("b.js", "cart > passed", "passed"),
        Result("b.js", "", "failed"),
        Result("c.js", "cart > passed", "passed"),
        Result("c.js", "cart > failed", "failed", UNEXPECTED_PASS),
    ]


def test_node_may_pass_a_file_for_merely_exiting_only_if_it_is_a_plain_script(read):
    tests = "require('node:test'); test('a', f);"
    files = {"plain.js": "", "empty.js": "require('node:test')", "a.js": tests}
    rows = [["/x/plain.js", "", "passed"], ["/x/empty.js", "", "passed"], ["/x/empty.js", "", "failed"]]
    rows += [["/x/a.js", "", "passed"], ["/x/a.js", "a", "passed"]]
    assert [(each.id, each.status) for each in read("node", files, node_json=rows)] == [
        ("plain.js", "passed"),
        ("empty.js", "skipped"),
        ("empty.js", "failed"),
        ("a.js", "failed"),
        ("a.js::a", "passed"),
    ]
    with pytest.raises(UnreadableReportError, match="malformed"):
        read("node", {}, node_json=[["a.js", "a", "fine"]])


def test_unittest_names_a_module_that_did_not_load_by_its_file(read):
    rows = [[place, "", "failed"] for place in ("/x/src/a/b.py", "a.b", "a.gone")]
    results = read("unittest", {"src/a/b.py": ""}, unittest_json=rows)
    assert [each.file for each in results] == ["src/a/b.py", "src/a/b.py", "a.gone"]


def test_pytest_cases_are_traced_to_the_file_that_collected_them(read):
    report = r"""<testsuite>
        <testcase classname="a.test_a.A.B" name="own" file="a\test_a.py"><error/></testcase>
        <testcase classname="a.test_a" name="inherited" file="a/test.py"><failure message="no"/></testcase>
        <testcase classname="a.test_a" name="marked" file="a/test_a.py"><failure message="[XPASS]"/></testcase>
        <testcase classname="made" name="untracked" file="made.py"><skipped/></testcase>
        <testcase classname="docs.a" name="doctest" file="docs/a.rst"/>
        <testcase classname="" name="a.test_a"><error/></testcase>
    </testsuite>"""
    assert read("pytest", {"api/a/test_a.py": ""}, junit_xml=report) == [
        Result("api/a/test_a.py", "A::B::own", "failed"),
        Result("api/a/test_a.py", "inherited", "failed"),
        Result("api/a/test_a.py", "marked", "failed", UNEXPECTED_PASS),
        Result("made.py", "untracked", "skipped"),
        Result("docs/a.rst", "docs::a::doctest", "passed"),
        Result("api/a/test_a.py", "", "failed"),
    ]


def test_go_tests_are_traced_through_their_own_module(read):
    files = {
        "go.mod": "module shop\n",
        "api/go.mod": "module shopping\n",
        "bad/go.mod": "",
        "a.txt": "module x",
    }
    files |= {"api/a_test.go": "func TestA(", "a_test.go": "func TestA(", "a.go": "func TestB("}
    lines = ["--- FAIL: TestA (0s)", "FAIL\tshopping", '{"not json', "--- PASS: TestB (0s)", "PASS"]
    lines += ["=== RUN   TestA", "ok  \tshop", "--- PASS: TestA (0s)", "ok  \tshopping"]
    assert [(each.id, each.status) for each in read("go", files, output="\n".join(lines))] == [
        ("api/a_test.go::TestA", "failed"),
        ("shop::TestB", "passed"),
        ("a_test.go::TestA", "failed"),  # it never ended
        ("api/a_test.go::TestA", "passed"),
        ("api/a_test.go", "failed"),  # its binary never got to the end
    ]
    assert read("go", {}, output="FAIL\tshop/none [setup failed]") == [Result("shop/none", "", "failed")]
    assert read("go", {}, output="5\nPASS") is None


@pytest.mark.parametrize("seed", range(10))
def test_go_packages_may_tell_their_events_in_any_order(read, seed):
    def lines(package, word, end):
        return iter(["=== RUN   TestA", f"--- {word}: TestA (0.00s)", word, f"{end}\t{package}\t0.1s"])

    packages = {
        "a": lines("a", "PASS", "ok  "),
        "b": lines("b", "PASS", "ok  "),
        "c": lines("c", "FAIL", "FAIL"),
    }
    turns = random.Random(seed).sample("abc" * 4, 12)
    events = (json.dumps({"Package": name, "Output": f"{next(packages[name])}\n"}) for name in turns)
    assert sorted(read("go", {}, output="\n".join(events))) == [
        Result("a", "TestA", "passed"),
        Result("b", "TestA", "passed"),
        Result("c", "TestA", "failed"),
    ]


def test_cargo_names_doctests_without_their_line_and_refuses_what_was_cut(read):
    output = (
        "   Running src/lib.rs (a)\ntest a::b::t ... ok\n   Doc-tests shop\ntest lib.rs - f (line 3) ... ok\n"
    )
    files = dict.fromkeys(("shop/src/lib.rs", "shop/src/a.rs", "shop/src/a/b/mod.rs"), "")
    assert [each.id for each in read("cargo", files, output=output)] == [
        "shop/src/a/b/mod.rs::a::b::t",
        "lib.rs - f",
    ]
    assert read("cargo", {}, output="test a ... ok") is read("ctest", {}, output="Passed") is None
    with pytest.raises(UnreadableReportError, match="longer than"):
        read("cargo", {}, output=f"{output}[9 bytes of output left out]")


def test_node_is_given_an_accented_folder_as_it_is(tmp_path):
    (folder := tmp_path / "é").mkdir()
    assert (
        str(folder)
        in RUNNERS["jest"].ask(ReportRequest([], True, {}, folder, False)).variables["NODE_OPTIONS"]
    )


def test_a_missing_report_is_none_and_an_inherited_test_is_found_at_the_root(read):
    assert read("unittest", {}) is None
    report = '<testcase classname="test_a.A" name="a" file="base.py"/>'
    assert read("pytest", {"test_a.py": ""}, junit_xml=report) == [Result("test_a.py", "A::a", "passed")]


def test_ctest_tells_a_test_that_was_not_built_from_one_that_failed(read):
    output = "1/2 Test #1: a ....***Not Run   0.00 sec\n2/2 Test #2: b ....***Failed   0.00 sec"
    assert read("ctest", {}, output=output) == [
        Result("", "a", "failed", NOT_BUILT),
        Result("", "b", "failed"),
    ]


def test_go_may_print_coverage_after_its_summary_and_only_go_mod_names_a_module(read):
    files = {"a.txt": "module shop", "go/go.mod": "module shop", "go/a_test.go": "func TestA("}
    output = "--- PASS: TestA (0s)\nPASS\ncoverage: 9% of statements\nok  \tshop\t0s"
    assert read("go", files, output=output) == [Result("go/a_test.go", "TestA", "passed")]


def test_the_folders_that_a_runner_does_not_enter(tree):
    workspace = {"Cargo.toml": "[workspace]\n[package]", "cart/Cargo.toml": "", "src/lib.rs": ""}
    assert RUNNERS["cargo"].folders_passed_by([], tree(workspace)) == ["cart"]
    files = tree({"tests/unit/test_a.py": "", "tests/api/__init__.py": "", "docs/a.md": ""})
    passed_by = RUNNERS["unittest"].folders_passed_by(["discover", "tests", "test*.py"], files)
    assert {"tests/unit", "tests/api", "docs"} & set(passed_by) == {"tests/unit"}
