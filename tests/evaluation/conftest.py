import json
import shutil
from dataclasses import dataclass

import pytest

from keepcoding.execution.sandbox import find_bubblewrap
from tests.support import Repo

SOLVE = "echo 42 > answer.txt"


@dataclass
class Lab:
    """A folder with a manifest and a configuration. Its agents are shell scripts, which test only the harness."""

    folder: Repo

    @staticmethod
    def task(name="answer", **fields):
        return {
            "id": name,
            "title": "Write the answer",
            "category": "python",
            "language": "text",
            "prompt": "Write the answer to everything into the file answer.txt.",
            "initialFiles": {"README.md": "A start.\n"},
            "verifier": {"assertions": [{"path": "answer.txt", "contains": ["42"]}], "commands": []},
            **fields,
        }

    @property
    def root(self):
        return self.folder.root

    def configure(self, baseline=SOLVE, treated=SOLVE, tasks=None, **settings):
        def arm(given):
            return {"command": ["sh", "-c", given]} if isinstance(given, str) else given

        config = {
            "corpusFile": "corpus.json",
            "baseline": arm(baseline),
            "keepCoding": arm(treated),
            "outputDirectory": "out",
            "repetitions": 1,
            **settings,
        }
        manifest = {"schemaVersion": 1, "repetitions": 3, "tasks": tasks or [self.task()]}
        config = {key: value for key, value in config.items() if value is not None}
        self.folder.write({"eval.json": json.dumps(config), "corpus.json": json.dumps(manifest)})
        return self

    def cli(self, *options):
        return self.folder.cli("eval-corpus", "eval.json", *options)

    def ok(self, *options):
        return self.folder.ok("eval-corpus", "eval.json", *options)

    def refusal(self, *options):
        """The exit code, the error's code and its message."""
        result = self.cli("--json", *options)
        assert "error" in result.json, result.text
        return result.code, result.json["error"]["code"], result.json["error"]["message"]

    def runs(self, output="out"):
        return [json.loads(line) for line in self.folder.read(f"{output}/raw.jsonl").splitlines()]

    def run_of(self, arm):
        (run,) = [run for run in self.runs() if run["arm"] == arm]
        return run

    def log(self, arm, name="agent.out", task="answer"):
        return self.folder.read(f"out/runs/{task}/1-{arm}/{name}")

    def summary(self):
        return json.loads(self.folder.read("out/summary.json"))

    def output_files(self):
        return {path: path.read_bytes() for path in (self.root / "out").rglob("*") if path.is_file()}


@pytest.fixture
def lab(tmp_path):
    """It is no Git repository: an evaluation needs none."""
    (tmp_path / "lab").mkdir()
    return Lab(Repo((tmp_path / "lab").resolve()))


@pytest.fixture(params=["none", "bubblewrap"])
def sandbox(request):
    if request.param == "bubblewrap":
        request.getfixturevalue("bubblewrap")
    return request.param


@pytest.fixture
def bubblewrap():
    if not find_bubblewrap().path:
        pytest.skip(find_bubblewrap().problem)


@pytest.fixture
def needs():
    def skip_without(*programs):
        if missing := [program for program in programs if not shutil.which(program)]:
            pytest.skip(f"needs {', '.join(missing)}")

    return skip_without
