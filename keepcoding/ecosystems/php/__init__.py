"""PHP, with PHPUnit."""

from __future__ import annotations

from typing import TYPE_CHECKING

from keepcoding.domain.launchers import skip_options
from keepcoding.domain.shell import program_name
from keepcoding.ecosystems.base import CommandRules, Ecosystem, PathRules

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree


class Php(Ecosystem):
    name = "php"
    checks = "checks.RULES"
    paths = PathRules(
        other_suffixes="php",
        is_test=lambda path: path.endswith("Test.php") and "test" in path.rpartition("/")[0].lower(),
        test_code=r"(^|/)(Tests|[^/]*\.\w*Tests?)/.*\.php$",
        runner_settings=r"(^|/)phpunit[^/]*\.xml(\.dist)?$",
        lock_files={"composer.json": "composer.lock"},
    )
    commands = CommandRules(interpreters="php", interpreter_options="-d", tests="pest|paratest")
    runner_table = {"phpunit phpunit.phar simple-phpunit": "phpunit.PhpUnit"}

    def launched_by(self, program: str, words: list[str]) -> list[str] | None:
        """Find the runner in `php -d xdebug.mode=off vendor/bin/phpunit`."""
        script = skip_options(words[1:], "-d -c") if program == "php" else []
        return script if script and self.runner_for(program_name(script[0])) else None

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        if not any(map(files.holds, ("phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"))):
            return None
        return "vendor/bin/phpunit" if "phpunit" in files.text("composer.json") else "phpunit"
