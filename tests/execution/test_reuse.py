"""What is kept from one run for the next saves time, and never changes a result."""

import os
import subprocess
import tempfile
import time

import pytest

from keepcoding.execution import bytecode, spare_checkouts
from keepcoding.execution.checkouts import PrivateHead, temporary_checkout
from keepcoding.execution.read_only import read_only
from keepcoding.git.repository import Repository
from keepcoding.system.secrets import scanner
from tests.running import run

FILES = {".gitignore": "data/\n", "a.py": "A = 1\n", "db.ini": "host = real\n", "lib/b.py": "B = 1\n"}
LITTER = """
echo 'A = 2' > a.py; git update-index --assume-unchanged a.py; echo new > new.py; git add new.py
mkdir -p lib/.git lib/empty; mkfifo lib/pipe; echo x > lib/b.pyc; chmod +x .gitignore
"""


@pytest.fixture(autouse=True)
def temp(tmp_path, monkeypatch):
    monkeypatch.setattr(spare_checkouts, "MIN_FILES", 1)
    monkeypatch.setattr(bytecode, "_CLOCK_STEP_NS", 0)
    monkeypatch.setattr(tempfile, "tempdir", tempfile.mkdtemp(dir=tmp_path))
    return tmp_path / tempfile.tempdir


def checkout_of(repo, **options):
    real = Repository.at(repo.root)
    return temporary_checkout(real, real.tree_of("HEAD"), **{"reuse": True, **options})


def contents(root):
    paths = (each for each in root.rglob("*") if each != root / ".git")
    return {
        str(each.relative_to(root)): (each.lstat().st_mode, each.is_file() and each.read_bytes())
        for each in paths
    }


def identity(file):
    return file.stat().st_ino, file.stat().st_mtime_ns


@pytest.mark.parametrize(
    "litter", [LITTER, "rm -r lib; ln -s $USER_ROOT/lib lib", "chmod 700 lib", "rm -r $PWD"]
)
def test_a_reused_checkout_equals_a_new_one_whatever_the_last_run_did(repo, litter):
    repo.commit({**FILES, "gone.py": ""})
    with checkout_of(repo, head=PrivateHead(None, repo.git("rev-parse", "HEAD"))) as first:
        variables = {**os.environ, "USER_ROOT": str(repo.root), "PWD": str(first.root)}
        subprocess.run(["sh", "-ec", litter], cwd=first.root, env=variables, check=True)
    repo.git("rm", "-q", "gone.py")
    repo.commit({"lib/c.py": ""})
    with checkout_of(repo) as second, checkout_of(repo, reuse=False) as new:
        assert contents(second.root) == contents(new.root)
        assert second.text("status", "--porcelain") == ""
    assert repo.git("status", "--porcelain") == ""


def test_an_untouched_file_is_not_written_again_unless_the_rules_for_writing_it_change(repo):
    repo.commit(FILES)
    with checkout_of(repo) as first:
        written = identity(first.root / "a.py")
    with checkout_of(repo) as second, checkout_of(repo) as meanwhile:
        assert identity(second.root / "a.py") == written != identity(meanwhile.root / "a.py")
    repo.commit({".gitattributes": "*.py eol=crlf\n"})
    with checkout_of(repo) as third:
        assert (third.root / "a.py").read_bytes() == b"A = 1\r\n"


def test_nothing_of_the_users_is_kept_and_no_copy_looks_newer_than_a_source(repo, temp):
    repo.commit(FILES)
    with checkout_of(repo):
        pass
    repo.write({"data/built.o": "private", "db.ini": "host = private\n"})
    with checkout_of(repo, ignored=["data/"], edited=["db.ini"]) as checkout:
        assert (checkout.root / "db.ini").read_text() == "host = private\n"
        assert (checkout.root / "data/built.o").stat().st_mtime < (checkout.root / "a.py").stat().st_mtime
    assert not [file for file in temp.rglob("*") if file.is_file() and b"private" in file.read_bytes()]


def test_an_interrupt_keeps_nothing_and_an_unused_spare_is_deleted(repo, temp):
    repo.commit(FILES)
    with pytest.raises(KeyboardInterrupt), checkout_of(repo):
        raise KeyboardInterrupt
    assert not list(temp.iterdir())
    unused = temp / "keep-coding-spare-unused-0"
    unused.mkdir()
    os.utime(unused, (0, 0))
    with checkout_of(repo):
        pass
    assert len(list(temp.iterdir())) == 1
    assert not unused.exists()


def test_a_read_only_repository_reuses_its_checkouts_and_leaves_none_behind(repo, temp):
    repo.commit(FILES)
    with read_only(Repository.at(repo.root)) as opened:
        times = set()
        for _ in range(2):
            with temporary_checkout(opened, opened.tree_of(opened.head()), reuse=True) as checkout:
                times.add((checkout.root / "a.py").stat().st_mtime_ns)
    assert len(times) == 1
    assert not list(temp.iterdir())


IS_COMPILED = 'import importlib.util as u, os; print(os.path.exists(u.cache_from_source("big.py")))'
PROBE = f"python -c '{IS_COMPILED}; import big'"


def big(value):
    return {"big.py": f"print({value})\n" + "#" * 5000}


def probe(repo, edited=(), **options):
    time.sleep(0.02)  # File times are coarse.
    return run(repo, PROBE, edited=edited, **options).output.split()


def test_bytecode_is_reused_only_for_the_very_same_file(repo):
    for value in "12":
        repo.write(big(value))
        os.utime(repo.root / "big.py", (1e9, 1e9))
        assert [probe(repo), probe(repo)] == [["False", value], ["True", value]]
    assert probe(repo, edited=None) == probe(repo, edited=["big.py"]) == ["False", "2"]


def test_bytecode_goes_with_a_reused_checkout_unless_a_run_wrote_to_it(repo):
    repo.commit(big(1))
    for is_compiled in ("False", "True"):
        with checkout_of(repo) as checkout:
            assert probe(repo, workdir=checkout.root) == [is_compiled, "1"]
    with checkout_of(repo) as checkout:
        spoil = """sh -c 'echo x >> $(echo "$PYTHONPYCACHEPREFIX$PWD"/big.*)'"""
        assert run(repo, spoil, workdir=checkout.root, edited=()).succeeded
        assert probe(repo, workdir=checkout.root) == ["False", "1"]


def test_the_names_of_our_own_folders_do_not_load_the_secret_rules(repo, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", "/tmp")
    repo.commit({"pyproject.toml": ""})
    with checkout_of(repo, reuse=False) as checkout:
        program = run(repo, "python -c pass", workdir=checkout.root).attestation["executablePath"]
    assert "checkout" in program
    assert not scanner._could_hold_a_secret(program)
