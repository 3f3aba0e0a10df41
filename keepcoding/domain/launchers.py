"""The programs that only start another program, such as `env`, `uv run` and `npx`.

The hooks use this table too, so it lies below the ecosystems and imports nothing but `re`.
"""

import re

from keepcoding.domain.shell import is_assignment, program_name

_PYTHON_OPTIONS = "--with --with-requirements --group --extra --package --python --project"
_RUN = r"(-\S+ )*run"
_MAX_SUBCOMMAND_WORDS = 4

# Each row has the programs, a pattern for their subcommand, and those of their options that take a value.
# The pattern is None where the command may run with other arguments or variables than it shows.
_TABLE = (
    ("exec time nohup setsid unbuffer cross-env xvfb-run", "", ""),
    ("command", "", "-v -V"),
    ("env", "", "-u --unset"),
    ("nice ionice", "", "-n -c"),
    ("timeout", r"\S+", ""),
    ("uv poetry pdm pipenv hatch rye pixi pipx", _RUN, _PYTHON_OPTIONS),
    ("uvx", "", _PYTHON_OPTIONS),
    ("coverage", _RUN, "--source --rcfile --include --omit"),
    ("npm pnpm yarn", "exec|dlx", "--package"),
    ("npx pnpx bunx", "", "--package"),
    ("c8 nyc", "", "--reporter --include --require"),
    ("bundle", "exec", ""),
    ("sudo doas builtin stdbuf xargs watch busybox conda mamba micromamba mise", None, ""),
)
LAUNCHERS = {
    program: (subcommand, options) for programs, subcommand, options in _TABLE for program in programs.split()
}


def launched_by(words: list[str]) -> list[str]:
    """Return the command behind a leading launcher or NAME=value, or an empty list if there is none."""
    if is_assignment(words[0]):
        return words[1:]
    subcommand, options_with_values = LAUNCHERS.get(program_name(words[0]), (None, ""))
    if subcommand is not None:
        for end in range(1, _MAX_SUBCOMMAND_WORDS + 2):
            if re.fullmatch(subcommand, " ".join(words[1:end])):
                return skip_options(words[end:], options_with_values)
    return []


def skip_options(words: list[str], options_with_values: str) -> list[str]:
    """Return the words from the first one that is neither an option nor an option's value."""
    while words and words[0].startswith("-"):
        words = words[2:] if words[0] in options_with_values.split() else words[1:]
    return words
