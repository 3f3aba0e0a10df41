import re
import sys

import pytest

from keepcoding.claims.reading import ClaimReader
from keepcoding.claims.reserved import GATE_EVIDENCE, GATE_PREDICATE, GATE_TOOL
from tests.claims.graphs import FIRST, NOON, RUN, everything_in, flags, inference, load, observation

TOKEN = "ghp_" + "q7Zk2Lw9Xv4Rt8Yb1Nc6Md3Hf5Gj0PsAeUiO"


def new_run(**values):
    return ["claims", "append", "run", *flags(**{"started": NOON, "tool": "agent"} | values)]


def close(**values):
    return ["claims", "close", "run", *flags(**{"id": RUN, "ended": NOON, "verdict": "passed"} | values)]


def capture(code, **values):
    return ["claims", "capture", *flags(**values), "--json", "--", sys.executable, "-c", code]


def test_evidence_that_was_saved_at_the_root_is_told_where_it_belongs(repo):
    repo.ok("claims", "init")
    repo.write({"evidence/a.log": "seen\n"})
    refused = repo.cli(*new_run(evidence="evidence/a.log"))
    assert refused.code == 1 and "reads it from .keep-coding/evidence/a.log; move it there" in refused.err
    repo.write({".keep-coding/evidence/a.log": "seen\n"})
    assert repo.cli(*new_run(evidence="evidence/a.log")).code == 0


def test_the_help_has_an_example_of_each_kind_of_claim(repo):
    for words, examples in [
        ((), ("claims capture", "claims infer")),
        (("append", "claim"), ("--ref", "--basis")),
    ]:
        _, *shown = " ".join(repo.cli("claims", *words, "--help").out.split()).split("Example: ")
        assert [example in text for example, text in zip(examples, shown, strict=True)] == [True, True]


def test_the_whole_sequence(graph):
    graph.write({"evidence/sub/b.log": "seen"})
    assert (
        graph.cli("claims", "append", "entity", "--id", "db", "--type", "store").out == "Appended entity db\n"
    )
    [run] = re.fullmatch(r"Appended run (run_2026-01-01-[0-9a-f]{4})\n", graph.cli(*new_run()).out).groups()
    appended = graph.cli(*observation(subject="db", produced_by=run, ref="evidence/sub/b.log#L1-L1"))
    [claim] = re.fullmatch(r"Appended claim (claim_[0-9a-f]{8})\n", appended.out).groups()
    assert graph.cli(*close(id=run)).out == f"Closed run {run}\n"
    opened = {"id": run, "started": NOON, "tool": "agent", "evidence": ["evidence/sub/b.log"]}
    assert load(graph, "runs")[1] == opened | {"claims_written": [claim], "ended": NOON, "verdict": "passed"}
    assert graph.ok("claims", "doctor")["healthy"]
    assert graph.git("status", "--porcelain", "graph").count("\n") == 2, (
        "nothing is left beside the three files"
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (inference(subject="the api"), "it is an alias of api"),
        (inference(subject="nobody"), "append entity"),
        (inference(produced_by="run_2026-01-01-b"), "not the id of a run"),
        (inference(id=FIRST), "exists already"),
        (inference(basis=None), "--basis is needed"),
        (inference(exit_code=0), "--exit-code does not go"),
        (inference(kind="hunch"), "--kind must be"),
        (inference(confidence="nan"), "confidence must be"),
        (inference(predicate="Has Owner"), "predicate must be"),
        (inference(object="x" * 100_001), "limit"),
        (inference(supersedes="claim_ffffffff"), "not the id of a claim"),
        (inference(anchor="../outside"), "not a file of this repository"),
        (inference(predicate=GATE_PREDICATE), "reserved"),
        (observation(ref=f"{GATE_EVIDENCE}x.txt#L1-L1"), "reserved"),
        (observation(ref="evidence/missing.log#L1-L1"), "does not exist"),
        (observation(ref="evidence/a.log#L1-L4"), "past the last line"),
        (observation(ref="evidence/../graph/runs.json#L1-L1"), "source.ref must be"),
        (new_run(id=RUN), "exists already"),
        (new_run(started="today"), "started must be"),
        (new_run(ended=NOON), "verdict is missing"),
        (new_run(claims_written=FIRST), "not a claim that this run produced"),
        (new_run(evidence="evidence/missing.log"), "does not exist"),
        (new_run(tool=GATE_TOOL.upper()), "reserved"),
        (new_run(evidence=f"{GATE_EVIDENCE}x.txt"), "reserved"),
        (close(ended="2025-01-01T00:00:00Z"), "before started"),
        (close(id="run_2026-01-01-b"), "not the id of a run"),
        (["claims", "append", "entity", "--id", "api"], "exists already"),
        (["claims", "append", "entity", "--id", "api", "--type", "other"], "final"),
        (["claims", "append", "entity", "--id", "db", "--source-docs", "evidence/x#L1-L1"], "does not exist"),
        (["claims", "anchor", "claim_ffffffff", "evidence/a.log"], "not the id of a claim"),
    ],
    ids=lambda value: value if isinstance(value, str) else value[2],
)
def test_a_refusal_names_its_cause_and_changes_nothing(graph, arguments, cause):
    before = everything_in(graph)
    result = graph.cli(*arguments)
    assert (result.code, result.err[:6]) == (1, "GK401 ")
    assert cause in result.err
    assert everything_in(graph) == before


def test_a_claim_is_superseded_once_and_a_closed_run_is_final(graph):
    successor = graph.ok(*inference(supersedes=FIRST))["id"]
    assert f"the active claim is {successor}" in graph.cli(*inference(supersedes=FIRST)).err
    graph.ok(*close())
    assert "closed run" in graph.cli(*close()).err
    assert "closed run" in graph.cli(*inference()).err


def test_appending_needs_a_whole_and_readable_graph(repo):
    assert repo.cli(*new_run()).err.startswith("GK101 ")
    assert everything_in(repo) == {}
    repo.write({"graph/entities.json": "[]", "graph/claims.json": "[]"})
    assert repo.cli(*capture("open('ran', 'w')")).json["error"]["code"] == "GK101"
    repo.write({"graph/runs.json": "<<<<<<< HEAD\n[]\n=======\n[ ]\n>>>>>>> other\n"})
    assert "claims resolve" in repo.cli(*new_run()).err
    assert not (repo.root / "ran").exists()


def test_nothing_is_written_through_a_link(graph, tmp_path):
    (graph.root / "graph/claims.json").rename(tmp_path / "claims.json")
    (graph.root / "graph/claims.json").symlink_to(tmp_path / "claims.json")
    before = everything_in(graph)
    assert graph.cli(*inference()).code == 4
    assert everything_in(graph) == before


def test_crlf_files_stay_crlf(graph):
    path = graph.root / "graph/claims.json"
    path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    graph.ok(*inference())
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(b"\r\n") > 20


def test_capture_needs_nothing_first_and_stores_clean_evidence(repo):
    reply = repo.cli(*capture(f"print('\\x1b[31mred\\x1b[0m {TOKEN}'); exit(3)")).json
    assert reply["claim"]["object"] == "failed with exit code 3"
    assert [line["text"] for line in reply["claim"]["lines"][1:]] == ["red [masked]", "[exit code 3]"]
    assert ClaimReader(str(repo.root)).graph.runs[0]["verdict"] == "failed"
    assert ClaimReader(str(repo.root)).graph.entities[0]["type"] == "command"
    assert not any(TOKEN.encode() in data for data in everything_in(repo).values() if data)
    assert repo.ok("claims", "doctor")["healthy"]


def test_capture_cites_only_what_matches_and_a_correction_inherits_its_subject(graph):
    reply = graph.cli(
        *capture("print('a\\n2 failed\\nb')", match="failed", supersedes=FIRST, object="red")
    ).json
    assert reply["claim"]["lines"] == [{"number": 3, "text": "2 failed"}]
    assert (reply["claim"]["subject"], reply["claim"]["predicate"]) == ("api", "has_status")
    before = everything_in(graph)
    assert "no line of the output" in graph.cli(*capture("'failed'", match="failed")).json["error"]["message"]
    assert everything_in(graph) == before


@pytest.mark.parametrize(
    "values", [{"predicate": "Bad"}, {"supersedes": "claim_ffffffff"}, {"anchor": "no.py"}]
)
def test_capture_refuses_before_it_runs_anything(graph, values):
    assert graph.cli(*capture("open('ran', 'w')", **values)).code == 1
    assert not (graph.root / "ran").exists()


def test_capture_of_a_silent_a_hanging_and_a_missing_program(graph):
    shown = graph.cli("claims", "capture", "--subject", "the api", "--", "true").out
    assert "    1 | $ true\n    2 | [exit code 0]\n" in shown
    assert (
        graph.cli(*capture("import time; time.sleep(60)", timeout_ms=100)).json["claim"]["object"]
        == "timed out"
    )
    assert load(graph, "runs")[-1]["verdict"] == "aborted"
    assert graph.cli("claims", "capture", "--", "no-such-program").code == 3


def test_infer_finds_or_makes_its_entity(graph):
    def subject_of(name):
        values = flags(subject=name, predicate="likely_cause", object="load", basis=f"saw {TOKEN}")
        return graph.ok("claims", "infer", *values)["claim"]["subject"]

    assert [subject_of(name) for name in ("the api", "API", "Cart total")] == ["api", "api", "cart_total"]
    assert subject_of("購入") == subject_of("購入") != subject_of("支払")
    assert TOKEN not in graph.read("graph/claims.json")
    graph.ok("claims", "append", "entity", "--id", "other", "--alias", "the api")
    shared = graph.cli("claims", "infer", *flags(subject="the api", predicate="a", object="b", basis="c"))
    assert "an alias of api, other" in shared.err
