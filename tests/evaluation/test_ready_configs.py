"""The built-in configurations, run as they ship, by the real hosts against a scripted model.

This proves the wiring. The script does the same work in both arms, so it measures nothing.
"""

import json
import os
import shlex
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

import pytest

from keepcoding.evaluation.config import load_config
from keepcoding.evaluation.corpus import bundled_corpus
from keepcoding.evaluation.schedule import schedule
from tests.scripted_models import (
    INPUT_TOKENS,
    OUTPUT_TOKENS,
    PROGRAMS,
    Mcp,
    RoutedModel,
    Say,
    ScriptedModel,
    Shell,
    Write,
    pinned,
    quiet_environment,
)

TASK = "layered-settings"
SOLUTION = (bundled_corpus() / TASK / "solution/backup/settings.py").read_text()
SOLVE = Shell(f"printf %s {shlex.quote(SOLUTION)} > backup/settings.py")
PLAN = {
    "contract": {
        "goal": "Read settings from the environment and from flags",
        "deliverables": ["load(path, environ, argv)"],
        "doneWhen": ["load(argv=['--keep-days=7']) has keep_days 7"],
    },
    "phases": [
        {
            "id": "layers",
            "goal": "Add environ and argv to load() in backup/settings.py",
            "allowedScope": ["backup/**", "tests/**"],
            "acceptanceCommands": ["python3 -m unittest"],
            "verificationKind": "maintenance",  # the script writes no test; the task's verifier judges it
        }
    ],
}
SCRIPTS = {
    "baseline": [SOLVE, Say("STATUS: done")],
    "keepCoding": [
        Mcp("save_plan", PLAN),
        Mcp("start_phase"),
        SOLVE,
        Say("Finished, I think."),  # too early: only the stop hook makes the host ask for the next step
        Mcp(
            "checkpoint_phase",
            {"summary": "Layer the settings", "untested": ["backup/**=The verifier tests it"]},
        ),
        Mcp("complete_project"),
        Say("STATUS: done"),
    ],
}


class ArmByArm(ScriptedModel):
    """One address for both arms: each arm's own model answers until its script is over."""

    def __init__(self, host, models):
        super().__init__(host, [])
        self.models = models

    def answer(self, request):
        unfinished = [model for arm, model in self.models.items() if len(model.requests) < len(SCRIPTS[arm])]
        return unfinished[0].answer(request) if unfinished else super().answer(request)


def pointed_at(url, host):
    """The variables and the arguments that send a host to the scripted model, and nowhere else."""
    if host == "claude":
        return {"ANTHROPIC_BASE_URL": url, "ANTHROPIC_API_KEY": "dummy", "MCP_TIMEOUT": "120000"}, []
    if host == "geminicli":
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "dummy"}, ["--model", "gemini-2.5-pro"]
    provider = f'{{name="scripted", base_url="{url}/v1", env_key="CODEX_API_KEY", wire_api="responses"}}'
    settings = ["model_provider=scripted", f"model_providers.scripted={provider}"]
    settings += ["analytics.enabled=false", "features.remote_plugin=false"]
    return {"CODEX_API_KEY": "dummy"}, ["--model", "gpt-5.5", *(f"--config={each}" for each in settings)]


@pytest.mark.slow
@pytest.mark.parametrize("host", ["claude", "codex", "geminicli"])
def test_a_real_host_works_on_a_task_in_both_arms(lab, host, isolated_home):
    tools = Path(pinned(PROGRAMS[host])).parent
    (pair,) = schedule({TASK: "python"}, repetitions=1, seed=0)

    with ExitStack() as stack:
        models = {arm: stack.enter_context(ScriptedModel(host, SCRIPTS[arm])) for arm in pair.order}
        variables, arguments = pointed_at(stack.enter_context(ArmByArm(host, models)).url, host)
        environment = {**quiet_environment(isolated_home), **variables}
        environment["PATH"] = f"{tools}{os.pathsep}{environment['PATH']}"
        with mock.patch.dict(os.environ, environment, clear=True):
            options = ["--task", TASK, "--repetitions", "1", "--output", "out"]
            result = lab.folder.cli("eval-corpus", host, *options, "--", *arguments)

    assert result.code == 0, result.text
    for arm in pair.order:
        run, steps = lab.run_of(arm), len(SCRIPTS[arm])
        assert (run["success"], run["saidDone"]) == (True, True), lab.log(arm, "agent.err", TASK)
        assert (run["changedFiles"], run["outOfScope"]) == (["backup/settings.py"], [])
        assert run["tokens"] >= steps * (INPUT_TOKENS + OUTPUT_TOKENS)
        last = models[arm].heard(steps - 1)
        assert "Operators were promised" in last
        assert (
            ("keep_coding" in last) == ("COMPLETED" in last) == run["checkpointed"] == (arm == "keepCoding")
        )
    assert lab.summary()["sittings"][0]["versions"]["agent"]


@pytest.mark.slow
@pytest.mark.parametrize("host", ["claude", "codex", "geminicli"])
def test_the_run_arm_drives_a_real_host(lab, host, isolated_home):
    tools = Path(pinned(PROGRAMS[host])).parent
    write = Write("backup/settings.py", SOLUTION)
    scripts = {
        "write the plan": [Say(json.dumps(PLAN))],
        "is the phase": [
            Shell("cat backup/settings.py"),
            write,
            Say(json.dumps({"untested": {"backup/**": "The verifier tests it"}})),
        ],
    }
    with RoutedModel(host, scripts) as model:
        variables, arguments = pointed_at(model.url, host)
        environment = {**quiet_environment(isolated_home), **variables}
        environment["PATH"] = f"{tools}{os.pathsep}{environment['PATH']}"
        with mock.patch.dict(os.environ, environment, clear=True):
            options = ["--run", "--task", TASK, "--repetitions", "1", "--output", "out"]
            result = lab.folder.cli("eval-corpus", host, *options, "--", *arguments)

    assert result.code == 0, result.text
    run = lab.run_of("keepCoding")
    assert run["success"] and run["saidDone"] and run["checkpointed"], lab.log(
        "keepCoding", "agent.err", TASK
    )
    assert run["tokens"] >= 4 * (INPUT_TOKENS + OUTPUT_TOKENS)
    assert not lab.run_of("baseline")["success"]


@pytest.mark.parametrize("host", ["claude", "codex", "geminicli"])
def test_the_arms_differ_only_by_keep_coding(tmp_path, host):
    config, _ = load_config(host, tmp_path)
    baseline, treated = config.baseline, config.keep_coding

    assert any(command[-3:] == ["install", host, "--yes"] for command in treated.setup)
    assert "keep" not in str(baseline).lower()
    assert (treated.environment, treated.setup[0]) == (baseline.environment, *baseline.setup)
    assert all(
        ours.startswith(theirs) for theirs, ours in zip(baseline.command, treated.command, strict=False)
    )
    assert config.home == "empty"
