"""The warnings, linters and coverage tools of C and C++."""

from keepcoding.ecosystems.checks import CheckRules

_FLAGS = (
    r"(?<![\w-])(-W(?![lap],)[\w=-]+|-w\b|-pedantic|-fsanitize|/WX)|WARNING_AS_ERROR|werror|warning_level"
)

RULES = CheckRules(
    tools="clang-(tidy|format)|cppcheck|cpplint|gcovr|lcov|-Werror|-fsyntax-only",
    usual_commands=(("make lint", "Makefile", r"(?m)^lint:"),),
    settings=r"\.clang-(tidy|format-ignore)|CPPLINT\.cfg|\.?gcovr\.cfg|\.lcovrc|\.?cppcheck.*\.(txt|xml)",
    task_files=r"(GNU)?[Mm]akefile|.*\.mk",
    shared_blocks={
        r"(GNU)?[Mm]akefile(\.am|\.in)?|.*\.(mk|cmake)|CMakeLists\.txt|meson\.build": (
            rf"^.*({_FLAGS}|clang-tidy|cppcheck|cpplint|gcovr).*|^\.IGNORE\b.*"
            r"|^[\w-]*(lint|format|style|tidy|cover)[\w-]*:.*\n(\t.*\n)*"
        )
    },
    suppression=r"\bNOLINT|cppcheck-suppress|[LG]COVR?_EXCL|clang-format off",
    attribute=r"#\s*pragma\s+((GCC|clang)\s+(diagnostic\s+(ignored|warning)|system_header)|warning\s*\(\s*disable).*",
    narrow=r"NOLINT(NEXTLINE)?\([\w/., -]+\)|cppcheck-suppress \w+|[LG]COVR?_EXCL_LINE",
    comment="//",
)
