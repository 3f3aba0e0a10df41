import json
import subprocess
import sys

import pytest

from keepcoding.claims import fast_path
from keepcoding.claims.reading import ClaimReader
from tests.claims.graphs import FIRST, NOON, RUN, inference, observation


def test_query_has_graphkeepers_layout(graph):
    assert graph.cli("claims", "query", "api").out == (
        "Entity: api\nMatched by: canonical ID\nActive claims: 1\n\n"
        f'Claim: {FIRST}\n  Predicate: has_status\n  Object: "passing"\n  Source: tool_output\n'
        f'  Command: "pytest"\n  Exit code: 0\n  Evidence: evidence/a.log#L1-L3\n  Captured: {NOON}\n'
        f"  Producer: {RUN}\n  Created: {NOON}\n"
    )
    graph.ok(*inference(confidence=0.7))
    shown = graph.cli("claims", "query", "the api").out
    assert 'Matched by alias: "the api"' in shown
    assert '  Source: inference\n  Basis: "said so"\n  Producer:' in shown
    assert "  Confidence: 0.7\n" in shown


def test_an_id_wins_over_an_alias_and_a_shared_alias_is_ambiguous(graph):
    graph.ok("claims", "append", "entity", "--id", "other", "--aliases", "api, the api")
    assert graph.ok("claims", "query", "api")["entity"] == "api"
    assert graph.cli("claims", "query", "other").out.endswith("Active claims: 0\nNo active claims.\n")
    assert graph.cli("claims", "query", "the api").err.startswith("GK201 ")
    missed = graph.cli("claims", "query", "OTHER")
    assert (missed.code, missed.err[:5]) == (1, "GK202")
    assert "Did you mean other?" in missed.err


def test_history_shows_what_was_corrected(graph):
    second = graph.ok(*inference(supersedes=FIRST))["id"]
    third = graph.ok(*inference(supersedes=second, created="2030-01-01T00:00:00Z"))["id"]
    assert [claim["id"] for claim in graph.ok("claims", "query", "api")["claims"]] == [third]
    shown = graph.cli("claims", "query", "api", "--history").out
    assert "Active claims: 1\nSuperseded claims: 2\n" in shown
    assert f"  Supersedes: {FIRST}\n  Superseded by: {third}\n" in shown
    assert [claim["id"] for claim in ClaimReader(str(graph.root)).chain(second)] == [FIRST, second, third]


def test_cited_lines_are_shown_and_a_long_range_is_cut_in_the_middle(graph):
    graph.write({"evidence/long.log": "".join(f"line {number}\r\n" for number in range(1, 1001)).encode()})
    graph.ok(*observation(ref="evidence/long.log#L2-L1000", predicate="is_long"))
    shown = graph.cli("claims", "query", "api", "--lines").out
    assert "  Cited lines:\n    1 | one\n    2 | two\n    3 | three\n" in shown
    assert "     101 | line 101\n    (799 lines left out)\n     901 | line 901\n" in shown


def test_claim_text_cannot_drive_the_terminal_or_forge_a_line(graph):
    hostile = "\x1b[2J\x9b31m\u202e\nClaim: claim_ffffffff"
    graph.write({"evidence/c1.log": "\x9b31m\n"})
    graph.ok(*observation(object=hostile, command=hostile, ref="evidence/c1.log#L1-L1"))
    graph.ok("claims", "append", "entity", "--id", "api", "--alias", hostile)
    for words in (["query", hostile, "--lines"], ["search", "ffff"], ["list"], ["query", hostile + "?"]):
        shown = graph.cli("claims", *words).text
        assert not {"\x1b", "\x9b", "\u202e"} & set(shown)
        assert "\nClaim: claim_ffffffff" not in shown
    [_, line] = [each for each in graph.cli("claims", "query", "api").out.split("\n") if "Object" in each]
    assert json.loads(line.removeprefix("  Object: ")) == hostile


def test_active_claims_that_disagree_are_pointed_out(graph):
    rival = graph.ok(*inference(predicate="has_status", object="failing"))["id"]
    assert [claim["contradicts"] for claim in graph.ok("claims", "query", "api")["claims"]] == [
        [rival],
        [FIRST],
    ]
    assert "differ on has_status" in graph.cli("claims", "query", "api").err
    assert "differ on has_status" in graph.cli("claims", "doctor").out
    graph.ok(*inference(predicate="has_status", object="failing", supersedes=FIRST))
    assert graph.ok("claims", "query", "api")["warnings"] == []


def test_search_and_list(graph):
    added = graph.ok(*inference(basis="CODEOWNERS names them"))["id"]
    assert [claim["id"] for claim in graph.ok("claims", "search", "codeowners", "THE")["claims"]] == [added]
    assert graph.ok("claims", "search", "codeowners", "pytest")["total"] == 0
    assert graph.cli("claims", "search", "--limit", 1).out.startswith("Matching claims: 2 (the newest 1;")
    assert 'api (service): 2 active claims, also "the api"' in graph.cli("claims", "list").out


def test_a_repository_with_no_graph_reads_as_empty(repo):
    assert repo.ok("claims", "list")["entities"] == repo.ok("claims", "stale")["claims"] == []


@pytest.mark.parametrize(
    "words",
    [
        ["check"],
        ["check", "--staged", "--since", "HEAD"],
        ["doctor"],
        ["query", "the api", "--lines", "--history"],
        ["query", "nothing"],
        inference(id=FIRST)[1:],
        inference(confidence=1)[1:],
        ["append", "run", "--started", "today", "--tool", "x", "--evidence", "evidence/a.log"],
        ["close", "run", "--id", RUN, "--ended", NOON, "--verdict", "fine"],
    ],
    ids=" ".join,
)
@pytest.mark.parametrize("as_json", [[], ["--json"]])
def test_the_fast_path_and_the_full_command_line_say_the_same(graph, words, as_json):
    graph.ok(*inference(confidence=0.5, supersedes=FIRST))
    assert fast_path.answer(["claims", *words, "-C", str(graph.root)]) is not None
    assert graph.cli("claims", *words, *as_json) == graph.cli("-C", ".", "claims", *words, *as_json)


def test_the_fast_path_loads_nothing_heavy(graph):
    calls = [["claims", "check"], ["claims", "query", "api"], ["claims", "doctor"]]
    script = (
        "import sys; from keepcoding.__main__ import run\n"
        f"for argv in {[*calls, inference()]}:\n"
        "    assert run(argv) == 0\n"
        "print(sorted({'typer', 'pydantic', 'sqlalchemy', 'rich'} & set(sys.modules)))"
    )
    finished = subprocess.run([sys.executable, "-c", script], cwd=graph.root, capture_output=True, text=True)
    assert finished.stdout.endswith("\n[]\n"), finished.stderr


@pytest.mark.parametrize(
    "words",
    [
        ["query"],
        ["query", "a", "b"],
        ["check", "--fix"],
        ["init", "--force", "--force"],
        ["close", "run", "--id", RUN],
        [*inference()[1:], "--object", "twice"],
        inference(object="--basis")[1:],
        inference(confidence="high")[1:],
    ],
    ids=" ".join,
)
def test_misuse_is_gk002(graph, words):
    result = graph.cli("claims", *words)
    assert (result.code, result.err[:6]) == (2, "GK002 ")
    assert graph.cli("claims", *words, "--json").json["error"]["code"] == "GK002"


def test_version_help_and_an_unknown_command(repo):
    assert repo.cli("claims", "-v").out.startswith("keep-coding ")
    assert "Example:" in repo.cli("claims", "append", "claim", "-h").out
    unknown = repo.cli("claims", "update")
    assert unknown.code == 2
    assert "GK" not in unknown.err
