import pytest

from keepcoding.domain.paths import (
    enclosing_test_folder,
    is_build_output,
    is_cache,
    is_dependency,
    is_host_settings,
    is_in_test_folder,
    is_lock_file,
    is_prose,
    looks_generated,
)
from keepcoding.ecosystems.paths import is_source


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
        (
            is_build_output,
            "build/ b/dist/a cmake-build-debug/a",
            "build rebuild/a buildings/a build-notes/ env/",
        ),
        (looks_generated, "build/a build-arm/ .venv/a venv311/", "build src/a rebuild/a"),
        (
            is_cache,
            "__pycache__/ a/__pycache__/b a/b.pyc .coverage.7 .DS_Store",
            "a.py a.org a.log .coveragerc",
        ),
        (
            is_dependency,
            "node_modules web/node_modules/a.js .venv/ a.egg-info/b",
            "node_modules_old/ .venv2/",
        ),
        (is_in_test_folder, "tests/a a/__tests__/b spec/a a/fixtures/b", "tests latest/a tests_old/a"),
        (enclosing_test_folder, "tests/a a/e2e/b", "tests a/fixtures/b"),
        (is_lock_file, "uv.lock a/package-lock.json go.sum", "lock.py block.json"),
    ],
)
def test_what_a_name_says(kind, of_it, not_of_it):
    assert list(filter(kind, [*of_it.split(), *not_of_it.split()])) == of_it.split()
