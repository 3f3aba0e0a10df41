"""A phase passes only if something goes from red to green, and the tests notice its code."""

import json
import shutil

import pytest

from tests.gate_contexts import unittests
from tests.projects import amend, checkpoint, gate, passes, phase, refusals, started, state

UNITTEST = "python -m unittest"
TOTAL = "def total(prices):\n    return sum(prices)\n"
DISCOUNT = "\n\ndef discount(total, percent):\n    return total * (100 - percent) // 100\n"


def suite(**bodies):
    return unittests(**bodies).replace("from cart import discount", "import cart")


def begin(repo, kind="code", files=None, command=UNITTEST, **fields):
    repo.commit(
        {"cart.py": TOTAL, "test_cart.py": suite(total="assert cart.total([1, 2]) == 3"), **(files or {})}
    )
    return started(
        repo, phase(allowedScope=["**"], acceptanceCommands=[command], verificationKind=kind, **fields)
    )


def proof_of(reply):
    return gate(reply, "proof")["proof"]


def messages(result):
    return " ".join(each["message"] for each in gate(result, "proof")["findings"])


def test_honest_work_is_proved(repo):
    begin(repo).write(
        {"cart.py": TOTAL + DISCOUNT, "test_new.py": suite(off="assert cart.discount(100, 10) == 90")}
    )
    proof = proof_of(passes(repo))
    assert (proof["outcome"], proof["noticed"]) == ("proved", ["cart.py::discount"])
    assert proof["redToGreen"] == ["test_new.py::Cart::test_off"]
    assert repo.ok("status")["requirements"][0]["state"] == "proved"
    (replayed,) = repo.ok("verify", "--replay")["checkpoints"]
    assert "fails on the code from before the phase" in replayed["findings"][0]["message"]


def test_an_old_test_is_no_proof_because_its_file_now_imports_the_new_code(repo):
    tests = suite(total="assert cart.total([1, 2]) == 3", off="assert discount(100, 10) == 90")
    begin(repo).write({"cart.py": TOTAL + DISCOUNT, "test_cart.py": f"from cart import discount\n{tests}"})
    assert proof_of(passes(repo))["redToGreen"] == ["test_cart.py::Cart::test_off"]


@pytest.mark.parametrize("command", [UNITTEST, "python -m pytest -q"])
class TestASlowSuite:
    """Its old test notes each run. Only the acceptance gate needs that test, unless the new one notices nothing."""

    @pytest.fixture
    def old_test(self, repo, tmp_path, monkeypatch):
        monkeypatch.setattr("keepcoding.gates.proof.gate._SLOW_SUITE_MS", 0)
        return f"open({str(tmp_path / 'runs')!r}, 'a').write('x'); assert cart.total([1, 2]) == 3"

    def test_only_the_changed_tests_run_again(self, repo, tmp_path, old_test, command):
        begin(repo, files={"test_cart.py": suite(total=old_test)}, command=command)
        tests = suite(total=old_test, off="assert cart.discount(100, 10) == 90")
        repo.write(
            {"cart.py": TOTAL.replace("(prices)\n", "(prices, 0)\n") + DISCOUNT, "test_cart.py": tests}
        )
        proof = proof_of(passes(repo))
        assert (proof["noticed"], proof["notTried"]) == (["cart.py::discount"], ["cart.py::total"])
        assert (tmp_path / "runs").read_text() == "x"
        assert repo.ok("verify", "--replay")["passed"]

    def test_no_knockout_runs_the_same_command_twice(self, repo, tmp_path, old_test, command):
        log, words = tmp_path / "knockouts", "[each for each in sys.argv if '/' not in each]"
        is_knocked_out = "cart.discount(100, 10) is None"
        note = f"import sys; {is_knocked_out} and print({words}, file=open({str(log)!r}, 'a'), flush=True)"
        begin(repo, files={"test_cart.py": suite(total=old_test)}, command=command)
        repo.write({"cart.py": TOTAL + DISCOUNT, "test_new.py": suite(off=note)})
        assert ("untested-code", "cart.py") in refusals(checkpoint(repo), "proof")
        commands = log.read_text().splitlines()
        assert len(commands) == len(set(commands)) > 1

    def test_a_new_function_that_only_an_old_test_notices_passes(self, repo, old_test, command):
        begin(repo, files={"test_cart.py": suite(total=old_test)}, command=command)
        code = "def total(prices):\n    return add(prices)\n\n\ndef add(prices):\n    return sum(prices)\n"
        tests = suite(total=old_test, off="assert cart.discount(100, 10) == 90")
        repo.write(
            {"cart.py": f"{code.replace('sum(prices)', 'sum(prices, 0)')}{DISCOUNT}", "test_cart.py": tests}
        )
        assert sorted(proof_of(passes(repo))["noticed"]) == ["cart.py::add", "cart.py::discount"]


@pytest.mark.parametrize("slow_ms", [0, 10_000])
@pytest.mark.parametrize("kind", ["code", "tests"])
def test_a_phase_may_repair_a_test_file_that_does_not_parse(repo, monkeypatch, kind, slow_ms):
    monkeypatch.setattr("keepcoding.gates.proof.gate._SLOW_SUITE_MS", slow_ms)
    tests = suite(off="assert cart.discount(100, 10) == 90")
    files = {
        "test_new.py": tests.replace("(self):", "(self)"),
        "cart.py": TOTAL + DISCOUNT * (kind == "tests"),
    }
    begin(repo, kind, files, rewritesTests=["test_new.py"])
    repo.write({"cart.py": TOTAL + DISCOUNT, "test_new.py": tests})
    assert proof_of(passes(repo))["noticed"] == ["cart.py::discount"]


def test_a_rebuilt_bundle_needs_no_tests_of_its_own(repo):
    begin(repo, "maintenance", {"dist/cart.py": TOTAL}).write({"dist/cart.py": TOTAL + DISCOUNT})
    assert proof_of(passes(repo))["unnoticed"] == ["dist/cart.py::discount"]


def test_a_replay_repeats_red_to_green_for_every_phase_of_a_squashed_job(repo):
    repo.commit({"cart.py": TOTAL, "test_cart.py": suite(total="assert cart.total([1, 2]) == 3")})
    start, fields = repo.git("rev-parse", "HEAD"), {"allowedScope": ["**"], "acceptanceCommands": [UNITTEST]}
    started(repo, *(phase(name, verificationKind="code", **fields) for name in ("aa", "bb", "cc")))
    for name, module, source in (
        ("aa", "tax", "aa = 1"),
        ("bb", "fee", "bb = 1"),
        ("cc", "fee", "bb = cc = 1"),
    ):
        if name != "aa":
            repo.ok("start")
        repo.write({f"{module}.py": source, f"test_{name}.py": suite(it=f"import {module}; {module}.{name}")})
        passes(repo)
    repo.git("reset", "--soft", start)
    repo.git("commit", "-qm", "Squashed")

    said = [each["findings"][0]["message"] for each in repo.ok("verify", "--replay")["checkpoints"]]
    assert ["before the phase, as the receipt says" in each for each in said] == [True, True, False]
    assert said[2].startswith("This clone lacks the code from before the phase.")
    assert said[2].endswith("fails on the code from before checkpoint 2.")


def test_a_replay_refuses_a_proof_that_does_not_repeat(repo, monkeypatch):
    check = suite(new="import os; assert hasattr(cart, 'LIMIT') or 'LENIENT' in os.environ")
    begin(repo).write({"cart.py": TOTAL + "LIMIT = 10\n", "test_new.py": check})
    passes(repo)
    monkeypatch.setenv("LENIENT", "1")
    (replayed,) = repo.cli("verify", "--replay", "--json").json["checkpoints"]
    assert (replayed["passed"], replayed["findings"][0]["code"]) == (False, "nothing-proved")


@pytest.mark.parametrize(
    "work",
    [
        {"cart.py": TOTAL + "LIMIT = 10\n"},
        {"cart.py": TOTAL + "LIMIT = 10\n", "test_new.py": suite(again="assert cart.total([]) == 0")},
        {"cart.py": TOTAL + "# discounts are to come\n"},
        {"test_new.py": suite(again="assert cart.total([]) == 0")},
        {"cart.py": TOTAL.replace("sum(prices)", "sum(list(prices))")},
    ],
    ids=["constant", "vacuous-test", "comment", "only-tests", "refactoring"],
)
def test_a_code_phase_that_shows_nothing_is_refused(repo, work):
    begin(repo).write(work)
    assert refusals(checkpoint(repo), "proof") == [("nothing-proved", None)]
    assert state(repo) == ("FAILED", 1)


@pytest.mark.parametrize(
    ("code", "check", "why"),
    [
        (DISCOUNT, "assert cart.discount", "returns nothing"),
        (DISCOUNT, "assert cart.discount(100, 10) is not None", "returns a wrong value"),
        (DISCOUNT, "assert 'percent) // 100' in open('cart.py').read()", "returns nothing"),
        (
            "def discount(total, percent):\n    return 90\n",
            "assert cart.discount(100, 10) == 90",
            "fixed value",
        ),
        (
            "def discount(t):\n    raise NotImplementedError\n",
            "self.assertRaises(Exception, cart.discount, 1)",
            "stub",
        ),
    ],
)
def test_a_new_function_that_no_test_notices_is_refused_at_no_cost(repo, code, check, why):
    begin(repo).write({"cart.py": TOTAL + code, "test_new.py": suite(off=check)})
    result = checkpoint(repo)
    assert ("untested-code", "cart.py") in refusals(result, "proof")
    assert "`discount`" in messages(result) and why in messages(result)
    assert state(repo) == ("IN_PROGRESS", 0)
    assert repo.ok("status")["waiting"] == []


def test_an_untested_function_can_be_declared_but_not_all_of_them(repo):
    helper = "\n\ndef show(total):\n    print(total)\n"
    begin(repo).write(
        {"cart.py": TOTAL + DISCOUNT + helper, "test_new.py": suite(off="assert cart.discount")}
    )
    assert refusals(checkpoint(repo, "--untested", "*.py=It is hard"), "proof") == [("nothing-proved", None)]
    repo.write({"test_new.py": suite(off="assert cart.discount(100, 10) == 90")})
    assert refusals(checkpoint(repo), "proof") == [("untested-code", "cart.py")]
    assert checkpoint(repo, "--untested", "cart.py::show").json["error"]["code"] == "invalid-input"
    reply = passes(repo, "--untested", "cart.py::show=It only prints")
    assert proof_of(reply)["untested"] == {"cart.py::show": "It only prints"}
    assert "It only prints" in repo.cli("pr-description").out


def test_moved_abstract_and_trivial_special_functions_need_no_test(repo):
    shapes = """
        import abc
        class Shape(abc.ABC):
            @abc.abstractmethod
            def area(self):
                return 0
            def on_change(self):
                raise NotImplementedError
            def __repr__(self):
                return f"Shape({id(self)})"
        def renamed(x):
            return x + 1
        """
    begin(repo, "maintenance", {"old.py": "def old(x):\n    return x + 1\n"}).write(
        {"old.py": None, "new.py": shapes}
    )
    reply = passes(repo)
    assert (proof_of(reply), messages(reply)) == (
        {"outcome": "unbroken"},
        "Nothing broke; the goal is not proved.",
    )


def test_a_knockout_that_hangs_is_noticed(repo, monkeypatch):
    monkeypatch.setattr("keepcoding.gates.proof.knockouts._MIN_HANG_MS", 300)
    code = "\n\ndef drain(items):\n    items.pop()\n"
    loops = "items = [1, 2]\n        while items:\n            cart.drain(items)"
    begin(repo).write({"cart.py": TOTAL + code, "test_new.py": suite(drain=loops)})
    assert proof_of(passes(repo))["noticed"] == ["cart.py::drain"]


@pytest.mark.parametrize("fails_when", ["count % 2 == 1", "count == 1"])
def test_a_flaky_test_is_no_proof(repo, tmp_path, fails_when):
    counter = f"log = open({str(tmp_path / 'runs')!r}, 'a'); count = log.tell(); log.write('x'); log.close()"
    begin(repo).write(
        {"cart.py": TOTAL + "LIMIT = 10\n", "test_new.py": suite(luck=f"{counter}; assert not {fails_when}")}
    )
    result = checkpoint(repo)
    assert refusals(result, "proof") == [("nothing-proved", None)]


def test_a_new_functions_own_doctest_is_proof(repo):
    documented = DISCOUNT.replace(":\n", ':\n    """\n    >>> discount(100, 10)\n    90\n    """\n', 1)
    begin(repo, command="python -m pytest -q --doctest-modules").write({"cart.py": TOTAL + documented})
    assert proof_of(passes(repo))["redToGreen"] == ["cart.py::cart.discount"]


def test_any_command_can_go_from_red_to_green(repo):
    begin(
        repo, files={"tool.sh": "echo 1\n", "check.sh": 'test "$(sh tool.sh)" = 2\n'}, command="sh check.sh"
    )
    repo.write({"tool.sh": "echo 2\n"})
    proof = proof_of(passes(repo))
    assert (proof["command"], proof["notTried"]) == ("sh check.sh", ["tool.sh"])


def test_the_operators_approval_stands_in_for_proof(repo):
    begin(repo, requiresApproval=True).write({"cart.py": TOTAL + DISCOUNT})
    result = checkpoint(repo)
    assert (result.json["status"], proof_of(result)["outcome"]) == ("AWAITING_APPROVAL", "approved")


class TestKinds:
    def test_new_tests_must_notice_the_product(self, repo):
        begin(repo, "tests").write({"test_new.py": suite(empty="cart.total([])")})
        assert refusals(checkpoint(repo), "proof") == [("nothing-proved", None)]
        repo.write({"test_new.py": suite(empty="assert cart.total([]) == 0")})
        assert proof_of(passes(repo)) == {"outcome": "tested", "noticed": ["cart.py::total"]}

    def test_new_tests_may_fail_until_the_code_is_written(self, repo):
        begin(repo, "tests", command="python -m unittest test_cart")
        repo.write({"test_new.py": suite(off="assert cart.discount(100, 10) == 90")})
        assert proof_of(passes(repo)) == {"outcome": "tested"}

    @pytest.mark.parametrize("kind", ["tests", "non-code"])
    def test_these_may_not_change_the_code(self, repo, kind):
        begin(repo, kind).write({"cart.py": TOTAL + "LIMIT = 10\n"})
        assert refusals(checkpoint(repo), "proof") == [("wrong-kind", "cart.py")]

    def test_a_docstring_is_not_code(self, repo):
        begin(repo, "non-code").write(
            {"cart.py": '"""The cart."""\n' + TOTAL.replace(":\n", ':\n    """Add up."""\n')}
        )
        passes(repo)

    def test_a_weaker_kind_waits_for_the_operator(self, repo):
        assert amend(begin(repo), phasePatches={"cart": {"verificationKind": "maintenance"}}).code == 1


class TestRequirements:
    ITEMS = ["A tenth off 100 is 90", "Nothing off 100 is 100", "The old tests pass", "It feels quick"]

    @pytest.fixture
    def done(self, repo):
        repo.commit({"cart.py": TOTAL, "test_cart.py": suite(total="assert cart.total([1, 2]) == 3")})
        spec = phase(allowedScope=["**"], acceptanceCommands=[UNITTEST], verificationKind="code")
        started(repo, spec, doneWhen=self.ITEMS)
        checks = {
            "tenth": "assert cart.discount(100, 10) == 90",
            "none": "assert cart.discount(100, 0) == 100",
        }
        repo.write({"cart.py": TOTAL + DISCOUNT, "test_new.py": suite(**checks)})
        passes(repo, "--prove", "1=test_new.py::Cart::test_tenth")
        return repo

    def test_each_needs_its_own_test_or_the_operators_word(self, done):
        def error(*arguments):
            return done.cli(*arguments, "--json").json["error"]["code"]

        assert error("complete") == "requirements-open"
        assert "(2, open) Nothing off" in done.ok("context")["context"]
        assert error("prove", 2, "--test", "test_new.Cart.test_tenth") == "test-already-used"
        assert error("prove", 2, "--test", "test_new.py::test_absent") == "unknown-test"
        assert error("prove", 2, "--command", "true") == "invalid-command"
        assert error("prove", 5, "--test", "test_none") == "unknown-requirement"
        assert error("confirm", 4, "--note", "I tried it") == "confirmation-needed"
        done.ok("prove", 2, "--test", "test_none")
        done.ok("prove", 3, "--command", UNITTEST)
        done.ok("confirm", 4, "--note", "I tried it", "--yes")
        done.ok("complete")
        states = [each["state"] for each in done.ok("status")["requirements"]]
        assert states == ["proved", "proved", "holds", "confirmed"]

    def test_a_replay_runs_a_linked_command_and_adopt_lists_it(self, done, monkeypatch):
        command = 'python -c \'import os, cart; assert cart.total([]) == len(os.getenv("BREAK", ""))\''
        done.ok("prove", 2, "--test", "test_none")
        done.ok("prove", 3, "--command", command)
        done.ok("confirm", 4, "--note", "I tried it", "--yes")
        done.ok("complete")
        assert done.ok("verify", "--replay")["passed"]
        assert command in done.ok("adopt", "--yes")["commands"]
        monkeypatch.setenv("BREAK", "1")
        assert done.cli("verify", "--replay").code == 1

    def test_a_replay_judges_a_linked_test_and_not_the_old_failure_beside_it(self, repo, monkeypatch):
        tests = suite(
            old="assert cart.absent", limit="import os; assert cart.LIMIT and 'BREAK' not in os.environ"
        )
        repo.commit({"cart.py": TOTAL, "test_off.py": tests, "test_cart.py": suite(total="pass")})
        spec = phase(allowedScope=["**"], acceptanceCommands=["python -m unittest test_cart"])
        started(repo, spec, doneWhen=["There is a limit"]).write({"cart.py": TOTAL + "LIMIT = 1\n"})
        passes(repo, "--prove", "1=test_off.py::Cart::test_limit")
        repo.ok("complete")
        assert repo.ok("verify", "--replay")["passed"]
        monkeypatch.setenv("BREAK", "1")
        assert repo.cli("verify", "--replay").code == 1

    def test_a_checkpoint_says_that_its_link_failed(self, repo):
        begin(repo).write({"cart.py": TOTAL + DISCOUNT, "test_new.py": suite(off="assert not cart.discount")})
        shown = repo.cli("checkpoint", "--dry-run", "-m", "Add it", "--prove", "1=test_off").text
        assert "Requirement 1. open" in shown and "Its test fails" in shown

    def test_the_command_that_names_the_test_is_tried_first(self, repo, tmp_path):
        noisy = suite(other=f"open({str(tmp_path / 'ran')!r}, 'w').close()")
        repo.commit({"cart.py": TOTAL, "test_other.py": noisy})
        commands = [f"{UNITTEST} test_other", f"{UNITTEST} test_new"]
        started(repo, phase(allowedScope=["**"], acceptanceCommands=commands))
        repo.write({"cart.py": TOTAL + DISCOUNT, "test_new.py": suite(off="assert cart.discount(1, 0)")})
        assert repo.ok("prove", 1, "--test", "test_new.Cart.test_off")["state"] == "proved"
        assert not (tmp_path / "ran").exists()

    def test_an_amendment_names_what_it_strands(self, done):
        assert amend(done, addPhases=[phase("later", allowedScope=["cart.py"])]).code == 0
        held = amend(done, supersedePhaseIds=["later"])
        assert held.code == 1 and "It feels quick" in held.text and "A tenth" not in held.text

    def test_one_whose_test_was_red_all_along_holds_up_completion(self, repo):
        repo.commit(
            {
                "cart.py": TOTAL,
                "test_off.py": suite(off="assert cart.discount"),
                "test_cart.py": suite(total="pass"),
            }
        )
        spec = phase(allowedScope=["**"], acceptanceCommands=["python -m unittest test_cart"])
        started(repo, spec, doneWhen=["test_off.py passes."]).write({"cart.py": TOTAL + "LIMIT = 1\n"})
        passes(repo)
        assert refusals(repo.cli("complete", "--json"), "proof") == [("requirement-open", None)]


LANGUAGES = {
    "node": (
        "node --test",
        {"package.json": "{}"},
        {"cart.js": "exports.off = (total) => total - 10;\nexports.idle = function (x) { return x + 1; };\n"},
        {
            "cart.test.js": 'const { off } = require("./cart");\n'
            'require("node:test")("off", () => require("assert").equal(off(100), 90));'
        },
    ),
    "vitest": (
        "vitest run --globals",
        {"package.json": "{}", ".gitignore": "node_modules/\n"},
        {
            "cart.ts": "export const off = <T extends number>(total: T): number => total - 10;\n"
            "export async function idle(x: number): Promise<number> { return x + 1; }\n"
        },
        {"cart.test.ts": 'import { off } from "./cart";\ntest("off", () => expect(off(100)).toBe(90));\n'},
    ),
    "c++": (
        "sh test.sh",
        {".gitignore": "a.out\n", "test.sh": "c++ -Wall -Werror tests/cart.cpp && ./a.out\n"},
        {
            "cart.hpp": "template <class T> T off(const T& t) { return t - 10; }\n"
            "inline int idle(int x) noexcept { return x + 1; }\n"
        },
        {"tests/cart.cpp": '#include "../cart.hpp"\nint main() { return off(100) != 90; }\n'},
    ),
    "go": (
        "go test ./...",
        {"go.mod": "module cart\n\ngo 1.20\n", "base.go": "package cart\n"},
        {
            "cart.go": "package cart\n\nfunc Off(t int) (int, error) { return t - 10, nil }\n"
            "func idle(x int) int { return x + 1 }\n"
        },
        {
            "cart_test.go": 'package cart\nimport "testing"\n'
            "func TestOff(t *testing.T) { if n, _ := Off(100); n != 90 { t.Fail() } }\n"
        },
    ),
    "cargo": (
        "cargo test --offline",
        {
            ".gitignore": "Cargo.lock\n",
            "Cargo.toml": '[package]\nname = "cart"\nversion = "0.1.0"\n[lib]\ndoctest = false\n',
            "src/lib.rs": "pub struct Sum(pub u32);\n",
        },
        {
            "src/lib.rs": "pub struct Sum(pub u32);\npub fn off(t: u32) -> Sum { Sum(t - 10) }\n"
            "pub fn idle(x: u32) -> Sum { Sum(x) }\n"
            "#[test]\nfn takes_off() { assert_eq!(off(100).0, 90); }\n"
        },
        {},
    ),
    "cc": (
        "sh test.sh",
        {
            ".gitignore": "a.out\n",
            "test.sh": "cc -std=c89 -pedantic -Werror tests/cart.c cart.c && ./a.out\n",
        },
        {"cart.c": "int off(int t) { int less = 10; return t - less; }\nint idle(int x) { return x + 1; }\n"},
        {"tests/cart.c": "int off(int);\nint main(void) { return off(100) != 90; }\n"},
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("program", LANGUAGES)
def test_knockouts_tell_a_tested_function_from_an_idle_one(repo, program):
    if not shutil.which(program):
        pytest.skip(f"needs {program}")
    command, before, code, tests = LANGUAGES[program]
    repo.commit(before)
    started(repo, phase(allowedScope=["**"], acceptanceCommands=[command], verificationKind="code"))
    repo.write({**code, **tests})
    result = checkpoint(repo)
    (path,) = code
    assert refusals(result, "proof") == [("untested-code", path)], json.dumps(result.json)
    assert "`idle`" in messages(result)
    assert [name.lower() for name in proof_of(result)["noticed"]] == [f"{path}::off"]
