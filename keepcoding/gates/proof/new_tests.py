"""Judge a `tests` phase: its new tests must run, and notice a knock-out of some function of the product."""

import re
from itertools import islice

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.proof import PhaseProof
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import is_parsed, is_test_file
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.context import fingerprint
from keepcoding.gates.proof.bench import Bench
from keepcoding.gates.proof.change import ChangedFunction, SplitChange
from keepcoding.gates.proof.knockouts import Knocker
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.repository import Change

_MAX_FILES_READ = 40
_MAX_FUNCTIONS_TRIED = 15


def judge_new_tests(bench: Bench, change: SplitChange) -> tuple[list[Finding], PhaseProof]:
    runs = bench.runs
    changed = runs.context.candidate.changed_files
    old_names = {(path, name) for path in changed for name in runs.tests_at_start(path)}
    report = runs.combined_report()
    written = [test for test in report.results if test.file in changed]
    # If no test was added, the phase has strengthened the old ones, or their data.
    new = (
        [test for test in written if (test.file, test.own_name) not in old_names] or written or report.results
    )
    if any(
        test.status == "failed" or _is_expected_to_fail(runs, test) for test in new if test.file in changed
    ):
        return [], PhaseProof(outcome="tested")

    commands = [run.command for run in runs.finished.values() if run.command.may_run_tests]
    ids = {test.id for test in new}
    reaches_them = (
        not change.test_files
        or written
        or any(run.report is None for run in runs.finished.values())
        or not any(test.file for test in report.results)
    )
    knocker = Knocker(
        bench,
        bench.narrowed(commands, change.test_files) or [each.text for each in commands],
        counts=lambda test: test.id in ids,
    )
    functions = _likely_subjects(runs, change) if reaches_them and changed else []
    runs.context.report("Knocking out the functions that the new tests may check")
    for each in islice(functions, _MAX_FUNCTIONS_TRIED):
        if knocker.try_one(each).seen == "noticed":
            return [], PhaseProof(outcome="tested", noticed=[each.id])
    if reaches_them and not functions and not any(ecosystem_of(path).functions for path in changed):
        return [], PhaseProof(outcome="unbroken", not_tried=change.test_files)
    example = f", such as `{functions[0].function.name}` in {functions[0].path}" if functions else ""
    message = (
        f"The new tests still pass when any function of the product is knocked out{example}. Make them call the "
        "product's code, and check its exact results."
        if reaches_them
        else f"No command of the phase runs {change.test_files[0]}. Put the new tests where the test runner finds them."
    )
    mark = fingerprint(FindingCode.NOTHING_PROVED, runs.context.candidate.code_tree)
    return [Finding(code=FindingCode.NOTHING_PROVED, message=message, fingerprint=mark)], PhaseProof(
        outcome="unbroken"
    )


def _is_expected_to_fail(runs: SuiteRuns, test: Result) -> bool:
    """A report calls both an expected failure and a skip "skipped", so the source must tell them apart."""
    if test.status != "skipped":
        return False
    return bool(re.search(r"(?i)xfail|expectedFailure|\.fail(s|ing)\b", runs.new.text(test.file)))


def _likely_subjects(runs: SuiteRuns, change: SplitChange) -> list[ChangedFunction]:
    """Return the product's functions, beginning with those that the new lines of the tests name."""
    changed = runs.context.candidate.changed_files
    added = (
        line
        for path in changed
        for line in set(runs.new.text(path).splitlines()) - set(runs.old.text(path).splitlines())
    )
    new_words = set(re.findall(r"\w+", "\n".join(added)))
    words = new_words | {
        word for path in changed for word in re.findall(r"\w+", f"{path} {runs.new.text(path)}")
    }
    families = {ecosystem_of(path) for path in changed if ecosystem_of(path).functions}
    sources = [
        path
        for path, entry in runs.new.entries.items()
        if is_parsed(path) and not is_test_file(path) and (ecosystem_of(path) in families or not families)
    ]
    texts = runs.new.texts(sources)
    rare = [word for word in new_words if len(word) > 2]

    def relevance(path: str) -> tuple[int, int]:
        return -len(words.intersection(re.findall(r"\w+", path))), -sum(
            word in texts.get(path, "") for word in rare
        )

    product = (
        path
        for path in sorted(sources, key=relevance)
        if change.roles.of(Change(path, *[runs.new.entries[path]] * 2)) is None
    )
    functions = [
        ChangedFunction(path, function._replace(knockouts=function.knockouts[:1]), is_new=False)
        for path in islice(product, _MAX_FILES_READ)
        for function in change.functions_in(path, texts.get(path, ""))
        if function.kind == "normal"
    ]

    def distance(each: ChangedFunction) -> tuple[bool, bool]:
        name = each.function.name.rpartition(".")[2]
        return name not in new_words, name not in words

    return sorted(functions, key=distance)
