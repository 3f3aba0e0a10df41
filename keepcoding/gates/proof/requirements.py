"""Find out whether the test or command that is linked to a requirement proves it, over the whole project."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cache

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.proof import Requirement, with_distinct_tests
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.commands import recognise
from keepcoding.ecosystems.detection import likely_commands
from keepcoding.ecosystems.reports import Result
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, judge
from keepcoding.gates.own_files import code_tree
from keepcoding.gates.proof.bench import Bench
from keepcoding.gates.proof.change import SplitChange
from keepcoding.gates.proof.red_to_green import RedToGreen, Search
from keepcoding.gates.suites.running import finding_against_pass, format_tests

NO_SUCH_TEST = "No test of the plan's commands has this id."
_MAX_TESTS_KEPT = 10
_Search = Callable[[str], RedToGreen | None]


def check(context: GateContext) -> Verdict:
    """Run every linked test again on the final tree."""
    if not any(each.is_linked for each in context.history.requirements):
        return replace(SKIPPED, requirements=context.history.requirements)
    context.report("Running the tests that are linked to the requirements")
    requirements = with_distinct_tests(evaluate(context, context.history.requirements))
    findings = [
        Finding(
            code=FindingCode.REQUIREMENT_OPEN,
            message=f'Requirement {number}, "{one_line(each.text)}": {each.note}',
        )
        for number, each in enumerate(requirements, 1)
        if each.state == "open"
    ]
    return replace(judge(findings), requirements=requirements)


def evaluate(context: GateContext, requirements: Sequence[Requirement]) -> list[Requirement]:
    """Return the requirements, each with the state that its link has on the candidate."""
    repo, candidate = context.repo, context.candidate
    # Without the code from before the project, nothing can be shown to have failed on it.
    before = context.history.tree_before_project or candidate.tree
    changes = repo.changes(code_tree(repo, before), candidate.code_tree)
    runs = replace(context, candidate=replace(candidate, base_tree=before, changes=changes)).test_runs
    with ExitStack() as cleanup:
        bench = Bench(runs, cleanup)
        search = cache(Search(bench, SplitChange(runs).old_code_with_new_tests).of)  # Items share commands.
        return [
            (_of_test if each.test else _of_command)(each, bench, search) if each.is_linked else each
            for each in requirements
        ]


def _of_command(requirement: Requirement, bench: Bench, search: _Search) -> Requirement:
    text = requirement.command or ""
    red, now = search(text), bench.control(text)
    if not now.run.succeeded or finding_against_pass(now):
        why = f": {format_tests(now.failed)}" if now.failed else ""
        return requirement.judged("open", note=f"`{text}` does not pass{why}.")
    # A command such as the whole suite passed before the project too, when it had fewer tests.
    if red and not bench.runs.in_checkout(bench.runs.old.tree, [text], "proof")[0].run.succeeded:
        return requirement.judged("proved", _ids(red.tests) or [text])
    return requirement.judged("holds", [text])


def _of_test(requirement: Requirement, bench: Bench, search: _Search) -> Requirement:
    wanted = (requirement.test or "").removeprefix("./")
    for text in _commands_for(wanted, bench):
        red, now = search(text), bench.control(text)
        tests = [test for test in (now.report.results if now.report else ()) if _is_named(test, wanted)]
        if not tests:
            continue
        requirement = requirement.model_copy(update={"command": text})
        failed = [test for test in tests if test.status == "failed"]
        if failed or not any(test.status == "passed" for test in tests):
            what = "fails" if failed else "is skipped"
            return requirement.judged(
                "open", _ids(tests), f"Its test {what}: {format_tests(failed or tests)}."
            )
        proving = [test for test in (red.tests if red else ()) if test in tests]
        return requirement.judged("proved" if proving else "holds", _ids(proving or tests))
    return requirement.judged("open", note=NO_SUCH_TEST)


def _commands_for(wanted: str, bench: Bench) -> Iterator[str]:
    """Yield the commands that may run a test, narrowest first, and then those that share words with its id."""
    runs, file = bench.runs, wanted.partition("::")[0]
    planned = [*runs.context.history.phase_commands, *runs.context.contract.full_suite]
    commands = [recognise(text, runs.new) for text in dict.fromkeys([*planned, *likely_commands(runs.new)])]
    launches = [each.launch for each in commands if each.launch]
    if file in runs.new.entries and not runs.context.executor.allows_only_listed_commands:
        yield from dict.fromkeys(filter(None, (launch.command_for_tests([file]) for launch in launches)))
    words = set(re.findall(r"\w+", wanted))
    texts = (each.text for each in commands if each.launch)
    yield from sorted(texts, key=lambda text: -len(words.intersection(re.findall(r"\w+", text))))


def _is_named(test: Result, wanted: str) -> bool:
    """Accept a report's own id, a file, a class or a dotted name, or the test's own name alone."""
    module = test.file.rpartition(".")[0]
    if wanted.partition("::")[0] == test.file:
        wanted = module + wanted.removeprefix(test.file)
    asked = _parts(wanted)
    forms = (_parts(f"{module}::{name}") for name in (test.name, test.family, test.own_name))
    return any(own[start : start + len(asked)] == asked for own in forms for start in range(len(own)))


def _parts(name: str) -> list[str]:
    return re.split(r"::| > |[./#]", name)


def _ids(tests: Sequence[Result]) -> list[str]:
    """Parameters are left out, since they may be the user's data and a receipt is committed."""
    return list(dict.fromkeys(test.family_id for test in tests))[:_MAX_TESTS_KEPT]
