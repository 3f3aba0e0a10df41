"""A phase changes only what its scope allows, and nothing that holds it to account."""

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
from keepcoding.gates.context import GateContext, Verdict, fingerprint, judge
from keepcoding.gates.hook_settings import count_hooks
from keepcoding.git.repository import SYMLINK_MODE, Change
from keepcoding.git.snapshots import ignore_rules

_ASK_FOR_SCOPE = ' Undo that, or ask the operator: `keep-coding request --scope GLOB --reason "WHY"`.'
_IGNORE_OUTPUT = (
    " If it is only output, have Git ignore it; ask with `keep-coding request --scope .gitignore` first."
)


def check(context: GateContext) -> Verdict:
    candidate = context.candidate
    broken = [
        *outside_scope(context, candidate.changes),
        *_hidden_by_new_rules(context),
        *_own_file_edits(context),
        *_weakened_hooks(context),
        *_submodule_edits(context),
    ]
    mixed = [
        Finding(
            code=FindingCode.MIXED_EDITS,
            path=path,
            message=f"{path} holds an edit from before `start` as well as this phase's. To commit both, run "
            f"`keep-coding start {context.phase.id} --include {one_line(path)}`; otherwise undo the phase's edit.",
        )
        for path in candidate.mixed
    ]
    return judge([*broken, *mixed, *_notes(context)], costs_attempt=bool(broken))


def outside_scope(
    context: GateContext, changes: Sequence[Change], written_by: str | None = None
) -> Iterator[Finding]:
    allowed = re.compile(globs.as_regex(context.phase.allowed_scope))
    advice = _ASK_FOR_SCOPE  # said once, however many files there are
    for change in changes:
        if not allowed.match(change.path):
            verb = "added" if change.old is None else "deleted" if change.new is None else "changed"
            if advice and change.old is None and (written_by or looks_generated(change.path)):
                advice = _IGNORE_OUTPUT
            by = f" by `{written_by}`" if written_by else ""
            message = f"{change.path} was {verb}{by}, outside the phase's scope.{advice}"
            advice = ""
            yield Finding(
                code=FindingCode.WRITTEN_BY_COMMAND if written_by else FindingCode.OUT_OF_SCOPE,
                path=change.path,
                message=message,
            )
        elif change.new and change.new.mode == SYMLINK_MODE:
            target = context.repo.blobs([change.new.oid])[change.new.oid].decode(errors="replace")
            reached = posixpath.normpath(posixpath.join(posixpath.dirname(change.path), target))
            if reached.startswith(("/", "../", ".git/")) or reached in ("..", ".git"):
                yield Finding(
                    code=FindingCode.LINK_LEAVES_REPOSITORY,
                    path=change.path,
                    message=f"{change.path} is a link to {one_line(target)}, outside the repository. Remove it.",
                    fingerprint=fingerprint("link", change.path, target),
                )


def _hidden_by_new_rules(context: GateContext) -> Iterator[Finding]:
    """Build output under a rule that is being committed is ordinary; a rule that no diff shows is not."""
    candidate = context.candidate
    suspects = [
        path for path in candidate.new_ignored if not globs.matches(path, context.phase.allowed_scope)
    ]
    rules = (
        ignore_rules(context.repo, [path for path in suspects if not looks_generated(path)])
        if suspects
        else {}
    )
    for path, (source, rule) in rules.items():
        if rule in candidate.baseline.ignore_rules or rule in _lines(context, candidate.base_tree, source):
            continue
        if rule in _lines(context, candidate.baseline.snapshot, source) or _is_a_tools_folder(
            context, source
        ):
            continue
        if rule not in _lines(context, candidate.tree, source) or _holds_source(context, path):
            message = f"{path} was added outside the phase's scope, and is hidden by the new rule `{rule}` in {source}."
            message += _ASK_FOR_SCOPE
            yield Finding(
                code=FindingCode.HIDDEN_BY_IGNORE,
                path=path,
                message=message,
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

    from keepcoding.claims.accepted import review_edits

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
            message = f"The submodule {path} has edits that this commit cannot hold. Commit them there, or undo them."
            yield Finding(code=FindingCode.SUBMODULE_EDITED, path=path, message=message)


def _notes(context: GateContext) -> Iterator[Finding]:
    candidate = context.candidate
    paths = [change.path for change in candidate.left_out if change.path not in candidate.draft_files]
    if paths := [path for path in paths if path not in candidate.mixed and not is_host_settings(path)]:
        message = f"Left uncommitted, as not the phase's work: {one_line(', '.join(paths[:5]), 300)}"
        message += f" and {counted(len(paths) - 5, 'more file')}." if len(paths) > 5 else "."
        if candidate.isolated:
            message += " Commands run without these edits; `keep-coding start --include PATH` adds one."
        yield Finding(code=FindingCode.LEFT_OUT, message=message, severity="note")
