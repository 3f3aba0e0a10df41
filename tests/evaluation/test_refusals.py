"""Bad input is refused by name, before anything runs or is written."""

import json
import sys

import pytest

from keepcoding.operations.catalogue import Caller, Operation


def refusal_before_any_run(lab, *options):
    found = lab.refusal(*options)
    assert not (lab.root / "out").exists()
    return found


@pytest.mark.parametrize(
    ("settings", "code", "name", "words"),
    [
        ({"taskIds": ["anser"]}, 1, "unknown-task", "`anser`. Did you mean `answer`?"),
        ({"treated": {"command": ["no-such-agent"]}}, 3, "missing-program", "`no-such-agent` is missing"),
        ({"treated": {"command": ["true"], "setup": [["./absent"]]}}, 3, "missing-program", "keepCoding arm"),
        ({"versionCommand": ["false"]}, 3, "broken-program", "`false` fails"),
        (
            {"requiredEnvironment": ["PATH|NO_KEY", "NO_A|NO_B"]},
            3,
            "missing-variable",
            "needs NO_A or NO_B in",
        ),
        ({"corpusFile": "absent.json"}, 3, "unreadable-file", "absent.json"),
        ({"corpusFile": "."}, 3, "empty-corpus", "task.toml"),
        ({"extraTasks": ["absent"]}, 3, "unreadable-file", "task.toml"),
        ({"schemaVersion": 2}, 1, "unsupported-version", "schemaVersion 2"),
        ({"repetitons": 2}, 1, "invalid-configuration", "Did you mean `repetitions`?"),
        ({"repetitions": 11}, 1, "invalid-configuration", "repetitions"),
        ({"repetitions": True}, 1, "invalid-configuration", "repetitions"),
        ({"timeoutMs": 999}, 1, "invalid-configuration", "timeoutMs"),
        ({"outputDirectory": None}, 1, "invalid-configuration", "outputDirectory"),
        ({"baseline": {"command": "claude -p"}}, 1, "invalid-configuration", "list of words"),
        ({"baseline": {"command": []}}, 1, "invalid-configuration", "baseline.command"),
        ({"baseline": {"command": ["a\0"]}}, 1, "invalid-configuration", "NUL"),
        ({"blockedPattern": "("}, 1, "invalid-configuration", "not a regular expression"),
    ],
)
def test_a_bad_configuration(lab, settings, code, name, words):
    found = refusal_before_any_run(lab.configure(**settings))

    assert found[:2] == (code, name)
    assert words in found[2]


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"verifier": {"commands": [["no-such-compiler"]]}}, 3, "`no-such-compiler` is missing"),
        ({"requires": ["no-such-linker"]}, 3, "the task second needs it"),
        ({"verifier": {}}, 1, "an empty one passes anything"),
        ({"id": "../up"}, 1, "tasks[1].id"),
        ({"id": "ANSWER"}, 1, "2 tasks have the id"),
        ({"prompt": " "}, 1, "its prompt is empty"),
        ({"initialFiles": {"../up": ""}}, 1, "stays in the tree"),
        ({"initialFiles": {"/etc/up": ""}}, 1, "stays in the tree"),
        ({"initialFiles": {".GIT/hooks/x": ""}}, 1, "stays in the tree"),
        ({"initialFiles": {"a": "", "a/b": ""}}, 1, "both a file and a folder"),
        ({"allowedScope": ["{1..999}"]}, 1, "expand to more than"),
        ({"repository": "."}, 1, "both `repository` and `commit`"),
        ({"repository": ".", "commit": "HEAD"}, 1, "both a repository and starting files"),
        ({"repository": "absent", "commit": "HEAD", "initialFiles": {}}, 3, "is not a folder"),
    ],
)
def test_a_bad_task(lab, fields, code, words):
    found = refusal_before_any_run(lab.configure(tasks=[lab.task(), {**lab.task("second"), **fields}]))

    assert found[0] == code
    assert words in found[2]


@pytest.mark.parametrize(
    ("text", "name"), [("{", "malformed-input"), ("", "empty-input"), ("[]", "invalid-configuration")]
)
def test_a_file_that_is_no_configuration(lab, text, name):
    lab.folder.write({"eval.json": text})

    assert refusal_before_any_run(lab)[:2] == (1, name)


def test_a_missing_configuration_names_the_ready_ones(lab):
    result = lab.cli()

    assert result.code == 3
    assert "claude, codex, geminicli" in result.err


@pytest.mark.parametrize("options", [("--jobs", "0"), ("--list", "--check"), ("--freeze",), ("answer",)])
def test_options_that_make_no_sense(lab, options):
    assert refusal_before_any_run(lab.configure(), *options)[0] == 2


@pytest.mark.parametrize("module", ["scipy.stats", "matplotlib.figure"])
def test_a_missing_extra_names_its_install_command(lab, monkeypatch, module):
    monkeypatch.setitem(sys.modules, module, None)

    assert refusal_before_any_run(lab.configure())[:2] == (3, "missing-extra")
    assert "'matplotlib>=3.9' 'scipy>=1.14'`" in lab.cli("--json").json["error"]["hint"]


def test_a_sandbox_that_does_not_work_is_refused_only_if_it_was_asked_for(lab, monkeypatch):
    lab.folder.write({"bin/bwrap": "#!/bin/sh\nexit 1\n"})
    (lab.root / "bin/bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(lab.root / "bin"), prepend=":")

    assert refusal_before_any_run(lab.configure(sandbox="bubblewrap"))[:2] == (3, "missing-program")
    assert lab.configure().ok()["isolation"] == "none"


def test_the_original_configuration_and_manifest_are_read_as_people_save_them(lab):
    lab.configure(repetitions=None, timeoutMs=1_800_000, taskIds=["answer"], **{"$schema": "x"})
    for name in ("eval.json", "corpus.json"):
        text = json.dumps(json.loads(lab.folder.read(name)), indent=2).replace("\n", "\r\n")
        lab.folder.write({name: text.encode("utf-16")})

    assert lab.ok()["overall"]["keepCoding"]["successes"] == 3  # the manifest's repetitions


def test_no_agent_is_offered_an_evaluation():
    from keepcoding.operations import evaluation

    callers = {each.caller for each in vars(evaluation).values() if isinstance(each, Operation)}
    assert callers == {Caller.OPERATOR}
