"""See through the programs that only start another, such as `uv run`, `npx` and `python -m`."""

import posixpath
import re
from collections.abc import Sequence
from itertools import dropwhile

from keepcoding.domain.launchers import launched_by, skip_options
from keepcoding.domain.shell import program_name

SETTING = re.compile(r"[A-Za-z_]\w*=")
NODE_RUNNERS = ("jest", "vitest", "mocha", "_mocha")

_INTERPRETERS = ("python", "node", "tsx", "ts-node", "ruby", "perl", "php", "lua")


def unwrapped(words: list[str]) -> list[str]:
    """`uv run --frozen python -m pytest -q` is `pytest -q`."""
    while rest := _launched_by(words):
        words = rest
    return words


def interpreted_file(words: list[str]) -> str | None:
    """The script in `python -W error check.py`, or in `./check.py`."""
    if program_name(words[0]) not in _INTERPRETERS:
        return posixpath.normpath(words[0]) if re.search(r"/.*\.(py|[cm]?js|rb|pl)$", words[0]) else None
    if "--check" in words[1:2]:
        return None
    script = _without_options(words[1:])
    return posixpath.normpath(script[0]) if script and re.fullmatch(r"[\w./-]+\.\w+", script[0]) else None


def is_isolated_python(words: Sequence[str]) -> bool:
    """As in `uv run python -I -m unittest`, which loads no start-up module of ours."""
    from_python = list(dropwhile(lambda word: program_name(word) != "python", words))
    options = from_python[1 : len(from_python) - len(_without_options(from_python[1:]))]
    return any(re.fullmatch(r"-[a-zBOP]*[IES][a-zA-Z]*", option) for option in options)


def _launched_by(words: list[str]) -> list[str]:
    program = program_name(words[0])
    if SETTING.match(words[0]):
        return words[1:]
    if re.fullmatch(r"python|\$[({]?py(thon)?[)}]?", program) and "-m" in words:
        module_at = words.index("-m") + 1
        return [] if _without_options(words[1:module_at]) else words[module_at:]
    if program == "node" and (script := _without_options(words[1:])):
        name = posixpath.basename(script[0]).partition(".")[0]
        return [name, *script[1:]] if "node_modules" in script[0] and name in NODE_RUNNERS else []
    return launched_by(words)


def _without_options(words: list[str]) -> list[str]:
    return skip_options(words, "--import --require -W -X")
