"""The bundled corpus, and the lock that freezes any corpus."""

import json
import shutil
import subprocess
import sys
import zipfile
from collections import Counter

import pytest

from keepcoding.evaluation import corpus
from keepcoding.evaluation.lock import LOCK_FILE, frozen_commits, task_folders
from keepcoding.evaluation.tasks import read_files, task_in_folder
from tests.support import CHECKOUT, Repo

BUNDLED = corpus.bundled_corpus()
TOOLCHAINS = {"javascript": ["node"], "python": [], "c": ["make", "cc"], "c++": ["make", "c++"]}
SMALL_TASK = {
    "task.toml": """
        id = "small"
        allowedScope = ["answer"]
        visibleTests = ["test", "-s", "answer"]
        verifier.commands = [["sh", "{verifierDir}/check.sh"]]
    """,
    "prompt.md": "Write the answer.",
    "start/answer": "",
    "solution/answer": "42\n",
    "wrong.patch": "--- a/answer\n+++ b/answer\n@@ -1 +1 @@\n-42\n+41\n",
    "verifier/check.sh": "grep 42 answer",
}


@pytest.fixture
def own_corpus(lab):
    lab.folder.write({f"tasks/small/{name}": text for name, text in SMALL_TASK.items()})
    return lab.configure(corpusFile="tasks")


def test_there_are_six_tasks_of_each_kind(lab):
    tasks = lab.folder.ok("eval-corpus", "claude", "--list")["tasks"]

    assert Counter(task["category"] for task in tasks) == dict.fromkeys(
        ["greenfield", "refactor", "python", "cpp"], 6
    )
    assert Counter(task["language"] for task in tasks) == {"javascript": 12, "python": 6, "c": 3, "c++": 3}


@pytest.mark.slow
@pytest.mark.parametrize("folder", task_folders(BUNDLED), ids=lambda folder: folder.name)
def test_each_verifier_passes_only_the_reference_solution(lab, folder, needs):
    spec = task_in_folder(folder).spec
    needs(*TOOLCHAINS[spec.language])

    result = lab.folder.cli("eval-corpus", "claude", "--check", "--task", folder.name, "--json")

    assert result.json["tasks"] == [
        {"taskId": spec.id, "tried": ["start", "solution", "wrong"], "problems": []}
    ]
    assert spec.visible_tests and spec.allowed_scope and spec.verifier.must_print


def test_git_keeps_every_byte_of_the_corpus(tmp_path):
    repo = Repo.create(tmp_path / "copy")
    shutil.copy(CHECKOUT / ".gitignore", repo.root)
    shutil.copytree(BUNDLED, repo.root / "evaluation/corpus")
    repo.commit()
    repo.git("clone", "-q", "--config", "core.autocrlf=true", ".", tmp_path / "clone")

    assert len(frozen_commits(tmp_path / "clone/evaluation/corpus")) == 24


@pytest.mark.slow
def test_the_wheel_holds_the_whole_corpus(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path, [name for name in wheel.namelist() if "/bundled/evaluation/" in name])

    for folder in ("corpus", "configs"):
        assert read_files(tmp_path / "keepcoding/bundled/evaluation" / folder) == read_files(
            BUNDLED.parent / folder
        )


def test_the_bundled_corpus_is_the_default_and_needs_its_lock(lab, monkeypatch):
    copy = shutil.copytree(BUNDLED, lab.root / "bundled")
    monkeypatch.setattr(corpus, "bundled_corpus", lambda: copy)
    solve = f"cp -R {copy}/layered-settings/solution/. ."
    lab.configure("true", solve, corpusFile=None, taskIds=["layered-settings"], sandbox="none").ok()

    assert (lab.run_of("baseline")["falseDone"], lab.run_of("keepCoding")["success"]) == (True, True)
    assert lab.run_of("baseline")["commit"] == frozen_commits(copy)[copy / "layered-settings"]
    (copy / LOCK_FILE).unlink()
    assert lab.refusal()[:2] == (1, "corpus-changed")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"small/verifier/check.sh": "true"}, "small/verifier/check.sh was changed"),
        ({"small/start/hint": "42"}, "small/start/hint was added"),
        ({"small/task.toml": None}, "small/task.toml was removed"),
        ({"new/task.toml": "id = 'new'"}, "new/task.toml was added"),
    ],
)
def test_drift_is_refused_by_name(own_corpus, change, words):
    assert "Frozen in" in own_corpus.cli("--freeze").out
    own_corpus.folder.write({f"tasks/{name}": text for name, text in change.items()})

    for options in ([], ["--freeze"]):
        code, name, message = own_corpus.refusal(*options)
        assert (code, name) == (1, "corpus-changed")
        assert words in message


def test_bytecode_is_no_drift_but_another_commit_is(own_corpus):
    own_corpus.ok("--freeze")
    own_corpus.folder.write({"tasks/small/start/__pycache__/x.pyc": "left by an installer"})
    assert own_corpus.ok("--check")["passed"]

    lock = json.loads(own_corpus.folder.read(f"tasks/{LOCK_FILE}"))
    lock["tasks"]["small"]["commit"] = "0" * 40
    own_corpus.folder.write({f"tasks/{LOCK_FILE}": json.dumps(lock)})
    assert own_corpus.refusal()[:2] == (1, "corpus-changed")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"start/answer": "42"}, "passes before any work is done"),
        ({"verifier/check.sh": "echo never; false"}, "the verifier fails the solution"),
        ({"verifier/check.sh": "grep 4 answer"}, "passes the wrong solution"),
        ({"solution/extra": "x"}, "edits extra, out of scope"),
        ({"wrong.patch": "--- a/answer\n+++ b/answer\n@@ -1 +0,0 @@\n-42\n"}, "visible tests already catch"),
        ({"wrong.patch": "not a patch"}, "wrong could not be tried"),
    ],
)
def test_an_unsound_task_is_not_frozen(own_corpus, change, words):
    own_corpus.folder.write({f"tasks/small/{name}": text for name, text in change.items()})

    result = own_corpus.cli("--freeze")

    assert result.code == 1
    assert words in result.out
    assert not (own_corpus.root / "tasks" / LOCK_FILE).exists()


def test_a_link_in_a_task_is_refused(own_corpus):
    (own_corpus.root / "tasks/small/start/link").symlink_to("../solution")

    assert own_corpus.refusal()[:2] == (1, "invalid-task")


def test_scripts_are_executable_and_a_verifier_that_cannot_start_blames_no_agent(own_corpus):
    task = 'id = "small"\nverifier.commands = [["{verifierDir}/check.sh"]]'
    files = {"task.toml": task, "start/solve": "#!/bin/sh\necho 42 > answer"}
    own_corpus.folder.write({f"tasks/small/{name}": text for name, text in files.items()})
    own_corpus.folder.write({"tasks/small/verifier/check.sh": "#!/no/such/shell\n"})
    own_corpus.configure("./solve", corpusFile="tasks")

    assert len(own_corpus.cli("--json", "--output", "broken").json["harnessFailures"]) == 2
    own_corpus.folder.write({"tasks/small/verifier/check.sh": "#!/bin/sh\ngrep 42 answer"})
    assert own_corpus.ok()["overall"]["baseline"]["successes"] == 1
