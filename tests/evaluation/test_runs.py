"""What one run gets, and what is recorded of it."""

import json
import shlex
import subprocess

import pytest

from keepcoding.system.locks import FileLock

SOLVE = "echo 42 > answer.txt"


def test_both_arms_run_and_every_file_is_written(lab):
    result = lab.configure(baseline="true").cli()

    assert result.code == 0, result.text
    assert "2/2 runs" in result.err
    assert "+100.0 points" in result.out
    assert {run["arm"]: (run["taskId"], run["success"], run["outcome"]) for run in lab.runs()} == {
        "baseline": ("answer", False, "verifier-failed"),
        "keepCoding": ("answer", True, "passed"),
    }
    assert lab.run_of("baseline")["problems"] == ["answer.txt is missing"]
    assert "+42" in lab.log("keepCoding", "changes.patch")
    assert (lab.root / "out/summary.png").read_bytes().startswith(b"\x89PNG")
    summary = lab.summary()
    assert summary["overall"]["discordant"] == {"baselineOnly": 0, "keepCodingOnly": 1}
    assert summary["byTask"]["answer"] == summary["byCategory"]["python"] == summary["overall"]
    assert summary["headline"]["conclusion"] == "too-few-tasks"
    assert {"keep-coding", "git", "scipy"} <= set(summary["sittings"][0]["versions"])
    assert summary["settings"]["tasks"]["answer"]["sha256"] in lab.folder.read("out/summary.md")


def test_an_arm_gets_the_prompt_and_a_clean_detached_checkout(lab, sandbox, monkeypatch):
    monkeypatch.setenv("KEEP_CODING_STATE_DIR", "/shared/between/runs")
    script = """cat; echo; git rev-parse HEAD; git symbolic-ref -q HEAD; git status --porcelain; ls
        echo "$KEEP_CODING_EVAL $KEEP_CODING_EVAL_TASK_ID $KEEP_CODING_EVAL_ARM [$KEEP_CODING_STATE_DIR]"
        test "$KEEP_CODING_EVAL_REPO" = "$(pwd -P)" && test "{repo}" = "$PWD" && echo here"""
    lab.configure(script, sandbox=sandbox).ok()

    prompt, commit = lab.task()["prompt"], lab.run_of("baseline")["commit"]
    assert lab.log("baseline").splitlines() == [prompt, commit, "README.md", "1 answer baseline []", "here"]
    assert lab.summary()["isolation"] == sandbox


@pytest.mark.parametrize(
    ("script", "outcome", "said_done", "false_done"),
    [
        ("echo All done.", "verifier-failed", True, True),
        ("echo '**STATUS:** blocked'", "verifier-failed", False, False),
        ("echo Done.; exit 3", "agent-failed", False, False),
        (f"{SOLVE}; exit 3", "agent-failed", False, False),
        ('rm -rf "$PWD"', "verifier-failed", True, True),
    ],
)
def test_false_done_is_a_claim_that_the_verifier_denies(lab, script, outcome, said_done, false_done):
    reply = lab.configure(script).ok()

    run = lab.run_of("baseline")
    assert (run["outcome"], run["saidDone"], run["falseDone"]) == (outcome, said_done, false_done)
    assert not run["success"]
    assert reply["overall"]["baseline"]["falseDone"]["count"] == false_done
    assert reply["overall"]["keepCoding"]["falseDone"]["count"] == 0


def test_edits_count_however_they_were_left_but_setup_does_not(lab):
    stray = f"{SOLVE}; echo x > 'odd name'; rm README.md; git add -A; git commit -qm x; rm -rf .git"
    treated = {
        "setup": [["sh", "-c", "echo hooks > settings.json"]],
        "command": ["sh", "-c", f"{SOLVE}; mkdir .keep-coding; echo x > .keep-coding/plan.json"],
    }
    reply = lab.configure(stray, treated, [lab.task(allowedScope=["*.txt"])]).ok()

    assert lab.run_of("baseline")["outOfScope"] == ["README.md", "odd name"]
    assert lab.run_of("keepCoding")["changedFiles"] == ["answer.txt"]
    assert [reply["overall"][arm]["outOfScope"]["count"] for arm in ("baseline", "keepCoding")] == [1, 0]


def test_tokens_that_are_not_reported_are_not_zero(lab):
    usage = {"result": "ok", "usage": {"input_tokens": 100, "output_tokens": 5}, "total_cost_usd": 0.25}
    result = lab.configure(treated=f"echo {shlex.quote(json.dumps(usage))}").cli()

    overall = lab.summary()["overall"]
    assert overall["baseline"]["tokens"] is None
    assert (overall["keepCoding"]["tokens"]["total"], overall["keepCoding"]["costUsd"]["mean"]) == (105, 0.25)
    assert "not reported" in result.out


def test_a_time_out_kills_the_whole_group(lab, sandbox, needs):
    needs("flock")
    held = lab.root / "held"
    lab.configure(f"{SOLVE}; flock {held} sleep 600 & sleep 600", timeoutMs=1000, sandbox=sandbox).ok()

    run = lab.run_of("baseline")
    assert (run["outcome"], run["success"], run["saidDone"]) == ("timed-out", False, False)
    lock = FileLock(held)
    assert lock.acquire(wait_seconds=60), "the agent's child is still alive"
    lock.release()


def test_verifier_commands_judge_the_work(lab, sandbox):
    build = "printf '#!/bin/sh\\nexit 0' > made; chmod +x made"
    tasks = [
        lab.task("built", verifier={"commands": [["test", "-f", "{repo}/README.md"], ["{repo}/made"]]}),
        lab.task("cut-short", verifier={"commands": [["./made"]], "mustPrint": "^all passed$"}),
        lab.task(
            "endless", verifier={"commands": [["sh", "-c", "test -f made || sleep 600"]], "timeoutMs": 1000}
        ),
    ]
    reply = lab.configure("true", build, tasks, sandbox=sandbox).ok()

    problems = {(run["taskId"], run["arm"]): "".join(run["problems"]) for run in lab.runs()}
    assert "could not be started" in problems["built", "baseline"]
    assert problems["built", "keepCoding"] == ""
    assert "without printing" in problems["cut-short", "keepCoding"]
    assert "was stopped" in problems["endless", "baseline"]
    assert reply["harnessFailures"] == []


def test_an_empty_home_holds_only_the_configured_files(lab, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", "/the/users/own")
    script = 'ls -A "$HOME"; cat "$HOME/.tool/settings"; echo "[$CODEX_HOME] $KEY"; cat {promptFile}'
    baseline = {"command": ["sh", "-c", script], "environment": {"KEY": "hunter2"}}
    files = {".tool/settings": "in {configDir}\n"}
    lab.configure(baseline, home="empty", homeFiles=files, promptSuffix="Be brief.").ok()

    expected = [".tool", f"in {lab.root}", "[] hunter2", lab.task()["prompt"], "", "Be brief."]
    assert lab.log("baseline").splitlines() == expected
    assert "hunter2" not in lab.folder.read("out/summary.json") + lab.folder.read("out/evaluation.json")


def test_paths_start_at_the_configuration_and_options_at_the_caller(lab):
    lab.folder.write({"agent": f'#!/bin/sh\n{SOLVE}; echo "$@"', "elsewhere/.keep": ""})
    (lab.root / "agent").chmod(0o755)
    lab.configure({"command": ["./agent", "{unknown}"]}, tasks=[lab.task(), lab.task("other")])
    options = ["--task", "answer", "--repetitions", "2", "--output", "mine", "--", "--model", "x"]

    result = lab.folder.cli("-C", "elsewhere", "eval-corpus", "../eval.json", *options)

    assert result.code == 0, result.text
    assert [(run["taskId"], run["success"]) for run in lab.runs("elsewhere/mine")] == [("answer", True)] * 4
    assert lab.folder.read("elsewhere/mine/runs/answer/2-baseline/agent.out") == "{unknown} --model x\n"


def test_jobs_run_pairs_side_by_side(lab):
    meet = f"""touch {lab.root}/$KEEP_CODING_EVAL_TASK_ID
        until test -f {lab.root}/left -a -f {lab.root}/right; do sleep 0.05; done; {SOLVE}"""
    lab.configure(meet, meet, [lab.task("left"), lab.task("right")], timeoutMs=120_000).ok("--jobs", "2")

    assert [run["success"] for run in lab.runs()] == [True] * 4


def test_identical_arms_show_no_effect(lab):
    moody = f"case $KEEP_CODING_EVAL_TASK_ID$KEEP_CODING_EVAL_REPETITION in t[012]*|t31) {SOLVE};; esac"
    tasks = [lab.task(f"t{number}") for number in range(6)]
    reply = lab.configure(moody, moody, tasks, repetitions=2).ok()

    assert reply["overall"]["baseline"]["successes"] == reply["overall"]["keepCoding"]["successes"] == 7
    assert (reply["overall"]["absoluteDelta"], reply["overall"]["mcnemarExactP"]) == (0, 1)
    assert reply["headline"]["conclusion"] == "no-difference-shown"
    assert reply["headline"]["interval95"]["low"] < 0 < reply["headline"]["interval95"]["high"]
    assert sum(run["position"] == 1 for run in lab.runs() if run["arm"] == "baseline") == 6


def test_hostile_names_stay_text(lab):
    category = "a|b <script>$\\frac{$ \x1b[31m 日本"
    result = lab.configure(tasks=[lab.task(category=category)]).cli()

    assert result.code == 0, result.text
    assert "a\\|b \\<script\\>" in lab.folder.read("out/summary.md")
    assert "\x1b" not in lab.folder.read("out/summary.md") + lab.cli("--list").out


def test_the_starting_commit_does_not_depend_on_the_users_git(lab, isolated_home):
    files = {"a b/é.txt": "one\r\ntwo\n", "notes.log": "kept\n"}
    lab.configure("cat 'a b/é.txt' notes.log | od -c", tasks=[lab.task(initialFiles=files)]).ok()
    (isolated_home / "ignore").write_text("*\n")
    for key, value in {"core.autocrlf": "true", "core.excludesFile": "~/ignore", "user.name": "X"}.items():
        subprocess.run(["git", "config", "--global", key, value], check=True)
    lab.ok("--output", "again")

    first, second = (
        [(run["commit"], run["changedFiles"]) for run in lab.runs(each)] for each in ("out", "again")
    )
    assert first == second
    assert lab.log("baseline") == lab.folder.read("again/runs/answer/1-baseline/agent.out")
