"""The output folder: resuming, failures of the harness, and what is never overwritten."""

import signal
import subprocess
import time

import pytest

from keepcoding.system.locks import FileLock
from tests.support import Repo

SOLVE = "echo 42 > answer.txt"


def keys(runs):
    return [(run["taskId"], run["repetition"], run["arm"]) for run in runs]


@pytest.mark.slow
@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_evaluation_resumes_where_it_stopped(lab, ending, needs, monkeypatch):
    needs("flock")
    monkeypatch.setenv("TMPDIR", str(lab.root))
    monkeypatch.setattr("tempfile.tempdir", None)
    calls, held, hanging = (lab.root / name for name in ("calls", "held", "hanging"))
    hang = f"flock {held} sh -c 'touch {hanging}; sleep 600'"
    script = f"echo >> {calls}; test $(wc -l < {calls}) -eq 4 && {hang}; {SOLVE}"
    lab.configure(script, script, repetitions=3)
    process = subprocess.Popen(
        [Repo.PROGRAM, "eval-corpus", "eval.json"],
        cwd=lab.root,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while not hanging.exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.05)
    process.send_signal(ending)
    said = process.communicate()[1]
    kept = lab.runs()

    assert len(kept) == 3
    assert ("3 runs kept" in said) == (ending == signal.SIGINT)
    lock = FileLock(held)
    assert lock.acquire(wait_seconds=60), "the agent is still alive"
    lock.release()
    assert lab.ok()["newRuns"] == 3
    assert lab.runs()[:3] == kept
    assert len(set(keys(lab.runs()))) == len(lab.runs()) == 6
    assert not list(lab.root.glob("keep-coding-evaluation-*/*"))


def test_a_line_cut_short_is_run_again_and_a_finished_evaluation_is_not(lab):
    lab.folder.write({"out/notes.txt": "mine"})
    lab.configure().ok()
    whole = lab.runs()
    lab.folder.write({"out/raw.jsonl": lab.folder.read("out/raw.jsonl")[:-30]})

    assert [lab.ok()["newRuns"], lab.ok("--jobs", "2")["newRuns"]] == [1, 0]
    assert keys(lab.runs()) == keys(whole)
    assert lab.folder.read("out/notes.txt") == "mine"


def test_damage_in_the_middle_is_refused(lab):
    lab.configure().ok()
    lab.folder.write({"out/raw.jsonl": "{}\n" + lab.folder.read("out/raw.jsonl")})
    before = lab.output_files()

    code, name, message = lab.refusal()

    assert (code, name, lab.output_files()) == (4, "damaged-results", before)
    assert "Line 1" in message


def test_a_resume_with_other_settings_is_refused_by_name(lab):
    lab.configure().ok()
    before = lab.output_files()
    changes = {
        "seed was 0 and is 7": {"seed": 7},
        "repetitions was 1 and is 2": {"repetitions": 2},
        "timeoutMs": {"timeoutMs": 5000},
        "keepCoding.command": {"treated": "true"},
        "baseline.environment.MODEL": {
            "baseline": {"command": ["sh", "-c", SOLVE], "environment": {"MODEL": "b"}}
        },
        "`other` was added": {"tasks": [lab.task(), lab.task("other")]},
        "`answer` has changed": {"tasks": [lab.task(prompt="Something else.")]},
        "the task `answer` has": {"tasks": [lab.task(verifier={"commands": [["true"]]})]},
    }
    for expected, change in changes.items():
        code, name, message = lab.configure(**change).refusal()

        assert (code, name) == (1, "settings-changed")
        assert expected in message
        assert lab.output_files() == before


@pytest.mark.parametrize("name", ["out/raw.jsonl", "out/summary.md", "out"])
def test_files_that_are_not_ours_are_never_overwritten(lab, name):
    lab.folder.write({name: "mine"})

    assert lab.configure().refusal()[:2] == (1, "output-in-use")
    assert lab.folder.read(name) == "mine"


def test_one_folder_has_one_writer(lab):
    lock = FileLock(lab.root / "out/.evaluation.lock")
    assert lock.acquire()

    assert lab.configure().refusal()[:2] == (4, "evaluation-running")
    lock.release()


def test_a_failure_of_the_harness_is_in_no_figure_and_is_tried_again(lab):
    setup = f"test $KEEP_CODING_EVAL_TASK_ID = fine -o -f {lab.root}/mended || {{ echo no disk; exit 9; }}"
    treated = {"setup": [["sh", "-c", setup]], "command": ["sh", "-c", SOLVE]}
    result = lab.configure(SOLVE, treated, [lab.task("fine"), lab.task("unlucky")]).cli()

    summary = lab.summary()
    assert result.code == 4
    assert "exited with 9. no disk" in result.out
    assert keys(summary["harnessFailures"]) == [("unlucky", 1, "keepCoding")]
    assert (summary["complete"], list(summary["byTask"]), summary["overall"]["absoluteDelta"]) == (
        False,
        ["fine"],
        0,
    )
    assert len(lab.runs()) == 3

    lab.folder.write({"mended": ""})
    reply = lab.ok()
    assert (reply["newRuns"], reply["overall"]["runs"], reply["harnessFailures"]) == (1, 2, [])


def test_an_arm_that_never_starts_ends_the_evaluation_early(lab, sandbox):
    lab.folder.write({"agent": "#!/no/such/interpreter\n"})
    (lab.root / "agent").chmod(0o755)
    tasks = [lab.task(f"t{number}") for number in range(8)]

    result = lab.configure(SOLVE, {"command": ["./agent"]}, tasks, sandbox=sandbox).cli("--json")

    assert (result.code, result.json["overall"], len(result.json["harnessFailures"])) == (4, None, 3)
    assert "could not be started" in result.json["harnessFailures"][0]["message"]
    assert {run["arm"] for run in lab.runs()} == {"baseline"}
    assert "No pair of runs was completed" in lab.folder.read("out/summary.md")


def test_an_agent_that_changed_or_always_fails_is_pointed_out(lab):
    lab.folder.write({"agent.sh": "exit 1", "version": "1.0"})
    agent = {"command": ["sh", "{configDir}/agent.sh"]}
    lab.configure(agent, versionCommand=["cat", "{configDir}/version"]).ok()
    lab.folder.write({"agent.sh": "exit 2", "version": "2.0"})

    warnings = "\n".join(lab.ok()["warnings"])

    assert "failed in every run of the baseline arm" in warnings
    assert f"a resume: {lab.root}/agent.sh, agent." in warnings
