"""A clone has no ignored files, so a pass must not rest on one that was written or edited since `start`."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.paths import is_build_output, name_of
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import is_source
from keepcoding.ecosystems.purposes import Purpose
from keepcoding.execution.dependency_edits import edited_dependencies
from keepcoding.execution.ignored_files import OBJECT_SUFFIXES, bare_name, changed_ms, is_compiled
from keepcoding.gates.integrity import GATE
from keepcoding.gates.integrity.waivable import waivable_finding
from keepcoding.gates.suites.running import SuiteRun, format_tests
from keepcoding.gates.suites.suite_runs import SuiteRuns

_VARIABLE = re.compile(r"^[ \t]*(?:export\s+)?([A-Za-z_]\w{2,})\s*=", re.MULTILINE)
_COMMENT = re.compile(r"\s*(#|//|/?\*)")


def check(runs: SuiteRuns) -> list[Finding]:
    return _rerun_without_them(runs) or list(_named_by_new_code(runs))


def _rerun_without_them(runs: SuiteRuns) -> list[Finding]:
    context = runs.context
    edited = edited_dependencies(
        context.repo.root, runs.ignored.dependencies, context.candidate.baseline.taken_ms
    )
    products = _products_not_rebuilt(runs)
    if not (runs.fresh_ignored or edited or products):
        return []
    context.report("Running the commands without the ignored files that are new")
    made = [run for run in runs.finished.values() if run.command.purpose is not Purpose.INSTALLS]
    made = [run for run in made if run.report or run.run.succeeded]
    again = runs.in_checkout(runs.new.tree, [run.command.text for run in made], GATE, without=edited)
    findings = (
        _difference(before, now, runs, edited, products) for before, now in zip(made, again, strict=True)
    )
    return [finding for finding in findings if finding][:1]


def _products_not_rebuilt(runs: SuiteRuns) -> list[str]:
    """Return the programs written since `start`, and the objects of changed sources, that the gates did not rebuild.

    A build tool trusts the time of what it finds, so a stale or forged one would pass for the code's.
    """
    candidate, root = runs.context.candidate, runs.context.repo.root
    if candidate.isolated:
        return []
    stems = {bare_name(path) for path in candidate.changed_files if is_source(path)}

    def is_doubtful(file: Path) -> bool:
        if file.is_symlink() or changed_ms(file) > runs.context.workspace.created_ms:
            return False
        if file.suffix in OBJECT_SUFFIXES:
            return bare_name(file.name) in stems
        return (
            os.access(file, os.X_OK) and changed_ms(file) > candidate.baseline.taken_ms and is_compiled(file)
        )

    places = [root / path for path in runs.ignored.products]
    inside = (Path(folder, name) for place in places for folder, _, names in os.walk(place) for name in names)
    return [file.relative_to(root).as_posix() for file in (*places, *inside) if is_doubtful(file)]


def _difference(
    before: SuiteRun, now: SuiteRun, runs: SuiteRuns, edited: list[str], products: list[str]
) -> Finding | None:
    # A test that was not seen to fail may also have been kept from running.
    lost = [test for test in now.failed if before.report and before.report.statuses_of(test) != {"failed"}]
    fails_now = before.run.succeeded and not now.run.succeeded
    if not (lost or fails_now or (before.report and not now.report)):
        return None
    what = f"these fail: {format_tests(lost)}" if lost else f"`{now.command.text}` fails"
    mentioned = [path for path in runs.fresh_ignored if bare_name(path) in now.run.output]
    if edited:
        code, culprits = FindingCode.DEPENDENCY_EDITED, edited
        message = (
            f"{one_line(', '.join(edited), 300)} was edited by hand among the installed packages, so a clone lacks "
            f"the edit; and without that file, {what}. Install the package again, and put the fix in tracked files."
        )
    elif products and not mentioned:
        code, culprits = FindingCode.COMMAND_FAILED, products
        message = (
            f"Once {one_line(', '.join(products), 300)} is built afresh, {what}. The earlier build was stale."
        )
    else:
        code, culprits = FindingCode.NEEDS_IGNORED_FILE, mentioned or runs.fresh_ignored
        message = (
            f"Git ignores {one_line(', '.join(culprits), 300)}, so no commit would hold that; and without it, "
            f"{what}. Put what the code needs in tracked files, within the phase's scope."
        )
    content = [runs.context.candidate.code_tree, *culprits]
    return waivable_finding(code, message, culprits[0], tests=lost, content=content, run=now.run)


def _named_by_new_code(runs: SuiteRuns) -> Iterator[Finding]:
    """This only reads the code. A run without the user's .env could fall back to their real database."""
    paths = [path for path in runs.ignored.data if not is_build_output(path)]
    if not paths:
        return
    changed = list(filter(is_source, runs.context.candidate.changed_files))
    old = runs.old.texts(changed)
    added = {
        source: "\n".join(
            line
            for line in set(text.splitlines()) - set(old.get(source, "").splitlines())
            if not _COMMENT.match(line)
        )
        for source, text in runs.new.texts(changed).items()
    }
    for path in paths:
        mention = _mention_of(runs.context.repo.root / path, path)
        if source := next((each for each, text in added.items() if mention.search(text)), None):
            message = f"New code in {source} uses {path}, which Git ignores. A clone does not have it."
            yield Finding(code=FindingCode.NEEDS_IGNORED_FILE, path=path, message=message, severity="warning")


def _mention_of(file: Path, path: str) -> re.Pattern[str]:
    """Return a pattern for code that opens or imports this file or, for a .env file, reads one of its variables."""
    name = re.escape(name_of(path.rstrip("/")))
    forms = [rf"""["'`/]{name}(/|["'`]\s*[/,])""" if path.endswith("/") else rf"""["'`/=\s]{name}(?![\w.])"""]
    if is_source(path):
        forms.append(rf"\b(import|from|require)\b.*\b{re.escape(bare_name(path))}\b")
    if file.name.startswith(".env") and file.is_file():
        names = _VARIABLE.findall(file.read_text("utf-8-sig", "replace"))
        forms += ["dotenv", *(rf"(?i:env).*\b{each}\b" for each in names)]
    return re.compile("|".join(forms))
