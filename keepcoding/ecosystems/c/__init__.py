"""C and C++, with make, CMake, Meson and Autotools."""

from __future__ import annotations

import re
import shutil
from typing import TYPE_CHECKING

from keepcoding.domain.paths import is_in_test_folder
from keepcoding.ecosystems.base import (
    BRACE_HINTS,
    CheckoutNeeds,
    CommandRules,
    Ecosystem,
    PathRules,
    SourceRules,
)
from keepcoding.ecosystems.scripts import Script
from keepcoding.system import machine

if TYPE_CHECKING:
    from keepcoding.git.tree import Tree

_TEST = r"((^|/)(tests?/[^/]*|(test|check)[_-][^/]*)|[a-z]Tests?|tests?)\.c(c|pp|xx)?$"
_WORD_THAT_ENDS_IN_TEST = r"(^|[/_.-])(la|con|at|pro|de|fas|shor|grea|sof|ligh|tigh|smar|hot)tests?\.\w+$"
_MAY_BE_A_TEST = r"(^|/)(checks?|selftest|unittests?|run_?tests|verify)\.c(c|pp|xx)?$"


def _is_test(path: str) -> bool:
    if not re.search(_TEST, path):
        return False
    return is_in_test_folder(path) or not re.search(_WORD_THAT_ENDS_IN_TEST, path)


class C(Ecosystem):
    name = "c"
    checks = "checks.RULES"
    functions = "functions.CFunctions"
    syntaxes = {"c": "syntax.CSyntax", "cpp": "cpp.CppSyntax"}
    resolver = "resolver.CResolver"
    source = SourceRules(
        editor="editor.CEditor",
        hints=BRACE_HINTS,
        builds_test_programs=True,
        generated_folders="CMakeFiles/",
        load_errors=r"undefined (reference|symbol)|Undefined symbols|No rule to make|CMake Error"
        r"|meson\.build:\d+:\d+: ERROR",
        exit_words=r"SIGABRT|NDEBUG|#\s*(define|undef)\s+(assert|main|abort)|__assert|\bexec[lv]",
    )
    paths = PathRules(
        # The C++ grammar also reads C headers.
        languages={"c": "c", "cpp": "h cc cpp cxx c++ hh hpp hxx h++ ipp tpp inl"},
        is_test=_is_test,
        trusts_test_names=True,
        test_support=r"(^|/)(minunit|unity|acutest|greatest|u?test)\.h$",
        runner_settings=r"(^|/)CTestCustom\.cmake$",
        build_settings=(
            r"(^|/)(CMakeLists\.txt|CMakePresets\.json|meson\.(build|options)|meson_options\.txt|Makefile\.(am|in))$"
            r"|\.(cmake|mk)$"
        ),
    )
    commands = CommandRules(
        tests="meson test|cmake (.* )?--target (test|check)$|ninja (.* )?(?<!-C )(test|check)$",
        builds=r"(g?cc|[cg]\+\+|clang(\+\+)?)(-\d+)?|g?make|cmake|ninja|meson",
    )
    runner_table = {"ctest": "ctest.CTest"}

    def is_test_in(self, files: Tree, path: str) -> bool:
        return bool(re.search(_MAY_BE_A_TEST, path) and re.search(r"\bmain\s*\(", files.text(path)))

    def script_of(self, program: str, words: list[str], folder: str, files: Tree) -> Script | None:
        if program not in ("make", "gmake"):
            return None
        from keepcoding.ecosystems.c.make import make_script

        return make_script(words[1:], folder, files)

    def suite_command(self, files: Tree, tests: list[str]) -> str | None:
        if re.search(r"enable_testing|include\(CTest\)", files.text("CMakeLists.txt")):
            # This configures, builds and tests in one command, because a command cannot contain `&&`.
            on_windows = "Ninja" if shutil.which("ninja") else "NMake Makefiles"
            generator = "Unix Makefiles" if machine.STARTS_SCRIPTS else on_windows
            build = f'--build-and-test . build --build-generator "{generator}" --build-noclean'
            return f"ctest {build} --test-command ctest --output-on-failure"
        script = self.script_of("make", ["make", "test"], "", files)
        return "make test" if script and script.text is not None else None

    def setup_commands(self, files: Tree, needs: CheckoutNeeds) -> list[str]:
        from keepcoding.ecosystems.c.build_folders import setup_commands

        return setup_commands(files, needs)

    def declared_tests(self, program: str, files: Tree) -> set[str]:
        paths = (path for path in files.entries if path.endswith("meson.build")) if program == "meson" else ()
        return set(re.findall(r"\btest\(\s*'([^'\n]+)'", "\n".join(files.texts(paths).values())))
