"""The linters and coverage tools of Java and Kotlin, which Maven and Gradle run as plugins."""

from keepcoding.ecosystems.checks import CheckRules

_TOOLS = "checkstyle|pmd|spotbugs|findbugs|jacoco|kover|detekt|ktlint|spotless|error_?prone|enforcer|pitest"
_WARNINGS = "-Werror|-Xlint|failOnWarning|[wW]arningsAsErrors|ignoreFailures"

RULES = CheckRules(
    tools=f"{_TOOLS}|-Xlint",
    settings=rf".*(?i:{_TOOLS}|suppressions|ruleset|lint-baseline).*\.(xml|ya?ml|properties)|(maven|lombok)\.config",
    shared_blocks={
        r"pom\.xml": rf"<plugin>(?=((?!</plugin>)[\s\S])*?({_TOOLS}))[\s\S]*?</plugin>"
        rf"|^(?!.*<(group|artifact)Id>).*({_TOOLS}|{_WARNINGS}|<[\w.-]*[cC]overage[\w.-]*>).*",
        r".*\.gradle(\.kts)?|gradle\.properties": rf"(?i:^([ \t]*).*({_TOOLS}).*\{{[ \t]*\n[\s\S]*?^\1\}})"
        rf"|(?i:^.*({_TOOLS}|{_WARNINGS}).*)",
    },
    manifests=r"pom\.xml|build\.gradle(\.kts)?",
    suppression=r"\bNO(PMD|SONAR)\b|(?i:checkstyle[:.]\s*off|suppress checkstyle)|ktlint-disable|spotless:off",
    attribute=r'@(file:)?([a-z]\w*\.)*Suppress(FB)?(Warnings)?\(("(\\.|[^"\\])*"|[^)"])*\)',
    narrow=r'@([a-z]\w*\.)*Suppress\w*\((value\s*=\s*)?\{?(\s*"(?!(?i:all|pmd|warnings)")[^"]*"\s*,?)+'
    r"\}?(,?\s*justification\s*=|\))",
    wide_targets=r"\b(class|interface|enum|record|object|package)\s",
    comment="//",
)
