"""A phase changes only what its scope allows, and never the files that it is checked with."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence

from keepcoding.claims.home import FILES, home_in_tree
from keepcoding.domain import globs
from keepcoding.domain.codes import FindingCode
from keepcoding.domain.paths import is_host_settings, looks_generated
from keepcoding.domain.text import counted, decode, one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.ecosystems.paths import is_source
from keepcoding.execution.ignored_files import holds_dependencies
from keepcoding.gates.candidate import is_private
from keepcoding.gates.context import GateContext, Verdict, fingerprint, judge
from keepcoding.gates.hook_settings import count_hooks
from keepcoding.gates.workspace import Write
from keepcoding.git.repository import SUBMODULE_MODE, SYMLINK_MODE, Change
from keepcoding.git.snapshots import ignore_rules

_ASK_FOR_SCOPE = ' Undo that, or ask the operator: `keep-coding request --scope GLOB --reason "WHY"`.'
_ASK_WHOSE = (
    " If you did not make that edit, it may be the user's: ask before you undo it. They can keep it out of the"
    " phase with `keep-coding leave-out PATH`. If it is yours, undo it, or ask the operator for more scope:"
    ' `keep-coding request --scope GLOB --reason "WHY"`.'
)
_IGNORE_OUTPUT = (
    " If it is only output, have Git ignore it; ask with `keep-coding request --scope .gitignore` first."
)


def check(context: GateContext) -> Verdict:
    candidate = context.candidate
    # These may be about the user's own edits, so they cost the agent no attempt.
    maybe_the_users = [
        *_outside_scope(context),
        *_committed_ignored_files(context),
        *_hidden_by_new_rules(context),
        *_submodule_edits(context),
    ]
    broken = [
        *_outward_links(context, candidate.changes),
        *_nested_repositories(context, candidate.changes),
        *_own_file_edits(context),
        *_weakened_hooks(context),
    ]
    mixed = [
        Finding(
            code=FindingCode.MIXED_EDITS,
            path=path,
            message=f"{path} holds an edit of the user's as well as this phase's. To commit both, run "
            f"`keep-coding start {context.phase.id} --include {one_line(path)}`; otherwise undo the phase's edit.",
        )
        for path in candidate.mixed
    ]
    return judge([*maybe_the_users, *broken, *mixed, *_notes(context)], costs_attempt=bool(broken))


def written_outside_scope(context: GateContext, writes: Sequence[Write]) -> Iterator[Finding]:
    allowed = re.compile(globs.as_regex(context.phase.allowed_scope))
    inside = [write.change for write in writes if allowed.match(write.change.path)]
    for number, (change, command, _) in enumerate(
        each for each in writes if not allowed.match(each.change.path)
    ):
        advice = "" if number else _ASK_FOR_SCOPE if change.old else _IGNORE_OUTPUT
        message = f"{change.path} was {_verb(change)} by `{command}`, outside the phase's scope.{advice}"
        yield Finding(code=FindingCode.WRITTEN_BY_COMMAND, path=change.path, message=message)
    yield from _outward_links(context, inside)
    yield from _nested_repositories(context, inside)


def _outside_scope(context: GateContext) -> Iterator[Finding]:
    allowed = re.compile(globs.as_regex(context.phase.allowed_scope))
    for number, change in enumerate(
        each for each in context.candidate.changes if not allowed.match(each.path)
    ):
        advice = _ASK_WHOSE + (_IGNORE_OUTPUT if change.old is None and looks_generated(change.path) else "")
        message = f"{change.path} was {_verb(change)}, outside the phase's scope.{'' if number else advice}"
        yield Finding(code=FindingCode.OUT_OF_SCOPE, path=change.path, message=message)


def _verb(change: Change) -> str:
    return "added" if change.old is None else "deleted" if change.new is None else "changed"


def _outward_links(context: GateContext, changes: Sequence[Change]) -> Iterator[Finding]:
    for path, _, new in changes:
        if not (new and new.mode == SYMLINK_MODE and globs.matches(path, context.phase.allowed_scope)):
            continue
        target = context.repo.blobs([new.oid])[new.oid].decode(errors="replace")
        reached = posixpath.normpath(posixpath.join(posixpath.dirname(path), target))
        if reached.startswith(("/", "../", ".git/")) or reached in ("..", ".git"):
            yield Finding(
                code=FindingCode.LINK_LEAVES_REPOSITORY,
                path=path,
                message=f"{path} is a link to {one_line(target)}, outside the repository. Remove it.",
                fingerprint=fingerprint("link", path, target),
            )


def _nested_repositories(context: GateContext, changes: Sequence[Change]) -> Iterator[Finding]:
    """Git commits a nested repository as a bare link, which a clone can follow only if .gitmodules has its URL."""
    links = [each.path for each in changes if each.new and each.new.mode == SUBMODULE_MODE]
    if not links:
        return
    listing = context.repo.attempt(
        "config", "-z", "--list", "--blob", f"{context.candidate.tree}:.gitmodules"
    )
    settings = dict(each.partition("\n")[::2] for each in os.fsdecode(listing.stdout).split("\0"))
    declared = [
        path for key, path in settings.items() if key.endswith(".path") and f"{key[:-4]}url" in settings
    ]
    for path in links:
        if path not in declared and not context.may_be_the_users(path):
            message = (
                f"{path} is a Git repository of its own, so a commit would hold none of its files. Move {path}/.git "
                "away to commit them, or add it with `git submodule add URL`."
            )
            yield Finding(code=FindingCode.NESTED_REPOSITORY, path=path, message=message)


def _committed_ignored_files(context: GateContext) -> Iterator[Finding]:
    """The candidate leaves such files out, so one that it holds came with a commit made during the phase."""
    candidate = context.candidate
    for change in (*candidate.changes, *candidate.overwritten):
        if change.old is None and is_private(candidate.baseline, change.path):
            message = (
                f"{change.path} was ignored at `start`, and a commit made during this phase holds it. Take it out "
                f"of that commit, and keep the file: `git reset {(candidate.baseline.head or '')[:12]}` undoes the "
                "phase's commits and changes no file."
            )
            yield Finding(
                code=FindingCode.IGNORED_FILE_COMMITTED,
                path=change.path,
                message=message,
                fingerprint=fingerprint("ignored", change),
            )


def _hidden_by_new_rules(context: GateContext) -> Iterator[Finding]:
    """Build output under a rule that is being committed is ordinary; a rule that no diff shows is not."""
    candidate = context.candidate
    suspects = [
        path
        for path in candidate.new_ignored
        if not (globs.matches(path, context.phase.allowed_scope) or looks_generated(path))
        and not (is_host_settings(path) or holds_dependencies(context.repo.root / path))
    ]
    rules = ignore_rules(context.repo, suspects) if suspects else {}
    for path, (source, rule) in rules.items():
        if rule in candidate.baseline.ignore_rules or rule in _lines(context, candidate.base_tree, source):
            continue
        if rule in _lines(context, candidate.baseline.snapshot, source) or _is_a_tools_folder(
            context, source
        ):
            continue
        if rule not in _lines(context, candidate.tree, source) or _holds_source(context, path):
            message = f"{path} was added outside the phase's scope, and is hidden by the new rule `{rule}` in {source}."
            yield Finding(
                code=FindingCode.HIDDEN_BY_IGNORE,
                path=path,
                message=message + _ASK_WHOSE,
                fingerprint=fingerprint("hidden", path),
            )


def _is_a_tools_folder(context: GateContext, source: str) -> bool:
    """Caches and virtual environments carry a .gitignore of their own."""
    folder = (context.repo.root / source).parent
    return source.endswith("/.gitignore") and any(
        (folder / mark).exists() for mark in ("CACHEDIR.TAG", "pyvenv.cfg")
    )


def _holds_source(context: GateContext, path: str) -> bool:
    return is_source(path) or any(is_source(inner.name) for inner in (context.repo.root / path).glob("**/*"))


def _lines(context: GateContext, tree: str, path: str) -> list[str]:
    return [line.rstrip() for line in decode(context.repo.read(tree, path) or b"").splitlines()]


def _own_file_edits(context: GateContext) -> Iterator[Finding]:
    candidate = context.candidate
    if not candidate.own_changes:
        return

    from keepcoding.claims.checkpoint_records import review_edits

    homes = [home_in_tree(context.repo, tree) for tree in (candidate.base_tree, candidate.tree)]
    for change in candidate.own_changes:
        in_graph = (
            any(home.owns(change.path) for home in homes) or change.path == ".keep-coding/.gitattributes"
        )
        if not in_graph or is_source(change.path):
            message = (
                f"{change.path} was changed by hand, and only a checkpoint writes there. Undo the change."
            )
            yield Finding(code=FindingCode.OWN_FILE_EDITED, path=change.path, message=message)
    # A first claim that was killed leaves settings and side files, but no graph that could be missing a part.
    parts = [home.prefix + name for home in homes for name in FILES.values()]
    has_graph = any(context.repo.entries(tree, *parts) for tree in (candidate.base_tree, candidate.tree))
    for code, message, path in review_edits(context.repo, candidate.base_tree, candidate.tree):
        if has_graph or code != "GK101":
            yield Finding(code=code, message=message, path=path or None)


def _weakened_hooks(context: GateContext) -> Iterator[Finding]:
    before = context.candidate.baseline.hook_counts
    now = count_hooks(context.repo.root) if before else {}
    for path in (path for path, count in before.items() if now.get(path, 0) < count):
        message = f"Keep Coding's hooks in {path} were removed or switched off. Put them back."
        yield Finding(
            code=FindingCode.HOOKS_REMOVED, path=path, message=message, fingerprint=fingerprint("hooks", path)
        )


def _submodule_edits(context: GateContext) -> Iterator[Finding]:
    for path in context.candidate.dirty_submodules:
        if path not in context.candidate.baseline.dirty_submodules:
            message = (
                f"The submodule {path} has edits that this commit cannot hold. If you made them, commit them there, "
                "or undo them. If not, ask the user first."
            )
            yield Finding(code=FindingCode.SUBMODULE_EDITED, path=path, message=message)


def _notes(context: GateContext) -> Iterator[Finding]:
    candidate = context.candidate
    private = [path for path in candidate.draft_files if candidate.baseline.was_ignored(path)]
    if private := [each.path for each in candidate.left_out if each.path in private]:
        message = (
            f"These were ignored at `start`, so they stay uncommitted: {one_line(', '.join(private), 300)}."
        )
        yield Finding(
            code=FindingCode.LEFT_OUT, message=f"{message} Restore their ignore rule.", severity="note"
        )
    paths = [change.path for change in candidate.left_out if change.path not in candidate.draft_files]
    if paths := [path for path in paths if path not in candidate.mixed and not is_host_settings(path)]:
        message = f"Left uncommitted, as not the phase's work: {one_line(', '.join(paths[:5]), 300)}"
        message += f" and {counted(len(paths) - 5, 'more file')}." if len(paths) > 5 else "."
        if candidate.isolated:
            message += " Commands run without these edits; `keep-coding start --include PATH` adds one."
        yield Finding(code=FindingCode.LEFT_OUT, message=message, severity="note")
