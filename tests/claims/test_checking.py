import os
import re

import pytest

from tests.claims.graphs import (
    FIRST,
    HOME,
    NOON,
    RUN,
    claim,
    dumped,
    edit,
    inference,
    load,
    observation,
    run,
    small_graph,
)
from tests.support import Repo


def codes(result):
    return re.findall(r"^(?:- )?(GK\d{3})", result.err, re.MULTILINE)


def check(repo, *arguments):
    return repo.cli("claims", "check", *arguments)


def cite(repo, ref):
    """A graph with no commit behind it, whose claim cites `ref`."""
    repo.write(small_graph())
    edit(repo, "claims", lambda claims: claims[0]["source"].update(ref=ref))
    edit(repo, "runs", lambda runs: runs[0].update(evidence=[ref.partition("#")[0]]))


def test_success_and_failure_are_laid_out_as_graphkeeper_does(graph):
    assert vars(check(graph)) == {"code": 0, "out": "Keep Coding: validation passed\n", "err": ""}
    edit(graph, "claims", lambda claims: claims[0].update(subject="the api", predicate="Bad"))
    result = check(graph)
    assert (result.code, result.out, codes(result)) == (1, "", ["GK120", "GK140", "GK151"])
    assert result.err.endswith("Keep Coding: 3 violation(s)\n")
    assert [each["code"] for each in check(graph, "--json").json["error"]["findings"]] == codes(result)


def test_a_flood_of_errors_stays_short(repo):
    repo.write(
        small_graph() | {"graph/claims.json": dumped([claim(f"claim_{n:08x}", x=1) for n in range(500)])}
    )
    result = check(repo)
    assert codes(result) == ["GK120", "GK140"]
    assert "and 490 more" in result.err
    assert len(result.err) < 3000


def test_no_graph_and_no_repository(repo, tmp_path):
    assert codes(check(repo)) == ["GK101"] * 3
    outside = check(repo, "-C", tmp_path)
    assert (outside.code, codes(outside)) == (4, ["GK004"])


def test_git_missing_is_a_prerequisite(graph, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert (check(graph).code, codes(check(graph))) == (3, ["GK003"])


@pytest.mark.parametrize("lost", ["HEAD", "HEAD:graph/claims.json"])
def test_history_that_git_cannot_read_is_not_passed(graph, lost):
    oid = graph.git("rev-parse", lost)
    (graph.root / ".git/objects" / oid[:2] / oid[2:]).unlink()
    assert (check(graph).code, codes(check(graph))) == (4, ["GK004"])


def test_the_repositorys_own_validator_and_stored_commands_are_never_run(graph):
    graph.write({"scripts/validate.mjs": "process.exit(1)", "scripts/validate.sh": "touch ran"})
    graph.ok(*observation(command="touch ran"))
    for words in (["check"], ["doctor"], ["query", "api", "--lines"], ["stale"]):
        graph.ok("claims", *words)
    assert not (graph.root / "ran").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_byte_order_mark_is_read_with_a_warning_and_dropped_by_a_write(graph, encoding):
    graph.write({"graph/claims.json": graph.read("graph/claims.json").encode(encoding)})
    result = check(graph)
    assert result.code == 0
    assert "GraphKeeper does not" in result.err
    graph.ok(*inference())
    assert check(graph).err == ""


@pytest.mark.parametrize(
    ("claims", "problem"),
    [
        ([claim(supersedes=FIRST)], "cycle"),
        ([claim(supersedes="claim_0000000b"), claim("claim_0000000b", supersedes=FIRST)], "cycle"),
        ([claim(supersedes="claim_ffffffff")], "GK322"),
        ([claim(produced_by="run_2026-01-01-b")], "GK321"),
        ([claim(produced_by="run_2026-01-01-b")], "GK324"),
        ([], "GK323"),
        ([claim(), claim("claim_0000000b")], "GK325"),
        ([claim(source=claim()["source"] | {"ref": "evidence/b.log#L1-L1"})], "not in its run's evidence"),
    ],
)
def test_broken_links(repo, claims, problem):
    repo.write(small_graph() | {"graph/claims.json": dumped(claims)})
    assert codes(check(repo)) == ["GK140"]
    assert problem in repo.cli("claims", "doctor").err


def test_gk150_committed_json_that_is_invalid(graph):
    graph.commit({"graph/runs.json": "[{"})
    graph.write(small_graph())
    assert codes(check(graph)) == ["GK150"]


@pytest.mark.parametrize(
    ("code", "kind", "change"),
    [
        ("GK151", "claims", lambda claims: claims[0].update(object="failing")),
        ("GK151", "claims", lambda claims: claims[0].update(confidence=0.5)),
        ("GK152", "entities", lambda entities: entities[0].update(aliases=[])),
        ("GK152", "entities", lambda entities: entities[0].update(type="module")),
        ("GK153", "runs", lambda runs: runs[0].update(tool="another")),
    ],
)
def test_gk151_to_gk153_rewritten_records(graph, code, kind, change):
    edit(graph, kind, change)
    assert codes(check(graph)) == [code]
    graph.git("add", "-A")
    assert codes(check(graph, "--staged")) == [code]


def test_removed_records(graph):
    graph.write({f"graph/{kind}.json": "[]" for kind in ("entities", "claims", "runs")})
    assert codes(check(graph)) == ["GK151", "GK152", "GK153"]


def test_records_may_grow_move_and_be_reformatted_until_a_run_is_closed(graph):
    graph.ok(*inference())
    graph.commit()
    edit(graph, "claims", list.reverse)
    graph.write({"graph/claims.json": graph.read("graph/claims.json").replace("\n", "\r\n").encode()})
    edit(
        graph,
        "entities",
        lambda all_: all_[0].update(aliases=["x", "the api"], source_docs=["evidence/a.log#L1-L1"]),
    )
    edit(graph, "runs", lambda runs: runs[0].update(task="look", ended=NOON, verdict="passed"))
    assert check(graph).code == 0
    graph.commit()
    edit(graph, "runs", lambda runs: runs[0]["evidence"].append("evidence/b.log"))
    assert codes(check(graph)) == ["GK153"]


@pytest.mark.parametrize(
    "change",
    [
        lambda path: path.write_text("one\ntwo\nthree\nfour\n"),
        lambda path: path.unlink(),
        lambda path: path.rename(path.with_name("b.log")),
        lambda path: path.chmod(0o755),
        lambda path: (path.unlink(), path.symlink_to("elsewhere")),
    ],
)
def test_gk154_rewritten_evidence(graph, change):
    change(graph.root / "evidence/a.log")
    assert codes(check(graph)) == ["GK154"]
    graph.git("add", "-A")
    assert codes(check(graph, "--staged")) == ["GK154"]


def test_evidence_that_was_only_touched_or_checked_out_with_crlf_is_unchanged(graph):
    graph.git("config", "core.autocrlf", "true")
    graph.write({"evidence/a.log": b"one\r\ntwo\r\nthree\r\n"})
    os.utime(graph.root / "evidence/a.log", (1, 1))
    assert check(graph).code == 0


@pytest.mark.parametrize(
    ("code", "ref", "content"),
    [
        ("GK311", "evidence/b.log#L1-L1", None),
        ("GK313", "evidence/b.log#L1-L1", b"\x1b[31mred\n"),
        ("GK313", "evidence/b.log#L1-L1", b"\xff\n"),
        ("GK314", "evidence/a.log#L0-L1", None),
        ("GK315", "evidence/a.log#L3-L2", None),
        ("GK316", "evidence/b.log#L1-L3", b"one\ntwo"),
        ("GK316", "evidence/a.log#L1-L" + "9" * 5000, None),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_evidence_warns_in_check_and_fails_doctor_and_a_commit(repo, code, ref, content):
    cite(repo, ref)
    repo.write({"evidence/b.log": content} if content else {})
    result = check(repo)
    assert (result.code, result.err[:8]) == (0, "Warning:")
    assert codes(repo.cli("claims", "doctor")) == [code]
    assert repo.ok("claims", "query", "api", "--lines")["claims"][0]["linesProblem"]
    repo.git("add", "-A")
    assert codes(check(repo, "--staged")) == [code]
    repo.commit()
    repo.ok(*inference())
    repo.git("add", "-A")
    assert check(repo, "--staged").code == 0, "what is committed cannot be mended, so it must not block"


@pytest.mark.parametrize("link", ["evidence/out", "evidence/out/secret.txt"])
def test_evidence_is_not_read_through_a_link_that_leaves_it(repo, link):
    cite(repo, "evidence/out/secret.txt#L1-L1")
    repo.write({"private/secret.txt": "hidden words\n"})
    (repo.root / link).parent.mkdir(exist_ok=True)
    (repo.root / link).symlink_to(repo.root / link.replace("evidence/out", "private"))
    assert codes(repo.cli("claims", "doctor")) == ["GK310"]
    assert "hidden words" not in repo.cli("claims", "query", "api", "--lines").text


def test_a_pipe_is_never_opened(repo):
    cite(repo, "evidence/pipe#L1-L1")
    os.mkfifo(repo.root / "evidence/pipe")
    assert codes(repo.cli("claims", "doctor")) == ["GK313"]
    (repo.root / "graph/runs.json").unlink()
    os.mkfifo(repo.root / "graph/runs.json")
    assert (check(repo).code, codes(check(repo))) == (1, ["GK004"])


def test_doctor_reports_repeated_keys_unused_entities_and_how_to_upgrade(graph):
    graph.ok("claims", "append", "entity", "--id", "unused")
    lines = graph.cli("claims", "doctor").out.splitlines()
    assert lines[:3] == ["Keep Coding doctor", "Warnings (1):", "- GK390 [unused] has no claims"]
    assert lines[-2:] == ["Summary: 0 error(s), 1 warning(s)", "Keep Coding: doctor healthy"]
    assert re.fullmatch(r"To upgrade: .*install.*", lines[-3])

    graph.write({"graph/runs.json": dumped([run()]).replace(b'"tool"', b'"tool": "x", "tool"')})
    result = graph.cli("claims", "doctor")
    assert result.code == 1
    assert result.err.startswith(f'Errors (1):\n- GK301 [{RUN}] the key "tool"')
    assert result.out.endswith("Keep Coding: doctor found integrity errors\n")


def test_since_finds_a_rewrite_of_what_was_added_after_the_revision(graph):
    start = graph.git("rev-parse", "HEAD")
    graph.ok(*inference())
    graph.commit()
    assert check(graph, "--since", start).code == 0
    edit(graph, "claims", lambda claims: claims[1].update(object="somebody else"))
    culprit = graph.commit({"evidence/a.log": "1\n2\n3\n"})
    graph.commit({"README.md": "later"})
    assert check(graph).code == 0
    result = check(graph, "--since", start)
    assert codes(result) == ["GK151", "GK154"]
    assert f"[{load(graph, 'claims')[1]['id']}] in {culprit[:12]}: object changed" in result.err
    assert check(graph, "--since", culprit).code == 0


def test_since_refuses_what_it_cannot_check(graph, tmp_path):
    assert codes(check(graph, "--since", "nowhere")) == ["GK002"]
    graph.git("branch", "old")
    graph.ok(*inference())
    graph.commit()
    graph.git("clone", "-q", "--depth=1", "--no-single-branch", graph.root.as_uri(), tmp_path / "shallow")
    assert codes(check(Repo(tmp_path / "shallow"), "--since", "origin/old")) == ["GK004"]


def test_source_code_named_graph_is_not_a_home(repo):
    repo.commit({"graph/__init__.py": "", "graph/claims.json": "{}", **small_graph(HOME)})
    assert repo.ok("claims", "query", "api")["entity"] == "api"
