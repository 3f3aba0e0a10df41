"""Gradle takes an init script of ours, which makes each test task run and write JUnit XML to our folder."""

import re

from keepcoding.ecosystems.junit import read_junit
from keepcoding.ecosystems.jvm.build_tool import BuildTool
from keepcoding.ecosystems.reports import Result
from keepcoding.ecosystems.runner import Arguments, ReportOptions, ReportRequest, RunOutput


class Gradle(BuildTool):
    name = "gradle"
    filter_options = "--tests= -x= --exclude-task= -p= --project-dir="
    setup_options = (
        "-p= --project-dir= -P= -D= -I= --init-script= -g= --gradle-user-home= --offline --no-daemon"
    )
    no_run_options = "-m --dry-run -v --version -h --help"
    other_options = "--console= --max-workers= --warning-mode="
    test_tasks = re.compile(
        r"(.*:)?(?!compile|assemble|clean|lint|ktlint|detekt|spot|checkstyle|pmd)(test|[a-z]\w*Tests?)"
    )
    build_tasks = re.compile(r"(.*:)?(check|build)")

    def arguments_in(self, words: list[str]) -> list[str] | None:
        is_skipped = "test" in self.parse(words).values("-x --exclude-task")
        return None if is_skipped else super().arguments_in(words)

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        if not request.direct:
            return None
        ours = ["--init-script", str(request.copy_reporter("gradle_reporter.gradle"))]
        return ReportOptions([*ours, *["--continue"] * request.thorough, *request.arguments], {})

    def read_report(self, output: RunOutput) -> list[Result] | None:
        results = read_junit(sorted(output.folder.glob("*/TEST-*.xml")), output)
        failed_tasks = output.text.count("Execution failed for task")
        ran_to_its_end = 0 < failed_tasks == output.text.count("> There were failing tests")
        return self.with_build_errors(results, output, ran_to_its_end)

    def may_leave_no_report(self, output: RunOutput) -> bool:
        """Tasks of another type, such as Android's tests on a device, do not report to us."""
        return not (output.folder / "expected").exists() or super().may_leave_no_report(output)

    def covers(self, arguments: Arguments, test: str) -> bool:
        """A task such as `:web:test` runs the tests of one project, which usually has a folder of that name."""
        tasks = (task.rpartition(":") for task in arguments.targets)
        return any(
            task in ("test", "check", "build")
            and (not colon or test.startswith(f"{project.replace(':', '/')}/src/".lstrip("/")))
            for project, colon, task in tasks
        )
