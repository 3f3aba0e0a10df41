"""Scope globs: anchored at the root; `*` stops at `/`; `**` crosses it; dotfiles match."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import product

MAX_CHARACTERS = 500
MAX_STARS = 12
MAX_BRACE_EXPANSIONS = 200
MAX_PATTERNS = 2000  # in one scope, with braces expanded
_WILDCARDS = frozenset("*?[{")


def has_wildcard(pattern: str) -> bool:
    return not _WILDCARDS.isdisjoint(pattern)


def normalise(pattern: str) -> str:
    """Rewrite a pattern in its standard form: `./src/` and `src\\**` both become `src/**`."""
    pattern = re.sub(r"/{2,}", "/", re.sub(r"\\(?![\[\]{}?])", "/", pattern.strip()))
    pattern = re.sub(r"(^|(?<=/))(\./)+", "", pattern)
    if pattern in ("", "."):
        return "**"
    return pattern + "**" if pattern.endswith("/") else pattern


def as_regex(patterns: Iterable[str]) -> str:
    """Join the patterns into one expression for `re.match`. With no patterns, it matches nothing."""
    return "|".join(f"(?:{_translate(pattern)})" for pattern in patterns) or "(?!)"


def matches(path: str, patterns: Iterable[str]) -> bool:
    return _compiled(tuple(patterns)).match(path) is not None


@lru_cache(maxsize=4096)
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    """Cache compiled scopes. The cache of `re` is too small, so a long scope would be recompiled for each path."""
    return re.compile(as_regex(patterns))


@lru_cache(maxsize=4096)
def _translate(pattern: str) -> str:
    """Translate one glob. A plain name also covers the folder of that name, and `app/[id].tsx` matches itself."""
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
    expansions = {pattern, re.sub(r"(?<!\\)([\[\]])", r"\\\1", pattern)}
    expressions, _ = glob.translate(sorted(expansions), flags=flags, limit=MAX_BRACE_EXPANSIONS)
    return "|".join([literal, *expressions])


def expand_braces(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]

    import bracex

    try:
        return bracex.expand(pattern, keep_escapes=True, limit=MAX_BRACE_EXPANSIONS) or [pattern]
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"Its braces expand to more than {MAX_BRACE_EXPANSIONS} patterns.") from None


def covers(outer: Iterable[str], inner: str) -> bool:
    """Return whether `outer` allows every path that `inner` allows. If unsure, return False."""
    expansions, regexes = _expansions_and_regexes(tuple(outer))

    def is_covered(expansion: str) -> bool:
        first, *others = _samples(expansion)
        return any(all(map(regex.match, others)) for regex in regexes if regex.match(first))

    return all(each in expansions or is_covered(each) for each in expand_braces(normalise(inner)))


@lru_cache(maxsize=8)
def _expansions_and_regexes(scope: tuple[str, ...]) -> tuple[frozenset[str], list[re.Pattern[str]]]:
    expansions = [expansion for pattern in scope for expansion in expand_braces(normalise(pattern))]
    # `?` and `[…]` could match a sample without matching all that it stands for.
    return frozenset(expansions), [_compiled((each,)) for each in expansions if not re.search(r"[?\[]", each)]


def _samples(pattern: str) -> list[str]:
    """Return sample paths that represent all of a pattern's matches. Only a wildcard can match their placeholder."""
    name = "\x01"
    if not has_wildcard(pattern):
        return [pattern] if "." in pattern.rpartition("/")[2][1:] else [pattern, f"{pattern}/{name}"]
    shallow = re.sub(r"(^|(?<=/))\*\*/", "", pattern)
    deep = re.sub(r"(^|(?<=/))\*\*(?=/|$)", "/".join(name * 40), pattern)
    return [re.sub(r"\*+|\?|\[[^\]]*\]", name, each) for each in (shallow, deep)]


def overlapping_pair(first: Iterable[str], second: Iterable[str]) -> tuple[str, str] | None:
    """Find a pattern from each scope such that the two may overlap. For speed, compare only related prefixes."""
    mine, theirs = _by_literal_prefix(first), _by_literal_prefix(second)
    alike = [(start, shorter) for start in mine for shorter in _prefixes(start) if shorter in theirs]
    alike += [(shorter, start) for start in theirs for shorter in _prefixes(start)[:-1] if shorter in mine]
    pairs = (pair for one, other in alike for pair in product(mine[one], theirs[other]))
    return next((pair for pair in pairs if may_overlap(*pair)), None)


def _by_literal_prefix(scope: Iterable[str]) -> dict[str, list[str]]:
    """Group patterns by their text before the first wildcard, which every matching path starts with."""
    groups: dict[str, list[str]] = {}
    for pattern in scope:
        groups.setdefault(re.split(r"[*?\[{\\]", normalise(pattern).lower())[0], []).append(pattern)
    return groups


def _prefixes(text: str) -> list[str]:
    return [text[:length] for length in range(len(text) + 1)]


def may_overlap(first: str, second: str) -> bool:
    """Return whether some path could match both patterns, ignoring case. If unsure, return True."""
    return any(_segments_may_overlap(one, other) for one in _split(first) for other in _split(second))


@lru_cache(maxsize=4096)
def _split(pattern: str) -> list[list[str]]:
    """Split a pattern into segments. This is cached, because each pattern is compared with many others."""
    return [_segments(expansion) for expansion in expand_braces(normalise(pattern).lower())]


def _segments(pattern: str) -> list[str]:
    could_be_a_folder = not has_wildcard(pattern) and "." not in pattern.rpartition("/")[2][1:]
    return pattern.split("/") + (["**"] if could_be_a_folder else [])


def _segments_may_overlap(first: list[str], second: list[str]) -> bool:
    if "**" not in first + second and len(first) != len(second):
        shorter = min(first, second, key=len)
        if any(map(has_wildcard, shorter)):
            return False
    for one, other in zip(first, second, strict=False):
        if "**" in (one, other):
            both_end_in_names = "**" not in (first[-1], second[-1])
            return not both_end_in_names or _names_may_overlap(first[-1], second[-1])
        if not _names_may_overlap(one, other):
            return False
    return True


def _names_may_overlap(first: str, second: str) -> bool:
    if not has_wildcard(first + second):
        return first == second
    if not has_wildcard(first) or not has_wildcard(second):
        return matches(first, [second]) if has_wildcard(second) else matches(second, [first])
    one, other = (re.split(r"[*?\[\]]", name) for name in (first, second))
    starts_agree = one[0].startswith(other[0]) or other[0].startswith(one[0])
    return starts_agree and (one[-1].endswith(other[-1]) or other[-1].endswith(one[-1]))
