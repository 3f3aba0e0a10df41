"""Collect the secrets that the user keeps in the environment and in ignored `.env` files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from urllib.parse import quote

from keepcoding.domain.credentials import parse_env_file, secret_values
from keepcoding.domain.text import decode
from keepcoding.git.repository import Repository
from keepcoding.system import locations
from keepcoding.system.secrets.scanner import KnownSecret, known_secrets

_MAX_FILE_BYTES = 1024 * 1024
_NOT_SEARCHED = (
    "node_modules/",
    "site-packages/",
    "__pycache__/",
    "target/debug/",
    "target/release/",
    ".tox/",
)
_PATHSPECS = {"GIT_LITERAL_PATHSPECS": "0"}


@contextmanager
def secrets_of(
    directory: str | os.PathLike[str], *, public_tree: str = "HEAD", more_files: Sequence[str] = ()
) -> Iterator[None]:
    """Within this block, `find_secrets` and `mask_secrets` also recognise the user's own secrets.

    A value that `public_tree` already holds is no secret. Nothing is read until some text is searched.
    """
    token = known_secrets.set(_Search(os.fspath(directory), public_tree, more_files))
    try:
        yield
    finally:
        known_secrets.reset(token)


def env_file_settings(repo: Repository, more_files: Iterable[str] = ()) -> Iterator[tuple[str, str, str]]:
    """Yield the path, name and value of each setting in the ignored `.env` files and in `more_files`."""
    skipped = [f"--exclude=**/{folder}" for folder in _NOT_SEARCHED]
    listing = ("ls-files", "-z", "--others", *skipped, "--", ":(glob)**/.env*", "*.env")
    untracked = repo.attempt(*listing, env=_PATHSPECS).stdout
    ignored = (
        untracked and repo.attempt("check-ignore", "-z", "--stdin", stdin=untracked, env=_PATHSPECS).stdout
    )
    for path in dict.fromkeys([*os.fsdecode(ignored).split("\0")[:-1], *more_files]):
        with suppress(OSError):
            if (repo.root / path).is_file():  # a password manager may put a pipe there
                with (repo.root / path).open("rb") as file:
                    text = decode(file.read(_MAX_FILE_BYTES))
                yield from ((path, name, value) for name, value in parse_env_file(text))


class _Search:
    def __init__(self, directory: str, public_tree: str, more_files: Sequence[str]) -> None:
        location = locations.find(directory)
        self._repo = Repository(location) if location else None
        self._public_tree = public_tree
        self._more_files = more_files
        self._secrets: list[KnownSecret] | None = None
        self._public: dict[str, bool] = {}

    def __call__(self, text: str) -> list[tuple[KnownSecret, int]]:
        if self._secrets is None:
            self._secrets = self._load()
        found = [(secret, position) for secret in self._secrets for position in secret.positions_in(text)]
        return [(secret, position) for secret, position in found if not self._is_public(secret.value)]

    def _load(self) -> list[KnownSecret]:
        settings = [("the environment", name, value) for name, value in os.environ.items()]
        if repo := self._repo:
            settings += env_file_settings(repo, self._more_files)
            if repo.git_dir != repo.common_dir and (main := locations.find(str(repo.common_dir.parent))):
                settings += env_file_settings(Repository(main))
        return [
            KnownSecret(form, name, source)
            for source, name, whole in settings
            for value in secret_values(name, whole)
            for form in {
                value,
                quote(os.fsencode(value), safe=""),
                value.replace("\\", r"\\").replace('"', r"\""),
            }
        ]

    def _is_public(self, value: str) -> bool:
        if self._repo and value not in self._public:
            # The value goes through standard input, because other users can read a command line.
            search = ("grep", "-q", "-I", "-F", "-f", "-", self._public_tree, "--")
            self._public[value] = self._repo.attempt(*search, stdin=os.fsencode(value)).returncode == 0
        return self._public.get(value, False)
