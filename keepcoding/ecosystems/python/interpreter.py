"""Read the command line of the Python interpreter."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from keepcoding.domain.launchers import skip_options
from keepcoding.domain.shell import program_name

OPTIONS_WITH_VALUES = "-W -X"


def module_command(words: list[str]) -> list[str]:
    """Return `pytest -q` for `python -m pytest -q`, or an empty list if the command runs no module."""
    start = words.index("-m") + 1 if "-m" in words else len(words)
    return [] if skip_options(words[1:start], OPTIONS_WITH_VALUES) else words[start:]


def is_isolated(words: Sequence[str]) -> bool:
    """Return whether Python will ignore our start-up module, as in `uv run python -I -m unittest`."""
    arguments = list(dropwhile(lambda word: program_name(word) != "python", words))[1:]
    options = arguments[: len(arguments) - len(skip_options(arguments, OPTIONS_WITH_VALUES))]
    return any(re.fullmatch(r"-[a-zBOP]*[IES][a-zA-Z]*", option) for option in options)
