"""A usual draft can be saved as it is, and nothing of a task list is dropped in silence."""

import itertools
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keepcoding.domain.errors import RefusedError
from keepcoding.workflow.plans.importing.drafting import draft_of, read_task_list
from keepcoding.workflow.plans.importing.mentions import Mentions

MENTIONS = Mentions(["README.md", "shop/cart.py", "tests/test_cart.py"])

FILE_LISTS = """\
# Coupons Implementation Plan

**Goal:** Let a shopper redeem a coupon

## Chunk 1: Cart

### Task 1: Parse codes

**Files:**
- Create: `shop/coupon.py`
- Create: `Dockerfile`
- Modify: `shop/cart.py:10-20`
- Test: `tests/test_coupon.py`

- [x] **Step 1: Write the failing test**

- [ ] **Step 2: Implement it**

Codes expire at midnight.

```python
def parse(code): ...
```

- [ ] **Step 3: Run the tests**

Run: `bash tests/run.sh coupon`

```bash
cd web
npm test -- coupon
git commit -m "add tests"
```

### Task 2: Describe codes

**Files:**
- Modify: `README.md`
"""
HEADINGS = """\
# Add coupons

## Context
Shoppers ask for them.

## Steps
### Parse codes
- Add `shop/coupon.py`
### Refactor the bill
Split the long function.

## Verification
- `python -m pytest -q tests/test_coupon.py` passes
"""
KIRO = """\
# Implementation Plan

- [ ] 1. Add tax
- [ ]* 1.1 Write a property test for tax
  - _Requirements: 1.2_
- [-] 2. Checkpoint - Ensure all tests pass
  - Ask the user if questions arise.
"""


def draft(text, include_done=False):
    return draft_of(
        read_task_list(text, None, None), MENTIONS, {"fullSuiteCommands": ["make test"]}, include_done
    )


def column(drafted, key):
    return [phase[key] for phase in drafted.plan["phases"]]


def test_file_lists_and_run_lines_give_the_scope_and_the_commands():
    drafted = draft(FILE_LISTS)
    assert column(drafted, "allowedScope") == [
        ["shop/coupon.py", "Dockerfile", "shop/cart.py", "tests/test_coupon.py", "tests/run.sh"],
        ["README.md"],
    ]
    assert column(drafted, "acceptanceCommands") == [
        ["bash tests/run.sh coupon", "cd web && npm test -- coupon"],
        ["make test"],
    ]
    assert column(drafted, "verificationKind") == ["code", "non-code"]
    assert "midnight" in column(drafted, "goal")[0]
    assert (drafted.plan["contract"]["goal"], drafted.to_fill_in) == (
        "Coupons: Let a shopper redeem a coupon",
        [],
    )


def test_a_plan_with_only_headings_or_only_a_numbered_list_is_read():
    drafted = draft(HEADINGS)
    assert column(drafted, "id") == ["parse-codes", "refactor-the-bill"]
    assert column(drafted, "allowedScope") == [["shop/coupon.py", "tests/**"], ["shop/**", "tests/**"]]
    assert column(drafted, "acceptanceCommands") == [["python -m pytest -q tests/test_coupon.py"]] * 2
    assert "Text under `Context`: Shoppers ask for them." in drafted.left_out
    assert column(draft("# Coupons\n## Steps\n1. Parse\n2. Show\n   - in red\n"), "goal") == [
        "Parse",
        "Show\nin red",
    ]


def test_steps_with_no_boxes_are_kept_beside_a_closing_checklist():
    text = "## Step 1: Parse\nRead them.\n## Step 2: Show\nPrint them.\n## Release\n- [ ] Tag it\n"
    assert column(draft(text), "id") == ["parse", "show", "release"]


def test_a_draft_is_saved_as_it_is_and_its_check_only_phase_passes_with_no_change(shop):
    shop.commit({"tests/test_it.py": "def test_it():\n    assert 1 + 1 == 2\n", "pytest.ini": ""})
    shop.ok("init", stdin="Tax")
    for text in (FILE_LISTS, HEADINGS, KIRO, KIRO.replace("[ ]", "[x]")):
        reply = shop.ok("plan", "import", "-", "--stdout", stdin=text)
        assert reply["toFillIn"] == []
        assert shop.ok("plan", "save", "-", stdin=json.dumps(reply["plan"]))["applied"]
    shop.ok("start")
    assert shop.ok("checkpoint", "-m", "All tests pass")["passed"]


@pytest.mark.parametrize(
    ("task", "kind"),
    [
        ("Add tax to the cart", "code"),
        ("Add tax and tests", "code"),
        ("Add a test runner", "code"),
        ("Checkpoint the model's weights", "code"),
        ("Run jobs in a queue", "code"),
        ("Implement the parser as docs/spec.md says", "code"),
        ("Write a test for tax, then implement it", "code"),
        ("3. Final Checkpoint - Make sure all tests are passing", "non-code"),
        ("Run the full test suite", "non-code"),
        ("Verify that the tests pass", "non-code"),
        ("Run the tests and fix what fails", "maintenance"),
        ("Final check: make sure that nothing broke", "non-code"),
        ("Run `npm run codegen`", "maintenance"),
        ("Verify the token's signature", "code"),
        ("Update the README", "non-code"),
        ("[P] [US1] Write unit tests for shop/cart.py", "tests"),
        ("Refactor the cart", "maintenance"),
        ("Set up project structure", "maintenance"),
    ],
)
def test_the_wording_of_a_task_chooses_the_kind(task, kind):
    assert column(draft(f"- [ ] {task}\n"), "verificationKind") == [kind]


def test_dependencies_in_words_are_followed_or_reported():
    stories = "".join(
        f"## Phase {n}: User Story {n} - S{n}\n- [ ] T00{n} Work{more}\n"
        for n, more in [(1, ""), (2, " (depends on T001, T077)"), (3, " that depends on Python 2")]
    )
    drafted = draft(stories + "## Dependencies\n- **US3**: Depends on US2, but not on US1\n")
    assert column(drafted, "dependencies") == [[], ["s1"], ["s2"]]
    assert "A dependency that could not be followed: T002 Work (depends on T001, T077)" in drafted.left_out

    forward = draft("## Task 1: Bill\nDepends on: Task 2\n## Task 2: Cart\nSum it.\n")
    assert (column(forward, "dependencies"), forward.to_fill_in) == ([["cart"], []], [])


def assert_nothing_is_lost(text, include_done):
    """Every task and mark has a word of its own, such as `w7x`."""
    try:
        drafted = draft(text, include_done)
    except RefusedError as error:
        assert error.code == "no-tasks"
        return None
    reported = json.dumps([drafted.plan, drafted.left_out])
    assert [word for word in re.findall(r"w\d+x", text) if word not in reported] == []
    return drafted


LINES = [
    *(
        "- [ ] @",
        "- [x] @",
        "- [ ] T001 [P] @",
        "- [x] 1.1 @",
        "- [ ] 1. @",
        "- [ ]* 1.2 @",
        "- [-] @",
        "1. [X] @",
    ),
    *(
        "  - [ ] @",
        "  - [x] @",
        "    - [ ] @",
        "- @",
        "- Step\n  - [ ] @",
        "> - [ ] @",
        "| [x] | @ |",
        "",
        "---",
    ),
    *(
        "# Plan",
        "## @",
        "## Notes",
        "## Phase 1: @",
        "### Task 2: @",
        "### T002 @",
        "### [x] Step 3 @",
        "#### @",
    ),
]


@settings(max_examples=300, derandomize=True)
@given(st.lists(st.sampled_from(LINES), min_size=1, max_size=12), st.booleans())
def test_every_line_of_markdown_is_in_the_draft_or_left_out(lines, include_done):
    text = "\n\n".join(line.replace("@", f"w{number}x") for number, line in enumerate(lines))
    drafted = assert_nothing_is_lost(text, include_done)
    if drafted and "T00" not in text:  # in Spec Kit, only numbered tasks are work
        goals = " ".join(column(drafted, "goal"))
        assert [word for word in re.findall(r"(?m)^ *- \[ \].* (w\d+x)", text) if word not in goals] == []


statuses = st.sampled_from([None, "pending", "done", "cancelled", "deferred"])
needs = st.lists(st.sampled_from([1, 2, 3, 9, "2.1"]), max_size=2)
subtasks = st.lists(st.fixed_dictionaries({"status": statuses, "dependencies": needs}), max_size=2)
tasks = st.fixed_dictionaries({"status": statuses, "dependencies": needs, "subtasks": subtasks})


@settings(max_examples=150, derandomize=True)
@given(st.lists(tasks, min_size=1, max_size=4), st.booleans())
def test_every_task_and_dependency_of_task_master_is_in_the_draft_or_left_out(entries, include_done):
    words = (f"w{number}x" for number in itertools.count())
    for siblings in (entries, *(entry["subtasks"] for entry in entries)):
        for number, entry in enumerate(siblings, 1):
            entry |= {"id": number, "title": next(words)}
    if not (drafted := assert_nothing_is_lost(json.dumps(entries), include_done)):
        return
    phases = {phase["id"]: phase for phase in drafted.plan["phases"]}
    for entry in (each for each in entries if each["title"] in phases):
        phase = phases[entry["title"]]
        notes = " ".join(note for note in drafted.left_out if note.startswith(f"`{phase['id']}` depends"))
        for number in {int(float(each)) for each in entry["dependencies"]} - {entry["id"]}:
            name = entries[number - 1]["title"] if number <= len(entries) else f"task {number}"
            assert name in phase["dependencies"] or name in notes
        for subtask in (each for each in entry["subtasks"] if each["status"] in ("pending", "deferred")):
            assert subtask["title"] in phase["goal"]
            assert ", ".join(map(str, subtask["dependencies"])) in phase["goal"]
        assert entry["status"] != "deferred" or "Status: deferred" in phase["goal"]
