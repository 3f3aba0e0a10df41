import os
import shutil
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

import pytest

from scripts.release import installs
from tests.support import CHECKOUT

BUNDLED = ("assets", "evaluation", "migrations", "plugins", "skills")
# What a used checkout has lying about.
LITTER = (
    "keepcoding/__pycache__/a.cpython-311.pyc",
    "migrations/versions/__pycache__/0001_journal.cpython-311.pyc",
    "evaluation/.pytest_cache/README.md",
    ".tools/bin/go",
    ".venv/pyvenv.cfg",
)
UV = Path(sys.executable).with_name("uv")
# The installer needs the developer's own settings, such as an index, which the tests' home lacks.
REAL_ENVIRONMENT = dict(os.environ)


def build(source, target, into):
    argv = [sys.executable, "-m", "hatchling", "build", "-t", target, "-d", into]
    subprocess.run(argv, cwd=source, check=True, capture_output=True)
    [built] = into.iterdir()
    return built


def copy_of_checkout(source):
    if not (CHECKOUT / ".git").exists():
        pytest.skip("needs a Git checkout, to tell the project's files from others")
    listing = [
        "git",
        "-c",
        "safe.directory=*",
        "ls-files",
        "-z",
        "--cached",
        "--others",
        "--exclude-standard",
    ]
    listed = subprocess.check_output(listing, cwd=CHECKOUT, text=True).split("\0")
    names = {name for name in listed if (CHECKOUT / name).is_file()}
    for name in [*names, *LITTER]:
        (source / name).parent.mkdir(parents=True, exist_ok=True)
        if name in names:
            shutil.copy(CHECKOUT / name, source / name)
        else:
            (source / name).write_text("litter")
    return names


@pytest.mark.slow
def test_the_wheel_is_whole_and_reproducible_and_does_the_main_job(tmp_path, monkeypatch):
    names = copy_of_checkout(tmp_path / "source")
    wheel = build(tmp_path / "source", "wheel", tmp_path / "wheel")
    packed = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    assert packed == {name for name in names if name.startswith("keepcoding/")} | {
        f"keepcoding/bundled/{name}" for name in names if name.split("/")[0] in BUNDLED
    }
    assert {"keepcoding/claims/SCHEMA.md", "keepcoding/ecosystems/python/python.scm"} <= packed

    # The second build is from the sdist: in another folder, at another time, with other file times.
    with tarfile.open(build(tmp_path / "source", "sdist", tmp_path / "sdist")) as sdist:
        assert {name.partition("/")[2] for name in sdist.getnames()}.isdisjoint(LITTER)
    shutil.unpack_archive(sdist.name, tmp_path / "unpacked")
    [unpacked] = (tmp_path / "unpacked").iterdir()
    is_identical = build(unpacked, "wheel", tmp_path / "again").read_bytes() == wheel.read_bytes()
    assert is_identical

    place = tmp_path / "environment"
    pinned = ["--constraint", CHECKOUT / "requirements.lock"]
    for words in (
        ["venv", "--python", sys.executable, place],
        ["pip", "install", "--python", place, *pinned, wheel],
    ):
        subprocess.run([UV, *words, "--quiet"], check=True, env=REAL_ENVIRONMENT)
    (tmp_path / "work").mkdir()
    install = installs.Install(place / "bin" / "keep-coding", tmp_path / "work")
    assert installs.tutorial_problems(install) == []
    assert installs.help_problems(install) == []
    monkeypatch.setattr(os, "environ", REAL_ENVIRONMENT)
    assert list(installs.extra_problems(install, ["postgres"])) == []
