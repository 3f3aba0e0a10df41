"""Run the repository's own Git hooks, which the plumbing that makes the commit would skip.

They see the phase's whole change as staged, even if the agent has committed some of it. They run in a
temporary checkout, because hook managers stash unstaged edits, and a crash would strand the user's.
"""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from keepcoding.domain.errors import KeepCodingError
from keepcoding.domain.records import GitHooks
from keepcoding.domain.text import decode
from keepcoding.domain.verdicts import CommandRun, Finding
from keepcoding.execution.checkouts import Checkout, PrivateHead
from keepcoding.execution.executor import CommandExecutor, Job
from keepcoding.gates.acceptance import failure_of
from keepcoding.gates.context import SKIPPED, GateContext, Verdict, fingerprint, judge
from keepcoding.git.repository import Entry, Repository
from keepcoding.git.snapshots import edit_tree, wrap_in_commit
from keepcoding.system import machine
from keepcoding.system.links import copy_folder

_BEFORE_THE_COMMIT = ("pre-commit", "prepare-commit-msg", "commit-msg")
_FIRST_GIT_WITH_HOOK_RUN = (2, 36)
_POST_COMMIT_TIMEOUT_MS = 600_000
# The variables with which hook managers are told to skip their hooks.
_SWITCHES = (
    *("HUSKY", "HUSKY_SKIP_HOOKS", "SKIP", "PREK_SKIP", "LEFTHOOK", "LEFTHOOK_EXCLUDE"),
    *("OVERCOMMIT_DISABLE", "SKIP_SIMPLE_GIT_HOOKS"),
)
_MANAGER_SETTINGS = re.compile(
    r"\.husky/|\.lefthook/|\.pre-commit-config\.ya?ml$|\.?lefthook\.\w+$|\.overcommit\.yml$"
    r"|\.lintstagedrc|lint-staged\.config\.|\.commitlintrc|commitlint\.config\."
)


def find_hooks(repo: Repository, events: tuple[str, ...] = _BEFORE_THE_COMMIT) -> GitHooks:
    """Return the hooks that Git would run now. Their scripts are stored as blobs."""
    configured = repo.config("core.hookspath")
    scripts = {name: _folder(repo, configured) / name for name in events}
    contents = {name: path.read_bytes() for name, path in scripts.items() if _is_executable(path)}
    settings = [(key, value) for key, value in repo.settings if key.startswith("hook.")]
    if not (contents or any(key.endswith(".event") and value in events for key, value in settings)):
        return GitHooks()
    switches = {name: os.environ[name] for name in _SWITCHES if name in os.environ}
    return GitHooks(
        folder=configured, scripts=repo.write_blobs(contents), settings=settings, variables=switches
    )


def check(context: GateContext) -> Verdict:
    now = find_hooks(context.repo)
    findings = list(_findings_as_at_start(context, now))
    if now != GitHooks():
        with _checkout(context, now, context.candidate.tree) as place:
            failed, context.commit_message = _run_all(context, place, now, keeps_writes=True)
        findings += [failure_of(failed, context)] if failed else []
    had_hooks = now != GitHooks() or context.candidate.baseline.git_hooks != GitHooks()
    return judge(findings) if had_hooks else SKIPPED


def run_post_commit(home: Repository, tree: str, report: Callable[[str], None]) -> None:
    """Run it in the user's work tree once the commit has landed. As in Git, its failure changes nothing."""
    with suppress(KeepCodingError, OSError):
        if options := _job_options(home, find_hooks(home, ("post-commit",)), "post-commit"):
            job = Job("post-commit hook", "git", home.root, tree, _POST_COMMIT_TIMEOUT_MS, **options)
            CommandExecutor(home, report=report).run(job)


def _findings_as_at_start(context: GateContext, now: GitHooks) -> Iterator[Finding]:
    """Also run the hooks as they were at `start`, if they have been changed or switched off since."""
    candidate, hooks = context.candidate, context.candidate.baseline.git_hooks
    if hooks == GitHooks():
        return
    folder = _folder(context.repo, hooks.folder)
    edited: dict[str, Entry | None] = {
        path: old
        for path, old, _ in candidate.changes
        if old and (_MANAGER_SETTINGS.match(path) or (context.repo.root / path).is_relative_to(folder))
    }
    if hooks == now and not edited:
        return
    with _checkout(context, hooks, edit_tree(context.repo, candidate.tree, edited)) as place:
        failed, _ = _run_all(context, place, hooks, keeps_writes=False)
    if failed:
        finding = failure_of(failed, context)
        message = (
            f"{finding.message} That is the hook as it was at `start`, and it has been changed or switched off "
            "since. Make it pass, or ask the operator to waive this."
        )
        mark = fingerprint("hook at start", failed.command, candidate.code_tree)
        yield finding.model_copy(update={"message": message, "fingerprint": mark})


@contextmanager
def _checkout(context: GateContext, hooks: GitHooks, tree: str) -> Iterator[Checkout]:
    """Check out a tree with these hooks in place, on the branch as it was before the phase's change."""
    repo, candidate = context.repo, context.candidate
    heads = (candidate.parent, candidate.baseline.head)
    matching = [commit for commit in heads if repo.tree_of(commit) == candidate.base_tree]
    base = (
        matching[0] if matching else wrap_in_commit(repo, candidate.base_tree, heads[1], "Before the phase")
    )
    with context.workspace.checkout(tree, head=PrivateHead(candidate.branch, base)) as place:
        names = {key.rpartition(".")[0] for key, _ in hooks.settings if key.endswith(".event")}
        names |= {f"hook.{event}" for event in _BEFORE_THE_COMMIT}
        enabled = [(f"{name}.enabled", "true") for name in sorted(names)]  # unless `hooks.settings` disagrees
        place.configure([("core.hooksPath", str(_copy_hooks(repo, place, hooks))), *enabled, *hooks.settings])
        yield place


def _copy_hooks(repo: Repository, place: Checkout, hooks: GitHooks) -> Path:
    """Return the folder to run the hooks from. A script may find the root, or other scripts, from its own path."""
    source = _folder(repo, hooks.folder)
    scripts = dict(
        zip(hooks.scripts, map(repo.blobs(hooks.scripts.values()).get, hooks.scripts.values()), strict=True)
    )

    def differing(folder: Path) -> dict[str, bytes]:
        return {
            name: content
            for name, content in scripts.items()
            if content is not None
            and not (_is_executable(folder / name) and (folder / name).read_bytes() == content)
        }

    if source.is_relative_to(repo.root) and not source.is_relative_to(repo.common_dir):
        copy = place.root / source.relative_to(repo.root)
    elif source.is_relative_to(repo.common_dir) or differing(source):
        copy = place.git_dir / "hooks"
    else:
        return source
    made = []
    if source.is_dir() and not copy.exists():
        copy_folder(source, copy)
        made.append(copy)
    copy.mkdir(parents=True, exist_ok=True)
    for name, content in differing(copy).items():
        (copy / name).unlink(missing_ok=True)  # it may be a link
        (copy / name).write_bytes(content)
        (copy / name).chmod(0o755)
        made.append(copy / name)
    place.adjusted = [*place.adjusted, *(path.relative_to(place.root).as_posix() for path in made)]
    return copy


def _run_all(
    context: GateContext, place: Checkout, hooks: GitHooks, *, keeps_writes: bool
) -> tuple[CommandRun | None, str]:
    """Return the run that failed, if one did, and the commit message as the hooks left it."""

    def failure(event: str, *arguments: str) -> CommandRun | None:
        if not (options := _job_options(place, hooks, event, *arguments)):
            return None
        run = context.run_in(
            place, context.candidate.tree, f"{event} hook", "git", writable=(place.git_dir,), **options
        )
        if keeps_writes:
            context.workspace.record_writes(run.command, place)
        return None if run.succeeded else run

    if failed := failure("pre-commit"):
        return failed, context.commit_message
    file = place.git_dir / "COMMIT_EDITMSG"
    for message in (context.commit_message, *filter(None, [context.request.fallback_message])):
        file.write_bytes(message.encode())
        failed = failure("prepare-commit-msg", str(file), "message") or failure("commit-msg", str(file))
        if not failed:
            return None, file.read_text(encoding="utf-8", errors="replace")
    return failed, context.commit_message


def _job_options(place: Repository, hooks: GitHooks, event: str, *arguments: str) -> dict[str, Any]:
    """Return the fields of the `Job` that runs all the hooks of one event, or nothing if it has none."""
    if event not in hooks.scripts and all(value != event for _, value in hooks.settings):
        return {}
    script = _folder(place, place.config("core.hookspath")) / event
    content = script.read_bytes() if event in hooks.scripts else b""
    if place.git_version >= _FIRST_GIT_WITH_HOOK_RUN:
        argv = [shutil.which("git") or "git", "hook", "run", "--ignore-missing", event, "--"]
    elif event in hooks.scripts:
        is_shell_script = not content.startswith(b"#!") and b"\0" not in content[:512]
        argv = ["sh", str(script)] if is_shell_script or not machine.STARTS_SCRIPTS else [str(script)]
    else:
        return {}
    commands = [value for key, value in hooks.settings if key.endswith(".command")]
    return {
        "argv": [*argv, *arguments],
        "env": {name: "" for name in _SWITCHES if name in os.environ} | hooks.variables | {"GIT_EDITOR": ":"},
        "git_hook": True,
        "script": "\n".join([decode(content), *commands]),
    }


def _folder(repo: Repository, configured: str | None) -> Path:
    return repo.root / os.path.expanduser(configured) if configured else repo.common_dir / "hooks"


def _is_executable(path: Path) -> bool:
    return path.is_file() and os.access(path, os.X_OK)
