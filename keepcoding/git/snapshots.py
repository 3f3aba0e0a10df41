"""Trees made from the work tree, or from other trees, without touching the user's index."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from keepcoding.domain.errors import OperationalError
from keepcoding.domain.hook_settings import HOST_WORKTREES
from keepcoding.domain.paths import ALWAYS_IGNORED, OWN_FOLDER, looks_generated
from keepcoding.git.drafts import excluded_drafts
from keepcoding.git.repository import SUBMODULE_MODE, Entry, Repository
from keepcoding.git.tree_edits import TreeEdit
from keepcoding.system.scratch import scratch_folder

# Settings that would let an edit go unseen, or write beside the user's index.
SEE_EVERYTHING = (
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.fsmonitor=false",
)
_PRIVATE_INDEX = (
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.safecrlf=false",
    f"core.hooksPath={os.devnull}",
)
_TOOLS_MARKS = ("CMakeCache.txt", "pyvenv.cfg")
_ANONYMOUS = {
    f"GIT_{role}_{field}": value
    for role in ("AUTHOR", "COMMITTER")
    for field, value in (("NAME", "Keep Coding"), ("EMAIL", "keep-coding@localhost"))
}


class PrivateIndex:
    """Runs Git on an index of our own, with caches ignored."""

    def __init__(self, repo: Repository, folder: Path) -> None:
        self.path = folder / "index"
        self._repo = repo
        self._excludes = excludes = folder / "excludes"
        excludes.write_bytes(os.fsencode("\n".join(_default_ignore_rules(repo)) + "\n"))
        settings = (*SEE_EVERYTHING, *_PRIVATE_INDEX, f"core.excludesFile={excludes}")
        self._options = [word for setting in settings for word in ("-c", setting)]

    def copy_real_index(self) -> None:
        try:
            shutil.copy2(self._repo.git_dir / "index", self.path)  # without its time, same-second edits hide
        except FileNotFoundError:
            pass

    def ignore(self, paths: Iterable[str]) -> None:
        escaped = (re.sub(r"([*?\[\\])", r"\\\1", path) for path in paths)
        with self._excludes.open("ab") as excludes:
            excludes.writelines(os.fsencode(f"/{path}\n") for path in escaped)

    def git(self, *arguments: str, records: Iterable[str] = ()) -> str:
        stdin = os.fsencode("".join(f"{record}\0" for record in records))
        return self._repo.text(
            *self._options, *arguments, stdin=stdin, env={"GIT_INDEX_FILE": str(self.path)}
        )

    def put(self, entries: Mapping[str, Entry | None]) -> None:
        """None removes a path."""
        null = Entry("0", "0" * (64 if self._repo.hash_name == "sha256" else 40))
        removals_first = sorted(entries.items(), key=lambda item: item[1] is not None)
        records = [f"{' '.join(entry or null)}\t{path}" for path, entry in removals_first]
        self.git("update-index", "--add", "--replace", "-z", "--index-info", records=records)


@contextmanager
def private_index(repo: Repository) -> Iterator[PrivateIndex]:
    with scratch_folder("index") as folder:
        yield PrivateIndex(repo, folder)


def snapshot(repo: Repository) -> str:
    """Return the tree of all that is in the work tree and not ignored."""
    sparse = repo.enabled("core.sparsecheckout")
    with private_index(repo) as index:
        index.copy_real_index()
        flagged = [
            record for record in index.git("ls-files", "-v", "-z").split("\0")[:-1] if record[0] != "H"
        ]
        assumed = [record[2:] for record in flagged if record[0] in "hs"]
        skipped = [record[2:] for record in flagged if record[0] in "Ss"]
        if sparse:  # what a sparse checkout leaves out is not deleted
            skipped = [path for path in skipped if os.path.lexists(repo.root / path)]
        for flag, paths in (("--no-assume-unchanged", assumed), ("--no-skip-worktree", skipped)):
            if paths:
                index.git("update-index", flag, "-z", "--stdin", records=paths)
        add = ["add", "--all", *(["--sparse"] if sparse else [])]
        try:
            index.git(*add)
        except OperationalError:  # Git can add nothing while a nested repository has no commit
            untracked = index.git("ls-files", "--others", "--exclude-standard", "-z").split("\0")
            empty = [
                path
                for path in untracked
                if path.endswith("/") and not Repository.at(repo.root / path).head()
            ]
            index.ignore(empty)
            index.git(*add)
            # Its files are in no commit, so it must show as a change like any other nested repository.
            index.put({path.rstrip("/"): Entry(SUBMODULE_MODE, repo.empty_tree) for path in empty})
        return index.git("write-tree")


def edit_tree(repo: Repository, tree: str, entries: Mapping[str, Entry | None]) -> str:
    """Return `tree` with these paths replaced, or removed where the entry is None."""
    return TreeEdit(repo, tree, entries).write() if entries else tree


def wrap_in_commit(repo: Repository, tree: str, parent: str | None, message: str) -> str:
    """Make a commit for our own bookkeeping, which needs no identity and no signature."""
    parents = ["-p", parent] if parent else []
    return repo.text("commit-tree", "--no-gpg-sign", *parents, "-m", message, tree, env=_ANONYMOUS)


def ignored_paths(repo: Repository) -> list[str]:
    """Return the untracked files that a snapshot leaves out. A wholly ignored folder is one path, ending in a slash."""
    with private_index(repo) as index:
        index.copy_real_index()
        options = (
            "--porcelain",
            "-z",
            "--no-renames",
            "--ignored=matching",
            "-unormal",
            "--ignore-submodules=all",
        )
        records = index.git("status", *options).split("\0")
    paths, drafts = (each[3:] for each in records if each.startswith("!! ")), excluded_drafts(repo)
    return [
        path for path in paths if not path.startswith((OWN_FOLDER, *HOST_WORKTREES)) and path not in drafts
    ]


def ignore_rules(repo: Repository, paths: Iterable[str]) -> dict[str, tuple[str, str]]:
    """Map each path that the user's own rules ignore to the file that holds the rule, and the rule."""
    asked = os.fsencode("".join(f"./{path}\0" for path in paths))
    answer = repo.attempt(
        "check-ignore", "-v", "-z", "--stdin", stdin=asked, env={"GIT_LITERAL_PATHSPECS": "0"}
    )
    fields = os.fsdecode(answer.stdout).split("\0")[:-1]
    return {
        fields[at + 3].removeprefix("./"): (fields[at], fields[at + 2]) for at in range(0, len(fields), 4)
    }


def untracked_ignore_rules(repo: Repository) -> list[str]:
    """Return the rules that no diff shows: `info/exclude`, the user's global file, and our caches."""
    return [*_default_ignore_rules(repo), *_lines(repo.common_dir / "info" / "exclude")]


def dirty_submodules(repo: Repository) -> list[str]:
    """Return the submodules with edits of their own, which no snapshot of this repository can hold."""
    if not (repo.root / ".gitmodules").exists():
        return []
    staged = repo.fields("ls-files", "--stage", "-z")
    paths = [record.partition("\t")[2] for record in staged if record.startswith(SUBMODULE_MODE)]
    present = {
        path: Repository.at(repo.root / path) for path in paths if (repo.root / path / ".git").exists()
    }
    return [
        path
        for path, submodule in present.items()
        if snapshot(submodule) != submodule.tree_of(submodule.head()) or dirty_submodules(submodule)
    ]


def _default_ignore_rules(repo: Repository) -> list[str]:
    config_home = os.environ.get("XDG_CONFIG_HOME") or "~/.config"
    personal = repo.config("core.excludesfile") or f"{config_home}/git/ignore"
    generated = ["/target/"] if (repo.root / "Cargo.toml").exists() else []
    for folder in os.listdir(repo.root):
        if looks_generated(f"{folder}/") and any(
            os.path.exists(repo.root / folder / mark) for mark in _TOOLS_MARKS
        ):
            generated.append(f"/{folder}/")
    # The original Keep Coding's state, and the locks of the claim graph's writers.
    ours = ["/.keep-coding/state.db*", "/.keep-coding/worktrees/", "**/graph/*.json.lock"]
    ours += ["*.keep-coding-tmp", *(f"/{folder}" for folder in HOST_WORKTREES)]
    return [*_lines(repo.root / os.path.expanduser(personal)), *ALWAYS_IGNORED, *generated, *ours]


def _lines(path: Path) -> list[str]:
    try:
        return [line.rstrip() for line in os.fsdecode(path.read_bytes()).lstrip("\ufeff").splitlines()]
    except OSError:
        return []
