"""Django's `manage.py test` runs unittest's text runner, so the same start-up module listens to it."""

import posixpath
import re
from collections.abc import Sequence

from keepcoding.ecosystems.python.unittest import Unittest
from keepcoding.ecosystems.runner import Arguments, RunOutput, is_within
from keepcoding.git.tree import Tree

_OTHER_RUNNER = re.compile(r"^[ \t]*TEST_RUNNER *=", re.MULTILINE)


class Django(Unittest):
    name = "django test"
    stop_early_options = ("--failfast",)
    subcommands = ()
    filter_options = "-k= -p= --pattern= --tag= --exclude-tag="
    setup_options = "--settings= --pythonpath= --testrunner= --configuration= --noinput --no-input --keepdb"
    other_options = "-v= --verbosity= -t= --top-level-directory= --durations= --parallel= --shuffle="

    def arguments_in(self, words: list[str]) -> list[str] | None:
        return words[1:] if words[:1] == ["test"] else None

    def may_leave_no_report(self, output: RunOutput) -> bool:
        """A project's own runner need not use unittest's."""
        settings = (path for path in output.files.entries if re.search(r"(settings|conf).*\.py$", path))
        has_own_runner = any(map(_OTHER_RUNNER.search, output.files.texts(settings).values()))
        return has_own_runner or self.parse(output.arguments).has("--testrunner")

    def targets_for(self, tests: Sequence[str]) -> list[str]:
        return [_label(path) for path in tests]

    def whole_suite(self, files: Tree) -> list[str]:
        return []

    def covers(self, arguments: Arguments, test: str) -> bool:
        labels = arguments.targets or ["."]
        is_discovered = posixpath.basename(test).startswith("test") and any(
            is_within(test, label) or _label(test).startswith(f"{label}.") for label in labels
        )
        return is_discovered or _label(test) in labels

    def skipped_folders(self, arguments: Arguments, files: Tree) -> list[str]:
        return [each for each in files.folders if each and not files.holds(f"{each}/__init__.py")]


def _label(path: str) -> str:
    return path.removesuffix(".py").replace("/", ".")
