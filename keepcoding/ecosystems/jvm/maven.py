"""Maven's Surefire and Failsafe write JUnit XML into each module's build folder."""

import glob
import re

from keepcoding.domain.paths import folder_of, join
from keepcoding.ecosystems.junit import read_junit
from keepcoding.ecosystems.jvm.build_tool import BuildTool
from keepcoding.ecosystems.reports import Result
from keepcoding.ecosystems.runner import Arguments, ReportOptions, ReportRequest, RunOutput
from keepcoding.git.tree import Tree

_PUBLISHING = ("install", "deploy")
_SKIPPING = re.compile(r"-D(skipTests|maven\.test\.skip(\.exec)?)(=true)?")
_FILTERS = "-Dtest -Dit.test -Dgroups -DexcludedGroups -DskipITs"
_ONLY_TESTS_FAILED = re.compile(r"Failed to execute goal .*There (are|was a|were) test failure")


class Maven(BuildTool):
    name = "maven"
    stop_early_options = ("-Dsurefire.skipAfterFailureCount=1",)
    filter_options = f"{_FILTERS} -pl= --projects= -rf= --resume-from= -N --non-recursive -f= --file="
    setup_options = "-D -f= --file= -P= --activate-profiles= -s= --settings= -o --offline -q --quiet -B"
    no_run_options = "-v --version -h --help"
    other_options = "-T= --threads= -l= --log-file= -gs= -t= --toolchains= --color="
    test_tasks = re.compile(r"(integration-)?test|.*(surefire|failsafe).*:(integration-)?test(@.*)?")
    build_tasks = re.compile("package|verify|install|deploy")

    def arguments_in(self, words: list[str]) -> list[str] | None:
        return None if any(map(_SKIPPING.fullmatch, words)) else super().arguments_in(words)

    def parse(self, arguments: list[str]) -> Arguments:
        """Every property except a filter counts as the option `-D`."""
        words = re.sub(r"(^|\0)(-D|--define)\0", r"\1-D", "\0".join(arguments)).split("\0")
        parsed = super().parse([word for word in words if word not in ("", "-fae", "-ff", "-fn")])
        options = [
            ("-D" if name.startswith("-D") and name not in _FILTERS.split() else name, words)
            for name, words in parsed.options
        ]
        return parsed._replace(options=options)

    def report_options(self, request: ReportRequest) -> ReportOptions:
        arguments, variables = request.arguments, {}
        if request.is_temporary or request.thorough:
            # Code that we changed, or whose tests fail, must never reach a Maven repository.
            arguments = ["verify" if word in _PUBLISHING else word for word in arguments]
            variables = request.prepended("MAVEN_OPTS", "-Dmaven.install.skip=true -Dmaven.deploy.skip=true")
        if not (request.thorough and request.direct):
            return ReportOptions(arguments, variables)
        # Otherwise a failure in one module would skip the modules that depend on it.
        return ReportOptions([*arguments, "-Dmaven.test.failure.ignore=true"], variables, hides_failures=True)

    def report_files(self, files: Tree) -> list[str]:
        modules = (glob.escape(folder_of(path)) for path in files.by_name.get("pom.xml", ()))
        return [join(each, f"*/*{word}*/**/TEST-*.xml") for each in modules for word in ("report", "result")]

    def read_report(self, output: RunOutput) -> list[Result] | None:
        ran_to_its_end = _ONLY_TESTS_FAILED.search(output.text) and " -rf :" not in output.text
        return self.with_build_errors(read_junit(output.written, output), output, bool(ran_to_its_end))
