"""The work tree as `start` found it, pinned so that Git keeps it."""

from collections.abc import Collection, Sequence

from keepcoding.claims.home import home_in_tree
from keepcoding.domain import globs
from keepcoding.domain.errors import RefusedError
from keepcoding.domain.model import did_you_mean
from keepcoding.domain.records import Baseline
from keepcoding.domain.text import one_line
from keepcoding.gates.hook_settings import count_hooks
from keepcoding.git import snapshots
from keepcoding.git.repository import FILE_MODE, Entry, Repository
from keepcoding.system.clock import now_ms
from keepcoding.workflow.changes.pulled_commits import reflog_mark

PINS = "refs/keep-coding/baselines/"
SAVED = "refs/keep-coding/saved/"


def take_baseline(repo: Repository) -> Baseline:
    taken_ms, head, snapshot = now_ms(), repo.head(), snapshots.snapshot(repo)
    earlier = [change.path for change in repo.changes(repo.tree_of(head), snapshot)]
    if earlier:  # uncommitted claims go with the next checkpoint, which must append to the same files
        home = home_in_tree(repo, snapshot)
        earlier = [path for path in earlier if not home.owns(path)]
    return Baseline(
        head=head,
        snapshot=snapshot,
        taken_ms=taken_ms,
        reflog_mark=reflog_mark(repo),
        left_out=earlier,
        staged_only=_staged_only(repo, head, snapshot),
        ignored=snapshots.ignored_paths(repo),
        ignore_rules=snapshots.untracked_ignore_rules(repo),
        dirty_submodules=snapshots.dirty_submodules(repo),
        hook_counts=count_hooks(repo.root),
    )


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


def pin_name(project_id: str, phase_id: str) -> str:
    return f"{PINS}{project_id}/{phase_id}"


def pin(repo: Repository, project_id: str, phase_id: str, baseline: Baseline) -> None:
    commit = snapshots.wrap_in_commit(
        repo, baseline.snapshot, baseline.head, f"The work tree at the start of {phase_id}"
    )
    repo.run("update-ref", pin_name(project_id, phase_id), commit)


def keep(repo: Repository, project_id: str, phase_id: str, tree: str, why: str) -> str:
    """Save a tree under a ref of its own, which only a person deletes."""
    commit = snapshots.wrap_in_commit(repo, tree, repo.head(), why)
    ref = f"{SAVED}{project_id}/{phase_id}-{commit[:8]}"
    repo.run("update-ref", ref, commit)
    return ref


def rescue(
    repo: Repository,
    project_id: str,
    phase_id: str,
    baseline: Baseline,
    paths: Sequence[str],
    committing: Sequence[str] = (),
) -> str | None:
    """Save the person's last copy of `paths`, and what only their index has of the files being committed."""
    at_start = repo.entries(baseline.snapshot) if paths else {}
    entries = {path: Entry(FILE_MODE, oid) for path in committing if (oid := baseline.staged_only.get(path))}
    entries |= {path: at_start[path] for path in paths if path in at_start}
    if not entries:
        return None
    return keep(
        repo,
        project_id,
        phase_id,
        snapshots.edit_tree(repo, repo.empty_tree, entries),
        "Edits from before the phase",
    )


def rescue_changed(repo: Repository, project_id: str, phase_id: str, baseline: Baseline) -> str | None:
    """For a phase that ends unfinished: save each earlier edit that the work tree no longer has as it was."""
    earlier = {*baseline.left_out, *baseline.included}
    since = repo.changes(baseline.snapshot, snapshots.snapshot(repo)) if earlier else []
    return rescue(
        repo, project_id, phase_id, baseline, [change.path for change in since if change.path in earlier]
    )


def rescue_pinned(repo: Repository, project_id: str, phase_id: str, still_needed: Collection[str]) -> None:
    """Like `rescue_changed`, where only the pin is left. A snapshot that is `still_needed` has another keeper."""
    name = pin_name(project_id, phase_id)
    head, snapshot = repo.resolve(f"{name}^"), repo.tree_of(name)
    if snapshot not in still_needed:
        earlier = [change.path for change in repo.changes(repo.tree_of(head), snapshot)]
        baseline = Baseline(head=head, snapshot=snapshot, taken_ms=0, reflog_mark="", left_out=earlier)
        rescue_changed(repo, project_id, phase_id, baseline)


def unpin(repo: Repository, project_id: str, *phase_ids: str) -> None:
    """A pin may hold private files, so it goes as soon as the phase no longer needs it."""
    if phase_ids:
        deletions = "".join(f"delete {pin_name(project_id, phase_id)}\n" for phase_id in phase_ids)
        repo.attempt("update-ref", "--stdin", stdin=deletions.encode())
