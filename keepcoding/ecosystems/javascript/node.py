"""`node --test` takes a reporter of ours beside its own. That needs Node.js 20."""

from keepcoding.ecosystems.definitions import defined_tests
from keepcoding.ecosystems.javascript.jest import JAVASCRIPT
from keepcoding.ecosystems.reports import Result, read_report_file, results_from_json
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner

_REPORT = "node.json"  # the reporter writes it itself, and nothing to its destination
_DESTINATION = "--test-reporter-destination"


class NodeTest(TestRunner):
    name = "node --test"
    suffixes = JAVASCRIPT
    isolates_files = True
    start = ("--test",)
    variable = "NODE_OPTIONS"
    narrowing = ("--test-name-pattern", "--test-skip-pattern", "--test-shard", "--test-only")
    setup = ("--import", "--require", "-r", "--loader", "--env-file", "--experimental-strip-types")
    valued = (
        *narrowing[:3],
        *setup[:5],
        "--test-reporter",
        _DESTINATION,
        "--test-concurrency",
        "--test-timeout",
    )

    def arguments_in(self, program: str, words: list[str]) -> list[str] | None:
        return words if program in ("node", "nodejs", "tsx") and "--test" in words else None

    def ask(self, request: ReportRequest) -> ReportOptions:
        # Reporters pair up with destinations in order, those from the environment first.
        ours = [f"--test-reporter={request.provide('node_reporter.mjs').as_uri()}", f"{_DESTINATION}=stderr"]
        parsed = self.parse(request.arguments)
        if not parsed.has(["--test-reporter"]):
            ours.append("--test-reporter=spec")
        if not parsed.has([_DESTINATION]):
            ours.append(f"{_DESTINATION}=stdout")
        if request.direct:
            return ReportOptions([*ours, *request.arguments], {})
        return ReportOptions(
            request.arguments, request.prepended("NODE_OPTIONS", " ".join(f'"{word}"' for word in ours))
        )

    def read(self, answer: RunOutput) -> list[Result] | None:
        data = read_report_file(answer.folder / _REPORT)
        if not data:
            return None
        results = [result._replace(file=answer.path_of(result.file)) for result in results_from_json(data)]
        return [_judged(result, answer) for result in results]


def _judged(result: Result, answer: RunOutput) -> Result:
    """Node passes a file that merely exits 0. That suits a plain script, but not a file of `test()` calls."""
    if result.name or result.status != "passed" or "node:test" not in answer.files.text(result.file):
        return result
    if not defined_tests(result.file, answer.files.text(result.file)):
        return result._replace(status="skipped")
    return result._replace(status="failed", remark="it exited before its tests had run")
