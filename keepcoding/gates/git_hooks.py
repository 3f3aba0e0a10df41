"""The repository's own pre-commit and commit-msg hooks, which the plumbing that commits would skip.

They run in a temporary checkout: hook managers stash unstaged edits, and a kill would strand the user's.
"""

import os
from pathlib import Path

from keepcoding.domain.verdicts import CommandRun
from keepcoding.gates.acceptance import failure_of
from keepcoding.gates.context import GateContext, Verdict, judge
from keepcoding.git.repository import Repository
from keepcoding.system import machine


def check(context: GateContext) -> Verdict:
    candidate = context.candidate
    configured = context.repo.config("core.hookspath")
    folder = (
        context.repo.root / os.path.expanduser(configured)
        if configured
        else context.repo.common_dir / "hooks"
    )
    hooks = [
        hook
        for hook in (folder / "pre-commit", folder / "commit-msg")
        if hook.is_file() and os.access(hook, os.X_OK)
    ]
    if not hooks:
        return judge([])

    with context.workspace.checkout(candidate.tree, head=candidate.branch or candidate.parent) as place:
        for hook in hooks:
            # A hook kept in the repository finds the root from its own path, so run the checkout's copy.
            copy = (
                place.root / hook.relative_to(context.repo.root)
                if hook.is_relative_to(context.repo.root)
                else hook
            )
            run_hook = _run_commit_msg if hook.name == "commit-msg" else _run
            run = run_hook(context, place, copy if copy.exists() else hook)
            context.workspace.record_writes(run.command, place)
            if not run.succeeded:
                return judge([failure_of(run, context)])
    return judge([])


def _run_commit_msg(context: GateContext, place: Repository, hook: Path) -> CommandRun:
    message_file = place.git_dir / "COMMIT_EDITMSG"
    for message in (context.commit_message, *filter(None, [context.request.fallback_message])):
        message_file.write_bytes(message.encode())
        run = _run(context, place, hook, str(message_file))
        if run.succeeded:
            context.commit_message = message_file.read_text(encoding="utf-8", errors="replace")
            break
    return run


def _run(context: GateContext, place: Repository, hook: Path, *arguments: str) -> CommandRun:
    with hook.open("rb") as script:
        needs_shell = script.read(2) != b"#!" and b"\0" not in script.read(512)
    argv = [*(["sh"] if needs_shell or not machine.STARTS_SCRIPTS else []), str(hook), *arguments]
    return context.run_in(
        place,
        context.candidate.tree,
        f"{hook.name} hook",
        "git",
        argv=argv,
        git_hook=True,
        writable=(place.git_dir,),
    )
