"""The `git` program, through `-z` plumbing. Paths are text from the root, with `/`."""

import os
import shlex
import subprocess
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from keepcoding.domain.errors import OperationalError, PrerequisiteError
from keepcoding.system import disks, locations
from keepcoding.system.interrupts import interrupts_held
from keepcoding.system.scratch import scratch_folder

# What a calling Git hook exports would point our commands at another repository or index.
_REPOSITORY_VARIABLES = frozenset(
    {
        "GIT_ALTERNATE_OBJECT_DIRECTORIES",
        "GIT_COMMON_DIR",
        "GIT_DIFF_OPTS",
        "GIT_DIR",
        "GIT_GLOB_PATHSPECS",
        "GIT_ICASE_PATHSPECS",
        "GIT_INDEX_FILE",
        "GIT_NAMESPACE",
        "GIT_NOGLOB_PATHSPECS",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_WORK_TREE",
    }
)
_BATCH_BYTES = 8 * 1024 * 1024
FILE_MODE = "100644"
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
        """Run Git, whatever its exit code. Git keeps the locks in `holding` even if we are killed."""
        with ExitStack() as cleanup:
            with interrupts_held():
                git = cleanup.enter_context(self._start(arguments, env, holding))
                cleanup.callback(git.wait)
                cleanup.callback(git.terminate)  # killed, it would leave its locks behind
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
        inherited = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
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
                env={**inherited, **ours, **(env or {})},
                pass_fds=holding if os.name == "posix" else (),
                # Killed with us, these would leave their locks behind.
                start_new_session=arguments[0] in ("update-ref", "config"),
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
                self.attempt("rev-parse")  # `config` takes a repository that Git distrusts for none at all
            verb = next(word for word in arguments if word[0] != "-" and "=" not in word)
            cause = finished.stderr.decode(errors="replace").strip()[-2000:]
            hint = disks.hint_for(cause, self.common_dir, self.root, disks.temp_folder())
            raise OperationalError(
                "git-failed", f"git {verb} failed: {cause}", hint or "Mend what Git reports, then try again."
            )
        return finished.stdout

    def text(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> str:
        return os.fsdecode(self.run(*arguments, stdin=stdin, env=env)).rstrip("\n")

    def fields(self, *arguments: str, stdin: bytes = b"", env: Mapping[str, str] | None = None) -> list[str]:
        """The NUL-separated output of a `-z` command."""
        return os.fsdecode(self.run(*arguments, stdin=stdin, env=env)).split("\0")[:-1]

    def grep(self, *arguments: str, stdin: bytes = b"") -> str:
        """Search the text files; a NUL ends each path. Finding nothing is no failure."""
        plain = ("--no-color", "--no-line-number", "--no-column", "--no-recurse-submodules", "-I", "-z")
        search = ("grep", *plain, *arguments, "--")
        found = self.attempt(*search, stdin=stdin)
        output = found.stdout if found.returncode in (0, 1) else self.run(*search, stdin=stdin)
        return output.decode(errors="surrogateescape")

    def resolve(self, revision: str) -> str | None:
        found = self.attempt("rev-parse", "--quiet", "--verify", "--end-of-options", revision)
        return found.stdout.decode().strip() if found.returncode == 0 else None

    def head(self) -> str | None:
        """None before the first commit."""
        return self.resolve("HEAD^{commit}")

    def tree_of(self, commit: str | None) -> str:
        return self.text("rev-parse", f"{commit}^{{tree}}") if commit else self.empty_tree

    def is_ancestor(self, ancestor: str, descendant: str) -> bool:
        return self.attempt("merge-base", "--is-ancestor", ancestor, descendant).returncode == 0

    @cached_property
    def empty_tree(self) -> str:
        return self.text("hash-object", "-t", "tree", "--stdin")

    @cached_property
    def _config(self) -> dict[str, str]:
        pairs = (field.partition("\n") for field in self.fields("config", "--list", "-z"))
        return {key: value if separator else "true" for key, separator, value in pairs}

    def config(self, key: str) -> str | None:
        """The last value of a lower-case key, read once for this object."""
        return self._config.get(key)

    def enabled(self, key: str) -> bool:
        return (self.config(key) or "").lower() in ("true", "yes", "on", "1")

    def changes(self, old_tree: str, new_tree: str) -> list[Change]:
        if old_tree == new_tree:
            return []
        fields = self.fields(
            "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules=none", old_tree, new_tree
        )
        changes = []
        for summary, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_oid, new_oid, _ = summary[1:].split()
            changes.append(Change(path, _entry(old_mode, old_oid), _entry(new_mode, new_oid)))
        return changes

    def entries(self, tree: str, *under: str) -> dict[str, Entry]:
        """Every file of a tree, or only those at or below the given paths."""
        entries = {}
        for field in self.fields("ls-tree", "-r", "-z", tree, "--", *under):
            summary, _, path = field.partition("\t")
            mode, _, oid = summary.split()
            entries[path] = Entry(mode, oid)
        return entries

    def blobs(self, oids: Iterable[str]) -> dict[str, bytes]:
        """Read many objects in one process. Missing ones are left out."""
        wanted = list(dict.fromkeys(oids))
        if not wanted:
            return {}
        output = self.run("cat-file", "--batch", stdin="".join(f"{oid}\n" for oid in wanted).encode())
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
        """In bytes. Missing objects are left out."""
        asked = "".join(f"{oid}\n" for oid in oids).encode()
        answers = self.text("cat-file", "--batch-check", stdin=asked).splitlines() if asked else []
        return {oid: int(size) for oid, *_, size in map(str.split, answers) if size.isdigit()}

    def stream_blobs(self, sizes: Mapping[str, int]) -> Iterator[tuple[str, bytes]]:
        """Like `blobs`, in batches that bound the memory."""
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
        """A file's bytes in a tree or commit, or None where it has no such file."""
        found = self.attempt("cat-file", "blob", f"{tree}:{path}")
        return found.stdout if found.returncode == 0 else None

    def write_blob(self, data: bytes) -> str:
        return self.text("hash-object", "-w", "--no-filters", "--stdin", stdin=data)

    def write_blobs(self, files: Mapping[str, bytes]) -> dict[str, str]:
        """Store many contents in one process, exactly as given. Returns the id for each key."""
        with scratch_folder("blobs") as folder:
            drafts = [folder / str(number) for number in range(len(files))]
            for draft, content in zip(drafts, files.values(), strict=True):
                draft.write_bytes(content)
            listing = b"".join(os.fsencode(draft) + b"\n" for draft in drafts)
            oids = self.text("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing).split()
        return dict(zip(files, oids, strict=True))

    def patch(self, old_tree: str, new_tree: str, *paths: str, context: int = 3) -> str:
        """A unified diff for people, new files included, whatever the user's diff settings."""
        plain = ("-p", "-r", "-M", "--no-color", "--no-ext-diff", "--no-textconv", f"-U{context}")
        output = self.run("-c", "core.quotePath=false", "diff-tree", *plain, old_tree, new_tree, "--", *paths)
        return output.decode(errors="replace")


def _entry(mode: str, oid: str) -> Entry | None:
    return None if mode == "000000" else Entry(mode, oid)
