"""`hatch test` starts pytest in an environment of its own."""

from dataclasses import replace

from keepcoding.ecosystems.python.pytest import Pytest
from keepcoding.ecosystems.runner import Arguments, ReportOptions, ReportRequest
from keepcoding.git.tree import Tree


class HatchTest(Pytest):
    name = "hatch test"
    stop_early_options = ("--exitfirst",)  # Hatch takes `-x`, `-c`, `-p` and `-r` for itself.
    setup_options = "-py= --python= -i= --include= -x= --exclude= -a --all -o= --rootdir= --import-mode="
    other_options = Pytest.other_options.replace("-r=", "--retries= --retry-delay=")
    no_run_options = f"{Pytest.no_run_options} -s --show"

    def arguments_in(self, words: list[str]) -> list[str] | None:
        return words[1:] if words[:1] == ["test"] else None

    def report_options(self, request: ReportRequest) -> ReportOptions | None:
        """Any argument would replace the project's `default-args`, so ours go into a variable."""
        return super().report_options(replace(request, direct=False))

    def whole_suite(self, files: Tree) -> list[str]:
        return ["tests"] if files.holds("tests") else []

    def covers(self, arguments: Arguments, test: str) -> bool:
        return super().covers(arguments._replace(targets=arguments.targets or ["tests"]), test)
