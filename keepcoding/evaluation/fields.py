"""Field types that the configuration and the tasks share."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field

from keepcoding.domain import globs

_PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


def expand(text: str, placeholders: Mapping[str, str]) -> str:
    """Fill in the known placeholders, and leave other braces for the command."""
    return _PLACEHOLDER.sub(lambda found: placeholders.get(found[1], found[0]), text)


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """`^` and `$` match at each line, and JavaScript's `(?<name>…)` is understood."""
    return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern), re.MULTILINE)


def _without_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("This must not hold a NUL character")
    return text


def _require_list(command: object) -> object:
    if isinstance(command, str):
        raise ValueError('Write a command as a list of words, such as ["make", "test"]; no shell splits it')
    return command


def _require_program(command: list[str]) -> list[str]:
    if not command or not command[0].strip():
        raise ValueError("A command must name a program")
    return command


def _inside_the_tree(path: str) -> str:
    steps = [step for step in path.replace("\\", "/").split("/") if step != "."]
    if not steps or re.match(r"[A-Za-z]:", path) or {"", "..", ".git"} & {step.lower() for step in steps}:
        raise ValueError(f"`{path}` must be a relative path that stays in the tree, and out of .git")
    return "/".join(steps)


def _compiles(pattern: str) -> str:
    try:
        compile_pattern(pattern)
    except (re.error, OverflowError) as error:
        raise ValueError(f"This is not a regular expression: {error}") from None
    return pattern


def _expands(glob: str) -> str:
    globs.expand_braces(glob)  # refuses one that would expand too far
    return glob


Word = Annotated[str, AfterValidator(_without_nul)]
PathText = Annotated[str, Field(min_length=1), AfterValidator(_without_nul)]
Command = Annotated[list[Word], BeforeValidator(_require_list), AfterValidator(_require_program)]
TreePath = Annotated[Word, AfterValidator(_inside_the_tree)]
Pattern = Annotated[str, AfterValidator(_compiles)]
Glob = Annotated[str, AfterValidator(_expands)]
Milliseconds = Annotated[int, Field(ge=1000, strict=True)]
Repetitions = Annotated[int, Field(ge=1, le=10, strict=True)]
