"""The languages of which we know no more than the usual names of their files and programs."""

from __future__ import annotations

from typing import TYPE_CHECKING

from keepcoding.ecosystems.base import CommandRules, Ecosystem, PathRules

if TYPE_CHECKING:
    from keepcoding.ecosystems.scripts import Script
    from keepcoding.git.tree import Tree


class Other(Ecosystem):
    name = "other"
    checks = "checks.RULES"
    paths = PathRules(
        # The last four are not source code, but a program can load and run them all the same.
        other_suffixes="cs fs swift lua exs dart pl sh bash bats pyc pyo pth so",
        test_code=(
            r"(^|/)(Tests|[^/]*\.\w*Tests?)/.*\.(swift|cs|fs)$"
            r"|(^|/)spec/.*\.lua$|_(spec|test)\.(exs|dart|lua)$|\.bats$"
        ),
    )
    commands = CommandRules(interpreters="perl|lua", tests="bats|prove|busted")

    def script_of(self, program: str, words: list[str], folder: str, files: Tree) -> Script | None:
        if program != "just":
            return None
        from keepcoding.ecosystems.other.just import just_script

        return just_script(words[1:], folder, files)
