"""Run `git` and parse its output. Paths are strings relative to the root, with `/` as the separator."""

import os
import re
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from keepcoding.domain.errors import OperationalError, PrerequisiteError
from keepcoding.system import disks, locations
from keepcoding.system.interrupts import interrupts_held
from keepcoding.system.quick_git import inherited_variables
from keepcoding.system.scratch import scratch_folder

_BATCH_BYTES = 8 * 1024 * 1024
_MAX_ANSWER_BYTES = 64 * 1024
_MAX_ANSWERS = 200
_MAX_LISTINGS = 4
_OBJECT_ID = re.compile("[0-9a-f]{40}|[0-9a-f]{64}")
FILE_MODE = "100644"
FOLDER_MODE = "040000"
SYMLINK_MODE = "120000"
SUBMODULE_MODE = "160000"


class Entry(NamedTuple):
    mode: str
    oid: str


class Change(NamedTuple):
    """One path that differs between two trees. A rename is a deletion and an addition."""

    path: str
    old: Entry | None
    new: Entry | None


class Repository:
    """One work tree of a Git repository."""

    def __init__(self, location: locations.Location) -> None:
        self.location = location
        self.root = Path(location.root)
        self.git_dir = Path(location.git_dir)
        self.common_dir = Path(location.common_dir)
        self.state_dir = Path(location.state_dir)
        # An object never changes, so what Git said about one stays true.
        self._answers: dict[tuple[object, ...], bytes] = {}
        self._listings: dict[str, dict[str, Entry]] = {}

    @classmethod
    def at(cls, directory: str | os.PathLike[str]) -> "Repository":
        return cls(locations.require(os.fspath(directory)))

    def attempt(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        holding: Sequence[int] = (),
    ) -> subprocess.CompletedProcess[bytes]:
        """Run Git without checking its exit code. Git inherits the locks in `holding`, so they outlive us."""
        with ExitStack() as cleanup:
            with interrupts_held():
                git = cleanup.enter_context(self._start(arguments, env, holding))
                cleanup.callback(git.wait)
                cleanup.callback(git.terminate)  # SIGKILL would leave its lock files behind
            output, errors = git.communicate(stdin)
        if git.returncode and errors.startswith(b"fatal: detected dubious ownership"):
            raise OperationalError(
                "repository-distrusted",
                f"Git will not work in {self.root}, which belongs to another user.",
                f"If you trust it, run `git config --global --add safe.directory {shlex.quote(str(self.root))}`.",
            )
        return subprocess.CompletedProcess(git.args, git.returncode, output, errors)

    def _start(
        self, arguments: Sequence[str], env: Mapping[str, str] | None, holding: Sequence[int]
    ) -> subprocess.Popen[bytes]:
        ours = {
            "GIT_OPTIONAL_LOCKS": "0",
            "GIT_LITERAL_PATHSPECS": "1",
            "GIT_NO_REPLACE_OBJECTS": "1",
            "LANGUAGE": "en",
        }
        try:
            return subprocess.Popen(
                ["git", *arguments],
                cwd=self.root,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.PIPE,
                env={**inherited_variables(), **ours, **(env or {})},
                pass_fds=holding if os.name == "posix" else (),
                # These commands would leave lock files behind if they were killed with us.
                start_new_session=arguments[0] in ("update-ref", "config", "switch"),
            )
        except FileNotFoundError:
            raise PrerequisiteError(
                "git-missing", "The `git` program was not found.", "Install Git."
            ) from None

    def run(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        holding: Sequence[int] = (),
    ) -> bytes:
        finished = self.attempt(*arguments, stdin=stdin, env=env, holding=holding)
        if finished.returncode != 0:
            if arguments[0] == "config":
                self.attempt("rev-parse")  # `config` hides the ownership error, and this raises it
            verb = next(word for word in arguments if word[0] != "-" and "=" not in word)
            cause = finished.stderr.decode(errors="replace").strip()[-2000:]
            hint = disks.hint_for(cause, self.common_dir, self.root, disks.temp_folder())
            raise OperationalError(
                "git-failed", f"git {verb} failed: {cause}", hint or "Fix what Git reports, then try again."
            )
        return finished.stdout

    def text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin, env=env)).rstrip("\n")

    def fields(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> list[str]:
        """Run a `-z` command and split its output at each NUL."""
        return os.fsdecode(self.run(*arguments, stdin=stdin, env=env)).split("\0")[:-1]

    def _about(self, objects: Iterable[str], *arguments: str, stdin: bytes = b"") -> bytes:
        """Run a command that only reads `objects`. It runs once, if they are named by id and the answer is short."""
        if (answer := self._answers.get((stdin, *arguments))) is not None:
            return answer
        answer = self.run(*arguments, stdin=stdin)
        is_lasting = len(answer) <= _MAX_ANSWER_BYTES and b" missing\n" not in answer
        if is_lasting and len(self._answers) < _MAX_ANSWERS and all(map(_OBJECT_ID.match, objects)):
            self._answers[stdin, *arguments] = answer
        return answer

    def grep(self, *arguments: str, stdin: bytes = b"") -> str:
        """Search the text files. A NUL ends each path in the output, and no match is not an error."""
        plain = ("--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules", "-I", "-z")
        search = ("grep", *plain, *arguments, "--")
        found = self.attempt(*search, stdin=stdin)
        output = found.stdout if found.returncode in (0, 1) else self.run(*search, stdin=stdin)
        return output.decode(errors="surrogateescape")

    def resolve(self, revision: str) -> str | None:
        found = self.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", revision)
        return found.stdout.decode().strip() if found.returncode == 0 else None

    def head(self) -> str | None:
        """Return HEAD's commit id, or None before the first commit."""
        return self.resolve("HEAD^{commit}")

    def tree_of(self, commit: str | None) -> str:
        if not commit:
            return self.empty_tree
        return self._about([commit], "rev-parse", f"{commit}^{{tree}}").decode().strip()

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", ancestor, descendant).returncode == 0

    @cached_property
    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    @cached_property
    def settings(self) -> list[tuple[str, str]]:
        """Return every entry of the configuration in order, with lower-case keys."""
        pairs = (field.partition("\n") for field in self.fields("config", "--list", "-z"))
        return [(key, value if separator else "true") for key, separator, value in pairs]

    @cached_property
    def git_version(self) -> tuple[int, ...]:
        return tuple(map(int, self.text("version").split()[2].split(".")[:2]))

    def config(self, key: str) -> str | None:
        """Return the value of a lower-case key. The configuration is read only once."""
        return dict(self.settings).get(key)

    @property
    def hash_name(self) -> str:
        return "sha256" if self.config("extensions.objectformat") == "sha256" else "sha1"

    def enabled(self, key: str) -> bool:
        return (self.config(key) or "").lower() in ("true", "yes", "on", "1")

    def changes(self, old_tree: str, new_tree: str) -> list[Change]:
        if old_tree == new_tree:
            return []
        trees, options = (old_tree, new_tree), ("-r", "-z", "--no-renames", "--ignore-submodules=none")
        fields = os.fsdecode(self._about(trees, "diff-tree", *options, *trees)).split("\0")[:-1]
        changes = []
        for summary, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_oid, new_oid, _ = summary[1:].split()
            changes.append(Change(path, _entry(old_mode, old_oid), _entry(new_mode, new_oid)))
        return changes

    def entries(self, tree: str, *under: str, folders: bool = False) -> Mapping[str, Entry]:
        """List a tree's files, or only those under the given paths. `folders` adds each folder, ending in a slash."""
        if under or folders or not _OBJECT_ID.fullmatch(tree):
            return self._list(tree, *under, folders=folders)
        listings = self._listings
        if (listing := listings.get(tree)) is None:
            listing = self._list_from(*next(iter(listings.items())), tree) if listings else self._list(tree)
            self._listings = {tree: listing, **dict(islice(listings.items(), _MAX_LISTINGS - 1))}
        return listing

    def _list(self, tree: str, *under: str, folders: bool = False) -> dict[str, Entry]:
        entries = {}
        listing = self._about([tree], "ls-tree", "-rt" if folders else "-r", "-z", tree, "--", *under)
        for field in os.fsdecode(listing).split("\0")[:-1]:
            summary, _, path = field.partition("\t")
            mode, _, oid = summary.split()
            entries[f"{path}/" if mode == FOLDER_MODE else path] = Entry(mode, oid)
        return entries

    def _list_from(self, known_tree: str, known: dict[str, Entry], tree: str) -> dict[str, Entry]:
        """The trees of one command differ in a few files, and Git finds those without reading the rest."""
        try:
            changes = self.changes(known_tree, tree)
        except OperationalError:  # Git may have pruned the known one.
            return self._list(tree)
        entries = dict(known)
        for path, _, new in changes:
            if new:
                entries[path] = new
            else:
                del entries[path]
        if all(change.old for change in changes):
            return entries
        is_ascii = "".join(entries).isascii()
        return {path: entries[path] for path in sorted(entries, key=None if is_ascii else os.fsencode)}

    def blobs(self, oids: Iterable[str]) -> dict[str, bytes]:
        """Read many objects in one process. Missing ones are left out."""
        wanted = list(dict.fromkeys(oids))
        if not wanted:
            return {}
        output = self._about(wanted, "cat-file", "--batch", stdin=_lines(wanted))
        contents, position = {}, 0
        for oid in wanted:
            start = output.index(b"\n", position) + 1
            size = output[position:start].split()[-1]
            position = start
            if size.isdigit():
                contents[oid] = output[start : start + int(size)]
                position += int(size) + 1
        return contents

    def sizes(self, oids: Iterable[str]) -> dict[str, int]:
        """Return each object's size in bytes. Missing objects are left out."""
        wanted = list(oids)
        output = self._about(wanted, "cat-file", "--batch-check", stdin=_lines(wanted)) if wanted else b""
        answers = os.fsdecode(output).splitlines()
        return {oid: int(size) for oid, *_, size in map(str.split, answers) if size.isdigit()}

    def stream_blobs(self, sizes: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
        """Read objects in batches, to bound memory use."""
        batch: list[str] = []
        total = 0
        for oid, size in sizes.items():
            if batch and total + size > _BATCH_BYTES:
                yield from self.blobs(batch).items()
                batch, total = [], 0
            batch.append(oid)
            total += size
        yield from self.blobs(batch).items()

    def read(self, tree: str, path: str) -> bytes | None:
        """Return a file's bytes from a tree or commit, or None if it has no such file."""
        if tree in self._listings and path not in self._listings[tree]:
            return None
        found = self.attempt("cat-file", "blob", f"{tree}:{path}")
        return found.stdout if found.returncode == 0 else None

    def write_blob(self, data: bytes) -> str:
        return self.text("hash-object", "-w", "--no-filters", "--stdin", stdin=data)

    def write_blobs(self, files: Mapping[str, bytes], kind: str = "blob") -> dict[str, str]:
        """Store many contents in one process, exactly as given. Returns the id for each key."""
        with scratch_folder("blobs") as folder:
            drafts = [folder / str(number) for number in range(len(files))]
            for draft, content in zip(drafts, files.values(), strict=True):
                draft.write_bytes(content)
            listing = b"".join(os.fsencode(draft) + b"\n" for draft in drafts)
            options = ("-t", kind, "-w", "--literally", "--no-filters", "--stdin-paths")
            oids = self.text("hash-object", *options, stdin=listing).split()
        return dict(zip(files, oids, strict=True))

    def patch(self, old_tree: str, new_tree: str, *paths: str, context: int = 3) -> str:
        """Return a unified diff that includes new files and ignores the user's diff settings."""
        plain = ("-p", "-r", "-M", "--no-color", "--no-ext-diff", "--no-textconv", f"-U{context}")
        output = self.run("-c", "core.quotePath=false", "diff-tree", *plain, old_tree, new_tree, "--", *paths)
        return output.decode(errors="replace")


def _lines(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\n" for name in names))


def _entry(mode: str, oid: str) -> Entry | None:
    return None if mode == "000000" else Entry(mode, oid)
