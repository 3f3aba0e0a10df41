import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from keepcoding.domain.errors import RefusedError
from keepcoding.operations.catalogue import Call
from keepcoding.operations.plan_import import plan_import
from keepcoding.workflow.plans.importing.markdown import read_markdown
from keepcoding.workflow.plans.importing.mentions import Mentions, checks_in
from tests.projects import CHECK

SPEC_KIT = """\
---
description: "Coupons"
---

# Tasks: Coupons for the shop

## Format: `[ID] [P?] [Story] Description`

```text
- [ ] T000 An example, and no task
```

<!--
- [ ] T099 Commented out
-->

## Phase 1: Setup (Shared Infrastructure)

- [X] T001 Create the package

## Phase 2: Foundational

**Purpose**: A place to keep coupons

- [x] T002 [P] Sketch the table in docs/table.md
- [ ] T003 Create Coupon in shop/coupon.py

---

## Phase 3: User Story 1 - Redeem a coupon (Priority: P1) 🎯 MVP

**Goal**: A shopper pays less

**Independent Test**: A coupon of 10 takes 100 to 90; run `python -m pytest tests/test_redeem.py`

### Tests for User Story 1

- [ ] T004 [P] [US1] Cover valid/invalid codes in `tests/test_redeem.py`

### Implementation for User Story 1

- [ ] **T005** [US1] Apply the coupon in cart.py
  and round down
  - Never below zero
  - [ ] Log it under shop/audit/

## Phase 4: User Story 2 - Expiry (Priority: P2)

### T006 [US2] Refuse old coupons

**File**: shop/expiry.py

#### Steps

- [ ] Compare dates

## Final Phase: Polish

- [ ] T007 Read it all again

## Validation checklist

- [ ] Every task names a file
"""
OPENSPEC = """\
## 1. Rates
- [x] 1.1 Choose a source
- [ ] 1.2 Load rates in `shop/rates.py`

## 2. Checks
- [ ] 2.1 Run the suite (`npm test`) after `npm install jest`
"""
TASKS = [
    {
        "id": 1,
        "title": "Model",
        "description": "Add shop/model.py",
        "testStrategy": "It imports",
        "priority": "high",
    },
    {"id": 2, "title": "Seed data", "status": "done", "dependencies": [1], "subtasks": [{"title": "Rows"}]},
    {
        "id": "3",
        "title": "API",
        "details": "Serve it\n<info added on 2025-01-01>\nA diary\n</info added on 2025-01-01>",
        "dependencies": ["2.1", 4],
        "subtasks": [
            {"id": 1, "title": "Routes", "status": "pending", "dependencies": None},
            {"id": 2, "title": "Schema", "status": "done"},
            {"id": 3, "title": "SOAP", "status": "cancelled"},
            "Errors",
        ],
    },
    {"id": 4, "title": "Fax", "status": "cancelled"},
]


def imported(repo, content, *options, name="tasks.md"):
    repo.write({name: content})
    return repo.ok("plan", "import", name, *options)


def column(reply, key):
    return {phase["id"]: phase[key] for phase in reply["plan"]["phases"]}


def gaps(reply):
    return [each["place"] for each in reply["toFillIn"]]


def test_spec_kit_phases_keep_their_order_paths_and_checks(shop):
    reply = imported(shop, SPEC_KIT)

    assert (reply["format"], reply["plan"]["contract"]["goal"]) == ("spec-kit", "Coupons for the shop")
    assert column(reply, "dependencies") == {
        "foundational": [],
        "redeem-a-coupon": ["foundational"],
        "expiry": ["foundational"],
        "polish": ["redeem-a-coupon", "expiry"],
    }
    assert list(column(reply, "allowedScope").values()) == [
        ["shop/coupon.py", "tests/**"],
        ["tests/test_redeem.py", "shop/cart.py", "shop/audit/**"],
        ["shop/expiry.py", "tests/**"],
        ["*.py", "shop/**", "tests/**"],
    ]
    assert column(reply, "acceptanceCommands")["redeem-a-coupon"] == ["python -m pytest tests/test_redeem.py"]
    assert column(reply, "goal")["redeem-a-coupon"].splitlines() == [
        "Phase 3: User Story 1 - Redeem a coupon (Priority: P1) 🎯 MVP",
        "**Goal**: A shopper pays less",
        "**Independent Test**: A coupon of 10 takes 100 to 90; run `python -m pytest tests/test_redeem.py`",
        "Tests for User Story 1:",
        "- T004 [P] [US1] Cover valid/invalid codes in `tests/test_redeem.py`",
        "Implementation for User Story 1:",
        "- **T005** [US1] Apply the coupon in cart.py",
        "  and round down",
        "  Never below zero",
        "  - Log it under shop/audit/",
    ]
    assert "T000" not in str(reply) and "T099" not in str(reply)
    assert reply["leftOut"] == [
        "2 finished tasks: add --include-done to keep them",
        "Code under `Format: `[ID] [P?] [Story] Description``",
        "Under `Validation checklist`, which has no numbered task: Every task names a file",
        "No phase for `Setup (Shared Infrastructure)`: it has no open task",
        "Finished: T001 Create the package",
        "Finished: T002 [P] Sketch the table in docs/table.md",
    ]
    assert "setup" in column(imported(shop, SPEC_KIT, "--include-done"), "goal")


def test_what_is_listed_is_just_what_plan_save_refuses(shop):
    shop.ok("init", stdin="Coupons")
    reply = imported(shop, SPEC_KIT)

    refused = shop.cli("plan", "save", "plan.draft.json", "--json")

    assert sorted(each["place"] for each in refused.json["error"]["problems"]) == sorted(gaps(reply))
    assert shop.ok("status")["status"] == "PLANNING"
    for phase in reply["plan"]["phases"]:
        phase["acceptanceCommands"] += [CHECK]
    assert shop.ok("plan", "save", "-", stdin=json.dumps(reply["plan"]))["applied"]


def test_an_openspec_change_is_named_by_its_folder(shop):
    shop.commit({"tests/test_cart.py": "def test_it(): ...\n", "pytest.ini": ""})

    reply = imported(shop, OPENSPEC, name="openspec/changes/add-exchange-rates/tasks.md")

    assert (reply["format"], reply["plan"]["contract"]["goal"]) == ("openspec", "Add exchange rates")
    assert column(reply, "dependencies") == {"rates": [], "checks": ["rates"]}
    [suite] = reply["plan"]["contract"]["selectiveTests"]["fullSuiteCommands"]
    assert "pytest" in suite
    assert column(reply, "acceptanceCommands") == {"rates": [suite], "checks": ["npm test"]}
    assert gaps(reply) == []


@pytest.mark.parametrize(
    "document", [TASKS, {"tasks": TASKS}, {"old": {"tasks": TASKS[:1]}, "master": {"tasks": TASKS}}]
)
def test_task_master_dependencies_pass_through_what_is_left_out(shop, document):
    reply = imported(shop, json.dumps(document), name="tasks.json")

    assert column(reply, "dependencies") == {"model": [], "api": ["model"]}
    assert column(reply, "goal")["api"] == "API\nServe it\n  - 3.1 Routes\n  - Errors"
    assert reply["plan"]["contract"]["doneWhen"] == ["It imports"]
    notes = {"Cancelled: Fax", "Cancelled: 3.3 SOAP", "`api` depends on `Fax`, which is left out"}
    assert notes <= set(reply["leftOut"])


def test_another_tag_can_be_chosen_and_its_broken_dependencies_are_listed(shop):
    circle = [
        {"id": 1, "title": "One", "dependencies": [2, 9]},
        {"id": 2, "title": "Two", "dependencies": [1]},
    ]

    reply = imported(
        shop, json.dumps({"master": {"tasks": TASKS}, "next": {"tasks": circle}}), "--tag", "next"
    )

    assert "cycle" in str(reply["toFillIn"]) and "Task 9 is not in the list" in str(reply["toFillIn"])


def test_a_checklist_has_a_phase_for_each_item_or_for_each_heading(shop):
    flat = imported(
        shop, "# Tidy the shop\n* [ ] Écrire\n    + [ ] Nested\n1. [ ] Écrire\n- [] 测试\n- [x](link)\n"
    )
    headed = imported(shop, "- [ ] First\n\nBack end\n---\n- [ ] a\n- [ ] b\n## Front end\n- [ ] c\n")

    assert (flat["format"], list(column(flat, "goal"))) == ("checklist", ["ecrire", "ecrire-2", "phase-3"])
    assert column(headed, "dependencies") == {"first": [], "back-end": ["first"], "front-end": ["back-end"]}


def test_a_list_that_is_all_ticked_or_too_long_for_a_goal_says_so(shop):
    reply = imported(shop, "- [x] " + "word " * 5000)

    assert gaps(reply)[-2:] == ["phases[0].goal", "phases"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_reads_like_a_clean_one(shop, encoding):
    assert imported(shop, SPEC_KIT.replace("\n", "\r\n").encode(encoding)) == imported(shop, SPEC_KIT)


def test_a_draft_never_overwrites_an_edited_one_and_holds_no_secret(shop):
    secret = "ghp_" + "k3Zq8Lm2Xv9Rt5Wn7Yb1Hc4Jd6Fg0Ps2Ae8U"
    shop.write({"plan.draft.json": "mine"})

    said = shop.cli(
        "plan", "import", "-", stdin="".join(f"- [ ] Rotate {secret} {n}\n" for n in range(40))
    ).out

    assert "plan save plan.draft-2.json" in said and "phases[39].acceptanceCommands" in said
    assert shop.read("plan.draft.json") == "mine"
    assert secret[4:].lower() not in (said + shop.read("plan.draft-2.json")).lower()
    assert shop.cli("plan", "import", "-", "--stdout", stdin=OPENSPEC).json["phases"][0]["id"] == "rates"
    assert len(list(shop.root.glob("plan*"))) == 2


@pytest.mark.parametrize(
    ("content", "options", "code"),
    [
        (" \n", (), "no-tasks"),
        ("# Notes\n- no box\n", (), "no-tasks"),
        ('{"master": {"tasks": []}}', (), "no-tasks"),
        ('[{"title": "Fax", "status": "cancelled"}]', (), "no-tasks"),
        ('{"tasks": [', (), "malformed-input"),
        ('{"tasks": [{"id": 1}, 7]}', (), "invalid-task-list"),
        (json.dumps(TASKS), ("--tag", "mastr"), "unknown-tag"),
        (OPENSPEC, ("--tag", "master"), "unknown-tag"),
        pytest.param("- [ ] a\n" * 2001, (), "too-large", id="phases"),
        pytest.param("a\n" * 20_001, (), "too-large", id="lines"),
    ],
)
def test_a_bad_list_is_refused_and_nothing_is_written(shop, content, options, code):
    result = shop.cli("plan", "import", "-", *options, "--json", stdin=content)

    assert (result.code, result.json["error"]["code"]) == (1, code)
    assert shop.git("status", "--porcelain") == ""


def test_the_operation_reads_only_files_of_the_repository(shop):
    shop.write({"tasks.md": OPENSPEC, "../outside.md": OPENSPEC})
    (shop.root / "link.md").symlink_to("../outside.md")

    assert plan_import(Call(shop.root), file="tasks.md").format == "openspec"
    for arguments in ({"file": "../outside.md"}, {"file": "link.md"}, {}):
        with pytest.raises(RefusedError, match=r"outside the repository|Give a file"):
            plan_import(Call(shop.root), **arguments)


def test_only_likely_paths_and_real_checks_are_taken_from_text():
    text = (
        "Use Node.js, and/or https://example.com/a.md, example.com/b.js, /api/v1/users.json, ../up.py, @scope/pkg.js, "
        "util.py, e.g. ./src/a.ts:12, **src/b.ts**, src\\c.ts, app/[id].tsx, src/**, src/deep, (README.md)."
    )
    files = ["README.md", "src/deep/util.py", "src/util.py"]

    assert Mentions(files).scope(text) == [
        *(
            "**/util.py",
            "src/a.ts",
            "src/b.ts",
            "src/c.ts",
            "app/[id].tsx",
            "src/**",
            "src/deep/**",
            "README.md",
        ),
    ]
    assert checks_in("`go test ./...` `test_cart` `npm test && rm x` `pytest --version` ` `") == [
        "go test ./...",
        "npm test",
    ]


PIECES = [
    "- [ ] ",
    "- [x] ",
    "# ",
    "## Phase 1: ",
    "### T001 ",
    "  ",
    "\n",
    "\n\n",
    "```",
    "- ",
    "1.1 ",
    "word",
    "---",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_markdown_gives_groups_that_wait_only_for_earlier_ones(text):
    groups = read_markdown(f"- [ ] First\n\n{text}").groups

    keys = [group.key for group in groups]
    assert groups and all(set(group.needs) <= set(keys[:at]) for at, group in enumerate(groups))
