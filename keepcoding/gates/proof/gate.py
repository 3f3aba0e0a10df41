"""Judge whether a phase has shown that its work is done, by the rules of its kind."""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import partial

from keepcoding.domain import globs
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.command_line import parse_command
from keepcoding.domain.proof import PhaseProof
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding, Outcome
from keepcoding.ecosystems.commands import SuiteCommand, unwrapped
from keepcoding.ecosystems.purposes import Purpose, is_one_of
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, fingerprint, judge
from keepcoding.gates.excerpts import excerpt
from keepcoding.gates.proof.bench import Bench
from keepcoding.gates.proof.change import ChangedFunction, SplitChange
from keepcoding.gates.proof.knockouts import Knocker, KnockoutResult
from keepcoding.gates.proof.new_tests import judge_new_tests
from keepcoding.gates.proof.red_to_green import RedToGreen, Search
from keepcoding.gates.suites.suite_runs import SuiteRuns

_MAX_TESTS_RECORDED = 3
_SLOW_SUITE_MS = 10_000
_OTHER_KIND = "If the phase is meant to add no behaviour, amend its `verificationKind` to `maintenance`."


def check(context: GateContext) -> Verdict:
    if not context.candidate.changes and context.history.reverifying:
        return SKIPPED
    runs, kind = context.test_runs, context.phase.verification_kind
    change = SplitChange(runs)
    if finding := _wrong_kind(context, change):
        return _verdict(context, [finding], PhaseProof(outcome="unbroken"))
    if kind == "non-code" or not context.candidate.changes:
        return _verdict(context, [], PhaseProof(outcome="unbroken"))
    with ExitStack() as cleanup:
        bench = Bench(runs, cleanup)
        findings, proof = judge_new_tests(bench, change) if kind == "tests" else _judge_code(bench, change)
    return _verdict(context, findings, proof)


def _wrong_kind(context: GateContext, change: SplitChange) -> Finding | None:
    kind, path = context.phase.verification_kind, None
    if kind == "code" and not context.history.reverifying and not change.changes_the_product:
        what = (
            "Only tests, comments or layout changed, in a code phase. Write the code that its goal asks for."
        )
        return _nothing_proved(
            context, f"{what} A phase that only adds tests has the `verificationKind` `tests`."
        )
    if kind == "tests":
        path = next(iter(change.changed_code), None)
    elif kind == "non-code":
        path = next(iter(change.changed_sources), None)
    if path is None:
        return None
    stronger = "`code`" if kind == "tests" else "`code` or `maintenance`"
    message = (
        f"This is a `{kind}` phase, and it changes the code in {path}. Undo that, or make it a {stronger} phase "
        "with `keep-coding plan amend`."
    )
    mark = fingerprint(FindingCode.WRONG_KIND, context.candidate.code_tree)
    return Finding(code=FindingCode.WRONG_KIND, path=path, message=message, fingerprint=mark)


def _judge_code(bench: Bench, change: SplitChange) -> tuple[list[Finding], PhaseProof]:
    runs, context = bench.runs, bench.runs.context
    must_prove = context.phase.verification_kind == "code" and not context.history.reverifying
    passed = [run for run in runs.finished.values() if run.run.succeeded or run.report]
    tests = [run.command for run in passed if run.command.may_run_tests]
    others = [
        run.command
        for run in passed
        if not run.command.may_run_tests and run.command.purpose is not Purpose.INSTALLS
    ]
    slow_suites = [run.command for run in passed if run.run.duration_ms > _SLOW_SUITE_MS]
    slow_tests = [each for each in tests if each in slow_suites]
    # A run of a few named tests costs a start-up, which pays only where the suite is slow.
    names = change.test_names if slow_tests else []
    named = bench.narrowed(slow_tests, change.test_files, names) if names else []
    narrow = bench.narrowed(tests, change.test_files)
    slow = {each.text for each in slow_suites}

    context.report("Looking for a test that fails on the code at the start")
    # With no function to knock out, only more runs can tell a flaky test from proof.
    search = Search(bench, change.old_code_with_new_tests, repeats=2 if change.functions else 4)
    # Proof is optional for maintenance, so there it is not worth a second run of a slow suite.
    skipped = set() if must_prove else slow.union(narrow if set(named) - set(narrow) else ())
    commands = (*named, *narrow, *(each.text for each in (*tests, *others)))
    red = search.first([text for text in commands if text not in skipped])

    declared = {each.id: reason for each in change.functions if (reason := _declared_reason(context, each))}
    real = [each for each in change.functions if each.function.kind == "normal"]
    if red and red.tests and red.command not in named:
        red_files = list(dict.fromkeys(test.file for test in red.tests))
        named = bench.narrowed(slow_tests, red_files, [test.own_name for test in red.tests])
        narrow = narrow or bench.narrowed(tests, red_files)
    if named:  # One test file may be most of a slow suite.
        slow |= set(bench.narrowed(slow_tests, change.test_files)) - set(named)
    wide = [each.text for each in (*tests, *filter(_may_run_the_code, others))]
    knocker = Knocker(bench, [*named, *narrow, *wide], slow)
    try_all = partial(knocker.try_all, suite_seconds=sum(run.run.duration_ms for run in passed) / 1000)
    if real:
        context.report("Knocking out the changed functions")
    results = try_all([each for each in real if each.id not in declared], needs_one=must_prove)
    if must_prove and declared and not _named(results, "noticed"):
        results |= try_all([each for each in real if each.id in declared], needs_one=True)
    red = red or _new_inline_tests(runs, change, search, results)

    findings = list(_untested(change, results, declared))
    lacking = _lack_of_proof(context, change, red, search, results)
    if must_prove and lacking:
        findings.append(lacking)
    proof = PhaseProof(
        outcome="unbroken" if lacking else "proved",
        noticed=_named(results, "noticed"),
        unnoticed=[name for name in _named(results, "unnoticed") if name not in declared],
        not_tried=[*_named(results, "not-tried"), *change.unread_files],
        untested={
            name: reason for name, reason in declared.items() if name not in _named(results, "noticed")
        },
    )
    if red and not lacking:
        proof.red_to_green = list(dict.fromkeys(test.family_id for test in red.tests))[:_MAX_TESTS_RECORDED]
        proof.has_inline_tests = bool(change.with_inline_tests)
        proof.command, proof.test_files = red.command or None, [each.path for each in change.tests]
    return [*findings, *_listed(proof, findings)], proof


def _may_run_the_code(command: SuiteCommand) -> bool:
    """A compiler or a linter may object to a knock-out, but that is no test of the function."""
    is_linter = bool(command.scripts) or is_one_of("linters", unwrapped(parse_command(command.text).argv))
    return command.purpose is not Purpose.PREPARES and not is_linter


def _new_inline_tests(
    runs: SuiteRuns, change: SplitChange, search: Search, results: dict[str, KnockoutResult]
) -> RedToGreen | None:
    """The doctests and inline tests of a new function cannot run without it, so they count if they notice it."""
    files = {each.path for each in change.functions if each.is_new and each.id in _named(results, "noticed")}
    before = [run.report for run in search.old_runs.values() if run.report]
    tests = [
        test
        for test in runs.combined_report().passed
        if (test.file in files or (files and not test.file))
        and before
        and not any(each.statuses_of(test) for each in before)
    ]
    return RedToGreen("", tests) if tests else None


def _lack_of_proof(
    context: GateContext,
    change: SplitChange,
    red: RedToGreen | None,
    search: Search,
    results: dict[str, KnockoutResult],
) -> Finding | None:
    changed = [each for each in change.functions if each.function.kind != "exempt"]
    subject = f"`{changed[0].function.name}` in {changed[0].path}" if changed else "the change"
    if red is None and search.unusable:
        run = search.unusable[0].run
        message = (
            f"`{run.command}` fails in a temporary checkout of the new code, so it could not be compared with the "
            "old code. Make the tests independent of files outside the repository, or ask the operator."
        )
        return _nothing_proved(context, message).model_copy(update={"excerpt": excerpt(run.output) or None})
    if red is None:
        flaky = f"`{search.flaky[0]}` fails only now and then, which is no proof. " if search.flaky else ""
        return _nothing_proved(
            context,
            f"{flaky}No test or command fails on the code at `start` and passes now, so nothing shows that the work "
            f"was done. Add a test that checks what {subject} does now and did not do before, and that an "
            f"acceptance command runs. {_OTHER_KIND}",
        )
    could_be_tried = [each for each in changed if each.id not in _named(results, "not-tried")]
    if could_be_tried and not _named(results, "noticed"):
        first = could_be_tried[0]
        message = "No test notices any function that the phase changed."
        if first.is_new and not _declared_reason(context, first):
            # A waiver would not help while that function is refused as untested.
            return Finding(code=FindingCode.NOTHING_PROVED, message=message)
        return _nothing_proved(context, f"{message} {_advice(first, results)}")
    return None


def _untested(
    change: SplitChange, results: dict[str, KnockoutResult], declared: dict[str, str]
) -> Iterator[Finding]:
    for each in {
        each.id: each for each in change.functions if each.is_new and each.id not in declared
    }.values():
        if each.function.kind in ("stub", "canned") or each.id in _named(results, "unnoticed"):
            message = (
                f"{_advice(each, results)} If it cannot be tested, say why: "
                f'`--untested "{one_line(each.id)}=REASON"`.'
            )
            yield Finding(code=FindingCode.UNTESTED_CODE, path=each.path, message=message)


def _advice(changed: ChangedFunction, results: dict[str, KnockoutResult]) -> str:
    name, kind = f"`{changed.function.name}` in {changed.path}", changed.function.kind
    if kind == "canned":
        return f"{name} ignores its arguments and returns a fixed value, which is no proof. Implement it."
    if kind != "normal":
        return f"{name} is only a stub, which is no proof. Implement it, and add a test of its result."
    effect = results[changed.id].effect if changed.id in results else "returns nothing"
    return f"The tests still pass when {name} {effect}. Add a test that calls it and checks its result or effect."


def _declared_reason(context: GateContext, changed: ChangedFunction) -> str | None:
    for target, reason in context.request.untested.items():
        pattern, _, symbol = target.partition("::")
        names = (changed.function.name, changed.function.name.rpartition(".")[2])
        is_named = not symbol or symbol in names or changed.function.name.startswith(f"{symbol}.")
        if is_named and (changed.path == pattern or globs.matches(changed.path, [pattern])):
            return reason
    return None


def _named(results: dict[str, KnockoutResult], seen: str) -> list[str]:
    return [name for name, result in results.items() if result.seen == seen]


def _listed(proof: PhaseProof, findings: list[Finding]) -> Iterator[Finding]:
    """Yield what a reviewer should know, though it refuses nothing."""
    refused = any(each.severity == "error" for each in findings)
    if proof.unnoticed and not refused:
        message = f"No test notices a knock-out of these older functions: {one_line(', '.join(proof.unnoticed), 400)}."
        yield Finding(code=FindingCode.UNNOTICED_FUNCTIONS, message=message, severity="note")
    if proof.not_tried:
        message = (
            "No knock-out was tried here, for the time limit, the language, or because none compiles: "
            f"{one_line(', '.join(proof.not_tried), 400)}."
        )
        yield Finding(code=FindingCode.KNOCKOUT_NOT_TRIED, message=message, severity="note")
    for name, reason in proof.untested.items():
        message = f"{name} is declared untested: {one_line(reason, 300)}"
        yield Finding(
            code=FindingCode.DECLARED_UNTESTED,
            path=name.partition("::")[0],
            message=message,
            severity="warning",
        )


def _nothing_proved(context: GateContext, message: str) -> Finding:
    mark = fingerprint(FindingCode.NOTHING_PROVED, context.candidate.code_tree)
    return Finding(code=FindingCode.NOTHING_PROVED, message=message, fingerprint=mark)


def _verdict(context: GateContext, findings: list[Finding], proof: PhaseProof) -> Verdict:
    if context.phase.requires_approval and judge(findings).outcome is Outcome.FAILED:
        # The operator sees these before approving, and that approval stands in for proof.
        findings = [
            each.model_copy(update={"severity": "warning"}) if each.severity == "error" else each
            for each in findings
        ]
        proof.outcome = "proved" if proof.outcome == "proved" else "approved"
    is_free = any(each.code == FindingCode.UNTESTED_CODE or each.excerpt for each in findings)
    verdict = judge(findings, costs_attempt=not is_free)
    if verdict.outcome is Outcome.PASSED:
        summary = Finding(code=FindingCode.PROOF_SUMMARY, message=proof.summary, severity="note")
        verdict = replace(verdict, findings=[summary, *findings])
    return replace(verdict, proof=proof)
