"""The checks of the other languages, and the tools that serve any language."""

from keepcoding.ecosystems.checks import CheckRules

RULES = CheckRules(
    tools="lint|type-?check|coverage|shellcheck|(ba)?sh -n|(yaml|markdown|action|hado|swift)lint|codespell|semgrep"
    "|pre-commit|luacheck|credo",
    settings=r"(.*[._-])?(yaml|markdown|action|hado|swift)?lint(rc|ignore|-cli2)?(\.(jsonc?|toml|ya?ml|ini|cfg|xml))?"
    r"(?<!^lint)|\.(ignore|semgrepignore|shellcheckrc|codespellrc|luacheckrc|credo\.exs)|\.?_?typos\.toml"
    r"|analysis_options\.yaml",
    required_settings=r"\.pre-commit-config\.ya?ml|\.?lefthook\.ya?ml|\.semgrep\.ya?ml",
    task_files=r"\.?[Jj]ustfile|Taskfile\.ya?ml|Makefile\.toml|\.?mise\.toml",
    suppression=r"shellcheck\s+disable"
    r"|swiftlint:disable|luacheck:\s*ignore|credo:disable|//\s*ignore(_for_file)?:",
    attribute=r"#pragma\s+warning\s+disable.*|\[(SuppressMessage\(.*\)|ExcludeFromCodeCoverage)\]",
    narrow=r"shellcheck\s+disable=SC\d+(,SC\d+)*"
    r"|swiftlint:disable:(next|this) \w+|//\s*ignore: \w+",
    any_comment=r"(#|//|--\s).*|/\*(?s:.*?)\*/",
)
