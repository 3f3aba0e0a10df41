import pytest

from tests.projects import checkpoint, gate, passes, phase, receipts, refusals, started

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
