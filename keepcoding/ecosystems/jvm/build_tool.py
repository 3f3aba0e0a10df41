"""What Maven and Gradle have in common as test runners."""

import re
from collections.abc import Sequence

from keepcoding.ecosystems.paths import is_test_file
from keepcoding.ecosystems.reports import Result
from keepcoding.ecosystems.runner import Arguments, RunOutput, TestRunner
from keepcoding.git.tree import Tree

_COMPILE_ERROR = re.compile(
    r"^(?:\[ERROR\]|e:) (?:file://)?(.{1,500}?\.(?:java|kt)):|^(.{1,500}?\.java):\d+: error", re.MULTILINE
)


class BuildTool(TestRunner):
    suffixes = (".java", ".kt", ".scala", ".groovy")
    selects_files = False  # A named class would run even where the project's settings exclude it.
    test_tasks: re.Pattern[str]
    build_tasks: re.Pattern[str]  # They run the tests too, if there are any.

    def arguments_in(self, words: list[str]) -> list[str] | None:
        tasks = self.parse(words).targets
        runs_tests = any(
            self.test_tasks.fullmatch(each) or self.build_tasks.fullmatch(each) for each in tasks
        )
        return words if runs_tests else None

    def may_leave_no_report(self, output: RunOutput) -> bool:
        asks_for_tests = any(map(self.test_tasks.fullmatch, self.parse(output.arguments).targets))
        tests = (path for path in output.files.entries if path.endswith(self.suffixes) and is_test_file(path))
        return not (asks_for_tests or any(tests))

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        return ["test"]

    def whole_suite(self, files: Tree) -> list[str]:
        return ["test"]

    def covers(self, arguments: Arguments, test: str) -> bool:
        return True

    def with_build_errors(
        self, results: list[Result] | None, output: RunOutput, ran_to_its_end: bool
    ) -> list[Result] | None:
        """Add a failure if the build stopped, since the tests of the remaining modules have not passed."""
        if output.exit_code == 0 or (results and ran_to_its_end):
            return results and output.with_exit_code(results)
        broken = {output.path_of(first or second) for first, second in _COMPILE_ERROR.findall(output.text)}
        if not (results or broken):
            return None
        return [
            *(results or ()),
            *(
                Result(path, "", "failed", "it does not compile")
                for path in sorted(filter(is_test_file, broken))
            ),
            Result("", "", "failed", "the build stopped before all tests had run"),
        ]
