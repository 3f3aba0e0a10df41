"""Which files a project has told pytest to collect, beyond the usual names."""

import re
from fnmatch import fnmatchcase

from keepcoding.domain.paths import name_of

# In the order in which pytest looks for them.
FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")

# One pattern reads all the formats: a TOML array, or a value with its indented continuation lines.
_SETTING = re.compile(r"^python_files\s*=[ \t]*(\[[^\]]*|.*(?:\n[ \t]+.*)*)", re.MULTILINE)


def patterns_in(texts: dict[str, str]) -> list[str]:
    values = (value for text in texts.values() for value in _SETTING.findall(text))
    patterns = (
        pattern for value in values for pattern in re.findall(r"(?<![\w*?./-])[\w*?./-]+\.py\b", value)
    )
    # `*.py` counts on `testpaths` to keep the library out.
    return [f"test*/{pattern}" if pattern == "*.py" else pattern for pattern in patterns]


def is_collected(path: str, patterns: list[str]) -> bool:
    return name_of(path) not in ("conftest.py", "__init__.py") and matches(path, patterns)


def matches(path: str, patterns: list[str]) -> bool:
    """As pytest reads a pattern: one with no slash is for the name alone."""
    return any(
        fnmatchcase(f"/{path}", f"*/{each}") if "/" in each else fnmatchcase(name_of(path), each)
        for each in patterns
    )
