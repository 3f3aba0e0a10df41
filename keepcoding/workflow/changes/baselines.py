"""Record the work tree as `start` finds it, and pin that so that Git keeps it."""

from collections.abc import Collection, Sequence
from itertools import islice

from keepcoding.claims.home import home_in_tree
from keepcoding.domain import globs
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import did_you_mean
from keepcoding.domain.records import Baseline
from keepcoding.domain.text import one_line
from keepcoding.ecosystems.paths import is_source
from keepcoding.execution.ignored_files import files_in, holds_dependencies
from keepcoding.gates.git_hooks import find_hooks
from keepcoding.gates.hook_settings import count_hooks
from keepcoding.git import saved, snapshots
from keepcoding.git.raw_files import hidden_by_filters
from keepcoding.git.repository import FILE_MODE, Entry, Repository
from keepcoding.system.clock import now_ms
from keepcoding.workflow.changes.pulled_commits import reflog_mark

PINS = f"{saved.OUR_REFS}baselines/"
_MAX_FILES_LISTED = 500


def take_baseline(repo: Repository) -> Baseline:
    taken_ms, head, snapshot = now_ms(), repo.head(), snapshots.snapshot(repo)
    earlier = [change.path for change in repo.changes(repo.tree_of(head), snapshot)]
    if earlier:  # uncommitted claims go with the next checkpoint, which must append to the same files
        home = home_in_tree(repo, snapshot)
        earlier = [path for path in earlier if not home.owns(path)]
    ignored = snapshots.ignored_paths(repo)
    return Baseline(
        head=head,
        snapshot=snapshot,
        taken_ms=taken_ms,
        reflog_mark=reflog_mark(repo),
        left_out=earlier,
        staged_only=_staged_only(repo, head, snapshot),
        unfiltered={path: entry.oid for path, entry in hidden_by_filters(repo).items()},
        ignored=ignored,
        ignored_sources=_source_files(repo, ignored),
        ignore_rules=snapshots.untracked_ignore_rules(repo),
        dirty_submodules=snapshots.dirty_submodules(repo),
        hook_counts=count_hooks(repo.root),
        git_hooks=find_hooks(repo),
    )


def _source_files(repo: Repository, ignored: list[str]) -> dict[str, list[str]]:
    listed = {}
    for folder in (
        each for each in ignored if each.endswith("/") and not holds_dependencies(repo.root / each)
    ):
        files = list(islice(files_in(repo.root, folder), _MAX_FILES_LISTED))
        if len(files) < _MAX_FILES_LISTED and "__pycache__" not in folder:
            listed[folder] = list(filter(is_source, files))
    return listed


def _staged_only(repo: Repository, head: str | None, snapshot: str) -> dict[str, str]:
    def staged_against(tree: str) -> dict[str, str]:
        fields = repo.fields("diff-index", "--cached", "-z", "--no-renames", "--diff-filter=AM", tree)
        return {path: summary.split()[3] for summary, path in zip(fields[::2], fields[1::2], strict=True)}

    staged = staged_against(head or repo.empty_tree)
    unlike_work_tree = staged_against(snapshot) if staged else {}
    return {path: oid for path, oid in staged.items() if path in unlike_work_tree}


def include(baseline: Baseline, patterns: Sequence[str]) -> None:
    """Make earlier edits part of the phase: they will be judged by its gates, and committed with it."""
    for pattern in patterns:
        known = [*baseline.left_out, *baseline.included]
        if globs.matches(pattern, baseline.ignored):  # it counts once the phase stops ignoring it
            baseline.included.append(pattern)
            continue
        if not any(globs.matches(path, [pattern]) for path in known):
            message = (
                f"`{one_line(pattern)}` had no uncommitted edit at `start`.{did_you_mean(pattern, known)}"
            )
            raise RefusedError(
                "nothing-to-include", message, "Name a path that `start` listed as an earlier edit."
            )
        baseline.included += [path for path in baseline.left_out if globs.matches(path, [pattern])]
        baseline.left_out = [path for path in baseline.left_out if path not in baseline.included]
        baseline.edited_by_user = [path for path in baseline.edited_by_user if path not in baseline.included]


def pin_name(project_id: str, phase_id: str) -> str:
    return f"{PINS}{project_id}/{phase_id}"


def pin(repo: Repository, project_id: str, phase_id: str, baseline: Baseline) -> None:
    """The ref holds none of the user's uncommitted work, so that no push can send that."""
    more = [*baseline.unfiltered.values(), *([baseline.paused.snapshot] if baseline.paused else [])]
    more += baseline.git_hooks.scripts.values()
    message = f"The work tree at the start of {phase_id}"
    ref, public = pin_name(project_id, phase_id), repo.tree_of(baseline.head)
    saved.set_ref(repo, ref, baseline.head, public, baseline.snapshot, message, more)


def rescue(
    repo: Repository,
    project_id: str,
    phase_id: str,
    baseline: Baseline,
    paths: Sequence[str],
    committing: Sequence[str] = (),
) -> saved.Saved | None:
    """Save the user's last copy of `paths`, and what only their index has of the files being committed."""
    at_start = repo.entries(baseline.snapshot) if paths else {}
    entries = {path: Entry(FILE_MODE, oid) for path in committing if (oid := baseline.staged_only.get(path))}
    entries |= {path: at_start[path] for path in paths if path in at_start}
    entries |= {path: Entry(FILE_MODE, oid) for path in paths if (oid := baseline.unfiltered.get(path))}
    if not entries:
        return None
    return saved.save_entries(
        repo, f"{project_id}/{phase_id}", entries, "The user's edits that a phase overwrote"
    )


def rescue_changed(
    repo: Repository, project_id: str, phase_id: str, baseline: Baseline
) -> saved.Saved | None:
    """Save each edit of the user's that the work tree no longer has, when a phase ends unfinished."""
    earlier = {*baseline.left_out, *baseline.included}
    since = repo.changes(baseline.snapshot, snapshots.snapshot(repo)) if earlier else []
    return rescue(repo, project_id, phase_id, baseline, [each.path for each in since if each.path in earlier])


def rescue_pinned(repo: Repository, project_id: str, phase_id: str, still_needed: Collection[str]) -> None:
    """Do as `rescue_changed` does when only the pin is left, unless another phase has taken the snapshot over."""
    name = pin_name(project_id, phase_id)
    head, snapshot = repo.resolve(f"{name}^"), repo.tree_of(saved.full_revision(repo, name))
    if snapshot not in still_needed:
        earlier = [change.path for change in repo.changes(repo.tree_of(head), snapshot)]
        baseline = Baseline(head=head, snapshot=snapshot, taken_ms=0, reflog_mark="", left_out=earlier)
        rescue_changed(repo, project_id, phase_id, baseline)


def unpin(repo: Repository, project_id: str, *phase_ids: str) -> None:
    if phase_ids:
        deletions = "".join(f"delete {pin_name(project_id, phase_id)}\n" for phase_id in phase_ids)
        repo.attempt("update-ref", "--stdin", stdin=deletions.encode())
        saved.release_unused_packs(repo)
