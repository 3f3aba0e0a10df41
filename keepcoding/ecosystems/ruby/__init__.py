"""Ruby, with Bundler."""

from __future__ import annotations

from typing import TYPE_CHECKING

from keepcoding.ecosystems.base import CommandRules, Ecosystem, PathRules

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree


class Ruby(Ecosystem):
    name = "ruby"
    checks = "checks.RULES"
    paths = PathRules(
        other_suffixes="rb",
        is_test=lambda path: path.endswith(("_spec.rb", "_test.rb")),
        test_code=r"(^|/)spec/.*\.rb$|_(spec|test)\.rb$",
        runner_settings=r"(^|/)\.rspec(-local)?$",
        manifests="Gemfile",
        lock_files={"Gemfile": "Gemfile.lock"},
    )
    commands = CommandRules(interpreters="ruby", interpreter_options="-I -r", linters="rubocop")
    runner_table = {"rspec": "rspec.RSpec"}

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        if not any(path.endswith("_spec.rb") for path in tests):
            return None
        return "bundle exec rspec" if files.holds("Gemfile") else "rspec"
