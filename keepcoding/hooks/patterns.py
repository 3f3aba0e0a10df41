"""Match the fence without importing `re`, which takes about as long as Python's own start.

A pattern is compiled once, and later hooks load its code from the state folder.
"""

import _sre  # type: ignore[import-not-found]
import marshal
import os
import sys

_MAX_PATTERNS = 16


def matches(pattern: str, text: str, state_dir: str) -> bool:
    path = os.path.join(state_dir, "fence-patterns")
    key = f"{sys.version} {pattern}"
    try:
        with open(path, "rb") as file:
            cache = dict(marshal.loads(file.read()))
    except (OSError, EOFError, ValueError, TypeError):
        cache = {}
    try:
        if key not in cache:
            cache = dict([*cache.items(), (key, _compiled(pattern))][-_MAX_PATTERNS:])
            with open(f"{path}.{os.getpid()}", "wb") as draft:
                draft.write(marshal.dumps(cache))
            os.replace(draft.name, path)
        flags, code, groups = cache[key]
        return bool(_sre.compile(pattern, flags, code, groups, {}, (None,) * (groups + 1)).match(text))
    except Exception:  # a read-only folder, or a Python whose private functions have changed
        import re

        return bool(re.match(pattern, text))


def _compiled(pattern: str) -> tuple[int, list[int], int]:
    from re import _compiler, _parser  # type: ignore[attr-defined]

    parsed = _parser.parse(pattern)
    return int(parsed.state.flags), list(map(int, _compiler._code(parsed, 0))), parsed.state.groups - 1
