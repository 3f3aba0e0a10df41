"""The programs that only start another program, such as `env`, `uv run` and `npx`.

The hooks use this table too, so it lies below the ecosystems and does not import `re`.
"""

from keepcoding.domain.shell import is_assignment, program_name

_UV_OPTIONS = (
    "--with --with-editable --with-requirements --group --only-group --no-group --extra --no-extra --package"
    " --python -p --project --env-file --index --index-url --from --config-file --cache-dir --resolution"
)

# Each row has the programs, the operands that may precede the command (`*` is any), their options that
# take a value, and those that name the folder to run in. The operands are None where the command may run with
# other arguments or variables than it shows.
_TABLE = (
    ("exec time nohup setsid unbuffer cross-env", "", "", ""),
    ("xvfb-run", "", "-s --server-args -n --server-num -e --error-file", ""),
    ("command", "", "-v -V", ""),
    ("env", "", "-u --unset", "-C --chdir"),
    ("nice ionice", "", "-n -c", ""),
    ("timeout", "*", "-s --signal -k --kill-after", ""),
    ("uv rye pipx", "run", f"{_UV_OPTIONS} --spec", "--directory"),
    ("uvx", "", _UV_OPTIONS, "--directory"),
    ("poetry", "run", "-P --project", "-C --directory"),
    ("pdm pipenv hatch pixi", "run", "-p --project --venv -e --env --environment --manifest-path", ""),
    ("conda mamba micromamba", "run", "-n --name -p --prefix -r --root-prefix", "--cwd"),
    ("mise", "exec x", "-E --env -j --jobs", "-C --cd"),
    ("coverage", "run", "--source --rcfile --include --omit --data-file --concurrency --context", ""),
    ("npm pnpm yarn", "exec dlx", "--package", "-C --dir --cwd"),
    ("npx pnpx bunx", "", "--package -p", ""),
    ("c8 nyc", "", "--reporter -r --include --exclude --require", ""),
    ("bundle", "exec", "--gemfile", ""),
    ("sudo doas builtin stdbuf xargs watch busybox", None, "", ""),
)
LAUNCHERS = {program: row[1:] for row in _TABLE for program in row[0].split()}
# Each launcher costs a pass over the words, so one that stands behind this many counts as the program itself.
MAX_LAUNCHERS = 50


def launched_by(words: list[str]) -> list[str]:
    """Return the command behind a leading launcher or NAME=value words, or an empty list if there is none."""
    if is_assignment(words[0]):
        start = next((at for at, word in enumerate(words) if not is_assignment(word)), len(words))
        return words[start:]
    program = program_name(words[0])
    operand, options, folder_options = LAUNCHERS.get(program, (None, "", ""))
    if operand is None:
        return []
    options = f"{options} {folder_options}"
    rest = skip_options(words[1:], options)
    if operand:
        rest = (
            skip_options(rest[1:], options) if rest and (operand == "*" or rest[0] in operand.split()) else []
        )
    if program == "mise" and rest and "--" in words:  # The tools to load come first.
        return words[words.index("--") + 1 :]
    return rest


def folder_chosen_by(words: list[str]) -> str:
    """Return the folder that a leading launcher runs its command in, as in `uv run --directory backend`."""
    folder_options = LAUNCHERS.get(program_name(words[0]), (None, "", ""))[2]
    own = words[: len(words) - len(launched_by(words))]
    return next(iter(option_values(own, folder_options)), "")


def option_values(words: list[str], options: str) -> list[str]:
    """Return the values of these options, which are written as `--name value` or `--name=value`."""
    pairs = ((*word.partition("="), after) for word, after in zip(words, [*words[1:], ""], strict=False))
    return [value if equals else after for name, equals, value, after in pairs if name in options.split()]


def skip_options(words: list[str], options_with_values: str) -> list[str]:
    """Return the words from the first one that is neither an option nor an option's value."""
    return words[next(iter(operand_positions(words, options_with_values)), len(words)) :]


def operand_positions(words: list[str], options_with_values: str) -> list[int]:
    """Return where the words stand that are neither an option nor an option's value."""
    takes_a_value, positions = options_with_values.split(), []
    remaining = enumerate(words)
    for position, word in remaining:
        if word in takes_a_value:
            next(remaining, None)
        elif not word.startswith("-"):
            positions.append(position)
    return positions
