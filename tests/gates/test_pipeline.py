import hashlib

import pytest

from keepcoding.domain.errors import OperationalError, PrerequisiteError
from keepcoding.domain.spending import Meter
from keepcoding.domain.verdicts import Finding, Outcome
from keepcoding.execution.executor import CommandExecutor
from keepcoding.gates.context import PhaseHistory, Verdict, fingerprint, judge
from keepcoding.gates.pipeline import GateResults, run_gates, with_waivers
from tests.domain.overviews import question
from tests.gate_contexts import context_of


def finding(code="odd", **fields):
    return Finding(code=code, message="", **fields)


def context(repo, command="test -f a.txt", **history):
    return context_of(repo, {"b.txt": ""}, {"a.txt": "a"}, [command], history=PhaseHistory(**history))


def outcomes(judgement):
    return {each.name: each.outcome for each in judgement.gates if each.outcome != "skipped"}


class TestAddingUp:
    def test_a_failure_costs_an_attempt_unless_its_gate_says_otherwise(self):
        assert Verdict(Outcome.FAILED).costs_attempt

    def test_a_gate_that_speaks_twice_keeps_its_gravest_outcome_and_all_else(self):
        judgement = GateResults()
        judgement.add("scope", judge([finding("first")]), 2)
        judgement.add("scope", judge([finding("second", severity="note")]), 3)
        judgement.add("scope", judge([]))
        result = judgement.results["scope"]
        assert (result.outcome, result.duration_ms, len(result.findings)) == ("failed", 5, 2)
        assert (judgement.passed, judgement.costs_attempt) == (False, True)
        assert [judgement.found(code) for code in ("first", "second", "third")] == [True, False, False]

    @pytest.mark.parametrize("verdict", [Verdict(Outcome.WAITING), judge([finding()], costs_attempt=False)])
    def test_a_refusal_that_is_not_the_agents_doing_costs_no_attempt(self, verdict):
        judgement = GateResults()
        judgement.add("scope", verdict)
        assert (judgement.passed, judgement.costs_attempt) == (False, False)

    def test_an_error_never_passes_and_the_first_is_the_one_reported(self):
        judgement = GateResults()
        for code in ("first", "second"):
            judgement.add_error("scope", OperationalError(code, "", ""))
        assert (judgement.error.code, judgement.passed, judgement.found("second")) == ("first", False, True)

    @pytest.mark.parametrize(("notes", "closing"), [(49, []), (51, ["And 2 more."])])
    def test_a_flood_loses_neither_an_error_nor_what_may_be_waived(self, notes, closing):
        flood = [*[finding(fingerprint="f")] * 60, *[finding(severity="note")] * notes, finding("grave")]
        judgement = GateResults()
        judgement.add("scope", judge(flood))
        kept = judgement.results["scope"].findings
        assert (sum(bool(each.fingerprint) for each in kept), judgement.found("grave")) == (60, True)
        assert [each.message for each in kept] == [""] * 110 + closing


def test_a_waiver_lifts_a_refusal_only_where_nothing_else_stands(repo):
    waiving = context(repo, waived=frozenset({"mine"}))
    waived, other = finding(fingerprint="mine"), finding(fingerprint="other")

    def after(outcome, *findings):
        verdict = with_waivers(Verdict(outcome, findings), waiving)
        return verdict.outcome, *(each.severity for each in verdict.findings)

    assert after(Outcome.FAILED, waived, finding(severity="warning")) == ("passed", "waived", "warning")
    assert after(Outcome.WAITING, waived) == ("passed", "waived")
    assert after(Outcome.FAILED, waived, other) == ("failed", "waived", "error")
    assert after(Outcome.ERROR, waived) == ("error", "waived")
    assert after(Outcome.FAILED) == ("failed",)


def test_a_fingerprint_keeps_its_value_since_waivers_are_stored():
    assert fingerprint("link", 1) == hashlib.sha256(b"link\x001").hexdigest()[:16]


class TestRunning:
    def test_a_stage_runs_whole_and_its_refusal_ends_the_later_ones(self, repo):
        refused = context(repo, meters=[Meter("phase", "tokens", 2, 1), Meter("project", "tokens", 1, 1)])
        refused.phase.allowed_scope = ["b.txt"]
        judgement = run_gates(refused)
        assert outcomes(judgement) == {
            **dict.fromkeys(["scope", "budget"], "failed"),
            "secrets": "passed",  # test-integrity ran only its first half, and correction had nothing to check
        }
        assert [each.message for each in judgement.results["budget"].findings] == [
            "Over budget on phase tokens: 2 of 1."
        ]
        assert (judgement.costs_attempt, refused.executor.commands) == (False, [])

    def test_while_a_request_is_pending_a_refusal_costs_no_attempt(self, repo):
        asking = context(repo, approvals=[question("cart")])
        asking.phase.allowed_scope = ["b.txt"]
        assert not run_gates(asking).costs_attempt

    @pytest.mark.parametrize(("completing", "passed"), [(False, False), (True, True)])
    def test_no_budget_holds_up_completion(self, repo, completing, passed):
        judgement = run_gates(context(repo, completing=completing, meters=[Meter("project", "tokens", 2, 1)]))
        assert (judgement.passed, judgement.costs_attempt) == (passed, False)

    def test_a_gate_is_timed_in_milliseconds(self, repo):
        assert (
            50
            <= run_gates(context(repo, "sh -c 'sleep 0.05; test -f a.txt'")).results["acceptance"].duration_ms
            < 600_000
        )

    def test_a_gate_that_cannot_check_ends_in_an_error(self, repo):
        judgement = run_gates(context(repo, "./absent"))
        assert (outcomes(judgement)["acceptance"], type(judgement.error)) == ("error", PrerequisiteError)

    def test_what_a_command_wrote_is_laid_at_the_gate_whose_rule_it_broke(self, repo):
        results = run_gates(context(repo, "sh -c 'ln -s /etc/hostname link'"))
        assert (outcomes(results)["scope"], outcomes(results)["acceptance"]) == ("failed", "passed")
        assert results.found("link-leaves-repository")

    def test_cancelling_is_no_verdict(self, repo):
        def cancel(message):
            raise OperationalError("cancelled", "", "")

        cancelled = context(repo)
        cancelled.executor = CommandExecutor(cancelled.repo, report=cancel)
        with pytest.raises(OperationalError):
            run_gates(cancelled)
