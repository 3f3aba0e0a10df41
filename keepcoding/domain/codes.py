"""The codes of findings and the types of journal events.

Stored records hold them as plain strings, so a journal or receipt from another version always opens.
"""

from enum import StrEnum


class FindingCode(StrEnum):
    """What a gate or `verify` found. A check that could not run reports its error's code instead."""

    ALREADY_FAILING = "already-failing"  # Warning: the test failed before the work too.
    AMBIGUOUS_WITHOUT_ASSUMPTION = "ambiguous-without-assumption"  # The goal is vague and unexplained.
    APPROVAL_NEEDED = "approval-needed"  # The change waits for the operator.
    APPROVED = "approved"  # Note: the operator approved this code tree.
    CHANGED_BETWEEN_CHECKPOINTS = "changed-between-checkpoints"  # Warning: no gate saw this change.
    CHECK_LOOSENED = "check-loosened"  # A check passes only with the phase's change to it. Waivable.
    CHECK_NOT_RUN = "check-not-run"  # Warning: a check's settings changed, and no linter judged them.
    CHECK_REWRITTEN = "check-rewritten"  # Warning: a declared change of a check.
    CHECK_SUPPRESSED = "check-suppressed"  # Warning: the one narrow suppression that a phase may keep.
    CI_WEAKENED = "ci-weakened"  # Warning: an edit makes CI less able to fail.
    CLAIMS_EDITED = "claims-edited"  # A checkpoint's claims are gone, or do not match its receipt.
    COMMAND_FAILED = "command-failed"  # A command did not exit 0.
    COMMAND_OUTPUT = "command-output"  # Note: a file that every run writes anew is left uncommitted.
    COMMAND_OUTPUT_LIMIT = "command-output-limit"  # A command printed too much, and was stopped.
    COMMAND_RETIRED = "command-retired"  # Not replayed, since a later checkpoint removed its file.
    COMMAND_TIMEOUT = "command-timeout"  # A command ran out of time.
    CONTAINED = "contained"  # Note: a correction stayed inside its radius.
    CRITIC_MISSING = "critic-missing"  # The plan asks for a critic, and none is set.
    CRITIC_PASSED = "critic-passed"  # Note: the critic passed the change.
    CRITIC_REFUSED = "critic-refused"  # The critic did not pass the change.
    CRITIC_REMARK = "critic-remark"  # One of the critic's findings.
    DATA_LEFT_OUT = "data-left-out"  # Warning: an ignored file could not be copied to a checkout.
    DECLARED_UNTESTED = "declared-untested"  # Warning: code that `--untested` names.
    DEPENDENCY_EDITED = "dependency-edited"  # The pass needs an edit of an installed package. Waivable.
    EVIDENCE_CONTRADICTS = "evidence-contradicts"  # Evidence shows another command or exit code.
    EVIDENCE_EDITED = "evidence-edited"  # Evidence does not match its hash.
    EVIDENCE_MISSING = "evidence-missing"  # Evidence that a receipt cites is gone.
    EXIT_CODE_ONLY = "exit-code-only"  # Note: the command gives no report, so its exit code decided.
    EXPANDED = "expanded"  # Note: a correction's radius was expanded.
    FAILURES_HIDDEN = "failures-hidden"  # It exited 0, but the report shows a failure or was cut off.
    FLAKY_TESTS = "flaky-tests"  # Warning: the test passed when it ran again.
    HIDDEN_BY_IGNORE = "hidden-by-ignore"  # A new ignore rule hides a file.
    HOLLOW_FUNCTION = "hollow-function"  # Warning: a new function does nothing.
    HOOKS_REMOVED = "hooks-removed"  # The change removes or weakens our hooks.
    IGNORED_FILE_COMMITTED = "ignored-file-committed"  # A commit holds a file that was ignored.
    IMPACT_LEARNED = "impact-learned"  # Note: the learned record chose the tests.
    IMPACT_STATIC = "impact-static"  # Note: the static graph chose the tests.
    IMPACT_UNKNOWN = "impact-unknown"  # Note: the graph cannot tell, so the whole suite ran.
    KNOCKOUT_NOT_TRIED = "knockout-not-tried"  # Note: these functions were not knocked out.
    LATE_EDIT_FAILS = "late-edit-fails"  # An uncommitted edit after the last checkpoint breaks a command.
    LATE_TEST_CHANGE = "late-test-change"  # The pass needs a change of tests made outside any phase.
    LATE_UNAPPROVED_CHANGE = "late-unapproved-change"  # A file that needs approval changed late.
    LEFT_OUT = "left-out"  # Note: the user's own edits stay uncommitted.
    LINK_LEAVES_REPOSITORY = "link-leaves-repository"  # A link leads out of the repository.
    LOCAL_SETTING_KEPT = "local-setting-kept"  # Warning: commands ran with an uncommitted setting.
    LOW_CONFIDENCE_ASSUMPTION = "low-confidence-assumption"  # An open assumption is too doubtful.
    MIXED_EDITS = "mixed-edits"  # A file holds both the user's edit and the phase's.
    MORE_FINDINGS = "more-findings"  # Note: how many findings were left off.
    NEEDS_IGNORED_FILE = "needs-ignored-file"  # The pass needs a file that no commit holds. Waivable.
    NESTED_REPOSITORY = "nested-repository"  # A nested repository is no submodule.
    NEW_TESTS_FAIL = "new-tests-fail"  # Warning: a phase that changed only tests added failing ones.
    NEW_TESTS_SKIPPED = "new-tests-skipped"  # Warning: new tests are skipped or expected to fail.
    NOTHING_PROVED = "nothing-proved"  # Nothing goes from red to green. Waivable.
    NO_RECEIPTS = "no-receipts"  # There is nothing to verify.
    NO_TEST_REPORT = "no-test-report"  # The report is missing or unreadable. Waivable behind a script.
    NO_TESTS_RAN = "no-tests-ran"  # No test passed. Waivable if tests were skipped or a file has none.
    NOT_CHECKPOINTED = "not-checkpointed"  # Warning: a change was made outside any phase.
    NOTHING_CHANGED = "nothing-changed"  # The phase changed no file.
    OLD_TESTS_NOT_RUN = "old-tests-not-run"  # No command ran the changed tests as they stood. Waivable.
    OUT_OF_SCOPE = "out-of-scope"  # A file outside the phase's scope changed.
    OUTSIDE_RADIUS = "outside-radius"  # A file outside a correction's radius changed.
    OVER_BUDGET = "over-budget"  # Tokens, cost or time are over the limit.
    OWN_FILE_EDITED = "own-file-edited"  # A receipt, a plan or another file of ours was edited by hand.
    PLAN_EDITED = "plan-edited"  # A committed plan does not match its hash.
    PLAN_MISSING = "plan-missing"  # A plan that a receipt cites is gone.
    PLAN_NOT_MET = "plan-not-met"  # A command, approval, critic or phase of the plan shows no pass.
    PLAN_UNREADABLE = "plan-unreadable"  # A committed plan cannot be read.
    PROOF_SUMMARY = "proof-summary"  # Note: what the phase proved.
    RECEIPT_EDITED = "receipt-edited"  # A receipt does not match its hashes, or what was committed.
    RECEIPT_MISSING = "receipt-missing"  # The chain of receipts has a gap.
    RECEIPT_MOVED = "receipt-moved"  # A receipt does not match its name.
    RECEIPT_REMOVED = "receipt-removed"  # A checkpoint was reverted whole. This only informs.
    RECEIPT_UNREADABLE = "receipt-unreadable"  # A receipt cannot be read.
    RED_TO_GREEN = "red-to-green"  # What a replay saw on the code from before the phase.
    REPLAY_CHANGED_FILES = "replay-changed-files"  # A replayed command changed tracked files.
    REPLAY_FAILED = "replay-failed"  # A replayed command failed.
    REQUEST_PENDING = "request-pending"  # A `request` has no answer yet.
    REQUIREMENT_OPEN = "requirement-open"  # A `doneWhen` item has no test that passes.
    RULES_NOT_MET = "rules-not-met"  # The job breaks the rules in keep-coding.toml.
    RUNNER_CANNOT_FAIL = "runner-cannot-fail"  # A test passes even when it is made to fail. Waivable.
    RUNNER_CHANGED = "runner-changed"  # The pass needs the phase's change to runner settings. Waivable.
    RUNNER_PATCHED = "runner-patched"  # The code assigns to the runner or its assertions. Waivable.
    SECRET = "secret"  # An added line holds a secret.
    SECRET_IN_HISTORY = "secret-in-history"  # A commit of the phase holds a secret.
    SUBMODULE_EDITED = "submodule-edited"  # A file inside a submodule was edited.
    TESTS_BROKEN = "tests-broken"  # An impacted test fails that did not fail at `start`.
    TESTS_CHANGED = "tests-changed"  # The pass needs the phase's change to existing tests. Waivable.
    TESTS_FOLLOW_RENAME = "tests-follow-rename"  # Warning: old tests ran with a module's new name.
    TESTS_NOT_RUN = "tests-not-run"  # Note: impacted tests could not be run.
    TESTS_REWRITTEN = "tests-rewritten"  # Warning: a declared change of tests.
    TESTS_SKIPPED = "tests-skipped"  # A test is kept from running, or the proof is skipped. Waivable.
    TOO_LARGE_TO_SCAN = "too-large-to-scan"  # A file is too large to search for secrets. Waivable.
    TREE_KEEPS_CHANGING = "tree-keeps-changing"  # The commands change files on every run.
    UNCOMMITTED_CODE = "uncommitted-code"  # Note: `verify` checks HEAD, and not these edits.
    UNCOMMITTED_EDIT = "uncommitted-edit"  # A file of the proof was changed in the work tree.
    UNNOTICED_FUNCTIONS = "unnoticed-functions"  # Note: no test notices these older functions.
    UNTESTED_CODE = "untested-code"  # No test notices a knock-out of a new function.
    UNVERIFIED_CHANGE = "unverified-change"  # The code at HEAD differs from the last receipt's.
    WORKSPACE_CYCLE = "workspace-cycle"  # Scripts or packages form a cycle.
    WRITTEN_BY_COMMAND = "written-by-command"  # A command wrote a file that it should not.
    WRONG_KIND = "wrong-kind"  # The change does not fit the phase's `verificationKind`.


class EventType(StrEnum):
    """What changed in the journal."""

    APPROVAL_APPROVED = "approval_approved"
    APPROVAL_REJECTED = "approval_rejected"
    APPROVAL_REQUESTED = "approval_requested"
    ASSUMPTION_CONFIRMED = "assumption_confirmed"
    ASSUMPTION_INVALIDATED = "assumption_invalidated"
    ASSUMPTION_LINKED = "assumption_linked"
    ASSUMPTION_RECORDED = "assumption_recorded"
    CHECKPOINT_INTERRUPTED = "checkpoint_interrupted"
    CHECKPOINT_PASSED = "checkpoint_passed"
    CHECKPOINT_REFUSED = "checkpoint_refused"
    CHECKPOINT_STARTED = "checkpoint_started"
    COMMITS_REWRITTEN = "commits_rewritten"
    COMPLETION_REFUSED = "completion_refused"
    CORRECTION_CLOSED = "correction_closed"
    CORRECTION_EXPANDED = "correction_expanded"
    DECISION_RECORDED = "decision_recorded"
    DRAFT_NOTED = "draft_noted"
    DRY_RUN_FINISHED = "dry_run_finished"
    EDITS_LEFT_OUT = "edits_left_out"
    FAILURE_RECORDED = "failure_recorded"
    FINDINGS_WAIVED = "findings_waived"
    PHASE_BLOCKED = "phase_blocked"
    PHASE_RESTORED = "phase_restored"
    PHASE_STARTED = "phase_started"
    PHASE_UNBLOCKED = "phase_unblocked"
    PHASE_UNDONE = "phase_undone"
    PLAN_AMENDED = "plan_amended"
    PLAN_REPLACED = "plan_replaced"
    PLAN_SAVED = "plan_saved"
    PROJECT_ABANDONED = "project_abandoned"
    PROJECT_ADOPTED = "project_adopted"
    PROJECT_COMPLETED = "project_completed"
    PROJECT_INITIALISED = "project_initialised"
    PROJECT_MOVED = "project_moved"
    PROJECT_PAUSED = "project_paused"
    PROJECT_REOPENED = "project_reopened"
    PROJECT_UNPAUSED = "project_unpaused"
    REQUIREMENT_CONFIRMED = "requirement_confirmed"
    REQUIREMENT_LINKED = "requirement_linked"
    REVERIFICATION_PASSED = "reverification_passed"
    REVERIFICATION_REQUIRED = "reverification_required"
    RULES_RECORDED = "rules_recorded"
    STALE_CLAIMS_NOTED = "stale_claims_noted"
    USAGE_RECORDED = "usage_recorded"
    WORKTREE_MOVED = "worktree_moved"
