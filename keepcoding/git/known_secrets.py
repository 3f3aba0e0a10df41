"""Collect the secrets that the user keeps in the environment and in ignored `.env` files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress

from keepcoding.domain.credentials import parse_env_file, secret_values
from keepcoding.domain.text import decode
from keepcoding.system import locations
from keepcoding.system.locations import Location
from keepcoding.system.quick_git import git_output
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


def env_file_settings(location: Location, more_files: Iterable[str] = ()) -> Iterator[tuple[str, str, str]]:
    """Yield the path, name and value of each setting in the ignored `.env` files and in `more_files`."""
    skipped = [f"--exclude=**/{folder}" for folder in _NOT_SEARCHED]
    listing = (
        "--no-literal-pathspecs",
        "ls-files",
        "-z",
        "--others",
        *skipped,
        "--",
        ":(glob)**/.env*",
        "*.env",
    )
    untracked = git_output(location.root, *listing)
    ignored = _ask_git(location, ("check-ignore", "-z", "--stdin"), untracked) if untracked else None
    for path in dict.fromkeys([*(ignored or "").split("\0")[:-1], *more_files]):
        with suppress(OSError):
            if os.path.isfile(
                place := os.path.join(location.root, path)
            ):  # a password manager may put a pipe there
                with open(place, "rb") as file:
                    text = decode(file.read(_MAX_FILE_BYTES))
                yield from ((path, name, value) for name, value in parse_env_file(text))


def _ask_git(location: Location, arguments: Sequence[str], question: str) -> str | None:
    """Return Git's answer, or None for a no. The question is its input, as other users can read a command line."""
    from keepcoding.git.repository import Repository  # slow to import, and `claims append` seldom needs it

    variables = {"GIT_LITERAL_PATHSPECS": "0"}
    answer = Repository(location).attempt(*arguments, stdin=os.fsencode(question), env=variables)
    return None if answer.returncode else os.fsdecode(answer.stdout)


def _spellings(value: str) -> set[str]:
    from urllib.parse import quote  # slow to import

    return {value, quote(os.fsencode(value), safe=""), value.replace("\\", r"\\").replace('"', r"\"")}


class _Search:
    def __init__(self, directory: str, public_tree: str, more_files: Sequence[str]) -> None:
        self._location = locations.find(directory)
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
        if here := self._location:
            settings += env_file_settings(here, self._more_files)
            if here.git_dir != here.common_dir and (main := locations.find(os.path.dirname(here.common_dir))):
                settings += env_file_settings(main)
        return [
            KnownSecret(form, name, source)
            for source, name, whole in settings
            for value in secret_values(name, whole)
            for form in _spellings(value)
        ]

    def _is_public(self, value: str) -> bool:
        if self._location and value not in self._public:
            search = ("grep", "-q", "-I", "-F", "-f", "-", self._public_tree, "--")
            self._public[value] = _ask_git(self._location, search, value) is not None
        return self._public.get(value, False)
