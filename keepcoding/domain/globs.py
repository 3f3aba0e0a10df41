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


def expand_braces(pattern: str) -> list[str]:
    if "{" not in pattern:
        return [pattern]

    import bracex

    try:
        return bracex.expand(pattern, keep_escapes=True, limit=MOST_BRACE_EXPANSIONS) or [pattern]
    except (bracex.ExpansionLimitException, RecursionError):
        raise ValueError(f"Its braces expand to more than {MOST_BRACE_EXPANSIONS} patterns.") from None


def covers(outer: Iterable[str], inner: str) -> bool:
    """Whether all that `inner` allows, `outer` allows too. In doubt, no."""
    outer = [spelling for pattern in outer for spelling in expand_braces(normalise(pattern))]
    # `?` and `[…]` could match a sample without matching all that it stands for.
    judges = [pattern for pattern in outer if not re.search(r"[?\[]", pattern)]
    return all(
        spelling in outer
        or any(all(matches(path, [judge]) for path in _samples(spelling)) for judge in judges)
        for spelling in expand_braces(normalise(inner))
    )


def _samples(pattern: str) -> list[str]:
    """Paths that stand for all that a pattern matches: only a wildcard can match the stand-in name."""
    name = "\x01"
    if not has_wildcard(pattern):
        return [pattern] if "." in pattern.rpartition("/")[2][1:] else [pattern, f"{pattern}/{name}"]
    shallow = re.sub(r"(^|(?<=/))\*\*/", "", pattern)
    deep = re.sub(r"(^|(?<=/))\*\*(?=/|$)", "/".join(name * 40), pattern)
    return [re.sub(r"\*+|\?|\[[^\]]*\]", name, each) for each in (shallow, deep)]


def may_overlap(first: str, second: str) -> bool:
    """Whether some path could match both, on a file system that ignores case too. In doubt, yes."""
    return any(
        _segments_may_overlap(_segments(one), _segments(other))
        for one in expand_braces(normalise(first).lower())
        for other in expand_braces(normalise(second).lower())
    )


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
    if not has_wildcard(first) or not has_wildcard(second):
        return matches(first, [second]) if has_wildcard(second) else matches(second, [first])
    one, other = (re.split(r"[*?\[\]]", name) for name in (first, second))
    starts_agree = one[0].startswith(other[0]) or other[0].startswith(one[0])
    return starts_agree and (one[-1].endswith(other[-1]) or other[-1].endswith(one[-1]))
