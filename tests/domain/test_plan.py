import pytest
from pydantic import TypeAdapter, ValidationError

from keepcoding.domain.plan import MAX_PHASES, Amendment, Budget, Contract, Count, Critic, Phase, Plan
from tests.projects import phase, plan

CONTRACT = plan()["contract"]


@pytest.mark.parametrize(
    ("model", "rest", "key", "allowed", "refused"),
    [
        (Budget, {}, "maxTokens", [1, 10**15], [0, 10**15 + 1, True]),
        (Budget, {}, "maxCostUsd", [0.01], [0, True]),
        (Contract, CONTRACT, "goal", ["a" * 10, "a" * 20_000], ["a" * 9 + " ", "a" * 20_001]),
        (Contract, CONTRACT, "deliverables", [["a"]], [[], [" "]]),
        (Contract, CONTRACT, "doneWhen", [["a"]], [[]]),
        (Contract, CONTRACT, "assumptionConfidenceThreshold", [0, 1], [-0.1, 1.1, False]),
        (Phase, phase(), "id", [" ab ", "a" * 64], ["a", "-a", "a" * 65]),
        (Phase, phase(), "title", ["a" * 500 + " "], ["a" * 501]),
        (Phase, phase(), "maxAttempts", [1, 10], [0, 11]),
        (Phase, phase(), "allowedScope", [["a"]], [[]]),
        (Phase, phase(), "acceptanceCommands", [["a"]], [[]]),
        (Phase, phase(), "verificationKind", [" Non-Code "], ["manual", 1]),
        (Plan, plan(), "phases", [[phase()]], [[], [phase()] * (MAX_PHASES + 1)]),
        (Amendment, {"reason": "The plan met reality"}, "baseVersion", [1], [0]),
    ],
)
def test_the_bounds_of_each_field(model, rest, key, allowed, refused):
    def is_valid(value):
        try:
            model(**rest | {key: value})
        except ValidationError:
            return False
        return True

    assert [value for value in [*allowed, *refused] if is_valid(value)] == allowed


def test_a_plan_asks_for_nothing_unless_it_says_so():
    spec, contract = Phase(**phase()), Contract(**CONTRACT)
    assert not any(
        [spec.requires_approval, spec.critic_blocking, spec.parallel_safe, contract.playbook_opt_in]
    )
    assert (spec.max_attempts, contract.assumption_confidence_threshold, contract.full_suite) == (3, 0.6, [])
    assert (Critic().enabled, Critic().blocking) == (True, False)


@pytest.mark.parametrize(("own", "shared", "limit"), [(1, 2, 1), (None, 2, 2), (None, None, 600_000)])
def test_a_phases_time_limit_wins_over_the_contracts(own, shared, limit):
    assert Phase(**phase(timeoutMs=own)).timeout_under(Contract(**CONTRACT, timeoutMs=shared)) == limit


def test_a_count_may_be_zero():
    assert TypeAdapter(Count).validate_python(0) == 0
