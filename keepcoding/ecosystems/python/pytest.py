"""pytest writes JUnit XML to a path of our choosing."""

import shlex
from collections.abc import Sequence
from xml.etree import ElementTree

from keepcoding.ecosystems.junit import parse_junit, status_of
from keepcoding.ecosystems.python.doctests import PytestDoctests
from keepcoding.ecosystems.python.subtests import is_skip_of_subtest
from keepcoding.ecosystems.reports import UNEXPECTED_PASS, Result
from keepcoding.ecosystems.runner import ReportOptions, ReportRequest, RunOutput, TestRunner
from keepcoding.git.tree import Tree

_MAX_MODULE_DEPTH = 50
_OWN_REPORT = "--junitxml= --junit-xml="


class Pytest(TestRunner):
    name = "pytest"
    stop_early_options = ("-x",)
    suffixes = (".py",)
    default_arguments = ("-q",)
    report_file = "junit.xml"
    report_variable = "PYTEST_ADDOPTS"
    filter_options = "-k= -m= --deselect= --ignore= --ignore-glob= --lf --last-failed --sw"
    setup_options = "-c= -o= -p= --rootdir= --import-mode= --ds= --asyncio-mode="
    no_run_options = "--collect-only --co --version --help -h --fixtures --markers --setup-plan"
    other_options = f"{_OWN_REPORT} -W= -n= -r= --tb= --maxfail= --timeout= --doctest-glob="
    not_installed = "No module named '?pytest|Failed to spawn: `pytest`"
    is_traceable = True

    def options_for_names(self, names: Sequence[str]) -> list[str]:
        return ["-k", " or ".join(names)]

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        if "no:junitxml" in self.parse(request.arguments).values("-p"):
            return None
        # Only the xunit1 family says which file a test is in.
        ours = [f"--junitxml={request.folder / self.report_file}", "--override-ini=junit_family=xunit1"]
        if request.thorough:
            ours += ["--continue-on-collection-errors", "--maxfail=0"]
        arguments = request.arguments
        if request.direct:
            end = arguments.index("--") if "--" in arguments else len(arguments)
            return ReportOptions([*arguments[:end], *ours, *arguments[end:]], {})
        if self.parse(arguments).has(_OWN_REPORT):
            return None
        return ReportOptions(arguments, request.prepended("PYTEST_ADDOPTS", shlex.join(ours)))

    def doctests(self, arguments: list[str], files: Tree) -> PytestDoctests:
        return PytestDoctests(self, arguments, files)

    def read_report(self, output: RunOutput) -> list[Result] | None:
        return [_result(case, output.files) for case in parse_junit(output.data).iter("testcase")]


def _result(case: ElementTree.Element, files: Tree) -> Result:
    name, owner = case.get("name"), case.get("classname", "")
    if name is None:  # pytest writes this if the session ends in the middle of a test
        return Result("", "the session", "failed", "it was ended in the middle of a test")
    if owner:
        file, classes = _locate(owner, case.get("file", ""), files)
        name = "::".join([*classes, name])
    else:
        file, name = _locate(name, case.get("file", ""), files)[0], ""
    if (failure := case.find("failure")) is not None and failure.get("message", "").startswith("[XPASS"):
        return Result(file, name, "failed", UNEXPECTED_PASS)
    skips = case.findall("skipped") if status_of(case) == "skipped" else []
    if skips and all(is_skip_of_subtest(each, file, files.text(file)) for each in skips):
        return Result(file, name, "passed")
    return Result(file, name, status_of(case))


def _locate(dotted: str, defined_in: str, files: Tree) -> tuple[str, list[str]]:
    """Return the file that a test was collected from, and its classes. An inherited test is defined elsewhere."""
    defined_in = defined_in.replace("\\", "/")
    module = defined_in.removesuffix(".py").replace("/", ".")
    if f"{dotted}.".startswith(f"{module}."):
        return files.ending_in(defined_in) or defined_in, dotted[len(module) :].split(".")[1:]
    parts = dotted.split(".")
    for count in range(min(len(parts), _MAX_MODULE_DEPTH), 0, -1):
        if found := files.ending_in("/".join(parts[:count]) + ".py"):
            return found, parts[count:]
    return defined_in, parts
