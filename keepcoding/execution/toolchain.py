"""Make a command find the project's own tools, and the code of the tree that it runs in."""

import os
import re
import shutil
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import chain
from pathlib import Path

from keepcoding.domain.paths import folders_above
from keepcoding.domain.policy import is_path
from keepcoding.domain.receipt import sha256
from keepcoding.execution.virtual_environments import (
    PROGRAMS_FOLDER,
    is_layer,
    is_virtual_environment,
    layer_environment,
    layer_hatch_data,
    layer_interpreter,
    private_programs,
    project_environment,
)
from keepcoding.git.repository import Repository
from keepcoding.system import machine

_PACKAGE_PROGRAMS = ("node_modules/.bin", "vendor/bin")
_PYTHON_MANIFEST = re.compile(r"^(pyproject\.toml|setup\.py|requirements.*\.txt)$", re.MULTILINE)
_IMPORT_REDIRECT = Path(__file__).with_name("import_redirect")


class Toolchain:
    """The tools for one folder that commands run in: a work tree, a phase's worktree or a temporary checkout.

    A command in a `folder` of it gets that folder's tools, and then those of each folder above.
    """

    def __init__(self, repo: Repository, workdir: Path, folder: str = "") -> None:
        self.workdir = workdir.resolve()
        self.cwd = self.workdir / folder
        shared = Path(repo.location.common_dir)  # A read-only repository has a `common_dir` of ours.
        main = shared.parent if shared.name == ".git" else repo.root
        # The trees that installed tools may live in or point at, nearest first.
        self.trees = list(dict.fromkeys([self.workdir, repo.root, main]))
        self._is_checkout = self.workdir != repo.root
        places = [tree / each for each in (folder, *folders_above(folder)) for tree in self.trees]
        environment = project_environment(places)
        if environment and len(self.trees) > 1 and not environment.is_relative_to(self.workdir):
            environment = self._layer_over(environment / PROGRAMS_FOLDER / "python")
        self.virtual_environment = environment
        folders = [place / name for place in places for name in _PACKAGE_PROGRAMS]
        if environment:
            folders.insert(0, environment / PROGRAMS_FOLDER)
        self.tool_folders = [folder for folder in folders if folder.is_dir()]

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """Return the variables to set on top of `inherited`."""
        ours = private_programs()
        search_path = sorted(
            inherited.get("PATH", os.defpath).split(os.pathsep), key=lambda each: each == ours
        )
        variables = self._moved_paths(inherited) if self._is_checkout else {}
        environment = self.virtual_environment
        if environment is None and (layer := self._layer_over_search_path(search_path)):
            search_path.insert(0, str(layer / PROGRAMS_FOLDER))
            if "VIRTUAL_ENV" in inherited or "CONDA_PREFIX" in inherited:  # uv and Poetry install there
                variables["VIRTUAL_ENV"] = str(layer)
        variables |= {
            "PATH": os.pathsep.join([*map(str, self.tool_folders), *search_path]),
            "PWD": str(self.cwd),
        }
        if environment:
            variables["VIRTUAL_ENV"] = str(environment)
            is_found_by_uv = environment.name == ".venv" and environment.is_relative_to(self.workdir)
            if is_layer(environment) and (not is_found_by_uv or "UV_PROJECT_ENVIRONMENT" in inherited):
                variables["UV_PROJECT_ENVIRONMENT"] = str(environment)
        if len(self.trees) > 1 and shutil.which("hatch", path=variables["PATH"]):
            variables["HATCH_DATA_DIR"] = str(self._hatch_data())
        nested = self._nested_environments()
        if len(self.trees) > 1 and any(map(is_layer, chain(filter(None, [environment]), nested))):
            variables["UV_NO_SYNC"] = "1"  # uv does not see the packages below a layer, and would install all
        return variables

    def _hatch_data(self) -> Path:
        private = Repository.at(self.workdir).git_dir / "hatch"
        folder = self.cwd.relative_to(self.workdir).as_posix()
        for each in (folder, *folders_above(folder)):
            layer_hatch_data((tree / each for tree in self.trees[1:]), self.workdir / each, private)
        return private

    def _nested_environments(self) -> Iterator[Path]:
        for child in _subfolders(str(self.workdir)):
            places = (os.path.join(folder, ".venv") for folder in (child, *_subfolders(child)))
            yield from map(Path, filter(os.path.isdir, places))

    def _moved_paths(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """Point each variable that names a file of the user's work tree at the checkout's copy."""
        trees = "|".join(re.escape(str(tree)) for tree in self.trees[1:])
        inside = re.compile(rf"(?:{trees})/(?!\.git(?:/|$))")
        return {
            name: inside.sub(lambda _: f"{self.workdir}/", value)
            for name, value in inherited.items()
            if inside.search(value)
            and not name.startswith(("KEEP_CODING_", "TMP", "TEMP"))
            and not name.endswith("HOME")
        }

    def _layer_over_search_path(self, search_path: list[str]) -> Path | None:
        """In a checkout, `pip install -e .` must not point the user's Python at a folder that is about to go."""
        if not (self._is_checkout and self._has_python_manifest()):
            return None
        found = (shutil.which(name, path=os.pathsep.join(search_path)) for name in ("python", "python3"))
        python = next(filter(None, found), None)
        return self._layer_over(Path(python)) if python else None

    def _has_python_manifest(self) -> bool:
        folders = chain([str(self.workdir), str(self.cwd)], _subfolders(str(self.workdir)))
        return any(_PYTHON_MANIFEST.search(_listing(folder)[0]) for folder in folders)

    def _layer_over(self, python: Path) -> Path:
        """Return a private environment on top of that of this interpreter. It goes when the work tree goes."""
        base = python.parent.parent
        settings = base / "pyvenv.cfg"
        version = f"{python} {settings.exists() and (settings.stat().st_mtime_ns, python.parent.stat().st_mtime_ns)}"
        layer = Repository.at(self.workdir).git_dir / f"python.{sha256(os.fsencode(version))[:12]}"
        if layer.exists():
            return layer
        if is_virtual_environment(base):
            layer_environment(base, layer)
        else:
            layer_interpreter(python, layer)
        return layer

    def redirected_imports(self, variables: Mapping[str, str]) -> dict[str, str]:
        """Return the variables to set last, so that Python imports this tree's code and not the main work tree's."""
        if len(self.trees) == 1:
            return {}
        python_path = filter(None, [str(_IMPORT_REDIRECT), variables.get("PYTHONPATH")])
        return {
            "PYTHONPATH": os.pathsep.join(python_path),
            "KEEP_CODING_TREES": os.pathsep.join(map(str, self.trees)),
        }

    def find(self, program: str, search_path: str) -> Path | None:
        """Return a program's path. One that is named by its path is found even if it cannot be executed."""
        if not is_path(program):
            folders = [str(self.cwd / folder) for folder in search_path.split(os.pathsep)]
            found = shutil.which(program, path=os.pathsep.join(folders))
            return Path(found) if found else None
        path = Path(os.path.abspath(self.cwd / os.path.expanduser(program)))
        if os.path.isfile(path.parent.parent / "pyvenv.cfg"):
            path = path.parent.resolve() / path.name
        spellings = [path.with_name(path.name + ending) for ending in machine.program_endings() if path.name]
        return next(filter(os.path.isfile, [*spellings, path]), None)

    def is_installed_tool(self, executable: Path) -> bool:
        return executable.parent in self.tool_folders

    def is_in_project(self, executable: Path) -> bool:
        return self.is_installed_tool(executable) or any(map(executable.is_relative_to, self.trees))


def _subfolders(folder: str) -> list[str]:
    return _listing(folder)[1]


def _listing(folder: str) -> tuple[str, list[str]]:
    """Return a folder's names as lines, and the paths of its subfolders. `Path.glob` would take many times as long."""
    try:
        return _read_folder(folder, os.stat(folder).st_ctime_ns)
    except OSError:
        return "", []


@lru_cache(maxsize=2000)
def _read_folder(folder: str, changed_ns: int) -> tuple[str, list[str]]:
    entries = list(os.scandir(folder))
    return "\n".join(each.name for each in entries), [each.path for each in entries if each.is_dir()]
