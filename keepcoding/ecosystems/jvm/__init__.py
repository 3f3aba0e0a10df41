"""Java, Kotlin, Scala and Groovy, with Maven and Gradle."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from keepcoding.domain.shell import SHELLS, program_name
from keepcoding.ecosystems.base import (
    BRACE_HINTS,
    CommandRules,
    Ecosystem,
    PathRules,
    SourceRules,
    SubProject,
)

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree

_TEST_SOURCES = r"(^|/)src/(test|it/(java|scala|kotlin|groovy)|[a-z]\w*Test|testFixtures)/"
_TEST_NAME = re.compile(r"(^|/)(Test\w*|\w*(Tests?|TestCase|IT|Spec))\.\w+$")

_BUILD_FILES = r"(^|/)pom\.xml$|\.gradle(\.kts)?$"
_DEPENDENCY = (
    r"(?m)<plugin>(?s:.{0,20000}?)</plugin>|<dependency>(?s:.{0,5000}?)</dependency>|</?dependencies>"
    r"|<([\w.-]{0,99}[vV]ersion)>[^<]*</\1>"
    r"""|^[ \t]*+(implementation|api|compileOnly|runtimeOnly|version =)[ (]++["']?[\w.:-]++["']?\)?\r?$"""
)
_TEST_TOOL = r"(?i)<plugin>|junit|testng|surefire|failsafe|spock|kotest"


def is_test_source(path: str) -> bool:
    """Many product classes are named `…Test` or `…Spec`, so only the folder can tell."""
    return bool(
        re.search(_TEST_SOURCES, path) or (re.search(r"(^|/)tests?/", path) and "src/main/" not in path)
    )


class Jvm(Ecosystem):
    name = "jvm"
    checks = "checks.RULES"
    functions = "functions.JavaFunctions"
    without_functions = ("kotlin",)
    syntaxes = {"java": "syntax.JavaSyntax", "kotlin": "syntax.KotlinSyntax"}
    resolver = "resolver.JvmResolver"
    source = SourceRules(
        editor="editor.JvmEditor",
        hints=BRACE_HINTS,
        load_errors="COMPILATION ERROR|Compilation (failure|error)|Could not resolve|could not be (found|resolved)",
        runner_words=r"org\.junit|org\.testng|surefire",
        exit_words=r"System\.exit|\.halt\(|AssertionStatus",
        library_frames=r"java\.base/|\bjunit\.|\borg\.(apache\.maven|gradle)\.",
    )
    paths = PathRules(
        languages={"java": "java", "kotlin": "kt"},
        other_suffixes="scala groovy",
        is_test=lambda path: _TEST_NAME.search(path) and is_test_source(path) and "/resources/" not in path,
        trusts_test_names=True,
        test_code=_TEST_SOURCES,
        test_support=_TEST_SOURCES,
        runner_settings=r"(^|/)(\.mvn/[^/]*|mvnw|gradlew|junit-platform\.properties|testng[^/]*\.xml)$",
        build_settings=rf"{_BUILD_FILES}|(^|/)(gradle\.properties$|buildSrc/|build-logic/)",
    )
    commands = CommandRules(builds="javac|mvn[wd]?|gradlew?", wrappers="mvnw|gradlew")
    runner_table = {"mvn mvnw mvnd": "maven.Maven", "gradle gradlew": "gradle.Gradle"}

    def projects(self, files: Tree) -> list[SubProject]:
        from keepcoding.ecosystems.jvm.modules import modules_in

        return modules_in(files)

    def leaves_tests_alone(self, path: str, old: str, new: str) -> bool:
        if not (old and new and re.search(_BUILD_FILES, path)):
            return False
        return _without_dependencies(old) == _without_dependencies(new)

    def launched_by(self, program: str, words: list[str]) -> list[str] | None:
        is_wrapper = words[1:] and program_name(words[1]) in ("mvnw", "gradlew")
        return words[1:] if program in SHELLS and is_wrapper else None

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        if files.holds("pom.xml"):
            return "./mvnw -B test" if files.holds("mvnw") else "mvn -B test"
        if any(files.holds(f"{name}.gradle{end}") for name in ("build", "settings") for end in ("", ".kts")):
            return "./gradlew test" if files.holds("gradlew") else "gradle test"
        return None


def _without_dependencies(text: str) -> list[str]:
    """Return the words of a build file without its versions and libraries, except those of the test tools."""
    return re.sub(
        _DEPENDENCY, lambda found: found[0] if re.search(_TEST_TOOL, found[0]) else "", text
    ).split()
