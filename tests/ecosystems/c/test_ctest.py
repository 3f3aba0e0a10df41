from keepcoding.ecosystems.reports import (
    NOT_BUILT,
    Result,
)
from keepcoding.gates.suites.running import finding_against_pass
from tests.ecosystems.runs import printing, statuses


def test_ctest_tells_a_test_that_was_not_built_from_one_that_failed(read):
    output = "1/2 Test #1: a ....***Not Run   0.00 sec\n2/2 Test #2: b ....***Failed   0.00 sec"
    assert read("ctest", {}, output=output) == [
        Result("", "a", "failed", NOT_BUILT),
        Result("", "b", "failed"),
    ]


def test_ctest_must_account_for_every_test(tree):
    lines = [
        "1/3 Test #1: cart .........   Passed    0.00 sec",
        "2/3 Test #2: two words ....***Not Run (Disabled)   0.00 sec",
        "3/3 Test #3: sums .........Subprocess aborted***Exception:   0.01 sec",
    ]
    files = tree({})
    assert statuses(printing("ctest", "\n".join(lines), files)) == {
        "cart": "passed",
        "two words": "skipped",
        "sums": "failed",
    }
    assert "cut short" in finding_against_pass(printing("ctest", lines[0], files)).message
    assert finding_against_pass(printing("ctest", "No tests were found!!!", files)).code == "no-tests-ran"
