"""Choose what a plan would have said: the kind of the work, and the commands that test it."""

import re

from keepcoding.domain.command_line import in_folder
from keepcoding.domain.paths import folders_above, is_inert, is_inside, join
from keepcoding.ecosystems.checks import all_rules
from keepcoding.ecosystems.detection import Suite, home_of, suites_in
from keepcoding.ecosystems.paths import is_source, matches_rule
from keepcoding.ecosystems.registry import ecosystem_of
from keepcoding.ecosystems.source import editor_for
from keepcoding.gates.proof.change import SplitChange
from keepcoding.gates.suites.suite_runs import SuiteRuns
from keepcoding.git.tree import Tree


def kind_of(runs: SuiteRuns) -> str:
    """Any change to the product's source files must be proved, unless the user says otherwise."""
    change = SplitChange(runs)
    product = [each.path for each in change.product if not is_inert(each.path)]
    if any(is_source(path) and not matches_rule("configuration", path) for path in product):
        only_inline_tests = change.with_inline_tests and not change.changed_code
        return "tests" if only_inline_tests else "code"
    if change.test_files and not product:
        return "tests" if any(_adds_tests(runs, path) for path in change.test_files) else "maintenance"
    return "maintenance" if product or change.tests else "non-code"


def _adds_tests(runs: SuiteRuns, path: str) -> bool:
    names = set(editor_for(path).list_tests(runs.new.text(path)))
    return bool(names - runs.tests_at_start(path)) or not runs.old.holds(path)


def suite_commands(old: Tree, new: Tree, paths: list[str]) -> list[str]:
    """Return the commands of the sub-projects that hold these files. A file outside all of them may affect any."""
    suites = [each for each in suites_in(new) if not each.is_aggregate]
    # A branch cannot escape a suite by deleting it.
    kept = {(each.folder, ecosystem) for each in suites for ecosystem in (_ecosystem(each), None)}
    lost = (each for each in suites_in(old) if (each.folder, _ecosystem(each)) not in kept)
    suites += [each for each in lost if new.holds(each.folder) and not each.is_aggregate]
    touched = {
        each.command.text
        for path in paths
        if not is_inert(path)
        for each in _suites_of(path, suites, new) or suites
    }
    return list(dict.fromkeys(each.command.text for each in suites if each.command.text in touched))


def _suites_of(path: str, suites: list[Suite], files: Tree) -> list[Suite]:
    own = [
        each
        for each in suites
        if _ecosystem(each) is ecosystem_of(path) and each.folder == home_of(path, files)
    ]
    folders = {each.folder for each in suites if each.folder and is_inside(path, each.folder)}
    return own or [each for each in suites if each.folder == max(folders, key=len, default=None)]


def _ecosystem(suite: Suite) -> object:
    return ecosystem_of(suite.tests[0]) if suite.tests else None


def lint_commands(old: Tree, paths: list[str]) -> list[str]:
    """Guess the commands of the linters and type checkers that the folders above these files had set up."""
    commands = (
        in_folder(folder, command)
        for folder in sorted({folder for path in paths for folder in folders_above(path)})
        for rules in all_rules()
        for command, names, sign in rules.usual_commands
        for file in (join(folder, name) for name in names.split())
        if old.holds(file) and re.search(sign, old.text(file))
    )
    return list(dict.fromkeys(commands))
