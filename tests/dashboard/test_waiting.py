"""What waits for the operator reads the same in `status`, the brief, the dashboard and the PR description."""

import shlex

from tests.dashboard.reading import audited, client_of, twin
from tests.dashboard.two_jobs import TEST_TOTAL, UNITTEST, WITH_TESTS
from tests.gates.test_secrets import TOKEN
from tests.projects import BROKEN_CART, GOOD_CART, amend, checkpoint, passes, phase, started


def waiting(repo):
    items = twin(client_of(repo), "/")["waiting"]
    assert [each["commands"] for each in items] == [each["commands"] for each in repo.ok("status")["waiting"]]
    return items


def run(repo, command, words):
    """Run a command from a page, with the reader's words in place of its placeholder."""
    arguments = [words if each in ("WHY", "ANSWER", "HOW") else each for each in shlex.split(command)[1:]]
    return repo.ok(*arguments, "--yes")


def test_a_changed_expectation_waits_for_a_waiver_with_a_real_reason(repo):
    repo.commit(WITH_TESTS)
    started(repo, phase(allowedScope=["**"], acceptanceCommands=[UNITTEST]))
    repo.write(
        {
            "shop/cart.py": "def total(prices):\n    return sum(prices) + 1\n",
            "tests/test_cart.py": TEST_TOTAL.replace("3)", "4)"),
        }
    )
    checkpoint(repo)
    (item,) = waiting(repo)
    assert item["kind"] == "waiver" and "test_total" in item["findings"][0]
    assert "keep-coding block" not in item["findings"][0]
    for command in ("status", "context", "pr-description"):
        assert item["title"] in repo.cli(command).out
    as_printed = repo.cli(*shlex.split(item["commands"][0])[1:], "--yes")
    assert as_printed.code and "only a placeholder" in as_printed.text
    run(repo, item["commands"][0], "Totals include the fee")
    assert waiting(repo) == []
    passes(repo)
    client = client_of(repo)
    (waiver,) = [each["message"] for each in audited(client)["concerns"] if each["kind"] == "waiver"]
    assert "Totals include the fee" in waiver
    assert "keep-coding block" not in waiver + client.get("/phases/cart").text


def test_a_secret_waits_for_a_waiver_and_the_card_changes_after_it(shop):
    started(shop, phase(maxAttempts=1)).write({"shop/keys.py": f'TOKEN = "{TOKEN}"\n'})
    checkpoint(shop)
    (item,) = waiting(shop)
    assert TOKEN not in str(item) and "adds a secret" in item["findings"][0]
    run(shop, item["commands"][0], "It is revoked")
    (item,) = waiting(shop)
    assert (item["commands"], item["findings"]) == (["keep-coding unblock cart"], [])
    run(shop, item["commands"][0], "")
    passes(shop)
    assert "| passed after 1 refusal |" in shop.cli("pr-description").out


def test_a_refused_completion_waits(shop):
    started(shop, doneWhen=["count([1, 2]) returns 2", "It reads well"]).write({"shop/cart.py": GOOD_CART})
    passes(shop)
    for item in waiting(shop):
        run(shop, item["commands"][0], "I tried it")
    shop.commit({"shop/cart.py": BROKEN_CART})
    assert shop.cli("complete").code == 1
    (item,) = waiting(shop)
    assert (item["kind"], item["findings"]) == ("completion", ["`python -S check.py` exited 1."])
    shop.commit({"shop/cart.py": GOOD_CART})
    run(shop, item["commands"][0], "")
    assert waiting(shop) == []
    assert shop.cli("pr-description").out.count("| Confirmed by the operator | I tried it |") == 2


def test_the_diff_beside_an_approval_is_the_one_that_it_commits(shop):
    started(shop, phase(requiresApproval=True)).write({"shop/version.py": "NAME = 'A'\n"})
    checkpoint(shop)
    shop.write({"shop/version.py": "NAME = 'B'\n"})
    checkpoint(shop, "--dry-run")
    shop.write({"shop/version.py": "NAME = 'A'\n"})
    client = client_of(shop)
    page = twin(client, "/phases/cart")
    assert page["latest"]["diff"]["files"][0]["lines"][-1]["text"] == "NAME = 'A'"
    assert [each["outcome"] for each in page["history"]] == ["unasked", "waiting"]
    assert twin(client, f"/attempts/{page['history'][0]['id']}")["waiting"] == []
    shop.ok("approve", "--note", "It reads well", "--yes")
    page = twin(client, "/phases/cart")
    assert [each["outcome"] for each in page["history"]] == ["passed", "unasked", "approved"]
    assert page["refusals"] == 0 and "Your note: It reads well" in client.get("/phases/cart").text
    assert "It reads well" in audited(client)["approved"][0]["message"]


def test_the_command_for_a_question_sends_the_answer(shop):
    started(shop).ok("request", "--question", "Round down?", "--reason", "Unclear")
    shop.write({"shop/cart.py": GOOD_CART})
    checkpoint(shop)
    shop.ok("pause", "--yes")
    for item in waiting(shop):
        run(shop, item["commands"][0], "To the even cent")
    assert waiting(shop) == [] and "To the even cent" in shop.ok("status")["nextStep"]
    assert twin(client_of(shop), "/phases/cart")["history"][0]["outcome"] == "answered"


def test_a_held_amendment_can_be_read_before_it_is_approved(shop):
    amend(started(shop), phasePatches={"cart": {"maxAttempts": 5}})
    (item,) = waiting(shop)
    assert item["changes"] == ["~ cart.maxAttempts: 3 -> 5"]
    page = twin(client_of(shop), "/plan", version=item["planVersion"])
    assert (page["phases"][0]["maxAttempts"], page["waiting"]) == (5, [item])


def test_a_corrected_phase_keeps_its_main_commit(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    main = passes(shop)["commit"]
    shop.ok("start", "cart", "--reopen")
    shop.write({"shop/extra.py": "EXTRA = 1\n"})
    fix = passes(shop)["commit"]
    assert [each["commit"] for each in twin(client_of(shop), "/phases/cart")["commits"]] == [main, fix]
    assert f"| {main[:12]}, {fix[:12]} |" in shop.cli("pr-description").out
    shop.ok("start", "cart", "--reopen")
    passes(shop)  # with no change, this only verifies it again
    page = twin(client_of(shop), "/phases/cart")
    assert (page["commit"], page["latest"]["changedFiles"]) == (fix, ["shop/extra.py"])
