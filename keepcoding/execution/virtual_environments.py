"""Find a project's Python environment, and give another work tree a private layer on top of it."""

import base64
import hashlib
import os
import shutil
import subprocess
import sys
import tomllib
from collections.abc import Collection, Iterable, Iterator, Sequence
from pathlib import Path

from platformdirs import user_cache_path, user_data_path

from keepcoding.system.links import copy_folder, make_link

PROGRAMS_FOLDER = "Scripts" if sys.platform == "win32" else "bin"
LAYER_FILE = "zz-keep-coding.pth"  # it sorts last, so that what is installed in the layer comes first
_MAX_SCRIPT_BYTES = 1_000_000
_USUAL_NAMES = (".venv", "venv", "env", ".env")


def is_virtual_environment(folder: Path) -> bool:
    return os.path.isfile(folder / "pyvenv.cfg")


def site_folders(environment: Path) -> list[Path]:
    return [*environment.glob("lib/*/site-packages"), *environment.glob("Lib/site-packages")]


def is_layer(environment: Path) -> bool:
    return any((site / LAYER_FILE).exists() for site in site_folders(environment))


def layer_environment(base: Path, layer: Path, without: Collection[Path] = ()) -> None:
    """Create an environment that imports the packages of `base`, but installs into itself.

    A layer cannot hide a file. So if `without` names one, the packages are copied instead.
    """
    is_whole = any(path.resolve().is_relative_to(base) for path in without)
    unwanted = {path.resolve() for path in without}

    def skipped(folder: str, names: list[str]) -> list[str]:
        if folder.endswith("site-packages") and not is_whole:
            return names
        return [name for name in names if name == "__pycache__" or Path(folder, name) in unwanted]

    def copy(original: str, target: str) -> None:
        if os.path.dirname(original) != str(base / PROGRAMS_FOLDER):
            shutil.copy2(original, target)
        elif (
            os.path.getsize(original) > _MAX_SCRIPT_BYTES
            and os.name == "posix"
            and "python" not in Path(original).name
        ):
            make_link(Path(target), original)  # an installer replaces the link, and does not write through it
        else:
            content = Path(original).read_bytes()
            Path(target).write_bytes(
                content if b"\0" in content else content.replace(bytes(base), bytes(layer))
            )
            shutil.copymode(original, target)

    copy_folder(base, layer, skipped, copy)
    for site in [] if is_whole else site_folders(base):
        (layer / site.relative_to(base) / LAYER_FILE).write_text(
            f"import site; site.addsitedir({str(site)!a})\n"
        )


def layer_interpreter(python: Path, layer: Path) -> None:
    """Do the same for a Python that is not in a virtual environment, such as conda's or pyenv's."""
    command = [str(python), "-I", "-m", "venv", "--without-pip", "--system-site-packages", str(layer)]
    if subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True).returncode == 0:
        for name in ("pip", "pip3"):
            script = layer / PROGRAMS_FOLDER / name
            script.write_text('#!/bin/sh\nexec "$(dirname "$0")/python" -m pip "$@"\n')
            script.chmod(0o755)


def project_environment(trees: Sequence[Path]) -> Path | None:
    """Return its real place, since Python finds its packages, and their bytecode, from its own path."""
    found = (folder for folder in _candidates(trees) if is_virtual_environment(folder))
    return next(((folder / PROGRAMS_FOLDER).resolve().parent for folder in found), None)


def private_programs() -> str | None:
    """Return our own `bin` if it belongs to no project. `uvx` puts it first on PATH all the same."""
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
    mark = _mark_of(os.path.normcase(tree))
    try:  # `poetry env use` records its choice here
        chosen = tomllib.loads((folder / "envs.toml").read_text(encoding="utf-8"))
        version = next((entry["minor"] for name, entry in chosen.items() if name.endswith(mark)), "*")
    except (OSError, ValueError, KeyError):
        version = "*"
    found = list(folder.glob(f"*-{mark}-py{version}"))
    return found if len(found) == 1 else []


def layer_hatch_data(projects: Iterable[Path], project: Path, private: Path) -> None:
    """Give Hatch a private data folder for `project`, with layers over the environments of the same `projects`.

    Hatch names environments after the project's path, so it would leave new ones behind for every checkout.
    """
    data = Path(os.environ.get("HATCH_DATA_DIR") or user_data_path("hatch", appauthor=False))
    private.mkdir(exist_ok=True)
    if (data / "pythons").is_dir() and not (private / "pythons").exists():
        make_link(private / "pythons", data / "pythons")
    for base in (base for each in projects for base in data.glob(f"env/virtual/*/{_hatch_mark(each)}/*")):
        layer = private / base.parents[1].relative_to(data) / _hatch_mark(project) / base.name
        if is_virtual_environment(base) and not layer.exists():
            layer_environment(base, layer)


def _hatch_mark(project: Path) -> str:
    return _mark_of(str(project).casefold() if sys.platform in ("win32", "darwin") else str(project))


def _mark_of(path: str) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:8]


def _of_pipenv(tree: Path) -> list[Path]:
    folder = Path(os.path.expanduser(os.environ.get("WORKON_HOME") or "~/.local/share/virtualenvs"))
    return [
        note.parent for note in folder.glob("*/.project") if note.read_bytes().strip() == os.fsencode(tree)
    ]
