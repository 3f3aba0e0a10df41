"""`node --test` takes a reporter of ours beside its own. That needs Node.js 20."""

from keepcoding.ecosystems.javascript import SUFFIXES
from keepcoding.ecosystems.reports import Result, results_from_json
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.ecosystems.source import editor_for

_DESTINATION = "--test-reporter-destination"


class NodeTest(TestRunner):
    name = "node --test"
    suffixes = SUFFIXES
    isolates_files = True
    default_arguments = ("--test",)
    report_file = "node.json"  # Our reporter writes this file itself, and nothing to its destination.
    report_variable = "NODE_OPTIONS"
    filter_options = "--test-name-pattern= --test-skip-pattern= --test-shard= --test-only"
    setup_options = "--import= --require= -r= --loader= --env-file= --experimental-strip-types"
    other_options = f"--test-reporter= {_DESTINATION}= --test-concurrency= --test-timeout="

    def arguments_in(self, words: list[str]) -> list[str] | None:
        return words if "--test" in words else None

    def report_options(self, request: ReportRequest) -> ReportOptions:
        # Reporters pair up with destinations in order, those from the environment first.
        reporter = request.copy_reporter("node_reporter.mjs").as_uri()
        ours = [f"--test-reporter={reporter}", f"{_DESTINATION}=stderr"]
        parsed = self.parse(request.arguments)
        if not parsed.has("--test-reporter"):
            ours.append("--test-reporter=spec")
        if not parsed.has(_DESTINATION):
            ours.append(f"{_DESTINATION}=stdout")
        if request.direct:
            return ReportOptions([*ours, *request.arguments], {})
        quoted = " ".join(f'"{word}"' for word in ours)
        return ReportOptions(request.arguments, request.prepended("NODE_OPTIONS", quoted))

    def read_report(self, output: RunOutput) -> list[Result] | None:
        if not output.data:
            return None
        return [_corrected(result, output) for result in results_from_json(output.data)]


def _corrected(result: Result, output: RunOutput) -> Result:
    """Node passes a file that merely exits 0. That suits a plain script, but not a file of `test()` calls."""
    result = result._replace(file=output.path_of(result.file))
    if result.name or result.status != "passed" or "node:test" not in output.files.text(result.file):
        return result
    if not editor_for(result.file).list_tests(output.files.text(result.file)):
        return result._replace(status="skipped")
    return result._replace(status="failed", remark="it exited before its tests had run")
