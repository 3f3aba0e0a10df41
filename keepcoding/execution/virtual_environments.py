"""Find a project's Python environment, wherever its tool keeps it."""

import base64
import hashlib
import os
import sys
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path

from platformdirs import user_cache_path

PROGRAMS_FOLDER = "Scripts" if sys.platform == "win32" else "bin"
_USUAL_NAMES = (".venv", "venv", "env", ".env")


def project_environment(trees: Sequence[Path]) -> Path | None:
    """Its real place, since Python finds its packages, and their bytecode, from its own path."""
    found = (folder for folder in _candidates(trees) if os.path.isfile(folder / "pyvenv.cfg"))
    return next(((folder / PROGRAMS_FOLDER).resolve().parent for folder in found), None)


def private_programs() -> str | None:
    """Our own `bin`, where it holds nothing of any project's. `uvx` puts it first on PATH all the same."""
    prefix = Path(sys.prefix)
    is_private = prefix.parent.name.startswith("archive-v") or any(
        (prefix / marker).exists() for marker in ("uv-receipt.toml", "pipx_metadata.json")
    )
    return str(prefix / PROGRAMS_FOLDER) if is_private else None


def _candidates(trees: Sequence[Path]) -> Iterator[Path]:
    yield from (tree / name for tree in trees for name in _USUAL_NAMES)
    if os.environ.get("VIRTUAL_ENV"):
        return
    # These tools name an environment after the project's path, so in a checkout they would make an empty one.
    for tree in trees:
        if (tree / "poetry.lock").exists():
            yield from _of_poetry(tree)
        if (tree / "Pipfile").exists():
            yield from _of_pipenv(tree)


def _of_poetry(tree: Path) -> list[Path]:
    cache = Path(os.environ.get("POETRY_CACHE_DIR") or user_cache_path("pypoetry", appauthor=False))
    folder = Path(os.environ.get("POETRY_VIRTUALENVS_PATH") or cache / "virtualenvs")
    mark = base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(os.path.normcase(tree))).digest()).decode()[:8]
    try:  # `poetry env use` records its choice here
        chosen = tomllib.loads((folder / "envs.toml").read_text(encoding="utf-8"))
        version = next((entry["minor"] for name, entry in chosen.items() if name.endswith(mark)), "*")
    except (OSError, ValueError, KeyError):
        version = "*"
    found = list(folder.glob(f"*-{mark}-py{version}"))
    return found if len(found) == 1 else []


def _of_pipenv(tree: Path) -> list[Path]:
    folder = Path(os.path.expanduser(os.environ.get("WORKON_HOME") or "~/.local/share/virtualenvs"))
    return [
        note.parent for note in folder.glob("*/.project") if note.read_bytes().strip() == os.fsencode(tree)
    ]
