"""What the dashboard and the PR description say about requirements, diffs and earlier projects."""

import json
import re

import pytest

from tests.dashboard.reading import audited, client_of, twin
from tests.dashboard.two_jobs import DONE_WHEN
from tests.support import Repo
from tests.workflow.test_pr_description import section


@pytest.fixture
def client(two_jobs):
    return client_of(two_jobs.repo)


def test_the_overview_and_the_description_open_with_the_requirements(client, two_jobs):
    listed = twin(client, "/", project=two_jobs.first)["requirements"]
    assert [(each["text"], each["state"]) for each in listed] == list(
        zip(DONE_WHEN, ["proved", "holds", "confirmed"], strict=True)
    )
    markdown = two_jobs.repo.cli("pr-description", "--project", two_jobs.first).out
    assert re.findall("^## (.*)", markdown, re.MULTILINE)[:2] == ["Requirements", "Look at this first"]
    table = section(markdown, "Requirements")
    assert f"| Proved | `{listed[0]['tests'][0]}` |" in table
    assert "| Confirmed by the operator | Tried it at 375 pixels |" in table


def test_a_requirement_leads_to_its_test_and_to_its_failure_before_and_pass_after(client, two_jobs):
    page = twin(client, "/requirements/1", project=two_jobs.first)
    (source,) = page["sources"]
    assert [line["text"].strip() for line in source["lines"] if line["cited"]] == [
        "def test_discount(self):",
        "self.assertEqual(cart.discount(100, 10), 90)",
    ]
    before, after = page["proof"]["before"], page["proof"]["after"]
    assert (before["exitCode"], after["exitCode"]) == (1, 0)
    assert "has no attribute 'discount'" in json.dumps(before["lines"])
    assert twin(client, "/requirements/2", project=two_jobs.first)["proof"] is None
    assert (page["proof"]["phase"], two_jobs.proof_before_completion["phase"]) == (None, "cart")


def test_the_diff_names_every_file_with_its_true_counts_and_marks_each_function(client, two_jobs):
    page = twin(client, "/phases/cart", project=two_jobs.first)
    files = {each["path"]: each for each in page["latest"]["diff"]["files"]}
    assert {path: each["added"] for path, each in files.items()} == {
        "data/huge.txt": 20_000,
        "data/prices.csv": 3200,
        "docs/prices.md": 0,
        "shop/cart.py": 8,
        "tests/test_cart.py": 3,
    }
    assert files["docs/prices.md"]["oldPath"] == "docs/old name.md"
    assert files["shop/cart.py"]["linesLeftOut"] == 0
    assert {each["name"]: (each["state"], each["reason"]) for each in files["shop/cart.py"]["functions"]} == {
        "discount": ("noticed", ""),
        "show": ("untested", "It only prints"),
    }
    whole = twin(client, f"/attempts/{page['latest']['id']}", project=two_jobs.first, file="data/prices.csv")
    assert whole["diff"]["files"][0]["lines"][-1] == {"kind": "added", "number": 3200, "text": "3199,apple"}


def test_a_refusal_that_cost_no_attempt_is_counted_alike_everywhere(client, two_jobs, tmp_path):
    page = twin(client, "/phases/cart", project=two_jobs.first)
    assert (page["attempts"], page["refusals"]) == (0, 1)
    two_jobs.repo.git("clone", "-q", "--branch", "main", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert f"| passed after 1 refusal | {page['commit'][:12]} |" in clone.cli("pr-description").out
    (line,) = clone.ok("status")["phases"]
    assert (line["refusals"], line["commit"]) == (1, page["commit"])


def test_the_first_list_holds_only_what_a_reviewer_must_judge(client, two_jobs):
    (untested,) = audited(client, project=two_jobs.first)["concerns"]
    assert (untested["kind"], untested["message"]) == (
        "untested",
        "`show` is declared untested: It only prints",
    )
    assert [(each["kind"], each["phase"]) for each in audited(client)["concerns"]] == [("unproved", "tax")]
    assert two_jobs.repo.cli("pr-description", "--project", two_jobs.first).out.count("It only prints") == 1


def test_an_earlier_project_does_not_claim_the_later_code(client, two_jobs):
    assert not audited(client, project=two_jobs.first)["isTested"]
    assert "Later work has changed HEAD" in client.get("/", params={"project": two_jobs.first}).text
    reply = two_jobs.repo.ok("pr-description", "--project", two_jobs.first)
    completed_at = two_jobs.repo.git("rev-parse", "main")[:12]
    assert not reply["complete"] and f"**Completed earlier at {completed_at}.**" in reply["markdown"]


def test_every_project_opens_and_exports_from_any_branch(own_jobs, two_jobs, tmp_path):
    own_jobs.git("switch", "-q", "-c", "unrelated", "main~2")
    client = client_of(own_jobs)
    assert 'href="/projects"' in client.get("/").text
    assert [(each["id"], each["branch"]) for each in twin(client, "/projects")["projects"]] == [
        (two_jobs.second, "later"),
        (two_jobs.first, "main"),
    ]
    review = audited(client, project=two_jobs.first)
    assert (review["receipts"], review["readAt"], review["isTested"]) == (2, "main", True)
    links = re.findall(r'<a [^>]*href="(/[^"]*)"', client.get("/", params={"project": two_jobs.first}).text)
    assert len(links) > 10 and all(f"project={two_jobs.first}" in link for link in links)
    assert "tested the code at `main`" in own_jobs.cli("pr-description", "--project", two_jobs.first).out
    own_jobs.ok("dashboard", "--project", two_jobs.first, "--export", tmp_path / "review")
    assert "test_discount" in (tmp_path / "review/requirements-1.html").read_text()
    assert client.get("/", params={"project": "nonesuch"}).status_code == 404
    error = own_jobs.cli("dashboard", "--project", "nonesuch", "--json").json["error"]
    assert error["code"] == "unknown-project" and two_jobs.first in error["hint"]


def test_impact_tells_who_changed_the_target_from_who_changed_its_dependants(client, two_jobs):
    page = twin(client, "/impact", project=two_jobs.first, target="shop/__init__.py")
    assert (page["changedBy"], page["dependantsChangedBy"]) == ([], ["cart"])
    query = {"project": two_jobs.first, "target": "tests/test_cart.py"}
    assert twin(client, "/impact", **query)["changedBy"] == ["cart"]
    assert "It reaches 0 files and 1 test file" in client.get("/impact", params=query).text
