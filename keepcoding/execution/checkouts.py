"""A temporary work tree of any Git tree, where commands cannot change the user's files."""

import math
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from keepcoding.domain.codes import FindingCode
from keepcoding.domain.text import one_line
from keepcoding.domain.verdicts import Finding
from keepcoding.execution.copies import MAX_DATA_BYTES, MAX_DATA_FILES, Copier
from keepcoding.execution.local_settings import keep_local_settings
from keepcoding.execution.spare_checkouts import Spare
from keepcoding.git.repository import SUBMODULE_MODE, SYMLINK_MODE, Entry, Repository
from keepcoding.git.snapshots import SEE_EVERYTHING, wrap_in_commit
from keepcoding.system.scratch import scratch_folder

_NO_SIDE_EFFECTS = (f"core.hooksPath={os.devnull}", "core.splitIndex=false")
_OPTIONS = [word for setting in (*_NO_SIDE_EFFECTS, *SEE_EVERYTHING) for word in ("-c", setting)]


class PrivateHead(NamedTuple):
    """Asks for a checkout with refs of its own, in which `branch` is checked out and points to `commit`."""

    branch: str | None
    commit: str | None


class Checkout(Repository):
    """A work tree of ours, with what it takes from the user's."""

    adjusted: Collection[str] = ()  # the paths that differ from its tree from the beginning
    warnings: Collection[Finding] = ()

    def configure(self, settings: Iterable[tuple[str, str]]) -> None:
        """Add to the configuration of a checkout that has a `PrivateHead`."""
        with (self.git_dir / "config").open("ab") as file:
            file.writelines(_setting_line(key, value) for key, value in settings)
        vars(self).pop("settings", None)

    def switch_to(self, tree: str) -> None:
        """Make the tracked files those of `tree`. Git writes only the ones that differ."""
        options = ("--reset", "-u", "--no-sparse-checkout", "--no-recurse-submodules")
        self.run(*_OPTIONS, "read-tree", *options, tree)

    def share(self, repo: Repository, tree: str, known_tree: str) -> None:
        """Give `repo` the objects of a tree that was made here, if they are stored apart."""
        if tree != known_tree and self.common_dir != repo.common_dir:
            wanted = f"{tree}\n^{known_tree}\n".encode()
            pack = self.run("pack-objects", "--revs", "--local", "--stdout", "-q", stdin=wanted)
            repo.run("unpack-objects", "-q", stdin=pack)

    def fill(
        self,
        source: Path,
        ignored: Iterable[str],
        edited: Iterable[str],
        without: Collection[str] = (),
        latest: float = math.inf,
    ) -> None:
        """Copy the `ignored` paths of the work tree `source`, and the local settings among its `edited` ones."""
        copier = Copier(source, self.root, without, latest)
        copier.copy(ignored)
        settings = keep_local_settings(source, self.root, edited)
        self.adjusted = {*self.adjusted, *settings}
        if tracked := self.adjusted and self.fields("ls-files", "-z", "--", *self.adjusted):
            self.run(*_OPTIONS, "update-index", "--skip-worktree", "--", *tracked)
        self.warnings = [*map(_too_large, copier.left_out), *map(_kept_setting, settings)]


@contextmanager
def temporary_checkout(
    repo: Repository,
    tree: str,
    *,
    ignored: Iterable[str] = (),
    edited: Iterable[str] = (),
    without: Collection[str] = (),
    head: str | PrivateHead | None = None,
    reuse: bool = False,
) -> Iterator[Checkout]:
    """Check out `tree`, and fill it from the work tree of `repo` as `Checkout.fill` describes.

    HEAD is a commit of `tree`, unless `head` names another: then the difference is staged.
    Git is never told of this work tree, so a crash leaves nothing behind in the repository.
    With `reuse`, the tracked files of a large tree come from an earlier checkout, and go on to the next.
    """
    with scratch_folder("checkout") as folder:
        scratch = folder.resolve()
        entries = repo.entries(tree)
        checkout = _empty_checkout(repo, tree, scratch / "tree" / repo.root.name, scratch / "git", head)
        spare = Spare(repo, entries if reuse else {}, checkout, scratch)
        spare.take()
        checkout.switch_to(tree)
        spare.remember_index()
        _add_submodules(repo, entries, checkout.root, scratch / "git")
        checkout.adjusted = outward = _remove_outward_links(repo.root, checkout.root, entries)
        ignored = [*outward, *ignored]
        checkout.fill(repo.root, ignored, edited, without, latest=spare.born)
        _date_before((checkout.root / path for path in ignored if path not in entries), spare.born - 3600)
        yield checkout
        spare.give_back(private=checkout.adjusted)


def _empty_checkout(
    repo: Repository, tree: str, root: Path, git_dir: Path, head: str | PrivateHead | None
) -> Checkout:
    root.mkdir(parents=True, exist_ok=True)
    git_dir.mkdir()
    if isinstance(head, PrivateHead):
        return private_repository(repo, root, head)
    return _linked_work_tree(repo, root, git_dir, head or wrap_in_commit(repo, tree, repo.head(), "Snapshot"))


def _add_submodules(repo: Repository, entries: Mapping[str, Entry], root: Path, git_dir: Path) -> None:
    if ".gitmodules" not in entries:
        return
    submodules = [(path, entry.oid) for path, entry in entries.items() if entry.mode == SUBMODULE_MODE]
    for number, (path, commit) in enumerate(submodules):
        if (repo.root / path / ".git").exists():
            module, own_git_dir = Repository.at(repo.root / path), git_dir / f"module-{number}"
            _empty_checkout(module, commit, root / path, own_git_dir, commit).switch_to(commit)
            _add_submodules(module, module.entries(commit), root / path, own_git_dir)


def _linked_work_tree(repo: Repository, root: Path, git_dir: Path, commit: str) -> Checkout:
    uses_reftable = repo.config("extensions.refstorage") == "reftable"
    (git_dir / "commondir").write_bytes(os.fsencode(repo.common_dir) + b"\n")
    (git_dir / "HEAD").write_bytes(b"ref: refs/heads/.invalid\n" if uses_reftable else f"{commit}\n".encode())
    (root / ".git").write_bytes(b"gitdir: " + os.fsencode(git_dir) + b"\n")
    checkout = Checkout(Repository.at(root).location)
    if uses_reftable:
        (git_dir / "reftable").mkdir()
        checkout.run(*_OPTIONS, "update-ref", "--no-deref", "HEAD", commit)
    return checkout


def private_repository(repo: Repository, root: Path, head: PrivateHead) -> Checkout:
    """Make a repository that borrows the objects and settings of `repo`, and starts with a copy of its refs."""
    git_dir = root / ".git"
    for folder in ("refs", "objects/info", "info"):
        (git_dir / folder).mkdir(parents=True)
    for name in ("shallow", "info/attributes", "info/exclude"):
        if (repo.common_dir / name).is_file():
            shutil.copyfile(repo.common_dir / name, git_dir / name)
    listed = repo.text(
        "for-each-ref", "--format=%(refname) %(objectname)", "refs/heads", "refs/tags", "refs/remotes"
    )
    refs = dict(line.split(" ") for line in listed.split("\n") if line) | {head.branch: head.commit}
    texts = {
        "HEAD": f"ref: {head.branch}\n" if head.branch else f"{head.commit or 'ref: refs/heads/main'}\n",
        "packed-refs": "".join(f"{commit} {name}\n" for name, commit in refs.items() if name and commit),
        "objects/info/alternates": f"{(repo.common_dir / 'objects').as_posix()}\n",
    }
    for name, text in texts.items():
        (git_dir / name).write_bytes(os.fsencode(text))
    checkout = Checkout(Repository.at(root).location)
    checkout.configure(
        [
            ("core.repositoryFormatVersion", "1"),
            ("extensions.objectFormat", repo.hash_name),
            ("lfs.storage", str(repo.common_dir / "lfs")),
            ("include.path", str(repo.common_dir / "config")),
            *(("core.bare", "false"), ("core.sparseCheckout", "false"), ("core.fsmonitor", "false")),
        ]
    )
    return checkout


def _setting_line(key: str, value: str) -> bytes:
    def quoted(text: str) -> str:
        return '"{}"'.format(text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n"))

    section, _, rest = key.partition(".")
    subsection, _, name = rest.rpartition(".")
    return os.fsencode(
        f"[{section}{f' {quoted(subsection)}' if subsection else ''}]\n{name} = {quoted(value)}\n"
    )


def _remove_outward_links(source: Path, root: Path, entries: Mapping[str, Entry]) -> list[str]:
    """Remove each tracked link that leads out of the checkout to the user's files, so that a copy replaces it."""
    links = (path for path, entry in entries.items() if entry.mode == SYMLINK_MODE)
    outward = [
        path
        for path in links
        if not Path(os.path.realpath(root / path)).is_relative_to(root) and (source / path).exists()
    ]
    for path in outward:
        (root / path).unlink()
    return outward


def _date_before(copies: Iterable[Path], latest: float) -> None:
    """A build tool must not take a copied program for up to date, even if that is dated in the future."""
    for copy in copies:
        if copy.is_file() and not copy.is_symlink() and copy.stat().st_mtime > latest:
            os.utime(copy, (latest, latest))


def _too_large(path: str) -> Finding:
    message = (
        f"Commands outside your work tree run without {one_line(path)}: it is unreadable, or too large to copy "
        f"(over {MAX_DATA_BYTES // 1_000_000} MB in all, or {MAX_DATA_FILES:,} files in a folder)."
    )
    return Finding(code=FindingCode.DATA_LEFT_OUT, path=path, message=message, severity="warning")


def _kept_setting(path: str) -> Finding:
    message = (
        f"Commands ran with the uncommitted settings in {one_line(path)} that name a database, server or path, "
        "because those may protect your data. A clone does not have them."
    )
    return Finding(code=FindingCode.LOCAL_SETTING_KEPT, path=path, message=message, severity="warning")
