"""What a user has to read."""

from keepcoding.cli import app
from tests.projects import BROKEN_CART, GOOD_CART, started


def test_help_leads_with_a_few_commands_and_names_all_the_others(repo):
    shown = repo.cli("--help").out
    first, _, rest = shown.partition("Start here\n")[2].partition("\n\n")
    leading = [line.split()[0] for line in first.splitlines()]
    assert leading[0] == "check" and "init" in leading and len(leading) <= 7
    named = {*leading, *rest.replace(",", " ").split()}
    assert {name for names in app.MODULES.values() for name in names} <= named
    assert len(shown.splitlines()) <= 40


def test_a_checkpoint_prints_only_the_gates_that_have_something_to_say(shop):
    started(shop).write({"shop/cart.py": BROKEN_CART})
    marked = [line for line in shop.cli("checkpoint", "-m", "Count").out.splitlines() if line[2] in "✓✗"]
    assert marked[0].split() == ["✗", "acceptance", "failed"]
    assert marked[-1] == "  ✓ scope, secrets"  # Only the first half of test-integrity has run.

    shop.write({"shop/cart.py": GOOD_CART})
    *gates, commit, next_step = shop.cli("checkpoint", "-m", "Count").out.splitlines()
    # The shop's check gives no report and has no test files, which the first two say.
    assert [line.split()[1] for line in gates[::2]] == ["test-integrity", "impacted-tests", "proof"]
    assert shop.git("rev-parse", "--short=7", "HEAD") in commit and next_step.startswith("Next: ")
