import shlex
import subprocess
import sys

import pytest

from keepcoding import __version__
from keepcoding.system import installation


@pytest.mark.parametrize("program", ["keep-coding", "no-such-script"])
def test_this_copy_starts_without_path_and_ignores_the_folder_it_starts_in(tmp_path, monkeypatch, program):
    monkeypatch.setattr(installation, "_PROGRAM", program)
    (tmp_path / "keepcoding.py").write_text("print('impostor')")
    command = [*installation.absolute_argv(), "claims", "--version"]
    finished = subprocess.run(command, cwd=tmp_path, env={"PATH": ""}, capture_output=True, text=True)
    assert finished.stdout == f"keep-coding {__version__}\n"


@pytest.mark.parametrize(
    ("receipt", "installer", "origin", "method", "upgrade"),
    [
        (None, "pip", {}, "pip", "-m pip install --upgrade keep-coding"),
        (None, "pip", {"url": "file:///w/old.whl", "archive_info": {}}, "pip", "--upgrade NEWER.whl"),
        (
            None,
            "uv",
            {"url": "file:///my%20clone", "dir_info": {"editable": True}},
            "editable",
            "-C '/my clone' pull",
        ),
        (
            "pipx_metadata.json",
            "pip",
            {"url": "file:///c", "dir_info": {}},
            "pipx",
            "pipx install --force /c",
        ),
        (
            "uv-receipt.toml",
            "uv",
            {"url": "ssh://h/r", "vcs_info": {"vcs": "git"}},
            "uv tool",
            "git+ssh://h/r",
        ),
    ],
)
def test_the_upgrade_follows_the_install(tmp_path, monkeypatch, receipt, installer, origin, method, upgrade):
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    if receipt:
        (tmp_path / receipt).touch()
    found = installation.installed_by(installer, origin)
    assert found.method == method
    assert upgrade in found.upgrade


@pytest.mark.parametrize(
    ("origin", "source"),
    [
        ({"url": "file:///c", "dir_info": {}}, "'/c[eval,postgres]'"),
        ({"url": "ssh://h/r", "vcs_info": {"vcs": "git"}}, "'keep-coding[eval,postgres] @ git+ssh://h/r'"),
    ],
)
def test_an_upgrade_keeps_the_extras(origin, source):
    assert installation.installed_by("uv", origin, ["eval", "postgres"]).upgrade.endswith(f" {source}")


def test_a_missing_extra_names_its_packages_for_this_python(monkeypatch):
    requirements = [
        "rich>=14",
        "numpy>=2; extra == 'memory'",
        "onnxruntime>=1.20; (python_version < '3.15') and extra == 'memory'",
        "scipy>=1.14; extra == 'eval'",
    ]
    monkeypatch.setattr("importlib.metadata.requires", lambda name: requirements)
    command = shlex.split(installation.missing_extra("memory", "An embedder").hint.split("`")[1])
    assert sys.executable in command
    assert command[-2:] == ["numpy>=2", 'onnxruntime>=1.20; (python_version < "3.15")']
