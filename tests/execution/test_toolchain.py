import base64
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from keepcoding.execution.checkouts import temporary_checkout
from keepcoding.execution.import_redirect import sitecustomize
from keepcoding.execution.toolchain import Toolchain
from keepcoding.git.repository import Repository
from tests.running import put_on_path, run, script

FINDER = """
import sys
from importlib.util import spec_from_file_location
MAPPING = {{"shop": "{root}/lib/shop"}}
NAMESPACES = {{}}
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return spec_from_file_location(name, MAPPING[name] + "/__init__.py") if name in MAPPING else None
sys.meta_path.append(Finder)
"""


@pytest.fixture
def packages(repo):
    """The site-packages of a real virtual environment in the project."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", repo.root / ".venv"], check=True)
    repo.commit({".gitignore": ".venv/\nignored.py\n"})
    return next((repo.root / ".venv/lib").glob("*/site-packages"))


def run_on_head(repo, command):
    repository = Repository.at(repo.root)
    with temporary_checkout(repository, repository.tree_of("HEAD"), ignored=[".venv/"]) as checkout:
        return run(repo, command, workdir=checkout.root)


def test_the_projects_own_python_comes_first(repo, packages):
    (packages / "dependency.py").write_text("print('installed here')")
    assert run(repo, "python -c 'import dependency'").output == "installed here\n"
    assert run_on_head(repo, "python -c 'import dependency'").output == "installed here\n"
    assert run_on_head(repo, ".venv/bin/python -c 'import dependency'").output == "installed here\n"


def test_an_edit_of_the_same_size_in_the_same_second_is_seen(repo, monkeypatch):
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    for value in "12":
        repo.write({"shop.py": f"print({value})"})
        os.utime(repo.root / "shop.py", (1e9, 1e9))
        if value == "1":  # the person's own run leaves bytecode beside the source
            subprocess.run([sys.executable, "-c", "import shop"], cwd=repo.root, check=True)
        assert run(repo, "python -c 'import shop'").output == f"{value}\n"


def test_the_bytecode_of_dependencies_is_kept(repo, packages):
    (packages / "dependency.py").write_text("print(__cached__)")
    run(repo, "python -c 'import dependency'")
    assert run(repo, """sh -c 'find "$PYTHONPYCACHEPREFIX$PWD" -name "dependency*"'""").output.strip()


@pytest.mark.parametrize("install", ["pth", "finder", "copy", "PYTHONPATH"])
def test_a_checkouts_own_code_is_what_gets_imported(repo, packages, install, monkeypatch):
    folder = "src" if install == "copy" else "lib"
    repo.commit({f"{folder}/shop/__init__.py": "print('committed')"})
    repo.write({f"{folder}/shop/__init__.py": "print('uncommitted')"})
    if install == "pth":
        (packages / "shop.pth").write_text(f"{repo.root}/lib\n")
    elif install == "finder":
        (packages / "__editable___shop_finder.py").write_text(FINDER.format(root=repo.root))
        (packages / "__editable__.shop.pth").write_text("import __editable___shop_finder\n")
    elif install == "copy":
        (packages / "shop.py").write_text("print('uncommitted')")
    else:
        monkeypatch.setenv("PYTHONPATH", str(repo.root / "lib"))
    assert run(repo, "python -c 'import shop'").output == "uncommitted\n"
    assert run_on_head(repo, "python -c 'import shop'").output == "committed\n"


def test_a_module_that_only_the_work_tree_has_cannot_be_imported(repo, packages):
    repo.commit({"lib/shop.py": "import ignored", "lib/ignored.py": ""})
    (packages / "shop.pth").write_text(f"{repo.root}/lib\n")
    assert run(repo, "python -c 'import shop'").succeeded
    assert "No module named 'ignored'" in run_on_head(repo, "python -c 'import shop'").output


def test_the_environments_own_sitecustomize_still_runs(repo, packages):
    repo.commit({"custom/sitecustomize.py": "print('theirs')"})
    assert run_on_head(repo, "PYTHONPATH=custom python -c pass").output == "theirs\n"


def test_uv_is_told_not_to_sync_a_borrowed_environment(repo, packages):
    command = "sh -c 'echo $UV_NO_SYNC $VIRTUAL_ENV'"
    assert run(repo, command).output == "./.venv\n"
    assert run_on_head(repo, command).output == "1 ./.venv\n"


def test_a_linked_worktree_borrows_the_main_trees_tools(repo, tmp_path):
    repo.commit()
    script(repo.root / "node_modules/.bin/own-linter", "ls")
    repo.git("worktree", "add", "-q", tmp_path / "linked")
    (tmp_path / "linked/only-here").touch()
    assert run(repo, "own-linter", workdir=tmp_path / "linked").output == "only-here\n"


def test_every_kind_of_pointer_into_the_main_tree_is_moved_but_installed_packages_stay(tmp_path, monkeypatch):
    main, tree = tmp_path.resolve() / "main", tmp_path.resolve() / "main/.git/worktree"
    (tree / "src").mkdir(parents=True)
    setuptools = SimpleNamespace(MAPPING={"a": f"{main}/a"}, NAMESPACES={"b": [f"{main}/b"]})
    hatch = SimpleNamespace(RedirectingFinder=SimpleNamespace(_redirections={"c": f"{main}/c.py"}))
    staying = ["", f"{main}-other", f"{tree}/own", f"{main}/.venv/lib/site-packages"]
    modules = {"__editable___a_finder": setuptools, "editables.redirector": hatch}
    interpreter = SimpleNamespace(path=[*staying, f"{main}/lib"], modules=modules)
    monkeypatch.setattr(sitecustomize, "sys", interpreter)
    sitecustomize._redirect(str(tree), [str(main)])
    assert interpreter.path == [*staying[:3], f"{tree}/src", str(tree), staying[3], f"{tree}/lib"]
    assert vars(setuptools) == {"MAPPING": {"a": f"{tree}/a"}, "NAMESPACES": {"b": [f"{tree}/b"]}}
    assert hatch.RedirectingFinder._redirections == {"c": f"{tree}/c.py"}


def environment_with_linter(folder, says):
    script(folder / "bin/own-linter", f"echo {says}")
    (folder / "pyvenv.cfg").touch()


def test_poetrys_environment_is_found_from_a_checkout_too(repo, tmp_path, monkeypatch):
    repo.commit({"poetry.lock": ""})
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("POETRY_VIRTUALENVS_PATH", str(tmp_path))
    name = "shop-" + base64.urlsafe_b64encode(hashlib.sha256(bytes(repo.root)).digest()).decode()[:8]
    environment_with_linter(tmp_path / f"{name}-py3.11", "only")
    assert run_on_head(repo, "own-linter").output == "only\n"
    environment_with_linter(tmp_path / f"{name}-py3.12", "chosen")
    (tmp_path / "envs.toml").write_text(f'[{name}]\nminor = "3.12"\n')
    assert run_on_head(repo, "own-linter").output == "chosen\n"


def test_hatch_finds_a_layer_over_its_environment_and_leaves_nothing_behind(repo, tmp_path, monkeypatch):
    repo.commit({"hatch.toml": ""})
    monkeypatch.setenv("HATCH_DATA_DIR", str(tmp_path / "data"))
    put_on_path(monkeypatch, tmp_path / "bin", "hatch", "")

    def environment_of(project):
        mark = base64.urlsafe_b64encode(hashlib.sha256(bytes(project)).digest()).decode()[:8]
        return f"env/virtual/shop/{mark}/lint"

    environment_with_linter(tmp_path / "data" / environment_of(repo.root), "found")
    with temporary_checkout(Repository.at(repo.root), "HEAD^{tree}") as checkout:
        data = Path(
            Toolchain(Repository.at(repo.root), checkout.root).variables(os.environ)["HATCH_DATA_DIR"]
        )
        assert (data / environment_of(checkout.root) / "bin/own-linter").is_file()
    assert not data.exists()


def test_a_checkout_gets_yarns_map_and_pdms_choice_for_its_own_place(repo, tmp_path):
    cache = repo.root.parent / "cache"
    locations = ("./", "./web/", "../cache/a.zip/a/", "./.yarn/__virtual__/b-1/2/cache/b.zip/b/")
    repo.commit({".gitignore": ".p*"})
    listed = json.dumps([{"packageLocation": each} for each in locations])
    repo.write({".pnp.data.json": listed, ".pdm-python": f"{repo.root}/.venv/bin/python"})
    ignored = [".pnp.data.json", ".pdm-python"]
    with temporary_checkout(Repository.at(repo.root), "HEAD^{tree}", ignored=ignored) as checkout:
        root = checkout.root
        *inside, plain, virtual = (
            each["packageLocation"] for each in json.loads((root / ignored[0]).read_text())
        )
        steps, rest = virtual.removeprefix("./.yarn/__virtual__/b-1/").split("/", 1)
        assert inside == ["./", "./web/"]
        assert (root / plain).resolve() == cache / "a.zip/a"
        assert (root / ".yarn" / ("../" * int(steps)) / rest).resolve() == cache / "b.zip/b"
        assert (root / ".pdm-python").read_text() == f"{root}/.venv/bin/python"


def test_pipenvs_environment_is_found_from_a_checkout_too(repo, tmp_path, monkeypatch):
    repo.commit({"Pipfile": ""})
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    monkeypatch.setenv("WORKON_HOME", str(tmp_path))
    for name, project in (("another", tmp_path), ("this", repo.root)):
        environment_with_linter(tmp_path / name, name)
        (tmp_path / name / ".project").write_text(str(project))
    assert run_on_head(repo, "own-linter").output == "this\n"


def test_our_own_private_environment_comes_last(repo, tmp_path, monkeypatch):
    put_on_path(monkeypatch, tmp_path / "theirs", "python", "echo theirs")
    put_on_path(monkeypatch, tmp_path / "ours/bin", "python", "echo ours")
    (tmp_path / "ours/uv-receipt.toml").touch()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / "ours"))
    assert run(repo, "python").output == "theirs\n"
