"""Loaded at the start of tox or nox. Asks each test runner that they start for a report of its own.

Each run gets a folder, in which the file RUNNER.started says that a report is due.
"""

import os
import subprocess
import tempfile


def runner_of(words):
    """Return the test runner that a command starts, perhaps through `python -m` or a launcher's `run`."""
    names = [os.path.basename(word).replace(".exe", "") for word in words]
    if {"install", "--version", "--help", "--collect-only", "--co", "no:junitxml", "-I", "-E"}.intersection(
        names
    ):
        return None
    for index, name in enumerate(names):
        is_started = index == 0 or names[index - 1] == "-m" or "run" in names[:index]
        if name in ("pytest", "py.test") and is_started:
            return "pytest"
        if name == "unittest" and is_started:
            return "unittest"
    return (
        "django" if "test" in names and {"manage.py", "django", "django-admin"}.intersection(names) else None
    )


def ask_for_report(runner, words, variables, folder):
    own = tempfile.mkdtemp(dir=folder)
    report = os.path.join(own, "junit.xml" if runner == "pytest" else "unittest.json")
    open(os.path.join(own, runner + ".started"), "w").close()
    variables.pop("KEEP_CODING_SESSIONS", None)  # A runner that a test starts is not ours.
    if runner != "pytest":
        variables["KEEP_CODING_REPORT"] = report
        variables["PYTHONPATH"] = os.pathsep.join(filter(None, [folder, variables.get("PYTHONPATH")]))
        return
    options = ["--junitxml=" + report, "--override-ini=junit_family=xunit1"]
    if os.environ.get("KEEP_CODING_THOROUGH"):
        options += ["--continue-on-collection-errors", "--maxfail=0"]
    end = words.index("--") if "--" in words[2:] and "run" not in words else len(words)
    words[end:end] = options


def watch_processes(folder):
    start = subprocess.Popen.__init__

    def starting(process, args, *positional, **options):
        words = list(map(os.fsdecode, args)) if isinstance(args, (list, tuple)) else []
        runner = runner_of(words)
        if runner:
            args, options["env"] = words, dict(options.get("env") or os.environ)
            ask_for_report(runner, words, options["env"], folder)
        start(process, args, *positional, **options)

    subprocess.Popen.__init__ = starting


if "KEEP_CODING_SESSIONS" in os.environ:
    watch_processes(os.environ["KEEP_CODING_SESSIONS"])
