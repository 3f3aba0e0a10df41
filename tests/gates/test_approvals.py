import pytest

from keepcoding.gates import approvals
from keepcoding.gates.context import PhaseHistory
from tests.domain.overviews import question
from tests.gate_contexts import BROKEN, MENDED, context_of, set_history


def test_only_an_unanswered_request_or_question_holds_a_phase(repo):
    context = context_of(repo, BROKEN, MENDED)

    def outcome(**fields):
        set_history(context, PhaseHistory(approvals=[question("cart", **fields)]))
        return approvals.check_requests(context).outcome

    assert outcome(kind="scope") == outcome(kind="question") == "waiting"
    assert outcome(kind="tree") == outcome(kind="scope", status="rejected") == "skipped"


def test_an_approval_holds_for_one_code_tree_only(repo):
    context = context_of(repo, BROKEN, MENDED, requiresApproval=True)

    def outcome(status, tree):
        set_history(
            context,
            PhaseHistory(approvals=[question("cart", kind="tree", status=status, detail={"codeTree": tree})]),
        )
        return approvals.check(context).outcome

    this, other = context.candidate.code_tree, context.candidate.base_tree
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
    context = context_of(
        repo, BROKEN, change, history=PhaseHistory(reverifying=reverifying), requiresApproval=required
    )
    assert approvals.check(context).outcome == outcome
