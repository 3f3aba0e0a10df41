"""What holds for every runner."""

from keepcoding.ecosystems.commands import Launch, recognise
from keepcoding.ecosystems.runner import Arguments, is_within
from tests.ecosystems.runs import RUNNERS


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


def test_each_runner_knows_only_its_own_commands(tree):
    files = tree({})
    for command, name, arguments in [
        ("cargo +nightly t a", "cargo test", ["a"]),
        ("go test a", "go test", ["a"]),
        ("vitest run a", "vitest", ["run", "a"]),
    ]:
        launch = recognise(command, files).launch
        assert (launch.runner.name, launch.arguments) == (name, arguments)
    for command in ("cargo", "cargo build", "go vet", "vitest list a", "node a.js", "deno test --test"):
        assert recognise(command, files).launch is None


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
            _, *words = f"{runner.name} {option.replace('=', ' value')} target".split()
            parsed = runner.parse(runner.arguments_in(words))
            assert parsed.targets == ["target"], option
            assert parsed.has(runner.filter_options) == (option in narrowing.split()), option
            assert parsed.has(runner.setup_options) == (option in setup.split()), option


def test_a_value_is_found_however_it_is_attached():
    assert RUNNERS["pytest"].parse(["-ka", "-k", "b", "--ignore=c=d", "-m", "e", "-k"]).values(
        "-k --ignore"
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
        assert covered is None or Launch(RUNNERS[name], {}, [], arguments.split()).covers(covered), arguments
        assert not Launch(RUNNERS[name], {}, [], arguments.split()).covers(not_covered), arguments
    assert is_within("a/b/c.js", "a/**/*.js")
    assert not is_within("a/b/c.js", "a/*.js")


def test_tests_are_named_in_each_runners_own_way(tree):
    tests = ["b/a_test.go", "a/b_test.go", "a/a_test.go", "d/a_test.go", "c/a_test.go"]
    assert RUNNERS["go"].targets_for(tests) == ["./a", "./b", "./c", "./d"]
    assert RUNNERS["unittest"].whole_suite(tree({"tests/__init__.py": ""})) == []
    assert RUNNERS["unittest"].whole_suite(tree({"test/test_a.py": ""})) == ["discover", "-s", "test"]


def test_the_folders_that_a_runner_does_not_enter(tree):
    workspace = {"Cargo.toml": "[workspace]\n[package]", "cart/Cargo.toml": "", "src/lib.rs": ""}
    assert RUNNERS["cargo"].skipped_folders(Arguments([], []), tree(workspace)) == ["cart"]
    files = tree({"tests/unit/test_a.py": "", "tests/api/__init__.py": "", "docs/a.md": ""})
    passed_by = RUNNERS["unittest"].skipped_folders(Arguments([], ["discover", "tests", "test*.py"]), files)
    assert {"tests/unit", "tests/api", "docs"} & set(passed_by) == {"tests/unit"}
