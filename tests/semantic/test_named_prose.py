"""Prose reaches the code that names it, and nothing else."""

import pytest

from keepcoding.gates import impacted_tests
from keepcoding.git.repository import Repository
from keepcoding.semantic.readers import is_unread
from tests.gate_contexts import context_of

READS_IT = """\
import unittest
class Manual(unittest.TestCase):
    def test_says_how_to_install(self):
        with open("README.md") as manual:
            self.assertIn("pip install", manual.read())
"""
PROJECT = {
    "README.md": "pip install shop\n",
    "docs/guide.rst": "Guide\n",
    "setup.py": "description = open('README.md').read()\n",
    "tests/test_comment.py": "# See README.md, `README.md` and 'OLD_README.md'.\ndef test_it(): ...\n",
}


@pytest.mark.parametrize(
    ("files", "prose"),
    [
        ({"tests/test_it.py": READS_IT}, "README.md"),
        ({"tests/test_it.py": "import manual", "manual.py": "TEXT = ROOT / 'README.md'"}, "README.md"),
        ({"tests/test_it.py": "PAGES = DOCS.glob('**/*.rst')"}, "docs/guide.rst"),
        ({"tests/it.test.js": "read(`${root}/docs/guide.rst`)"}, "docs/guide.rst"),
        ({"tests/test_it.c": 'char *path = "../README.md";'}, "README.md"),
        ({"tests/it.rs": '#![doc = include_str!("../README.md")]'}, "README.md"),
    ],
)
def test_prose_reaches_the_tests_that_name_it(repo, change, files, prose):
    repo.commit({**PROJECT, **files})
    test = next(iter(files))
    for impact in (change({prose: "Other words\n"}), change({prose: None})):
        assert (impact.tests, impact.complete) == ([test], True)


def test_impact_finds_an_uncommitted_reader_however_git_is_set_up(repo):
    repo.commit(PROJECT)
    for name in ("grep.lineNumber", "grep.column", "submodule.recurse"):
        repo.git("config", name, "true")
    repo.git("config", "color.ui", "always")
    repo.write({"tests/test_it.py": READS_IT})
    reply = repo.ok("impact", "README.md")
    assert reply["tests"] == ["tests/test_it.py"]
    assert "tests/test_it.py may use README.md" in [each["why"] for each in reply["explained"]]


def test_a_test_script_that_names_it_calls_for_the_whole_suite(repo, change):
    repo.commit({**PROJECT, "tests/check.sh": "# Not guide.rst\ngrep -q install README.md\n"})
    assert "tests/check.sh names README.md" in change({"README.md": "Other words\n"}).reasons[0]
    assert change({"docs/guide.rst": "Other words\n"}).method_note == "No code changed."


def test_prose_that_nothing_names_is_unread(repo):
    repo.commit(PROJECT)
    real, tree = Repository.at(repo.root), repo.git("rev-parse", "HEAD^{tree}")
    unread = [path for path in PROJECT if is_unread(real, tree, [path])]
    assert unread == ["docs/guide.rst"]


def test_a_phase_that_edits_only_the_readme_cannot_break_its_test(repo):
    before = {"README.md": "pip install shop\n", "test_manual.py": READS_IT}
    trial = context_of(repo, before, {"README.md": "A shop\n"}, ["grep -q shop README.md"])
    errors = [each for each in impacted_tests.check(trial).findings if each.severity == "error"]
    assert [(each.code, each.path) for each in errors] == [("tests-broken", "test_manual.py")]
