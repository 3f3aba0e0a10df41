"""A command in a temporary checkout cannot change the user's files."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from keepcoding.execution import copies
from keepcoding.execution.checkouts import temporary_checkout
from keepcoding.execution.local_settings import keep_local_settings
from keepcoding.git.repository import Repository
from tests.running import run
from tests.support import Repo, files_under

BACKEND = """
import os, zipfile
def build_editable(wheel_directory, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(os.path.join(wheel_directory, "shop-1-py3-none-any.whl"), "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src"))
        wheel.writestr("shop-1.dist-info/METADATA", "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n")
        wheel.writestr("shop-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("shop-1.dist-info/RECORD", "shop.pth,,\\nshop-1.dist-info/METADATA,,\\n")
    return "shop-1-py3-none-any.whl"
"""
PYPROJECT = """
[project]
name = "shop"
version = "1"
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]
"""


def checkout_of(repo, *ignored, **options):
    repository = Repository.at(repo.root)
    return temporary_checkout(repository, repository.tree_of("HEAD"), ignored=ignored, **options)


def test_links_of_every_kind_lead_to_copies(repo, tmp_path):
    outside = Repo(tmp_path / "outside")
    outside.write({"a/rows": "real", "b": "real", "c/rows": "real"})
    repo.write({"data/rows": "real"})
    for name, target in {"tracked": outside.root / "c", "absolute": repo.root / "data"}.items():
        (repo.root / name).symlink_to(target)
    repo.commit({".gitignore": "data\nfolder\n"})
    (repo.root / "folder").symlink_to(outside.root / "a")
    (repo.root / "data/file").symlink_to(outside.root / "b")
    (repo.root / "data/loop").symlink_to(tmp_path)
    before = files_under(repo.root / "data"), files_under(outside.root)

    with checkout_of(repo, "data/", "folder") as checkout:
        for path in ("data/rows", "data/file", "folder/rows", "tracked/rows", "absolute/rows"):
            assert (checkout.root / path).read_text() in ("real", "toy")
            (checkout.root / path).write_text("toy")
        assert [each.path for each in checkout.warnings] == ["data/loop"]
    assert (files_under(repo.root / "data"), files_under(outside.root)) == before


def test_what_is_too_large_is_left_out_and_named(repo, monkeypatch):
    monkeypatch.setattr(copies, "MAX_DATA_BYTES", 10)
    monkeypatch.setattr(copies, "MAX_DATA_FILES", 2)
    monkeypatch.setattr(copies, "_clone", lambda original, copy: False)
    repo.commit()
    repo.write({"data/huge": "x" * 11, "data/small": "x", **{f"many/{name}": "" for name in "abc"}})
    with checkout_of(repo, "data/", "many/") as checkout:
        assert sorted(each.path for each in checkout.warnings) == ["data/huge", "many"]
        assert list(files_under(checkout.root)) == ["data/small"]


def test_a_path_into_the_work_tree_is_moved_in_variables_and_in_dotenv_files(repo, monkeypatch):
    repo.commit()
    repo.write({"dev.db": "real", ".env": f"DB={repo.root}/dev.db\n"})
    monkeypatch.setenv("ORDERS", f"{repo.root}/dev.db")
    with checkout_of(repo, "dev.db", ".env") as checkout:
        run(repo, """sh -c '. ./.env; echo a > "$DB"; echo b >> "$ORDERS"'""", workdir=checkout.root)
        assert ((checkout.root / "dev.db").read_text(), repo.read("dev.db")) == ("a\nb\n", "real")


@pytest.mark.parametrize("place", ["project", "activated"])
@pytest.mark.parametrize("install", ["uv pip install --offline -e .", "uv sync --offline"])
def test_an_install_leaves_the_users_python_environment_alone(repo, tmp_path, monkeypatch, place, install):
    environment = repo.root / ".venv" if place == "project" else tmp_path / "elsewhere"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(environment))
    monkeypatch.setenv("PATH", f"{environment}/bin{os.pathsep}{os.environ['PATH']}")
    repo.commit(
        {".gitignore": ".venv/\n", "pyproject.toml": PYPROJECT, "backend.py": BACKEND, "src/shop.py": ""}
    )
    assert run(repo, "uv pip install --offline -e .").succeeded
    before = files_under(environment)
    with checkout_of(repo, ".venv/") as checkout:
        installed = run(repo, install, workdir=checkout.root)
        assert installed.succeeded, installed.output
    assert files_under(environment) == before


def test_what_tools_keep_among_linked_packages_is_copied(repo, monkeypatch):
    monkeypatch.setattr(copies, "MAX_PACKAGE_FILES", 0)
    repo.commit({".gitignore": "node_modules\n"})
    repo.write({"node_modules/.tmp/app.tsbuildinfo": "mine", "node_modules/money/index.js": ""})
    with checkout_of(repo, "node_modules/") as checkout:
        assert (checkout.root / "node_modules/money").is_symlink()
        (checkout.root / "node_modules/.tmp/app.tsbuildinfo").write_text("of the old code")
    assert (repo.root / "node_modules/.tmp/app.tsbuildinfo").read_text() == "mine"


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("npm"), reason="needs npm")
@pytest.mark.parametrize("max_files", [10_000, 0], ids=["copied", "linked"])
@pytest.mark.parametrize("install", ["npm install", "npm ci"])
def test_an_install_leaves_the_users_node_modules_alone(repo, monkeypatch, max_files, install):
    monkeypatch.setattr(copies, "MAX_PACKAGE_FILES", max_files)
    monkeypatch.setenv("npm_config_offline", "true")
    monkeypatch.setenv("npm_config_audit", "false")
    for version in ("1.0.0", "2.0.0"):
        repo.write({"money/package.json": json.dumps({"name": "money", "version": version})})
        subprocess.run(["npm", "pack", "./money"], cwd=repo.root, check=True, capture_output=True)
    repo.write({".gitignore": "node_modules\n", "package.json": "{}"})
    assert run(repo, "npm install ./money-2.0.0.tgz").succeeded
    repo.commit()
    assert run(repo, "npm install ./money-1.0.0.tgz").succeeded
    before = files_under(repo.root / "node_modules")
    with checkout_of(repo, "node_modules/") as checkout:
        assert run(repo, install, workdir=checkout.root).succeeded
        assert "2.0.0" in (checkout.root / "node_modules/money/package.json").read_text()
    assert files_under(repo.root / "node_modules") == before


@pytest.mark.parametrize(
    ("path", "committed", "edited", "expected"),
    [
        ("settings.py", "DB = 'dev'\nRATE = 1\n", "DB = 'scratch'\nRATE = 2\n", "DB = 'scratch'\nRATE = 1\n"),
        ("db.py", "  connect('mysql://dev')\n", "  connect('x.db')\n", "  connect('x.db')\n"),
        (
            "db.yml",
            "test:\n  pool: 1\n",
            "test:\n  pool: 1\n  host: other\n",
            "test:\n  pool: 1\n  host: other\n",
        ),
        ("settings.py", "ROWS = 'rows'\n", "ROWS = '/tmp/rows'\n", "ROWS = '/tmp/rows'\n"),
        (".env", None, "DATABASE_URL=sqlite://\nRATE=2\n", "DATABASE_URL=sqlite://\n"),
        ("local_settings.py", None, "DB = {\n'NAME': 'x'}\n", "DB = {\n'NAME': 'x'}\n"),
        ("routes.py", "BASE = '/api/v1'\n", "BASE = '/api/v2'\n", None),
        ("client.py", "def get():\n", "def get():\n    url = 'https://example.com'\n", None),
        ("draft.py", None, "URL = 'https://example.com'\n", None),
    ],
)
def test_of_the_users_edits_only_settings_that_name_a_location_are_kept(
    tmp_path, path, committed, edited, expected
):
    source, target = Repo(tmp_path.resolve() / "source"), Repo(tmp_path.resolve() / "target")
    source.write({path: edited.encode()})
    target.write({path: committed.encode()} if committed else {})
    assert keep_local_settings(source.root, target.root, [path]) == ([path] if expected else [])
    assert (target.read(path) if (target.root / path).exists() else None) == (expected or committed)
