"""RSpec writes JSON with its own formatter, beside the one that prints for people."""

import json
import re
import shlex
from collections.abc import Iterator
from typing import Any

from keepcoding.ecosystems.reports import UNEXPECTED_PASS, Result, Status
from keepcoding.ecosystems.runner import (
    Arguments,
    ReportOptions,
    ReportRequest,
    RunOutput,
    TestRunner,
    is_within,
)
from keepcoding.git.tree import Tree

# After `exit 0` in a hook, RSpec reports the examples so far as if they were all. This records that exit.
_EXIT_WATCHER = (
    'RSpec.configure { |c| c.after(:suite) { File.write("#{__dir__}/exited", "") if SystemExit === $! } }'
)
_FORMAT, _OUT = "-f= --format=", "-o= --out="
_STATUSES: dict[str, Status] = {"passed": "passed", "pending": "skipped"}
_LOAD_ERROR = re.compile(r"An error occurred while loading (\S+\.rb)")


class RSpec(TestRunner):
    name = "rspec"
    stop_early_options = ("--fail-fast",)
    suffixes = ("_spec.rb",)
    report_file = "rspec.json"
    report_variable = "SPEC_OPTS"
    filter_options = (
        "-e= --example= -E= --example-matches= -t= --tag= -P= --pattern= --exclude-pattern="
        " --only-failures -n --next-failure"
    )
    setup_options = "-I= -r= --require= -O= --options= --default-path="
    no_run_options = "--dry-run --bisect --init -v --version -h --help"
    other_options = (
        f"{_FORMAT} {_OUT} --order= --seed= --failure-exit-code= --error-exit-code= --deprecation-out="
    )
    not_installed = "command not found: rspec"  # from Bundler

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        parsed = self.parse(request.arguments)
        watcher = request.folder / "exit_watcher.rb"
        watcher.write_text(_EXIT_WATCHER, encoding="utf-8")
        ours = [f"--require={watcher}", "--format=json", f"--out={request.folder / self.report_file}"]
        ours += [] if parsed.has(_FORMAT) else ["--format=progress"]
        ours += ["--no-fail-fast"] if request.thorough else []
        if request.direct and "SPEC_OPTS" not in request.variables:
            arguments = [
                word for word in request.arguments if not (request.thorough and "--fail-fast" in word)
            ]
            return ReportOptions([*ours, *arguments], {})
        # The formatters in this variable replace those on the command line, so it must repeat them.
        ours += [word for words in parsed.words_of(f"{_FORMAT} {_OUT}") for word in words]
        return ReportOptions(request.arguments, request.prepended("SPEC_OPTS", shlex.join(ours)))

    def read_report(self, output: RunOutput) -> list[Result] | None:
        results = list(_results(json.loads(output.data), output.files))
        if (output.folder / "exited").exists():
            results.append(Result("", "the suite", "failed", "it exited before its examples had all run"))
        return results

    def covers(self, arguments: Arguments, test: str) -> bool:
        targets = arguments.targets or arguments.values("--default-path") or ["spec"]
        return any(is_within(test, target) for target in targets)


def _results(report: dict[str, Any], files: Tree) -> Iterator[Result]:
    for example in report["examples"]:
        # The id names the file that ran a shared example, whereas `file_path` names the one that defines it.
        file = _path_of(example["id"].rpartition("[")[0], files)
        was_pending = example.get("exception", {}).get("class", "").endswith("PendingExampleFixedError")
        status = _STATUSES.get(example["status"], "failed")
        yield Result(
            file, example["full_description"].strip(), status, UNEXPECTED_PASS if was_pending else ""
        )
    not_loaded = _LOAD_ERROR.findall("\n".join(report.get("messages", [])))
    yield from (Result(_path_of(path, files), "", "failed") for path in not_loaded)
    if report["summary"]["errors_outside_of_examples_count"] > len(not_loaded):
        yield Result("", "the suite", "failed", "an error occurred outside of its examples")


def _path_of(reported: str, files: Tree) -> str:
    relative = reported.removeprefix("./")
    return files.ending_in(relative) or relative
