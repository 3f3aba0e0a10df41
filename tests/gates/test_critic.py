import json
import os
import shlex
from unittest import mock

import pytest

from keepcoding.domain.policy import Policy
from keepcoding.gates import critic
from keepcoding.gates.context import SKIPPED
from keepcoding.gates.critic import COMMAND_VARIABLE, MAX_FINDINGS
from tests import scripted_models
from tests.gate_contexts import BROKEN, MENDED, context_of
from tests.projects import GOOD_CART, checkpoint, gate, passes, phase, receipts, refusals, started, state
from tests.running import script, set_policy

TOKEN = "ghp_" + "k3Jd9sLq0PzX7vB2nM5cR8tY1wE4uI6oA0Gh"
APPROVAL = """echo '{"passed": true, "summary": "Looks right."}'"""
REMARK = {"severity": "Error", "rule": "bounds", "message": "count is not checked", "file": "shop/cart.py"}
OBJECTION = {"passed": False, "summary": "It is incomplete.", "findings": [REMARK], "model": "any"}


def answering(review):
    return f"echo {shlex.quote(json.dumps(review))}"


@pytest.fixture
def reviewed(shop, isolated_home):
    """A phase with work to show, and a critic in the operator's home that runs the given script."""

    def prepare(body, *, blocking=True, **policy):
        if body:
            set_policy(shop, criticCommand=str(script(isolated_home / "critic", body)), **policy)
        started(shop, critic={"blocking": blocking})
        shop.write({"shop/cart.py": GOOD_CART})
        return shop

    return prepare


def test_it_is_shown_the_whole_change_and_its_answer_is_evidence(reviewed, tmp_path, isolated_home):
    shop = reviewed(f"cat > {tmp_path}/seen; echo thinking >&2; {APPROVAL}")
    shop.write({"shop/new.py": "".join(f"line_{n} = {n}\n" for n in range(20_000)), "shop/__init__.py": None})
    assert gate(passes(shop), "critic")["outcome"] == "passed"
    seen = json.loads((tmp_path / "seen").read_text())
    assert seen["changedFiles"] == ["shop/__init__.py", "shop/cart.py", "shop/new.py"]
    assert (seen["phase"]["id"], seen["contract"]["doneWhen"]) == ("cart", ["count([1, 2]) returns 2"])
    assert all(line in seen["diff"] for line in ("+count = len", "+line_19999 = 19999", "deleted file"))
    assert receipts(shop)[0]["commands"][-1]["command"] == "~/critic"
    assert str(isolated_home) not in shop.git("show", "HEAD")
    assert shop.ok("verify", "--replay")["passed"]


def test_it_runs_only_where_the_plan_asks_and_the_other_gates_pass(shop, tmp_path):
    set_policy(shop, criticCommand=f"touch {tmp_path}/ran")
    started(shop, phase("cart"), phase("next", criticBlocking=True)).write({"shop/cart.py": GOOD_CART})
    assert gate(passes(shop), "critic")["outcome"] == "skipped"
    shop.ok("start")
    shop.write({"shop/cart.py": "broken("})
    assert gate(checkpoint(shop), "critic")["outcome"] == "skipped"
    assert not (tmp_path / "ran").exists()
    shop.write({"shop/cart.py": GOOD_CART + "\n"})
    assert refusals(checkpoint(shop), "critic") == [("critic-nonsense", None)]


def test_a_blocking_objection_refuses_and_costs_an_attempt(reviewed):
    shop = reviewed(answering(OBJECTION))
    assert refusals(checkpoint(shop), "critic") == [
        ("critic-refused", None),
        ("critic-remark", "shop/cart.py"),
    ]
    assert state(shop) == ("FAILED", 1)


def test_an_advisory_objection_is_recorded_masked_and_bounded(reviewed):
    remarks = [{"severity": "info", "message": "fine"}] * 60 + [{**REMARK, "message": f"remove {TOKEN}"}]
    shop = reviewed(answering({**OBJECTION, "findings": remarks}), blocking=False)
    findings = gate(passes(shop), "critic")["findings"]
    assert [each["severity"] for each in findings[:3]] == ["warning", "warning", "note"]
    assert len(findings) <= MAX_FINDINGS + 2
    committed = shop.git("show", "HEAD")
    assert "bounds: remove [masked]" in committed
    assert TOKEN not in committed
    assert "passed the critic gate" not in committed


def test_a_blocking_critic_that_is_broken_in_any_way_fails_the_gate(reviewed, isolated_home):
    shop = reviewed("", blocking=True)
    assert refusals(checkpoint(shop), "critic") == [("critic-missing", None)]
    for body, code in [
        (f"{APPROVAL}; exit 3", "critic-crashed"),
        ("yes", "critic-crashed"),
        (f"{APPROVAL}; sleep 600", "critic-timeout"),
        ("echo LGTM", "critic-nonsense"),
        ("echo true", "critic-nonsense"),
        (answering({"passed": "true"}), "critic-nonsense"),
        (answering({"summary": "fine"}), "critic-nonsense"),
        (f"{APPROVAL}; {APPROVAL}", "critic-nonsense"),
    ]:
        limits = {"criticTimeoutMs": 200 if "sleep" in body else 60_000, "maxOutputBytes": 10_000}
        set_policy(shop, criticCommand=str(script(isolated_home / "critic", body)), **limits)
        assert refusals(checkpoint(shop), "critic") == [(code, None)], body
    assert state(shop)[1] == 0


def test_a_broken_advisory_critic_is_skipped_and_never_called_passed(reviewed):
    result = gate(passes(reviewed("exit 1", blocking=False)), "critic")
    assert (result["outcome"], result["findings"][0]["severity"]) == ("skipped", "warning")


@pytest.mark.parametrize("policy", [{}, {"sandbox": "process", "projectWrites": "deny"}])
@pytest.mark.parametrize(
    ("write", "name", "path"),
    [
        ("echo x > stray.py", "scope", "stray.py"),
        (f"echo \"k = '{TOKEN}'\" > shop/k.py", "secrets", "shop/k.py"),
    ],
)
def test_scope_and_secrets_are_checked_again_after_it(reviewed, write, name, path, policy):
    result = checkpoint(reviewed(f"{write}; {APPROVAL}", blocking=False, **policy))
    assert [found for _, found in refusals(result, name)] == [path]


def test_only_the_critic_gets_its_credential(reviewed, monkeypatch):
    monkeypatch.setenv("REVIEW_KEY", "value")
    shop = reviewed(f'test "$REVIEW_KEY" = value && {APPROVAL}', criticEnvironment=["REVIEW_KEY"])
    shop.write({"shop/__init__.py": "import os\n\nassert 'REVIEW_KEY' not in os.environ\n"})
    passes(shop)


def test_a_critic_from_the_environment_needs_the_policys_leave(reviewed, tmp_path, monkeypatch):
    shop = reviewed("")
    monkeypatch.setenv(COMMAND_VARIABLE, str(script(tmp_path / "review", APPROVAL)))
    assert refusals(checkpoint(shop), "critic") == [("policy-denied", None)]
    set_policy(shop, extraExecutables=["review"], criticCommand=answering(OBJECTION))
    assert refusals(checkpoint(shop), "critic")[0] == ("critic-refused", None)
    set_policy(shop, extraExecutables=["review"])
    passes(shop)


class TestTheVerdict:
    def of(self, repo, command, wanted, history=None, **policy):
        set_policy(repo, criticCommand=command, **policy)
        self.context = context_of(repo, BROKEN, MENDED, contract={"critic": wanted}, history=history)
        return critic.check(self.context)

    @pytest.mark.parametrize("wanted", [None, {"enabled": False, "blocking": True}])
    def test_it_is_not_asked_where_it_is_off(self, repo, wanted):
        assert self.of(repo, APPROVAL, wanted) == SKIPPED

    @pytest.mark.parametrize(
        ("blocking", "passed", "outcome", "severities"),
        [
            (True, False, "failed", ["error", "error", "warning", "note"]),
            (False, False, "passed", ["warning", "warning", "warning", "note"]),
            (True, True, "passed", ["note", "warning", "warning", "note"]),
        ],
    )
    def test_passed_alone_decides_and_only_a_pass_is_evidence(
        self, repo, blocking, passed, outcome, severities
    ):
        remarks = [{"severity": "info", "message": "a"}, {"severity": "warning", "message": "b"}, REMARK]
        verdict = self.of(repo, answering({"passed": passed, "findings": remarks}), {"blocking": blocking})
        assert (verdict.outcome, [each.severity for each in verdict.findings]) == (outcome, severities)
        assert [(each.message, each.path) for each in verdict.findings] == [
            (f"The critic {'passed' if passed else 'did not pass'} the change.", None),
            ("bounds: count is not checked", "shop/cart.py"),
            ("b", None),
            ("a", None),
        ]
        assert len(self.context.runs) == passed

    def test_what_is_cut_is_counted(self, repo):
        review = {"passed": True, "summary": "Fine.", "findings": [REMARK] * (MAX_FINDINGS + 2)}
        first, *remarks, last = self.of(repo, answering(review), {}).findings
        assert (first.message, len(remarks)) == ("The critic passed the change. Fine.", MAX_FINDINGS)
        assert last.message == "The critic made 2 more remarks."

    @pytest.mark.parametrize(
        ("command", "blocking", "words", "output"),
        [
            (None, True, "none is set", None),
            ("./absent", False, "does not exist", None),
            ("sh -c 'echo oops; exit 3'", True, "exited 3", "oops"),
            ("sh -c 'yes | head -n 600'", True, "more than the output limit", "y"),
            ("test -d .", False, "not one JSON object", None),
            ("echo {}", True, "passed: This key is required", "{}"),
        ],
    )
    def test_a_broken_critic_is_explained_and_costs_nothing(self, repo, command, blocking, words, output):
        verdict = self.of(repo, command, {"blocking": blocking}, maxOutputBytes=1000)
        (found,) = verdict.findings
        assert (verdict.outcome, found.severity) == (
            ("failed", "error") if blocking else ("skipped", "warning")
        )
        first_line = found.excerpt and found.excerpt.splitlines()[0]
        assert (words in found.message, first_line, verdict.costs_attempt) == (True, output, False)

    def test_one_phase_may_ask_for_a_blocking_critic(self, repo):
        assert critic.check(context_of(repo, BROKEN, MENDED, criticBlocking=True)).outcome == "failed"

    def test_one_that_takes_too_long_is_stopped(self, repo):
        assert [each.code for each in self.of(repo, "sleep 20", {}, criticTimeoutMs=50).findings] == [
            "critic-timeout"
        ]

    def test_the_variable_names_a_critic_unless_it_is_blank(self, monkeypatch):
        monkeypatch.setenv(COMMAND_VARIABLE, "review")
        assert critic.configured_command(Policy()) == "review"
        monkeypatch.setenv(COMMAND_VARIABLE, " ")
        assert critic.configured_command(Policy()) is None


class Reviewer(scripted_models.ScriptedModel):
    """Always gives one review. A script is played only to requests that offer tools, and these must not."""

    def __init__(self, review):
        super().__init__("claude", [scripted_models.Say(f"```json\n{json.dumps(review)}\n```")] * 10)
        self.offered = []

    def answer(self, request):
        self.offered += request.get("tools", [])
        return super().answer({**request, "tools": [{"name": "none"}]})


@pytest.mark.slow
def test_the_built_in_reviewer_asks_a_real_claude_code(reviewed, isolated_home):
    claude = scripted_models.pinned("claude")
    shop = reviewed("")
    shop.ok("policy", "critic", "Claude", "--yes")

    def reviewed_as(review):
        with Reviewer(review) as model:
            _, variables = scripted_models.headless("claude", model.url, isolated_home, shop.root)
            variables["PATH"] = f"{claude.rpartition('/')[0]}:{variables['PATH']}"
            with mock.patch.dict(os.environ, variables, clear=True):
                result = checkpoint(shop)
        assert "+count = len" in json.dumps(model.requests)
        assert not model.offered
        return result

    assert ("critic-remark", "shop/cart.py") in refusals(reviewed_as(OBJECTION), "critic")
    assert reviewed_as({"passed": True}).json["passed"]
