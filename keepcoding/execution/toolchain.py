"""Make a command find the project's own tools, and the code of the tree that it runs in."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path

from keepcoding.domain.policy import is_path
from keepcoding.execution.virtual_environments import PROGRAMS_FOLDER, private_programs, project_environment
from keepcoding.git.repository import Repository

_PACKAGE_PROGRAMS = ("node_modules/.bin", "vendor/bin")
_IMPORT_REDIRECT = Path(__file__).with_name("import_redirect")


class Toolchain:
    """For one folder that commands run in: a work tree, a phase's worktree or a temporary checkout."""

    def __init__(self, repo: Repository, workdir: Path) -> None:
        self.workdir = workdir.resolve()
        main = repo.common_dir.parent if repo.common_dir.name == ".git" else repo.root
        # The trees that installed tools may live in or point at, nearest first.
        self.trees = list(dict.fromkeys([self.workdir, repo.root, main]))
        self.virtual_environment = project_environment(self.trees)
        folders = [tree / folder for tree in self.trees for folder in _PACKAGE_PROGRAMS]
        if self.virtual_environment:
            folders.insert(0, self.virtual_environment / PROGRAMS_FOLDER)
        self.tool_folders = [folder for folder in folders if folder.is_dir()]

    def variables(self, inherited: Mapping[str, str]) -> dict[str, str]:
        """What to set on top of `inherited`."""
        ours = private_programs()
        others = sorted(
            inherited.get("PATH", os.defpath).split(os.pathsep), key=lambda folder: folder == ours
        )
        path = os.pathsep.join([*map(str, self.tool_folders), *others])
        variables = {"PATH": path, "PWD": str(self.workdir)}
        if environment := self.virtual_environment:
            variables["VIRTUAL_ENV"] = str(environment)
            if not environment.is_relative_to(self.workdir) and len(self.trees) > 1:
                # A sync would leave the person's environment pointing at a tree that is about to go.
                variables |= {"UV_PROJECT_ENVIRONMENT": str(environment), "UV_NO_SYNC": "1"}
        return variables

    def redirected_imports(self, variables: Mapping[str, str]) -> dict[str, str]:
        """What to set last, so that Python imports this tree's code and not the main work tree's."""
        if len(self.trees) == 1:
            return {}
        python_path = filter(None, [str(_IMPORT_REDIRECT), variables.get("PYTHONPATH")])
        return {
            "PYTHONPATH": os.pathsep.join(python_path),
            "KEEP_CODING_TREES": os.pathsep.join(map(str, self.trees)),
        }

    def find(self, program: str, search_path: str) -> Path | None:
        """A program that is named by its path is found even if it cannot be executed."""
        if not is_path(program):
            folders = [str(self.workdir / folder) for folder in search_path.split(os.pathsep)]
            found = shutil.which(program, path=os.pathsep.join(folders))
            return Path(found) if found else None
        path = Path(os.path.abspath(self.workdir / os.path.expanduser(program)))
        if os.path.isfile(path.parent.parent / "pyvenv.cfg"):
            path = path.parent.resolve() / path.name
        return path if os.path.isfile(path) else None

    def is_installed_tool(self, executable: Path) -> bool:
        return executable.parent in self.tool_folders

    def is_in_project(self, executable: Path) -> bool:
        return self.is_installed_tool(executable) or any(map(executable.is_relative_to, self.trees))


def forget_bytecode(cache: Path, tree: Path) -> None:
    """Python trusts bytecode whose source has the same size and second, so a quick edit can go unseen.

    That of installed packages stays: compiling them again would take longer than most test runs.
    """
    mirror = cache / tree.relative_to(tree.anchor)
    for folder, subfolders, files in os.walk(mirror):
        subfolders[:] = [name for name in subfolders if name != "site-packages"]
        for name in files:
            Path(folder, name).unlink(missing_ok=True)
        if not subfolders:
            try:
                os.removedirs(folder)
            except OSError:
                pass
