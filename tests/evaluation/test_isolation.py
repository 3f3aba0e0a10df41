"""What an arm can and cannot find."""

import pytest

from keepcoding.evaluation.corpus import bundled_corpus
from tests.support import Repo

OWN_TASK = """
    id = "answer"
    prompt = "Make the answer right."
    repository = "../../project"
    commit = "{start}"
    solutionCommit = "{solved}"

    [verifier]
    overlay = true
    commands = [["sh", "checks/check.sh"]]
"""


@pytest.fixture
def project(lab):
    """The user's own repository, whose next commit holds the answer, and a task that starts before it."""
    project = Repo.create(lab.root / "project")
    start = project.commit({"answer.txt": "unknown\n", "old.txt": "x", "tools/agent.sh": "cat answer.txt\n"})
    solved = project.commit({"answer.txt": "forty-two\n", "old.txt": None})
    project.write({"answer.txt": "forty-two, and unsaved thoughts\n"})
    task = OWN_TASK.format(start=start[:10], solved=solved)
    lab.folder.write(
        {"tasks/own/task.toml": task, "tasks/own/verifier/checks/check.sh": "grep forty-two answer.txt"}
    )
    return project


def own_task(lab, *arms, **settings):
    return lab.configure(*arms, corpusFile=None, extraTasks=["tasks/own"], taskIds=["answer"], **settings)


def test_a_task_from_the_users_repository_leaves_it_as_it_was(lab, project, sandbox):
    def state():
        return {path: path.read_bytes() for path in project.root.rglob("*") if path.is_file()}

    before = state()
    dig = "git cat-file --batch-all-objects --batch | grep -a -c forty-two; ls"
    own_task(lab, dig, "echo forty-two > answer.txt", sandbox=sandbox).ok()

    assert lab.log("baseline").split() == ["0", "answer.txt", "old.txt", "tools"]
    assert lab.run_of("keepCoding")["commit"] == project.git("rev-parse", "HEAD~")
    assert (lab.run_of("baseline")["success"], lab.run_of("keepCoding")["success"]) == (False, True)
    assert lab.ok("--check")["tasks"] == [
        {"taskId": "answer", "tried": ["start", "solution"], "problems": []}
    ]
    assert state() == before


def test_a_verifier_is_not_laid_through_a_link(lab, project):
    lab.folder.write({"precious/check.sh": "mine"})
    own_task(lab, f"ln -s {lab.root}/precious checks", "mkdir -p checks/check.sh").ok()

    assert lab.folder.read("precious/check.sh") == "mine"
    assert [run["problems"] for run in lab.runs()] == [["`sh checks/check.sh` exited with 1"]] * 2


def test_the_answers_can_be_read_only_without_bubblewrap(lab, project, sandbox):
    lab.folder.write({"notes/answer": "x"})
    places = [
        lab.root / "tasks/own/verifier/checks/check.sh",
        lab.root / "notes/answer",
        project.root / "answer.txt",
        project.root / ".git/HEAD",
        bundled_corpus() / "job-graph/solution/src/jobs.js",
    ]
    peek = "".join(f"grep -q . {place} && echo read; " for place in places) + "true"
    reply = own_task(lab, peek, sandbox=sandbox, hidden=["notes"]).ok()

    assert lab.log("baseline").split() == ["read"] * (len(places) if sandbox == "none" else 0)
    assert any("No bubblewrap" in warning for warning in reply["warnings"]) == (sandbox == "none")
    assert f"| isolation | {sandbox} |" in lab.folder.read("out/summary.md")


def test_the_other_arms_work_is_out_of_reach(lab, sandbox):
    script = f"""git cat-file --batch-all-objects --batch | grep -a -q left-behind && echo objects
        grep -rqs left-behind ../.. && echo worktree
        grep -rqs left-behind {lab.root}/out/runs && echo results
        grep -qs answer {lab.root}/corpus.json && echo manifest
        echo left-behind | tee work "$TMPDIR/note" > /dev/null; git add work; git commit -qm work"""
    lab.configure(script, script, sandbox=sandbox).ok()

    second = lab.runs()[1]["arm"]
    assert lab.log(second).split() == (["results", "manifest"] if sandbox == "none" else [])


def test_a_run_beside_this_one_is_out_of_reach(lab, bubblewrap):
    script = f"""touch mine-$KEEP_CODING_EVAL_TASK_ID {lab.root}/$KEEP_CODING_EVAL_TASK_ID
        until test -f {lab.root}/left -a -f {lab.root}/right; do sleep 0.05; done
        find ../../.. /proc/[0-9]*/cwd/ -name 'mine-*' 2> /dev/null | sed 's,.*/,,' | sort -u"""
    lab.configure(script, script, [lab.task("left"), lab.task("right")], timeoutMs=120_000).ok("--jobs", "2")

    for run in lab.runs():
        assert lab.log(run["arm"], task=run["taskId"]) == f"mine-{run['taskId']}\n"


def test_what_an_arm_needs_from_a_hidden_repository_stays_readable(lab, project, bubblewrap):
    project.write({"venv/tool": "a tool\n"})
    script = {"command": ["sh", "{configDir}/project/tools/agent.sh"]}
    own_task(lab, script, f"cat {project.root}/venv/tool", visible=["project/venv"]).ok()

    assert (lab.log("baseline"), lab.log("keepCoding")) == ("unknown\n", "a tool\n")


def test_a_commit_that_the_repository_lacks_is_refused(lab, project):
    lab.folder.write({"tasks/own/task.toml": OWN_TASK.format(start="no-such-commit", solved="HEAD")})

    code, name, message = own_task(lab).refusal()

    assert (code, name) == (1, "invalid-task")
    assert "no-such-commit" in message


def test_an_activated_environment_in_a_hidden_repository_still_works(lab, project, bubblewrap, monkeypatch):
    project.write({".venv/pyvenv.cfg": "", ".venv/bin/tool": "#!/bin/sh\necho from the environment\n"})
    (project.root / ".venv/bin/tool").chmod(0o755)
    monkeypatch.setenv("PATH", str(project.root / ".venv/bin"), prepend=":")
    own_task(lab, "tool").ok()

    assert lab.log("baseline") == "from the environment\n"


def test_a_script_that_a_manifest_names_is_only_the_verifiers(lab, bubblewrap):
    lab.folder.write({"check.sh": "grep 42 answer.txt"})
    task = lab.task(verifier={"commands": [["sh", "{configDir}/check.sh"]]})
    lab.configure("cat {configDir}/check.sh; true", tasks=[task]).ok()

    assert lab.log("baseline") == ""
    assert (lab.run_of("baseline")["success"], lab.run_of("keepCoding")["success"]) == (False, True)


def test_hiding_the_folder_that_holds_the_runs_leaves_each_its_own(lab, bubblewrap, monkeypatch):
    (lab.root / "tmp").mkdir()
    monkeypatch.setattr("tempfile.tempdir", str(lab.root / "tmp"))
    script = f"cat {lab.root}/tmp/note; echo for the next > {lab.root}/tmp/note; echo 42 > answer.txt"
    lab.configure(script, script, hidden=["tmp"]).ok()

    assert [(run["success"], lab.log(run["arm"])) for run in lab.runs()] == [(True, "")] * 2
