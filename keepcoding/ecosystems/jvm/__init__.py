"""Java, Kotlin, Scala and Groovy."""

import re

from keepcoding.ecosystems.base import BRACE_HINTS, CommandRules, Ecosystem, PathRules, SourceRules

_TEST_SOURCES = r"(^|/)src/(test|it/(java|scala|kotlin|groovy)|[a-z]\w*Test|testFixtures)/"
_TEST_NAME = re.compile(r"(^|/)(Test\w*|\w*(Tests?|TestCase|IT|Spec))\.\w+$")


def is_test_source(path: str) -> bool:
    """Many product classes are named `…Test` or `…Spec`, so only the folder can tell."""
    return bool(
        re.search(_TEST_SOURCES, path) or (re.search(r"(^|/)tests?/", path) and "src/main/" not in path)
    )


class Jvm(Ecosystem):
    name = "jvm"
    functions = "functions.JavaFunctions"
    without_functions = ("kotlin",)
    syntaxes = {"java": "syntax.JavaSyntax", "kotlin": "syntax.KotlinSyntax"}
    resolver = "resolver.JvmResolver"
    source = SourceRules(editor="editor.JvmEditor", hints=BRACE_HINTS, exit_words=r"System\.exit|\.halt\(")
    paths = PathRules(
        languages={"java": "java", "kotlin": "kt"},
        other_suffixes="scala groovy",
        is_test=lambda path: _TEST_NAME.search(path) and is_test_source(path) and "/resources/" not in path,
        trusts_test_names=True,
        test_code=_TEST_SOURCES,
        test_support=_TEST_SOURCES,
    )
    commands = CommandRules(builds="javac")
