"""PHP's linters and type checkers."""

from keepcoding.ecosystems.checks import CheckRules

RULES = CheckRules(
    tools="phpstan|psalm|phpcs|phpmd|php -l",
    settings=r"\.?(phpstan|psalm|phpcs|phpmd).*\.(neon|xml)(\.dist)?",
    manifests=r"composer\.json",
    suppression="@phpstan-ignore|@psalm-suppress|phpcs:(ignore|disable)|@codeCoverageIgnore",
    narrow=r"@phpstan-ignore \w+\.\w+|@psalm-suppress (?!all)\w+|phpcs:ignore [\w.]+",
    comment="//",
    any_comment=r"(#|//).*|/\*(?s:.*?)\*/",
)
