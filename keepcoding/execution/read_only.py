"""Open the user's repository in a way that lets the gates work on it and leaves it exactly as it was."""

import subprocess
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from keepcoding.execution.checkouts import PrivateHead, private_repository
from keepcoding.git.repository import Repository
from keepcoding.system.scratch import scratch_folder


class ReadOnlyRepository(Repository):
    """It reads the user's files, index and refs. New objects, checkouts and our state belong to `store`."""

    def __init__(self, repo: Repository, store: Repository) -> None:
        super().__init__(repo.location)
        self.common_dir, self.state_dir = store.common_dir, store.root / "state"

    def attempt(
        self,
        *arguments: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        holding: Sequence[int] = (),
    ) -> subprocess.CompletedProcess[bytes]:
        objects = {"GIT_OBJECT_DIRECTORY": str(self.common_dir / "objects")}
        return super().attempt(*arguments, stdin=stdin, env={**objects, **(env or {})}, holding=holding)

    def config(self, key: str) -> str | None:
        """Checkouts share the refs of the store, which keeps them as plain files."""
        return None if key == "extensions.refstorage" else super().config(key)


@contextmanager
def read_only(repo: Repository) -> Iterator[Repository]:
    with scratch_folder("store") as folder:
        store = private_repository(repo, folder.resolve(), PrivateHead(None, repo.head()))
        yield ReadOnlyRepository(repo, store)
