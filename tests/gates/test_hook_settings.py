import pytest

from keepcoding.gates.hook_settings import count_hooks
from keepcoding.system.documents.limits import MAX_BYTES

TWO_HOOKS = '"keep-coding hook Stop",\n"python -m keepcoding hook Stop",\n"other hook"'
HOSTS = {".claude/settings.json": TWO_HOOKS, ".codex/hooks.json": TWO_HOOKS, ".gemini/settings.json": "{}"}


def test_only_our_own_hooks_are_counted(repo):
    repo.write(HOSTS)
    assert count_hooks(repo.root) == {".claude/settings.json": 2, ".codex/hooks.json": 2}


@pytest.mark.parametrize("path", [".cursor/hooks.json", ".github/hooks/keep-coding.json"])
def test_other_hosts_are_watched_too(repo, path):
    repo.write({path: TWO_HOOKS})
    assert count_hooks(repo.root) == {path: 2}


def test_a_switch_or_an_unreadably_large_file_silences_its_own_host_only(repo):
    for local in ('{"disableAllHooks": true}', b" " * (MAX_BYTES + 1)):
        repo.write({**HOSTS, ".claude/settings.local.json": local})
        assert count_hooks(repo.root) == {".codex/hooks.json": 2}
