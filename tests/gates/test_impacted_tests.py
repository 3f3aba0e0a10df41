import pytest

from keepcoding.domain.errors import RefusedError
from keepcoding.gates import impacted_tests
from tests import gate_contexts
from tests.gate_contexts import BROKEN, MENDED, UNITTEST, context_of
from tests.projects import checkpoint, gate, passes, phase, receipts, refusals, started
from tests.running import put_on_path, script, set_policy

CART = "def total(prices):\n    return sum(prices)\n"
TIDIED = CART.replace("(prices)\n", "(prices, 0)\n")
SPOILT = CART.replace("sum(prices)", "sum(set(prices))")
UNRELATED = "grep -q total shop/cart.py"


def unittest_of(*checks):
    methods = "".join(f"    def test_{name}(self):\n        assert {check}\n" for name, check in checks)
    return f"import unittest\nfrom shop.cart import total\nclass Sums(unittest.TestCase):\n{methods}"


@pytest.fixture
def shop(repo):
    repo.commit(
        {
            "shop/__init__.py": "",
            "shop/cart.py": CART,
            "tests/__init__.py": "",
            "tests/test_sums.py": unittest_of(("pair", "total([5, 5]) == 10"), ("red", "total([]) is None")),
            "tests/test_one.py": unittest_of(("one", "total([1]) == 1")),
        }
    )
    return repo


def findings(reply):
    return {each["code"]: each for each in gate(reply, "impacted-tests")["findings"]}


def test_an_old_failure_is_reported_and_only_a_new_one_blocks(shop):
    started(shop, phase(acceptanceCommands=[UNRELATED]))
    shop.write({"shop/cart.py": SPOILT})
    result = checkpoint(shop)
    assert refusals(result, "impacted-tests") == [("tests-broken", "tests/test_sums.py")]
    assert "test_pair" in findings(result)["tests-broken"]["message"]
    assert "test_red" not in findings(result)["tests-broken"]["message"]
    assert gate(result, "acceptance")["outcome"] == "skipped"

    shop.write({"shop/cart.py": TIDIED})
    assert "test_red" in findings(passes(shop))["already-failing"]["message"]
    assert [each["exitCode"] for each in receipts(shop)[0]["commands"]] == [0]


def test_a_full_suite_run_teaches_the_next_selection(repo):
    tests = {
        f"tests/test_{name}.py": f"import shop\ndef test_it():\n    assert shop.{name}()\n" for name in "ab"
    }
    code = "def a():\n    return 1\n\n\ndef b():\n    return 1\n"
    repo.commit({"shop.py": code, **tests})
    first = phase("first", allowedScope=["*"], acceptanceCommands=["python -m pytest -q"])
    started(repo, first, phase("second", allowedScope=["*"], acceptanceCommands=["grep -q 3 shop.py"]))
    repo.write({"shop.py": code.replace("1", "2")})
    assert "impact-static" in findings(passes(repo))

    repo.ok("start", "second")
    repo.write({"shop.py": code.replace("1", "2", 1).replace("1", "3")})
    assert "reaches 1 test file." in findings(passes(repo))["impact-learned"]["message"]
    assert receipts(repo)[1]["commands"][0]["command"] == "python -m pytest -q tests/test_b.py"


@pytest.mark.parametrize(
    "files",
    [{}, {"package.json": '{"devDependencies": {"jest": "29"}}', "shop/cart.test.js": "require('./cart')"}],
    ids=["no tests", "runner not installed"],
)
def test_what_cannot_be_run_does_not_hold_up_another_command(repo, files, monkeypatch):
    monkeypatch.setenv("PATH", "/usr/bin:/bin")
    repo.commit({"shop/cart.js": "exports.a = 1;\n", **files})
    started(repo, phase(acceptanceCommands=["grep -q 2 shop/cart.js"]))
    repo.write({"shop/cart.js": "exports.a = 2;\n"})
    reply = passes(repo)
    assert gate(reply, "impacted-tests")["outcome"] == "skipped"
    assert "tests-not-run" in findings(reply)


def test_a_command_that_the_plan_names_must_be_there(shop):
    started(shop, phase(acceptanceCommands=[UNRELATED]), selectiveTests={"commandTemplate": "./gone {tests}"})
    shop.write({"shop/cart.py": TIDIED})
    assert gate(checkpoint(shop), "impacted-tests")["outcome"] == "error"


@pytest.mark.parametrize(("check", "code"), [("== 10", "command-failed"), ("== 11", "already-failing")])
def test_an_unknown_runner_is_compared_by_its_exit_code(shop, check, code):
    shop.commit({"run.py": f"from shop.cart import total\nassert total([5, 5]) {check}\n"})
    started(
        shop, phase(acceptanceCommands=[UNRELATED]), selectiveTests={"fullSuiteCommands": ["python run.py"]}
    )
    shop.write({"shop/cart.py": SPOILT, "shop/rates.json": "{}"})
    assert findings(checkpoint(shop)).keys() == {"impact-unknown", code}


@pytest.mark.parametrize(("cart", "code"), [(TIDIED, "already-failing"), (SPOILT, "command-failed")])
def test_an_unknown_runner_that_was_red_is_compared_by_the_failures_that_it_prints(shop, cart, code):
    script = (
        "import os\nfrom shop.cart import total\nprint('FAIL rounding', os.getcwd(), os.getpid())\n"
        "print('ok' if total([5, 5]) == 10 else 'FAIL', 'total')\nraise SystemExit(1)\n"
    )
    shop.commit({"run.py": script})
    started(
        shop, phase(acceptanceCommands=[UNRELATED]), selectiveTests={"fullSuiteCommands": ["python run.py"]}
    )
    shop.write({"shop/cart.py": cart, "shop/rates.json": "{}"})
    found = findings(checkpoint(shop))
    assert found.keys() == {"impact-unknown", code}
    assert found[code].get("excerpt") == ("FAIL total" if cart == SPOILT else None)


def test_a_test_that_hangs_is_a_failure(shop):
    started(shop, phase(acceptanceCommands=[UNRELATED], timeoutMs=500))
    shop.write({"shop/cart.py": "import time\ntime.sleep(600)\n" + CART})
    assert refusals(checkpoint(shop), "impacted-tests") == [("command-timeout", None)]


class TestCompletion:
    @pytest.fixture
    def finished(self, shop):
        suite = {"fullSuiteCommands": ["python -m unittest discover -s tests"]}
        started(
            shop, phase(acceptanceCommands=["python -m unittest tests/test_one.py"]), selectiveTests=suite
        )
        shop.write({"shop/cart.py": TIDIED})
        passes(shop)
        return shop

    def test_a_failure_from_before_the_project_does_not_block(self, finished):
        reply = finished.ok("complete")
        assert [each["code"] for each in gate(reply, "acceptance")["findings"]] == ["already-failing"]
        assert [each["command"] for each in receipts(finished)[-1]["commands"]] == [
            "python -m unittest tests/test_one.py"
        ]

    def test_a_new_one_does(self, finished):
        finished.commit({"shop/cart.py": SPOILT})
        assert refusals(finished.cli("complete", "--json"), "acceptance") == [("command-failed", None)]


class TestTheVerdict:
    """`test_cart.py` is reached by the change, and the phase's own command does not run it."""

    def of(
        self,
        repo,
        after=MENDED,
        before=gate_contexts.CART,
        commands=("test -d .",),
        history=None,
        **selective,
    ):
        contract = {"selectiveTests": selective or None}
        self.context = context_of(repo, before, after, commands, contract=contract, history=history)
        verdict = impacted_tests.check(self.context)
        self.told = " ".join(each.message for each in verdict.findings)
        return verdict.outcome, *(each.code for each in verdict.findings)

    @pytest.fixture
    def with_pytest(self, repo, tmp_path, monkeypatch):
        """The `pytest` that the phase's command names, and that we then use by ourselves, is a script."""

        def check(body):
            put_on_path(monkeypatch, tmp_path / "tools", "pytest", body)
            return self.of(repo, MENDED, {**gate_contexts.CART, "test_own.py": ""}, ["pytest test_own.py"])

        return check

    def test_prose_needs_no_run(self, repo):
        assert self.of(repo, {"README.md": ""}) == ("skipped",)

    def test_a_command_of_the_plans_with_no_report_passes_by_its_exit_code(self, repo):
        assert self.of(repo, commandTemplate="ls {tests}") == ("passed", "impact-static")

    def test_a_pass_is_evidence(self, repo):
        assert self.of(repo, {**MENDED, "README.md": ""}) == ("passed", "impact-static")
        assert (len(self.context.runs), "nothing more" in self.told) == (1, False)

    @pytest.mark.parametrize(
        ("after", "code", "is_said"),
        [
            (MENDED, "impact-static", True),
            ({"a.cfg": ""}, "impact-unknown", True),
            ({"b.py": ""}, "impact-static", False),
        ],
    )
    def test_what_the_phases_commands_run_is_not_run_twice(self, repo, after, code, is_said):
        assert self.of(repo, after, commands=[UNITTEST]) == ("skipped", code)
        assert (self.context.runs, "nothing more to run" in self.told) == ([], is_said)

    def test_with_no_runner_it_is_skipped_and_not_passed(self, repo):
        assert self.of(repo, before=BROKEN) == ("skipped", "tests-not-run")

    def test_a_test_file_with_no_command_is_named(self, repo):
        tests = {**gate_contexts.CART, "a.js": "", "a.test.js": "require('./a')"}
        assert self.of(repo, {"a.js": "1"}, tests) == ("skipped", "impact-static", "tests-not-run")
        assert ("a.test.js" in self.told, "nothing more" in self.told) == (True, False)

    def test_where_the_reach_is_unknown_the_full_suite_runs(self, repo):
        after = {**MENDED, "a.cfg": ""}
        self.of(repo, after, commandTemplate="ls {tests}", fullSuiteCommands=["test -f a.cfg"])
        assert [each.command for each in self.context.runs] == ["test -f a.cfg"]

    def test_where_that_runs_anyway_the_tests_known_to_be_reached_still_do(self, repo):
        plain = {**BROKEN, "test_cart.py": "import cart\n"}
        self.of(
            repo,
            {**MENDED, "a.cfg": ""},
            plain,
            commandTemplate="ls {tests}",
            fullSuiteCommands=["test -d ."],
        )
        assert [each.command for each in self.context.runs] == ["ls test_cart.py"]

    def test_a_command_of_our_making_that_is_not_allowed_holds_nothing_up(self, repo):
        set_policy(repo, allowedCommands=[])
        assert self.of(repo) == ("skipped", "impact-static", "tests-not-run")
        with pytest.raises(RefusedError):
            self.of(repo, commandTemplate="ls {tests}")

    def test_but_one_that_breaks_the_write_rules_does(self, repo, with_pytest):
        set_policy(repo, sandbox="process", projectWrites="deny")
        with pytest.raises(RefusedError, match="against the write rules"):
            with_pytest("touch stray")

    @pytest.mark.parametrize(
        ("body", "outcome", "code"),
        [
            ("exit 0", "skipped", "tests-not-run"),
            ("echo No module named pytest; exit 1", "skipped", "tests-not-run"),
            ("exit 1", "passed", "already-failing"),
            ("! grep -q 10 cart.py", "failed", "command-failed"),
        ],
    )
    def test_a_runner_that_leaves_no_report(self, with_pytest, body, outcome, code):
        assert with_pytest(body) == (outcome, "impact-static", code)
        assert bool(self.context.evidence) is (body == "exit 0")

    @pytest.mark.parametrize(("before", "code"), [("1", "already-failing"), ("0", "command-failed")])
    def test_a_missing_runner_is_no_excuse_for_a_command_of_the_plans(self, repo, before, code):
        failing = "echo No module named pytest; exit "
        after = {**MENDED, "run.sh": failing + "2"}
        found = self.of(
            repo, after, {**gate_contexts.CART, "run.sh": failing + before}, fullSuiteCommands=["sh run.sh"]
        )
        assert found[-1] == code

    @pytest.mark.parametrize(
        ("cases", "codes"),
        [("", ["tests-not-run"]), ('<testcase classname="test_cart" name="test_it"/>', [])],
    )
    def test_a_failure_of_no_test_blocks_only_a_command_of_the_plans(self, repo, with_pytest, cases, codes):
        report = f"echo '<testsuite>{cases}</testsuite>' > \"${{word#*=}}\""
        body = f"for word; do case $word in --junit*=*) {report};; esac; done; ! grep -q 10 cart.py"
        assert with_pytest(body)[:2] == ("passed", "impact-static")
        found = self.of(repo, before=gate_contexts.CART, commandTemplate="pytest {tests}")
        assert list(found[2:]) == (codes or ["command-failed"])

    def test_a_floor_on_coverage_that_was_missed_at_the_start_too_is_a_warning(
        self, repo, tmp_path, monkeypatch
    ):
        report = """echo '<testsuite><testcase classname="test_cart" name="test_it"/></testsuite>'"""
        body = f'for word; do case $word in --junit*=*) {report} > "${{word#*=}}";; esac; done; exit 1'
        put_on_path(monkeypatch, tmp_path / "tools", "pytest", body)
        assert self.of(repo, commandTemplate="pytest {tests}") == (
            "passed",
            "impact-static",
            "already-failing",
        )

    def test_a_command_that_hung_at_the_start_too_is_still_a_failure(self, repo):
        set_policy(repo, maxTimeoutMs=50)
        assert self.of(repo, commandTemplate="sh -c 'sleep 20' {tests}")[-1] == "command-timeout"

    @pytest.mark.parametrize("is_test_new", [False, True])
    def test_a_crash_is_not_excused_by_an_old_failure_or_by_a_new_test(self, repo, is_test_new):
        before = {**BROKEN, "test_own.py": ""} | ({} if is_test_new else gate_contexts.CART)
        after = {**gate_contexts.CART, "cart.py": "import os\nos._exit(1)\n"}
        assert self.of(repo, after, before, ["python -m unittest test_own"])[-1] == "command-failed"

    def test_an_old_failure_hides_no_new_one_where_the_command_would_stop_at_the_first(self, repo):
        tests = gate_contexts.unittests(a="assert discount(1) == 0", b=gate_contexts.NEEDS_THE_FIX)
        before = {**MENDED, "test_cart.py": tests, "test_own.py": ""}
        found = self.of(repo, BROKEN, before, commandTemplate="python -m unittest -f {tests}")
        assert (found[0], "tests-broken" in found) == ("failed", True)

    def test_a_failure_that_is_new_outweighs_a_file_that_was_not_run(self, repo):
        before = {**gate_contexts.CART, **MENDED, "a.js": "", "a.test.js": "require('./a')"}
        assert self.of(repo, {**BROKEN, "a.js": "1"}, before)[0] == "failed"

    def test_a_failed_build_is_left_to_the_acceptance_gate(self, repo):
        script(repo.root / "make", "exit 2")
        commands = ["./make build", "python -m unittest test_own"]
        assert self.of(repo, before={**gate_contexts.CART, "test_own.py": ""}, commands=commands) == (
            "skipped",
        )
