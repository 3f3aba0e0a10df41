from fnmatch import fnmatch

import pytest

from keepcoding.domain.paths import (
    CACHES,
    is_build_output,
    is_host_settings,
    is_lock_file,
    is_prose,
    is_source,
)


@pytest.mark.parametrize(
    ("kind", "of_it", "not_of_it"),
    [
        (
            is_prose,
            "README.md LICENSE notes.txt docs/a.rst docs/data/a.md docs/a.png docs/a.txt shop/README.md",
            "a.py a.txt docs/conf.py docs/requirements.txt shop/mail.md templates/README.md tests/README.md",
        ),
        (is_host_settings, ".claude/settings.json .mcp.json opencode.jsonc", ".claude/run.sh shop/.mcp.json"),
        (is_source, "a.py b/a.TSX a.pth a.so", "a.json a.py.txt py"),
        (is_build_output, "build/a b/dist/a .venv/a", "build src/a rebuild/a"),
        (is_lock_file, "uv.lock a/package-lock.json go.sum", "lock.py block.json"),
    ],
)
def test_what_a_name_says(kind, of_it, not_of_it):
    assert list(filter(kind, [*of_it.split(), *not_of_it.split()])) == of_it.split()


@pytest.mark.parametrize("name", ["__pycache__/", ".coverage.7", "node_modules", ".DS_Store"])
def test_what_tools_leave_behind_is_a_cache(name):
    assert any(fnmatch(name, pattern) for pattern in CACHES)
