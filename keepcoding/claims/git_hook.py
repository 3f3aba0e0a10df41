"""Install the pre-commit hook. It is a shell script, so a commit that leaves the graph alone never starts Python."""

import itertools
import os
import re
from functools import partial

from keepcoding.claims.change_plan import ChangePlan
from keepcoding.claims.git_settings import FIND_PROGRAM, PROGRAM_KEY
from keepcoding.claims.home import AT_ROOT, FILES, NESTED
from keepcoding.claims.storage import read_regular
from keepcoding.git.repository import Repository
from keepcoding.system.files import write_atomically

_TAG = "# Keep Coding claims hook."
_CHAINED = ".before-keep-coding"
_HUSKY_FILE = "keep-coding-claims"
_ENTRY = "claims pre-commit"
_WATCHED = " ".join([*FILES.values(), AT_ROOT.folders[1], *NESTED.folders])
_PLAIN_SH = re.compile(rb"#!.*[/ ]sh\r?\n")
_READS_ITS_NAME = re.compile(rb"basename\W{1,5}(?:0|PROGRAM_NAME|__file__|sys\.argv)|\$\{0##")

SCRIPT = f"""\
#!/bin/sh
{_TAG} `keep-coding claims init` rewrites this file.
# Hooks that were here before it were renamed to pre-commit{_CHAINED}*, and run first.
for earlier in "$0"{_CHAINED}*; do
    test -x "$earlier" || continue
    read -r first_line <"$earlier"
    case $first_line in
    '#!'*[/\\ ]sh) KEEP_CODING_HOOK=$earlier sh -c '. "$KEEP_CODING_HOOK"' "$0" "$@" ;; # under its old name
    *) "$earlier" "$@" ;;
    esac || exit
done

git diff --cached --quiet --no-ext-diff --no-textconv -- {_WATCHED} && exit 0
{FIND_PROGRAM}
if ! command -v "$1" >/dev/null; then
    echo "The claim graph cannot be checked: install Keep Coding, then run 'keep-coding claims init'." >&2
    git config --get {PROGRAM_KEY} >/dev/null && exit 1
    exit 0 # this clone never asked for the check, and only shares the folder of hooks
fi
exec "$@" {_ENTRY}
""".encode()


def hook_path(repo: Repository) -> str:
    """Ask Git for the hook's path, which takes `core.hooksPath` and linked worktrees into account."""
    return os.path.normpath(repo.root / repo.text("rev-parse", "--git-path", "hooks") / "pre-commit")


def is_installed(repo: Repository) -> bool:
    hook = hook_path(repo)
    if script := _husky_script(hook):
        return _ENTRY.encode() in (read_regular(script) or b"")
    return os.access(hook, os.X_OK) and _ENTRY.encode() in (read_regular(hook) or b"")


def plan_hook(changes: ChangePlan, repo: Repository) -> None:
    hook = hook_path(repo)
    name = os.path.relpath(hook, repo.root) if hook.startswith(os.path.join(repo.root, "")) else hook
    folder = os.path.dirname(hook)
    if os.path.exists(folder) and not os.path.isdir(folder):
        changes.warnings.append(f"Hooks are switched off (core.hooksPath is {folder}); none was installed.")
        return

    if script := _husky_script(hook):
        _plan_for_husky(changes, repo, script)
        return

    def write() -> None:
        write_atomically(hook, SCRIPT, 0o755)

    present = read_regular(hook) or b""
    if not os.path.lexists(hook):
        changes.add("CREATE", name, "missing", write)
    elif _TAG.encode() in present:
        current = present == SCRIPT and os.access(hook, os.X_OK)
        changes.add(*(("SKIP", name, "exists") if current else ("REFRESH", name, "an older hook", write)))
    elif _ENTRY.encode() in present:
        changes.add("SKIP", name, "it checks the claim graph already")
    elif _READS_ITS_NAME.search(present) and not _PLAIN_SH.match(present):
        changes.add("SKIP", name, "another hook, which would not work under a new name")
        changes.warnings.append(f"To check claims at commit, have {name} run: keep-coding {_ENTRY}")
    else:
        kept = _name_to_keep(hook, present)
        reason = f"kept as {os.path.basename(kept)}, and runs first"
        changes.add("MOVE", name, reason, lambda: os.replace(hook, kept))
        changes.add("CREATE", name, "checks the staged graph", write)


def _husky_script(hook: str) -> str | None:
    """Return the script that husky's generated hook runs. husky rewrites its folder `_` at each install."""
    folder = os.path.dirname(hook)
    is_generated = os.path.basename(folder) == "_" and os.path.isfile(os.path.join(folder, "h"))
    return os.path.join(os.path.dirname(folder), "pre-commit") if is_generated else None


def _plan_for_husky(changes: ChangePlan, repo: Repository, script: str) -> None:
    """Keep our check in a file of its own, and call it first from the user's script."""
    ours, present = os.path.join(os.path.dirname(script), _HUSKY_FILE), read_regular(script) or b""
    call = f'sh "$(dirname "$0")/{_HUSKY_FILE}" # keep-coding {_ENTRY}\n'.encode()
    end = present.find(b"\n") + 1 if present.startswith(b"#!") else 0
    with_call = present if _ENTRY.encode() in present else present[:end] + call + present[end:]
    for path, content in ((ours, SCRIPT), (script, with_call)):
        name, before = os.path.relpath(path, repo.root), read_regular(path)
        if before == content:
            changes.add("SKIP", name, "exists")
        else:
            action = "CREATE" if before is None else "REFRESH"
            changes.add(action, name, "checks the staged graph", partial(write_atomically, path, content))


def _name_to_keep(hook: str, content: bytes) -> str:
    """Return a backup name for a hook.

    An identical backup is reused, so that a reinstalled hook does not run twice.
    """
    names = (f"{hook}{_CHAINED}{f'-{number}' if number > 1 else ''}" for number in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name) or read_regular(name) == content)
