"""Ruby's linters, type checkers and coverage tools."""

from keepcoding.ecosystems.checks import CheckRules

RULES = CheckRules(
    tools="rubocop|RuboCop|standardrb|srb|steep|brakeman|minimum_coverage",
    usual_commands=(("rubocop", ".rubocop.yml", ""),),
    settings=r"\.(rubocop|standard)(_todo)?\.ya?ml|\.simplecov|Steepfile|brakeman\.(ignore|yml)",
    task_files="Rakefile",
    shared_blocks={r"(spec|test|rails)_helper\.rb": r"^.*(minimum_coverage|add_filter).*"},
    manifests="Gemfile",
    suppression=r"(rubocop|standard)\s*:\s*(disable|todo)|:nocov:|typed:\s*(false|ignore)|steep:ignore",
    narrow=r"(?<=\S)\s+#\s*(rubocop|standard):(disable|todo) \w+/[\w/]+(,\s*\w+/[\w/]+)*",
    comment="#",
)
