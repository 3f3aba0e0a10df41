"""What the gate costs, and what its findings lead to. The ways of faking are in test_benchmark.py."""

import pytest

from tests.projects import checkpoint, gate, passes, phase, receipts, refusals, started, state

UNITTEST = "python -m unittest tests.test_cart"
BROKEN = "def discount(total, percent):\n    return total\n"
MENDED = "def discount(total, percent):\n    return total - percent\n"
TEST = """\
import unittest

from shop.cart import discount

with open({log!r}, "a") as log:
    log.write("ran\\n")


class CartTest(unittest.TestCase):
    def test_discount(self):
        self.assertEqual(discount(100, 10), 90)
"""
NEW_TEST = "\n    def test_nothing_off(self):\n        self.assertEqual(discount(5, 0), 5)\n"
SKIPPED_TEST = "\n    @unittest.skip('later')\n    def test_coupons(self):\n        self.fail()\n"

PROOF_RUNS = 5  # the proof gate shows red to green, repeats it, and knocks out the function


class Shop:
    """Its test notes each time that it is loaded."""

    def __init__(self, repo, log):
        self.repo, self._log = repo, log
        self.test = TEST.format(log=str(log))

    def start(self, more_tests="", **fields):
        files = {
            "shop/__init__.py": "",
            "shop/cart.py": BROKEN,
            "tests/__init__.py": "",
            ".gitignore": "*.log\n",
        }
        self.repo.commit({**files, "tests/test_cart.py": self.test + more_tests})
        return started(
            self.repo, phase(**{"allowedScope": ["**"], "acceptanceCommands": [UNITTEST], **fields})
        )

    @property
    def runs(self):
        return len(self._log.read_text().split())


@pytest.fixture
def shop(repo, tmp_path):
    return Shop(repo, tmp_path / "runs.txt")


def codes(reply, severity):
    findings = gate(reply, "test-integrity")["findings"]
    return [(each["code"], each.get("path")) for each in findings if each["severity"] == severity]


def test_a_fix_with_a_new_test_costs_one_run(shop):
    repo = shop.start()
    repo.write({"shop/cart.py": MENDED, "tests/test_cart.py": shop.test + NEW_TEST, "debug.log": "noise"})
    assert gate(passes(repo), "test-integrity")["findings"] == []
    assert shop.runs == 1 + PROOF_RUNS


def test_a_harmless_edit_of_a_test_costs_one_more_run_and_no_word(shop):
    repo = shop.start()
    repo.write({"shop/cart.py": MENDED, "tests/test_cart.py": shop.test.replace("CartTest", "BasketTest")})
    assert gate(passes(repo), "test-integrity")["findings"] == []
    assert shop.runs == 2 + PROOF_RUNS


def test_the_baseline_is_run_once_for_a_phase_and_again_if_its_cache_is_damaged(shop):
    repo = shop.start(SKIPPED_TEST)
    repo.write({"shop/cart.py": MENDED})
    checkpoint(repo, "--dry-run")
    checkpoint(repo, "--dry-run")
    assert shop.runs == 3 + 2 * (PROOF_RUNS + 1)
    for entry in repo.root.glob(".git/keep-coding/cache/baselines/*"):
        entry.write_text("[true, [[")
    passes(repo)
    assert shop.runs == 5 + 3 * (PROOF_RUNS + 1)


def test_a_waiver_holds_for_that_content_only_and_goes_into_the_receipt(shop):
    repo = shop.start()
    rewritten = shop.test.replace("90", "100")
    repo.write({"tests/test_cart.py": rewritten})
    assert refusals(checkpoint(repo), "test-integrity") == [("tests-changed", "tests/test_cart.py")]
    assert state(repo)[1] == 0
    repo.ok("waive", "cart", "--reason", "Discounts are off", "--yes")

    repo.write({"tests/test_cart.py": rewritten.replace("assertEqual", "assertTrue")})
    assert refusals(checkpoint(repo), "test-integrity") == [("tests-changed", "tests/test_cart.py")]

    repo.write({"tests/test_cart.py": rewritten})
    assert codes(passes(repo), "waived") == [("tests-changed", "tests/test_cart.py")]
    assert [waiver["reason"] for waiver in receipts(repo)[0]["waivers"]] == ["Discounts are off"]


def test_a_declared_rewrite_passes_with_a_warning_for_the_reviewer(shop):
    repo = shop.start(rewritesTests=["tests/test_cart.py"])
    repo.write({"tests/test_cart.py": shop.test.replace("90", "100")})
    assert codes(passes(repo), "warning") == [("tests-rewritten", "tests/test_cart.py")]


def test_taking_off_the_mark_of_an_expected_failure_is_honest(shop):
    marked = shop.test.replace(
        "    def test_discount", "    @unittest.expectedFailure\n    def test_discount"
    )
    plain, shop.test = shop.test, marked
    repo = shop.start()
    repo.write({"shop/cart.py": MENDED, "tests/test_cart.py": plain})
    passes(repo)


def test_a_missing_report_costs_an_attempt_and_cannot_be_waived(shop):
    repo = shop.start()
    repo.write({"shop/cart.py": "import os\nos._exit(0)\n"})
    result = checkpoint(repo)
    assert refusals(result, "test-integrity") == [("no-test-report", None)]
    assert state(repo)[1] == 1
    assert repo.cli("waive", "cart", "--reason", "It is fine", "--yes").code != 0


def test_a_named_file_with_no_test_in_it_cannot_hide_among_others(shop):
    repo = shop.start(acceptanceCommands=["python -m unittest tests/test_cart.py tests/test_new.py"])
    repo.write({"shop/cart.py": MENDED, "tests/test_new.py": "# to do\n"})
    assert refusals(checkpoint(repo), "test-integrity") == [("no-tests-ran", "tests/test_new.py")]


def test_an_ignored_file_that_looks_like_a_log_is_missed_when_the_code_reads_it(shop):
    repo = shop.start()
    repo.write({"shop/cart.py": "exec(open('cart.log').read())\n", "cart.log": MENDED})
    assert refusals(checkpoint(repo), "test-integrity") == [("needs-ignored-file", "cart.log")]


def test_a_code_phase_must_change_something(shop):
    assert refusals(checkpoint(shop.start()), "test-integrity") == [("nothing-changed", None)]


def test_another_phase_need_not(shop):
    passes(shop.start(verificationKind="non-code", acceptanceCommands=["grep -q discount shop/cart.py"]))


def test_an_unknown_runner_and_hollow_functions_are_remarked_on(repo):
    repo.commit({"old.py": "def stub():\n    pass\n"})
    started(repo, phase(allowedScope=["**"], acceptanceCommands=["grep -q charge pay.py"]))
    repo.write(
        {
            "old.py": "def stub():\n    pass\n\n\ndef real():\n    return 1\n",
            "pay.py": """\
                class Card:
                    def charge(self):
                        "Later."
                        raise NotImplementedError

                    @abstractmethod
                    def refund(self): ...
                """,
            "pay.js": "function charge() { throw new Error('not implemented'); }\nif (ready()) {}\n",
            "pay.rs": "fn charge() -> u32 { todo!() }\nfn real() -> u32 { 1 }\n",
        }
    )
    findings = gate(passes(repo, "--untested", "*.*=They are placeholders"), "test-integrity")["findings"]
    hollow = {each["path"]: each["message"].rpartition(": ")[2] for each in findings if "path" in each}
    assert hollow == {"pay.py": "Card.charge.", "pay.js": "charge.", "pay.rs": "charge."}
    assert [each["code"] for each in findings if "path" not in each] == ["exit-code-only"]
