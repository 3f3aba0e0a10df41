import pytest

from keepcoding.gates import approvals
from keepcoding.gates.interface import Standing
from tests.domain.overviews import question
from tests.trials import BROKEN, MENDED, trial_of


def test_only_an_unanswered_request_or_question_holds_a_phase(repo):
    trial = trial_of(repo, BROKEN, MENDED)

    def outcome(**fields):
        trial.standing = Standing(approvals=[question("cart", **fields)])
        return approvals.check_requests(trial).outcome

    assert outcome(kind="scope") == outcome(kind="question") == "waiting"
    assert outcome(kind="tree") == outcome(kind="scope", status="rejected") == "skipped"


def test_an_approval_holds_for_one_code_tree_only(repo):
    trial = trial_of(repo, BROKEN, MENDED, requiresApproval=True)

    def outcome(status, tree):
        trial.standing = Standing(
            approvals=[question("cart", kind="tree", status=status, detail={"codeTree": tree})]
        )
        return approvals.check(trial).outcome

    this, other = trial.candidate.code_tree, trial.candidate.base_tree
    assert outcome("approved", this) == "passed"
    assert outcome("approved", other) == outcome("rejected", this) == outcome("pending", this) == "waiting"


@pytest.mark.parametrize(
    ("required", "reverifying", "change", "outcome"),
    [
        (False, False, MENDED, "skipped"),
        (True, True, {}, "skipped"),
        (True, True, MENDED, "waiting"),
        (True, False, {}, "waiting"),
    ],
)
def test_the_operator_is_not_asked_again_about_what_has_not_changed(
    repo, required, reverifying, change, outcome
):
    trial = trial_of(
        repo, BROKEN, change, standing=Standing(reverifying=reverifying), requiresApproval=required
    )
    assert approvals.check(trial).outcome == outcome
