"""Show how one `doneWhen` item is proved: its test's source, and that test's failure before and its pass after."""

import re
from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row

from keepcoding.dashboard.listings import listing
from keepcoding.dashboard.page_context import Json, NotFoundError, PageContext
from keepcoding.domain.diffs import by_file
from keepcoding.domain.proof import Requirement
from keepcoding.domain.records import Attempt
from keepcoding.domain.status_report import RequirementLine
from keepcoding.domain.text import decode
from keepcoding.domain.verdicts import AFTER, BEFORE, CommandRun
from keepcoding.ecosystems.paths import is_source
from keepcoding.git.stored_files import StoredFiles
from keepcoding.store import tables

_MAX_SOURCE_BYTES = 1_000_000
_MAX_FILES = 3
_MAX_ATTEMPTS_READ = 10


def requirement(context: PageContext) -> Json:
    items, number = context.overview().requirements, context.text("id")
    found = {str(place): each for place, each in enumerate(items, 1)}.get(number)
    if found is None:
        raise NotFoundError("requirement", number)
    passed = context.rows(tables.attempts, "id phase_id commit changed_files", passed=True, dry_run=False)
    return {
        **RequirementLine.of(int(number), found).as_json(),
        "command": found.command,
        "sources": _sources(context, found.tests, passed[-1].commit if passed else None),
        "proof": _proof(context, found, passed) if found.state == "proved" else None,
    }


def _own_name(test: str) -> str:
    return re.split("::| > ", test)[-1]


def _sources(context: PageContext, tests: Sequence[str], commit: str | None) -> list[Json]:
    """Read the tests as the latest checkpoint has them. Only Git is read, so no id can name another file."""
    repo, names_by_file = context.source.repo, dict[str, list[str]]()
    commit = (commit and repo.resolve(f"{commit}^{{commit}}")) or context.tip.commit
    for test in tests:
        path, has_name, _ = test.partition("::")
        # A command is listed in place of a test where only its exit code tells. It may name a script.
        for each in [path] if has_name else filter(is_source, test.split()):
            names_by_file.setdefault(each, []).extend([_own_name(test)] if has_name else [])
    paths = [path for path in names_by_file if not path.startswith(("/", "..")) and path.isprintable()]
    entries = repo.entries(commit, *paths[:_MAX_FILES]) if commit and paths else {}
    oids = {path: entry.oid for path, entry in entries.items() if path in paths}
    files, sources = StoredFiles(repo, oids, _MAX_SOURCE_BYTES), []
    for path in (path for path in oids if path in files):
        lines = decode(files[path]).removesuffix("\n").split("\n")
        cited = {number for name in names_by_file[path] for number in _definition(lines, name)}
        sources.append({"path": path, "commit": commit, "lines": listing(lines, cited)})
    return sources


def _definition(lines: Sequence[str], name: str) -> range:
    """Return the numbers of the first line that names the test, and of the lines that are indented under it."""
    mention = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)")
    first = next((index for index, line in enumerate(lines) if mention.search(line)), None)
    if first is None:
        return range(0)
    last, depth = first, len(lines[first]) - len(lines[first].lstrip())
    for index, line in enumerate(lines[first + 1 :], first + 1):
        if line[: depth + 1].strip():
            break
        last = index if line.strip() else last
    return range(first + 1, last + 2)


def _proof(context: PageContext, requirement: Requirement, passed: Sequence[Row[Any]]) -> Json | None:
    """Find the two runs. The final run has them for each linked test; until then, the phase that added it does."""
    files = {test.partition("::")[0] for test in requirement.tests}
    likely = [
        row.id
        for row in reversed(passed)
        if not (row.phase_id and requirement.is_linked) or files.intersection(row.changed_files)
    ]
    for attempt in context.records.all(Attempt, id=tuple(likely[:_MAX_ATTEMPTS_READ]), newest_first=True):
        befores, afters = ([run for run in attempt.runs if run.purpose == each] for each in (BEFORE, AFTER))
        for before, after in zip(befores, afters, strict=True):
            if _shows(attempt, before, requirement):
                names = [_own_name(test) for test in requirement.tests]
                runs = {"before": _run(before, names), "after": _run(after, names)}
                return {"attempt": attempt.id, "phase": attempt.phase_id, **runs}
    return None


def _shows(attempt: Attempt, before: CommandRun, requirement: Requirement) -> bool:
    if attempt.phase_id is None:
        return before.command == requirement.command
    proved = {
        name
        for gate in attempt.gates
        if gate.proof
        for name in (*gate.proof.red_to_green, gate.proof.command)
    }
    if not proved.isdisjoint(requirement.tests):
        return True
    # A checkpoint records only its first few tests, so also accept a test that it added and that the failure names.
    diffs = {each.path: each.hunks for each in by_file(attempt.diff)}
    return any(
        name in before.output
        and re.search(rf"^\+.*(?<!\w){re.escape(name)}(?!\w)", diffs.get(path, ""), re.MULTILINE)
        for path, name in ((test.partition("::")[0], _own_name(test)) for test in requirement.tests)
    )


def _run(run: CommandRun, names: Sequence[str]) -> Json:
    lines = run.output.removesuffix("\n").split("\n") if run.output else []
    cited = {number for number, line in enumerate(lines, 1) if any(name in line for name in names)}
    return {"command": run.command, "exitCode": run.exit_code, "lines": listing(lines, cited)}
