import json

import pytest

from keepcoding.claims import storage
from keepcoding.domain.hook_settings import HOOK_SETTINGS
from keepcoding.gates.hook_settings import count_hooks
from keepcoding.git import stored_files
from keepcoding.system.documents import limits
from tests import clones
from tests.limits import within
from tests.limits.capped import CAP_MEGABYTES, sparse


@pytest.mark.slow
@pytest.mark.parametrize("case", within.CASES.values(), ids=within.CASES)
def test_the_largest_input_works(stage, case):
    outcome = case.prepare(stage, case.size).run(2 * CAP_MEGABYTES)
    assert (outcome.code, case.says in outcome.text) == (0, True), outcome.text


def test_a_proof_too_large_to_keep_in_memory_is_checked_all_the_same(tmp_path_factory, tmp_path, monkeypatch):
    clone = clones.clone_of(clones.origin(tmp_path_factory), tmp_path / "clone")
    monkeypatch.setattr(stored_files, "_MAX_CACHED_BYTES", 0)
    assert clone.ok("verify")["passed"]
    clones.replace_in(clones.evidence_of(clone, "cart"), "sha256", "sha512")
    clones.amend_commit(clone)
    assert "does not match its hash" in clone.cli("verify").text


def test_the_graph_does_not_grow_past_what_can_be_read(repo, monkeypatch):
    repo.ok("claims", "init")
    monkeypatch.setattr(storage, "MAX_BYTES", 100)
    assert "limit of 100 bytes" in repo.cli("claims", "append", "entity", "--id", "a" * 100).text
    assert json.loads(repo.read(".keep-coding/graph/entities.json")) == []


def test_settings_too_large_to_read_count_as_having_no_hooks(repo):
    settings, other = [path for path in HOOK_SETTINGS if path.startswith(".claude/")][:2]
    repo.write({settings: '{"command": "keep-coding hook Stop"}'})
    sparse(repo.root / other, limits.MAX_BYTES)
    assert count_hooks(repo.root) == {settings: 1}
    sparse(repo.root / other, limits.MAX_BYTES + 1)
    assert count_hooks(repo.root) == {}
