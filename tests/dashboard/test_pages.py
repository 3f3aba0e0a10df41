import socket
import sqlite3
from contextlib import closing

import pytest

from keepcoding.dashboard.data_cache import DataCache
from keepcoding.dashboard.page_context import open_page
from keepcoding.git.repository import Repository
from keepcoding.workflow.project.open_project import open_project
from tests.dashboard.eventful import MARKED_FILE, MARKUP
from tests.dashboard.reading import audited, client_of, twin
from tests.projects import GOOD_CART, passes, phase, planned, started

SECTIONS = ["/", "/plan", "/assumptions", "/impact", "/knowledge", "/timeline", "/projects"]


@pytest.fixture
def client(eventful):
    return client_of(eventful.repo)


def test_the_overview_says_what_waits_how_far_it_is_and_what_it_cost(client, eventful):
    page = twin(client, "/")
    assert page["sequence"] == eventful.repo.ok("status")["sequence"]
    assert [(each["phase"], each["commands"]) for each in page["waiting"]] == [
        ("tax", ["keep-coding unblock tax"])
    ]
    assert (page["progress"]["passed"], page["progress"]["total"]) == (1, 3)
    assert page["meters"] == [
        {"scope": "project", "unit": "cost", "spent": 1.25, "limit": 5, "exceeded": False}
    ]
    boxes = page["picture"]["boxes"]
    assert [box["status"] for box in boxes] == ["COMPLETED", "BLOCKED", "PENDING"]
    assert boxes[0]["x"] < boxes[1]["x"] < boxes[2]["x"]


def test_the_overview_names_every_exception(own_copy):
    client = client_of(own_copy)
    review = audited(client)
    assert [each["kind"] for each in review["concerns"]] == ["waiver"]
    assert [each["kind"] for each in review["approved"]] == ["weakened-plan"]
    own_copy.git("commit", "-qam", "Slip an edit in")
    first = audited(client)["concerns"][0]
    assert first["kind"] == "unverified" and "shop/cart.py" in first["message"]
    own_copy.git("reset", "-q", "--hard", "HEAD~3")
    assert "1 checkpoint whose receipt is not at HEAD" in audited(client)["concerns"][0]["message"]


def test_a_phase_shows_its_attempts_waivers_diff_and_attestation(client):
    page = twin(client, "/phases/cart")
    assert [each["outcome"] for each in page["history"]] == ["passed", "refused"]
    assert page["history"][0]["commit"] == page["commit"]
    assert page["waivers"][0]["reason"] == f"Nearly there {MARKUP}"
    assert {each["path"]: each["added"] for each in page["latest"]["diff"]["files"]} == {
        MARKED_FILE: 2,
        "shop/cart.py": 4,
    }
    run, *proof = page["latest"]["runs"]
    assert [(each["purpose"], each["claim"]) for each in proof] == [
        ("proof-before", None),
        ("proof-after", None),
    ]
    assert run["attestation"]["exitCode"] == 0
    assert "fine" in [line["text"] for line in run["lines"]]
    assert twin(client, f"/claims/{run['claim']}")["lines"][-1]["text"] == "[exit code 0]"
    refused = twin(client, f"/attempts/{page['history'][1]['id']}")
    assert [gate["name"] for gate in refused["gates"] if gate["outcome"] == "failed"] == ["budget"]


def test_long_output_keeps_and_marks_the_lines_that_a_finding_cites(client):
    lines = twin(client, "/phases/tax")["latest"]["runs"][0]["lines"]
    cited = [line["text"] for line in lines if line["cited"]]
    assert "error: no tax" in cited and "step 1" not in cited
    assert len(lines) + sum(line["skipped"] for line in lines) == 902 > len(lines)


def test_a_correction_is_drawn_outwards_from_its_assumption(client):
    still_open, wrong = twin(client, "/assumptions")["assumptions"]
    assert (still_open["status"], still_open["correction"]) == ("open", None)
    left = {box["full"]: box["x"] for box in wrong["correction"]["picture"]["boxes"]}
    assert left["Wrong assumption"] < left["cart.py"] == left["__init__.py"] < max(left.values())


def test_the_impact_explorer(client):
    assert "shop/cart.py" in twin(client, "/impact")["suggestions"]
    page = twin(client, "/impact", target="shop/cart.py::total")
    assert "check.py" in page["impact"]["files"]
    assert ("total", "shop/cart.py") in [(box["label"], box["caption"]) for box in page["picture"]["boxes"]]
    assert "shop/cart.py" in str(twin(client, "/impact", target="shop/cort.py")["problem"])


def test_plan_versions_show_their_differences(client):
    page = twin(client, "/plan")
    assert "~ ship.maxAttempts: 3 -> 5" in page["changes"]
    assert [each["weakens"] for each in page["versions"]] == [True, False]
    assert twin(client, "/plan", version=1)["changes"] == []


def test_knowledge_is_searched_as_of_a_time(client, eventful):
    def found(**query):
        return [each["id"] for each in twin(client, "/knowledge", q="basket", **query)["claims"]]

    assert found() == found(show="stale") == [eventful.new_claim]
    assert found(show="all") == [eventful.new_claim, eventful.old_claim]
    assert found(asOf="2020-06-01T09:30") == [eventful.old_claim]
    assert found(asOf="2019-01-01") == []
    assert "Sundays" in twin(client, "/knowledge", q="warehouse")["recalled"][0]["text"]
    assert twin(client, "/knowledge", q="warehouse", asOf="2019-01-01")["recalled"] == []


def test_a_claim_leads_to_its_evidence_chain_and_run(client, eventful):
    page = twin(client, f"/claims/{eventful.new_claim}")
    assert [(line["text"], line["cited"]) for line in page["lines"]] == [
        ("before", False),
        (MARKUP, True),
        ("after", False),
    ]
    assert page["staleBecause"][0]["symbol"] == "count"
    chain = [eventful.old_claim, eventful.new_claim]
    assert [each["id"] for each in page["chain"]] == chain
    assert [each["id"] for each in twin(client, f"/runs/{page['producedBy']}")["claims"]] == chain


def test_evidence_that_links_elsewhere_is_not_served(own_copy, eventful, tmp_path):
    (tmp_path / "private.txt").write_text("private\n" * 3)
    evidence = own_copy.root / ".keep-coding/evidence/notes.txt"
    evidence.unlink()
    evidence.symlink_to(tmp_path / "private.txt")
    page = twin(client_of(own_copy), f"/claims/{eventful.new_claim}")
    assert page["lines"] is None and "leads outside" in page["linesProblem"]


def test_long_lists_are_paged_and_the_picture_opens_where_the_work_is(shop):
    planned(shop, *(phase(f"p{number}") for number in range(90))).ok("start", "p85")
    with open_project(shop.root) as project, project.change() as transaction:
        for number in range(150):
            transaction.event("usage_recorded", "p85", tokens=number)
    client = client_of(shop)
    assert (
        twin(client, "/")["paging"]
        == twin(client, "/", page=99)["paging"]
        == {"page": 3, "pages": 3, "total": 90}
    )
    newest = twin(client, "/timeline")
    older = twin(client, "/timeline", before=newest["olderBefore"])
    sequences = [each["sequence"] for each in newest["events"] + older["events"]]
    assert sequences == list(range(newest["sequence"], 0, -1)) and older["olderBefore"] is None
    assert [each["type"] for each in twin(client, "/timeline", topic="plan")["events"]] == ["plan_saved"]
    assert twin(client, "/timeline", phase="p1")["events"] == []


def test_every_section_has_an_empty_state_before_a_project_and_before_a_plan(repo):
    client = client_of(repo)
    assert "keep-coding init" in client.get("/").text
    assert client.get("/index.json").json()["error"]["code"] == "no-project"
    assert {client.get(path).status_code for path in SECTIONS} == {200}
    assert not (repo.root / ".git/keep-coding").exists()
    before = client.get("/live.json").json()
    repo.ok("init", stdin="Extend the cart")
    assert client.get("/live.json").json()["version"] != before["version"]
    assert {client.get(path).status_code for path in SECTIONS} == {200}
    assert "No plan yet" in client.get("/").text


@pytest.mark.parametrize(
    ("path", "status"),
    [
        *(
            (f"/{kind}/nonesuch", 404)
            for kind in ("phases", "attempts", "claims", "runs", "requirements", "static", "nonesuch")
        ),
        ("/static/..%2Fsite.py", 404),
        ("/plan?version=9", 404),
        *((f"/timeline?{query}", 400) for query in ("before=-1", "before=" + "9" * 30, "topic=x")),
        ("/knowledge?asOf=soon", 400),
    ],
)
def test_a_bad_address_gets_a_clear_answer(client, path, status):
    page, data = client.get(path), client.get(path, headers={"Accept": "application/json"})
    assert page.status_code == data.status_code == status
    assert data.json()["error"]["hint"] in page.text


def test_only_get_and_head_from_this_machine_are_answered(client):
    refused = [
        client.request(method, path) for method in ("POST", "PUT", "DELETE") for path in ("/", "/nonesuch")
    ]
    assert {each.status_code for each in refused} == {405}
    head, rebound = client.head("/"), client.get("/", headers={"Host": "example.com"})
    assert (head.status_code, head.content, rebound.status_code) == (200, b"", 421)
    for response in (*refused, head, rebound):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy


def test_a_reader_holds_up_no_checkpoint_and_cannot_write(shop):
    started(shop).write({"shop/cart.py": GOOD_CART})
    with open_page(DataCache(Repository.at(shop.root)), {}) as visit:
        passes(shop)
        assert visit.records.phases["cart"].status == "IN_PROGRESS"
        with pytest.raises(Exception, match="readonly"):
            visit.records.connection.exec_driver_sql("DELETE FROM events")
    shop.ok("complete")
    client = client_of(shop)
    page = twin(client, "/")
    assert twin(client, f"/attempts/{page['completion']['id']}")["outcome"] == "passed"
    review = audited(client)
    assert (review["receipts"], review["isTested"]) == (2, True)
    assert [each["kind"] for each in review["concerns"]] == ["unproved"]


def test_a_writer_holds_up_no_page(own_copy):
    with closing(sqlite3.connect(own_copy.root / ".git/keep-coding/state.db")) as writer:
        writer.execute("BEGIN IMMEDIATE")
        assert twin(client_of(own_copy), "/")["status"] == "BLOCKED"


def test_a_damaged_journal_is_explained(own_copy):
    (own_copy.root / ".git/keep-coding/state.db").write_bytes(b"not a database" * 100)
    response = client_of(own_copy).get("/")
    assert response.status_code == 503 and "is damaged" in response.text


def test_a_busy_port_gets_a_clear_message(shop, monkeypatch):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        monkeypatch.setenv("KEEP_CODING_DASHBOARD_PORT", str(taken.getsockname()[1]))
        result = shop.cli("dashboard", "--json")
    assert (result.code, result.json["error"]["code"]) == (4, "port-in-use")


def test_a_linked_symbol_is_shown_as_it_was_typed(shop):
    started(shop).ok(
        "assume", "add", "Prices are in cents", "--confidence", "0.9", "--link", "shop/cart.py::total"
    )
    assert "Links: shop/cart.py::total\n" in shop.cli("assume", "list").out
    assert "<code>shop/cart.py::total</code>" in client_of(shop).get("/assumptions").text
