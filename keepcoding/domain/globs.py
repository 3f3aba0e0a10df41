"""Scope globs: anchored at the root; `*` stops at `/`; `**` crosses it; dotfiles match."""

import re
from collections.abc import Iterable
from functools import lru_cache

MOST_BRACE_EXPANSIONS = 200


def has_wildcard(pattern: str) -> bool:
    return any(character in pattern for character in "*?[{")


def normalise(pattern: str) -> str:
    """`./src/` and `src\\**` both mean `src/**`."""
    pattern = re.sub(r"/{2,}", "/", re.sub(r"\\(?![\[\]{}?])", "/", pattern.strip()))
    pattern = re.sub(r"(^|(?<=/))(\./)+", "", pattern)
    if pattern in ("", "."):
        return "**"
    return pattern + "**" if pattern.endswith("/") else pattern


def as_regex(patterns: Iterable[str]) -> str:
    """One expression for `re.match` over paths from the root. With no pattern it matches nothing."""
    return "|".join(f"(?:{_translate(pattern)})" for pattern in patterns) or "(?!)"


def matches(path: str, patterns: Iterable[str]) -> bool:
    return any(re.match(_translate(pattern), path) for pattern in patterns)


@lru_cache(maxsize=4096)
def _translate(pattern: str) -> str:
    """A plain name covers the folder of that name too, and `app/[id].tsx` also matches itself."""
    pattern = normalise(pattern)
    literal = re.escape(pattern) + r"(?:/|\Z)"
    if not has_wildcard(pattern):
        return literal
    if pattern == "**":
        return ""
    if pattern.endswith("/**") and not has_wildcard(pattern[:-3]):
        return re.escape(pattern[:-2])

    from wcmatch import glob  # slow to import, and most scopes are one of the forms above

    flags = glob.GLOBSTAR | glob.DOTGLOB | glob.BRACE | glob.FORCEUNIX
    spellings = {pattern, re.sub(r"(?<!\\)([\[\]])", r"\\\1", pattern)}
    expressions, _ = glob.translate(sorted(spellings), flags=flags, limit=MOST_BRACE_EXPANSIONS)
    return "|".join([literal, *expressions])
