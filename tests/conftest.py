import gc
import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

from keepcoding.domain.credentials import CREDENTIAL_NAME
from keepcoding.git.repository import Repository
from keepcoding.git.snapshots import snapshot
from keepcoding.git.tree import Tree
from tests.projects import FILES
from tests.support import Repo

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# A shell's background job ignores Ctrl-C, and would pass that on to the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

# Compiled rules, models and toolchains are slow to fetch, so they outlive each test's throw-away home.
for name, folder in {
    "XDG_CACHE_HOME": ".cache",
    "CARGO_HOME": ".cargo",
    "RUSTUP_HOME": ".rustup",
    "npm_config_cache": ".npm",
}.items():
    os.environ.setdefault(name, str(Path.home() / folder))


def pytest_collection_finish():
    """Commands run in this process, and would walk through all that it has imported again and again."""
    gc.freeze()
    gc.set_threshold(50_000, 20, 100)


@pytest.fixture(autouse=True)
def isolated_home(tmp_path_factory, monkeypatch):
    """No test reads or writes the developer's own home, Git settings or Keep Coding state."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(
        "[user]\nname = Developer\nemail = developer@example.com\n[init]\ndefaultBranch = main\n"
        "[color]\nui = always\n[diff]\nexternal = false\nnoprefix = true\n"
    )
    for name in list(os.environ):
        is_setting = name.startswith(("GIT_", "KEEP_CODING_", "OTEL_", "XDG_CONFIG_HOME", "XDG_DATA_HOME"))
        if is_setting or CREDENTIAL_NAME.search(name):
            monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("KEEP_CODING_DEBUG", "1")
    monkeypatch.setenv("KEEP_CODING_DESKTOP_NOTIFICATIONS", "0")
    monkeypatch.setenv("KEEP_CODING_MEMORY_EMBEDDER", "none")
    monkeypatch.setenv("PATH", f"{Repo.PROGRAM.parent}{os.pathsep}{os.environ['PATH']}")
    return home


@pytest.fixture
def repo(tmp_path):
    """A real Git repository with no commit yet."""
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def shop(repo):
    """A repository with the small shop of `tests.projects` committed."""
    repo.commit(FILES)
    return repo


@pytest.fixture
def tree(repo):
    """Return a function that writes files and returns the resulting Git tree."""

    def write(files):
        repo.write(files)
        real = Repository.at(repo.root)
        return Tree(real, snapshot(real))

    return write
